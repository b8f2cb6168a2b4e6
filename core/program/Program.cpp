//===- Program.cpp - The clones of one mode -------------------------------===//

#include "core/program/Program.h"

#include "core/support/Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

Clone &Program::add(Function &Body) {
  assert(!cloneWithBody(&Body) && "a function is the body of one clone");
  return *(ByBody[&Body] = &Clones.emplace_back(Clone{.Body = &Body}));
}

void Program::eraseIf(function_ref<bool(const Clone &)> Unwanted) {
  for (Clone &Each : Clones)
    if (Unwanted(Each))
      Each.Body->dropAllReferences();
  Clones.remove_if([&](Clone &Each) {
    if (!Unwanted(Each))
      return false;
    ByBody.erase(Each.Body);
    Each.Body->eraseFromParent();
    return true;
  });
}

Clone *Program::cloneCalledBy(const CallBase &Call) const {
  return cloneWithBody(Call.getCalledOperand());
}

std::optional<CallRule> Program::ruleFor(const CallBase &Call) const {
  if (!Call.getCalledFunction() || cloneCalledBy(Call))
    return std::nullopt;
  // What extends libm is differentiated like it, by a row in rules/Math.cpp.
  if (std::optional<RuntimeFunction> Own = runtimeCallee(Call);
      Own && Own != RuntimeFunction::digamma_ && Own != RuntimeFunction::lower_power_)
    return CallRule::swapFor("", /*HasReverse=*/Own == RuntimeFunction::call_);
  for (const auto &Handler : Handlers)
    if (std::optional<CallRule> Rule = Handler->rule(Call))
      return Rule;
  return std::nullopt;
}

void Program::findPlanes() {
  Planes = abi::DoublePlane;
  bool Computes = false;
  for (const Clone &Each : Clones)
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
