// Where the planes of the mirror lie. No page belongs to two planes, or to a plane and the program.
//
// The address space holds about 80 TiB of planes, and each is as large as the memory that the
// program has mapped. How large the machine is does not matter. The offsets lie on a lattice, whose
// first 16 points are some 5 TiB apart. When those are taken its step is halved, and so on. So the
// planes always have as much room to grow as their number allows.
//
// Under a limit on writable memory, planes beyond a quarter of it are mapped without access, and
// opened piece by piece as they are touched.
//
// Ranges of the program's memory are *unwrapped* here: the lowest addresses count as if they
// followed the highest (see wrapping.h). The caller keeps threads apart.
#ifndef EBB_RUNTIME_SHADOW_ADDRESS_SPACE_H
#define EBB_RUNTIME_SHADOW_ADDRESS_SPACE_H

#include "runtime/shadow/allowance.h"
#include "runtime/shadow/mapping_watch.h"
#include "runtime/shadow/mirror_plane.h"

#include <atomic>
#include <list>
#include <map>
#include <span>

namespace ebb::runtime {

/// Memory below this has a mirror only by wrapping.
inline constexpr intptr_t LowEnd = 1024 * GiB;

/// The planes that one request holds. Its thread may *park* them for its next request. They then
/// belong to whoever first resets the flag: that thread, or another that is short of room.
struct Tenancy {
  std::vector<MirrorPlane *> planes;
  std::atomic<bool> parked = false;
};

class AddressSpace {
public:
  AddressSpace();

  /// Learns of new mappings, if there may be any.
  void refresh();
  /// The accessible mappings around an address, or else that byte.
  Range lookUp(intptr_t address);

  /// An idle or new plane that covers all known memory, or null. If it must be `modest`, it leaves
  /// the program half of what the system allows.
  MirrorPlane *findPlane(bool modest);
  /// Extends the planes over a range. Returns a range around it that they and all planes that are
  /// found later cover, or nothing if there is no room.
  std::optional<Range> cover(std::span<MirrorPlane *const> some, Range range);
  /// Extends a plane over all known memory. Returns whether there was room.
  bool bringUpToDate(MirrorPlane &plane);
  /// Maps the pages at an address for the rest of a plane's lease, whichever plane's they are.
  bool patch(MirrorPlane &plane, intptr_t address);
  /// Opens pages at an address that a leased plane has only reserved, if it is such a one.
  bool open(intptr_t address);

  /// Hands a plane that has been found to this thread.
  void lend(MirrorPlane &plane, Tenancy &tenancy);
  /// Takes back all planes of a tenancy, which must be clean.
  void takeBack(Tenancy &tenancy);
  size_t planesLent() const { return lent; }
  /// Each returns whether there were any. Parked planes count as idle.
  bool reclaimParkedPlanes();
  bool dropIdlePlanes();

  /// The parts of a plane that mirror today's mappings.
  std::vector<Range> likelyUsed(const MirrorPlane &plane) const;
  /// What each plane must cover, in bytes.
  intptr_t neededBytes() const;

  void *mapTable(size_t bytes);
  void unmapTable(Range table);
  /// Whether a plane or a table has any of these pages.
  bool owns(Range pages) const;

  Range unwrapped(Range range) const;

  /// The oldest come first, which have the most room around them.
  std::list<MirrorPlane> planes;
  const bool wraps;

private:
  using Place = std::list<MirrorPlane>::iterator;

  void look();
  void need(Range range);
  Range roundedOut(Range range) const;
  Range withMargin(Range range, intptr_t margin) const;

  Range possibleOffsets() const;
  intptr_t chooseStep() const;
  bool usesHalfOfAllowance() const;
  bool isVacant(Range pages) const;
  bool reserve(MirrorPlane &plane, Range range);
  bool extend(MirrorPlane &plane, Range range);
  bool addPlaneAt(intptr_t offset, intptr_t margin, std::span<const Range> ranges);
  MirrorPlane *addPlane();
  Place drop(Place plane);

  void take(Range pages);
  void giveUp(Range pages);

  const Allowance allowance = findAllowance();
  /// The unit in which memory is covered, and the most that is covered in advance.
  const intptr_t grain, widestMargin;
  /// Where planes may lie.
  const Range arena;
  /// The first step of the lattice.
  intptr_t step = 0;
  /// Where the search for room goes on. It starts afresh when a plane has been dropped.
  struct {
    int halvings = 0;
    intptr_t offset = -AddressLimit;
  } cursor;

  std::vector<Tenancy *> tenancies;
  size_t lent = 0;

  MappingWatch watch;
  /// The program's mappings at the last look, and those of them that cleaning scans.
  std::vector<Range> mapped, scanned;
  /// All memory that the program has ever had, since a recording outlives what it was made in.
  std::vector<Range> needed;
  uint64_t version = 0;

  /// The ends of the pages of planes and tables, by their beginnings.
  std::map<intptr_t, intptr_t> taken;
  MappingWatch::Totals takenBytes;
};

} // namespace ebb::runtime

#endif
