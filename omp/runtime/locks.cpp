// OpenMP's ways to exclude and order threads. libomp decides who goes first, and order.h records
// it.
#include "omp/runtime/libomp.h"
#include "omp/runtime/order.h"
#include "omp/runtime/team.h"

namespace ebb::runtime::omp {

/// The key of the `ordered` constructs of a team.
static const void *orderedKey() { return &Member::current().team; }

extern "C" {

/// Declares an entry point of libomp, and defines its twin, which acquires or releases a key. A
/// further parameter, of the type that is given last, is named `operand`.
#define EBB_CONSTRUCT(name, how, key, ...)                                                         \
  void __kmpc_##name(Location *, int32_t __VA_OPT__(, __VA_ARGS__));                               \
  void __ebb_kmpc_##name(Location *location, int32_t thread __VA_OPT__(, __VA_ARGS__ operand)) {   \
    how(key, [&] { __kmpc_##name(location, thread __VA_OPT__(, operand)); });                      \
  }

EBB_CONSTRUCT(critical, acquire, operand, void *)
EBB_CONSTRUCT(end_critical, release, operand, void *)
EBB_CONSTRUCT(ordered, acquire, orderedKey())
EBB_CONSTRUCT(end_ordered, release, orderedKey())
EBB_CONSTRUCT(doacross_wait, acquire, orderedKey(), const int64_t *)
EBB_CONSTRUCT(doacross_post, release, orderedKey(), const int64_t *)

void __ebb_kmpc_critical_with_hint(Location *location, int32_t thread, void *name, uint32_t hint) {
  acquire(name, [&] { __kmpc_critical_with_hint(location, thread, name, hint); });
}

void __kmpc_doacross_init(Location *, int32_t, int32_t, const void *);

void __ebb_kmpc_doacross_init(Location *location, int32_t thread, int32_t depth,
                              const void *dimensions) {
  if (replaying())
    return;
  Member::current().beginSharedLoop();
  __kmpc_doacross_init(location, thread, depth, dimensions);
}
EBB_ENDING(doacross_fini)

#define EBB_LOCK(kind)                                                                             \
  void omp_set_##kind(void *);                                                                     \
  void omp_unset_##kind(void *);                                                                   \
  int omp_test_##kind(void *);                                                                     \
                                                                                                   \
  EBB_FIRST_RUN_ONLY(__ebb_omp_init_##kind, omp_init_##kind, (void *lock), (lock))                 \
  EBB_FIRST_RUN_ONLY(__ebb_omp_init_##kind##_with_hint, omp_init_##kind##_with_hint,               \
                     (void *lock, int hint), (lock, hint))                                         \
  EBB_FIRST_RUN_ONLY(__ebb_omp_destroy_##kind, omp_destroy_##kind, (void *lock), (lock))           \
  void __ebb_omp_set_##kind(void *lock) {                                                          \
    acquire(lock, [&] { omp_set_##kind(lock); });                                                  \
  }                                                                                                \
  void __ebb_omp_unset_##kind(void *lock) {                                                        \
    release(lock, [&] { omp_unset_##kind(lock); });                                                \
  }                                                                                                \
  int __ebb_omp_test_##kind(void *lock) {                                                          \
    return tryAcquire(                                                                             \
        lock, [&] { return omp_test_##kind(lock); }, [](int depth) { return depth != 0; });        \
  }

EBB_LOCK(lock)
EBB_LOCK(nest_lock)
}

} // namespace ebb::runtime::omp
