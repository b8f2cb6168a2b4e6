//===- Footprint.cpp - The memory that a loop nest reaches ----------------===//

#include "core/analysis/Footprint.h"

#include "core/analysis/Foresight.h"
#include "core/analysis/Offsets.h"
#include "core/analysis/RealIndices.h"
#include "core/analysis/RowTables.h"
#include "core/analysis/Slices.h"
#include "core/memory/Facts.h"
#include "core/memory/Steadiness.h"
#include "core/normalize/Stack.h"
#include "core/program/Calls.h"
#include "core/rules/Math.h"
#include "core/support/Debugging.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

#include <numeric>

using namespace llvm;

#define DEBUG_TYPE "footprint"

namespace ebb {

bool isShort(const Loop &L, ScalarEvolution &SE) {
  constexpr unsigned FewIterations = 32;
  unsigned Trips = SE.getSmallConstantMaxTripCount(&L);
  return Trips != 0 && Trips <= FewIterations &&
         all_of(L, [&](const Loop *Inner) { return isShort(*Inner, SE); });
}

namespace {

class FootprintAnalysis {
public:
  FootprintAnalysis(Loop &TheLoop, const Assumptions &Assumed, const FootprintContext &C,
                    bool MaySpanTables)
      : TheLoop(TheLoop), Assumed(Assumed), C(C), SE(C.Evolution), Inspector(TheLoop, C) {
    if (MaySpanTables)
      Tables.emplace(TheLoop, SE);
  }

  size_t countAccessesToTables() const {
    auto IsInTable = [&](const Access &A) { return isTable(A.Base); };
    return count_if(Loads, IsInTable) + count_if(Stores, IsInTable);
  }

  std::optional<Footprint> run() {
    if (!onlyLiveExit(TheLoop, C.Live).first || !collectAccesses() || !repaysTables())
      return std::nullopt;
    Result.SpansTables = countAccessesToTables() != 0;
    for (const Access &Load : Loads)
      if (readsFreshRow(Load))
        FreshRows.insert(Load.I);
      else if (isNearStore(Load))
        MixedBases.insert(Load.Base);
    Result.Blurred = !MixedBases.empty();
    if (!findUnstableValues() || !all_of(Stores, [&](const Access &A) { return addToGroup(A); }))
      return std::nullopt;
    // The written groups come first, as the stores have made them all.
    for (const Access &Load : Loads) {
      if (addToGroup(Load))
        continue;
      if (Assumed.Unwritten.contains(Load.I) || Assumed.Speculated.contains(Load.I) ||
          (Inspector.isStable(Load.I) && !readsConstantMemory(*Load.I)))
        return std::nullopt;
      Result.Blurred |= rereadsRow(Load);
      if (readsConstantMemory(*Load.I) || isSteadyIn(*Load.I, TheLoop))
        addWithoutRange(*Load.I);
    }
    findHosts();
    for (Footprint::Group &Group : Result.Groups)
      if (Group.Written && writesRowsInTurn(Group)) {
        Group.ReadsFirst = readsFirst(Group);
        Group.ReadsLast = all_of(drop_begin(Group.Accesses),
                                 [&](Instruction *Load) { return FreshRows.contains(Load); });
      }
    Result.Indices.Base = ConstantPointerNull::get(PointerType::getUnqual(SE.getContext()));
    for (auto [I, Index] : Assumed.Indices) {
      bool Exact = false;
      std::optional<Measurement> Found = Inspector.measure(*I, Index, Exact);
      if (!Found)
        return std::nullopt;
      include(Result.Indices, *Found);
    }
    return std::move(Result);
  }

private:
  struct Access {
    Instruction *I;
    /// Null if it changes within the loop, unless it stands for a table.
    Value *Base;
    const SCEV *Offset;
  };

  auto storesTo(const Value *Base) const {
    return make_filter_range(Stores, [=](const Access &Store) { return Store.Base == Base; });
  }

  static bool reject(StringRef Why, const Instruction &I) {
    LLVM_DEBUG(dbgs() << "footprint: " << Why << ':' << I << '\n');
    return false;
  }

