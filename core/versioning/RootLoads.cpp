//===- RootLoads.cpp - Loading an array's address before its loop ---------===//

#include "core/versioning/RootLoads.h"

#include "core/memory/Facts.h"
#include "core/normalize/Stack.h"
#include "core/support/Runtime.h"
#include "core/support/Strides.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/MustExecute.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

using namespace llvm;

namespace ebb {
namespace {

class RootHoister {
public:
  RootHoister(Loop &L, const FootprintContext &C, Assumptions &Assumed)
      : L(L), C(C), Assumed(Assumed), B(L.getLoopPreheader()->getTerminator()) {}

  void run(BasicBlock *Taken) {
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
          Calling.insert(Block);
    if (any_of(Calling,
               [&](BasicBlock *Block) { return C.Dominators.dominates(Block, L.getLoopLatch()); }))
      return;
    erase_if(Stores, [&](StoreInst *Store) { return Calling.contains(Store->getParent()); });
    Safety.computeLoopSafetyInfo(&L);
    for (LoadInst *Load : Loads)
      hoist(*Load);
    for (BasicBlock *Block : Calling)
      if (!Assumed.Unreached.contains(Block))
        avoid(Block);
    if (L.isInnermost() && Assumed.Avoided.empty())
      chooseWay(Taken);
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

  /// The condition on which the branch above a block leads to it, if that is known before the loop.
  Value *conditionFor(BasicBlock *Block) {
    BasicBlock *Fork = Block->getSinglePredecessor();
    auto *Branch = Fork ? dyn_cast<BranchInst>(Fork->getTerminator()) : nullptr;
    Value *Condition = Branch && Branch->isConditional() ? before(Branch->getCondition()) : nullptr;
    if (!Condition)
      return nullptr;
    Condition = B.CreateFreeze(Condition);
    return Branch->getSuccessor(0) == Block ? Condition : B.CreateNot(Condition);
  }

  static bool testsForTarget(const BasicBlock &Fork) {
    const auto *Test = dyn_cast<ICmpInst>(Fork.getTerminator()->getOperand(0));
    return Test && any_of(Test->operands(), IsaPred<Function>);
  }

  /// A call that a fixed condition leads to is taken to be for a rare case, such as a trace. If
  /// that is wrong, inner loops would lose versions of their own. So a nest counts on it only where
  /// an indirect call has none of its known targets.
  void avoid(BasicBlock *Block) {
    Value *Reached = conditionFor(Block);
    while (!Reached && L.isInnermost() && Block != L.getHeader())
      Reached = conditionFor(Block = C.Dominators.getNode(Block)->getIDom()->getBlock());
    if (!Reached || !(L.isInnermost() || testsForTarget(*Block->getSinglePredecessor())))
      return;
    df_iterator_default_set<BasicBlock *> Left;
    Left.insert(Assumed.Avoided.begin(), Assumed.Avoided.end());
    Left.insert(Block);
    SmallPtrSet<BasicBlock *, 16> Kept;
    for (auto Next = df_ext_begin(L.getHeader(), Left); Next != df_ext_end(L.getHeader(), Left);)
      L.contains(*Next) ? (Kept.insert(*Next), ++Next) : Next.skipChildren();
    auto IsKept = [&](BasicBlock *Any) { return Kept.contains(Any); };
    if (!IsKept(L.getLoopLatch()) || !IsKept(onlyLiveExit(L, C.Live).first) ||
        none_of(successors(Block->getSinglePredecessor()), IsKept))
      return;
    for (BasicBlock *Above = Block->getSinglePredecessor(); Value *Further = conditionFor(Above);
         Above = Above->getSinglePredecessor())
      Reached = B.CreateAnd(Reached, Further);
    Assumed.require(B, B.CreateNot(Reached));
    Assumed.Avoided.push_back(Block);
    for (BasicBlock *Any : L.blocks())
      if (!IsKept(Any))
        Assumed.Unreached.insert(Any);
  }

  /// Whether a block and those below it hold an access that vector code cannot do under a mask.
  bool leadsToScatter(BasicBlock *Arm) const {
    SmallVector<BasicBlock *> Below;
    C.Dominators.getDescendants(Arm, Below);
    return any_of(Below, [&](BasicBlock *Block) {
      return L.contains(Block) && any_of(*Block, [&](Instruction &I) {
               return isa<StoreInst>(I) && getLoadStoreType(&I)->isFloatingPointTy() &&
                      std::cmp_not_equal(8 * std::abs(strideOf(&I, L, C.Evolution)),
                                         getLoadStoreType(&I)->getScalarSizeInBits());
             });
    });
  }

  /// LLVM unswitches only short loops. This does so once for a long one, where that lets its
  /// reverse run in vectors.
  void chooseWay(BasicBlock *Taken) {
    for (BasicBlock *Fork : L.blocks()) {
      auto *Branch = dyn_cast<BranchInst>(Fork->getTerminator());
      auto IsArm = [&](BasicBlock *Next) {
        return L.contains(Next) && Next->getSinglePredecessor() && Next != L.getLoopLatch();
      };
      if (!Branch || !Branch->isConditional() || !all_of(successors(Fork), IsArm) ||
          (Taken && Taken != Branch->getSuccessor(0)) ||
          !C.Dominators.dominates(Fork, L.getLoopLatch()) || !before(Branch->getCondition()) ||
          none_of(successors(Fork), [&](BasicBlock *Arm) { return leadsToScatter(Arm); }))
        continue;
      avoid(Branch->getSuccessor(Taken != nullptr));
      if (!Taken && !Assumed.Avoided.empty())
        Assumed.OtherWay = Assumed.Avoided.front();
      return;
    }
  }

  const SCEV *baseOf(Instruction &Access) const {
    return C.Evolution.getPointerBase(C.Evolution.getSCEV(getLoadStorePointerOperand(&Access)));
  }

  /// Reads zero in place of memory that is not there. The loop never gets to such a load.
  LoadInst *emitLoad(LoadInst &Load, Value *Address) {
    Type *T = Load.getType();
    const DataLayout &DL = Load.getDataLayout();
    if (!isDereferenceablePointer(Address, T, DL) &&
        !(Calling.empty() && Safety.isGuaranteedToExecute(Load, &C.Dominators, &L))) {
      CallInst *Trial =
          emitRuntimeCall(B, RuntimeFunction::accessible_,
                          {Address, Address, B.getInt64(DL.getTypeStoreSize(T)), B.getInt32(0)});
      markRemovable(*Trial);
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
  SmallSetVector<BasicBlock *, 4> Calling;
  DenseMap<Instruction *, Value *> Copies;
  std::map<std::pair<const SCEV *, Type *>, LoadInst *> Hoisted;
};

} // namespace

void assumeRootsStay(Loop &TheLoop, const FootprintContext &Context, Assumptions &Assumed,
                     BasicBlock *Taken) {
  RootHoister(TheLoop, Context, Assumed).run(Taken);
}

void mergeConstantRoots(Function &F, const DominatorTree &Dominators, const LoopInfo &Loops) {
  DenseMap<std::pair<Value *, int64_t>, SmallVector<Instruction *, 1>> Earlier;
  for (const DomTreeNode *Node : depth_first(Dominators.getRootNode()))
    for (Instruction &I : make_early_inc_range(*Node->getBlock())) {
      if (!isa<LoadInst>(I) || !I.getType()->isPointerTy() || !readsConstantMemory(I))
        continue;
      int64_t Offset = 0;
      Value *Base = GetPointerBaseWithConstantOffset(I.getOperand(0), Offset, F.getDataLayout());
      auto &Same = Earlier[{Base, Offset}];
      // In the order of this walk, what does not dominate one load dominates no later one.
      while (!Same.empty() && !Dominators.dominates(Same.back(), &I))
        Same.pop_back();
      const Loop *Around = Same.empty() ? nullptr : Loops.getLoopFor(Same.back()->getParent());
      if (Same.empty() || (Around && !Around->contains(&I)) ||
          Same.back()->getType() != I.getType()) {
        Same.push_back(&I);
      } else {
        I.replaceAllUsesWith(Same.back());
        I.eraseFromParent();
      }
    }
}

} // namespace ebb
