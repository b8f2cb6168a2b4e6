//===- InspectorCache.cpp - Inspecting a mesh once ------------------------===//

#include "core/versioning/InspectorCache.h"

#include "core/memory/Facts.h"
#include "core/shadow/AliasScopes.h"
#include "core/support/Runtime.h"
#include "core/versioning/LoopVersioning.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ebb {
namespace {

/// What an inspector's control, and some of its values, depend on.
class Slice {
public:
  Slice(const Loop &Inspector, const Footprint &Accessed)
      : Inspector(Inspector), Accessed(Accessed) {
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
    for (Instruction *Access : Accessed.Groups[Group].Accesses)
      add(getLoadStorePointerOperand(Access));
  }

  SmallVector<Value *> Inputs;
  SmallSetVector<unsigned, 4> Groups;
  bool ReadsConstants = false;
  /// It reads reals that are not constant, and so are seldom the same as before.
  bool ReadsState = false;

private:
  void addGroupOf(LoadInst &Load) {
    if (readsConstantMemory(Load)) {
      ReadsConstants |= !Inspector.hasLoopInvariantOperands(&Load);
      return;
    }
    ReadsState |= Load.getType()->isFloatingPointTy();
    for (auto [Index, Group] : enumerate(Accessed.Groups))
      if (is_contained(Group.Accesses, &Load))
        Groups.insert(Index);
  }

  const Loop &Inspector;
  const Footprint &Accessed;
  SmallPtrSet<Value *, 32> Seen;
};

/// Whether the contents of the known groups, with the inspector's inputs, decide a group's access
/// range.
bool followsFrom(ArrayRef<unsigned> Known, unsigned Group, const Loop &Inspector,
                 const Footprint &Accessed) {
  if (none_of(Accessed.Groups[Group].Measurements,
              [&](const Measurement &M) { return Inspector.contains(M.Where); }))
    return true;
  Slice Reach(Inspector, Accessed);
  Reach.addAddressesOf(Group);
  return all_of(Reach.Groups, [&](unsigned Needed) { return is_contained(Known, Needed); });
}

/// Empty if some group has no copy, or leads to itself as a linked list does.
SmallVector<unsigned> putInOrder(SmallVector<unsigned> Left, const Loop &Inspector,
                                 const Footprint &Accessed) {
  SmallVector<unsigned> Ordered;
  while (!Left.empty()) {
    auto *Next = find_if(Left, [&](unsigned Group) {
      return Accessed.Groups[Group].Exact && followsFrom(Ordered, Group, Inspector, Accessed);
    });
    if (Next == Left.end())
      return {};
    Ordered.push_back(*Next);
    Left.erase(Next);
  }
  return Ordered;
}

} // namespace

void InspectorCache::store(IRBuilderBase &B, size_t Word, Value *V) const {
  Value *Address = B.CreateConstGEP1_64(B.getInt64Ty(), Words, Word);
  markTapeAccess(*B.CreateStore(B.getInt64(0), Address));
  markTapeAccess(*B.CreateStore(B.CreateFreeze(V), Address));
}

Value *InspectorCache::load(IRBuilderBase &B, size_t Word, Type *T) const {
  LoadInst *Load = B.CreateLoad(T, B.CreateConstGEP1_64(B.getInt64Ty(), Words, Word));
  markTapeAccess(*Load);
  return Load;
}

