#include "checkpoint/runtime/cycle.h"

#include "runtime/replay/access_set.h"

#include <cmath>
#include <unistd.h>

namespace ebb::runtime {
namespace {

using Ranges = std::vector<Range>;

/// The words that look like pointers, each with its address, in order.
using Pointers = std::vector<std::pair<const intptr_t *, intptr_t>>;

Pointers findPointers(const Ranges &state, const Rehearsal &heap) {
  // Only a program that is no PIE has memory where a counter could point.
  static const intptr_t lowest =
      reinterpret_cast<intptr_t>(sbrk(0)) >> 32 ? intptr_t{1} << 32 : 2 * HugePage;
  Pointers pointers;
  forEach<intptr_t>(state, [&](const intptr_t *word) {
    if (lowest <= *word && *word < AddressLimit && !heap.dangles(*word))
      pointers.emplace_back(word, *word);
  });
  return pointers;
}

/// How many words are pointers at both times, and differ.
uint64_t countMoved(const Pointers &before, const Pointers &after) {
  uint64_t moved = 0;
  auto other = after.begin();
  for (auto [word, target] : before) {
    while (other != after.end() && other->first < word)
      ++other;
    moved += other != after.end() && other->first == word && other->second != target;
  }
  return moved;
}

uint64_t commonBytes(const Ranges &a, const Ranges &b) {
  uint64_t bytes = 0;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end(); x->end < y->end ? ++x : ++y)
    if (x->overlaps(*y))
      bytes += std::min(x->end, y->end) - std::max(x->begin, y->begin);
  return bytes;
}

class CycleFinder {
public:
  explicit CycleFinder(Iterations &iterations)
      : iterations(iterations), first(iterations.first()), last(iterations.last()),
        state(iterations.log.ranges()) {
    iterations.goTo(first);
    iterations.log.takeWrites();
    pointers.push_back(pointersNow());
    traceTo(last);
  }

  Cycle find() {
    findPeriod();
    while (iterations.rehearses() && mismatch > 0 && traced() < Iterations::Fewest) {
      traceTo(traced() + 1);
      findPeriod();
    }
    // A rehearsal may write pointers that the program did not.
    if (traced() > last && iterations.maximum(iterations.log.size() > sizeOf(state)))
      retrace();
    // The end of a log moves on over any stretch.
    const uint64_t allowed = moved({traced() - period, traced()});
    if (std::optional<Cycle> cycle = chooseRealCycle(allowed))
      return *cycle;
    Cycle rehearsed = {last, last + period};
    traceTo(rehearsed.end);
    if (moved(rehearsed) > allowed)
      failAsTooShort("the first reads other buffers than the later ones");
    return rehearsed;
  }

private:
  Pointers pointersNow() const { return findPointers(state, *iterations.log.rehearsal); }
  Step traced() const { return first + std::ssize(writes); }

  void traceTo(Step step) {
    while (traced() < step) {
      iterations.runTo(traced() + 1);
      writes.push_back(iterations.log.takeWrites());
      pointers.push_back(pointersNow());
    }
  }

  void retrace() {
    const Step end = traced();
    state = iterations.log.ranges();
    iterations.goTo(first);
    writes.clear();
    pointers = {pointersNow()};
    traceTo(end);
    findPeriod();
  }

  uint64_t moved(Cycle cycle) const {
    return iterations.maximum(
        countMoved(pointers[cycle.begin - first], pointers[cycle.end - first]));
  }

  /// The shortest distance at which the latest iteration is most like an earlier one.
  void findPeriod() {
    mismatch = UINT64_MAX;
    for (Step distance = 1; distance < std::ssize(writes) && mismatch > 0; ++distance) {
      const Ranges &latest = writes.back(), &before = writes.rbegin()[distance];
      uint64_t differences = iterations.maximum(
          sizeOf(latest) + sizeOf(before) - 2 * commonBytes(latest, before) +
          sizeof(void *) * countMoved(pointers.rbegin()[distance], pointers.back()));
      if (differences < mismatch)
        mismatch = differences, period = distance;
    }
  }

  /// Of those that end at the last iteration, the shortest that leaves out the least work. Bytes
  /// that a long loop first writes near its end are taken for the entries of a log.
  std::optional<Cycle> chooseRealCycle(uint64_t allowed) const {
    const Ranges recurring = first > 0 ? iterations.writtenBeforeWindow() : state;
    std::optional<Cycle> best;
    uint64_t covered = 0;
    Ranges written;
    for (Step begin = last - 1; begin >= std::max(first, last - Iterations::LongestPeriod);
         --begin) {
      const Ranges &more = writes[begin - first];
      if (commonBytes(written, more) < sizeOf(more)) {
        written.insert(written.end(), more.begin(), more.end());
        written = AccessSet::sortAndJoin(std::move(written));
      }
      if ((last - begin) % period != 0)
        continue;
      const uint64_t bytes = commonBytes(written, recurring);
      if (iterations.maximum(!best || bytes > covered) &&
          moved({begin, last}) <= allowed * ((last - begin) / period))
        best = {begin, last}, covered = bytes;
    }
    return best;
  }

