//===- Refusals.cpp - What ebb cannot differentiate -----------------------===//

#include "core/reports/Refusals.h"

#include "core/analysis/Activity.h"
#include "core/program/Program.h"
#include "core/reports/MissingFunctions.h"
#include "core/rules/Linearization.h"
#include "core/rules/Math.h"
#include "core/support/Diagnostics.h"
#include "core/support/Optimizer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral WriteARule = "give it a rule (see docs/guide/rules.md)";

std::string describeCallChain(const Clone &C) {
  SmallVector<std::string> Names;
  for (const Clone *Link = &C; Link; Link = Link->ReachedFrom)
    if (std::string Name = displayName(*Link->Body); Names.empty() || Names.back() != Name)
      Names.push_back(Name);
  return " It is reached from the request through " + join(reverse(Names), " -> ") + ".";
}

/// Whether each request gets to an instruction, provided that its loops run at all.
bool isSurelyReached(const Program &P, const Clone &C, const Instruction &I, Optimizer &Opt) {
  const BasicBlock *Block = I.getParent();
  const auto &After = Opt.get<PostDominatorTreeAnalysis>(*C.Body);
  for (const Loop *L = Opt.get<LoopAnalysis>(*C.Body).getLoopFor(Block); L;
       L = L->getParentLoop()) {
    if (!After.dominates(Block, L->getHeader()) || !L->getLoopPredecessor())
      return false;
    Block =
        L->getLoopGuardBranch() ? L->getLoopGuardBranch()->getParent() : L->getLoopPredecessor();
  }
  if (!After.dominates(Block, &C.Body->getEntryBlock()))
    return false;
  if (!C.ReachedFrom)
    return count_if(P.clones(), [](const Clone &Root) { return !Root.ReachedFrom; }) == 1;
  return any_of(C.Body->users(), [&](const User *Call) {
    return cast<Instruction>(Call)->getFunction() == C.ReachedFrom->Body &&
           isSurelyReached(P, *C.ReachedFrom, *cast<Instruction>(Call), Opt);
  });
}

void refuse(const Program &P, Instruction &I, const Twine &Why, bool CarriesReals, Optimizer &Opt) {
  const Clone &C = *P.cloneWithBody(I.getFunction());
  std::string Message = (Why + describeCallChain(C)).str();
  if (CarriesReals && isSurelyReached(P, C, I, Opt))
    reportError(I, Message);
  else if (CarriesReals)
    reportWarning(I, Message + " The program will stop if it gets there.");
  emitStop(I, Message);
}

bool takesPointers(const CallBase &Call) {
  return any_of(Call.args(), [](const Value *V) { return V->getType()->isPtrOrPtrVectorTy(); });
}

/// Whether an intrinsic or a piece of assembly may load or store reals behind the engine's back.
bool hidesAccesses(const CallBase &Call) {
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return isa<CallBrInst>(Call) ||
           (takesPointers(Call) && !StringRef(Assembly->getAsmString()).trim().empty() &&
            !StringRef(Assembly->getAsmString()).trim().starts_with("prefetch"));
  const auto &I = cast<IntrinsicInst>(Call);
  StringRef Name = I.getCalledFunction()->getName();
  return takesPointers(I) && I.mayReadOrWriteMemory() && !isa<MemIntrinsic>(I) &&
         !I.isAssumeLikeIntrinsic() && I.getIntrinsicID() != Intrinsic::prefetch &&
         I.getIntrinsicID() != Intrinsic::stackrestore && !Name.ends_with("mxcsr");
}

std::string describeOpaque(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return "cannot differentiate arithmetic in half or quadruple precision. Use float, double or "
           "long double.";
  if (Call->isInlineAsm())
    return ("cannot differentiate inline assembly. Write it in plain code, or put it in a function "
            "and " +
            WriteARule + ".")
        .str();
  StringRef Name = Call->getCalledOperand()->getName();
  return ("cannot differentiate the intrinsic '" + Name +
          "'. Write it in plain code, or put it in a function and " + WriteARule + ".")
      .str();
}

bool isMissing(const Program &P, const CallBase &Call) {
  return Call.getCalledFunction() && !isa<IntrinsicInst>(Call) && !P.cloneCalledBy(Call) &&
         !P.ruleFor(Call) && !isMathCall(Call);
}

/// Empty for a call that the engine can take.
std::string reasonToRefuse(const Program &P, const CallBase &Call,
                           const MissingFunctions &Missing) {
  if (P.cloneCalledBy(Call))
    return "";
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (std::optional<CallRule> Rule = P.ruleFor(Call))
    return Rule->Refusal.empty()
               ? ""
               : "cannot differentiate '" + displayName(*Callee) + "': " + Rule->Refusal;
  if (isMathCall(Call))
    return "";
  if (Call.isInlineAsm() || isa<IntrinsicInst>(Call))
    return hidesAccesses(Call) ? describeOpaque(Call) : "";
  if (!Callee)
    return "cannot differentiate a call of a fixed address. Call a function by its name.";
  if (!Call.getCalledFunction())
    return "the call of '" + displayName(*Callee) +
           "' does not match its definition. Declare it as it is defined.";
  return Missing.explain(Call);
}

MissingFunctions findMissingFunctions(Program &P) {
  SmallVector<CallBase *> Calls;
  for (Clone &C : P.clones())
    for (Instruction &I : instructions(*C.Body))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && isMissing(P, *Call))
        Calls.push_back(Call);
  return MissingFunctions(Calls);
}

bool mapsRealsToReals(const CallBase &Call) {
  return Call.getType()->isFPOrFPVectorTy() && !Call.use_empty() &&
         any_of(Call.args(), [](const Value *Argument) {
           return Argument->getType()->isFPOrFPVectorTy() && !isa<Constant>(Argument);
         });
}

} // namespace

void refuseUnknownCalls(Program &P, Optimizer &Opt) {
  MissingFunctions Missing = findMissingFunctions(P);
  Missing.list();
  SmallVector<WeakVH> Refused;
  for (Clone &C : P.clones())
    for (Instruction &I : instructions(*C.Body))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (std::string Why = reasonToRefuse(P, *Call, Missing); !Why.empty()) {
          refuse(P, I, Why, mapsRealsToReals(*Call), Opt);
          Refused.push_back(&I);
        }
  for (Value *Call : Refused)
    if (Call)
      changeToUnreachable(cast<Instruction>(Call));
  for (Clone &C : P.clones()) {
    removeUnreachableBlocks(*C.Body);
    Opt.forget(*C.Body);
  }
}

void refuseOpaqueInstructions(Program &P, const Linearization &Terms, const Activity &Active,
                              Optimizer &Opt) {
  for (Instruction *I : Terms.opaque())
    if (Active.wouldBeActive(*I))
      refuse(P, *I, describeOpaque(*I), /*CarriesReals=*/true, Opt);
}

} // namespace ebb
