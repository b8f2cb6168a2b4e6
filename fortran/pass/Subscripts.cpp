//===- Subscripts.cpp - Subscripts do not overflow ------------------------===//
//
// flang 19 lets the `i + 1` of `u(i + 1)` wrap, so LLVM cannot tell that it is the neighbour of
// `u(i)`. This marks the arithmetic of subscripts as the standard has it, in a module as flang
// emits it. All other integer arithmetic still wraps.
//
//===----------------------------------------------------------------------===//

#include "fortran/pass/FortranHandler.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ebb::fortran {

static bool forbidOverflow(Value *V) {
  auto *Operation = dyn_cast<BinaryOperator>(V);
  if (!Operation || !Operation->hasOneUse() ||
      !is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul}, Operation->getOpcode()))
    return false;
  Operation->setHasNoSignedWrap();
  for (Value *Operand : Operation->operands())
    forbidOverflow(Operand);
  return true;
}

/// flang widens a subscript and subtracts the lower bound. Only its own arithmetic has `nsw`.
static bool isSubscript(const Instruction &I) {
  return isa<SExtInst>(I) && !I.use_empty() && all_of(I.users(), [](const User *U) {
           const auto *Offset = dyn_cast<BinaryOperator>(U);
           return Offset && Offset->getOpcode() == Instruction::Sub && Offset->hasNoSignedWrap();
         });
}

bool forbidOverflowInSubscripts(Module &M) {
  bool Changed = false;
  if (M.getSourceFileName() == "FIRModule")
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        Changed |= isSubscript(I) && forbidOverflow(I.getOperand(0));
  return Changed;
}

} // namespace ebb::fortran
