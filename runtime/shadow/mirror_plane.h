// One plane of the mirror: which addresses it covers, and the care of its pages.
#ifndef EBB_RUNTIME_SHADOW_MIRROR_PLANE_H
#define EBB_RUNTIME_SHADOW_MIRROR_PLANE_H

#include "runtime/support/mappings.h"

#include <chrono>
#include <optional>
#include <thread>

namespace ebb::runtime {

using Clock = std::chrono::steady_clock;

inline constexpr intptr_t MiB = 1 << 20, GiB = 1024 * MiB;

/// An offset is whole huge pages and a skew below this. So the end of a covered range has no
/// mirror.
inline constexpr intptr_t MostSkew = MiB;

struct MirrorPlane {
  /// A huge page for each touch would add up to gigabytes if hundreds of requests ran at once. So
  /// only planes that are `favoured` get huge pages before they have been seen to fill them.
  MirrorPlane(intptr_t offset, intptr_t margin, bool favoured);

  /// The pages that hold the mirror of a range of whole huge pages.
  Range pagesOf(Range range) const { return range.shifted(offset & -HugePage); }

  /// Maps the pages of a range that is not covered yet. Sets errno if it cannot.
  bool reserve(Range range, bool open);
  /// Makes the plane all zero. The pages in the `likely` parts of `all` stay for the next lease.
  void clean(const std::vector<Range> &all, std::vector<Range> likely, Clock::duration timeInUse);

  const intptr_t offset;
  /// How far it reaches beyond the program's memory, where that is apt to grow.
  const intptr_t margin;
  std::vector<Range> covered;
  /// How many of its bytes are open. The others fault when they are first touched.
  intptr_t openBytes = 0;
  /// The thread that has leased it, if any.
  std::optional<std::thread::id> holder;
  /// The last version of the address space's list of needs that it was seen to cover.
  uint64_t version = 0;
  /// It has pages that another plane may need, so it serves no further lease.
  bool patched = false;

private:
  void advisePageSize(Range range) const;
  bool adaptPageSize(Clock::duration timeInUse);

  const bool favoured;
  bool huge;
  /// How many requests in a row have been too short to repay the cleaning of a huge page.
  int briefLeases = 0;
  /// The bytes that the last cleaning found resident.
  intptr_t resident = 0;
  std::thread::id lastCleaner = std::this_thread::get_id();
};

/// Zeroes whole pages. Resident ones stay, since a page fault costs far more than a memset.
void zeroKeepingPages(Range range);

} // namespace ebb::runtime

#endif
