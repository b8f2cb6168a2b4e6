//===- Loops.cpp - Reverse loops that vectorise ---------------------------===//
//
// The adjoint of a loop of reads is a loop of updates, which may collide where the reads did not.
// See LoopPlan for the ways round that. All of them rest on arrays that are known to lie apart: the
// groups of a versioned loop, and local objects.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Footprint.h"
#include "core/analysis/ReverseWork.h"
#include "core/plan/Steps.h"
#include "core/rules/Linearization.h"
#include "core/rules/Math.h"
#include "core/support/Hoisting.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Dominators.h"

#include <map>

using namespace llvm;

namespace ebb {
namespace {

/// Whether a base is a parameter for which a caller picks one of an array's rows.
bool isGivenRow(const SCEV *Base) {
  const auto *Named = dyn_cast<SCEVUnknown>(Base);
  const auto *Parameter = Named ? dyn_cast<Argument>(Named->getValue()) : nullptr;
  return Parameter && any_of(Parameter->getParent()->users(), [&](const User *U) {
           const auto *Call = dyn_cast<CallBase>(U);
           if (!Call || Call->getCalledFunction() != Parameter->getParent())
             return false;
           const auto *Row = dyn_cast<GEPOperator>(Call->getArgOperand(Parameter->getArgNo()));
           return Row && !Row->hasAllConstantIndices();
         });
}

class LoopPlanner {
public:
  LoopPlanner(const Planning &In, const Loop &L)
      : In(In), ThePlan(In.ThePlan), SE(In.Evolution), L(L), Work(findWork(In, L)) {
    for (Instruction *I : Work) {
      for (Value *Source : sourcesOf(In.Context, *I))
        Dependents[Source].push_back(I);
      if (const AccessGroup *Group = ThePlan.Versions.groupOf(I); Group && Group->Written)
        Written.insert(Group);
      // A call is a memset or a clear, if it is given a local object.
      if (isa<StoreInst, CallBase>(I))
        for (Value *Operand : I->operands())
          if (Operand->getType()->isPointerTy())
            Written.insert(ThePlan.Locals.objectOf(Operand));
    }
  }

  bool hasDelays() const {
    return any_of(L.getHeader()->phis(), [&](const PHINode &Phi) { return isDelay(Phi); });
  }

  /// Whether iterations can depend on each other only through the arrays that they write, and
  /// through delays.
  bool carriesOnlySums() const {
    SmallSetVector<const Value *, 8> Carried;
    for (const PHINode &Phi : L.getHeader()->phis())
      if (In.Context.Work.includes(Phi) && !isDelay(Phi)) {
        if (!isSum(Phi))
          return false;
        Carried.set_union(dependentsOf(Phi));
      }
    return all_of(Work, [&](Instruction *I) {
      if (leavesLastValue(*I) && (Carried.contains(I) || !I->getType()->isFloatingPointTy()))
        return false;
      return !(I->mayReadOrWriteMemory() || In.Context.Work.leavesRecord(*I)) || arrayOf(I);
    });
  }

  SmallVector<Instruction *, 0> findLastValues() const {
    SmallVector<Instruction *, 0> Found(Work.begin(), Work.end());
    erase_if(Found, [&](Instruction *I) { return !leavesLastValue(*I); });
    return Found;
  }

  /// For an outer loop that carries only sums: what makes its iterations independent, or null.
  Value *conditionForIndependence() const {
    for (Instruction *I : Work)
      if (const AccessGroup *Group = ThePlan.Versions.groupOf(I)) {
        if (!ThePlan.Loops.getLoopFor(Group->Header)->contains(&L))
          return nullptr;
        if (writesEachAddressOnce())
          return ConstantInt::getTrue(I->getContext());
        return Group->RowsAreApart == ConstantInt::getFalse(I->getContext()) ? nullptr
                                                                             : Group->RowsAreApart;
      }
    return nullptr;
  }

  /// Whether it can be proved that the iterations write apart, or only add.
  bool writesEachAddressOnce() const {
    DenseMap<Array, SmallVector<Instruction *>> Accesses;
    for (Instruction *I : Work)
      if (isOfWrittenArray(I))
        Accesses[arrayOf(I)].push_back(I);
    return all_of(Accesses, [&](const auto &Each) {
      return staysWithinStride(Each.second) || all_of(Each.second, [&](Instruction *Access) {
               return ThePlan.Accumulations.contains(Access);
             });
    });
  }

