//===- Parts.cpp - Turning stretches of a function into functions ---------===//

#include "core/support/Parts.h"

#include "core/support/Addresses.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral PartAttribute = "ebb-part";

bool isVariable(const AllocaInst &Object) {
  return Object.getAllocatedType()->isSingleValueType() && !Object.isArrayAllocation() &&
         all_of(Object.users(), [&](const User *U) {
           const auto *Access = cast<Instruction>(U);
           return getLoadStorePointerOperand(Access) == &Object && !Access->isVolatile() &&
                  getLoadStoreType(const_cast<Instruction *>(Access)) ==
                      Object.getAllocatedType() &&
                  count(Access->operands(), &Object) == 1;
         });
}

class PartExtractor {
public:
  PartExtractor(Function &F, ArrayRef<Part> Parts)
      : F(F), Parts(Parts), Entry(F.getEntryBlock().getTerminator()) {
    for (const Part &Each : Parts)
      for (BasicBlock *Block : Each)
        PartOf[Block] = &Each;
    for (auto Cycle = scc_begin(&F); !Cycle.isAtEnd(); ++Cycle) {
      auto Around = map_range(*Cycle, [&](BasicBlock *Block) { return PartOf.lookup(Block); });
      if (!all_equal(to_vector(Around)))
        Repeated.insert(Around.begin(), Around.end());
    }
  }

  void run() {
    SmallVector<AllocaInst *> Objects;
    for (Instruction &I : F.getEntryBlock())
      if (auto *Object = dyn_cast<AllocaInst>(&I))
        Objects.push_back(Object);
    Area = Entry.CreateAlloca(Entry.getInt8Ty());
    for (AllocaInst *Object : Objects)
      if (isVariable(*Object) && any_of(Object->users(), [&](User *U) { return partOf(U); }))
        moveToArea(*Object);
      else if (allEndUses(*Object, isAccess))
        Homes[Object] = findSoleUser(*Object);
    fetchOperands();
    Area->setAllocatedType(ArrayType::get(Entry.getInt8Ty(), Bytes));

    CodeExtractorAnalysisCache Facts(F);
    for (const Part &Each : Parts)
      if (Function *Outlined = CodeExtractor(Each, nullptr, /*AggregateArgs=*/false, nullptr,
                                             nullptr, nullptr, /*AllowVarArgs=*/false,
                                             /*AllowAlloca=*/false, nullptr, "part")
                                   .extractCodeRegion(Facts))
        finish(*Outlined, Each);
    for (FreezeInst *Proxy : make_second_range(Proxies)) {
      Proxy->replaceAllUsesWith(Proxy->getOperand(0));
      Proxy->eraseFromParent();
    }
  }

private:
  const Part *partOf(const Value *V) const {
    const auto *I = dyn_cast<Instruction>(V);
    return I ? PartOf.lookup(I->getParent()) : nullptr;
  }

  uint64_t allocate(Type *T, Align Alignment) {
    Area->setAlignment(std::max(Area->getAlign(), Alignment));
    uint64_t Offset = alignTo(Bytes, Alignment);
    Bytes = Offset + F.getDataLayout().getTypeAllocSize(T);
    return Offset;
  }

  Value *slot(uint64_t Offset, Instruction &Before) {
    IRBuilder<> B(&Before);
    return B.CreateInBoundsPtrAdd(fetch(Area, Before), B.getInt64(Offset));
  }

  /// The store of a constant, if all else that a variable sees happens in one run of one part.
  StoreInst *findSoleInitial(AllocaInst &Variable) const {
    auto Load = find_if(Variable.users(), IsaPred<LoadInst>);
    const Part *Home = Load == Variable.user_end() ? nullptr : partOf(*Load);
    if (!Home || Repeated.contains(Home))
      return nullptr;
    SmallVector<User *> Outside(Variable.users());
    erase_if(Outside, [&](User *U) { return partOf(U) == Home; });
    auto *Store = Outside.size() == 1 ? dyn_cast<StoreInst>(Outside.front()) : nullptr;
    return Store && isa<Constant>(Store->getValueOperand()) ? Store : nullptr;
  }

  bool isUsedOnlyIn(const Value &Address, const Part *Home) const {
    return all_of(Address.users(), [&](const User *U) {
      return partOf(U) == Home && (!isa<GetElementPtrInst>(U) || isUsedOnlyIn(*U, Home));
    });
  }

