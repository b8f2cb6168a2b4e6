// Where the constants of the program lie. The compiler may put a constant's value in the place of a
// read, which then has no derivative, so a constant cannot be an input.
#ifndef EBB_RUNTIME_SUPPORT_READ_ONLY_H
#define EBB_RUNTIME_SUPPORT_READ_ONLY_H

#include "runtime/support/mappings.h"

namespace ebb::runtime {

/// Of the executable or library that holds an address.
Range readOnlyDataAround(const void *address);

/// Of the executable or library that this runtime is linked into.
extern const Range readOnlyData;

} // namespace ebb::runtime

#endif