  /// Whether the loop walks along a row, and the reverse sweep takes the rows from last to first.
  /// The processor fetches ahead only if each row is taken backwards too. Vectors of structs are
  /// not worth turning round.
  bool hasFallingRows() const {
    const Loop *Parent = L.getParentLoop();
    SmallVector<Instruction *> Accesses = Work;
    erase_if(Accesses, [](Instruction *I) { return !isa<LoadInst, StoreInst>(I); });
    auto IsOfRow = [&](Instruction *Access) {
      if (!isConsecutive(Access))
        return false;
      const SCEV *Start = cast<SCEVAddRecExpr>(addressOf(Access, SE))->getStart();
      if (!Parent)
        return isGivenRow(SE.getPointerBase(Start));
      // Rows behind pointers may lie anywhere, but their copies ascend.
      if (!SE.isLoopInvariant(SE.getPointerBase(Start), Parent))
        return true;
      const auto *Rows = dyn_cast<SCEVAddRecExpr>(Start);
      return Rows && Rows->getLoop() == Parent && !SE.isKnownNegative(Rows->getOperand(1)) &&
             !Rows->getOperand(1)->isNonConstantNegative();
    };
    return !ThePlan.LoopPlans.lookup(Parent).InOrderIf && !isShort(L, SE) &&
           any_of(Accesses, IsOfRow) &&
           none_of(Accesses, [&](Instruction *Access) { return isField(Access); });
  }

  /// The primal's sums keep their order, so such a loop's forward sweep stays scalar.
  bool sumsUnderBranch() const {
    auto IsMasked = [&](const Value *V) { return !runsAlways(*cast<Instruction>(V)); };
    return any_of(Work, [&](Instruction *I) {
      return isa<PHINode>(I) && I->getParent() == L.getHeader() && !isDelay(cast<PHINode>(*I))
                 ? any_of(dependentsOf(*I), IsMasked)
                 : ThePlan.Accumulations.contains(I) && IsMasked(I) && !isConsecutive(I);
    });
  }

  void findAccumulations() const {
    for (Instruction *I : Work)
      if (auto *Store = dyn_cast<StoreInst>(I); Store && ThePlan.Versions.groupOf(Store))
        if (LoadInst *Load = findAccumulated(*Store))
          ThePlan.Accumulations.insert({Load, Store});
  }

  /// Scalar code does better to skip the loads under a branch, and has no stalls to fear.
  SmallVector<Chain, 0> findChains(const LoopPlan &Counted, ArrayRef<LoadInst *> Staged) const {
    SmallVector<LoadInst *> Loose;
    for (BasicBlock *Block : L.blocks())
      for (LoadInst *Load : findStreams(*Block))
        if (!is_contained(Staged, Load) &&
            (runsAlways(*Load) || (Counted.Parallel && !callsLibrary(L) && hoistAddress(*Load))))
          Loose.push_back(Load);
    SmallVector<Chain, 0> Chains;
    while (!Loose.empty())
      if (Chain Found = takeChain(Loose, Counted.InOrder);
          Found.ByLag.size() > 1 || Found.ByLag.front().size() > 1)
        Chains.push_back(Found);
    return Chains;
  }

  /// A vector update stalls if it overlaps the one before in part, and no chain can prevent that
  /// where the distance is known only at run time.
  SmallVector<LoadInst *, 0> findNeighbours() const {
    SmallVector<LoadInst *, 0> Kept, Found;
    for (BasicBlock *Block : L.blocks())
      for (LoadInst *Load : findStreams(*Block)) {
        if (!isConsecutive(Load) || !runsAlways(*Load))
          continue;
        auto Is = [&](Gap Kind) {
          return any_of(Kept, [&](LoadInst *Other) { return gapBetween(Other, Load) == Kind; });
        };
        (Is(Gap::MaybeSmall) && !Is(Gap::Known) && !Is(Gap::Rows) ? Found : Kept).push_back(Load);
      }
    return Found;
  }

