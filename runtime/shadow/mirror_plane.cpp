#include "runtime/shadow/mirror_plane.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <utility>

namespace ebb::runtime {

static void release(Range range) {
  if (range.size() > 0)
    madvise(startOf(range), range.size(), MADV_DONTNEED);
}

/// Zeroes the resident pages of a range, and releases what lies between `done` and the last of
/// them, which may be in swap. Advances `done`, and returns how many bytes were resident.
static intptr_t zeroResidentPages(Range range, intptr_t &done) {
  static const char zeros[Page] = {};
  std::vector<unsigned char> resident(range.size() / Page);
  if (mincore(startOf(range), range.size(), resident.data()) != 0)
    return 0;
  intptr_t kept = 0;
  const unsigned char *const first = resident.data(), *const last = first + resident.size();
  for (const void *at = first; (at = std::memchr(at, 1, last - static_cast<decltype(last)>(at)));) {
    intptr_t begin = range.begin + (static_cast<decltype(last)>(at) - first) * Page;
    Range page = {begin, begin + Page};
    release({done, page.begin});
    if (std::memcmp(startOf(page), zeros, Page) != 0)
      std::memset(startOf(page), 0, Page);
    done = page.end;
    kept += Page;
    at = static_cast<decltype(last)>(at) + 1;
  }
  return kept;
}

void zeroKeepingPages(Range range) {
  intptr_t done = range.begin;
  zeroResidentPages(range, done);
  release({done, range.end});
}

MirrorPlane::MirrorPlane(intptr_t offset, intptr_t margin, bool favoured)
    : offset(offset), margin(margin), favoured(favoured), huge(favoured) {}

void MirrorPlane::advisePageSize(Range range) const {
  madvise(startOf(pagesOf(range)), range.size(), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

bool MirrorPlane::reserve(Range range, bool open) {
  void *wanted = startOf(pagesOf(range));
  void *got = mmap(wanted, range.size(), open ? PROT_READ | PROT_WRITE : PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (got == MAP_FAILED)
    return false;
  // Old kernels and valgrind take the address for a hint.
  if (got != wanted) {
    munmap(got, range.size());
    errno = EEXIST;
    return false;
  }
  advisePageSize(range);
  madvise(got, range.size(), MADV_DONTDUMP);
  covered.insert(std::ranges::upper_bound(covered, range.begin, {}, &Range::begin), range);
  covered = coalesce(covered, 0);
  openBytes += open ? range.size() : 0;
  return true;
}

/// Chooses the size of the pages by the recent requests. Returns whether that has changed.
bool MirrorPlane::adaptPageSize(Clock::duration timeInUse) {
  constexpr int Patience = 16;
  bool brief = timeInUse < std::chrono::microseconds(huge ? 200 : 5000);
  briefLeases = brief ? std::min(briefLeases + 1, Patience) : 0;
  bool pays = briefLeases < Patience && (favoured || huge || resident >= 2 * HugePage);
  return std::exchange(huge, pays) != pays;
}

void MirrorPlane::clean(const std::vector<Range> &all, std::vector<Range> likely,
                        Clock::duration timeInUse) {
  constexpr intptr_t AlwaysKept = 32 * MiB;
  auto start = Clock::now();
  if (adaptPageSize(timeInUse)) {
    likely.clear();
    for (Range range : all)
      advisePageSize(range);
  }
  resident = 0;
  for (Range range : all) {
    intptr_t done = pagesOf(range).begin;
    for (Range part : likely)
      if (range.contains(part))
        resident += zeroResidentPages(pagesOf(part), done);
    release({done, pagesOf(range).end});
  }
  // Small requests must not keep paying for the pages of a large one, and a plane that passes from
  // thread to thread must not gather the pages of them all.
  const std::thread::id self = std::this_thread::get_id();
  bool passedOn = std::exchange(lastCleaner, self) != self;
  if (resident > AlwaysKept && (passedOn || Clock::now() - start > timeInUse))
    for (Range range : all)
      release(pagesOf(range));
}

} // namespace ebb::runtime
