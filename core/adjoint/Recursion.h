//===- Recursion.h - Room on the stack for recursive variants -------------===//
//
// The frames of generated code are larger than the primal's. So one function of each cycle of calls
// begins by testing the stack pointer, and if room is short, has the runtime call it again on a
// further stack (see runtime/shadow/stack_segments.h). Calls through the runtime are tested there.
//
// A small request has no handler of faults, so the runtime is also told before a large frame or an
// array of unknown length is made.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_RECURSION_H
#define EBB_CORE_ADJOINT_RECURSION_H

#include "core/adjoint/Variants.h"

namespace ebb {

/// Runs on the finished variants, so that a recursion that has become a loop pays nothing.
void guardRecursion(const Program &P, const VariantTable &Table);

} // namespace ebb

#endif
