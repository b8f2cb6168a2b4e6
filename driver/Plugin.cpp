//===- Plugin.cpp - Where ebb joins the compiler's pipelines --------------===//
//
// When a file is compiled, the handlers protect what they will need, comparisons of reals are
// hidden from the optimiser, and the passes that would turn loops into something harder to
// differentiate are held back. The link runs those passes anyway. There, before anything else, ebb
// differentiates whatever the program's requests reach. A large program is then cut into
// partitions, each of which comes through the link's pipeline again.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Checkpoint.h"
#include "core/Engine.h"
#include "core/normalize/Clones.h"
#include "core/normalize/Comparisons.h"
#include "core/normalize/Contraction.h"
#include "core/normalize/Unrolling.h"
#include "core/support/Debugging.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Optimizer.h"
#include "core/support/Outlining.h"
#include "core/tuning/Addressing.h"
#include "core/tuning/Gathers.h"
#include "core/tuning/Masks.h"
#include "core/tuning/Powers.h"
#include "core/tuning/Prefetch.h"
#include "core/tuning/Touches.h"
#include "core/tuning/Tuning.h"
#include "core/tuning/Unwinding.h"
#include "driver/Handlers.h"
#include "driver/Options.h"
#include "driver/Requests.h"
#include "driver/backend/Backend.h"
#include "driver/backend/Extraction.h"
#include "driver/backend/Progress.h"
#include "dynamic/pass/SharedLibraries.h"
#include "libraries/pass/LinkedHandlers.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Process.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;

namespace ebb {
namespace {

struct ProtectPass : PassInfoMixin<ProtectPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    // flang drops a plugin's errors, whereas LLVM's own handler prints the first and exits.
    std::unique_ptr<DiagnosticHandler> Outer;
    if (M.getSourceFileName() == "FIRModule") {
      Outer = M.getContext().getDiagnosticHandler();
      M.getContext().setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
    }
    bool Changed = false;
    for (const auto &Handler : createHandlers())
      Changed |= Handler->protect(M);
    if (Outer)
      M.getContext().setDiagnosticHandler(std::move(Outer));
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct HideComparisonsPass : PassInfoMixin<HideComparisonsPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    hideComparisons(F);
    pinEqualities(F);
    revealConstants(F);
    PreservedAnalyses Kept;
    Kept.preserveSet<CFGAnalyses>();
    return Kept;
  }
};

/// As an optional pass, it passes over the functions that are not to be optimised.
struct MarkOptimizedPass : PassInfoMixin<MarkOptimizedPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    markOptimized(F);
    return PreservedAnalyses::all();
  }
};

struct HoldRowsPass : PassInfoMixin<HoldRowsPass> {
  PreservedAnalyses run(Loop &L, LoopAnalysisManager &, LoopStandardAnalysisResults &Known,
                        LPMUpdater &) {
    holdIfRow(L, Known.SE);
    return PreservedAnalyses::all();
  }
};

