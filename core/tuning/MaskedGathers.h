//===- MaskedGathers.h - Indexed reads under a branch ---------------------===//
//
// A loop over pairs reads `charge[j]`, and in reverse the adjoint of `force[j]`, only within the
// cut-off. A vector loop would have to branch for each lane, since the other addresses may be
// invalid. So the idle lanes read zeros from elsewhere, and the loads move above their branch.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_MASKEDGATHERS_H
#define EBB_CORE_TUNING_MASKEDGATHERS_H

namespace llvm {
class AAResults;
class DominatorTree;
class Function;
class Loop;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// Before the vectoriser, for an innermost loop.
void unmaskGathers(llvm::Loop &L, llvm::LoopInfo &Loops, llvm::DominatorTree &Dominators,
                   llvm::AAResults &Aliases, llvm::ScalarEvolution &Evolution);

/// After the vectoriser: where all busy lanes read one address, the idle ones do so too.
void mergeUniformGathers(llvm::Function &F);

} // namespace ebb

#endif
