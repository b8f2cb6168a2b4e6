//===- ControlFlow.h - Flow that can be walked backwards ------------------===//
//
// The reverse sweep starts where a function has returned, and counts each loop down. So it needs
// one exit, and loops with one way in and one way round. Each later phase relies on that form, and
// restores it if it changes the flow.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_CONTROLFLOW_H
#define EBB_CORE_NORMALIZE_CONTROLFLOW_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Loop;
class ReturnInst;
} // namespace llvm

namespace ebb {

class Optimizer;
class Program;

/// Gives each clone at most one return, natural loops in LCSSA form, and a block of its own after
/// each invoke. In reverse mode, an exception that some clone catches also passes through the
/// return's block on its way out, so that the reverse sweep has one place to start.
void normalizeControlFlow(Program &P, Optimizer &Opt);

/// The function's one return, if it has any.
llvm::ReturnInst *findReturn(llvm::Function &F);

/// The first place at which an instruction's value can be used.
llvm::Instruction *placeAfter(llvm::Instruction &I);

/// Has a conditional branch always go its other way.
void cutEdge(llvm::BasicBlock &From, llvm::BasicBlock &To);

bool readsReals(const llvm::Loop &L);

/// Copies a loop behind a new preheader, which nothing leads to yet, and returns that.
llvm::BasicBlock *copyLoop(llvm::Loop &TheLoop, llvm::ValueToValueMapTy &VMap,
                           llvm::StringRef Suffix);

/// The blocks from which a return can be reached. The others lead to an abort, or to an exception
/// that ends the request, so they are never reversed.
using BlockSet = llvm::SmallPtrSet<const llvm::BasicBlock *, 32>;
BlockSet findLiveBlocks(const llvm::Function &F);

/// The one edge on which a loop is left for a live block, or nulls.
std::pair<llvm::BasicBlock *, llvm::BasicBlock *> onlyLiveExit(const llvm::Loop &L,
                                                               const BlockSet &Live);

/// Whether an instruction that is no load or store leaves the program's memory alone.
bool isHarmless(const llvm::Instruction &I);

} // namespace ebb

#endif
