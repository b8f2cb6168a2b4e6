//===- Plan.cpp - All decisions about one function's reverse sweep --------===//

#include "core/plan/Plan.h"

#include "core/analysis/ReverseWork.h"
#include "core/memory/Privacy.h"
#include "core/plan/Steps.h"
#include "core/support/Debugging.h"
#include "core/support/Optimizer.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

#define DEBUG_TYPE "plan"

STATISTIC(NumTaped, "Values that are taped");
STATISTIC(NumReloaded, "Loads that the reverse sweep does again");
STATISTIC(NumParallel, "Reverse loops that are parallel");

namespace ebb {

Plan::Plan(const Clone &Primal, const Program &P, const VersionedLoops &Versions)
    : Primal(Primal), Versions(Versions), Locals(*Primal.Body, P),
      Inexact(any_of(instructions(*Primal.Body),
                     [](const Instruction &I) {
                       return isa<FPMathOperator>(I) && I.getFastMathFlags().any();
                     })),
      MayClamp(P.options().Analyses && !P.options().FindNaN), MayCache(P.options().Analyses) {}

SmallVector<Instruction *> findWork(const Planning &In, const Loop &L) {
  LoopBlocksRPO Blocks(const_cast<Loop *>(&L));
  Blocks.perform(&In.ThePlan.Loops);
  SmallVector<Instruction *> Found;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (In.Context.Work.includes(I))
        Found.push_back(&I);
  return Found;
}

SmallVector<Value *, 4> sourcesOf(const ReverseContext &Context, const Instruction &I) {
  SmallVector<Value *, 4> Sources;
  for (const Term &T : Context.Terms.termsOf(I))
    Sources.push_back(T.Source);
  return Sources.empty() ? SmallVector<Value *, 4>(I.operands()) : Sources;
}

/// Copies and density tests are not dead code, so they have to be taken out.
static void withdrawUnusedCandidates(const Plan &ThePlan) {
  auto IsBuffered = [&](const Instruction *Access) {
    return ThePlan.Updates.lookup(dyn_cast<LoadInst>(Access)) == Update::Buffered;
  };
  SmallPtrSet<const Instruction *, 8> KeptTests;
  for (const AccessGroup &Group : ThePlan.Versions.groups())
    if (ThePlan.Taped.contains(Group.Copy) || any_of(Group.Accesses, IsBuffered))
      KeptTests.insert(Group.IsDense);
  for (const AccessGroup &Group : ThePlan.Versions.groups()) {
    if (Group.IsDense && !KeptTests.contains(Group.IsDense))
      Group.IsDense->replaceAllUsesWith(ConstantInt::getTrue(Group.IsDense->getContext()));
    if (Group.Copy && !ThePlan.Taped.contains(Group.Copy))
      withdrawCopy(*Group.Copy);
  }
  for (Instruction *Gather : make_first_range(ThePlan.Gathers))
    if (!ThePlan.Taped.contains(Gather))
      withdrawCopy(*Gather);
}

void makePlan(Plan &ThePlan, const ReverseContext &Context, Optimizer &Opt) {
  Function &F = *ThePlan.Primal.Body;
  assert(ThePlan.Routes.empty() && "a plan is made once");
  Opt.forget(F);
  DominatorTree Dominators(F);
  ThePlan.Loops.analyze(Dominators);
  splitContests(ThePlan, Context, Dominators);
  // A route may then pass over all of an iteration but its phis.
  for (Loop *L : ThePlan.Loops.getLoopsInPreorder())
    if (L->getNumBlocks() > 1)
      SplitBlock(L->getHeader(), L->getHeader()->getFirstInsertionPt(), &Dominators,
                 &ThePlan.Loops);
  ScalarEvolution Evolution(F, Opt.get<TargetLibraryAnalysis>(F), Opt.get<AssumptionAnalysis>(F),
                            Dominators, ThePlan.Loops);
  Planning In = {
      ThePlan,
      Context,
      Dominators,
      Evolution,
      findLiveBlocks(F),
      Opt.get<TargetIRAnalysis>(F).getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector)};
  if (Context.Work.includes(ThePlan.Primal)) {
    planControl(In);
    planLoops(In);
    planStrongZeros(In);
    planUpdates(In);
    planGathers(In);
    planScratch(In);
    planGates(In);
    planValues(In);
    planPeriods(In);
    planRevisions(In);
    planArms(In);
    planSkips(In);
  }
  withdrawUnusedCandidates(ThePlan);
  NumTaped += ThePlan.Taped.size();
  NumReloaded += ThePlan.Reloads.size();
  NumParallel += count_if(ThePlan.LoopPlans, [](const auto &Each) { return Each.second.Parallel; });
  LLVM_DEBUG({
    ModuleSlotTracker Names(F.getParent());
    for (const Value *V : ThePlan.ToBeRecorded)
      dbgs() << "plan: in " << F.getName() << ", to be recorded: " << describeValue(*V, Names)
             << '\n';
  });
}

