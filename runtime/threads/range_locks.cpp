// Each thread publishes its range locks in a record of its own, and then reads the records of the
// others. A thread that takes a page lock reads them too. All that is sequentially consistent, so
// of two threads that want one address at least one sees the other, and steps back.
#include "runtime/threads/range_locks.h"

#include "runtime/support/per_thread.h"

#include <atomic>
#include <mutex>
#include <span>
#include <thread>
#include <utility>

namespace ebb::runtime {
namespace {

class alignas(64) SpinLock {
public:
  void lock() {
    while (held.exchange(true))
      waitUntilFree();
  }
  void unlock() { held.store(false, std::memory_order_release); }
  void waitUntilFree() const {
    for (int spins = 0; held; ++spins)
      spins < 200 ? __builtin_ia32_pause() : std::this_thread::yield();
  }

private:
  std::atomic<bool> held;
};

constexpr intptr_t LockCount = 1021;

SpinLock &lockFor(intptr_t address) {
  static SpinLock locks[LockCount];
  return locks[static_cast<uintptr_t>(address) / LockedBytes % LockCount];
}

/// Lets the updates finish that took their page lock before the range was locked.
void drainPageLocks(Range range) {
  intptr_t first = range.begin & -LockedBytes;
  intptr_t end = std::min(range.end, first + LockCount * LockedBytes);
  for (intptr_t at = first; at < end; at += LockedBytes)
    lockFor(at).waitUntilFree();
}

struct RangeLock {
  std::atomic<intptr_t> begin, end;
  std::atomic<bool> inTheWay;
  Backoff *backoff;

  Range range() const { return {begin, end}; }
};

/// One thread's record. Records are never freed: that of a thread which ends serves another.
class alignas(64) Holder {
public:
  static Holder &own() {
    struct Tenancy {
      Holder &record = enrol();
      ~Tenancy() { record.taken = false; }
    };
    return perThread<Tenancy>().record;
  }

  static bool anyIsActive() { return active != 0; }

  bool holds(Range range) {
    return std::ranges::any_of(mine(),
                               [&](RangeLock &held) { return held.range().contains(range); });
  }

  bool tryAdd(Range range, Backoff &backoff) {
    if (count == MostRanges)
      return false;
    append(range, &backoff);
    if (publish(count - 1))
      return true;
    --count;
    return false;
  }

  void add(Range range) {
    show(0);
    if (count == MostRanges) {
      Range last = locks[--count].range();
      range = {std::min(range.begin, last.begin), std::max(range.end, last.end)};
    }
    append(range, nullptr);
    resume();
  }

  void releaseAll() {
    show(0);
    for (RangeLock &held : mine())
      if (held.backoff)
        held.backoff->learn(held.inTheWay);
    count = 0;
  }

  /// Whether an update under a page lock has to wait. Such updates are slow while any range lock is
  /// out, so a loop that makes them is in its own way.
  bool mustWaitFor(Range range) {
    // The other threads keep reading this record, so it is written only if it changes.
    for (RangeLock &held : mine())
      if (!held.inTheWay.load(std::memory_order_relaxed))
        held.inTheWay.store(true, std::memory_order_relaxed);
    return findRival(range).owner;
  }

  /// Waits without this thread's range locks, until another's lock on the range may have
  /// ended.
  void yieldTo(Range range) {
    show(0);
    if (auto [owner, held, shown] = findRival(range); owner) {
      held->inTheWay = true;
      owner->shown.wait(shown);
    }
  }

  /// Gets back the range locks that this thread gave up.
  void resume() {
    // Two threads that tried at once could step back from each other for ever.
    static std::mutex oneAtATime;
    auto attempt = [&] {
      std::lock_guard lock(oneAtATime);
      return publish(0);
    };
    while (shown != count && !attempt())
      for (RangeLock &held : mine())
        yieldTo(held.range());
  }

private:
  static constexpr int MostRanges = 32;

  struct Rival {
    Holder *owner;
    RangeLock *held;
    int shown;
  };

  static Holder &enrol() {
    for (Holder *record = all; record; record = record->next)
      if (!record->taken.exchange(true))
        return *record;
    auto *record = new Holder;
    while (!all.compare_exchange_weak(record->next, record)) {
    }
    return *record;
  }

  std::span<RangeLock> mine() { return std::span(locks).first(count); }

  void append(Range range, Backoff *backoff) {
    RangeLock &fresh = locks[count++];
    fresh.begin.store(range.begin, std::memory_order_relaxed);
    fresh.end.store(range.end, std::memory_order_relaxed);
    fresh.inTheWay.store(false, std::memory_order_relaxed);
    fresh.backoff = backoff;
  }

  /// Lets the other threads see this many of the range locks.
  void show(int number) {
    int before = shown;
    if (before == number)
      return;
    if (before == 0 || number == 0)
      active += number ? 1 : -1;
    shown = number;
    if (number < before)
      shown.notify_all();
  }

  /// Shows the range locks from `first` on, all or none.
  bool publish(int first) {
    show(count);
    std::span<RangeLock> fresh = mine().subspan(first);
    if (std::ranges::any_of(fresh, [&](RangeLock &each) { return findRival(each.range()).owner; }))
      return show(first), false;
    for (RangeLock &each : fresh)
      drainPageLocks(each.range());
    return true;
  }

  Rival findRival(Range range) const {
    for (Holder *other = all; other; other = other->next)
      for (int i = 0, number = other == this ? 0 : other->shown.load(); i < number; ++i)
        if (other->locks[i].range().overlaps(range))
          return {other, &other->locks[i], number};
    return {};
  }

  static inline std::atomic<Holder *> all;
  /// How many threads show a range lock.
  static inline std::atomic<int> active;

  Holder *next = nullptr;
  std::atomic<bool> taken = true;
  /// How many range locks the thread has, and how many of them are in force.
  int count = 0;
  std::atomic<int> shown = 0;
  RangeLock locks[MostRanges] = {};
};

/// Spares the usual page lock a look at the thread's record.
constinit thread_local bool holdsRanges;

} // namespace

void lockPage(Range range) {
  SpinLock &lock = lockFor(range.begin);
  for (lock.lock(); Holder::anyIsActive() && Holder::own().mustWaitFor(range); lock.lock()) {
    lock.unlock();
    Holder::own().yieldTo(range);
  }
}

void unlockPage(intptr_t begin) {
  lockFor(begin).unlock();
  if (holdsRanges)
    Holder::own().resume();
}

bool tryRangeLock(Range range, Backoff &backoff) {
  Holder &self = Holder::own();
  bool granted = self.holds(range) || (backoff.allows() && self.tryAdd(range, backoff));
  holdsRanges |= granted;
  return granted;
}

void acquireRangeLock(Range range) {
  if (!Holder::own().holds(range))
    Holder::own().add(range);
  holdsRanges = true;
}

void releaseRangeLocks() {
  if (std::exchange(holdsRanges, false))
    Holder::own().releaseAll();
}

} // namespace ebb::runtime
