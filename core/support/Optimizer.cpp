//===- Optimizer.cpp - LLVM's passes and analyses, on one function --------===//

#include "core/support/Optimizer.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace ebb {

Optimizer::Optimizer(PassBuilder &Builder, FunctionAnalysisManager &Analyses)
    : Analyses(Analyses), Simplify(Builder.buildFunctionSimplificationPipeline(
                              OptimizationLevel::O3, ThinOrFullLTOPhase::None)) {
  cantFail(Builder.parsePassPipeline(Promote, "lower-expect,sroa,early-cse"));
  // By its bare name, InstCombine aborts unless one round was enough.
  cantFail(Builder.parsePassPipeline(
      Vectorize, "lower-switch,loop(loop-rotate),loop-vectorize,instcombine<no-verify-fixpoint>"));
  cantFail(Builder.parsePassPipeline(Reducible, "lower-switch,fix-irreducible"));
  cantFail(Builder.parsePassPipeline(Loops, "loop-simplify,lcssa"));
  cantFail(Builder.parsePassPipeline(DeadCode, "adce"));
}

void Optimizer::run(FunctionPassManager &Passes, Function &F) {
  forget(F);
  Passes.run(F, Analyses);
}

void Optimizer::simplify(Function &F) {
  LoadsStayInLoops Guard;
  run(Simplify, F);
}

void Optimizer::vectorize(Function &F) {
  // The rows of a stencil are apart within one pass of the inner loop, but not over all its passes.
  SaveAndRestore CheckEachRow(VectorizerParams::HoistRuntimeChecks, false);
  run(Vectorize, F);
}

void Optimizer::forbidInterleaving(Function &F) {
  forget(F);
  for (Loop *L : get<LoopAnalysis>(F).getLoopsInPreorder())
    addStringMetadataToLoop(L, "llvm.loop.interleave.count", 1);
}

void Optimizer::canonicalizeLoops(Function &F) {
  forget(F);
  ReversePostOrderTraversal<Function *> Order(&F);
  if (containsIrreducibleCFG<BasicBlock *>(Order, get<LoopAnalysis>(F)))
    run(Reducible, F);
  run(Loops, F);
}

void Optimizer::scalarizeMaskedAccesses(Function &F) {
  // The pass leaves alone what the target can do, so it is shown no target.
  FunctionAnalysisManager NoTarget;
  NoTarget.registerPass([] { return PassInstrumentationAnalysis(); });
  NoTarget.registerPass([] { return TargetIRAnalysis(); });
  NoTarget.registerPass([] { return DominatorTreeAnalysis(); });
  ScalarizeMaskedMemIntrinPass().run(F, NoTarget);
  forget(F);
}

template <class T> static cl::opt<T> &option(StringRef Name) {
  return *static_cast<cl::opt<T> *>(cl::getRegisteredOptions().at(Name));
}

void scaleVectorizerLimits(unsigned Factor) {
  static StringMap<unsigned> First;
  for (StringRef Name : {"vectorize-memory-check-threshold", "vectorize-scev-check-threshold"}) {
    cl::opt<unsigned> &Limit = option<unsigned>(Name);
    Limit = Factor * First.try_emplace(Name, Limit).first->second;
  }
}

static cl::opt<bool> &loadCarryingOption() { return option<bool>("enable-load-in-loop-pre"); }

LoadsStayInLoops::LoadsStayInLoops() : WasEnabled(loadCarryingOption()) {
  loadCarryingOption() = false;
}

LoadsStayInLoops::~LoadsStayInLoops() { loadCarryingOption() = WasEnabled; }

} // namespace ebb
