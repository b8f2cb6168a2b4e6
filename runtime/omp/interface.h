// The runtime functions that the OpenMP handler inserts. The plugin takes their types from here.
// The functions that it swaps in have the types of those that they replace (omp/Functions.def).
#ifndef EBB_RUNTIME_OMP_INTERFACE_H
#define EBB_RUNTIME_OMP_INTERFACE_H

#include <cstdint>

namespace ebb::runtime::omp {

/// libomp's description of a place in the source.
struct Location;

/// The body of a parallel region. It takes libomp's two thread numbers and the captured variables.
using RegionBody = void(int32_t *, int32_t *, void *);

} // namespace ebb::runtime::omp

extern "C" {

/// Runs a region, on one thread if `parallel` is zero. `hasTasks` tells whether the program makes
/// explicit tasks anywhere.
void __ebb_omp_fork(ebb::runtime::omp::Location *, ebb::runtime::omp::RegionBody *body,
                    void *captures, int32_t parallel, int32_t hasTasks);

/// Bracket the compiler's code that combines a thread's private copies into the shared variables.
void __ebb_omp_begin_reduction();
void __ebb_omp_end_reduction(int32_t withBarrier);

/// Bracket an atomic access.
void __ebb_omp_begin_atomic(const void *address);
void __ebb_omp_end_atomic();

/// Orders this point among all others with the same key. That of flushes is null.
void __ebb_omp_fence(const void *key);

/// Follows a plain read by which a thread waits for another, in a loop that `flushes` or does not.
void __ebb_omp_note_poll(const char *place, int32_t flushes);
}

#endif
