//===- StrictFloat.cpp - Arithmetic that heeds the rounding mode ----------===//
//
// With -frounding-math, -ftrapping-math or -ffp-model=strict, each operation on reals is a
// constrained intrinsic, which the optimiser may neither fold nor move. A clone gets the ordinary
// operation instead. If the program can change the modes or look at the flags, that operation is
// pinned in its place by volatile copies of its operands and its result.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "core/program/Calls.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {
namespace {

bool usesEnvironment(const Module &M) {
  return any_of(ArrayRef<StringRef>{"fesetround", "fesetenv", "fesetmode", "feupdateenv",
                                    "fetestexcept", "llvm.set.rounding", "llvm.x86.sse.ldmxcsr"},
                [&](StringRef Name) { return M.getFunction(Name); });
}

Value *emitPinned(IRBuilderBase &B, Value *V) {
  Value *Slot = createStackSlot(*B.GetInsertBlock()->getParent(), V->getType());
  B.CreateStore(V, Slot, /*isVolatile=*/true);
  return B.CreateLoad(V->getType(), Slot, /*isVolatile=*/true);
}

Value *emitInstruction(IRBuilderBase &B, unsigned Opcode, Type *Result,
                       ArrayRef<Value *> Operands) {
  return Instruction::isCast(Opcode)
             ? B.CreateCast(static_cast<Instruction::CastOps>(Opcode), Operands[0], Result)
             : B.CreateNAryOp(Opcode, Operands);
}

Value *emitOrdinary(IRBuilderBase &B, ConstrainedFPIntrinsic &Strict, ArrayRef<Value *> Operands) {
  if (auto *Comparison = dyn_cast<ConstrainedFPCmpIntrinsic>(&Strict))
    return B.CreateFCmp(Comparison->getPredicate(), Operands[0], Operands[1]);
  switch (Strict.getIntrinsicID()) {
#define CMP_INSTRUCTION(...)
#define INSTRUCTION(Name, Count, Rounds, Constrained)                                              \
  case Intrinsic::Constrained:                                                                     \
    return emitInstruction(B, Instruction::Name, Strict.getType(), Operands);
#define FUNCTION(Name, Count, Rounds, Constrained)                                                 \
  case Intrinsic::Constrained:                                                                     \
    return B.CreateIntrinsic(Strict.getType(), Intrinsic::Name, Operands);
#include "llvm/IR/ConstrainedOps.def"
  default:
    llvm_unreachable("not a constrained intrinsic");
  }
}

void relax(ConstrainedFPIntrinsic &Strict, bool Pins) {
  IRBuilder<> B(&Strict);
  SmallVector<Value *, 3> Operands;
  for (unsigned I = 0; I != Strict.getNonMetadataArgCount(); ++I)
    Operands.push_back(Pins ? emitPinned(B, Strict.getArgOperand(I)) : Strict.getArgOperand(I));
  Value *Result = emitOrdinary(B, Strict, Operands);
  Strict.replaceAllUsesWith(Pins ? emitPinned(B, Result) : Result);
  Strict.eraseFromParent();
}

class StrictFloat final : public CallHandler {
public:
  bool prepare(Function &Clone, Mode) override {
    if (!Clone.hasFnAttribute(Attribute::StrictFP))
      return false;
    Clone.removeFnAttr(Attribute::StrictFP);
    bool Pins = usesEnvironment(*Clone.getParent());
    for (CallBase *Call : callsIn(Clone))
      if (auto *Strict = dyn_cast<ConstrainedFPIntrinsic>(Call))
        relax(*Strict, Pins);
      else
        Call->removeFnAttr(Attribute::StrictFP);
    return true;
  }
};

} // namespace

std::unique_ptr<CallHandler> createStrictFloatHandler() { return std::make_unique<StrictFloat>(); }

} // namespace ebb