  /// The part that has an array all to itself, for one run.
  const Part *findSoleUser(AllocaInst &Object) const {
    const Part *Home = Object.use_empty() ? nullptr : partOf(Object.user_back());
    bool IsSole = isUsedOnlyIn(Object, Home);
    return IsSole && !Repeated.contains(Home) && Object.isStaticAlloca() ? Home : nullptr;
  }

  void moveToArea(AllocaInst &Variable) {
    uint64_t Offset = allocate(Variable.getAllocatedType(), Variable.getAlign());
    StoreInst *Initial = Initials[Offset] = findSoleInitial(Variable);
    for (Use &U : make_early_inc_range(Variable.uses())) {
      auto &Access = *cast<Instruction>(U.getUser());
      U.set(slot(Offset, Access));
      if (&Access != Initial)
        VariableOf[&Access] = Offset;
    }
    Variable.eraseFromParent();
  }

  void fetchOperands() {
    // The first use in a block fetches a value for the others, and a phi's use comes last.
    SmallVector<Use *> Uses, ByPhis;
    for (Instruction &I : instructions(F))
      for (Use &Operand : I.operands())
        (isa<PHINode>(I) ? ByPhis : Uses).push_back(&Operand);
    for (Use *U : Uses)
      U->set(fetch(U->get(), *cast<Instruction>(U->getUser())));
    for (Use *U : ByPhis)
      U->set(fetch(U->get(), *cast<PHINode>(U->getUser())->getIncomingBlock(*U)->getTerminator()));
  }

  Value *fetch(Value *V, Instruction &Before, unsigned Depth = 0) {
    constexpr unsigned Deepest = 4;
    const Part *Here = partOf(&Before);
    auto *I = dyn_cast<Instruction>(V);
    if (Here && (isa<Argument>(V) || (isa<AllocaInst>(V) && I->getParent()->isEntryBlock())))
      return proxyOf(*V, *Here);
    if (partOf(V) != Here && isa<GetElementPtrInst>(V) && (!partOf(V) || Depth == Deepest))
      Mingled.insert(withoutProxy(getUnderlyingObject(V, /*MaxLookup=*/0)));
    if (!partOf(V) || partOf(V) == Here)
      return V;
    if (Value *Known = Fetched.lookup({I, Before.getParent()}))
      return Known;
    IRBuilder<> B(&Before);
    // An address is computed again, so that alias analysis still sees its base.
    if (isa<GetElementPtrInst>(I) && Depth != Deepest) {
      Instruction *Again = I->clone();
      for (Use &Operand : Again->operands())
        Operand.set(fetch(withoutProxy(Operand), Before, Depth + 1));
      return Fetched[{I, Before.getParent()}] = B.Insert(Again);
    }
    LoadInst *Reload = B.CreateLoad(I->getType(), slot(spill(*I), Before));
    Reloads.insert(Reload);
    return Fetched[{I, Before.getParent()}] = Reload;
  }

  uint64_t spill(Instruction &I) {
    if (auto Known = Spilt.find(&I); Known != Spilt.end())
      return Known->second;
    uint64_t Offset = allocate(I.getType(), F.getDataLayout().getABITypeAlign(I.getType()));
    Instruction &After = **I.getInsertionPointAfterDef();
    IRBuilder<>(&After).CreateStore(&I, slot(Offset, After));
    return Spilt[&I] = Offset;
  }

  /// The extractor goes through all uses of each input, so each part has inputs of its own.
  Value *proxyOf(Value &V, const Part &For) {
    FreezeInst *&Proxy = Proxies[{&V, &For}];
    if (!Proxy)
      Proxy = Entry.Insert(new FreezeInst(&V));
    return Proxy;
  }

  Value *withoutProxy(Value *V) const {
    auto *Proxy = dyn_cast<FreezeInst>(V);
    return Proxy && Proxy->getParent()->isEntryBlock() ? Proxy->getOperand(0) : V;
  }

  void finish(Function &Outlined, const Part &Source) {
    Outlined.removeFnAttr(Attribute::AlwaysInline);
    Outlined.addFnAttr(Attribute::NoInline);
    Outlined.addFnAttr(PartAttribute);
    auto &Call = *cast<CallInst>(Outlined.user_back());
    for (auto [Given, Parameter] : zip(Call.args(), Outlined.args()))
      if (Value *Object = withoutProxy(Given); Object == Area) {
        Parameter.addAttr(Attribute::NoAlias);
        hoistReloads(Outlined);
        copyVariables(Outlined, Parameter);
      } else if (Homes.lookup(Object) == &Source) {
        Parameter.replaceAllUsesWith(IRBuilder<>(&Outlined.getEntryBlock().front())
                                         .Insert(cast<Instruction>(Object)->clone()));
        Given = PoisonValue::get(Given->getType());
      } else if (Homes.contains(Object) && !Mingled.contains(Object)) {
        Parameter.addAttr(Attribute::NoAlias);
      }
    // Whoever unrolls a loop of the caller must still see which scopes last for one iteration.
    for (Instruction &I : instructions(Outlined))
      if (isa<NoAliasScopeDeclInst>(I))
        IRBuilder<>(&Call).Insert(I.clone());
  }

