// The call of an inactive function. What it writes, announced or not, depends on no input. A replay
// leaves the call out, and takes its writes and its exception from the replay log.
//
// A replay has the locals of a step at other addresses, so a write to those is logged relative
// to an argument. Bytes that are not lasting (inactive_writes.h) cannot be replayed. That matters
// only if the program goes on to read them, and then an adjoint arrives there, which stops it.
#include "libraries/runtime/inactive.h"

#include "ebb/rules.h"
#include "libraries/runtime/descriptor.h"
#include "libraries/runtime/effects.h"
#include "libraries/runtime/inactive_writes.h"
#include "libraries/runtime/standard.h"
#include "runtime/replay/state.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/stacks.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <malloc.h>

namespace ebb::runtime {
namespace {

thread_local std::vector<Range> announced;
thread_local std::exception_ptr thrown;

intptr_t addressOf(const void *memory) { return reinterpret_cast<intptr_t>(memory); }

/// What inactive functions are done with, and replays are not.
class Leftovers : public Extension {
public:
  ~Leftovers() override {
    for (auto [block, allocator] : blocks)
      giveBack(block, allocator);
  }

  std::mutex mutex;
  std::vector<std::pair<void *, Allocator>> blocks;
  std::vector<std::exception_ptr> exceptions;
};

/// A write, as the replay log holds it.
struct Entry {
  static constexpr int Absolute = -1;
  Range range;
  /// The argument that the range is relative to.
  int argument;
  bool lasting, compared, doubtful;
};

void clearWritten(Range range, bool compared) {
  clearDerivatives(startOf(range), range.size());
  for (Plane plane : mirror().planes)
    for (intptr_t edge : {range.begin, range.end - 1})
      if (compared)
        std::memset(plane.of(reinterpret_cast<char *>(edge & -plane.realSize)), 0, plane.realSize);
}

void requireNoDerivatives(Range range, const char *function) {
  for (Plane plane : mirror().planes)
    if (Range all = plane.of(Range{range.begin & -intptr_t(plane.realSize), range.end});
        std::any_of(startOf(all), startOf(all) + all.size(), std::identity()))
      failToFollow(function);
}

Range extentOfException(void *object) {
  void *block = static_cast<char *>(object) - ExceptionHeaderBytes;
  return rangeOf(block, malloc_usable_size(block));
}

/// One thread's part in a call. Calls nest where the function opens a parallel region.
class InactiveCall {
public:
  static inline constinit thread_local InactiveCall *current;

  InactiveCall(const char *name, const void *frame)
      : name(name), top(addressOf(frame)), state(State::find()), undoLog(context().undoLog),
        leftovers(state ? &request().extension<Leftovers>() : nullptr),
        log(state, undoLog, context().concurrent), watched(name, context().concurrent, top),
        outer(std::exchange(current, this)) {}
  /// A thread's share of a region in `whole`.
  InactiveCall(const InactiveCall &whole, const void *frame)
      : name(whole.name), top(addressOf(frame)), state(whole.state), undoLog(whole.undoLog),
        leftovers(whole.leftovers), whole(&whole), log(state, undoLog, /*shared=*/true),
        watched(name, /*shared=*/true, top), outer(std::exchange(current, this)) {}
  InactiveCall(const InactiveCall &) = delete;
  ~InactiveCall() { current = outer; }

  WriteLog &writes() { return log; }
  void pass(void *pointer, Range object) { arguments.push_back({addressOf(pointer), object}); }

  void store(Range range, Stored what) {
    if (!isOwnLocal(range.begin))
      log.store(range, what, objectAround(range.begin).size() != 0);
  }

  void watch(const void *site, intptr_t pointer, Range object, bool isArgument) {
    bool isAnnounced = std::ranges::any_of(
        announced, [=](Range range) { return range.contains({pointer, pointer + 1}); });
    if (pointer >= Page && pointer < AddressLimit && !whole && !isAnnounced && !isOwnLocal(pointer))
      watched.add(site, pointer, object.size() ? object : objectAround(pointer),
                  isArgument && announced.empty());
  }

  void compareWatched() {
    if (watched.empty())
      return;
    for (const Change &change : watched.compare())
      log.change(change);
    watched.clear();
  }

  /// Whether the block may be freed now. Otherwise it is freed with the request.
  bool release(void *block, Allocator allocator) {
    if (!block || !hasUsableSizes(allocator))
      return true;
    Range extent = rangeOf(block, malloc_usable_size(block));
    log.discard(extent);
    const ByteSet *restored = state ? state->knownWrites() : nullptr;
    if (!undoLog && (!restored || restored->firstGap(extent) == extent))
      return true;
    std::lock_guard lock(leftovers->mutex);
    leftovers->blocks.emplace_back(block, allocator);
    return false;
  }

  void shareFrom(const void *frame) { bottom = addressOf(frame); }
  void merge(const InactiveCall &share) {
    std::lock_guard lock(merging);
    log.merge(share.log);
  }

