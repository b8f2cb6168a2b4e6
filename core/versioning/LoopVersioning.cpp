//===- LoopVersioning.cpp - Loops that are tested for overlap -------------===//

#include "core/versioning/LoopVersioning.h"

#include "core/analysis/WideIndices.h"
#include "core/normalize/Stack.h"
#include "core/program/Program.h"
#include "core/shadow/AliasScopes.h"
#include "core/support/Debugging.h"
#include "core/support/Fallbacks.h"
#include "core/support/Optimizer.h"
#include "core/support/Runtime.h"
#include "core/versioning/Fills.h"
#include "core/versioning/InPlace.h"
#include "core/versioning/InspectorCache.h"
#include "core/versioning/LoopTest.h"
#include "core/versioning/Promotion.h"
#include "core/versioning/RootLoads.h"
#include "core/versioning/Speculation.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

#define DEBUG_TYPE "versioning"

STATISTIC(NumVersioned, "Loops that are versioned");
STATISTIC(NumCached, "Inspectors that have a cache");
DEBUG_COUNTER(LoopCounter, "ebb-versioning", "Which loops are versioned");

namespace ebb {
namespace {

constexpr StringLiteral DomainName = "ebb.versioned";

bool hasGroupOfReals(const Footprint &Accessed) {
  return any_of(Accessed.Groups, [](const Footprint::Group &Group) {
    return any_of(Group.Accesses,
                  [](const Instruction *I) { return planeOf(I->getType()).has_value(); });
  });
}

/// In one run of a nest whose loops all have bounds. Loads of local objects need no test.
double countLoads(const Loop &L, const FootprintContext &C) {
  double Loads = 0;
  for (const Loop *Inner : L)
    Loads += countLoads(*Inner, C);
  for (BasicBlock *Block : L.blocks())
    if (C.Loops.getLoopFor(Block) == &L)
      Loads += count_if(*Block, [&](Instruction &I) {
        return isa<LoadInst>(I) && !C.Locals.objectOf(getLoadStorePointerOperand(&I));
      });
  return Loads * C.Evolution.getSmallConstantMaxTripCount(&L);
}

/// A nest of short loops may still go over a whole tile.
bool repaysTest(const Loop &L, const FootprintContext &C) {
  constexpr double FewestLoads = 400;
  return !isShort(L, C.Evolution) || countLoads(L, C) >= FewestLoads;
}

/// Whether each innermost loop carries a real from one iteration to the next, in a fixed order.
bool isSequential(const Loop &L) {
  if (!L.isInnermost())
    return all_of(L, [](const Loop *Inner) { return isSequential(*Inner); });
  return any_of(L.getHeader()->phis(), [&](const PHINode &Phi) {
    const auto *Next = dyn_cast<FPMathOperator>(Phi.getIncomingValueForBlock(L.getLoopLatch()));
    return Next && !Next->hasAllowReassoc();
  });
}

void printFootprint(raw_ostream &Out, const Loop &L, const Footprint &Accessed) {
  Out << "versioning: loop " << L.getName() << " in " << L.getHeader()->getParent()->getName()
      << " is versioned\n";
  for (const Footprint::Group &Group : Accessed.Groups) {
    Out << (Group.Written ? "  writes " : "  reads ");
    Group.Base->printAsOperand(Out, /*PrintType=*/false);
    Out << ", accesses: " << Group.Accesses.size()
        << (Group.Measurements.empty() ? ", apart by proof\n"
            : Group.Exact              ? ", exact\n"
                                       : ", estimated\n");
  }
}

/// Takes the way to a block out of the branch above it. An inspector may have lost that branch.
void cutOff(BasicBlock &Block) {
  if (BasicBlock *Fork = Block.getSinglePredecessor(); Fork && !Fork->getSingleSuccessor())
    cutEdge(*Fork, Block);
}

CallInst *emitCopy(IRBuilderBase &B, Value *Begin, Value *End) {
  return emitRuntimeCall(B, RuntimeFunction::keep_, {Begin, End, B.getInt64(0)});
}

void addAliasScopes(IRBuilderBase &B, ArrayRef<AccessGroup *> Groups) {
  LLVMContext &Context = B.getContext();
  MDBuilder Builder(Context);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain(DomainName);
  for (AccessGroup *Group : Groups)
    if (Group->Written) {
      Group->Scope = MDNode::get(Context, Builder.createAnonymousAliasScope(Domain));
      B.CreateNoAliasScopeDeclaration(Group->Scope);
    }
  for (AccessGroup *Group : Groups) {
    for (const AccessGroup *Other : Groups)
      if (Other != Group)
        Group->ApartFrom = MDNode::concatenate(Group->ApartFrom, Other->Scope);
    for (Instruction *Access : Group->Accesses)
      addScopes(*Access, Group->Scope, Group->ApartFrom);
  }
}

/// A loop that is yet to be tried, and the way through it, if it is a fallback that has one left.
struct Candidate {
  BasicBlock *Header, *Way = nullptr;
  /// Whether it may take strides to be one, and the rows of a table to lie side by side.
  bool MayGuessLayout = true;
  /// Which of its pairs of arrays is taken to be one array.
  std::optional<size_t> InPlace = {};
};

/// Returns the fallback.
Candidate version(Loop &TheLoop, const Footprint &Accessed, Assumptions &Assumed,
                  const FootprintContext &Context, bool Reverses, std::deque<AccessGroup> &All) {
  assert(TheLoop.getLoopPreheader() && "loops are canonical");
  assert(is_sorted(Accessed.Groups,
                   [](const auto &X, const auto &Y) { return X.Written > Y.Written; }) &&
         "the test takes the written groups to come first");
  Function &F = *TheLoop.getHeader()->getParent();
  Instruction *LastAssumption = TheLoop.getLoopPreheader()->getTerminator()->getPrevNode();
  ValueToValueMapTy VersionedMap, FallbackMap;
  BasicBlock *Versioned = copyLoop(TheLoop, VersionedMap, ".versioned");
  Assumed.toggle();
  BasicBlock *Fallback = copyLoop(TheLoop, FallbackMap, ".fallback");
  Candidate Left = {Fallback->getSingleSuccessor(),
                    cast_if_present<BasicBlock>(FallbackMap.lookup(Assumed.OtherWay))};
  Assumed.toggle();
  for (BasicBlock *Avoided : Assumed.Avoided)
    cutOff(*cast<BasicBlock>(VersionedMap[Avoided]));
  for (Instruction *Load : Assumed.Superseded)
    cast<Instruction>(VersionedMap[Load])->eraseFromParent();
  for (Instruction *Added : reverse(Assumed.Speculated))
    cast<Instruction>(FallbackMap[Added])->eraseFromParent();
  SmallVector<AccessGroup *> Groups;
  for (const Footprint::Group &Found : Accessed.Groups) {
    AccessGroup &Group = All.emplace_back();
    Group.Header = Versioned->getSingleSuccessor();
    Group.Written = Found.Written;
    Group.ReadsLast = Found.ReadsLast;
    Group.Speculative = Found.Speculative;
    for (Instruction *Access : Found.Accesses)
      Group.Accesses.push_back(cast<Instruction>(VersionedMap[Access]));
    Groups.push_back(&Group);
    Group.FirstSlice = Found.FirstSlice ? Groups[*Found.FirstSlice] : nullptr;
  }

  IRBuilder<> After(F.getContext());
  if (any_of(Groups, std::mem_fn(&AccessGroup::ReadsLast))) {
    auto [Exiting, Exit] = onlyLiveExit(TheLoop, Context.Live);
    After.SetInsertPoint(SplitEdge(cast<BasicBlock>(VersionedMap[Exiting]), Exit)->getTerminator());
  }
  IRBuilder<> Test(BasicBlock::Create(F.getContext(), "test", &F)),
      Before(Versioned->getTerminator());
  Value *Passes = emitAlignmentTest(Test, TheLoop, Context.Evolution, VersionedMap);
  SmallVector<AllocaInst *> Variables;
  SmallVector<AccessRange> Ranges =
      turnIntoInspector(TheLoop, Accessed, Context, *Test.GetInsertBlock(), *Fallback, Variables);
  for (BasicBlock *Avoided : Assumed.Avoided)
    cutOff(*Avoided);
  Passes = Test.CreateAnd(emitRangeTest(Test, Accessed, Groups, Ranges, Reverses), Passes);
  // Without the freeze, ScalarEvolution would go through the whole test for each of its questions.
  Test.CreateCondBr(Test.CreateFreeze(Passes), Versioned, Fallback,
                    MDBuilder(F.getContext()).createLikelyBranchWeights());
  for (auto [Group, Found] : zip(Groups, Accessed.Groups))
    if (Reverses && Found.mayBeCopied())
      Group->Copy = emitCopy(Group->ReadsLast ? After : Before, Group->Begin, Group->End);
  if (Reverses)
    if (auto Cache = InspectorCache::bypass(TheLoop, Accessed, Variables, *Test.GetInsertBlock())) {
      Cache->remember(Before, Groups);
      ++NumCached;
    }
  addAliasScopes(Before, Groups);
  // The inspector relies on the assumed strides and ways too, so they are tested before it.
  if (Assumed.Condition) {
    BasicBlock *Start = LastAssumption->getParent();
    BasicBlock *Inspect = SplitBlock(Start, LastAssumption->getNextNode());
    ReplaceInstWithInst(Start->getTerminator(),
                        BranchInst::Create(Inspect, Fallback, Assumed.Condition));
  }

  EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables, Dominators);
  return Left;
}

} // namespace