  bool collectAccesses() {
    for (BasicBlock *Block : TheLoop.blocks())
      for (Instruction &I : *Block) {
        Value *Pointer = isa<MemSetInst>(I) ? I.getOperand(0) : getLoadStorePointerOperand(&I);
        if (Assumed.Unreached.contains(Block) || (Pointer && C.Locals.objectOf(Pointer)) ||
            (isInstructionTriviallyDead(&I) && !Assumed.Unwritten.contains(&I)))
          continue;
        if (isa<LoadInst, StoreInst>(I) && !I.isAtomic() && !I.isVolatile())
          (isa<LoadInst>(I) ? Loads : Stores).push_back(describe(I, Pointer));
        else if (!isHarmless(I))
          return reject("this may do anything", I);
      }
    return true;
  }

  Access describe(Instruction &I, Value *Pointer) {
    const SCEV *Address = SE.getSCEV(Pointer);
    const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Address));
    bool Fixed = Base && SE.isLoopInvariant(Base, &TheLoop);
    if (!Fixed && Tables && getLoadStoreType(&I)->isFloatingPointTy() && needsRange(I))
      if (Value *Rows = Tables->arrayOf(I, *C.Loops.getLoopFor(I.getParent())))
        return {&I, Rows, SE.getPtrToIntExpr(Address, Type::getInt64Ty(I.getContext()))};
    return {&I, Fixed ? Base->getValue() : nullptr, SE.removePointerBase(Address)};
  }

  bool isTable(const Value *Base) const { return Base && !TheLoop.isLoopInvariant(Base); }

  bool needsRange(Instruction &Access) const {
    return Assumed.Speculated.contains(&Access) || !readsConstantMemory(Access) ||
           (!readsPassiveMemory(Access) && C.MeasuresDerivatives);
  }

  /// The test would always fail if a table were read in one row and written in another. A very long
  /// body gains too little for one more version, unless that spares it a buffer for each row.
  bool repaysTables() const {
    constexpr size_t MostAccesses = 32;
    const size_t Accesses = countAccessesToTables();
    return (Accesses == 0 || Tables->hasSimpleRows()) &&
           (C.Concurrent || Accesses <= MostAccesses) && none_of(Loads, [&](const Access &Load) {
             return isTable(Load.Base) && !storesTo(Load.Base).empty() && !isUpdate(Load);
           });
  }

  /// Whether the loop reads reals through an index. Single rows would reach too few for a copy.
  bool gathers() const {
    return any_of(Loads, [&](const Access &Load) {
      return Load.I->getType()->isFloatingPointTy() && !isa<SCEVAddRecExpr>(Load.Offset) &&
             !SE.isLoopInvariant(Load.Offset, loopOf(Load));
    });
  }

  Loop *loopOf(const Access &A) const { return C.Loops.getLoopFor(A.I->getParent()); }

  bool isUpdate(const Access &Load) const {
    return any_of(storesTo(Load.Base), [&](const Access &S) { return S.Offset == Load.Offset; });
  }

  static int64_t sizeOf(const Access &A) {
    return A.I->getDataLayout().getTypeStoreSize(getLoadStoreType(A.I));
  }

  /// Whether two accesses to one array of structs keep to different fields.
  static bool areOtherFields(const Access &Load, const Access &Store) {
    Congruence Read = congruenceOf(Load.Offset), Written = congruenceOf(Store.Offset);
    int64_t Period = std::gcd(Read.Modulus, Written.Modulus);
    int64_t Ahead = Period ? ((Written.Residue - Read.Residue) % Period + Period) % Period : 0;
    return Ahead >= sizeOf(Load) && Period - Ahead >= sizeOf(Store);
  }

  /// Whether the loop writes to a load's array of structs, but only to other fields.
  bool readsOtherField(const Access &Load) const {
    auto Same = storesTo(Load.Base);
    return !Same.empty() &&
           all_of(Same, [&](const Access &Store) { return areOtherFields(Load, Store); });
  }