  /// Stages the loads that keep the loop from running in vectors, if there is enough arithmetic to
  /// repay a store and a load for each. Returns whether all other updates then cover whole vectors.
  /// Otherwise the vectoriser may still find that out for itself.
  bool stageScattered(LoopPlan &Counted) const {
    constexpr unsigned OperationsPerIndex = 5, OperationsPerField = 1, OperationsPerDivision = 8;
    decltype(Counted.Staged) Lists;
    SmallVector<LoadInst *> Optional;
    unsigned Operations = 0, Price = 0;
    bool Whole = true, AddsUnderMask = false;
    for (BasicBlock *Block : L.blocks())
      Operations += OperationsPerDivision * count_if(*Block, isDivisionOrRoot);
    for (Instruction *I : Work) {
      Operations += !I->mayReadOrWriteMemory();
      if (!I->mayReadOrWriteMemory() || (arrayOf(I) && isConsecutive(I)) ||
          (isOfWrittenArray(I) && isField(I)))
        continue;
      auto *Load = dyn_cast<LoadInst>(I);
      if (ThePlan.Accumulations.contains(I)) {
        Price += OperationsPerField;
        AddsUnderMask |= !runsAlways(*I);
        continue;
      }
      if (!ThePlan.Versions.groupOf(I) || (!runsAlways(*I) && !(Load && mayWait(*Load))))
        return false;
      bool IsField = isField(I);
      if (!Load || !mayWait(*Load) || (IsField && !Counted.Independent)) {
        Whole = false;
        continue;
      }
      if (!runsAlways(*I))
        Optional.push_back(Load);
      Price += IsField ? OperationsPerField : OperationsPerIndex;
      auto *List = find_if(Lists, [&](ArrayRef<LoadInst *> Others) {
        return IsField == isField(Others.front()) && (!IsField || areOfOneStruct(Others, Load));
      });
      (List == Lists.end() ? Lists.emplace_back() : *List).push_back(Load);
    }
    bool RepaysMasks = AddsUnderMask ? followsList() && Optional.empty() : isBusy();
    if (Operations < Price ||
        ((AddsUnderMask || !Optional.empty()) && !(Whole && Counted.Independent && RepaysMasks)))
      return false;
    Counted.Staged = Lists;
    ThePlan.Optional.insert(Optional.begin(), Optional.end());
    return Whole;
  }

  /// Puts staged loads in the order of their addresses if they read each byte of an array once.
  bool sortIfWholeStruct(MutableArrayRef<LoadInst *> Fields) const {
    LoadInst *Any = Fields.front();
    int64_t Size = sizeOf(Any), Count = Fields.size();
    std::map<int64_t, LoadInst *> ByOffset;
    for (LoadInst *Load : Fields)
      if (std::optional<int64_t> Offset = distance(Any, Load, SE);
          Offset && *Offset % Size == 0 && Load->getType() == Any->getType() && runsAlways(*Load) &&
          arrayOf(Load) == arrayOf(Any))
        ByOffset[*Offset] = Load;
    if (!isField(Any) || ByOffset.size() != Fields.size() || strideOf(Any, L, SE) != Count * Size)
      return false;
    copy(make_second_range(ByOffset), Fields.begin());
    return true;
  }

private:
  /// Memory that shares no byte with any other that the loop writes.
  using Array = PointerUnion<const AccessGroup *, const AllocaInst *>;

  /// A short loop is unrolled, and its local objects then end up in registers. In an outer loop
  /// they are scratch, which each iteration uses anew.
  Array arrayOf(Instruction *I) const {
    if (const AccessGroup *Group = ThePlan.Versions.groupOf(I))
      return Group;
    if (!isa<LoadInst, StoreInst>(I) || !L.isInnermost() || isShort(L, SE))
      return {};
    return ThePlan.Locals.objectOf(getLoadStorePointerOperand(I));
  }

  bool isOfWrittenArray(Instruction *I) const { return arrayOf(I) && Written.contains(arrayOf(I)); }

  /// The bytes between the updates of two iterations, or zero if they are scattered. So are those
  /// that go through the cache, since threads share them and have no range to lock.
  int64_t spacingOf(Instruction *Access) const {
    const AccessGroup *Group = ThePlan.Versions.groupOf(Access);
    bool IsCached = Group && !Group->Begin && ThePlan.mayBeShared(*Access);
    return IsCached ? 0 : std::abs(strideOf(Access, L, SE));
  }

  static int64_t sizeOf(Instruction *Access) {
    return Access->getDataLayout().getTypeStoreSize(getLoadStoreType(Access));
  }

  bool runsAlways(const Instruction &I) const {
    return In.Dominators.dominates(I.getParent(), L.getLoopLatch());
  }

