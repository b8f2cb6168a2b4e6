// The parts of Kokkos 3.4 that its library keeps to itself, for the serial back end: the life of a
// view's memory, and the scratch memory of kernels. ebb is built without Kokkos, so the types here
// repeat the layout of its own. A view may be made inside a request and freed outside, or the other
// way round.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#define IMPL "_ZN6Kokkos4Impl"
#define HOST_RECORD "22SharedAllocationRecordINS_9HostSpaceEvE"
#define COMMON "28SharedAllocationRecordCommonINS_9HostSpaceEE"
#define STRING "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

namespace kokkos {

struct Record;

/// Stands before the data of an allocation.
struct Header {
  Record *record;
  char label[120];
};

/// How a HostSpace allocates.
enum Mechanism : int { Malloc, PosixMemalign };

struct Record {
  const void *const *virtuals;
  Header *header;
  size_t bytes;
  void (*deallocate)(Record *);
  int count;
  Mechanism space;
};

/// HostThreadTeamData, for a team of one thread.
struct TeamData {
  int64_t workRange[2] = {-1, -1}, workEnd = 0;
  int64_t *scratch = nullptr, *poolScratch = nullptr, *teamScratch = nullptr;
  int poolRank = 0, poolSize = 1;
  /// In words. The parts are for the pool's reductions, the team's, the team and the thread.
  int endsOfParts[4] = {};
  int teamBase = 0, teamRank = 0, teamSize = 1, teamAllocation = 1, leagueRank = 0, leagueSize = 1;
  int workChunk = 0, stealRank = 0, poolStep = 0, teamStep = 0;
};

// The library's own, for the records that kokkos_malloc makes.
extern const void *const VirtualsOfRecord[] asm("_ZTVN6Kokkos4Impl" HOST_RECORD "E");
void deleteRecord(Record *) asm(IMPL COMMON "10deallocateEPNS0_22SharedAllocationRecordIvvEE");

void construct(Record *, const Mechanism &, const std::string &, size_t,
               void (*)(Record *)) asm(IMPL HOST_RECORD "C2ERKS2_" STRING "mPFvPNS1_IvvEEE");
void destroy(Record *) asm(IMPL HOST_RECORD "D2Ev");
void increment(Record *) asm(IMPL "22SharedAllocationRecordIvvE9incrementEPS2_");
Record *decrement(Record *) asm(IMPL "22SharedAllocationRecordIvvE9decrementEPS2_");
std::string labelOf(const Record *) asm("_ZNK6Kokkos4Impl" COMMON "9get_labelB5cxx11Ev");
void *allocateTracked(const Mechanism &, const std::string &,
                      size_t) asm(IMPL COMMON "16allocate_trackedERKS2_" STRING "m");
void deallocateTracked(void *) asm(IMPL COMMON "18deallocate_trackedEPv");
void *reallocateTracked(void *, size_t) asm(IMPL COMMON "18reallocate_trackedEPvm");
void copy(void *, const void *, ptrdiff_t) asm(IMPL "27hostspace_parallel_deepcopyEPvPKvl");
TeamData *teamData() asm(IMPL "27serial_get_thread_team_dataEv");
void resizeTeamData(size_t, size_t, size_t,
                    size_t) asm(IMPL "30serial_resize_thread_team_dataEmmmm");
bool hasTools() asm("_ZN6Kokkos5Tools20profileLibraryLoadedEv");
bool hasProfiler() asm("_ZN6Kokkos9Profiling20profileLibraryLoadedEv");

extern "C" [[noreturn]] void __ebb_stop(const char *);

static void *allocate(Mechanism space, size_t bytes) {
  constexpr size_t Alignment = 64;
  if (space > PosixMemalign)
    __ebb_stop("a Kokkos::HostSpace allocates by mmap or by _mm_malloc. Use the default one.");
  void *block = space == Malloc ? std::malloc(bytes + sizeof block + Alignment)
                                : std::aligned_alloc(Alignment, (bytes + Alignment) & -Alignment);
  if (!block)
    std::__throw_bad_alloc();
  if (space != Malloc)
    return block;
  char *start = static_cast<char *>(block) + sizeof block;
  start += -reinterpret_cast<uintptr_t>(start) % Alignment;
  reinterpret_cast<void **>(start)[-1] = block;
  return start;
}

void construct(Record *self, const Mechanism &space, const std::string &label, size_t bytes,
               void (*deallocate)(Record *)) {
  auto *header = new (allocate(space, sizeof(Header) + bytes)) Header{self, {}};
  label.copy(header->label, sizeof header->label - 1);
  *self = {VirtualsOfRecord + 2, header, sizeof(Header) + bytes, deallocate, 0, space};
}

void destroy(Record *self) {
  if (self->header)
    std::free(self->space == Malloc ? reinterpret_cast<void **>(self->header)[-1] : self->header);
}

void increment(Record *record) { ++std::atomic_ref(record->count); }

Record *decrement(Record *record) {
  if (--std::atomic_ref(record->count) > 0)
    return record;
  if (record->deallocate != deleteRecord)
    return record->deallocate(record), nullptr;
  destroy(record);
  delete record;
  return nullptr;
}

std::string labelOf(const Record *record) { return record->header->label; }

void *allocateTracked(const Mechanism &space, const std::string &label, size_t bytes) {
  if (!bytes)
    return nullptr;
  auto *record = new Record;
  construct(record, space, label, bytes, deleteRecord);
  increment(record);
  return record->header + 1;
}

void deallocateTracked(void *data) {
  if (data)
    decrement(static_cast<Header *>(data)[-1].record);
}

void *reallocateTracked(void *data, size_t bytes) {
  Record *old = static_cast<Header *>(data)[-1].record;
  void *moved = allocateTracked(old->space, labelOf(old), std::max<size_t>(bytes, 1));
  copy(moved, data, std::min(bytes, old->bytes - sizeof(Header)));
  decrement(old);
  return moved;
}

void copy(void *to, const void *from, ptrdiff_t bytes) { std::memcpy(to, from, bytes); }

/// Requests have scratch memory apart from the library's, which would be freed behind ebb's back.
TeamData *teamData() {
  static constinit thread_local TeamData data;
  return &data;
}

void resizeTeamData(size_t poolReduce, size_t teamReduce, size_t teamShared, size_t threadLocal) {
  // The list of the pool's members, and two barriers.
  constexpr int Preamble = 1024 + 2 * 128;
  constexpr size_t LeastForReductions = 512;
  TeamData &data = *teamData();
  const size_t wanted[] = {std::max(poolReduce, LeastForReductions),
                           std::max(teamReduce, LeastForReductions), teamShared, threadLocal};
  int ends[4], end = Preamble;
  for (int part = 0; part < 4; ++part) {
    const int had = data.endsOfParts[part] - (part ? data.endsOfParts[part - 1] : Preamble);
    ends[part] = end += std::max<int>(had, (wanted[part] + 15) / 16 * 2);
  }
  if (end == data.endsOfParts[3])
    return;
  std::free(data.scratch);
  data = {};
  data.scratch = data.poolScratch = data.teamScratch =
      static_cast<int64_t *>(allocate(PosixMemalign, end * sizeof(int64_t)));
  std::fill_n(data.scratch, Preamble, 0);
  *reinterpret_cast<TeamData **>(data.scratch) = &data;
  std::ranges::copy(ends, data.endsOfParts);
}

// A profiler would be told of each replay, so it is told of no kernel.
bool hasTools() { return false; }
bool hasProfiler() { return false; }

} // namespace kokkos
