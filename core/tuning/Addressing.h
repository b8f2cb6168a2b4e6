//===- Addressing.h - Few registers for many addresses --------------------===//
//
// The derivative of a wide stencil makes hundreds of accesses in each iteration. LLVM's strength
// reduction searches long for the best registers for those, and then settles for a pointer to each
// access, which it steps on in memory. But neighbours in a row differ only by a constant, and all
// rows move in step. So each address becomes
//
//   the start of its row  +  an offset that all rows of that stride share  +  a constant
//
// which is one operand of an x86 instruction. Strength reduction is also kept from fallbacks and
// from loops that make a call in each iteration, where its search would only slow the link.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_ADDRESSING_H
#define EBB_CORE_TUNING_ADDRESSING_H

#include "llvm/IR/PassManager.h"

namespace ebb {

/// For the loops of generated code. No analysis can follow their addresses afterwards, so
/// it comes last.
struct ShareAddressesPass : llvm::PassInfoMixin<ShareAddressesPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
};

} // namespace ebb

#endif