  /// Whether a load that is no update is bound to lie among the stores to the same base.
  bool isNearStore(const Access &Load) {
    return Load.Base && !isUpdate(Load) && !readsConstantMemory(*Load.I) &&
           !Assumed.Unwritten.contains(Load.I) && !readsOtherField(Load) &&
           any_of(storesTo(Load.Base), [&](const Access &Store) {
             const SCEV *Distance = SE.getMinusSCEV(Load.Offset, Store.Offset);
             return (isa<SCEVConstant>(Distance) ? isNear(Distance)
                                                 : loopOf(Load) != loopOf(Store)) ||
                    shareRows(Load.Offset, Store.Offset, TheLoop, SE) ||
                    takeTurns(Load.Offset, Store.Offset, TheLoop, SE);
           });
  }

  /// Whether an inner nest reads one row of reals again and again, as it does a neighbouring
  /// cell's.
  bool rereadsRow(const Access &Load) const {
    const Loop *Own = loopOf(Load), *Around = Own->getParentLoop();
    const auto *Row = dyn_cast<SCEVAddRecExpr>(Load.Offset);
    return Load.I->getType()->isFloatingPointTy() && !readsConstantMemory(*Load.I) && Row &&
           Row->getLoop() == Own && Own != &TheLoop && Around != &TheLoop &&
           all_of(Row->operands(), [&](const SCEV *S) { return SE.isLoopInvariant(S, Around); });
  }

  /// Whether a load's loop follows one that has the array's only store, and runs over the same row.
  bool readsFreshRow(const Access &Load) const {
    auto Same = storesTo(Load.Base);
    if (!Load.Base || !hasSingleElement(Same))
      return false;
    const Access &Store = *Same.begin();
    const Loop &First = *loopOf(Store), &Second = *loopOf(Load);
    const auto *Written = dyn_cast<SCEVAddRecExpr>(Store.Offset);
    const auto *Read = dyn_cast<SCEVAddRecExpr>(Load.Offset);
    if (&First == &Second || First.getParentLoop() != Second.getParentLoop() || !Written || !Read ||
        Written->getLoop() != &First || Read->getLoop() != &Second ||
        Written->operands() != Read->operands() ||
        getLoadStoreType(Store.I) != getLoadStoreType(Load.I))
      return false;
    const SCEV *Last = lastIteration(First, C.Live, SE);
    return Last && Last == lastIteration(Second, C.Live, SE) && seemsToAscend(Written, First) &&
           Inspector.runsEveryIteration(Store.I->getParent(), First) &&
           C.Dominators.dominates(Store.I, Load.I);
  }

  /// A root in a struct that the loop writes to is known to lie apart from those stores.
  bool isWritten(const Access &A) const {
    if (Assumed.Unwritten.contains(A.I))
      return !storesTo(A.Base).empty();
    return !readsConstantMemory(*A.I) &&
           (MixedBases.contains(A.Base) || isUpdate(A) || FreshRows.contains(A.I));
  }

