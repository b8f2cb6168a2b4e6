//===- Speculation.h - Loading all that an index may choose ---------------===//
//
// An upwind scheme reads `u[flux > 0 ? i : i + 1]`. As it stands that is a gather, whose adjoint is
// a scatter. The versioned loop loads both neighbours in every iteration, and chooses between their
// values. It is then a stencil like any other, and both of its sweeps run in vectors. The same goes
// for a scheme that has a branch for each direction.
//
// The loop may thus read where the program does not. Its test makes sure that those addresses can
// be read, and that nothing in the nest writes to them.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_SPECULATION_H
#define EBB_CORE_VERSIONING_SPECULATION_H

#include "core/analysis/Footprint.h"

namespace ebb {

/// Rewrites each innermost loop in which reals choose an index or whether to load, if that leaves
/// it nothing but accesses that move in even steps.
void assumeChoicesReadable(llvm::Loop &TheLoop, const FootprintContext &Context,
                           Assumptions &Assumed);

} // namespace ebb

#endif
