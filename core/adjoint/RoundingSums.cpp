//===- RoundingSums.cpp - Each line's share of the rounding error ---------===//

#include "core/adjoint/RoundingSums.h"

#include "core/rules/Linearization.h"
#include "core/support/Diagnostics.h"
#include "core/support/Runtime.h"

using namespace llvm;

namespace ebb {

void RoundingSums::add(const Instruction &I, Guarded Adjoint) {
  Value *Bound = Values.get(Terms.roundingOf(I));
  if (!Bound || !planeOf(Adjoint.Sum->getType()))
    return;
  Value *Weight =
      B.CreateUnaryIntrinsic(Intrinsic::fabs, B.CreateFPCast(Adjoint.resolve(B), Bound->getType()));
  // A zero on either side annihilates an infinity on the other.
  Value *Zero = Constant::getNullValue(Bound->getType());
  Value *Share =
      B.CreateSelect(B.CreateOr(B.CreateFCmpOEQ(Weight, Zero), B.CreateFCmpOEQ(Bound, Zero)), Zero,
                     B.CreateFMul(Weight, Bound));
  AllocaInst *&Sum = ByPlace[describePlace(I)];
  if (!Sum)
    Sum = Values.createVariable(B.getDoubleTy());
  Value *Earlier = B.CreateLoad(B.getDoubleTy(), Sum);
  B.CreateStore(Share->getType()->isVectorTy() ? B.CreateFAddReduce(Earlier, Share)
                                               : B.CreateFAdd(Earlier, Share),
                Sum);
}

void RoundingSums::report(Function &Reverse) {
  for (BasicBlock &Block : Reverse)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      for (const auto &[Place, Sum] : ByPlace) {
        B.SetInsertPoint(Return);
        emitRuntimeCall(B, RuntimeFunction::add_rounding_,
                        {B.CreateGlobalString(Place), B.CreateLoad(B.getDoubleTy(), Sum)});
      }
}

} // namespace ebb
