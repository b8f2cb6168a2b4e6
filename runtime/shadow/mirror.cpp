// Lends the planes of the address space to threads. A thread that finds no room waits for other
// requests to end. Those may in turn be waiting for it, in ways that the runtime cannot see, so it
// gives up with a message once none has ended for a long while.
#include "runtime/shadow/mirror.h"

#include "runtime/shadow/address_space.h"
#include "runtime/shadow/touch_log.h"
#include "runtime/support/error.h"
#include "runtime/support/per_thread.h"
#include "runtime/support/settings.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The offset of some plane of the request that this thread is running code of, or zero.
intptr_t currentOffset() {
  return context().request && __ebb_thread.mirror ? __ebb_thread.mirror[0] : 0;
}

bool isMapped(intptr_t address) {
  return msync(reinterpret_cast<void *>(address & -Page), Page, MS_ASYNC) == 0;
}

[[noreturn]] void failToWrap() {
  fail("this process has reals at both ends of its address space, as one that is no PIE does, but "
       "some of its code was compiled for a PIE. Link the program as a PIE, as `ebb` does by "
       "default, and map no reals at low addresses. Or compile all files with -fPIC.");
}

class Lender {
public:
  /// A request takes all its planes in one turn, so that no two requests each hold some and wait
  /// for more. Returns the pages in them that cannot fault.
  std::vector<Range> lease(Tenancy &tenancy, size_t count) {
    std::lock_guard ownTurn(turn);
    Lock lock(mutex);
    // The planes of a crowd that has gone would be in the way of growth.
    if (space.planesLent() == 0 && space.planes.size() > Few && Clock::now() - lastCrowd > 1s)
      space.dropIdlePlanes();
    space.refresh();
    while (tenancy.planes.size() < count)
      space.lend(awaitPlane(lock), tenancy);
    std::vector<Range> pages;
    for (const MirrorPlane *plane : tenancy.planes)
      for (Range range : plane->covered)
        if (plane->allOpen)
          pages.push_back(plane->pagesOf(range));
    return pages;
  }

  /// Planes that have been kept are `stale`: the program may have mapped memory since their lease.
  void expectManyTouches(std::span<MirrorPlane *const> planes, bool stale) {
    Lock lock(mutex);
    if (stale)
      space.refresh();
    for (MirrorPlane *plane : planes) {
      // In a crowd, what is new since a lease is mostly the other requests' blocks. Planes that
      // grew over all of those would wall in their neighbours.
      if (stale || space.planesLent() <= Crowd)
        space.bringUpToDate(*plane);
      plane->expectManyTouches();
    }
  }

  void clean(MirrorPlane &plane) {
    Lock lock(mutex);
    const std::vector<Range> all = plane.covered, likely = space.likelyUsed(plane);
    lock.unlock();
    plane.clean(all, likely);
  }

  void giveBack(Tenancy &tenancy, Clock::duration timeInUse = {}) {
    Lock lock(mutex);
    longestLease = std::max(longestLease, timeInUse);
    if (space.planesLent() > Few)
      lastCrowd = Clock::now();
    space.takeBack(tenancy);
    if (waiting)
      returned.notify_all();
  }

  /// Either this sees a thread that begins to wait, or that thread sees the flag.
  void park(Tenancy &tenancy) {
    tenancy.parked = true;
    if (waiting && tenancy.parked.exchange(false))
      giveBack(tenancy);
  }

  /// Returns a mirrored range that holds this one. Only if it may not wait can there be none.
  std::optional<Range> cover(Range range, bool mayWait) {
    Lock lock(mutex);
    Range placed = space.unwrapped(range);
    std::optional<Range> around =
        mayWait ? coverOrFail(lock, requester(), placed) : tryToCover(requester(), placed);
    return around ? std::optional(around->shifted(range.begin - placed.begin)) : std::nullopt;
  }