void withdrawCopy(Instruction &Copy) {
  Copy.replaceAllUsesWith(Constant::getNullValue(Copy.getType()));
  Copy.eraseFromParent();
}

bool isOfWrittenGroup(const Instruction &Access) {
  const MDNode *Within = Access.getMetadata(LLVMContext::MD_alias_scope);
  return Within && any_of(Within->operands(), [](const MDOperand &Scope) {
           const MDNode *Domain = AliasScopeNode(cast<MDNode>(Scope)).getDomain();
           const auto *Name = dyn_cast<MDString>(Domain->operands().back());
           return Name && Name->getString() == DomainName;
         });
}

void VersionedLoops::addTangentLoad(Instruction &Tangent, const Instruction &Primal,
                                    Value *Offset) {
  const AccessGroup *Group = groupOf(&Primal);
  if (!Group || !Group->Copy)
    return;
  AccessGroup *&Twin = Twins[{Group, Offset}];
  if (!Twin) {
    IRBuilder<> B(Group->Copy);
    Value *Begin = B.CreateAdd(Group->Begin, Offset), *End = B.CreateAdd(Group->End, Offset);
    Twin = &Groups.emplace_back(AccessGroup{Group->Header,
                                            Group->Written,
                                            {},
                                            Begin,
                                            End,
                                            Group->ReadsLast,
                                            Group->Speculative,
                                            emitCopy(B, Begin, End),
                                            Group->IsDense});
    ByCopy[Twin->Copy] = Twin;
  }
  Twin->Accesses.push_back(&Tangent);
  ByAccess[&Tangent] = Twin;
}

