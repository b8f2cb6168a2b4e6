#include "runtime/mirror.h"

#include "runtime/error.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

namespace ebb::runtime {

struct MirrorPlane {
  intptr_t offset;
  bool leased = false;
  /// How many requests in a row have been too short to repay the cleaning of a huge page.
  int briefLeases = 0;
};

namespace {

using Clock = std::chrono::steady_clock;

constexpr intptr_t Page = 4096, MiB = 1 << 20, HugePage = 2 * MiB, GiB = 1024 * MiB;

constexpr intptr_t MostSkew = MiB;

intptr_t roundDown(intptr_t value, intptr_t unit) { return value & -unit; }
intptr_t roundUp(intptr_t value, intptr_t unit) { return roundDown(value + unit - 1, unit); }
char *pointer(intptr_t address) { return reinterpret_cast<char *>(address); }

/// How far memory may grow beyond today's mappings before the mirror has to be extended.
intptr_t chooseMargin() {
  rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    return roundUp(static_cast<intptr_t>(limit.rlim_cur / 32), HugePage);
  // Valgrind keeps a table entry for each 64 KiB that is mapped.
  if (const char *preloaded = std::getenv("LD_PRELOAD");
      preloaded && std::strstr(preloaded, "vgpreload"))
    return 256 * MiB;
  return std::clamp(roundUp(2 * sysconf(_SC_PHYS_PAGES) * Page, GiB), 64 * GiB, 1024 * GiB);
}

bool reserve(Range range) {

  void *got = mmap(pointer(range.begin), range.size(), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (got == pointer(range.begin)) {
    madvise(got, range.size(), MADV_HUGEPAGE);
    madvise(got, range.size(), MADV_DONTDUMP);
    return true;
  }
  if (got != MAP_FAILED)
    munmap(got, range.size());
  return false;
}

void release(Range range) {
  if (range.size() > 0)
    madvise(pointer(range.begin), range.size(), MADV_DONTNEED);
}

/// Zeroes a range. Resident pages stay, since a page fault costs far more than a memset. Returns
/// how many bytes were resident.
intptr_t zeroKeepingPages(Range range) {
  static const char zeros[Page] = {};
  std::vector<unsigned char> resident(range.size() / Page);
  if (mincore(pointer(range.begin), range.size(), resident.data()) != 0)
    std::ranges::fill(resident, 0);
  intptr_t kept = 0, done = range.begin;
  const unsigned char *const first = resident.data(), *const last = first + resident.size();
  for (const void *at = first; (at = std::memchr(at, 1, last - static_cast<decltype(last)>(at)));) {
    intptr_t page = range.begin + (static_cast<decltype(last)>(at) - first) * Page;
    release({done, page}); // What is not resident may be in swap.
    if (std::memcmp(pointer(page), zeros, Page) != 0)
      std::memset(pointer(page), 0, Page);
    done = page + Page;
    kept += Page;
    at = static_cast<decltype(last)>(at) + 1;
  }
  release({done, range.end});
  return kept;
}

/// Which primal addresses are mirrored, and by which planes. All planes cover the same addresses.
class AddressSpace {
public:
  MirrorPlane &lease() {
    std::lock_guard lock(mutex);
    // A look takes far longer than a small request, and the margin covers what is mapped meanwhile.
    if (auto now = Clock::now(); planes.empty() || now - lastLook > std::chrono::milliseconds(20)) {
      lookAtMappings();
      lastLook = now;
    }
    auto idle = std::ranges::find(planes, false, &MirrorPlane::leased);
    MirrorPlane &plane = idle == planes.end() ? addPlane() : *idle;
    plane.leased = true;
    return plane;
  }

  void giveBack(MirrorPlane &plane, Clock::duration timeInUse) {
    std::unique_lock lock(mutex);
    std::vector<Range> all = covered, likely = coalesce(mapped, 64 * MiB);
    lock.unlock();
    clean(plane, all, likely, timeInUse);
    lock.lock();
    plane.leased = false;
  }

  /// Returns the covered range that holds this one.
  Range cover(Range range) {
    std::lock_guard lock(mutex);
    return extendOver(range);
  }

private:
  /// The pages that hold a plane's mirror of a range. Offsets are whole huge pages and a skew.
  static Range pagesOf(Range range, intptr_t offset) {
    return range.shifted(roundDown(offset, HugePage));
  }

  /// Chooses the size of the plane's pages by its recent requests. Returns whether that has
  /// changed.
  static bool adaptPageSize(MirrorPlane &plane, const std::vector<Range> &all,
                            Clock::duration timeInUse) {
    constexpr int Patience = 16;
    bool wasHuge = plane.briefLeases < Patience;
    bool brief = timeInUse < std::chrono::microseconds(wasHuge ? 200 : 5000);
    plane.briefLeases = brief ? std::min(plane.briefLeases + 1, Patience) : 0;
    if (wasHuge == (plane.briefLeases < Patience))
      return false;
    for (Range range : all)
      madvise(pointer(pagesOf(range, plane.offset).begin), range.size(),
              wasHuge ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    return true;
  }

  static void clean(MirrorPlane &plane, const std::vector<Range> &all, std::vector<Range> likely,
                    Clock::duration timeInUse) {
    constexpr intptr_t AlwaysKept = 32 * MiB, LargestScan = 256 * GiB;
    auto start = Clock::now();
    intptr_t kept = 0;
    if (adaptPageSize(plane, all, timeInUse))
      likely.clear();
    std::erase_if(likely, [](Range range) { return range.size() > LargestScan; });
    for (Range &range : likely) {
      range = {roundDown(range.begin, HugePage), roundUp(range.end + MostSkew, HugePage)};
      kept += zeroKeepingPages(pagesOf(range, plane.offset));
    }
    // Small requests must not keep paying for the pages of a large one.
    if (kept > AlwaysKept && Clock::now() - start > timeInUse)
      likely.clear();
    for (Range range : all)
      for (Range rest : subtract(range, likely))
        release(pagesOf(rest, plane.offset));
  }

  void lookAtMappings() {
    std::vector<Range> reserved;
    for (const MirrorPlane &plane : planes)
      for (Range range : covered)
        reserved.push_back(pagesOf(range, plane.offset));
    std::ranges::sort(reserved, {}, &Range::begin);
    mapped.clear();
    for (Range mapping : coalesce(readMappings(), 0))
      for (Range own : subtract(mapping, reserved))
        mapped.push_back(own);
    for (Range range : mapped)
      extendOver(range);
  }

  Range extendOver(Range range) {
    // The end of a covered range is not mirrored, because of the skew.
    range.end = std::min(range.end + MostSkew, Top);
    auto holder = std::ranges::find_if(covered, [&](Range c) { return c.contains(range); });
    if (holder != covered.end())
      return {holder->begin, holder->end - MostSkew};
    Range wide = {std::max<intptr_t>(0, roundDown(range.begin - margin, HugePage)),
                  std::min(roundUp(range.end + margin, HugePage), Top)};
    for (Range fresh : subtract(wide, covered))
      for (const MirrorPlane &plane : planes)
        if (!reserve(pagesOf(fresh, plane.offset)))
          fail("no room for the derivatives of the %zd MiB at %p. Raise `ulimit -v`, or allocate "
               "this memory before the first derivative is asked for.",
               range.size() / MiB, static_cast<void *>(pointer(range.begin)));
    covered.insert(std::ranges::upper_bound(covered, wide.begin, {}, &Range::begin), wide);
    covered = coalesce(covered, 0);
    return range;
  }

  bool tryOffset(intptr_t offset) {
    if (pagesOf(covered.front(), offset).begin < GiB ||
        pagesOf(covered.back(), offset).end > AddressLimit)
      return false;
    // Each plane keeps its distance from the program's memory and from the others, so all can grow.
    for (Range range : covered)
      for (Range other : covered)
        if (pagesOf(range, offset).overlaps({other.begin - 4 * margin, other.end + 4 * margin}))
          return false;
    for (size_t done = 0; done < covered.size(); ++done) {
      if (reserve(pagesOf(covered[done], offset)))
        continue;
      for (Range range : std::vector(covered.begin(), covered.begin() + done))
        munmap(pointer(pagesOf(range, offset).begin), range.size());
      return false;
    }
    return true;
  }

  MirrorPlane &addPlane() {
    // The skews keep a real and all its derivatives in different sets of each cache.
    auto number = static_cast<intptr_t>(planes.size()) + 1;
    intptr_t skew = 64 * (1 + 11 * number % 63) + Page * (19 * number % (MostSkew / Page));
    intptr_t stride = 8 * margin;
    for (intptr_t distance = stride; distance < std::min(AddressLimit, 1024 * stride);
         distance += stride)
      for (intptr_t offset : {skew - distance, skew + distance})
        if (tryOffset(offset))
          return planes.emplace_back(offset);
    fail("no room in the address space for derivatives. Raise `ulimit -v`, allow overcommit "
         "(vm.overcommit_memory 0 or 1), and link the program as a PIE, as `ebb` does by default.");
  }

  static constexpr intptr_t Top = AddressLimit + 4096 + HugePage;
  const intptr_t margin = chooseMargin();
  std::mutex mutex;
  std::vector<Range> covered, mapped;
  std::deque<MirrorPlane> planes;
  Clock::time_point lastLook;
};

AddressSpace &addressSpace() {
  static auto *instance = new AddressSpace;
  return *instance;
}

} // namespace

PlaneLease::PlaneLease() : plane(&addressSpace().lease()) {}

PlaneLease::~PlaneLease() { addressSpace().giveBack(*plane, Clock::now() - start); }

intptr_t PlaneLease::offset() const { return plane->offset; }

void ensureMirrored(const void *memory, size_t bytes) {
  // The cover never shrinks, so a thread may remember what it found for the heap and for mmap.
  static thread_local Range known[2];
  auto begin = reinterpret_cast<intptr_t>(memory);
  Range range = {begin, begin + static_cast<intptr_t>(bytes)};
  if (memory && !known[0].contains(range) && !known[1].contains(range))
    known[1] = std::exchange(known[0], addressSpace().cover(range));
}

} // namespace ebb::runtime