  bool repair(intptr_t address, bool unmapped) {
    Lock lock(mutex);
    if (!unmapped && space.open(address))
      return true;
    // Another thread may have had the same fault.
    if (unmapped && space.owns({address, address + 1}) && isMapped(address))
      return true;
    // A thread that belongs to a library, such as the BLAS, may be working for any request.
    std::vector<MirrorPlane *> own = planesOf(requester());
    for (MirrorPlane &plane : space.planes) {
      if (context().request ? std::ranges::count(own, &plane) == 0 : !plane.holder)
        continue;
      intptr_t placed = address - plane.offset, primal = placed & (AddressSpan - 1);
      if (!isMapped(primal) || space.owns({primal, primal + 1}))
        continue;
      if (address < 0)
        failToWrap();
      if (space.unwrapped({primal, primal}).begin != placed || space.owns({address, address + 1}))
        continue;
      coverOrFail(lock, *plane.holder, space.lookUp(placed));
      return true;
    }
    // A library may have mapped memory and unmapped it again, all within the forward sweep.
    return unmapped && sweep() == Sweep::Reverse && !own.empty() && space.patch(*own[0], address);
  }

  using Lock = std::unique_lock<std::recursive_mutex>;
  /// Recursive, since the handler of a fault takes it, and so does whoever tries out blocks.
  std::recursive_mutex mutex;
  AddressSpace space;

private:
  static constexpr size_t Few = abi::MostLanes * abi::PlaneCount, Crowd = 16 * Few;

  MirrorPlane &awaitPlane(Lock &lock) {
    const std::thread::id self = std::this_thread::get_id();
    MirrorPlane *plane = space.findPlane(modest && othersHoldPlanes(self));
    while (!plane) {
      bool hopeful = othersHoldPlanes(self) && awaitReturn(lock);
      modest &= hopeful;
      space.refresh();
      plane = space.findPlane(modest && othersHoldPlanes(self));
      if (!plane && !hopeful)
        failToLease(othersHoldPlanes(self));
    }
    return *plane;
  }

  [[noreturn]] void failToLease(bool crowded) const {
    fail("no room in the address space for %s. Each lane takes %s like the process itself, or "
         "twice that with floats. %s, or raise `ulimit -v` and vm.max_map_count. A limit on the "
         "stack leaves four times the room that `ulimit -s unlimited` does.",
         crowded ? "one more request, and those under way do not end" : "derivatives",
         describeBytes(space.neededBytes()).c_str(),
         crowded ? "Make fewer requests at once" : "Ask for fewer lanes");
  }

  /// The thread that made the request which this one works on.
  std::thread::id requester() const {
    auto plane = std::ranges::find(space.planes, currentOffset(), &MirrorPlane::offset);
    return plane != space.planes.end() && plane->holder ? *plane->holder
                                                        : std::this_thread::get_id();
  }

  std::vector<MirrorPlane *> planesOf(std::thread::id holder) {
    std::vector<MirrorPlane *> held;
    for (MirrorPlane &plane : space.planes)
      if (plane.holder == holder)
        held.push_back(&plane);
    return held;
  }

  bool othersHoldPlanes(std::thread::id self) const {
    return space.planesLent() > Few ||
           std::ranges::any_of(space.planes, [&](const MirrorPlane &plane) {
             return plane.holder && plane.holder != self;
           });
  }

  /// Returns whether a plane came back before the patience ran out.
  bool awaitReturn(Lock &lock) {
    ++waiting;
    const bool any = space.reclaimParkedPlanes() ||
                     returned.wait_for(lock, std::max<Clock::duration>(20s, 4 * longestLease)) ==
                         std::cv_status::no_timeout;
    --waiting;
    return any;
  }

  std::optional<Range> tryToCover(std::thread::id holder, Range range) {
    std::optional<Range> around = space.cover(planesOf(holder), range);
    return !around && space.dropIdlePlanes() ? space.cover(planesOf(holder), range) : around;
  }

  Range coverOrFail(Lock &lock, std::thread::id holder, Range range) {
    do {
      if (std::optional<Range> around = tryToCover(holder, range))
        return *around;
    } while (othersHoldPlanes(holder) && awaitReturn(lock));
    fail("no room for the derivatives of the %s at %p. Allocate this memory before the request, "
         "make fewer requests at once, or raise `ulimit -v` and `ulimit -d`.",
         describeBytes(range.size()).c_str(),
         reinterpret_cast<void *>(range.begin & (AddressSpan - 1)));
  }

