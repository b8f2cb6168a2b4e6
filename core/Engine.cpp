//===- Engine.cpp - The phases of differentiation -------------------------===//

#include "core/Engine.h"

#include "core/adjoint/Recursion.h"
#include "core/adjoint/Registration.h"
#include "core/adjoint/Sweeps.h"
#include "core/analysis/Activity.h"
#include "core/analysis/Infinities.h"
#include "core/analysis/ReverseWork.h"
#include "core/memory/Facts.h"
#include "core/normalize/Clones.h"
#include "core/normalize/Comparisons.h"
#include "core/normalize/ControlFlow.h"
#include "core/normalize/Expansions.h"
#include "core/normalize/Shifts.h"
#include "core/program/Thunks.h"
#include "core/reports/Refusals.h"
#include "core/rules/Linearization.h"
#include "core/shortcuts/PassiveTests.h"
#include "core/shortcuts/ShortCuts.h"
#include "core/support/Debugging.h"
#include "core/support/Diagnostics.h"
#include "core/support/Optimizer.h"
#include "core/tangent/Tangent.h"
#include "core/tuning/Preaccumulation.h"
#include "core/tuning/Touches.h"
#include "core/tuning/Tuning.h"
#include "core/versioning/LoopVersioning.h"

#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace ebb {
namespace {

void lowerForHandlers(Program &P) {
  for (const auto &Handler : P.handlers()) {
    SmallVector<CloneInfo> Infos;
    for (const Clone &C : P.clones()) {
      Infos.push_back({C.Body, C.Concurrent, {}});
      for (const Clone *Callee : C.Callees)
        Infos.back().Callees.push_back(Callee->Body);
    }
    Handler->lower(Infos, P.mode());
    adoptThunks(P);
  }
}

void normalize(Program &P, Optimizer &Opt) {
  for (Clone &C : P.clones())
    revealComparisons(*C.Body);
  lowerForHandlers(P);
  dropNeedlessLongWays(P, Opt);
  for (Clone &C : P.clones()) {
    expandInstructions(*C.Body, Opt);
    // A rounding error would be counted for each zero that is added.
    if (P.options().Analyses && P.mode().Shape.purpose != abi::Purpose::Rounding)
      factorOutShifts(*C.Body, Opt);
  }
  refuseUnknownCalls(P, Opt);
  P.findPlanes();
  normalizeControlFlow(P, Opt);
  for (Clone &C : P.clones()) {
    if (P.mode().reverses())
      insertStackClears(*C.Body, P, Opt);
    verifyOrFail(*C.Body);
    DEBUG_WITH_TYPE("clones", C.Body->print(dbgs()));
  }
}

/// A list that runs parallel to the program's clones, as that of the plans does.
std::list<VersionedLoops> versionAllLoops(const Program &P, Optimizer &Opt) {
  std::list<VersionedLoops> Versions;
  for (const Clone &C : P.clones())
    Versions.push_back(versionLoops(*C.Body, P, Opt));
  return Versions;
}

/// A plan notes some facts about the primal alone, so it is begun before there are derivatives.
std::list<Plan> beginPlans(const Program &P, const std::list<VersionedLoops> &Versions) {
  std::list<Plan> Plans;
  for (auto [C, Loops] : zip_equal(P.clones(), Versions))
    Plans.emplace_back(C, P, Loops);
  return Plans;
}

/// A single adjoint passes through an expression as cheaply as its partials are multiplied out.
bool paysToPreaccumulate(const Program &P) {
  const abi::Shape &Shape = P.mode().Shape;
  return !P.options().FindNaN &&
         (P.mode().hasTangents() ? Shape.adjoints == 0 : Shape.adjoints > 1);
}

Activity analyzeActivity(Program &P, Linearization &Terms, Optimizer &Opt) {
  Activity Active(P, Terms, /*AllReals=*/false);
  DEBUG_WITH_TYPE("activity", Active.print(dbgs()));
  refuseOpaqueInstructions(P, Terms, Active, Opt);
  if (!P.options().Analyses)
    return {P, Terms, /*AllReals=*/true};
  if (!paysToPreaccumulate(P))
    return Active;
  for (const Clone &C : P.clones())
    preaccumulate(*C.Body, Terms, Active);
  return {P, Terms, /*AllReals=*/false};
}

FactorTangents insertTangents(const Program &P, const Linearization &Terms, const Activity &Active,
                              std::list<VersionedLoops> &Versions) {
  FactorTangents Curvature;
  TangentPass Tangents(P, Terms, Active);
  for (auto [C, Loops] : zip_equal(P.clones(), Versions))
    Tangents.insertInto(C, Loops, Curvature);
  return Curvature;
}

void emitUntapedVariants(const Program &P, VariantTable &Table, Optimizer &Opt) {
  for (const Clone &C : P.clones())
    Table[&C].Untaped = declareUntaped(C);
  for (const Clone &C : P.clones()) {
    emitUntaped(C, P, Table);
    tuneVariant(*Table[&C].Untaped, Sweep::Primal, P, Opt);
  }
}

void planAndEmitSweeps(std::list<Plan> &Plans, const ReverseContext &Context, VariantTable &Table,
                       Optimizer &Opt) {
  const Program &P = Context.P;
  for (const Clone &C : P.clones())
    declareSweeps(C, Context.Active, P.mode().Shape.adjoints, Table[&C]);
  std::list<TapeLayout> Layouts;
  for (Plan &Each : Plans) {
    makePlan(Each, Context, Opt);
    if (P.options().PrintPlans)
      Each.print(errs());
    if (std::string Fault = Each.verify(); !Fault.empty())
      failInternally(*Each.Primal.Body, "the plan is unsound: " + Fault);
    Function &Reverse = *Table[&Each.Primal].Reverse;
    emitReverseSweep(Reverse, Each, Layouts.emplace_back(Each), Context, Table);
    tuneVariant(Reverse, Sweep::Reverse, P, Opt);
  }
  // A plan may look at its function's callers, so the clones last until here.
  for (auto [Each, Layout] : zip_equal(Plans, Layouts)) {
    Opt.forget(*Each.Primal.Body);
    emitForwardSweep(Each, Layout, Context, Table);
    tuneVariant(*Table[&Each.Primal].Forward, Sweep::Primal, P, Opt);
  }
}

/// A handler may look into the callees, so all variants must have their bodies.
void finishForHandlers(const Program &P, const VariantTable &Table, Optimizer &Opt) {
  for (const Clone &C : P.clones()) {
    const Variants &Own = Table.at(&C);
    for (Function *F : {Own.Forward, Own.Untaped})
      if (F) {
        for (const auto &Handler : P.handlers())
          Handler->finish(*F);
        Opt.forget(*F);
      }
    Opt.forget(*C.Body);
  }
}

} // namespace

