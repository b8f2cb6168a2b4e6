//===- Engine.cpp - Differentiating a whole program -----------------------===//

#include "core/Engine.h"

#include "core/Diagnostics.h"
#include "core/Explain.h"
#include "core/Gathers.h"
#include "core/Optimizer.h"
#include "core/Recursion.h"
#include "core/Runtime.h"
#include "core/Tallies.h"
#include "core/analysis/Activity.h"
#include "core/analysis/Infinities.h"
#include "core/analysis/ReverseWork.h"
#include "core/forward/Tangent.h"
#include "core/normalize/Comparisons.h"
#include "core/normalize/ControlFlow.h"
#include "core/normalize/Expansions.h"
#include "core/normalize/Models.h"
#include "core/normalize/Refusals.h"
#include "core/plan/Kernel.h"
#include "core/reverse/Sweeps.h"
#include "core/reverse/Vectorize.h"
#include "core/rules/Linearization.h"
#include "core/rules/Preaccumulation.h"
#include "core/shortcuts/ShortCuts.h"
#include "runtime/wrapping.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral LanesAttribute = "ebb-lanes";

[[noreturn]] void failInternally(const Function &F, const Twine &What) {
  errs() << "ebb: internal error in '" << displayName(F) << "' (" << F.getName() << "): " << What
         << "\nebb: please report this. Building with EBB_ANALYSES=off may get round it.\n";
  std::exit(1);
}

void verify(const Function &F) {
  std::string Faults;
  raw_string_ostream Out(Faults);
  if (verifyFunction(F, &Out))
    failInternally(F, Faults);
}

void lowerForHandlers(Program &P) {
  SmallVector<ModelInfo> Infos;
  for (const Model &M : P.models()) {
    Infos.push_back({M.Body, M.Concurrent, {}});
    for (const Model *Callee : M.Callees)
      Infos.back().Callees.push_back(Callee->Body);
  }
  for (const auto &Handler : P.handlers())
    Handler->lower(Infos, P.mode());
}

void normalize(Program &P, Optimizer &Opt) {
  takeLongWays(P, Opt);
  for (Model &M : P.models())
    revealComparisons(*M.Body);
  lowerForHandlers(P);
  for (Model &M : P.models())
    expandInstructions(*M.Body, Opt);
  refuseUnknownCalls(P, Opt);
  P.findPlanes();
  normalizeControlFlow(P, Opt);
  for (Model &M : P.models()) {
    if (P.mode().reverses())
      insertStackClears(*M.Body, P);
    verify(*M.Body);
  }
}

/// A single adjoint passes through an expression as cheaply as its partials are multiplied out.
bool paysToPreaccumulate(const Program &P) {
  const abi::Shape &Shape = P.mode().Shape;
  return !P.options().FindNaN &&
         (P.mode().hasTangents() ? Shape.adjoints == 0 : Shape.adjoints > 1);
}

Activity analyzeActivity(Program &P, Linearization &Terms, Optimizer &Opt) {
  Activity Active(P, Terms, /*AllReals=*/false);
  refuseOpaqueInstructions(P, Terms, Active, Opt);
  if (!P.options().Analyses)
    return {P, Terms, /*AllReals=*/true};
  if (!paysToPreaccumulate(P))
    return Active;
  for (const Model &M : P.models())
    preaccumulate(*M.Body, Terms, Active);
  return {P, Terms, /*AllReals=*/false};
}

void emitUntapedVariants(const Program &P, VariantTable &Table) {
  for (const Model &M : P.models())
    Table[&M].Untaped = declareUntaped(M);
  for (const Model &M : P.models())
    emitUntaped(M, P, Table);
}

void emitSweeps(std::list<Plan> &Plans, const ReverseContext &Context, VariantTable &Table,
                Optimizer &Opt) {
  const Program &P = Context.P;
  for (const Model &M : P.models())
    declareSweeps(M, Context.Active, P.mode().Shape.adjoints, Table[&M]);
  for (Plan &Each : Plans) {
    makePlan(Each, Context, Opt);
    if (P.options().PrintPlans)
      Each.print(errs());
    if (std::string Fault = Each.verify(); !Fault.empty())
      failInternally(*Each.M.Body, "the plan is unsound: " + Fault);
    TapeLayout Layout(Each);
    emitForwardSweep(Each, Layout, Context, Table);
    Variants &Generated = Table[&Each.M];
    if (isSmallKernel(Each, Context))
      Generated.Listing = declareListing(Each.M);
    for (Function *Variant : {Generated.Reverse, Generated.Listing})
      if (Variant)
        emitReverseSweep(*Variant, Each, Layout, Context, Table);
  }
}

