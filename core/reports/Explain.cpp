//===- Explain.cpp - What a gradient spends, by source line ---------------===//

#include "core/reports/Explain.h"

#include "core/rules/Math.h"
#include "core/support/Diagnostics.h"
#include "core/support/Fallbacks.h"
#include "core/support/Optimizer.h"
#include "core/support/Runtime.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr char PassName[] = "ebb";

/// A value without a line of its own takes that of what follows it.
const Instruction &anchorOf(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I)
    I = &cast<Argument>(V).getParent()->getEntryBlock().front();
  while (!(I->getDebugLoc() && I->getDebugLoc().getLine()) && I->getNextNode())
    I = I->getNextNode();
  return *I;
}

/// The line of an inlined helper, such as an operator, would stand for all loops that call it. So
/// this is the line in the function that the block ends in.
std::string describeAnchor(const Instruction &Anchor) {
  const DILocation *Line = Anchor.getDebugLoc(),
                   *End = Anchor.getParent()->getTerminator()->getDebugLoc();
  SmallPtrSet<const DILocation *, 4> Calls;
  for (; End; End = End->getInlinedAt())
    Calls.insert(End->getInlinedAt());
  while (Line && Line->getInlinedAt() && !Calls.empty() && !Calls.contains(Line->getInlinedAt()))
    Line = Line->getInlinedAt();
  return Line && Line->getLine() ? describePlace(*Line) : describePlace(Anchor);
}

bool isWanted(const Program &P) {
  LLVMContext &Context = P.module().getContext();
  return P.options().Explain || Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isAnalysisRemarkEnabled(PassName);
}

void explain(IRBuilderBase &B, abi::Expense Kind, const Value &Subject, const Twine &What,
             function_ref<Value *()> Amount, const Program &P) {
  if (!isWanted(P))
    return;
  const Instruction &Anchor = anchorOf(Subject);
  B.getContext().diagnose(OptimizationRemarkAnalysis(PassName, "Expense", &Anchor)
                          << "ebb: " << What.str());
  if (P.options().Explain)
    emitRuntimeCall(B, RuntimeFunction::explain_,
                    {B.getInt32(to_underlying(Kind)),
                     B.CreateGlobalString((describeAnchor(Anchor) + ": " + What).str()), Amount()});
}

StringRef whyTaped(const Value &V) {
  if (isa<Argument>(V))
    return "an argument";
  if (!planeOf(V.getType()))
    return V.getType()->isIntegerTy(1) ? "the way that a branch went" : "an index or an address";
  if (isa<LoadInst>(V))
    return "a real from memory, of which there is no copy";
  if (isa<PHINode>(V))
    return "a real from an earlier iteration or from a branch";
  if (const auto *Call = dyn_cast<CallBase>(&V); Call && !isCheapMathCall(*Call))
    return "the result of a call";
  return "a real that is cheaper to keep than to recompute";
}

} // namespace

bool explainsAnything(const Program &P) { return isWanted(P); }

void explainTaped(IRBuilderBase &B, const Value &Subject, const Program &P) {
  uint64_t Bytes = P.module().getDataLayout().getTypeStoreSize(Subject.getType());
  explain(
      B, abi::Expense::Tape, Subject, "tapes " + whyTaped(Subject),
      [&] { return B.getInt64(Bytes); }, P);
}

void explainCopy(IRBuilderBase &B, const Instruction &Load, const Program &P) {
  explain(
      B, abi::Expense::Tape, Load, "copies the range that the loop reads, if it has changed",
      [&] { return emitRuntimeCall(B, RuntimeFunction::bytes_just_kept_, {}); }, P);
}

void explainLock(IRBuilderBase &B, const Instruction &Load, const Program &P) {
  explain(
      B, abi::Expense::Lock, Load, "locks to update the adjoint of what other threads may read",
      [&] { return B.getInt64(1); }, P);
}

void explainScalarLoops(Function &Reverse, const Program &P, Optimizer &Opt) {
  if (!isWanted(P))
    return;
  constexpr StringLiteral WhyFallback = ", since its arrays overlap or are read too sparsely";
  auto IsPrefetch = [](const Instruction &I) {
    return isa<CallBase>(I) && cast<CallBase>(I).getIntrinsicID() == Intrinsic::prefetch;
  };
  Opt.forget(Reverse);
  for (Loop *L : Opt.get<LoopAnalysis>(Reverse).getLoopsInPreorder())
    if (L->isInnermost() && !getBooleanLoopAttribute(L, "llvm.loop.isvectorized") &&
        none_of(*L->getHeader(), IsPrefetch)) {
      IRBuilder<> B(L->getHeader()->getTerminator());
      explain(
          B, abi::Expense::ScalarLoop, *L->getHeader()->getFirstNonPHI(),
          Twine("the adjoint loop is not vectorised") + (isFallback(*L) ? WhyFallback : ""),
          [&] { return B.getInt64(1); }, P);
    }
}

} // namespace ebb
