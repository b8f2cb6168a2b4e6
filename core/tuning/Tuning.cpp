//===- Tuning.cpp - Making the variants fast ------------------------------===//

#include "core/tuning/Tuning.h"

#include "core/reports/Explain.h"
#include "core/support/Diagnostics.h"
#include "core/support/Optimizer.h"
#include "core/support/Runtime.h"
#include "core/support/Strides.h"
#include "core/tuning/Gathers.h"
#include "core/tuning/OrderedReductions.h"
#include "core/tuning/Powers.h"
#include "core/tuning/Reciprocals.h"
#include "core/tuning/Vectorize.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace ebb {

static constexpr StringLiteral LanesAttribute = "ebb-lanes";
/// Marks a function that awaits optimizeVariant, and names what it runs.
static constexpr StringLiteral PendingAttribute = "ebb-pending";

static constexpr StringLiteral SimplifiedAttribute = "ebb-simplified";
/// In instructions. A shorter function may still gain from what the link inlines into it.
static constexpr unsigned LongSweep = 500;

bool isSimplified(const Function &F) { return F.hasFnAttribute(SimplifiedAttribute); }

bool isVectorized(const Function &F) {
  return F.getFnAttribute(SimplifiedAttribute).getValueAsString() == "reverse";
}

bool isGenerated(const Function &F) { return F.hasFnAttribute(LanesAttribute); }

unsigned lanesOf(const Function &F) { return F.getFnAttributeAsParsedInteger(LanesAttribute); }

/// LLVM keeps to half of AVX-512's width on all of Intel's processors, since the first ones slowed
/// their clocks for it. A derivative has enough arithmetic to gain from the whole on the later
/// ones.
static void preferWideVectors(Function &F) {
  constexpr StringLiteral Width = "prefer-vector-width";
  StringRef Processor = F.getFnAttribute("target-cpu").getValueAsString();
  if (!F.hasFnAttribute(Width) &&
      (Processor.starts_with("icelake") || Processor.contains("rapids")))
    F.addFnAttr(Width, "512");
}

void tuneVariant(Function &F, Sweep Runs, const Program &P, Optimizer &Opt) {
  inlineRuntimeHelpers(F);
  verifyOrFail(F);
  avoidGathers(F);
  preferWideVectors(F);
  if (Runs == Sweep::Primal)
    Opt.removeDeadCode(F);
  const abi::Shape &Shape = P.mode().Shape;
  unsigned Lanes = Shape.tangents || Runs == Sweep::Primal ? Shape.tangents : Shape.adjoints;
  F.addFnAttr(LanesAttribute, std::to_string(Lanes));
  F.addFnAttr(PendingAttribute, Runs == Sweep::Primal ? "primal" : "reverse");
  if (Runs == Sweep::Reverse && explainsAnything(P)) {
    optimizeVariant(F, Opt);
    explainScalarLoops(F, P, Opt);
  }
}

/// Neither a vector loop, nor its remainder, nor a fallback.
static bool isLeftScalar(const Loop *L) {
  return L->isInnermost() && !(hasVectorizeTransformation(L) & TM_Disable);
}

/// Whether an iteration may load what the one before it has stored. This is far cheaper to ask than
/// LLVM's pass, which analyses all pairs of accesses in all loops.
static bool hasRecurrenceInMemory(const Loop &L, ScalarEvolution &SE) {
  SmallVector<Instruction *> Loads, Stores;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : make_filter_range(*Block, IsaPred<LoadInst, StoreInst>))
      (isa<LoadInst>(I) ? Loads : Stores).push_back(&I);
  SmallPtrSet<const SCEV *, 16> Written;
  for (Instruction *Store : Stores)
    Written.insert(addressOf(Store, SE));
  return any_of(Loads, [&](Instruction *Load) {
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(addressOf(Load, SE));
    return Steps && Written.contains(Steps->getPostIncExpr(SE));
  });
}

/// Whether a loop does little but follow an index, as a row of a sparse matrix does. It stays
/// scalar, so its counting and branching are much of its time.
static bool isSparseRow(const Loop &L) {
  constexpr int ShortBody = 24;
  return L.getNumBlocks() == 1 && L.getHeader()->sizeWithoutDebug() <= ShortBody &&
         any_of(*L.getHeader(), [](const Instruction &I) {
           return isa<LoadInst>(I) && I.getType()->isIntegerTy();
         });
}

void optimizeVariant(Function &F, Optimizer &Opt) {
  StringRef Runs = F.getFnAttribute(PendingAttribute).getValueAsString();
  if (Runs.empty() || F.isDeclaration())
    return;
  F.removeFnAttr(PendingAttribute);
  Opt.simplify(F);
  expandLowerPowers(F, Opt.get<LoopAnalysis>(F));
  // Lanes are independent work enough, and take all the registers. So does a long body, which LLVM
  // would still interleave for the sake of a sum.
  constexpr size_t LongBody = 150;
  Opt.forbidInterleaving(F, lanesOf(F) > 1 ? 0 : LongBody);
  // Unrolling all loops to a count that is not known would cost a fifth of the link.
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder())
    if (!isSparseRow(*L))
      addStringMetadataToLoop(L, "llvm.loop.unroll.runtime.disable", 1);
  if (Runs == "primal")
    vectorizeAroundReductions(F, Opt);
  if (Runs == "reverse") {
    vectorizeReverseSweep(F, Opt);
    estimateReciprocals(F);
  }
  // A recurrence, such as a tridiagonal solve, would wait for memory at each step.
  if (any_of(Opt.get<LoopAnalysis>(F).getLoopsInPreorder(), [&](const Loop *L) {
        return isLeftScalar(L) && hasRecurrenceInMemory(*L, Opt.get<ScalarEvolutionAnalysis>(F));
      }))
    Opt.forwardStores(F);
  if (!Opt.get<LoopAnalysis>(F).empty() && F.getInstructionCount() >= LongSweep)
    F.addFnAttr(SimplifiedAttribute, Runs);
}

} // namespace ebb