  std::mutex turn;
  std::condition_variable_any returned;
  std::atomic<size_t> waiting = 0;
  /// Whether requests take turns before they have used up what the system allows the process.
  bool modest = true;
  Clock::duration longestLease{};
  Clock::time_point lastCrowd;
};

/// What a thread has found to be mirrored. That holds for all planes that are leased later, but a
/// worker may join a request that began earlier.
struct KnownRanges {
  intptr_t offset = 0;
  Range ranges[4] = {};
};
constinit thread_local KnownRanges known;

std::atomic<bool> wrappingForbidden;

/// The lease of this thread whose touch log is open, if any.
constinit thread_local PlaneLease *logging;

} // namespace

// Each shared library has a runtime of its own, and none must take another's mirror for memory
// that needs one. The dynamic linker keeps one copy of a unique symbol, even between libraries that
// are loaded apart. The name must change with the layout of Lender.
asm(".pushsection .bss\n"
    ".globl __ebb_address_space_3\n"
    ".type __ebb_address_space_3, @gnu_unique_object\n"
    ".size __ebb_address_space_3, 8\n"
    ".balign 8\n"
    "__ebb_address_space_3: .zero 8\n"
    ".popsection");
extern "C" std::atomic<void *> __ebb_address_space_3;

static Lender &lender() {
  void *shared = __ebb_address_space_3.load();
  if (!shared) {
    auto own = std::make_unique<Lender>();
    if (__ebb_address_space_3.compare_exchange_strong(shared, own.get()))
      shared = own.release();
  }
  return *static_cast<Lender *>(shared);
}

struct PlaneLease::Holding : Tenancy {
  TouchLog log;
};

/// What a thread's last lease has left for its next.
struct PlaneLease::Kept {
  Kept() = default;
  Kept(const Kept &) = delete;
  ~Kept() {
    if (held)
      lender().giveBack(*held);
  }

  std::unique_ptr<Holding> held;
  size_t smallInARow = 0;
};

PlaneLease::PlaneLease(size_t count) : held(std::move(perThread<Kept>().held)), count(count) {
  __ebb_close_touch_log();
  if (!held)
    held = std::make_unique<Holding>();
  if (const bool kept = held->parked.exchange(false); !kept || held->planes.size() < count) {
    static const bool executableIsLow = getauxval(AT_PHDR) < LowEnd;
    if (executableIsLow && wrappingForbidden && lender().space.wraps)
      failToWrap();
    if (kept)
      lender().giveBack(*held);
    held->log.pages = lender().lease(*held, count);
    watchFaults();
  }
  logging = this;
  __ebb_thread.touchesLeft = TouchLog::MostTouches;
}

PlaneLease::~PlaneLease() {
  // Kept planes do not move out of the way of new memory, so an odd small request keeps none.
  constexpr size_t Habit = 8;
  Kept &kept = perThread<Kept>();
  held->log.clean();
  if (logging == this) {
    logging = nullptr;
    __ebb_thread.touchesLeft = 0;
    ++kept.smallInARow;
  } else {
    for (MirrorPlane *plane : std::span(held->planes).first(count))
      lender().clean(*plane);
    kept.smallInARow = 0;
  }
  if (kept.smallInARow >= Habit && !kept.held)
    lender().park(*held);
  else
    lender().giveBack(*held, faults ? Clock::now() - start : Clock::duration());
  if (!kept.held)
    kept.held = std::move(held);
}

intptr_t PlaneLease::offset(size_t plane) const { return held->planes[plane]->offset; }

void PlaneLease::watchFaults() {
  faults.emplace();
  start = Clock::now();
}

void PlaneLease::willTouch(uintptr_t one, uintptr_t other, size_t bytes) {
  if (--__ebb_thread.touchesLeft == 0)
    closeTouchLog();
  else if (one != other || !held->log.holds(one, bytes))
    addToLog(std::min(one, other), std::max(one, other), bytes);
}

