// The functions of libomp that the runtime calls. It installs no header for the compiler's entry
// points. Every `int32_t thread` is libomp's global number of the calling thread.
#ifndef EBB_OMP_RUNTIME_LIBOMP_H
#define EBB_OMP_RUNTIME_LIBOMP_H

#include "omp/runtime/interface.h"

#include <cstddef>

namespace ebb::runtime::omp {

struct Location {
  int32_t reserved, flags, unused, sourceLength;
  const char *source;
};

extern "C" {

int32_t __kmpc_global_thread_num(Location *);
void __kmpc_push_num_threads(Location *, int32_t thread, int32_t count);
void __kmpc_fork_call(Location *, int32_t captures, RegionBody *, ...);
void __kmpc_serialized_parallel(Location *, int32_t thread);
void __kmpc_end_serialized_parallel(Location *, int32_t thread);
void *__kmpc_threadprivate_cached(Location *, int32_t thread, void *, size_t, void ***cache);

int32_t __kmpc_single(Location *, int32_t thread);
int32_t __kmpc_masked(Location *, int32_t thread, int32_t filter);
void __kmpc_critical_with_hint(Location *, int32_t thread, void *name, uint32_t hint);

int omp_get_thread_num();
int omp_get_num_threads();
int omp_get_team_size(int level);
int omp_get_ancestor_thread_num(int level);
int omp_get_max_threads();
void omp_set_num_threads(int);
int omp_get_nested();
void omp_set_nested(int);
void omp_get_schedule(int *kind, int *chunk);
void omp_set_schedule(int kind, int chunk);
int omp_get_dynamic();
void omp_set_dynamic(int);
int omp_in_parallel();
int omp_get_level();
int omp_get_active_level();
int omp_get_max_active_levels();
void omp_set_max_active_levels(int);
int omp_get_cancellation();
double omp_get_wtime();
}

/// Declares a function of libomp, and defines its twin, which a replay leaves out.
#define EBB_FIRST_RUN_ONLY(twin, function, parameters, arguments)                                  \
  void function parameters;                                                                        \
  void twin parameters {                                                                           \
    if (!replaying())                                                                              \
      function arguments;                                                                          \
  }
/// The same for an entry point that takes just a place and a thread.
#define EBB_ENDING(name)                                                                           \
  EBB_FIRST_RUN_ONLY(__ebb_kmpc_##name, __kmpc_##name, (Location * location, int32_t thread),      \
                     (location, thread))

} // namespace ebb::runtime::omp

#endif