VersionedLoops::VersionedLoops(std::deque<AccessGroup> Found) : Groups(std::move(Found)) {
  for (const AccessGroup &Group : Groups) {
    if (Group.Copy)
      ByCopy[Group.Copy] = &Group;
    for (Instruction *Access : Group.Accesses) {
      assert(!groupOf(Access) && "an access is in one group at most");
      ByAccess[Access] = &Group;
    }
  }
}

VersionedLoops versionLoops(Function &F, const Program &P, Optimizer &Opt) {
  std::deque<AccessGroup> Groups;
  if (!P.options().Analyses)
    return VersionedLoops(Groups);
  LocalObjects Locals(F, P);
  bool Concurrent = P.cloneWithBody(&F)->Concurrent;
  bool MeasuresDerivatives = P.mode().reverses() && (Concurrent || P.mode().hasTangents());
  Opt.forget(F);
  mergeConstantRoots(F, Opt.get<DominatorTreeAnalysis>(F), Opt.get<LoopAnalysis>(F));
  expandSmallFills(F);
  SmallVector<Candidate> Pending;
  for (Loop *L : Opt.get<LoopAnalysis>(F))
    Pending.push_back({L->getHeader()});
  BlockSet Live;
  auto Analyze = [&]() -> FootprintContext {
    Live = findLiveBlocks(F);
    return {Opt.get<LoopAnalysis>(F),
            Opt.get<DominatorTreeAnalysis>(F),
            Opt.get<ScalarEvolutionAnalysis>(F),
            Opt.get<AAManager>(F),
            Locals,
            Live,
            MeasuresDerivatives,
            Concurrent};
  };
  while (!Pending.empty()) {
    FootprintContext Context = Analyze();
    auto [Header, Way, MayGuessLayout, InPlace] = Pending.pop_back_val();
    Loop &L = *Context.Loops.getLoopFor(Header);
    auto RepaysTest = [&](const Loop *Any) { return repaysTest(*Any, Context); };
    // Tangents gain nothing from the test but vectors, and ordered reductions get theirs without
    // it.
    if (!Live.contains(L.getHeader()) || !readsReals(L) || !RepaysTest(&L) ||
        (!P.mode().reverses() && isSequential(L)))
      continue;
    Assumptions Assumed;
    SmallVector<ArrayPair> Pairs;
    if (Concurrent && P.mode().reverses())
      Pairs = findPossiblePairs(L, Context.Evolution);
    if (InPlace && *InPlace < Pairs.size())
      assumeOneArray(L, Pairs[*InPlace], Context.Evolution, Assumed);
    assumeRootsStay(L, Context, Assumed, Way);
    // A recording's replays put back whatever has been read, which must be the program's own.
    const bool MayReadMore = !P.Replays || !P.mode().KeepsReads;
    if (MayReadMore)
      assumeChoicesReadable(L, Context, Assumed);
    assumeEvenSteps(L, Context.Evolution, Assumed, MayGuessLayout);
    std::optional<Footprint> Accessed =
        analyzeFootprint(L, Assumed, Context, MayGuessLayout && MayReadMore && P.mode().reverses());
    if (!Accessed || (Accessed->Blurred && any_of(L, RepaysTest))) {
      LLVM_DEBUG(dbgs() << "versioning: loop " << L.getName() << " in " << F.getName()
                        << (Accessed ? " is too coarse\n" : " cannot be inspected\n"));
      for (Loop *Inner : L)
        Pending.push_back({Inner->getHeader(), nullptr, MayGuessLayout});
    } else if (hasGroupOfReals(*Accessed) && DebugCounter::shouldExecute(LoopCounter)) {
      ++NumVersioned;
      LLVM_DEBUG(printFootprint(dbgs(), L, *Accessed));
      Candidate Left = version(L, *Accessed, Assumed, Context, P.mode().reverses(), Groups);
      Opt.canonicalizeLoops(F);
      const bool HasGuessed = Assumed.GuessesStrides || Accessed->SpansTables;
      Left.MayGuessLayout = MayGuessLayout && Left.Way;
      if (size_t Next = InPlace ? *InPlace + 1 : 0; Next < Pairs.size() && !Left.Way && !HasGuessed)
        Left.InPlace = Next;
      if (Left.Way || HasGuessed || Left.InPlace)
        Pending.push_back(Left);
      else
        markFallback(*Opt.get<LoopAnalysis>(F).getLoopFor(Left.Header));
      continue;
    }
    if (Assumed.toggle())
      Context.Evolution.forgetAllLoops();
    for (Instruction *Added : reverse(Assumed.Speculated))
      Added->eraseFromParent();
  }
  if (!Groups.empty())
    promoteInvariantAccesses(Groups, Analyze(), Concurrent);
  Opt.forget(F);
  return VersionedLoops(std::move(Groups));
}

} // namespace ebb