/// A range that was worked out for code that does not run may be anything.
void PlaneLease::addToLog(uintptr_t low, uintptr_t high, size_t bytes) {
  if (bytes && (std::max(high, bytes) >= AddressLimit ||
                !held->log.add({static_cast<intptr_t>(low), static_cast<intptr_t>(high + bytes)})))
    closeTouchLog();
}

void PlaneLease::closeTouchLog() {
  if (logging != this)
    return;
  logging = nullptr;
  __ebb_thread.touchesLeft = 0;
  const int error = errno;
  lender().expectManyTouches(std::span(held->planes).first(count), /*stale=*/!faults);
  if (!faults)
    watchFaults();
  errno = error;
}

void zeroMirror(void *derivatives, size_t bytes) {
  if (bytes < MiB / 4) {
    std::memset(derivatives, 0, bytes);
    return;
  }
  Range all = rangeOf(derivatives, bytes), pages = pagesWithin(all, Page);
  // System calls raise no fault that could be repaired, so the ends are touched first.
  std::memset(derivatives, 0, std::max<intptr_t>(pages.begin - all.begin, 1));
  Range tail = {std::min(pages.end, all.end - 1), all.end};
  std::memset(startOf(tail), 0, tail.size());
  zeroPages(pages);
}

[[gnu::noinline]] static bool extendMirror(Range range, bool mayWait) {
  std::optional<Range> around = lender().cover(range, mayWait);
  if (around) {
    std::shift_right(std::begin(known.ranges), std::end(known.ranges), 1);
    known.ranges[0] = *around;
  }
  return around.has_value();
}

static bool provideMirror(const void *memory, size_t bytes, bool mayWait) {
  if (intptr_t offset = currentOffset(); offset && offset != known.offset)
    known = {offset};
  Range range = rangeOf(memory, bytes);
  return std::ranges::any_of(known.ranges, [&](Range each) { return each.contains(range); }) ||
         !memory || extendMirror(range, mayWait);
}

bool tryToMirror(const void *memory, size_t bytes) {
  return provideMirror(memory, bytes, /*mayWait=*/false);
}

void ensureMirrored(const void *memory, size_t bytes) {
  provideMirror(memory, bytes, /*mayWait=*/true);
}

/// While the blocks that were turned down are held, the allocator has to offer other addresses.
void *exchangeBlock(void *block, size_t bytes, const std::function<void *()> &allocate,
                    const std::function<void(void *)> &release) {
  constexpr size_t MostBlocks = 4096, MostBytes = 1024 * GiB;
  {
    // No look at the mappings may take these for the program's memory.
    std::lock_guard lock(lender().mutex);
    std::vector<void *> rejected;
    while (rejected.size() < MostBlocks && rejected.size() * bytes < MostBytes) {
      void *other = allocate();
      if (!other)
        break;
      if (tryToMirror(other, bytes)) {
        rejected.push_back(std::exchange(block, other));
        break;
      }
      rejected.push_back(other);
    }
    std::ranges::for_each(rejected, release);
  }
  ensureMirrored(block, bytes);
  return block;
}

bool repairMirror(intptr_t address, bool unmapped) {
  return __ebb_address_space_3.load() && lender().repair(address, unmapped);
}

void *mapTable(size_t bytes) {
  std::lock_guard lock(lender().mutex);
  return lender().space.mapTable(bytes);
}

void unmapTable(void *table, size_t bytes) {
  std::lock_guard lock(lender().mutex);
  lender().space.unmapTable(rangeOf(table, bytes));
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_forbid_wrapping() { wrappingForbidden = true; }

void __ebb_will_touch(const void *one, const void *other, size_t bytes) {
  if (logging)
    logging->willTouch(reinterpret_cast<uintptr_t>(one), reinterpret_cast<uintptr_t>(other), bytes);
}

void __ebb_close_touch_log() {
  if (logging)
    logging->closeTouchLog();
}