  /// Whether the loop fills an array in a way that vectors can reverse. One that only sums mostly
  /// does better to skip its idle iterations.
  bool isBusy() const { return any_of(Work, IsaPred<StoreInst>) && !callsLibrary(L); }

  /// Whether the loop goes through a list of neighbours, and has wide vectors to do so. Most of
  /// those are within reach, unlike the pairs of two cells, so it has few idle iterations to skip.
  bool followsList() const {
    constexpr unsigned FewestBits = 256;
    return In.VectorBits >= FewestBits && !callsLibrary(L) && any_of(Work, [&](Instruction *I) {
             return isa<LoadInst>(I) && runsAlways(*I) && mayWait(cast<LoadInst>(*I)) &&
                    !isa<SCEVAddRecExpr>(addressOf(I, SE));
           });
  }

  bool liesBeside(Instruction &X, Instruction &Y) const {
    std::optional<int64_t> Bytes = distance(&X, &Y, SE);
    return Bytes && (*Bytes >= sizeOf(&X) || -*Bytes >= sizeOf(&Y));
  }

  /// The load that a store only adds to, with no other store to it in between. Null if there is
  /// none.
  LoadInst *findAccumulated(StoreInst &Store) const {
    auto *Sum = dyn_cast<Instruction>(Store.getValueOperand());
    auto IsUsedOnce = [&](const Instruction &I) {
      return Dependents.lookup(&I).size() == 1 && !isActiveBeyond(I);
    };
    if (!Sum || !planeOf(Sum->getType()) || !IsUsedOnce(*Sum) ||
        !isOneReal(Store, *planeOf(Sum->getType())) ||
        In.Context.Active.overwrittenBy(Store) != *planeOf(Sum->getType()))
      return nullptr;
    for (const Term &T : In.Context.Terms.termsOf(*Sum)) {
      auto *Load = dyn_cast<LoadInst>(T.Source);
      if (Load && T.What == Term::Plain && !T.Negated && Load->getType() == Sum->getType() &&
          addressOf(Load, SE) == addressOf(&Store, SE) && Load->getParent() == Store.getParent() &&
          ThePlan.Versions.groupOf(Load) == ThePlan.Versions.groupOf(&Store) && IsUsedOnce(*Load) &&
          In.Context.Active.of(Load) == *planeOf(Sum->getType()) &&
          none_of(make_range(Load->getIterator(), Store.getIterator()), [&](Instruction &Between) {
            return isa<StoreInst>(Between) &&
                   ThePlan.Versions.groupOf(&Between) == ThePlan.Versions.groupOf(&Store) &&
                   !liesBeside(Between, Store);
          }))
        return Load;
    }
    return nullptr;
  }

  bool isConsecutive(Instruction *Access) const { return spacingOf(Access) == sizeOf(Access); }

  /// Of a struct in an array, which vector code takes apart by shuffles.
  bool isField(Instruction *Access) const {
    constexpr int64_t MostFields = 8;
    int64_t Stride = spacingOf(Access);
    return Stride > sizeOf(Access) && Stride <= MostFields * sizeOf(Access);
  }

  bool areOfOneStruct(ArrayRef<LoadInst *> Fields, LoadInst *Another) const {
    SmallVector<Instruction *> All(Fields.begin(), Fields.end());
    All.push_back(Another);
    return staysWithinStride(All);
  }

  /// The loads of a block that step through memory, and whose updates may wait.
  SmallVector<LoadInst *> findStreams(BasicBlock &Block) const {
    SmallVector<LoadInst *> Found;
    for (Instruction &I : Block)
      if (isa<LoadInst>(I) && mayWait(cast<LoadInst>(I)) && spacingOf(&I) != 0)
        Found.push_back(cast<LoadInst>(&I));
    return Found;
  }

  /// Has each iteration compute the address of a load that is under a branch.
  bool hoistAddress(LoadInst &Load) const {
    BasicBlock *Always =
        In.Dominators.findNearestCommonDominator(Load.getParent(), L.getLoopLatch());
    return ThePlan.Versions.groupOf(&Load) &&
           hoistAbove(Load.getPointerOperand(), *Always->getTerminator(), In.Dominators);
  }

  enum class Gap { Unrelated, Known, Rows, MaybeSmall };

