//===- Rewrites.h - The parts of the checkpoint handler -------------------===//

#ifndef EBB_CHECKPOINT_REWRITES_H
#define EBB_CHECKPOINT_REWRITES_H

#include "runtime/checkpoint/abi.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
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

/// A function's loops, each with a preheader, one latch and exits of its own.
struct LoopAnalyses {
  explicit LoopAnalyses(llvm::Function &F);

  llvm::TargetLibraryInfoImpl Libraries;
  llvm::TargetLibraryInfo Library;
  llvm::AssumptionCache Assumptions;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::ScalarEvolution Evolution;
};

/// Replaces each marked loop by a call of the runtime. Returns whether there was one.
bool outlineMarkedLoops(llvm::Function &F);

/// Gives stack objects storage that outlasts their frame.
enum class Objects { Dynamic, All };
void moveToHeap(llvm::Function &F, Objects Which);

/// Announces each of the program's writes to the runtime before it happens.
void trackWrites(llvm::Function &F);

} // namespace ebb::checkpoint

#endif
