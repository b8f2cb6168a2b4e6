//===- Engine.cpp - Differentiating a whole program -----------------------===//

#include "core/Engine.h"

#include "core/Diagnostics.h"
#include "core/Optimizer.h"
#include "core/Runtime.h"
#include "core/analysis/Activity.h"
#include "core/analysis/ReverseWork.h"
#include "core/forward/Tangent.h"
#include "core/normalize/ControlFlow.h"
#include "core/normalize/Expansions.h"
#include "core/normalize/Models.h"
#include "core/normalize/Refusals.h"
#include "core/plan/Kernel.h"
#include "core/reverse/Sweeps.h"
#include "core/reverse/Vectorize.h"
#include "core/rules/Linearization.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ebb {
namespace {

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
  lowerForHandlers(P);
  for (Model &M : P.models())
    expandInstructions(*M.Body, P, Opt);
  refuseUnknownCalls(P, Opt);
  P.findPlanes();
  normalizeControlFlow(P, Opt);
  for (Model &M : P.models()) {
    insertStackClears(*M.Body, P);
    verify(*M.Body);
  }
}

Activity analyzeActivity(Program &P, const Linearization &Terms, Optimizer &Opt) {
  Activity Active(P, Terms, /*AllReals=*/false);
  refuseOpaqueInstructions(P, Terms, Active, Opt);
  return P.options().Analyses ? Active : Activity(P, Terms, /*AllReals=*/true);
}

VariantTable emitForwardMode(Program &P, Optimizer &Opt) {
  Linearization Terms(P);
  Activity Active = analyzeActivity(P, Terms, Opt);
  VariantTable Table;
  for (const Model &M : P.models())
    Table[&M].Tangent = declareTangent(M, Active);
  for (const Model &M : P.models())
    emitTangent(M, P, Terms, Active, Table);
  return Table;
}

VariantTable emitReverseMode(Program &P, Optimizer &Opt) {
  VariantTable Table;
  if (P.Replays) {
    for (const Model &M : P.models())
      Table[&M].Untaped = declareUntaped(M);
    for (const Model &M : P.models())
      emitUntaped(M, P, Table);
  }
  std::list<Plan> Plans;
  for (const Model &M : P.models())
    Plans.emplace_back(M, P, Nests(*M.Body, P, Opt));
  Linearization Terms(P);
  Activity Active = analyzeActivity(P, Terms, Opt);
  ReverseWork Work(P, Active);
  ReverseContext Context = {P, Terms, Active, Work};
  for (const Model &M : P.models())
    declareSweeps(M, Active, Table[&M]);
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
  return Table;
}

void optimize(const Program &P, const Variants &Generated, Optimizer &Opt) {
  for (Function *F : {Generated.Tangent, Generated.Forward, Generated.Reverse, Generated.Untaped,
                      Generated.Listing}) {
    if (!F)
      continue;
    inlineRuntimeHelpers(*F);
    verify(*F);
    if (F == Generated.Forward || F == Generated.Untaped) {
      Opt.removeDeadCode(*F);
      for (const auto &Handler : P.handlers())
        Handler->finish(*F);
    }
    Opt.simplify(*F);
    if (F == Generated.Reverse)
      vectorizeReverseSweep(*F, Opt);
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
         {Each.EntryOf, V.Tangent, V.Forward, V.Reverse, V.Untaped, Kernel.Forward, Kernel.Listing})
      Fields.push_back(F ? F : Constant::getNullValue(B.getPtrTy()));
  }
  auto Define = [&](Constant *Contents, StringRef Name) {
    return new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, Contents, Name);
  };
  Constant *Entries = ConstantArray::get(ArrayType::get(B.getPtrTy(), Fields.size()), Fields);
  Constant *Description =
      ConstantStruct::getAnon({Define(Entries, "ebb.entries"),
                               B.getInt64(Fields.size() * sizeof(void *) / sizeof(abi::Entry)),
                               B.getInt64(P.planes().bits())});
  Function *Constructor = Function::Create(FunctionType::get(B.getVoidTy(), /*isVarArg=*/false),
                                           GlobalValue::InternalLinkage, "ebb.register", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  emitRuntimeCall(B, RuntimeFunction::register_, {Define(Description, "ebb.program")});
  B.CreateRetVoid();
  // Before any constructor of the user's, which may ask for a derivative.
  appendToGlobalCtors(M, Constructor, /*Priority=*/100);
}

} // namespace

void differentiate(Program &P, ArrayRef<Callback> Roots, ArrayRef<Function *> AddressTaken,
                   Optimizer &Opt) {
  TimeTraceScope Timed("ebb");
  buildModels(P, Roots, AddressTaken, Opt);
  normalize(P, Opt);
  VariantTable Table =
      P.mode() == Mode::Forward ? emitForwardMode(P, Opt) : emitReverseMode(P, Opt);
  registerEntries(P, Table);
  for (const Model &M : P.models()) {
    optimize(P, Table.at(&M), Opt);
    Opt.forget(*M.Body);
  }
  P.eraseIf([](const Model &) { return true; });
}

} // namespace ebb