  /// Rows are a product of run-time numbers apart. A distance such as 1 - (lower bound) is a sum.
  Gap gapBetween(LoadInst *From, LoadInst *To) const {
    const SCEV *Bytes = SE.getMinusSCEV(addressOf(To, SE), addressOf(From, SE));
    if (isa<SCEVCouldNotCompute>(Bytes))
      return Gap::Unrelated;
    const auto *Sum = dyn_cast<SCEVAddExpr>(Bytes);
    return isa<SCEVConstant>(Bytes)                       ? Gap::Known
           : Sum && isa<SCEVConstant>(Sum->getOperand(0)) ? Gap::MaybeSmall
                                                          : Gap::Rows;
  }

  /// Whether each iteration has the bytes that these accesses reach to itself.
  bool staysWithinStride(ArrayRef<Instruction *> Accesses) const {
    int64_t Begin = 0, End = 0;
    for (Instruction *Access : Accesses) {
      std::optional<int64_t> At = distance(Accesses.front(), Access, SE);
      if (!At)
        return false;
      Begin = std::min(Begin, *At);
      End = std::max(End, *At + sizeOf(Access));
    }
    return End - Begin <= std::abs(strideOf(Accesses.front(), L, SE));
  }

  bool isActiveBeyond(const Value &V) const {
    return any_of(V.users(), [&](const User *U) {
      return !L.contains(cast<Instruction>(U)) && In.Context.Work.includes(*cast<Instruction>(U));
    });
  }

  /// The adjoint of a value that is used after the loop belongs to the last iteration alone, unless
  /// the value is a sum.
  bool leavesLastValue(const Instruction &I) const {
    auto IsItsSum = [&](const PHINode &Phi) {
      return In.Context.Work.includes(Phi) && Phi.getIncomingValueForBlock(L.getLoopLatch()) == &I;
    };
    return isActiveBeyond(I) && none_of(L.getHeader()->phis(), IsItsSum);
  }

  /// Within the loop. The value itself comes first.
  SmallSetVector<const Value *, 8> dependentsOf(const Value &V) const {
    SmallSetVector<const Value *, 8> Found;
    Found.insert(&V);
    for (size_t Next = 0; Next != Found.size(); ++Next)
      for (const Instruction *User : Dependents.lookup(Found[Next]))
        Found.insert(User);
    return Found;
  }

  /// A phi to which the loop only adds has the same adjoint in every iteration. The sum may pass
  /// through inner loops and by them, or by a cut-off.
  bool isSum(const PHINode &Phi) const {
    SmallSetVector<const Value *, 8> Partial = dependentsOf(Phi);
    auto IsPartial = [&](const Value *V) { return Partial.contains(V); };
    auto CarriesOn = [&](const Value *V) {
      if (const auto *Join = dyn_cast<PHINode>(V))
        return (!L.isInnermost() || followsList()) && Join->getParent() != L.getHeader() &&
               all_of(Join->incoming_values(), IsPartial);
      auto Terms = make_filter_range(In.Context.Terms.termsOf(*cast<Instruction>(V)),
                                     [&](const Term &T) { return IsPartial(T.Source); });
      return V->getType() == Phi.getType() && hasSingleElement(Terms) &&
             Terms.begin()->What == Term::Plain && !Terms.begin()->Negated;
    };
    return IsPartial(Phi.getIncomingValueForBlock(L.getLoopLatch())) &&
           all_of(drop_begin(Partial), CarriesOn);
  }

  /// A *delay* hands the next iteration a value that does not depend on what it was handed, as in
  /// `left = right` for a flux. Its adjoint passes through the lanes of a vector as a chain's does.
  bool isDelay(const PHINode &Phi) const {
    return L.isInnermost() && In.Context.Work.includes(Phi) && Phi.getType()->isFloatingPointTy() &&
           !leavesLastValue(Phi) &&
           !dependentsOf(Phi).contains(Phi.getIncomingValueForBlock(L.getLoopLatch()));
  }

  /// Whether the load's update may be put off until the end of the loop.
  bool mayWait(LoadInst &Load) const {
    PlaneSet Planes = In.Context.Active.of(&Load);
    return arrayOf(&Load) && !isOfWrittenArray(&Load) && Load.getType()->isFloatingPointTy() &&
           planeOf(Load.getType()) && Planes == *planeOf(Load.getType()) &&
           isAlignedFor(Load, Planes);
  }