void differentiate(Program &P, ArrayRef<Callback> Roots, ArrayRef<Function *> AddressTaken,
                   Optimizer &Opt) {
  TimeTraceScope Timed("ebb");
  const Mode &Wanted = P.mode();
  VariantTable Table;

  buildClones(P, Roots, AddressTaken, Opt);
  takeLongWays(P, Opt);
  normalize(P, Opt);
  noteMemoryFacts(P, Opt);

  // A step that only advances the primal has no use for the tests of versioned loops.
  if (P.Replays && !Wanted.hasTangents())
    emitUntapedVariants(P, Table, Opt);
  std::list<VersionedLoops> Versions = versionAllLoops(P, Opt);
  std::list<Plan> Plans = beginPlans(P, Versions);

  Linearization Terms(P);
  markInfinities(P, Terms);
  Activity Active = analyzeActivity(P, Terms, Opt);

  FactorTangents Curvature;
  if (Wanted.hasTangents()) {
    Curvature = insertTangents(P, Terms, Active, Versions);
    if (P.Replays || !Wanted.reverses())
      emitUntapedVariants(P, Table, Opt);
  }
  if (Wanted.reverses()) {
    ReverseWork Work(P, Active);
    planAndEmitSweeps(Plans, {P, Terms, Active, Work, Curvature}, Table, Opt);
  }

  registerEntries(P, Table);
  markCodeOfLargeRequests(P, Table, Opt);
  finishForHandlers(P, Table, Opt);
  guardRecursion(P, Table);
  P.eraseIf([](const Clone &) { return true; });
}

} // namespace ebb
