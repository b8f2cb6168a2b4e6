// Lends the planes of the address space to threads. A thread that finds no room waits for other
// requests to end. Those may in turn be waiting for it, in ways that the runtime cannot see, so it
// gives up with a message once none has ended for a long while.
#include "runtime/shadow/mirror.h"

#include "runtime/shadow/address_space.h"
#include "runtime/support/error.h"
#include "runtime/support/settings.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

using namespace std::chrono_literals;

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
  void beginTurn() {
    turn.lock();
    if (turnDepth++ > 0)
      return;
    std::lock_guard lock(mutex);
    // The planes of a crowd that has gone would be in the way of growth.
    if (leased == 0 && space.planes.size() > Few && Clock::now() - lastCrowd > 1s)
      space.dropIdlePlanes();
    space.refresh();
  }

  void endTurn() {
    --turnDepth;
    turn.unlock();
  }

  MirrorPlane &lease() {
    Lock lock(mutex);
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
    plane->holder = self;
    ++leased;
    return *plane;
  }

  void giveBack(MirrorPlane &plane, Clock::duration timeInUse) {
    Lock lock(mutex);
    std::vector<Range> all = plane.covered, likely = space.likelyUsed(plane);
    lock.unlock();
    plane.clean(all, std::move(likely), timeInUse);
    lock.lock();
    space.endLease(plane);
    longestLease = std::max(longestLease, timeInUse);
    if (leased-- > Few)
      lastCrowd = Clock::now();
    if (waiting)
      returned.notify_all();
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
  static constexpr size_t Few = abi::MostLanes * abi::PlaneCount;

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
    return leased > Few || std::ranges::any_of(space.planes, [&](const MirrorPlane &plane) {
             return plane.holder && plane.holder != self;
           });
  }

  /// Returns whether a plane came back before the patience ran out.
  bool awaitReturn(Lock &lock) {
    ++waiting;
    auto outcome = returned.wait_for(lock, std::max<Clock::duration>(20s, 4 * longestLease));
    --waiting;
    return outcome == std::cv_status::no_timeout;
  }

  std::optional<Range> tryToCover(std::thread::id holder, Range range) {
    std::vector<MirrorPlane *> held = planesOf(holder);
    std::optional<Range> around = space.cover(held, range);
    return !around && space.dropIdlePlanes() ? space.cover(held, range) : around;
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

  std::recursive_mutex turn;
  int turnDepth = 0;
  std::condition_variable_any returned;
  size_t leased = 0, waiting = 0;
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

} // namespace

// Each shared library has a runtime of its own, and none must take another's mirror for memory
// that needs one. The dynamic linker keeps one copy of a unique symbol, even between libraries that
// are loaded apart. The name must change with the layout of Lender.
asm(".pushsection .bss\n"
    ".globl __ebb_address_space_2\n"
    ".type __ebb_address_space_2, @gnu_unique_object\n"
    ".size __ebb_address_space_2, 8\n"
    ".balign 8\n"
    "__ebb_address_space_2: .zero 8\n"
    ".popsection");
extern "C" std::atomic<void *> __ebb_address_space_2;

static Lender &lender() {
  void *shared = __ebb_address_space_2.load();
  if (!shared) {
    auto own = std::make_unique<Lender>();
    if (__ebb_address_space_2.compare_exchange_strong(shared, own.get()))
      shared = own.release();
  }
  return *static_cast<Lender *>(shared);
}

LeasingTurn::LeasingTurn() {
  static const bool executableIsLow = getauxval(AT_PHDR) < LowEnd;
  if (executableIsLow && wrappingForbidden && lender().space.wraps)
    failToWrap();
  lender().beginTurn();
}

LeasingTurn::~LeasingTurn() { lender().endTurn(); }

PlaneLease::PlaneLease() {
  LeasingTurn turn;
  plane = &lender().lease();
  start = Clock::now();
}

PlaneLease::~PlaneLease() { lender().giveBack(*plane, Clock::now() - start); }

intptr_t PlaneLease::offset() const { return plane->offset; }

void zeroMirror(void *derivatives, size_t bytes) {
  if (bytes < MiB) {
    std::memset(derivatives, 0, bytes);
    return;
  }
  Range all = rangeOf(derivatives, bytes), pages = pagesWithin(all, Page);
  // System calls raise no fault that could be repaired, so the ends are touched first.
  std::memset(derivatives, 0, std::max<intptr_t>(pages.begin - all.begin, 1));
  Range tail = {std::min(pages.end, all.end - 1), all.end};
  std::memset(startOf(tail), 0, tail.size());
  zeroKeepingPages(pages);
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
  return __ebb_address_space_2.load() && lender().repair(address, unmapped);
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

void __ebb_forbid_wrapping() { ebb::runtime::wrappingForbidden = true; }