const Loop *Plan::scopeOf(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I ? Loops.getLoopFor(I->getParent()) : nullptr;
}

const Loop *Plan::replayOf(const Loop *L) const {
  for (; L; L = L->getParentLoop())
    if (const auto *Found = LoopPlans.find(L); Found != LoopPlans.end() && Found->second.Replay)
      break;
  return L;
}

bool Plan::isReplayed(const Value *V) const {
  const Loop *L = replayOf(scopeOf(V));
  return L && LoopPlans.find(L)->second.Replay->Repeated.contains(V);
}

const Instruction *Plan::loadCopiedBy(Value *V) const {
  if (const AccessGroup *Group = Versions.groupCopiedBy(V))
    return Group->Accesses.empty() ? Group->Copy : Group->Accesses.front();
  return Gathers.lookup(dyn_cast<Instruction>(V));
}

bool Plan::mayBeShared(const Instruction &Access) const {
  return Primal.Concurrent && !isPrivate(Access) &&
         !Locals.isUnshared(Access.getOperand(isa<StoreInst>(Access)));
}

bool Plan::usesCache(const Loop *Scope) const {
  return Primal.Concurrent && MayCache && !(Scope && LoopPlans.find(Scope)->second.Uncached);
}

bool Plan::isCounter(const Value *V) const {
  const auto *Found = LoopPlans.find(scopeOf(V));
  return Found != LoopPlans.end() && Found->second.Counter == V;
}

StrongZeros Plan::strongZerosFor(const Term &T, const Instruction &I) const {
  const auto *Found = LoopPlans.find(scopeOf(&I));
  bool Guards = Found != LoopPlans.end() && !Found->second.Unclamped.empty() &&
                (!T.isFiniteWithResult() || Found->second.Unclamped.contains(T.Operand));
  return MayClamp && !Guards ? StrongZeros::ByClamps : StrongZeros::ByGuards;
}

SmallVector<Value *, 4> Plan::ingredientsOf(Value *V) const {
  if (isCounter(V))
    return {};
  SmallVector<Value *, 4> Ingredients(cast<Instruction>(V)->operands());
  if (Value *Form = ClosedForms.lookup(V))
    Ingredients = {Form};
  if (Value *Copy = Reloads.lookup(V))
    Ingredients.push_back(Copy);
  erase_if(Ingredients, IsaPred<Constant>);
  return Ingredients;
}