VariantTable emitVariants(Program &P, Optimizer &Opt) {
  const Mode &Wanted = P.mode();
  VariantTable Table;
  // A step that only advances the primal has no use for the tests of fast nests.
  if (P.Replays && !Wanted.hasTangents())
    emitUntapedVariants(P, Table);
  std::list<Plan> Plans;
  for (const Model &M : P.models())
    Plans.emplace_back(M, P, Nests(*M.Body, P, Opt));
  Linearization Terms(P);
  markInfinities(P, Terms);
  Activity Active = analyzeActivity(P, Terms, Opt);
  FactorTangents Curvature;
  if (Wanted.hasTangents()) {
    TangentPass Tangents(P, Terms, Active);
    for (Plan &Each : Plans)
      Tangents.insertInto(Each.M, Each.Fast, Curvature);
    if (P.Replays || !Wanted.reverses())
      emitUntapedVariants(P, Table);
  }
  if (Wanted.reverses()) {
    ReverseWork Work(P, Active);
    emitSweeps(Plans, {P, Terms, Active, Work, Curvature}, Table, Opt);
  }
  return Table;
}

void optimize(const Program &P, const Variants &Generated, Optimizer &Opt) {
  for (Function *F : {Generated.Forward, Generated.Reverse, Generated.Untaped, Generated.Listing}) {
    if (!F)
      continue;
    inlineRuntimeHelpers(*F);
    verify(*F);
    bool RunsPrimal = F == Generated.Forward || F == Generated.Untaped;
    avoidGathers(*F);
    if (RunsPrimal) {
      Opt.removeDeadCode(*F);
      for (const auto &Handler : P.handlers())
        Handler->finish(*F);
    }
    const abi::Shape &Shape = P.mode().Shape;
    unsigned Lanes = Shape.tangents || RunsPrimal ? Shape.tangents : Shape.adjoints;
    F->addFnAttr(LanesAttribute, std::to_string(Lanes));
    Opt.simplify(*F);
    // Lanes are independent work enough, and take all the registers.
    if (Lanes > 1)
      Opt.forbidInterleaving(*F);
    if (RunsPrimal)
      vectorizeAroundTallies(*F, Opt);
    if (F == Generated.Reverse) {
      vectorizeReverseSweep(*F, Opt);
      explainScalarLoops(*F, P, Opt);
    }
  }
}

/// Emits an abi::Program, and a constructor that hands it to the runtime.
void registerEntries(const Program &P, const VariantTable &Table) {
  Module &M = P.module();
  IRBuilder<> B(M.getContext());
  SmallVector<Constant *> Fields;
  for (const Model &Each : P.models()) {
    if (!Each.EntryOf)
      continue;
    Variants V = Table.at(&Each),
             Kernel = Each.Callees.size() == 1 ? Table.at(Each.Callees[0]) : Variants();
    if (!Kernel.Listing || Each.Callees[0]->Objective != Each.EntryOf)
      Kernel = {};
    for (Constant *F :
         {Each.EntryOf, V.Forward, V.Reverse, V.Untaped, Kernel.Forward, Kernel.Listing})
      Fields.push_back(F ? F : Constant::getNullValue(B.getPtrTy()));
  }
  auto Define = [&](Constant *Contents, StringRef Name) {
    return new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, Contents, Name);
  };
  Constant *Entries = ConstantArray::get(ArrayType::get(B.getPtrTy(), Fields.size()), Fields);
  const abi::Shape &Shape = P.mode().Shape;
  Constant *Description = ConstantStruct::getAnon(
      {Define(Entries, "ebb.entries"),
       B.getInt64(Fields.size() * sizeof(void *) / sizeof(abi::Entry)),
       B.getInt32(P.planes().bits()), B.getInt32(to_underlying(Shape.purpose)),
       B.getInt32(Shape.tangents), B.getInt32(Shape.adjoints)});
  Function *Constructor = Function::Create(FunctionType::get(B.getVoidTy(), /*isVarArg=*/false),
                                           GlobalValue::InternalLinkage, "ebb.register", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  emitRuntimeCall(B, RuntimeFunction::register_, {Define(Description, "ebb.program")});
  if (M.getPIELevel() != PIELevel::Default)
    B.CreateCall(
        declareRuntimeFunction<decltype(__ebb_forbid_wrapping)>(M, "__ebb_forbid_wrapping"));
  B.CreateRetVoid();
  // Before any constructor of the user's, which may ask for a derivative.
  appendToGlobalCtors(M, Constructor, /*Priority=*/100);
}

} // namespace

unsigned lanesOf(const Function &F) { return F.getFnAttributeAsParsedInteger(LanesAttribute); }

void differentiate(Program &P, ArrayRef<Callback> Roots, ArrayRef<Function *> AddressTaken,
                   Optimizer &Opt) {
  TimeTraceScope Timed("ebb");
  buildModels(P, Roots, AddressTaken, Opt);
  normalize(P, Opt);
  VariantTable Table = emitVariants(P, Opt);
  registerEntries(P, Table);
  for (const Model &M : P.models()) {
    optimize(P, Table.at(&M), Opt);
    Opt.forget(*M.Body);
  }
  guardRecursion(P, Table);
  P.eraseIf([](const Model &) { return true; });
}

} // namespace ebb