  void end() {
    compareWatched();
    for (Range range : std::exchange(announced, {})) {
      log.discard(range);
      __ebb_after_input(startOf(range), range.size());
    }
    std::vector<Entry> entries = anchored(log.finish());
    const size_t exception = loggedValue(keepException());
    entries.resize(loggedValue(entries.size()));
    if (!entries.empty())
      logOrReplay(entries.data(), entries.size() * sizeof(Entry));
    for (const Entry &entry : entries)
      apply(entry);
    if (replaying() && exception) {
      std::lock_guard lock(leftovers->mutex);
      thrown = leftovers->exceptions[exception - 1];
    }
  }

private:
  struct Argument {
    intptr_t pointer;
    Range object;
  };

  /// Whether an address lies in a frame of the function, which is gone when it returns.
  bool isOwnLocal(intptr_t address) const {
    for (const InactiveCall *above = whole; above; above = above->whole)
      if (above->bottom <= address && address < above->top)
        return true;
    return addressOf(__builtin_frame_address(0)) <= address && address < top;
  }

  Range objectAround(intptr_t address) const {
    for (const Argument &each : arguments)
      if (each.object.contains({address, address + 1}))
        return each.object;
    return {};
  }

  /// The argument whose object holds a local, or else the one just below it. Those writes that
  /// follow on from an argument lie in its object too.
  int anchorOf(Range local, const Entry *previous) const {
    constexpr intptr_t WidestGap = 64;
    int nearest = Entry::Absolute;
    for (int i = 0; i < std::ssize(arguments); ++i) {
      auto [pointer, object] = arguments[i];
      if (object.contains(local))
        return i;
      intptr_t reached = pointer + (previous && previous->argument == i ? previous->range.end : 0);
      if (!object.size() && pointer <= local.begin && local.begin <= reached + WidestGap &&
          (nearest == Entry::Absolute || arguments[nearest].pointer < pointer))
        nearest = i;
    }
    if (nearest == Entry::Absolute)
      failToFollow(name);
    return nearest;
  }

  /// Locals that are neighbours in one run need not be in the next.
  std::vector<Range> splitAtArguments(Range range) const {
    std::vector<intptr_t> cuts = {range.begin, range.end};
    for (auto [pointer, object] : arguments)
      for (intptr_t cut : {object.size() ? object.begin : pointer, object.end})
        cuts.push_back(std::clamp(cut, range.begin, range.end));
    std::ranges::sort(cuts);
    std::vector<Range> parts;
    for (size_t i = 1; i < cuts.size(); ++i)
      if (cuts[i - 1] != cuts[i])
        parts.push_back({cuts[i - 1], cuts[i]});
    return parts;
  }

  std::vector<Entry> anchored(const std::vector<Written> &writes) const {
    std::vector<Entry> entries;
    for (auto [range, lasting, compared, doubtful] : writes) {
      if (!context().replayLog || !transientStackAt(range.begin)) {
        entries.push_back({range, Entry::Absolute, lasting, compared, doubtful});
        continue;
      }
      for (Range part : splitAtArguments(range)) {
        int i = anchorOf(part, entries.empty() ? nullptr : &entries.back());
        entries.push_back({part.shifted(-arguments[i].pointer), i,
                           lasting || !compared || !context().concurrent, compared, doubtful});
      }
    }
    return entries;
  }

  void apply(const Entry &entry) const {
    Range range = entry.range.shifted(
        entry.argument == Entry::Absolute ? 0 : arguments[entry.argument].pointer);
    ensureMirrored(startOf(range), range.size());
    if (entry.lasting && replaying())
      willWrite(startOf(range), range.size());
    if (entry.lasting)
      logOrReplay(startOf(range), range.size());
    // Among threads, a comparison sees only the start of a write.
    bool partial = !entry.lasting && entry.compared && context().concurrent;
    if (carriesTangents())
      partial ? requireNoDerivatives(range, name) : clearWritten(range, entry.compared);
    bool lost = partial || (!entry.lasting && !entry.doubtful && context().replayLog);
    if (sweep() == Sweep::Taping)
      onReverse([range, lost, compared = entry.compared, name = name] {
        lost ? requireNoDerivatives(range, name) : clearWritten(range, compared);
      });
  }

  /// The number by which a replay finds the exception, or zero.
  size_t keepException() const {
    if (!thrown || !context().replayLog)
      return 0;
    std::lock_guard lock(leftovers->mutex);
    leftovers->exceptions.push_back(thrown);
    return leftovers->exceptions.size();
  }

