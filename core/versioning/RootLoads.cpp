//===- RootLoads.cpp - Loading an array's address before its loop ---------===//

#include "core/versioning/RootLoads.h"

#include "core/memory/Facts.h"
#include "core/normalize/Stack.h"
#include "core/support/Runtime.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/MustExecute.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

using namespace llvm;

namespace ebb {
namespace {

class RootHoister {
public:
  RootHoister(Loop &L, const FootprintContext &C, Assumptions &Assumed)
      : L(L), C(C), Assumed(Assumed), B(L.getLoopPreheader()->getTerminator()) {}

  void run() {
    LoopBlocksRPO Order(&L);
    Order.perform(&C.Loops);
    SmallVector<LoadInst *> Loads;
    for (BasicBlock *Block : Order)
      for (Instruction &I : *Block)
        if (auto *Store = dyn_cast<StoreInst>(&I))
          Stores.push_back(Store);
        else if (isa<LoadInst>(I) && isRoot(cast<LoadInst>(I)))
          Loads.push_back(cast<LoadInst>(&I));
        else if (isa<CallBase>(I) && !isHarmless(I) && !isa<MemSetInst>(I))
          return;
    Safety.computeLoopSafetyInfo(&L);
    for (LoadInst *Load : Loads)
      hoist(*Load);
  }

private:
  bool isRoot(const LoadInst &Load) const {
    return Load.isSimple() && !C.Locals.objectOf(Load.getPointerOperand()) &&
           (Load.getType()->isIntOrPtrTy() ||
            (readsConstantMemory(Load) && readsPassiveMemory(Load)));
  }

  /// The same value before the loop, or null.
  Value *before(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I))
      return V;
    if (auto Known = Copies.find(I); Known != Copies.end())
      return Known->second;
    if (isa<PHINode>(I) || I->mayReadFromMemory() || !isSafeToSpeculativelyExecute(I) ||
        !all_of(I->operands(), [&](Value *Operand) { return before(Operand); }))
      return Copies[I] = nullptr;
    Instruction *Copy = I->clone();
    Copy->dropPoisonGeneratingFlags();
    for (Use &Operand : Copy->operands())
      Operand = before(Operand);
    return Copies[I] = B.Insert(Copy);
  }

  void hoist(LoadInst &Load) {
    Value *Address = before(Load.getPointerOperand());
    if (!Address)
      return;
    bool Tested = false;
    for (StoreInst *Store : Stores) {
      if (readsConstantMemory(Load) ||
          C.Aliases.isNoAlias(MemoryLocation::get(&Load), MemoryLocation::get(Store)))
        continue;
      // The test tells only groups apart. It comes after the inspector, which a store of a real is
      // taken not to mislead.
      if (baseOf(*Store) == baseOf(Load) || !getLoadStoreType(Store)->isFPOrFPVectorTy())
        return;
      Tested = true;
    }
    if (Tested)
      Assumed.Unwritten.insert(&Load);
    // Two names for one array would make two groups, which overlap.
    LoadInst *&Early = Hoisted[{C.Evolution.getSCEV(Address), Load.getType()}];
    if (!Early)
      Early = emitLoad(Load, Address);
    C.Evolution.forgetValue(&Load);
    for (Use &U : make_early_inc_range(Load.uses()))
      if (L.contains(cast<Instruction>(U.getUser())))
        Assumed.replace(U, Early);
  }

  const SCEV *baseOf(Instruction &Access) const {
    return C.Evolution.getPointerBase(C.Evolution.getSCEV(getLoadStorePointerOperand(&Access)));
  }

  /// Reads zero in place of memory that is not there. The loop never gets to such a load.
  LoadInst *emitLoad(LoadInst &Load, Value *Address) {
    Type *T = Load.getType();
    const DataLayout &DL = Load.getDataLayout();
    if (!isDereferenceablePointer(Address, T, DL) &&
        !Safety.isGuaranteedToExecute(Load, &C.Dominators, &L)) {
      CallInst *Trial =
          emitRuntimeCall(B, RuntimeFunction::accessible_,
                          {Address, Address, B.getInt64(DL.getTypeStoreSize(T)), B.getInt32(0)});
      Trial->setOnlyReadsMemory();
      Trial->setDoesNotThrow();
      Trial->addFnAttr(Attribute::WillReturn);
      auto *Zero = new GlobalVariable(*Load.getModule(), T, /*isConstant=*/true,
                                      GlobalValue::PrivateLinkage, Constant::getNullValue(T));
      Zero->setAlignment(Load.getAlign());
      Address = B.CreateSelect(B.CreateIsNotNull(Trial), Address, Zero);
    }
    LoadInst *Early = B.CreateAlignedLoad(T, Address, Load.getAlign());
    copyMemoryFacts(Load, *Early);
    return Early;
  }

  Loop &L;
  const FootprintContext &C;
  Assumptions &Assumed;
  IRBuilder<> B;
  SimpleLoopSafetyInfo Safety;
  SmallVector<StoreInst *> Stores;
  DenseMap<Instruction *, Value *> Copies;
  std::map<std::pair<const SCEV *, Type *>, LoadInst *> Hoisted;
};

} // namespace

void assumeRootsStay(Loop &TheLoop, const FootprintContext &Context, Assumptions &Assumed) {
  RootHoister(TheLoop, Context, Assumed).run();
}

} // namespace ebb
