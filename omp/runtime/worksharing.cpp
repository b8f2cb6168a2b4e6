// Worksharing needs no reverse: the engine tapes the bounds and branches that it yields. But what
// libomp decides by timing, or by settings that can change, goes into the replay log. A replay
// takes it from there, and leaves libomp out.
#include "omp/runtime/libomp.h"
#include "omp/runtime/team.h"
#include "runtime/replay/replay.h"

#include <algorithm>
#include <type_traits>

namespace ebb::runtime::omp {
namespace {

/// A recording may be replayed within other regions of the program than it was made in. So it keeps
/// what libomp has said about those.
template <class T> T remembered(T answer) {
  return context().replayLog && request().recorded ? loggedValue(answer) : answer;
}

/// The same for answers about the innermost team. The request's own teams are formed again alike.
template <class T> T rememberedOfTeam(T answer) {
  return context().concurrent ? answer : remembered(answer);
}

/// libomp serves a nonmonotonic schedule by work stealing, which has a race that aborts the program
/// on a loaded machine (LLVM's issue 132164). A monotonic one is always allowed in its place.
int32_t withoutStealing(int32_t schedule) {
  constexpr int32_t Monotonic = 1 << 29, Nonmonotonic = 1 << 30;
  return schedule & Nonmonotonic ? (schedule & ~Nonmonotonic) | Monotonic : schedule;
}

template <class Index> using Stride = std::make_signed_t<Index>;

template <class Index, class Next>
int32_t nextChunk(Next next, int32_t *isLast, Index *lower, Index *upper, Stride<Index> *stride) {
  struct Chunk {
    Index lower, upper;
    Stride<Index> stride;
    bool exists, isLast;
  };
  Chunk chunk = logged([&] {
    bool exists = next();
    return Chunk{*lower, *upper, *stride, exists, *isLast != 0};
  });
  *lower = chunk.lower, *upper = chunk.upper, *stride = chunk.stride, *isLast = chunk.isLast;
  return chunk.exists;
}

} // namespace

extern "C" {

#define EBB_STATIC(suffix, Index)                                                                  \
  void __kmpc_for_static_init_##suffix(Location *, int32_t, int32_t, int32_t *, Index *, Index *,  \
                                       Stride<Index> *, Stride<Index>, Stride<Index>);             \
                                                                                                   \
  void __ebb_kmpc_for_static_init_##suffix(                                                        \
      Location *location, int32_t thread, int32_t schedule, int32_t *isLast, Index *lower,         \
      Index *upper, Stride<Index> *stride, Stride<Index> increment, Stride<Index> chunk) {         \
    __kmpc_for_static_init_##suffix(location, thread, schedule, isLast, lower, upper, stride,      \
                                    increment, chunk);                                             \
    *isLast = rememberedOfTeam(*isLast);                                                           \
    *lower = rememberedOfTeam(*lower);                                                             \
    *upper = rememberedOfTeam(*upper);                                                             \
    *stride = rememberedOfTeam(*stride);                                                           \
  }

#define EBB_DISPATCH(suffix, Index)                                                                \
  int32_t __kmpc_dispatch_next_##suffix(Location *, int32_t, int32_t *, Index *, Index *,          \
                                        Stride<Index> *);                                          \
                                                                                                   \
  void __kmpc_dispatch_init_##suffix(Location *, int32_t, int32_t, Index, Index, Stride<Index>,    \
                                     Stride<Index>);                                               \
                                                                                                   \
  void __ebb_kmpc_dispatch_init_##suffix(Location *location, int32_t thread, int32_t schedule,     \
                                         Index lower, Index upper, Stride<Index> stride,           \
                                         Stride<Index> chunk) {                                    \
    if (replaying())                                                                               \
      return;                                                                                      \
    Member::current().beginSharedLoop();                                                           \
    __kmpc_dispatch_init_##suffix(location, thread, withoutStealing(schedule), lower, upper,       \
                                  stride, chunk);                                                  \
  }                                                                                                \
  int32_t __ebb_kmpc_dispatch_next_##suffix(Location *location, int32_t thread, int32_t *isLast,   \
                                            Index *lower, Index *upper, Stride<Index> *stride) {   \
    auto next = [&] {                                                                              \
      return __kmpc_dispatch_next_##suffix(location, thread, isLast, lower, upper, stride);        \
    };                                                                                             \
    return nextChunk(next, isLast, lower, upper, stride);                                          \
  }                                                                                                \
  EBB_ENDING(dispatch_fini_##suffix)

#define EBB_LOOP(suffix, Index) EBB_STATIC(suffix, Index) EBB_DISPATCH(suffix, Index)
EBB_LOOP(4, int32_t)
EBB_LOOP(4u, uint32_t)
EBB_LOOP(8, int64_t)
EBB_LOOP(8u, uint64_t)
EBB_ENDING(dispatch_deinit)

/// With two pieces, neighbours would meet at an edge whenever one was a little ahead of the other.
uint64_t __ebb_omp_next_piece(uint64_t share, uint64_t left, uint64_t shortest) {
  uint64_t pieces = context().concurrent ? std::clamp<uint64_t>(share / shortest, 1, 3) : 1;
  return std::min(left, (share - 1) / pieces + 1);
}

int32_t __ebb_kmpc_single(Location *location, int32_t thread) {
  return logged([&] { return __kmpc_single(location, thread) != 0; });
}

EBB_ENDING(end_single)

int32_t __ebb_kmpc_masked(Location *location, int32_t thread, int32_t filter) {
  return logged([&] { return __kmpc_masked(location, thread, filter) != 0; });
}

EBB_ENDING(end_masked)

int32_t __ebb_kmpc_master(Location *location, int32_t thread) {
  return __ebb_kmpc_masked(location, thread, 0);
}

void __ebb_kmpc_end_master(Location *location, int32_t thread) {
  __ebb_kmpc_end_masked(location, thread);
}

double __ebb_omp_get_wtime() { return logged(omp_get_wtime); }

int __ebb_omp_in_parallel() { return remembered(omp_in_parallel()); }
int __ebb_omp_get_level() { return remembered(omp_get_level()); }
int __ebb_omp_get_active_level() { return remembered(omp_get_active_level()); }

int __ebb_omp_get_num_threads() { return rememberedOfTeam(omp_get_num_threads()); }
int __ebb_omp_get_thread_num() { return rememberedOfTeam(omp_get_thread_num()); }

int __ebb_omp_get_team_size(int level) { return remembered(omp_get_team_size(level)); }
int __ebb_omp_get_ancestor_thread_num(int level) {
  return remembered(omp_get_ancestor_thread_num(level));
}
}

} // namespace ebb::runtime::omp
