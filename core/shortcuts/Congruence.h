//===- Congruence.h - Choices that always give the same number ------------===//

#ifndef EBB_CORE_SHORTCUTS_CONGRUENCE_H
#define EBB_CORE_SHORTCUTS_CONGRUENCE_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

/// The optimiser may give one variable several cycles of phis and selects, and GVN cannot merge
/// cycles. A long way that adds zero to one of them would then seem to overwrite the others.
void mergeCongruentChoices(llvm::Function &F);

} // namespace ebb

#endif
