//===- PassiveTests.h - Short cuts that have no slope to lose -------------===//
//
// Most tests for zero are of a mask, or of a parameter that switches a term off. No input leads to
// those, and a long way would only cost time, and its loop the fast version. That cannot be known
// until the handlers have lowered their calls. So each long way is put behind a question, which is
// answered then.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHORTCUTS_PASSIVETESTS_H
#define EBB_CORE_SHORTCUTS_PASSIVETESTS_H

#include "llvm/IR/IRBuilder.h"

namespace ebb {

class Optimizer;
class Program;

/// Asks whether none of these reals has a derivative.
llvm::Value *emitArePassive(llvm::IRBuilderBase &B, llvm::ArrayRef<llvm::Value *> Reals);

/// Answers all those questions, and removes the long ways that are never taken.
void dropNeedlessLongWays(Program &P, Optimizer &Opt);

} // namespace ebb

#endif
