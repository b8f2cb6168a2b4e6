#include "libraries/runtime/inactive_watch.h"

#include "runtime/support/error.h"
#include "runtime/support/per_thread.h"
#include "runtime/support/stacks.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <map>
#include <sys/uio.h>
#include <unistd.h>
#include <unordered_map>

namespace ebb::runtime {
namespace {

/// The least that is compared on each side of a pointer, and the most where no object is known.
constexpr intptr_t SmallWindow = 4 << 10, LargeWindow = 8 << 20;
/// Changes that lie at most this far apart count as one run.
constexpr intptr_t WidestGap = 64;
/// How much of a struct is searched for pointers, if its size is known and if it is not.
constexpr intptr_t KnownStruct = 512, UnknownStruct = 64;
/// After so many calls that wrote no reals, such as those of a generator of random numbers, a place
/// is watched only when a wide window is due.
constexpr uint64_t TrialCalls = 1 << 14;

/// Copies as much as can be read, and returns how much that is. A handle need not be an address,
/// and the call may have unmapped what it pointed to.
intptr_t copyReadable(void *copy, Range range, const char *function) {
  int error = errno;
  iovec to{copy, size_t(range.size())}, from{startOf(range), size_t(range.size())};
  intptr_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  if (copied < 0 && errno != EFAULT)
    fail(
        "ebb cannot see what the inactive function '%s' writes, since process_vm_readv fails (%s). "
        "Let the process make that system call, or compile the function with ebb.",
        function, std::strerror(errno));
  errno = error;
  return std::max<intptr_t>(copied, 0);
}

/// The block that starts at a pointer, if the word before it may be the size field of GNU's malloc.
/// No real of ordinary size looks like one.
Range guessBlock(intptr_t pointer, const char *function) {
  constexpr intptr_t Alignment = 16, Flags = 7, Word = sizeof(intptr_t),
                     Largest = intptr_t{1} << 40;
  intptr_t field = 0;
  if (pointer % Alignment == 0)
    copyReadable(&field, {pointer - Word, pointer}, function);
  intptr_t size = field & ~Flags;
  bool fits = size > Alignment && size < Largest && size % Alignment == 0;
  return {pointer, fits ? pointer + size - Word : pointer};
}

/// The aligned word around an address, in a copy of a window, or zero if the copy ends within it.
double wordAt(const char *copy, Range window, intptr_t address) {
  double word = 0;
  address &= -intptr_t(sizeof word);
  if (window.contains({address, address + intptr_t(sizeof word)}))
    std::memcpy(&word, copy + (address - window.begin), sizeof word);
  return word;
}

/// Two floats of ordinary size pass as well.
bool looksReal(double word) { return std::fabs(word) > 1e-30 && std::fabs(word) < 1e30; }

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

/// What the calls at one place have written through one pointer so far.
struct Watch::Site {
  uint64_t calls = 0;
  /// The farthest change from the pointer.
  intptr_t reach = 0;
  /// The runs of changes, and those that start with a real.
  uint64_t runs = 0, runsOfReals = 0;
  /// Whether calls have gone unwatched.
  bool trusted = false;
  /// The pointers that were found in a struct, by their offsets.
  std::map<intptr_t, Site> members;