  /// The inspector follows the indices that it loads, so they must be good even if the test for
  /// overlap will fail. A store of a real is taken to spoil none.
  bool isTrustworthy(const Access &Load) const {
    if (readsConstantMemory(*Load.I))
      return Load.I->getType()->isIntOrPtrTy();
    return Load.Base && !isWritten(Load) && Load.I->getType()->isIntOrPtrTy() &&
           all_of(Stores, [&](const Access &Store) {
             return getLoadStoreType(Store.I)->isFPOrFPVectorTy() ||
                    C.Aliases.isNoAlias(
                        MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(Load.I),
                                                         Load.I->getAAMetadata()),
                        MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(Store.I),
                                                         Store.I->getAAMetadata()));
           });
  }

  /// Whether an address may be invalid until the test has passed, which is after the inspector.
  bool awaitsTest(Instruction &Load) const {
    return Assumed.Speculated.contains(&Load) ||
           any_of(Assumed.Indices, [&](Assumptions::Index Wide) { return Wide.Access == &Load; });
  }

  /// Whether a load finds what was there before the loop, if the groups turn out disjoint.
  bool isForeseen(const LoadInst &Load) const {
    const auto *Own = find_if(Loads, [&](const Access &A) { return A.I == &Load; });
    if (Own == Loads.end() || !Own->Base || awaitsTest(*Own->I))
      return false;
    auto ComesTooLate = [&](const Access &Store) {
      return areOtherFields(*Own, Store) ||
             (Store.Offset == Own->Offset && sizeOf(Store) == sizeOf(*Own) &&
              C.Dominators.dominates(&Load, Store.I));
    };
    return !isWritten(*Own) ||
           (std::abs(strideOf(Own->I, TheLoop, SE)) >= sizeOf(*Own) && loopOf(*Own) == &TheLoop &&
            all_of(storesTo(Own->Base), ComesTooLate));
  }

  bool findUnstableValues() {
    RealIndices FromReals =
        findRealIndices(TheLoop, [&](const LoadInst &Load) { return isForeseen(Load); });
    SmallPtrSet<Instruction *, 8> Trusted(FromReals.Followed.begin(), FromReals.Followed.end());
    for (const Access &Load : Loads)
      if (isTrustworthy(Load))
        Trusted.insert(Load.I);
    SmallVector<Instruction *> Unknown = FromReals.Limits;
    for (BasicBlock *Block : TheLoop.blocks())
      for (Instruction &I : *Block)
        if (isa<LoadInst>(I) ? !Trusted.contains(&I) : isa<CallBase>(I) && !isa<IntrinsicInst>(I))
          Unknown.push_back(&I);
    const Instruction *Exit = Inspector.doWithout(Unknown);
    Result.Shortcuts = Inspector.shortcuts();
    return !Exit || reject("this may end the loop", *Exit);
  }

  /// Whether two ranges of one array move apart in the loops around this one, as those of two cells
  /// do. One copy of both would hold all that lies between them.
  bool driftApart(const Footprint::Group &Group, const Measurement &Y) const {
    const Measurement &X = Group.Measurements.front();
    const Loop *Outer = TheLoop.getParentLoop();
    if (!Outer || TheLoop.contains(X.Where) || TheLoop.contains(Y.Where))
      return false;
    // Neighbouring rows stay together, even if the length of a row is loaded anew each time.
    auto IsInStep = [&](const SCEV *Leaf) {
      const auto *Steps = dyn_cast<SCEVAddRecExpr>(addressOf(Group.Accesses.front(), SE));
      for (; Steps && TheLoop.contains(Steps->getLoop());
           Steps = dyn_cast<SCEVAddRecExpr>(Steps->getStart()))
        if (SE.hasOperand(Steps->getOperand(1), Leaf))
          return true;
      return false;
    };
    return SCEVExprContains(SE.getMinusSCEV(X.Begin, Y.Begin), [&](const SCEV *Part) {
      return isa<SCEVUnknown, SCEVAddRecExpr>(Part) && !SE.isLoopInvariant(Part, Outer) &&
             !IsInStep(Part);
    });
  }

  /// Whether a load of an array that the loop also writes keeps clear of a group of such loads. One
  /// range for both might take in the stores.
  bool readsElsewhere(const Footprint::Group &Group, Instruction &Load) const {
    if (Group.Interleaved || storesTo(Group.Base).empty())
      return false;
    const SCEV *Own = SE.removePointerBase(addressOf(&Load, SE));
    return none_of(Group.Accesses, [&](Instruction *Member) {
      const SCEV *Other = SE.removePointerBase(addressOf(Member, SE));
      return isNear(SE.getMinusSCEV(Own, Other)) || shareRows(Own, Other, TheLoop, SE);
    });
  }

  /// Stores that overlap would fail the test, so only an array that is just written is sliced. Its
  /// slices are worth telling apart even if they adjoin, since the iterations are then independent.
  bool isOtherSlice(const Footprint::Group &Group, Instruction &New) const {
    auto ReadsToo = [&](const Access &Load) { return Load.Base == Group.Base && isWritten(Load); };
    auto OffsetOf = [&](Instruction *I) { return SE.removePointerBase(addressOf(I, SE)); };
    return getLoadStoreType(&New)->isFloatingPointTy() && !isTable(Group.Base) &&
           (Group.Written ? none_of(Loads, ReadsToo) : Group.Exact || Group.Guessed) &&
           areOtherSlices(OffsetOf(&New), OffsetOf(Group.Accesses.front()), TheLoop,
                          Group.Written ? Adjoining::AreApart : Adjoining::AreOne, SE);
  }

  /// Adds an access to a group of the same kind as an empty one.
  Footprint::Group &join(Instruction &Access, Footprint::Group Kind, const Measurement *Measured) {
    for (auto [Index, G] : enumerate(Result.Groups)) {
      if (G.Base != Kind.Base || G.Written != Kind.Written || G.Exact != Kind.Exact ||
          G.Interleaved != Kind.Interleaved || G.Guessed != Kind.Guessed ||
          G.Measurements.empty() != !Measured ||
          ((G.Exact || G.Guessed) && driftApart(G, *Measured)) ||
          (G.Exact && readsElsewhere(G, Access)))
        continue;
      if (!isOtherSlice(G, Access)) {
        G.Accesses.push_back(&Access);
        return G;
      }
      if (!G.Written && !Kind.FirstSlice)
        Kind.FirstSlice = G.FirstSlice = G.FirstSlice.value_or(Index);
    }
    Kind.Accesses.push_back(&Access);
    return Result.Groups.emplace_back(std::move(Kind));
  }

  /// The few values that an instruction chooses among, or none.
  SmallVector<Value *> armsOf(Instruction &Choice) const {
    constexpr unsigned MostArms = 4;
    // LLVM adds the condition itself to choose between neighbours.
    if (Choice.getType()->isIntegerTy(1))
      return {ConstantInt::getFalse(Choice.getType()), ConstantInt::getTrue(Choice.getType())};
    // The phis at a loop's header and at its exits take values of other iterations.
    auto *Phi = dyn_cast<PHINode>(&Choice);
    bool IsJoin =
        Phi && Phi->getNumOperands() <= MostArms && all_of(Phi->blocks(), [&](auto *From) {
          return C.Loops.getLoopFor(From) == C.Loops.getLoopFor(Phi->getParent());
        });
    if (!IsJoin && !isa<SelectInst>(Choice))
      return {};
    return SmallVector<Value *>(drop_begin(Choice.operand_values(), !IsJoin));
  }

  /// What an offset may be, where a branch on reals chooses an index, as in an upwind scheme.
  SmallVector<const SCEV *> choicesOf(const SCEV *Offset) const {
    Instruction *Choice = nullptr;
    SCEVExprContains(Offset, [&](const SCEV *Part) {
      const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
      if (Leaf && !Inspector.isStable(Leaf->getValue()))
        Choice = cast<Instruction>(Leaf->getValue());
      return Choice != nullptr;
    });
    SmallVector<const SCEV *> Offsets;
    for (Value *Arm : Choice ? armsOf(*Choice) : SmallVector<Value *>()) {
      ValueToSCEVMapTy Chosen = {{Choice, SE.getSCEV(Arm)}};
      Offsets.push_back(SCEVParameterRewriter::rewrite(Offset, SE, Chosen));
    }
    return Offsets.empty() ? SmallVector{Offset} : Offsets;
  }

  void findHosts() {
    for (Footprint::Group &Guess : Result.Groups)
      for (auto [Index, Group] : enumerate(Result.Groups))
        if (Guess.Guessed && Group.Exact && Group.Base == Guess.Base &&
            Group.Interleaved == Guess.Interleaved &&
            !driftApart(Group, Guess.Measurements.front()) &&
            !readsElsewhere(Group, *Guess.Accesses.front()) &&
            !isOtherSlice(Group, *Guess.Accesses.front()))
          Guess.Host = Index;
  }

  /// Whether each outer loop moves an address on by a row, as far as can be told before the run.
  bool seemsToAscend(const SCEV *Address, const Loop &Inner) const {
    for (const Loop *L = &Inner; TheLoop.contains(L); L = L->getParentLoop()) {
      const auto *Steps = dyn_cast<SCEVAddRecExpr>(Address);
      if (!Steps || Steps->getLoop() != L)
        return false;
      if (L != &Inner && Steps->getOperand(1)->isNonConstantNegative())
        return false;
      Address = Steps->getStart();
    }
    return true;
  }

  /// Whether a written group has loads, and its first store moves on in each iteration of the nest.
  bool writesRowsInTurn(const Footprint::Group &Group) const {
    Instruction *First = Group.Accesses.front();
    const Loop &Inner = *C.Loops.getLoopFor(First->getParent());
    const Measurement &Whole = Group.Measurements.front();
    return Group.HasRows && any_of(Group.Accesses, IsaPred<LoadInst>) &&
           std::cmp_greater_equal(
               std::abs(strideOf(First, Inner, SE)),
               SE.getDataLayout().getTypeStoreSize(getLoadStoreType(First)).getFixedValue()) &&
           (isTable(Group.Base) ||
            (seemsToAscend(addressOf(First, SE), Inner) && !TheLoop.contains(Whole.Where))) &&
           !(Whole.Gap && SE.isKnownNegative(Whole.Gap));
  }

  /// Whether each iteration first reads and then writes one element.
  bool readsFirst(const Footprint::Group &Group) const {
    Instruction *First = Group.Accesses.front();
    auto Reads = make_filter_range(Group.Accesses, IsaPred<LoadInst>);
    return all_of(Group.Accesses, [&](Instruction *Access) {
      return addressOf(Access, SE) == addressOf(First, SE) &&
             getLoadStoreType(Access) == getLoadStoreType(First) &&
             (isa<LoadInst>(Access) || all_of(Reads, [&](Instruction *Load) {
                return C.Dominators.dominates(Load, Access);
              }));
    });
  }

  /// Whether a condition may be what keeps a counter within an array. One that compares two
  /// counters only takes each pair once.
  bool testsBound(Value *Condition) const {
    auto *I = dyn_cast<Instruction>(Condition);
    if (!I || !TheLoop.contains(I) || isa<FCmpInst, LoadInst>(I))
      return false;
    auto Counts = [&](Value *V) {
      return SCEVExprContains(SE.getSCEV(V), [&](const SCEV *Part) {
        return isa<SCEVAddRecExpr>(Part) && TheLoop.contains(cast<SCEVAddRecExpr>(Part)->getLoop());
      });
    };
    if (isa<ICmpInst>(I))
      return count_if(I->operand_values(), Counts) == 1;
    return !I->getType()->isIntegerTy(1) || !isa<BinaryOperator, SelectInst, FreezeInst>(I) ||
           any_of(I->operand_values(), [&](Value *Part) { return testsBound(Part); });
  }

  /// Whether a nest reads the same rows again and again under a test of its data, as one over the
  /// pairs of two cells does. To find the exact range, its inspector would go through all pairs.
  bool isQuickerToGuess(const Access &Load) {
    const Loop *Own = loopOf(Load), *Around = Own->getParentLoop();
    if (!Load.Base || Own == &TheLoop || Inspector.runsEveryIteration(Load.I->getParent(), *Own))
      return false;
    const auto *Row = dyn_cast<SCEVAddRecExpr>(Load.Offset);
    bool IsReread = Row && Row->getLoop() == Own ? SE.isLoopInvariant(Row->getStart(), Around)
                                                 : SE.isLoopInvariant(Load.Offset, Own);
    return IsReread && none_of(Own->blocks(), [&](BasicBlock *Block) {
             Instruction *Fork = Block->getTerminator();
             return Block != Own->getLoopLatch() && Fork->getNumSuccessors() > 1 &&
                    testsBound(Fork->getOperand(0));
           });
  }

  void addWithoutRange(Instruction &Load) {
    Value *Base = getUnderlyingObject(getLoadStorePointerOperand(&Load));
    join(Load, {Base, /*Written=*/false, /*Exact=*/false}, nullptr);
  }

  bool addToGroup(const Access &A) {
    if (FreshRows.contains(A.I)) {
      find_if(Result.Groups, [&](const Footprint::Group &Stored) {
        return Stored.Base == A.Base;
      })->Accesses.push_back(A.I);
      return true;
    }
    bool Speculated = Assumed.Speculated.contains(A.I);
    if (!needsRange(*A.I)) {
      addWithoutRange(*A.I);
      return true;
    }
    bool Written = isWritten(A), Exact = !Written;
    if (!A.Base)
      Result.Blurred |= !readsConstantMemory(*A.I) || !gathers();
    else if (!Written && getLoadStoreType(A.I)->isFloatingPointTy() && !isTable(A.Base))
      Result.Blurred |= leavesGaps(A.Offset, TheLoop, C.Concurrent, SE);
    SmallVector<const SCEV *> Offsets = Written ? SmallVector{A.Offset} : choicesOf(A.Offset);
    bool Guessed = !Written && Inspector.isSteady(loopOf(A)->getHeader()) &&
                   (Speculated || Offsets.size() > 1 || !Inspector.isSteady(A.I->getParent()) ||
                    isQuickerToGuess(A));
    // Between two rows there may be no memory.
    Guessed |= !Written && isTable(A.Base);
    if (Speculated && !Guessed)
      return reject("this cannot be tried beforehand", *A.I);
    Exact &= !Guessed;
    SmallVector<Measurement> Found;
    for (const SCEV *Offset : Offsets)
      if (std::optional<Measurement> One =
              A.Base ? Inspector.measure(*A.I, Offset, Exact) : std::nullopt)
        Found.push_back(*One);
    if (Found.size() != Offsets.size())
      return reject("this has no range", *A.I);
    Footprint::Group &Group =
        join(*A.I,
             {A.Base, Written, Exact && !Written && Offsets.size() == 1 && !Guessed,
              !Written && readsOtherField(A), Guessed},
             &Found.front());
    Group.Speculative |= Speculated;
    Group.Passes += isTable(A.Base) && isa<SCEVAddRecExpr>(A.Offset);
    Group.HasRows &= spansRows(Found.front(), *loopOf(A), Group);
    for (const Measurement &Each : Found)
      include(Group, Each);
    Group.HasRows &= Group.Measurements.size() == 1;
    return true;
  }

  void include(Footprint::Group &Group, const Measurement &New) {
    if (none_of(Group.Measurements, [&](Measurement &Known) { return merge(Known, New); }))
      Group.Measurements.push_back(New);
  }

  bool spansRows(const Measurement &M, const Loop &Inner, const Footprint::Group &Group) {
    if (!Inner.isInnermost() || Inner.contains(M.Where) || !Inner.contains(Group.Accesses.front()))
      return false;
    return !M.Gap || (Inspector.canCompute(M.Gap, M.Where) &&
                      all_of(Group.Measurements, [&](const Measurement &Known) {
                        return Known.Gap && isa<SCEVConstant>(SE.getMinusSCEV(Known.Gap, M.Gap));
                      }));
  }

  /// Neighbours in a stencil need one measurement between them.
  bool merge(Measurement &Known, const Measurement &New) {
    if (Known.Where != New.Where)
      return false;
    const auto *Left = dyn_cast<SCEVConstant>(SE.getMinusSCEV(New.Begin, Known.Begin));
    const auto *Right =
        Left ? dyn_cast<SCEVConstant>(SE.getMinusSCEV(New.End, Known.End)) : nullptr;
    if (!Right)
      return false;
    Known = {Known.Where, Left->getAPInt().isNegative() ? New.Begin : Known.Begin,
             Right->getAPInt().isNegative() ? Known.End : New.End,
             SE.getAddExpr(Known.Traffic, New.Traffic), Known.Gap};
    if (Known.Gap && New.Gap)
      Known.Gap = SE.getMinusSCEV(SE.getSMinExpr(Known.Gap, New.Gap),
                                  SE.getConstant(Left->getAPInt().abs() + Right->getAPInt().abs()));
    return true;
  }

  Loop &TheLoop;
  const Assumptions &Assumed;
  const FootprintContext &C;
  ScalarEvolution &SE;
  Footprint Result;
  SmallVector<Access> Loads, Stores;
  SmallPtrSet<Value *, 4> MixedBases;
  SmallPtrSet<Instruction *, 4> FreshRows;
  Foresight Inspector;
  std::optional<RowTables> Tables;
};

} // namespace

std::optional<Footprint> analyzeFootprint(Loop &TheLoop, const Assumptions &Assumed,
                                          const FootprintContext &Context, bool MaySpanTables) {
  FootprintAnalysis Analysis(TheLoop, Assumed, Context, MaySpanTables);
  std::optional<Footprint> Found = Analysis.run();
  return (!Found || Found->Blurred) && Analysis.countAccessesToTables() != 0
             ? analyzeFootprint(TheLoop, Assumed, Context, /*MaySpanTables=*/false)
             : Found;
}

} // namespace ebb
