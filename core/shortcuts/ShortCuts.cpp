//===- ShortCuts.cpp - Slopes that a short cut would lose -----------------===//

#include "core/shortcuts/ShortCuts.h"

#include "core/normalize/Comparisons.h"
#include "core/program/Calls.h"
#include "core/program/Program.h"
#include "core/rules/Math.h"
#include "core/shortcuts/Guards.h"
#include "core/shortcuts/PassiveTests.h"
#include "core/shortcuts/Proof.h"
#include "core/shortcuts/Search.h"
#include "core/support/Diagnostics.h"
#include "core/support/Optimizer.h"
#include "core/support/Runtime.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {
namespace {

/// A short cut on the way to having its long way taken.
struct Rewrite : ShortCut {
  /// At run time: some reason applies that is not proven, so the short way it must be.
  Value *MustStay = nullptr;
  ScratchFunction LongWay = {};
  SmallVector<Value *> Arguments = {};
  CallInst *Call = nullptr;
  /// This is reached when the long way has given up.
  Instruction *GivenUp = nullptr;
};

Value *emitMustStay(IRBuilderBase &B, const ShortCut &Cut) {
  Value *Any = B.getFalse();
  for (auto [Each, Proven] : zip(Cut.Reasons, Cut.Proven)) {
    Value *Applies = Each.emitApplies(B);
    if (Proven)
      Applies = B.CreateAnd(Applies, B.CreateNot(Each.emitEqualitiesHold(B)));
    Any = B.CreateOr(Applies, Any);
  }
  return Any;
}

/// Until all long ways have been copied, a branch's condition is a call of this with two
/// conditions: its own, and the one that it has within a long way, which guards it already.
constexpr StringLiteral PendingName = "ebb.pending_choice";

void settlePendingChoices(Function &F, bool WithinLongWay) {
  for (CallBase *Call : callsIn(F))
    if (Call->getCalledOperand()->getName() == PendingName) {
      Call->replaceAllUsesWith(Call->getArgOperand(WithinLongWay));
      Call->eraseFromParent();
    }
}

/// A select has computed both ways already, so it only has to pick the long one if that is a
/// number.
void redirect(Rewrite &Cut) {
  IRBuilder<> B(Cut.Choice);
  Value *Condition = conditionOf(*Cut.Choice), *Short = Cut.MustStay = emitMustStay(B, Cut);
  if (auto *Select = dyn_cast<SelectInst>(Cut.Choice)) {
    Value *Differ =
        B.CreateFreeze(B.CreateFCmpUNE(Select->getTrueValue(), Select->getFalseValue()));
    Value *WasShort = Cut.ShortWhen ? Condition : B.CreateNot(Condition);
    Short = B.CreateOr(Short, B.CreateAnd(WasShort, Differ));
    return Select->setCondition(Cut.ShortWhen ? Short : B.CreateNot(Short));
  }
  FunctionCallee Pending = Cut.Choice->getModule()->getOrInsertFunction(
      PendingName, B.getInt1Ty(), B.getInt1Ty(), B.getInt1Ty());
  CallInst *Both = B.CreateCall(Pending, {Condition, Cut.ShortWhen ? Short : B.CreateNot(Short)});
  makePure(*Both);
  cast<BranchInst>(Cut.Choice)->setCondition(Both);
}

void copyLongWay(Rewrite &Cut, const Program &P, Optimizer &Opt) {
  WayCopier Copier(*Cut.Between, Cut.Premises, P, Opt);
  ScratchFunction Short = Copier.copy(Cut.ShortWhen), Long = Copier.copy(!Cut.ShortWhen);
  if (Long)
    settlePendingChoices(*Long, /*WithinLongWay=*/true);
  if (!Short || !Long || !guardLongWay(*Long, any_of(instructions(*Short), writesOutside), Opt))
    return Cut.Proven.assign(Cut.Proven.size(), false);
  hideComparisons(*Long);
  Opt.simplify(*Long);
  Cut.LongWay = std::move(Long);
  Cut.Arguments.assign(Copier.arguments().begin(), Copier.arguments().end());
}

/// Puts a call of the long way on the edge to the short one.
void connect(Rewrite &Cut) {
  assert(Cut.MustStay && Cut.Between->Join && "only a redirected branch has a long way to call");
  BasicBlock *From = Cut.Choice->getParent(), *Short = Cut.Choice->getSuccessor(!Cut.ShortWhen);
  auto NewBlock = [&] { return BasicBlock::Create(From->getContext(), "", Cut.In->Body, Short); };
  BasicBlock *Test = NewBlock(), *Try = NewBlock(), *Back = NewBlock(), *Stay = NewBlock();
  Cut.Choice->setSuccessor(!Cut.ShortWhen, Test);
  Short->replacePhiUsesWith(From, Stay);
  IRBuilder<> B(Test);
  SmallVector<Value *> Compared;
  for (const Equality &Each : Cut.Premises)
    Compared.append({Each.Variable, Each.Special});
  B.CreateCondBr(B.CreateOr(Cut.MustStay, emitArePassive(B, Compared)), Stay, Try);
  Cut.GivenUp = IRBuilder<>(Back).CreateBr(Stay);
  IRBuilder<>(Stay).CreateBr(Short);
  B.SetInsertPoint(Try);
  B.SetCurrentDebugLocation(Cut.Choice->getDebugLoc());
  // The inliner ties the way's own locations to that of its call, so there must be one.
  if (DISubprogram *Caller = Cut.In->Body->getSubprogram(); Caller && !Cut.Choice->getDebugLoc())
    B.SetCurrentDebugLocation(DILocation::get(B.getContext(), 0, 0, Caller));
  Cut.LongWay->setDoesNotThrow();
  CallInst *Results = Cut.Call = B.CreateCall(Cut.LongWay.get(), Cut.Arguments);
  unsigned Field = 0;
  for (PHINode &Phi : Cut.Between->Join->phis())
    Phi.addIncoming(B.CreateExtractValue(Results, ++Field), Try);
  B.CreateCondBr(B.CreateExtractValue(Results, 0), Cut.Between->Join, Back);
}

/// Plain arithmetic goes back into its caller, whose loops it then does not hold up.
void adopt(Rewrite &Cut, Program &P) {
  if (none_of(instructions(*Cut.LongWay),
              [](Instruction &I) { return I.mayReadOrWriteMemory(); })) {
    InlineFunctionInfo Info;
    InlineFunction(*Cut.Call, Info);
    return Cut.LongWay.reset();
  }
  Clone &Way = P.add(*Cut.LongWay.release());
  Way.Concurrent = Cut.In->Concurrent;
  Way.ReachedFrom = Cut.In;
  Cut.In->Callees.insert(&Way);
}

/// Lets the runtime see whether the two sides of an equality that holds have different tangents.
void reportWhenTaken(const ShortCut &Cut, const Reason &Why, Instruction &Before) {
  IRBuilder<> B(&*Cut.In->Body->getEntryBlock().begin());
  Value *Gap = B.CreateAlloca(B.getDoubleTy());
  B.SetInsertPoint(&Before);
  Value *Taken = B.CreateAnd(Why.emitApplies(B), Why.emitEqualitiesHold(B));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Taken, &Before, /*Unreachable=*/false));
  for (const Equality &Each : Why.Equalities) {
    B.CreateStore(B.CreateFPCast(B.CreateFSub(Each.Variable, Each.Special), B.getDoubleTy()), Gap);
    emitRuntimeCall(B, RuntimeFunction::note_short_cut_,
                    {B.CreateGlobalString(describePlace(*Cut.Choice)), Gap});
  }
}

} // namespace