  /// One in ten random words looks like a real.
  bool writesReals() const {
    return 4 * runsOfReals > runs || std::ranges::any_of(members, [](const auto &member) {
             return member.second.writesReals();
           });
  }
};

void Watch::add(const void *place, intptr_t pointer, Range object, bool deep) {
  Site &site = perThread<std::unordered_map<const void *, Site>>()[place];
  bool wide = std::has_single_bit(++site.calls);
  if (site.calls == TrialCalls + 1)
    site.trusted = !site.writesReals();
  // A small object costs little.
  if (site.trusted && !wide && (!object.size() || object.size() > SmallWindow))
    return;
  if (const Image *image = take(site, pointer, object, wide);
      image && deep && !shared && (wide || !site.trusted))
    follow(*image, wide);
}

const Watch::Image *Watch::take(Site &site, intptr_t pointer, Range object, bool wide) {
  bool known = object.size() != 0;
  Range block = known || shared ? Range{pointer, pointer} : guessBlock(pointer, function);
  Range whole = known ? object : Range{pointer, pointer + LargeWindow}, window = whole;
  intptr_t reach = std::max(SmallWindow, 2 * site.reach);
  if (!wide)
    window = {std::max(whole.begin, pointer - reach), std::min(whole.end, pointer + reach)};
  // What lies beside the first word may be another thread's.
  if (shared && !(known && transientStackAt(pointer)))
    window = {pointer, std::min<intptr_t>(whole.end, pointer + sizeof(double))};
  if (window.size() <= 0)
    return nullptr;
  auto before = std::make_unique_for_overwrite<char[]>(window.size());
  auto after = known ? nullptr : std::make_unique_for_overwrite<char[]>(window.size());
  bool clipped = window.size() >= SmallWindow && window.end != object.end;
  if (known)
    std::memcpy(before.get(), startOf(window), window.size());
  else if (intptr_t readable = copyReadable(before.get(), window, function);
           readable < window.size())
    window.end = window.begin + readable, clipped = false;
  if (!window.size())
    return nullptr;
  return &images.emplace_back(
      Image{&site, pointer, object, block, window, std::move(before), std::move(after), clipped});
}

void Watch::follow(const Image &holder, bool wide) {
  constexpr intptr_t Word = sizeof(intptr_t), LowestMapping = 1 << 16;
  // The holder moves as images are added, but its copy does not.
  Site &site = *holder.site;
  const char *words = &holder.before[holder.pointer - holder.window.begin];
  intptr_t end = holder.object.size() ? holder.object.end : holder.block.end;
  intptr_t bytes =
      std::min(end > holder.pointer ? std::min(end - holder.pointer, KnownStruct) : UnknownStruct,
               holder.window.end - holder.pointer);
  for (intptr_t offset = 0, found; offset + Word <= bytes; offset += Word) {
    std::memcpy(&found, words + offset, Word);
    auto isCovered = [=](const Image &image) {
      return image.pointer == found || image.object.contains({found, found + 1});
    };
    if (found < LowestMapping || found >= AddressLimit - LargeWindow || found % sizeof(float) ||
        std::ranges::any_of(images, isCovered))
      continue;
    // A library may fill a buffer of its own, which the user has no way to announce.
    if (Site &member = site.members[offset]; take(member, found, {}, wide) && !wide)
      images.back().clipped &= member.writesReals();
  }
}

std::vector<Change> Watch::compare() {
  // Comparing allocates, which changes the heap.
  for (Image &image : images)
    if (image.after)
      image.window.end =
          image.window.begin + copyReadable(image.after.get(), image.window, function);
  std::vector<Change> changes;
  for (const Image &image : images)
    compare(image, changes);
  return changes;
}

/// Whether a change is in one of the copies, in a frame that has ended, or on another thread's
/// stack.
bool Watch::isScratch(Range range) const {
  if (std::optional<Range> stack = shared ? std::nullopt : transientStackAt(range.begin))
    return range.begin < top || stack->begin > top;
  return std::ranges::any_of(images, [=](const Image &image) {
    return rangeOf(image.before.get(), image.window.size()).overlaps(range) ||
           (image.after && rangeOf(image.after.get(), image.window.size()).overlaps(range));
  });
}

void Watch::compare(const Image &image, std::vector<Change> &changes) const {
  Range window = image.window;
  Site &site = *image.site;
  const char *after = image.after ? image.after.get() : startOf(window);
  intptr_t runEnd = image.pointer;
  bool wroteReals = site.writesReals();
  for (Range offsets : differences(image.before.get(), after, window.size())) {
    Range change = offsets.shifted(window.begin);
    if (image.after && isScratch(change))
      continue;
    bool inRun = change.begin <= runEnd + WidestGap;
    runEnd = inRun ? std::max(runEnd, change.end) : runEnd;
    Change::Place place = !image.after                            ? Change::InObject
                          : inRun || image.block.contains(change) ? Change::InArray
                                                                  : Change::Beyond;
    // The allocator's sizes and pointers, read as reals, are subnormal.
    double word = wordAt(after, window, change.begin);
    if (place == Change::Beyond && !std::isnormal(word) &&
        !std::isnormal(wordAt(image.before.get(), window, change.begin)))
      continue;
    changes.push_back({change, place, &image.before[offsets.begin]});
    bool isReal = looksReal(word);
    if (place != Change::Beyond || isReal)
      site.reach = std::max({site.reach, change.end - image.pointer, image.pointer - change.begin});
    site.runs += place != Change::Beyond;
    site.runsOfReals += place != Change::Beyond && isReal;
  }
  if ((image.clipped && runEnd + WidestGap > window.end) ||
      (site.trusted && image.after && !wroteReals && site.writesReals()))
    failToFollow(function);
}

void failToFollow(const char *function) {
  fail("the inactive function '%s' writes memory whose extent ebb cannot tell. Announce that "
       "memory just before the call, with ebb_will_overwrite from <ebb/rules.h>.",
       function);
}

} // namespace ebb::runtime
