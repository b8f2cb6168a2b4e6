// Operations on the derivatives of untyped memory, in every plane in use. All addresses are primal.
#ifndef EBB_RUNTIME_SHADOW_DERIVATIVES_H
#define EBB_RUNTIME_SHADOW_DERIVATIVES_H

#include "runtime/tape/request.h"

namespace ebb::runtime {

/// The current sweep's plane for a channel (see abi::ThreadState).
Plane planeAt(int channel);

void clearDerivatives(const void *memory, size_t bytes);

/// Adds one array of reals to another. Neither need be aligned.
void addReals(size_t realSize, char *to, const char *from, size_t bytes);

/// Adds adjoints from a buffer to the plane's mirror of `primal`, safely even if other threads add
/// to it too. The reals of the buffer start at its first byte.
void addAdjoints(Plane plane, const void *primal, const void *adjoints, size_t bytes);

/// The same for bytes that are no whole reals. Stops the program unless their place is still zero.
void movePieces(Plane plane, const char *primal, const char *adjoints, size_t bytes);

/// Whether all reals with adjoints are aligned, and no other thread adds to them.
bool adjointsArePlain();

/// Forgets and returns the address and size of each misaligned real that starts in a range and has
/// an adjoint.
std::vector<std::pair<intptr_t, size_t>> takeMisaligned(const void *memory, size_t bytes);

/// Tell the current sweep of a write that generated code did not see: these bytes now depend on no
/// input, or they are a copy of others. When taping, both record an action.
void noteOverwritten(const void *memory, size_t bytes);
void noteMoved(const void *to, const void *from, size_t bytes);

} // namespace ebb::runtime

#endif
