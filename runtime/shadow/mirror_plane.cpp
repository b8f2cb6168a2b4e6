#include "runtime/shadow/mirror_plane.h"

#include "runtime/support/error.h"
#include "runtime/support/hash.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <utility>

namespace ebb::runtime {

namespace {

/// What has been found in memory.
struct Residence {
  intptr_t bytes = 0;
  /// The size of the huge pages that would hold them.
  intptr_t spread = 0;
};

} // namespace

static void release(Range range) {
  if (range.size() > 0)
    madvise(startOf(range), range.size(), MADV_DONTNEED);
}

/// Zeroes the resident pages of a range, and releases what lies between `done` and the last of
/// them, which may be in swap. Advances `done`.
static void zeroResidentPages(Range range, intptr_t &done, Residence &found) {
  static const char zeros[Page] = {};
  std::vector<unsigned char> resident(range.size() / Page);
  if (mincore(startOf(range), range.size(), resident.data()) != 0)
    return;
  const unsigned char *const first = resident.data(), *const last = first + resident.size();
  for (const void *at = first; (at = std::memchr(at, 1, last - static_cast<decltype(last)>(at)));) {
    intptr_t begin = range.begin + (static_cast<decltype(last)>(at) - first) * Page;
    Range page = {begin, begin + Page};
    release({done, page.begin});
    if (std::memcmp(startOf(page), zeros, Page) != 0)
      std::memset(startOf(page), 0, Page);
    if (!found.bytes || (page.begin & -HugePage) >= done)
      found.spread += HugePage;
    found.bytes += Page;
    done = page.end;
    at = static_cast<decltype(last)>(at) + 1;
  }
}

/// Resident pages stay, as a rule. But a scratch array may be far longer than what each of its
/// lives uses. So a place that is zeroed again and again starts afresh on small pages now and then.
void zeroPages(Range pages) {
  static constinit thread_local uint8_t timesZeroed[64];
  Residence found;
  intptr_t done = pages.begin;
  zeroResidentPages(pages, done, found);
  release({done, pages.end});
  if (++timesZeroed[stir(0, pages.begin) >> 58] == 0) {
    madvise(startOf(pages), pages.size(), MADV_NOHUGEPAGE);
    release(pages);
  }
}

void MirrorPlane::advisePageSize(Range range) const {
  madvise(startOf(pagesOf(range)), range.size(), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

bool MirrorPlane::map(Range range, int protection, int placement) const {
  void *wanted = startOf(pagesOf(range));
  void *got = mmap(wanted, range.size(), protection,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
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
  return true;
}

bool MirrorPlane::reserve(Range range, bool open) {
  if (!map(range, open ? PROT_READ | PROT_WRITE : PROT_NONE, MAP_FIXED_NOREPLACE))
    return false;
  covered.insert(std::ranges::upper_bound(covered, range.begin, {}, &Range::begin), range);
  covered = coalesce(covered, 0);
  openBytes += open ? range.size() : 0;
  allOpen &= open;
  return true;
}

void MirrorPlane::expectManyTouches() {
  if (!std::exchange(favoured, false))
    return;
  huge = true;
  for (Range range : covered)
    advisePageSize(range);
}

/// Gives back all pages. The kernel puts no huge page where it still has a table of small ones,
/// and only a new mapping is sure to have none.
void MirrorPlane::renew(const std::vector<Range> &all) const {
  for (Range range : all)
    if (!allOpen) {
      advisePageSize(range);
      release(pagesOf(range));
    } else if (!map(range, PROT_READ | PROT_WRITE, MAP_FIXED)) {
      fail("cannot renew the memory for derivatives (%s). Raise `ulimit -v` and vm.max_map_count.",
           std::strerror(errno));
    }
}

void MirrorPlane::clean(const std::vector<Range> &all, const std::vector<Range> &likely) {
  constexpr size_t FirstTrial = 16, BetweenTrials = 256;
  constexpr intptr_t MostKept = 8 * MiB, WidestSpread = 8;
  if (huge) {
    huge = ++requestsOnHugePages % BetweenTrials != FirstTrial;
    return renew(all);
  }
  Residence found;
  for (Range range : all) {
    intptr_t done = pagesOf(range).begin;
    for (Range part : likely)
      if (range.contains(part))
        zeroResidentPages(pagesOf(part), done, found);
    release({done, pagesOf(range).end});
  }
  if (found.bytes > MostKept) {
    huge = found.spread <= WidestSpread * found.bytes;
    renew(all);
  }
}

} // namespace ebb::runtime
