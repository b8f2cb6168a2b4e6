// The runtime functions that the OpenMP handler inserts. The plugin takes their types from here.
// The functions that it swaps in have the types of those that they replace
// (omp/pass/OpenMP.cpp).
#ifndef EBB_OMP_RUNTIME_INTERFACE_H
#define EBB_OMP_RUNTIME_INTERFACE_H

#include <cstdint>

namespace ebb::runtime::omp {

/// libomp's description of a place in the source.
struct Location;

/// The body of a parallel region. It takes libomp's two thread numbers and the captured variables.
using RegionBody = void(int32_t *, int32_t *, void *);

/// Combines the private copies of a reduction in the second list into those in the first.
using Combiner = void(void *, void *);

} // namespace ebb::runtime::omp

extern "C" {

/// Runs a region, on one thread if `parallel` is zero. `hasTasks` tells whether the program makes
/// explicit tasks anywhere.
void __ebb_omp_fork(ebb::runtime::omp::Location *, ebb::runtime::omp::RegionBody *body,
                    void *captures, int32_t parallel, int32_t hasTasks);

/// Runs a `teams` region.
void __ebb_omp_fork_teams(ebb::runtime::omp::Location *, ebb::runtime::omp::RegionBody *body,
                          void *captures);

/// How many iterations to run next, when `left` are left of a thread's share (omp/pass/Pieces.cpp).
uint64_t __ebb_omp_next_piece(uint64_t share, uint64_t left, uint64_t shortest);

/// Combines the private copies of all threads into those of thread 0, for which it returns true.
/// The others wait at a barrier if told to, which thread 0 is still to come to.
int32_t __ebb_omp_reduce(void *copies, ebb::runtime::omp::Combiner *combine, int32_t withBarrier);

/// Bracket an atomic access.
void __ebb_omp_begin_atomic(const void *address);
void __ebb_omp_end_atomic();

/// Orders this point among all others with the same key. That of flushes is null.
void __ebb_omp_fence(const void *key);

/// Follows a plain read by which a thread waits for another, in a loop that `flushes` or does not.
void __ebb_omp_note_poll(const char *place, int32_t flushes);
}

#endif
