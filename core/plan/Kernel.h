//===- Kernel.h - Objectives that need no mirror --------------------------===//

#ifndef EBB_CORE_PLAN_KERNEL_H
#define EBB_CORE_PLAN_KERNEL_H

#include "core/plan/Plan.h"

namespace ebb {

/// Whether a model is an objective that calls nothing, reads a bounded number of reals, and writes
/// only its local objects. Its reverse can then add to the caller's own arrays in place of the
/// mirror, and a gradient costs no system call.
bool isSmallKernel(const Plan &ThePlan, const ReverseContext &Context);

} // namespace ebb

#endif