  /// LICM gives up on a long loop, and the vectoriser needs the addresses of arrays to be fixed.
  void hoistReloads(Function &Outlined) {
    BasicBlock &Start = Outlined.getEntryBlock();
    for (auto Cycle = scc_begin(&Outlined); !Cycle.isAtEnd(); ++Cycle)
      for (BasicBlock *Block : *Cycle)
        for (Instruction &I : make_early_inc_range(*Block))
          if (Reloads.contains(&I) && Cycle.hasCycle())
            for (Instruction *Moved : {cast<Instruction>(I.getOperand(0)), &I})
              Moved->moveBefore(Start, Start.getTerminator()->getIterator());
  }

  /// A part works on copies of its own variables and of those of its loops. They become registers.
  void copyVariables(Function &Outlined, Argument &ItsArea) {
    MapVector<uint64_t, AllocaInst *> Copies;
    SmallVector<Instruction *> Accesses, Returns;
    IRBuilder<> Start(&Outlined.getEntryBlock().front());
    for (auto Cycle = scc_begin(&Outlined); !Cycle.isAtEnd(); ++Cycle)
      for (BasicBlock *Block : *Cycle)
        for (Instruction &I : *Block) {
          if (isa<ReturnInst>(I))
            Returns.push_back(&I);
          if (!VariableOf.contains(&I))
            continue;
          Accesses.push_back(&I);
          uint64_t Offset = VariableOf[&I];
          if (!Copies.contains(Offset) && (Initials[Offset] || Cycle.hasCycle()))
            Copies[Offset] = Start.CreateAlloca(getLoadStoreType(&I));
        }
    for (Instruction *Access : Accesses)
      if (AllocaInst *Copy = Copies.lookup(VariableOf[Access]))
        Access->setOperand(isa<StoreInst>(Access), Copy);
    for (auto [Offset, Copy] : Copies) {
      if (StoreInst *Initial = Initials[Offset]) {
        Start.CreateStore(Initial->getValueOperand(), Copy);
        Initial->eraseFromParent();
        continue;
      }
      Type *T = Copy->getAllocatedType();
      Value *Slot = Start.CreateInBoundsPtrAdd(&ItsArea, Start.getInt64(Offset));
      Start.CreateStore(Start.CreateAlignedLoad(T, Slot, Align(1)), Copy);
      for (Instruction *Return : Returns) {
        IRBuilder<> End(Return);
        End.CreateAlignedStore(End.CreateLoad(T, Copy), Slot, Align(1));
      }
    }
  }

  Function &F;
  ArrayRef<Part> Parts;
  IRBuilder<> Entry;
  AllocaInst *Area = nullptr;
  uint64_t Bytes = 0;
  DenseMap<const BasicBlock *, const Part *> PartOf;
  /// The parts that may run more than once in a call of the function.
  SmallPtrSet<const Part *, 8> Repeated;
  /// By a variable's offset, what findSoleInitial has found.
  DenseMap<uint64_t, StoreInst *> Initials;
  /// Offsets in the area: of each spilt value, and of the variable that a load or store accesses.
  DenseMap<const Instruction *, uint64_t> Spilt, VariableOf;
  DenseMap<std::pair<const Instruction *, const BasicBlock *>, Value *> Fetched;
  SmallPtrSet<const Instruction *, 32> Reloads;
  /// The arrays whose address goes nowhere, and the part that each moves into, or null.
  DenseMap<const Value *, const Part *> Homes;
  /// The objects that some part reaches by an address from outside it, and not from their start.
  SmallPtrSet<const Value *, 8> Mingled;
  MapVector<std::pair<const Value *, const Part *>, FreezeInst *> Proxies;
};

} // namespace

void extractParts(Function &F, ArrayRef<Part> Parts) { PartExtractor(F, Parts).run(); }

bool isPart(const Function &F) { return F.hasFnAttribute(PartAttribute); }

} // namespace ebb