std::optional<InspectorCache> InspectorCache::bypass(Loop &Inspector, const Footprint &Accessed,
                                                     ArrayRef<AllocaInst *> Variables,
                                                     BasicBlock &Done) {
  InspectorCache Cache;
  Slice All(Inspector, Accessed);
  for (AllocaInst *Variable : Variables)
    for (User *U : Variable->users())
      if (auto *Store = dyn_cast<StoreInst>(U); Store && Inspector.contains(Store)) {
        All.add(Store);
        if (!is_contained(Cache.Results, Variable))
          Cache.Results.push_back(Variable);
      }
  for (size_t Next = 0; Next != All.Groups.size() && !All.ReadsState; ++Next)
    All.addAddressesOf(All.Groups[Next]);
  if (All.ReadsState)
    return std::nullopt;
  Cache.Indices = putInOrder(to_vector(All.Groups), Inspector, Accessed);
  Function &F = *Done.getParent();
  auto FitsWord = [&](Value *V) { return F.getDataLayout().getTypeStoreSize(V->getType()) <= 8; };
  bool Pays = !Cache.Indices.empty() || (All.ReadsConstants && !Cache.Results.empty());
  // A row of a sparse matrix is inspected faster than it is looked up.
  const Loop *Around = Inspector.getParentLoop();
  bool IsRow = Inspector.isInnermost() && Around &&
               !all_of(All.Inputs, [&](Value *V) { return Around->isLoopInvariant(V); });
  if (!Pays || IsRow || Cache.Indices.size() != All.Groups.size() || !all_of(All.Inputs, FitsWord))
    return std::nullopt;

  BasicBlock *Before = Inspector.getLoopPreheader();
  IRBuilder<> B(Before->getTerminator());
  Cache.Inputs = All.Inputs;
  for (AllocaInst *Variable : Cache.Results)
    Cache.Inputs.push_back(B.CreateLoad(Variable->getAllocatedType(), Variable));
  abi::InspectorCacheLayout Counts = {Cache.Inputs.size(), Cache.Results.size(),
                                      Cache.Indices.size()};
  // The address tells the loops apart, so it must not be shared.
  Constant *Fields = ConstantDataArray::get(
      F.getContext(), ArrayRef<uint64_t>{Counts.inputs, Counts.results, Counts.copies});
  Cache.Description =
      new GlobalVariable(*F.getParent(), Fields->getType(), /*isConstant=*/false,
                         GlobalValue::PrivateLinkage, Fields, "ebb.inspector_cache");
  Cache.Words = IRBuilder<>(&F.getEntryBlock().front())
                    .CreateAlloca(ArrayType::get(B.getInt64Ty(), Counts.words()));
  for (auto [Word, Input] : enumerate(Cache.Inputs))
    Cache.store(B, Word, Input);
  Value *Known = B.CreateIsNotNull(
      emitRuntimeCall(B, RuntimeFunction::recall_, {Cache.Description, Cache.Words}));

  BasicBlock *Recalled = BasicBlock::Create(F.getContext(), "recalled", &F);
  BasicBlock *Inspect = SplitBlock(Before, Before->getTerminator());
  ReplaceInstWithInst(Before->getTerminator(), BranchInst::Create(Recalled, Inspect, Known));
  B.SetInsertPoint(Recalled);
  for (auto [Index, Variable] : enumerate(Cache.Results))
    B.CreateStore(Cache.load(B, Counts.inputs + Index, Variable->getAllocatedType()), Variable);
  B.CreateBr(&Done);
  return Cache;
}

void InspectorCache::remember(IRBuilderBase &B, ArrayRef<AccessGroup *> Groups) const {
  size_t Word = Inputs.size();
  for (AllocaInst *Variable : Results)
    store(B, Word++, B.CreateLoad(Variable->getAllocatedType(), Variable));
  for (unsigned Index : Indices) {
    AccessGroup &Group = *Groups[Index];
    store(B, Word++, Group.Begin);
    store(B, Word++, Group.End);
    IRBuilder<> AtCopy(Group.Copy);
    CallInst *Fixed = emitRuntimeCall(AtCopy, RuntimeFunction::keep_indices_,
                                      {Group.Begin, Group.End, load(AtCopy, Word, B.getInt64Ty())});
    withdrawCopy(*std::exchange(Group.Copy, Fixed));
    store(B, Word++, Group.Copy);
  }
  emitRuntimeCall(B, RuntimeFunction::remember_, {Description, Words});
}

} // namespace ebb
