//===- Program.cpp - The models of one mode -------------------------------===//

#include "core/Program.h"

#include "core/Runtime.h"
#include "core/rules/Math.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

Model &Program::add(Function &Body) {
  return *(ByBody[&Body] = &Models.emplace_back(Model{.Body = &Body}));
}

void Program::eraseIf(function_ref<bool(const Model &)> Unwanted) {
  for (Model &Each : Models)
    if (Unwanted(Each))
      Each.Body->dropAllReferences();
  Models.remove_if([&](Model &Each) {
    if (!Unwanted(Each))
      return false;
    ByBody.erase(Each.Body);
    Each.Body->eraseFromParent();
    return true;
  });
}

Model *Program::modelCalledBy(const CallBase &Call) const {
  return modelWithBody(Call.getCalledOperand());
}

std::optional<CallRule> Program::ruleFor(const CallBase &Call) const {
  if (!Call.getCalledFunction() || modelCalledBy(Call))
    return std::nullopt;
  if (std::optional<RuntimeFunction> Own = runtimeCallee(Call); Own && !isMathCall(Call))
    return CallRule::swapFor("", /*HasReverse=*/Own == RuntimeFunction::call_);
  for (const auto &Handler : Handlers)
    if (std::optional<CallRule> Rule = Handler->rule(Call))
      return Rule;
  return std::nullopt;
}

void Program::findPlanes() {
  Planes = abi::DoublePlane;
  bool Computes = false;
  for (const Model &Each : Models)
    for (const Instruction &I : instructions(*Each.Body))
      if (std::optional<Plane> P = planeOf(I.getType())) {
        Planes |= *P;
        Computes |= isa<BinaryOperator, IntrinsicInst>(I);
      }
  // What only copies reals, and leaves the arithmetic to libraries, does not show their precision.
  if (!Computes)
    Planes = PlaneSet::all();
}

} // namespace ebb