std::string Plan::verify() const {
  SetVector<Value *> Reached = ToBeRecorded;
  for (size_t Next = 0; Next != Reached.size(); ++Next) {
    Value *V = Reached[Next];
    if (scopeOf(V) && !LoopPlans.count(scopeOf(V)))
      return "it needs a value of a loop that is not reversed";
    if (Taped.contains(V))
      continue;
    if (!isCounter(V) && !ClosedForms.count(V) && !Reloads.count(V) &&
        !(isa<Instruction>(V) && isRecomputable(*cast<Instruction>(V), /*Inexact=*/false)))
      return "it needs a value that is neither taped nor recomputable";
    for (Value *Ingredient : ingredientsOf(V))
      Reached.insert(Ingredient);
  }
  if (!all_of(Taped, [&](Value *V) { return Reached.contains(V); }))
    return "it tapes a value that nothing needs";
  for (const auto &[Block, Way] : Routes)
    if (!all_of(Way.Back, [&](BasicBlock *Earlier) { return Routes.count(Earlier); }))
      return "it leads to a block that is not reversed";
  return "";
}

static void printScope(const Plan &ThePlan, const Loop *Scope, raw_ostream &Out,
                       ModuleSlotTracker &Names) {
  unsigned Indent = 2 + 2 * (Scope ? Scope->getLoopDepth() : 0);
  auto PrintLine = [&](StringRef Verb, const Value *V) {
    if (ThePlan.scopeOf(V) == Scope)
      Out.indent(Indent) << Verb << ' ' << describeValue(*V, Names) << '\n';
  };
  for (const Value *V : ThePlan.Taped)
    PrintLine(ThePlan.isReplayed(V) ? "replay" : "tape", V);
  for (auto [Load, Copy] : ThePlan.Reloads)
    PrintLine(Copy ? "read from copy" : "reload", Load);
  for (const auto &[Block, Way] : ThePlan.Routes)
    if (ThePlan.Loops.getLoopFor(Block) == Scope &&
        (Way.Resumed != Way.Back || !Way.Entrants.empty()))
      Out.indent(Indent) << "skip what is left with no adjoints\n";
  for (BasicBlock *Block : make_first_range(ThePlan.Routes))
    for (const Instruction &I : *Block)
      if (isa<StoreInst>(I) && ThePlan.Accumulations.contains(&I))
        PrintLine("leave the adjoint of", &I);
  for (auto [Load, How] : ThePlan.Updates)
    PrintLine(How == Update::Locked   ? "lock to update"
              : How == Update::Cached ? "cache updates of"
                                      : "buffer updates of",
              Load);
  for (const auto &[L, Counted] : ThePlan.LoopPlans) {
    if (L->getParentLoop() != Scope)
      continue;
    Out.indent(Indent) << (Counted.Last ? "counted" : "open") << " loop " << L->getName();
    if (DebugLoc Start = L->getStartLoc())
      Out << " at line " << Start.getLine();
    Out << (Counted.InOrder ? ", in order" : "");
    if (Counted.InOrderIf)
      Out << (isa<Constant>(Counted.InOrderIf) ? ", in order" : ", in order if its rows are apart");
    Out << (Counted.Parallel ? ", parallel" : "");
    Out << (Counted.Replay ? ", replayed" : "");
    if (!Counted.LastValues.empty())
      Out << ", last values: " << Counted.LastValues.size();
    if (!Counted.SparseArms.empty())
      Out << ", sparse arms: " << Counted.SparseArms.size();
    for (ArrayRef<LoadInst *> Together : Counted.Staged)
      Out << ", " << Together.size() << " staged"
          << (is_contained(Counted.WholeStructs, Together.front()) ? " as a struct" : "");
    for (const Chain &Each : Counted.Chains)
      Out << (Each.Guarded ? ", guarded chain of " : ", chain of ") << Each.ByLag.size();
    Out << (Counted.ScalarPrimal ? ", scalar primal\n" : "\n");
    printScope(ThePlan, L, Out, Names);
  }
}

void Plan::print(raw_ostream &Out) const {
  ModuleSlotTracker Names(Primal.Body->getParent(), /*ShouldInitializeAllMetadata=*/false);
  Out << "plan of " << Primal.Body->getName() << (Primal.Concurrent ? ", concurrent\n" : "\n");
  printScope(*this, nullptr, Out, Names);
}

} // namespace ebb
