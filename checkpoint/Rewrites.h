//===- Rewrites.h - The parts of the checkpoint handler -------------------===//

#ifndef EBB_CHECKPOINT_REWRITES_H
#define EBB_CHECKPOINT_REWRITES_H

#include "core/LoopAnalyses.h"
#include "runtime/checkpoint/abi.h"

#include "llvm/IR/IRBuilder.h"

namespace ebb::checkpoint {

/// The functions of runtime/checkpoint/abi.def.
enum class Routine {
#define EBB_CHECKPOINT_FUNCTION(Result, Name, Parameters, HasReverse) Name##_,
#include "runtime/checkpoint/abi.def"
};

llvm::FunctionCallee declare(llvm::Module &M, Routine Which);
llvm::CallInst *emitCall(llvm::IRBuilderBase &B, Routine Which,
                         llvm::ArrayRef<llvm::Value *> Arguments = {});

/// Which marker an instruction calls, if any.
abi::Marker markerOf(const llvm::Instruction &I);

/// Replaces each marked loop by a call of the runtime. Returns whether there was one.
bool outlineMarkedLoops(llvm::Function &F);

/// Gives stack objects storage that outlasts their frame.
enum class Objects { Dynamic, All };
void moveToHeap(llvm::Function &F, Objects Which);

/// Announces each of the program's writes to the runtime before it happens.
void trackWrites(llvm::Function &F);

} // namespace ebb::checkpoint

#endif
