#include "runtime/libraries/inactive_writes.h"

#include "runtime/checkpoint/stacks.h"
#include "runtime/checkpoint/state.h"
#include "runtime/error.h"
#include "runtime/per_thread.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <sys/uio.h>
#include <unistd.h>

namespace ebb::runtime {
namespace {

/// The least that is compared on each side of a pointer, and the most where no object is known.
constexpr intptr_t SmallWindow = 4 << 10, LargeWindow = 8 << 20;
/// Changes that lie at most this far apart count as one run.
constexpr intptr_t WidestGap = 64;

/// Copies as much as can be read, and returns how much that is. A handle need not be an address,
/// and the call may have unmapped what it pointed to.
intptr_t copyReadable(char *copy, Range range) {
  int error = errno;
  iovec to{copy, size_t(range.size())}, from{startOf(range), size_t(range.size())};
  intptr_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  errno = error;
  return std::max<intptr_t>(copied, 0);
}

/// The runs of 4-byte words that differ, as offsets.
std::vector<Range> differences(const char *before, const char *after, intptr_t bytes) {
  constexpr intptr_t Stretch = 256, Word = sizeof(float);
  std::vector<Range> runs;
  for (intptr_t start = 0; start < bytes; start += Stretch) {
    intptr_t end = std::min(start + Stretch, bytes);
    if (std::memcmp(before + start, after + start, end - start) == 0)
      continue;
    for (intptr_t at = start; at < end; at += Word)
      if (intptr_t size = std::min(Word, end - at); std::memcmp(before + at, after + at, size) != 0)
        runs.push_back({at, at + size});
  }
  return coalesce(runs, 0);
}

} // namespace

/// What the calls at one place have written so far. Comparing all of a large array at each call
/// that gets one of its elements would take quadratic time, so that is done ever more rarely.
struct WriteLog::Site {
  uint64_t calls = 0;
  /// The farthest change from the pointer.
  intptr_t reach = 0;
};

template <class Visit> void WriteLog::forEachLine(Range range, Visit visit) {
  for (intptr_t at = range.begin, count; at < range.end; at += count) {
    count = std::min(range.end - at, LineBytes - at % LineBytes);
    visit(at & -LineBytes, ~uint64_t{0} >> (LineBytes - count) << at % LineBytes);
  }
}

void WriteLog::add(Written written) {
  forEachLine(written.range, [&](intptr_t start, uint64_t bits) {
    Line &line = lines[start];
    line.written |= bits;
    line.lasting |= written.lasting ? bits : 0;
    line.compared |= written.compared ? bits : 0;
  });
}

void WriteLog::discard(Range range) {
  fresh.erase(fresh.lower_bound(range.begin), fresh.lower_bound(range.end));
  if (!lines.empty())
    forEachLine(range, [&](intptr_t start, uint64_t bits) {
      if (auto line = lines.find(start); line != lines.end() && !(line->second.written &= ~bits))
        lines.erase(line);
    });
}

WriteLog::Block *WriteLog::freshBlockAt(intptr_t address) {
  auto next = fresh.upper_bound(address);
  return next != fresh.begin() && address < (--next)->second.end ? &next->second : nullptr;
}

bool WriteLog::isInSnapshots(Range range) const {
  return state && state->knownWrites() && state->knownWrites()->contains(range);
}

void WriteLog::store(Range range, Stored what, bool inVariable) {
  if (Block *block = freshBlockAt(range.begin)) {
    block->holdsReals |= what == Stored::Reals;
    return add({range, /*lasting=*/false, /*compared=*/false});
  }
  // Threads take turns at a counter in another order in a replay.
  bool repeats = !shared || what == Stored::Reals || what == Stored::RealsOfGlobal;
  bool stays = what == Stored::WordsOfGlobal || what == Stored::RealsOfGlobal ||
               (what != Stored::Bytes && !metUnknownCall) || isInSnapshots(range);
  bool lasting = inVariable || (repeats && stays);
  if (lasting && state)
    state->willWrite(range);
  add({range, lasting, /*compared=*/false});
}

void WriteLog::watch(const void *place, intptr_t pointer, Range object) {
  Site &site = perThread<std::unordered_map<const void *, Site>>()[place];
  Range whole = object.size() ? object : Range{pointer, pointer + LargeWindow}, window = whole;
  intptr_t reach = std::max(SmallWindow, 2 * site.reach);
  if (!std::has_single_bit(++site.calls))
    window = {std::max(whole.begin, pointer - reach), std::min(whole.end, pointer + reach)};
  // What lies beside the first word may be another thread's.
  if (shared && !(object.size() && transientStackAt(pointer)))
    window = {pointer, std::min<intptr_t>(whole.end, pointer + sizeof(double))};
  if (window.size() <= 0)
    return;
  auto before = std::make_unique_for_overwrite<char[]>(window.size());
  bool clipped = window.size() >= SmallWindow && window.end != object.end;
  if (object.size())
    std::memcpy(before.get(), startOf(window), window.size());
  else if (intptr_t readable = copyReadable(before.get(), window); readable < window.size())
    window.end = window.begin + readable, clipped = false;
  images.push_back({&site, pointer, object, window, std::move(before), clipped});
}

void WriteLog::compareWatched() {
  // The copies are freed together, since one may lie in another's window.
  for (const Image &image : images)
    compare(image);
  images.clear();
}

void WriteLog::compare(const Image &image) {
  Range window = image.window;
  bool known = image.object.size() != 0;
  std::unique_ptr<char[]> copy(known ? nullptr : new char[window.size()]);
  intptr_t bytes = known ? window.size() : copyReadable(copy.get(), window), runEnd = image.pointer;
  for (Range offsets : differences(image.before.get(), known ? startOf(window) : &copy[0], bytes)) {
    Range change = offsets.shifted(window.begin);
    // Beyond the run that starts at the pointer, an unknown object may have ended.
    bool inRun = change.begin <= runEnd + WidestGap;
    if (!inRun && !known)
      break;
    runEnd = inRun ? std::max(runEnd, change.end) : runEnd;
    image.site->reach =
        std::max({image.site->reach, change.end - image.pointer, image.pointer - change.begin});
    addChange(image, change, !shared || (known && transientStackAt(change.begin)));
  }
  if (image.clipped && runEnd + WidestGap > window.end)
    failToFollow(function);
}

void WriteLog::addChange(const Image &image, Range change, bool isPrivate) {
  bool lasting =
      isPrivate && !freshBlockAt(change.begin) && (image.object.size() || isInSnapshots(change));
  if (lasting && state) {
    // Snapshots want the values from before the write.
    char *before = &image.before[change.begin - image.window.begin];
    std::swap_ranges(before, before + change.size(), startOf(change));
    state->willWrite(change);
    std::swap_ranges(before, before + change.size(), startOf(change));
  }
  add({change, lasting, /*compared=*/true});
}

void WriteLog::merge(const WriteLog &other) {
  for (auto [start, theirs] : other.lines) {
    Line &line = lines[start];
    line = {line.written | theirs.written, line.lasting | theirs.lasting,
            line.compared | theirs.compared};
  }
}

std::vector<Written> WriteLog::finish() {
  for (auto [begin, block] : fresh) {
    if (block.holdsReals && state)
      state->willWrite({begin, block.end});
    if (block.holdsReals)
      add({{begin, block.end}, /*lasting=*/true, /*compared=*/false});
  }
  std::vector<std::pair<intptr_t, Line>> sorted(lines.begin(), lines.end());
  std::ranges::sort(sorted, {}, [](const auto &entry) { return entry.first; });
  std::vector<Written> all;
  for (auto [start, line] : sorted)
    for (uint64_t left = line.written; left;) {
      int first = std::countr_zero(left);
      bool lasting = line.lasting >> first & 1, compared = line.compared >> first & 1;
      uint64_t alike = left & (lasting ? line.lasting : ~line.lasting) &
                       (compared ? line.compared : ~line.compared);
      int end = first + std::countr_one(alike >> first);
      left = end == LineBytes ? 0 : left >> end << end;
      if (!all.empty() && all.back().range.end == start + first && all.back().lasting == lasting &&
          all.back().compared == compared)
        all.back().range.end = start + end;
      else
        all.push_back({{start + first, start + end}, lasting, compared});
    }
  return all;
}

void failToFollow(const char *function) {
  fail("the inactive function '%s' writes memory whose extent ebb cannot tell. Announce that "
       "memory just before the call, with ebb_will_overwrite from <ebb/rules.h>.",
       function);
}

} // namespace ebb::runtime