struct DifferentiatePass : PassInfoMixin<DifferentiatePass> {
  explicit DifferentiatePass(PassBuilder &Builder) : Builder(Builder) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    std::optional<Options> Settings = readOptions(M);
    if (!Settings)
      return PreservedAnalyses::all();
    DebugSession Debugging(sys::Process::GetEnv("EBB_DEBUG").value_or(""), M.getContext());
    Progress Shown("differentiating");
    Optimizer Opt(Builder, Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
    SharedLibraries Libraries(M, makesRequests);
    // The plain code too, so that a plain call takes the same branches as a request.
    for (Function &F : M)
      settleContraction(F);
    // Both lists are of the user's code, so they are made before any is generated.
    SmallVector<Function *> AddressTaken = findAddressTaken(M);
    for (const Demand &Each : findDemands(M)) {
      Program P(M, Each.Wanted, *Settings, createHandlers());
      differentiate(P, Each.Roots, AddressTaken, Opt);
    }
    Libraries.finish(Analyses);
    releaseLinkedHandlers(M);
    outlineHugeFunctions(M, Opt);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  PassBuilder &Builder;
};

/// Gives plain code the optimisation that was held back for the sake of its derivatives.
struct ReleasePlainCodePass : PassInfoMixin<ReleasePlainCodePass> {
  explicit ReleasePlainCodePass(PassBuilder &Builder) : Builder(Builder) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Optimizer Opt(Builder, Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
    for (Function &F : make_filter_range(M, std::not_fn(isGenerated))) {
      bool WasPinned = hasPinnedEqualities(F);
      revealComparisons(F);
      if (WasPinned) {
        Opt.numberValues(F);
        Opt.unswitch(F);
      }
      releaseRows(F);
    }
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  PassBuilder &Builder;
};

struct OptimizeVariantsPass : PassInfoMixin<OptimizeVariantsPass> {
  explicit OptimizeVariantsPass(PassBuilder &Builder) : Builder(Builder) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Optimizer Opt(Builder, Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
    for (Function &F : M)
      optimizeVariant(F, Opt);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  PassBuilder &Builder;
};

struct CutPass : PassInfoMixin<CutPass> {
  explicit CutPass(OptimizationLevel Level) : Level(Level.getSpeedupLevel()) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    std::optional<Linker> Host = Linker::findHost(Level);
    if (!Host || !paysToCut(M))
      return PreservedAnalyses::all();
    guardFrees(M);
    compileInPartitions(M, *Host);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  unsigned Level;
};

/// Runs a pass on the program, and not again on its partitions.
template <class Pass> struct OnWholeProgram : PassInfoMixin<OnWholeProgram<Pass>> {
  explicit OnWholeProgram(Pass Inner) : Inner(std::move(Inner)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    return isPartition(M) ? PreservedAnalyses::all() : Inner.run(M, Analyses);
  }
  static StringRef name() { return Pass::name(); }
  static bool isRequired() { return true; }

  Pass Inner;
};

struct GuardFreesPass : PassInfoMixin<GuardFreesPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return guardFrees(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct SingleIndicesPass : PassInfoMixin<SingleIndicesPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    return loadIndicesSingly(F, Analyses.getResult<AAManager>(F)) ? PreservedAnalyses::none()
                                                                  : PreservedAnalyses::all();
  }
};

struct SkipPowersPass : PassInfoMixin<SkipPowersPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    return isGenerated(F) && skipZerothPowers(F) ? PreservedAnalyses::none()
                                                 : PreservedAnalyses::all();
  }
};

struct MasksPass : PassInfoMixin<MasksPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (!isGenerated(F))
      return PreservedAnalyses::all();
    if (branchOnUniformMasks(Analyses.getResult<LoopAnalysis>(F))) {
      Analyses.invalidate(F, PreservedAnalyses::none());
      InstCombinePass().run(F, Analyses);
    }
    maskScalarGuards(F);
    return PreservedAnalyses::none();
  }
};

struct PrefetchPass : PassInfoMixin<PrefetchPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (lanesOf(F) == 0)
      return PreservedAnalyses::all();
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    if (lanesOf(F) > 1)
      prefetchStreams(F, Loops, Evolution);
    prefetchTapePieces(Loops, Evolution);
    prefetchRecords(Loops, Evolution);
    return PreservedAnalyses::none();
  }
};

void holdBackLoopTransforms(PassBuilder &Builder) {
  keepLoadsInLoops();
  Builder.registerLateLoopOptimizationsEPCallback(
      [](LoopPassManager &Passes, OptimizationLevel) { Passes.addPass(HoldRowsPass()); });
  static constexpr StringLiteral Held[] = {"LoopVectorizePass", "SLPVectorizerPass",
                                           "LoopUnrollPass", "LoopLoadEliminationPass",
                                           "VectorCombinePass"};
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->registerShouldRunOptionalPassCallback([](StringRef Pass, Any) {
      // The last would warn that a loop's pragma has not been followed.
      return !is_contained(Held, Pass) && Pass != "WarnMissedTransformationsPass";
    });
}

