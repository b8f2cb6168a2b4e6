//===- ZeroLocals.cpp - gfortran's -finit-local-zero, for flang -----------===//
//
// Old programs count on local variables that start as zero, and flang has no option for that. So
// the launcher gives it this plugin, which clears each stack slot before any optimiser has run.
// Saved variables start as zero anyway.
//
//===----------------------------------------------------------------------===//

#include "core/support/LLVMVersions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace {

void clear(AllocaInst &Slot) {
  IRBuilder<> B(Slot.getNextNode());
  Type *Element = Slot.getAllocatedType();
  // A store keeps the type of a scalar in sight.
  if (!Slot.isArrayAllocation() && Element->isSingleValueType()) {
    B.CreateStore(Constant::getNullValue(Element), &Slot);
    return;
  }
  Value *Bytes = B.CreateMul(B.CreateZExtOrTrunc(Slot.getArraySize(), B.getInt64Ty()),
                             B.getInt64(Slot.getDataLayout().getTypeAllocSize(Element)));
  B.CreateMemSet(&Slot, B.getInt8(0), Bytes, Slot.getAlign());
}

struct ZeroLocalsPass : PassInfoMixin<ZeroLocalsPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (auto *Slot = dyn_cast<AllocaInst>(&I))
        clear(*Slot);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

void registerPass(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback([](ModulePassManager &Passes, OptimizationLevel) {
    Passes.addPass(createModuleToFunctionPassAdaptor(ZeroLocalsPass()));
  });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ebb-zero-locals", "", registerPass};
}
