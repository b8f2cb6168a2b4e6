#include "runtime/mirror.h"

#include "runtime/error.h"
#include "runtime/wrapping.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

extern "C" [[gnu::weak]] void __asan_init();

namespace ebb::runtime {

struct MirrorPlane {
  intptr_t offset;
  bool leased = false;
  /// How many requests in a row have been too short to repay the cleaning of a huge page.
  int briefLeases = 0;
};

namespace {

using Clock = std::chrono::steady_clock;

constexpr intptr_t MiB = 1 << 20, GiB = 1024 * MiB;
constexpr intptr_t WideMargin = 64 * GiB, LowEnd = 1024 * GiB, MostSkew = MiB;

intptr_t roundDown(intptr_t value, intptr_t unit) { return value & -unit; }
intptr_t roundUp(intptr_t value, intptr_t unit) { return roundDown(value + unit - 1, unit); }
char *pointer(intptr_t address) { return reinterpret_cast<char *>(address); }

bool underValgrind() {
  const char *preloaded = std::getenv("LD_PRELOAD");
  return preloaded && std::strstr(preloaded, "vgpreload");
}

/// The addresses of a tool that shares the process, where the program keeps no reals.
Range rangeOfTool() {
  constexpr Range SanitizerShadow = {0x7fff7000, 0x10007fff8000};
  if (__asan_init)
    return SanitizerShadow;
  return underValgrind() ? Range{AddressLimit / 2, AddressLimit} : Range{};
}

/// How far memory may grow beyond today's mappings before the mirror has to be extended.
intptr_t chooseMargin() {
  rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    return std::min(roundUp(static_cast<intptr_t>(limit.rlim_cur / 256), HugePage), WideMargin);
  // Valgrind keeps a table entry for each 64 KiB that is mapped.
  if (underValgrind())
    return 256 * MiB;
  return std::clamp(roundUp(2 * sysconf(_SC_PHYS_PAGES) * Page, GiB), WideMargin, 1024 * GiB);
}

/// The mappings that may hold the program's reals, apart from some ranges.
std::vector<Range> mappingsOutside(std::vector<Range> excluded) {
  excluded.push_back(rangeOfTool());
  std::ranges::sort(excluded, {}, &Range::begin);
  std::vector<Range> rest;
  for (Range mapping : coalesce(readMappings(), 0))
    for (Range part : subtract(mapping, excluded))
      rest.push_back(part);
  return rest;
}

/// A host that is no PIE has memory at both ends, so that any offset would push some of it out.
bool hasMemoryAtBothEnds() {
  std::vector<Range> mappings = mappingsOutside({});
  return mappings.front().end <= LowEnd && mappings.back().end > AddressLimit - LowEnd;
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
    // A look takes far longer than a small request. A wide margin covers what is mapped meanwhile.
    if (auto now = Clock::now();
        planes.empty() || margin < WideMargin || now - lastLook > std::chrono::milliseconds(20)) {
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
    std::vector<Range> all = covered, likely = likelyUsed();
    lock.unlock();
    clean(plane, all, likely, timeInUse);
    lock.lock();
    plane.leased = false;
  }

  /// Returns the covered range that holds this one.
  Range cover(Range range) {
    std::lock_guard lock(mutex);
    Range placed = unwrapped(range);
    return extendOver(placed).shifted(range.begin - placed.begin);
  }

  /// If so, the lists below hold the low addresses as if they followed the highest.
  const bool wraps = hasMemoryAtBothEnds();

private:
  Range unwrapped(Range range) const {
    return wraps && range.begin < LowEnd ? range.shifted(AddressSpan) : range;
  }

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

  /// The covered addresses around the mappings. A narrow margin may leave gaps between these
  /// uncovered, and what lies at a plane's offset from such a gap is not the plane's.
  std::vector<Range> likelyUsed() const {
    constexpr intptr_t WidestGap = 64 * MiB, LargestScan = 256 * GiB;
    std::vector<Range> likely;
    for (Range range : coalesce(mapped, WidestGap)) {
      range = {roundDown(range.begin, HugePage), roundUp(range.end + MostSkew, HugePage)};
      for (Range cover : covered)
        if (range.overlaps(cover) && range.size() <= LargestScan)
          likely.push_back({std::max(range.begin, cover.begin), std::min(range.end, cover.end)});
    }
    return likely;
  }

  static void clean(MirrorPlane &plane, const std::vector<Range> &all, std::vector<Range> likely,
                    Clock::duration timeInUse) {
    constexpr intptr_t AlwaysKept = 32 * MiB;
    auto start = Clock::now();
    intptr_t kept = 0;
    if (adaptPageSize(plane, all, timeInUse))
      likely.clear();
    for (Range range : likely)
      kept += zeroKeepingPages(pagesOf(range, plane.offset));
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
    mapped = mappingsOutside(reserved);
    for (Range &range : mapped)
      range = unwrapped(range);
    std::ranges::sort(mapped, {}, &Range::begin);
    for (Range range : mapped)
      extendOver(range);
  }

  Range extendOver(Range range) {
    // The end of a covered range is not mirrored, because of the skew.
    range.end = std::min(range.end + MostSkew, top);
    auto holder = std::ranges::find_if(covered, [&](Range c) { return c.contains(range); });
    if (holder != covered.end())
      return {holder->begin, holder->end - MostSkew};
    Range wide = {std::max<intptr_t>(0, roundDown(range.begin - margin, HugePage)),
                  std::min(roundUp(range.end + margin, HugePage), top)};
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
    fail("no room in the address space for derivatives. Raise `ulimit -v`, and allow overcommit "
         "(vm.overcommit_memory 0 or 1).");
  }

  const intptr_t top = AddressSpan + (wraps ? LowEnd : 0) + HugePage;
  const intptr_t margin = chooseMargin();
  std::mutex mutex;
  std::vector<Range> covered, mapped;
  std::deque<MirrorPlane> planes;
  Clock::time_point lastLook;
};

std::atomic<bool> wrappingForbidden;

} // namespace

// Each shared library has a runtime of its own, and none must take another's mirror for memory
// that needs one. The dynamic linker keeps one copy of a unique symbol, even between libraries that
// are loaded apart. The name must change with the layout of AddressSpace.
asm(".pushsection .bss\n"
    ".globl __ebb_address_space_1\n"
    ".type __ebb_address_space_1, @gnu_unique_object\n"
    ".size __ebb_address_space_1, 8\n"
    ".balign 8\n"
    "__ebb_address_space_1: .zero 8\n"
    ".popsection");
extern "C" std::atomic<void *> __ebb_address_space_1;

static AddressSpace &addressSpace() {
  void *shared = __ebb_address_space_1.load();
  if (!shared) {
    auto own = std::make_unique<AddressSpace>();
    if (__ebb_address_space_1.compare_exchange_strong(shared, own.get()))
      shared = own.release();
  }
  return *static_cast<AddressSpace *>(shared);
}

PlaneLease::PlaneLease() {
  if (addressSpace().wraps && wrappingForbidden)
    fail("this process has memory at both ends of its address space, as one that is no PIE does, "
         "but some of its code was compiled for a PIE. Link the program as a PIE, as `ebb` does by "
         "default, or compile all files with -fPIC.");
  plane = &addressSpace().lease();
}

PlaneLease::~PlaneLease() { addressSpace().giveBack(*plane, Clock::now() - start); }

intptr_t PlaneLease::offset() const { return plane->offset; }

void zeroMirror(void *derivatives, size_t bytes) {
  if (bytes < MiB) {
    std::memset(derivatives, 0, bytes);
    return;
  }
  Range all = rangeOf(derivatives, bytes), pages = pagesWithin(all, Page);
  std::memset(derivatives, 0, pages.begin - all.begin);
  zeroKeepingPages(pages);
  std::memset(pointer(pages.end), 0, all.end - pages.end);
}

void ensureMirrored(const void *memory, size_t bytes) {
  // The cover never shrinks, so a thread may remember what it found for the heap and for mmap.
  static thread_local Range known[2];
  Range range = rangeOf(memory, bytes);
  if (memory && !known[0].contains(range) && !known[1].contains(range))
    known[1] = std::exchange(known[0], addressSpace().cover(range));
}

} // namespace ebb::runtime

void __ebb_forbid_wrapping() { ebb::runtime::wrappingForbidden = true; }
