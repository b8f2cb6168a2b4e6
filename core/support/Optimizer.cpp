//===- Optimizer.cpp - LLVM's passes and analyses, on one function --------===//

#include "core/support/Optimizer.h"

#include "core/support/Hoisting.h"
#include "core/support/Parts.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Scalar/GVN.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/LoopDeletion.h"
#include "llvm/Transforms/Scalar/LoopIdiomRecognize.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Vectorize/VectorCombine.h"

#include <mutex>

using namespace llvm;

namespace ebb {

/// The vectoriser takes some settings only from global options, so threads take turns at it.
static std::recursive_mutex VectorizerOptions;

/// By its bare name, InstCombine aborts unless one round was enough.
static constexpr StringLiteral Peephole = "instcombine<no-verify-fixpoint>",
                               Flow = "simplifycfg<switch-range-to-icmp>";

static void addPasses(FunctionPassManager &Passes, PassBuilder &Builder,
                      ArrayRef<StringRef> Names) {
  cantFail(Builder.parsePassPipeline(Passes, join(Names, ",")));
}

static void addValueNumbering(FunctionPassManager &Passes) {
  Passes.addPass(GVNPass(GVNOptions().setLoadInLoopPRE(false)));
  Passes.addPass(HoistCommonIndicesPass());
}

/// LLVM's function simplification at -O3, with another GVN.
static FunctionPassManager buildSimplification(PassBuilder &Builder) {
  FunctionPassManager Passes;
  auto Add = [&](ArrayRef<StringRef> Names) { addPasses(Passes, Builder, Names); };
  Add({"sroa,early-cse<memssa>,jump-threading,correlated-propagation", Flow, Peephole,
       "aggressive-instcombine,libcalls-shrinkwrap,tailcallelim", Flow,
       "reassociate,constraint-elimination",
       "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate",
       "licm<allowspeculation>,simple-loop-unswitch<nontrivial>)", Flow, Peephole});
  LoopPassManager OnLoops;
  OnLoops.addPass(LoopIdiomRecognizePass());
  OnLoops.addPass(IndVarSimplifyPass());
  OnLoops.addPass(LoopDeletionPass());
  OnLoops.addPass(LoopFullUnrollPass(/*OptLevel=*/3));
  Passes.addPass(createFunctionToLoopPassAdaptor(std::move(OnLoops)));
  Add({"sroa"});
  Passes.addPass(VectorCombinePass(/*TryEarlyFoldsOnly=*/true));
  Add({"mldst-motion"});
  addValueNumbering(Passes);
  Add({"sccp,bdce", Peephole, "jump-threading,correlated-propagation,adce,memcpyopt,dse",
       "loop-mssa(licm<allowspeculation>)",
       "simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>", Peephole});
  return Passes;
}

Optimizer::Optimizer(PassBuilder &Builder, FunctionAnalysisManager &Analyses)
    : Analyses(Analyses), Simplify(buildSimplification(Builder)) {
  addPasses(Promote, Builder, {"lower-expect,sroa,early-cse"});
  addPasses(Tidy, Builder, {"simplifycfg,sroa,early-cse<memssa>,reassociate"});
  addPasses(Rotate, Builder, {"lower-switch,loop(loop-rotate)"});
  addPasses(Vectorize, Builder, {"loop-vectorize"});
  addValueNumbering(Number);
  addPasses(Unswitch, Builder,
            {"loop-mssa(licm,simple-loop-unswitch<nontrivial>)", Flow, Peephole});
  addPasses(Forward, Builder, {"loop-load-elim"});
  addPasses(Combine, Builder, {Peephole});
  addPasses(Reducible, Builder, {"lower-switch,fix-irreducible"});
  addPasses(Loops, Builder, {"loop-simplify,lcssa"});
  addPasses(Constants, Builder, {"sccp"});
  addPasses(DeadCode, Builder, {"adce"});
}

void Optimizer::run(FunctionPassManager &Passes, Function &F) {
  forget(F);
  Passes.run(F, Analyses);
}

void Optimizer::simplify(Function &F) {
  forget(F);
  // Huge functions have a great deal of straight code, and the link's pipeline does the rest for
  // it.
  (isPart(F) && get<LoopAnalysis>(F).empty() ? Tidy : Simplify).run(F, Analyses);
}

void Optimizer::vectorize(Function &F) {
  run(Rotate, F);
  std::scoped_lock Turn(VectorizerOptions);
  // A stencil's rows are apart within one pass of the inner loop, but not over all its passes.
  SaveAndRestore CheckEachRow(VectorizerParams::HoistRuntimeChecks, false);
  Vectorize.run(F, Analyses);
}

void Optimizer::forbidInterleaving(Function &F, size_t LeastSize) {
  forget(F);
  for (Loop *L : get<LoopAnalysis>(F).getLoopsInPreorder()) {
    size_t Size = 0;
    for (const BasicBlock *Block : L->blocks())
      Size += Block->size();
    if (L->isInnermost() && Size >= LeastSize)
      addStringMetadataToLoop(L, "llvm.loop.interleave.count", 1);
  }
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

static void setVectorizerLimits(unsigned Factor) {
  static StringMap<unsigned> First;
  for (StringRef Name : {"vectorize-memory-check-threshold", "vectorize-scev-check-threshold"}) {
    cl::opt<unsigned> &Limit = option<unsigned>(Name);
    Limit = Factor * First.try_emplace(Name, Limit).first->second;
  }
}

void scaleVectorizerLimits(PassInstrumentationCallbacks &Callbacks,
                           unsigned (*FactorOf)(const Function &)) {
  static constexpr StringLiteral Vectorizer = "LoopVectorizePass";
  Callbacks.registerBeforeNonSkippedPassCallback([FactorOf](StringRef Pass, Any Unit) {
    if (Pass != Vectorizer)
      return;
    VectorizerOptions.lock();
    setVectorizerLimits(FactorOf(*any_cast<const Function *>(Unit)));
  });
  Callbacks.registerAfterPassCallback([](StringRef Pass, const Any &, const PreservedAnalyses &) {
    if (Pass == Vectorizer)
      VectorizerOptions.unlock();
  });
}

void keepLoadsInLoops() { option<bool>("enable-load-in-loop-pre") = false; }

} // namespace ebb