  const char *name;
  /// The function's frames lie below `top`, and while it is in a region those above `bottom` live.
  intptr_t top, bottom = 0;
  State *state;
  UndoLog *undoLog;
  Leftovers *leftovers;
  const InactiveCall *whole = nullptr;
  std::vector<Argument> arguments;
  std::mutex merging;
  WriteLog log;
  Watch watched;
  InactiveCall *outer;
};

InactiveCall &call() { return *InactiveCall::current; }

/// Notes a store to the section at `first` that spans the first axes of a Fortran array.
void storeElements(const DescribedVariable &array, char *first, int axes, Stored what) {
  if (axes == 0)
    return call().store(rangeOf(first, array.elementSize), what);
  const auto &axis = array.axes[axes - 1];
  for (ptrdiff_t i = 0; i < axis.extent; ++i)
    storeElements(array, first + i * axis.byteStride, axes - 1, what);
}

/// This file is linked only if the program uses <ebb/rules.h>.
[[gnu::constructor]] void expectForeignBlocks() { clearTangentsOnFree(); }

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

double ebb_detach(double value) { return value; }

// Outside differentiated code, an announcement means nothing.
void ebb_will_overwrite(void *, size_t) {}
extern "C" void __ebb_will_overwrite_described(const DescribedVariable *) {}

extern "C" void __ebb_announce(void *memory, size_t bytes) {
  willWrite(memory, bytes);
  announced.push_back(rangeOf(memory, bytes));
}

extern "C" void __ebb_announce_described(const DescribedVariable *variable) {
  __ebb_announce(variable->data, variable->count() * variable->elementSize);
}

void __ebb_require_announced(const char *reader) {
  if (announced.empty())
    fail("ebb cannot tell which memory '%s' reads into. Say so just before the call, with "
         "ebb_will_overwrite from <ebb/rules.h>.",
         reader);
}

void __ebb_begin_inactive_call(const char *name) {
  Attempt::commit();
  new InactiveCall(name, __builtin_frame_address(0));
}

void __ebb_pass_to_inactive(void *pointer, void *object, size_t bytes) {
  call().pass(pointer, rangeOf(object, bytes));
}

void __ebb_end_inactive_call() {
  Attempt::fulfil();
  std::unique_ptr<InactiveCall>(&call())->end();
}

void __ebb_rethrow_inactive() {
  if (thrown)
    std::rethrow_exception(std::exchange(thrown, nullptr));
}

void __ebb_watch(void *pointer, void *object, size_t bytes) {
  if (pointer || !context().concurrent)
    call().watch(__builtin_return_address(0), addressOf(pointer ? pointer : object),
                 rangeOf(object, bytes), /*isArgument=*/pointer);
}

void __ebb_compare_watched() { call().compareWatched(); }

void __ebb_note_store(void *memory, size_t bytes, Stored what) {
  call().store(rangeOf(memory, bytes), what);
}

void __ebb_note_described_store(const DescribedVariable *variable, Stored what) {
  if (variable->data)
    storeElements(*variable, static_cast<char *>(variable->data), variable->rank, what);
}

void __ebb_note_unknown_call() { call().writes().noteUnknownCall(); }

void __ebb_note_allocation(void *block, size_t bytes) {
  if (block)
    call().writes().allocated(rangeOf(block, bytes));
}

void *__ebb_note_free(void *block, int family) {
  return call().release(block, {Allocator::Family(family)}) ? block : nullptr;
}

void *__ebb_inactive_realloc(void *block, size_t bytes) {
  if (!hasUsableSizes({}))
    return std::realloc(block, bytes);
  void *moved = std::malloc(bytes);
  if (!moved)
    return nullptr;
  __ebb_note_allocation(moved, bytes);
  if (size_t kept = block ? std::min(bytes, malloc_usable_size(block)) : 0) {
    __ebb_note_store(moved, kept, Stored::Words);
    std::memcpy(moved, block, kept);
  }
  std::free(__ebb_note_free(block, Allocator::Malloc));
  return moved;
}

void __ebb_note_throw(void *object) { call().writes().discard(extentOfException(object)); }

void __ebb_catch_inactive(void *exception) {
  __cxxabiv1::__cxa_begin_catch(exception);
  thrown = std::current_exception();
  if (!thrown)
    fail("an inactive function is left by unwinding that is no C++ exception. Let it return.");
  __cxxabiv1::__cxa_end_catch();
  // An exception_ptr is the object's address, which may have had an earlier life.
  Range extent = extentOfException(reinterpret_cast<void *&>(thrown));
  ensureMirrored(startOf(extent), extent.size());
  if (carriesTangents())
    clearDerivatives(startOf(extent), extent.size());
}

void *__ebb_share_inactive_call() {
  call().shareFrom(__builtin_frame_address(0));
  return &call();
}

void __ebb_join_inactive_call(void *shared) {
  new InactiveCall(*static_cast<InactiveCall *>(shared), __builtin_frame_address(0));
}

void __ebb_leave_inactive_call(void *shared) {
  static_cast<InactiveCall *>(shared)->merge(*std::unique_ptr<InactiveCall>(&call()));
}
