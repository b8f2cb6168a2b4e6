//===- Kernel.h - Objectives that need no mirror --------------------------===//
//
// For a small objective, setting up and cleaning the mirror costs more than the derivative. Such a
// kernel gets a second reverse variant, for direct accumulation into the caller's arrays. It keeps
// its usual variants too.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PLAN_KERNEL_H
#define EBB_CORE_PLAN_KERNEL_H

#include "core/plan/Plan.h"

namespace ebb {

/// Whether a clone is an objective that calls nothing, reads a bounded number of reals, and writes
/// only its local objects. Its reverse can then add to the caller's own arrays in place of the
/// mirror, and a gradient costs no system call.
bool isSmallKernel(const Plan &ThePlan, const ReverseContext &Context);

} // namespace ebb

#endif