/// Derivatives have so many like operations that the SLP vectoriser always finds pairs, and then
/// spends more on shuffling them than it saves. Lanes are another matter: they pair perfectly. The
/// other passes would only repeat what optimizeVariant has done, on vector loops and remainders.
void spareDerivatives(PassBuilder &Builder) {
  static constexpr StringLiteral Repeated[] = {
      "GVNPass", "DSEPass", "MemCpyOptPass", "SCCPPass", "AggressiveInstCombinePass", "BDCEPass"};
  static constexpr StringLiteral RepeatedInReverse[] = {"InstCombinePass", "LoopVectorizePass"};
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->registerShouldRunOptionalPassCallback([](StringRef Pass, Any Unit) {
      const auto *const *F = any_cast<const Function *>(&Unit);
      if (!F)
        return Pass != "CalledValuePropagationPass";
      if (Pass == "SLPVectorizerPass")
        return lanesOf(**F) != 1;
      return !(is_contained(Repeated, Pass) && isSimplified(**F)) &&
             !(is_contained(RepeatedInReverse, Pass) && isVectorized(**F));
    });
}

/// Each lane repeats the run-time checks of a loop, but also the work that repays them.
void allowChecksForEachLane(PassBuilder &Builder) {
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    scaleVectorizerLimits(*Callbacks, [](const Function &F) { return lanesOf(F) + 1; });
}

/// GVN would carry a sum across a short cut in registers, and move later loads into its two ways.
void spareShortCuts(PassBuilder &Builder) {
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->registerShouldRunOptionalPassCallback([](StringRef Pass, Any Unit) {
      return Pass != "GVNPass" || !hasPinnedEqualities(*any_cast<const Function *>(Unit));
    });
}

void registerPasses(PassBuilder &Builder) {
  spareShortCuts(Builder);
  // The link's pipeline has no such start.
  Builder.registerPipelineStartEPCallback([&](ModulePassManager &Passes, OptimizationLevel Level) {
    Passes.addPass(ProtectPass());
    // Only once its locals are in registers does a function show which integers hold reals.
    if (Level != OptimizationLevel::O0) {
      FunctionPassManager Hide;
      Hide.addPass(SROAPass(SROAOptions::PreserveCFG));
      Hide.addPass(HideComparisonsPass());
      Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Hide)));
      Builder.registerPeepholeEPCallback([](FunctionPassManager &Later, OptimizationLevel) {
        Later.addPass(HideComparisonsPass());
      });
    }
    if (Level == OptimizationLevel::O3)
      Builder.registerScalarOptimizerLateEPCallback(
          [](FunctionPassManager &Later, OptimizationLevel) {
            Later.addPass(MarkOptimizedPass());
          });
    holdBackLoopTransforms(Builder);
  });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&](ModulePassManager &Passes, OptimizationLevel Level) {
        Passes.addPass(OnWholeProgram(DifferentiatePass(Builder)));
        // Even at -O0: stand-ins have served their purpose, and may name what no library defines.
        Passes.addPass(GlobalDCEPass());
        Passes.addPass(OnWholeProgram(CutPass(Level)));
        // Only partitions call some of the functions that are left.
        Passes.addPass(GlobalDCEPass());
        Passes.addPass(ReleasePlainCodePass(Builder));
        Passes.addPass(OptimizeVariantsPass(Builder));
        spareDerivatives(Builder);
        allowChecksForEachLane(Builder);
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(createModuleToFunctionPassAdaptor(PrefetchPass()));
        Passes.addPass(createModuleToFunctionPassAdaptor(MasksPass()));
        Passes.addPass(createModuleToFunctionPassAdaptor(SingleIndicesPass()));
        Passes.addPass(createModuleToFunctionPassAdaptor(SkipPowersPass()));
        Passes.addPass(createModuleToFunctionPassAdaptor(AnnounceTouchesPass()));
        Passes.addPass(createModuleToFunctionPassAdaptor(ShareAddressesPass()));
        Passes.addPass(OnWholeProgram(GuardFreesPass()));
        Passes.addPass(PrepareUnwindingPass());
      });
  Builder.registerPipelineParsingCallback(
      [&](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name != "ebb")
          return false;
        Passes.addPass(DifferentiatePass(Builder));
        Passes.addPass(ReleasePlainCodePass(Builder));
        Passes.addPass(OptimizeVariantsPass(Builder));
        Passes.addPass(createModuleToFunctionPassAdaptor(AnnounceTouchesPass()));
        Passes.addPass(PrepareUnwindingPass());
        return true;
      });
}

} // namespace
} // namespace ebb

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ebb", EBB_VERSION, ebb::registerPasses};
}
