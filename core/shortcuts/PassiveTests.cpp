//===- PassiveTests.cpp - Short cuts that have no slope to lose -----------===//

#include "core/shortcuts/PassiveTests.h"

#include "core/memory/Facts.h"
#include "core/program/Program.h"
#include "core/rules/Math.h"
#include "core/support/Optimizer.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {

static constexpr StringLiteral QuestionName = "ebb.are_passive";

Value *emitArePassive(IRBuilderBase &B, ArrayRef<Value *> Reals) {
  FunctionCallee Question = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      QuestionName, FunctionType::get(B.getInt1Ty(), /*isVarArg=*/true));
  cast<Function>(Question.getCallee())->setSpeculatable();
  CallInst *Call = B.CreateCall(Question, Reals);
  makePure(*Call);
  return Call;
}

void dropNeedlessLongWays(Program &P, Optimizer &Opt) {
  Function *Question = P.module().getFunction(QuestionName);
  if (!Question)
    return;
  auto Calls = map_to_vector(Question->users(), [](User *U) { return cast<CallInst>(U); });
  SmallVector<bool> Answers = haveOnlyPassiveArguments(P, Calls);
  SmallSetVector<Function *, 8> Changed;
  for (auto [Call, ArePassive] : zip_equal(Calls, Answers)) {
    Changed.insert(Call->getFunction());
    replaceAndRecursivelySimplify(Call, ConstantInt::getBool(Call->getType(), ArePassive));
  }
  Question->eraseFromParent();
  for (Function *F : Changed)
    removeUnreachableBlocks(*F);
  DenseSet<const Clone *> Dropped;
  for (const Clone &C : P.clones()) {
    Opt.forget(*C.Body);
    if (!C.EntryOf && C.Callees.empty() && C.Body->use_empty())
      Dropped.insert(&C);
  }
  for (Clone &C : P.clones())
    C.Callees.remove_if([&](const Clone *Callee) { return Dropped.contains(Callee); });
  P.eraseIf([&](const Clone &C) { return Dropped.contains(&C); });
}

} // namespace ebb
