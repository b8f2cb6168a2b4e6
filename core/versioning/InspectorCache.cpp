//===- Memo.cpp - Inspecting a mesh once ----------------------------------===//

#include "core/normalize/Memo.h"

#include "core/AliasScopes.h"
#include "core/Runtime.h"
#include "core/normalize/Nests.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ebb {
namespace {

/// What an inspector's control, and some of its values, depend on.
class Slice {
public:
  Slice(const Loop &Inspector, const Footprint &Shape) : Inspector(Inspector), Shape(Shape) {
    // The inspector's shortcuts leave blocks that nothing leads to.
    for (BasicBlock *Block : depth_first(Inspector.getHeader()))
      if (Inspector.contains(Block))
        add(Block->getTerminator());
  }

  void add(Value *V) {
    if (isa<Constant, BasicBlock, AllocaInst>(V) || !Seen.insert(V).second)
      return;
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Inspector.contains(I))
      return Inputs.push_back(V);
    if (isa<LoadInst>(I))
      addGroupOf(*cast<LoadInst>(I));
    for (Value *Operand : I->operands())
      add(Operand);
  }

  void addAddressesOf(unsigned Group) {
    for (Instruction *Access : Shape.Groups[Group].Accesses)
      add(getLoadStorePointerOperand(Access));
  }

  SmallVector<Value *> Inputs;
  SmallSetVector<unsigned, 4> Groups;

private:
  void addGroupOf(LoadInst &Load) {
    const auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Load.getPointerOperand()));
    if (Global && Global->isConstant())
      return;
    for (auto [Index, Group] : enumerate(Shape.Groups))
      if (is_contained(Group.Accesses, &Load))
        Groups.insert(Index);
  }

  const Loop &Inspector;
  const Footprint &Shape;
  SmallPtrSet<Value *, 32> Seen;
};

/// Whether the contents of the known groups, with the inspector's inputs, decide a group's extent.
bool followsFrom(ArrayRef<unsigned> Known, unsigned Group, const Loop &Inspector,
                 const Footprint &Shape) {
  if (none_of(Shape.Groups[Group].Measurements,
              [&](const Measurement &M) { return Inspector.contains(M.Where); }))
    return true;
  Slice Reach(Inspector, Shape);
  Reach.addAddressesOf(Group);
  return all_of(Reach.Groups, [&](unsigned Needed) { return is_contained(Known, Needed); });
}

/// Empty if some group has no copy, or leads to itself as a linked list does.
SmallVector<unsigned> putInOrder(SmallVector<unsigned> Left, const Loop &Inspector,
                                 const Footprint &Shape) {
  SmallVector<unsigned> Ordered;
  while (!Left.empty()) {
    auto *Next = find_if(Left, [&](unsigned Group) {
      return Shape.Groups[Group].Exact && followsFrom(Ordered, Group, Inspector, Shape);
    });
    if (Next == Left.end())
      return {};
    Ordered.push_back(*Next);
    Left.erase(Next);
  }
  return Ordered;
}

} // namespace

void InspectorMemo::store(IRBuilderBase &B, size_t Word, Value *V) const {
  Value *Address = B.CreateConstGEP1_64(B.getInt64Ty(), Words, Word);
  markTapeAccess(*B.CreateStore(B.getInt64(0), Address));
  markTapeAccess(*B.CreateStore(B.CreateFreeze(V), Address));
}

Value *InspectorMemo::load(IRBuilderBase &B, size_t Word, Type *T) const {
  LoadInst *Load = B.CreateLoad(T, B.CreateConstGEP1_64(B.getInt64Ty(), Words, Word));
  markTapeAccess(*Load);
  return Load;
}

std::optional<InspectorMemo> InspectorMemo::bypass(Loop &Inspector, const Footprint &Shape,
                                                   ArrayRef<AllocaInst *> Variables,
                                                   BasicBlock &Done) {
  InspectorMemo Memo;
  Slice All(Inspector, Shape);
  for (AllocaInst *Variable : Variables)
    for (User *U : Variable->users())
      if (auto *Store = dyn_cast<StoreInst>(U); Store && Inspector.contains(Store)) {
        All.add(Store);
        if (!is_contained(Memo.Results, Variable))
          Memo.Results.push_back(Variable);
      }
  for (size_t Next = 0; Next != All.Groups.size(); ++Next)
    All.addAddressesOf(All.Groups[Next]);
  Memo.Indices = putInOrder(to_vector(All.Groups), Inspector, Shape);
  Function &F = *Done.getParent();
  auto FitsWord = [&](Value *V) { return F.getDataLayout().getTypeStoreSize(V->getType()) <= 8; };
  if (Memo.Indices.empty() || !all_of(All.Inputs, FitsWord))
    return std::nullopt;

  BasicBlock *Before = Inspector.getLoopPreheader();
  IRBuilder<> B(Before->getTerminator());
  Memo.Inputs = All.Inputs;
  for (AllocaInst *Variable : Memo.Results)
    Memo.Inputs.push_back(B.CreateLoad(Variable->getAllocatedType(), Variable));
  abi::MemoShape Counts = {Memo.Inputs.size(), Memo.Results.size(), Memo.Indices.size()};
  // The address tells the nests apart, so it must not be shared.
  Constant *Fields = ConstantDataArray::get(
      F.getContext(), ArrayRef<uint64_t>{Counts.inputs, Counts.results, Counts.copies});
  Memo.Description = new GlobalVariable(*F.getParent(), Fields->getType(), /*isConstant=*/false,
                                        GlobalValue::PrivateLinkage, Fields, "ebb.memo");
  Memo.Words = IRBuilder<>(&F.getEntryBlock().front())
                   .CreateAlloca(ArrayType::get(B.getInt64Ty(), Counts.words()));
  for (auto [Word, Input] : enumerate(Memo.Inputs))
    Memo.store(B, Word, Input);
  Value *Known = B.CreateIsNotNull(
      emitRuntimeCall(B, RuntimeFunction::recall_, {Memo.Description, Memo.Words}));

  BasicBlock *Recalled = BasicBlock::Create(F.getContext(), "recalled", &F);
  BasicBlock *Inspect = SplitBlock(Before, Before->getTerminator());
  ReplaceInstWithInst(Before->getTerminator(), BranchInst::Create(Recalled, Inspect, Known));
  B.SetInsertPoint(Recalled);
  for (auto [Index, Variable] : enumerate(Memo.Results))
    B.CreateStore(Memo.load(B, Counts.inputs + Index, Variable->getAllocatedType()), Variable);
  B.CreateBr(&Done);
  return Memo;
}

void InspectorMemo::remember(IRBuilderBase &B, ArrayRef<AccessGroup *> Groups) const {
  size_t Word = Inputs.size();
  for (AllocaInst *Variable : Results)
    store(B, Word++, B.CreateLoad(Variable->getAllocatedType(), Variable));
  for (unsigned Index : Indices) {
    AccessGroup &Group = *Groups[Index];
    store(B, Word++, Group.Begin);
    store(B, Word++, Group.End);
    IRBuilder<> AtCopy(Group.Copy);
    Group.Copy->setArgOperand(2, load(AtCopy, Word, B.getInt64Ty()));
    store(B, Word++, Group.Copy);
  }
  emitRuntimeCall(B, RuntimeFunction::remember_, {Description, Words});
}

} // namespace ebb
