//===- PassiveOperands.h - A kernel's clones for operands that are passive ===//
//
// One matrix kernel may multiply a field by a fixed operator from the left in one call, and from
// the right in the next. Taken together, both its operands are active, so it would tape each for
// the sake of the other's adjoint. Such a kernel gets a clone for each choice of passive operands,
// and so do the wrappers that hand them on.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_MEMORY_PASSIVEOPERANDS_H
#define EBB_CORE_MEMORY_PASSIVEOPERANDS_H

namespace ebb {

class Optimizer;
class PointsTo;
class Program;

/// The loads must have their facts. The analysis is of no further use afterwards.
void cloneForPassiveOperands(Program &P, PointsTo &Solved, Optimizer &Opt);

} // namespace ebb

#endif
