// One plane of the mirror: which addresses it covers, and the care of its pages.
//
// A fault on a small page costs many times what zeroing it does, whereas a huge page is had afresh
// for about that. So cleaning keeps small pages, and gives huge ones back. A large request wants
// huge pages from the start, but one that touches little, or in many places, would pay for 2 MiB in
// each. Only small pages show which it is. Hence the rule:
//
//  - A plane turns to huge pages when a request first outgrows the touch log.
//  - It tries small ones after 16 such requests, and again after each further 256 on huge pages.
//  - It turns back when small pages take more than 8 MiB, and lie close together.
#ifndef EBB_RUNTIME_SHADOW_MIRROR_PLANE_H
#define EBB_RUNTIME_SHADOW_MIRROR_PLANE_H

#include "runtime/support/mappings.h"

#include <optional>
#include <thread>

namespace ebb::runtime {

inline constexpr intptr_t MiB = 1 << 20, GiB = 1024 * MiB;

/// An offset is whole huge pages and a skew below this. So the end of a covered range has no
/// mirror.
inline constexpr intptr_t MostSkew = MiB;

struct MirrorPlane {
  /// A huge page for each touch would add up to gigabytes if hundreds of requests ran at once. So
  /// only planes that are `favoured` get huge pages before they have been seen to fill them.
  MirrorPlane(intptr_t offset, intptr_t margin, bool favoured)
      : offset(offset), margin(margin), favoured(favoured) {}

  /// The pages that hold the mirror of a range of whole huge pages.
  Range pagesOf(Range range) const { return range.shifted(offset & -HugePage); }

  /// Maps the pages of a range that is not covered yet. Sets errno if it cannot.
  bool reserve(Range range, bool open);
  /// The request that holds the plane has outgrown its touch log.
  void expectManyTouches();
  /// Makes the plane all zero. It looks for pages to keep only in the `likely` parts of `all`.
  void clean(const std::vector<Range> &all, const std::vector<Range> &likely);

  const intptr_t offset;
  /// How far it reaches beyond the program's memory, where that is apt to grow.
  const intptr_t margin;
  std::vector<Range> covered;
  /// How many of its bytes are open. The others fault when they are first touched.
  intptr_t openBytes = 0;
  /// Whether all was open from the start.
  bool allOpen = true;
  /// The thread that has leased it, if any.
  std::optional<std::thread::id> holder;
  /// The last version of the address space's list of needs that it was seen to cover.
  uint64_t version = 0;
  /// It has pages that another plane may need, so it serves no further lease.
  bool patched = false;

private:
  bool map(Range range, int protection, int placement) const;
  void advisePageSize(Range range) const;
  void renew(const std::vector<Range> &all) const;

  bool favoured, huge = false;
  size_t requestsOnHugePages = 0;
};

/// Zeroes whole pages of a plane, in a time that follows how many of them are in use.
void zeroPages(Range pages);

} // namespace ebb::runtime

#endif