void takeLongWays(Program &P, Optimizer &Opt) {
  SetVector<Function *> Pinned, Changed;
  for (const Clone &C : P.clones())
    if (hasPinnedEqualities(*C.Body))
      Pinned.insert(C.Body);
  SmallVector<Rewrite, 0> Cuts;
  for (ShortCut &Found : findAndProveShortCuts(P, Opt))
    Cuts.push_back({std::move(Found)});
  // Each step reads code that the next one changes, in callees too.
  for (Rewrite &Cut : Cuts)
    if (Cut.isProven())
      redirect(Cut);
  for (Rewrite &Cut : Cuts)
    if (Cut.isProven() && Cut.Between->Join)
      copyLongWay(Cut, P, Opt);
  for (Rewrite &Cut : Cuts) {
    if (Cut.LongWay)
      connect(Cut);
    if (Cut.isProven())
      Changed.insert(Cut.In->Body);
  }
  for (Rewrite &Cut : Cuts) {
    for (auto [Why, Proven] : zip(Cut.Reasons, Cut.Proven))
      if (Instruction *Lost = Proven ? Cut.GivenUp : Cut.Choice;
          Lost && !Why.Equalities.empty() && P.mode().NamesShortCuts)
        reportWhenTaken(Cut, Why, *Lost);
    if (Cut.LongWay)
      adopt(Cut, P);
  }
  for (Function *F : Changed) {
    settlePendingChoices(*F, /*WithinLongWay=*/false);
    hideComparisons(*F);
    Opt.simplify(*F);
  }
  for (Function *F : Pinned)
    if (!Changed.contains(F))
      Opt.unswitch(*F);
}

} // namespace ebb