  Iterations &iterations;
  const Step first, last;
  Ranges state;
  /// For each iteration from the first on: what it writes, and the pointers at its start.
  std::vector<Ranges> writes;
  std::vector<Pointers> pointers;
  Step period = 1;
  uint64_t mismatch = 0;
};

template <class T, class Test> bool anyReal(Range range, const char *copy, Test test) {
  for (intptr_t at = 0; at < range.size() - intptr_t{sizeof(T) - 1}; at += sizeof(T)) {
    T held, copied;
    std::memcpy(&held, startOf(range) + at, sizeof held);
    std::memcpy(&copied, copy + at, sizeof copied);
    if (test(held, copied))
      return true;
  }
  return false;
}

/// Shows a test each real in memory, with its copy. Words of eight bytes are taken for doubles,
/// which also shows the upper one of two floats. Counters and pointers then look subnormal.
template <class Test> bool anyReal(const Ranges &ranges, const char *copy, Test test) {
  return std::ranges::any_of(ranges, [&](Range range) {
    const char *own = std::exchange(copy, copy + range.size());
    return (range.begin | range.end) % sizeof(double) ? anyReal<float>(range, own, test)
                                                      : anyReal<double>(range, own, test);
  });
}

constexpr auto moves = [](auto a, auto b) {
  return a != b && (std::isnormal(a) || std::isnormal(b));
};

constexpr auto hardlyMoves = [](auto before, auto after) {
  constexpr double Little = 1e-3;
  return before == 0
             ? after == 0 || (std::isnormal(after) && std::abs(after) < Little * Little)
             : std::isnormal(before) && std::abs(after - before) <= Little * std::abs(before);
};

/// Finds the cycle of a loop whose tests of convergence skip its update, by overruling them.
class Waker {
public:
  explicit Waker(Iterations &iterations)
      : iterations(iterations), log(iterations.log), begin(iterations.firstWoken = chooseBegin()) {}

  std::optional<Cycle> find() {
    log.overrulesSkips = iterations.maximum(skipsConvergedUpdate());
    return log.overrulesSkips ? std::optional(Cycle{begin, begin + findPeriod()}) : std::nullopt;
  }

private:
  /// A multiple of the periods that are looked for.
  static constexpr Step Lead = 6;

  /// If the reals have long stood still, an early start keeps the loop's counter within its bounds.
  Step chooseBegin() {
    const Step last = iterations.last();
    if (last <= Lead)
      return last;
    iterations.goTo(last - Lead - 1);
    const Ranges written = writesOf(last - Lead - 1);
    std::vector<char> early(sizeOf(written));
    gather(written, early.data());
    iterations.runTo(last);
    return iterations.maximum(anyReal(written, early.data(), moves)) ? last : last - Lead;
  }

  Pointers pointersNow() const { return findPointers(log.ranges(), *log.rehearsal); }

  Ranges writesOf(Step step) {
    log.takeWrites();
    iterations.runTo(step + 1);
    return log.takeWrites();
  }

  /// Such an update writes what the iteration otherwise does not, and either hardly changes it or
  /// lets buffers take turns. The first iteration cannot tell, since it stores all its variables.
  bool skipsConvergedUpdate() {
    const Step step = std::max<Step>(begin, 1);
    iterations.goTo(step);
    const Iterations::Point start = iterations.here();
    const Ranges usual = writesOf(step);
    iterations.returnTo(start);
    log.overrulesSkips = true;
    Ranges fresh;
    for (Range range : writesOf(step))
      std::ranges::copy(subtract(range, usual), std::back_inserter(fresh));
    std::vector<char> after(sizeOf(fresh));
    gather(fresh, after.data());
    const Pointers pointers = findPointers(fresh, Rehearsal());
    iterations.returnTo(start);
    return anyReal(fresh, after.data(), hardlyMoves) ||
           countMoved(findPointers(fresh, Rehearsal()), pointers) > 0;
  }

  /// The shortest distance at which an iteration is most like the first.
  Step findPeriod() {
    iterations.goTo(begin);
    const Pointers pointers = pointersNow();
    const Ranges first = writesOf(begin);
    Step period = 0;
    uint64_t mismatch = UINT64_MAX;
    for (Step distance = 1; distance <= Lead / 2 && mismatch > 0; ++distance) {
      const uint64_t moved = countMoved(pointers, pointersNow());
      const Ranges later = writesOf(begin + distance);
      const uint64_t differences = iterations.maximum(
          sizeOf(first) + sizeOf(later) - 2 * commonBytes(first, later) + sizeof(void *) * moved);
      if (differences < mismatch)
        mismatch = differences, period = distance;
    }
    return period;
  }

  Iterations &iterations;
  UndoLog &log;
  const Step begin;
};

/// Small loops may be very many, and most of them need no search.
bool oneIterationDoesAll(Iterations &iterations) {
  const Step begin = iterations.last() - 1;
  if (iterations.peers || !iterations.remembers(begin))
    return false;
  UndoLog &log = iterations.log;
  const Ranges state = log.ranges();
  iterations.goTo(begin);
  const Pointers before = findPointers(state, *log.rehearsal);
  log.takeWrites();
  iterations.runTo(iterations.last());
  return sizeOf(log.takeWrites()) == iterations.bytesWrittenBeforeLast() &&
         countMoved(before, findPointers(state, *log.rehearsal)) == 0;
}

} // namespace

Cycle findCycle(Iterations &iterations) {
  if (iterations.idles())
    if (std::optional<Cycle> cycle = Waker(iterations).find())
      return *cycle;
  if (oneIterationDoesAll(iterations))
    return {iterations.last() - 1, iterations.last()};
  return CycleFinder(iterations).find();
}

} // namespace ebb::runtime