  /// Removes the first load, and those near it in the same row. Each lag takes a register, so a
  /// chain does not bridge the gap to the next row of a small tile.
  Chain takeChain(SmallVector<LoadInst *> &Loose, bool InOrder) const {
    constexpr int64_t Reach = 16, WidestGap = 6;
    LoadInst *First = Loose.front();
    int64_t Stride = InOrder ? strideOf(First, L, SE) : -strideOf(First, L, SE);
    std::map<int64_t, SmallVector<LoadInst *, 1>> ByLag;
    auto Joins = [&](LoadInst *Load) {
      if (Load->getType() != First->getType() || arrayOf(Load) != arrayOf(First))
        return false;
      std::optional<int64_t> Behind = distance(Load, First, SE);
      if (!Behind || *Behind % Stride != 0)
        return false;
      int64_t Lag = *Behind / Stride;
      if (std::abs(Lag) > Reach || (!ByLag.empty() && (Lag < ByLag.begin()->first - WidestGap ||
                                                       Lag > ByLag.rbegin()->first + WidestGap)))
        return false;
      ByLag[Lag].push_back(Load);
      return true;
    };
    for (size_t Left = 0; std::exchange(Left, Loose.size()) != Loose.size();)
      erase_if(Loose, Joins);
    Chain Found = {{}, Stride};
    for (auto &[Lag, Loads] : ByLag) {
      Found.ByLag.resize(Lag - ByLag.begin()->first);
      Found.ByLag.push_back(Loads);
      Found.Guarded |= none_of(Loads, [&](LoadInst *Load) { return runsAlways(*Load); });
    }
    return Found;
  }

  const Planning &In;
  Plan &ThePlan;
  ScalarEvolution &SE;
  const Loop &L;
  const SmallVector<Instruction *> Work;
  /// The instructions of the loop whose reverse adds to the adjoint of each value.
  DenseMap<const Value *, SmallVector<Instruction *, 2>> Dependents;
  SmallPtrSet<Array, 8> Written;
};

void planInnermostLoop(const Planning &In, const Loop &L, LoopPlan &Counted) {
  LoopPlanner Planner(In, L);
  Counted.Independent = Planner.carriesOnlySums() && Planner.writesEachAddressOnce();
  Counted.InOrder = Counted.Independent && !Planner.hasDelays() && !Planner.hasFallingRows();
  Counted.Parallel = Planner.stageScattered(Counted) && Counted.Independent;
  Counted.ScalarPrimal = Planner.sumsUnderBranch();
  if (Counted.Parallel)
    for (LoadInst *Load : Planner.findNeighbours())
      Counted.Staged.push_back({Load});
  SmallVector<LoadInst *> Staged;
  for (MutableArrayRef<LoadInst *> Together : Counted.Staged) {
    if (Counted.InOrder && Planner.sortIfWholeStruct(Together))
      Counted.WholeStructs.push_back(Together.front());
    append_range(Staged, Together);
  }
  Counted.Chains = Planner.findChains(Counted, Staged);
  // What is set aside should stay in the first-level cache.
  size_t Stages = Staged.size() * In.Context.P.mode().Shape.adjoints;
  Counted.Strip = Stages <= 2 ? 512 : Stages <= 8 ? 128 : 32;
}

} // namespace

bool callsLibrary(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *Block) { return any_of(*Block, isCostlyCall); });
}

void planLoops(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  SmallVector<const Loop *> Outer, Innermost;
  for (const auto &[L, Counted] : ThePlan.LoopPlans)
    if (Counted.Last && onlyLiveExit(*L, In.Live).first == L->getLoopLatch() &&
        !ThePlan.Contests.contains(L->getLoopLatch()))
      (L->isInnermost() ? Innermost : Outer).push_back(L);
  for (const Loop *L : Innermost)
    LoopPlanner(In, *L).findAccumulations();
  for (const Loop *L : Outer)
    if (LoopPlanner Planner(In, *L); Planner.carriesOnlySums())
      ThePlan.LoopPlans[L].InOrderIf = Planner.conditionForIndependence();
  for (const Loop *L : Innermost)
    planInnermostLoop(In, *L, ThePlan.LoopPlans[L]);
  for (auto &[L, Counted] : ThePlan.LoopPlans)
    if (Counted.Independent || Counted.InOrderIf)
      Counted.LastValues = LoopPlanner(In, *L).findLastValues();
}

} // namespace ebb
