#include "runtime/shadow/address_space.h"

#include "runtime/abi/abi.h"
#include "runtime/support/error.h"
#include "runtime/support/wrapping.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

extern "C" [[gnu::weak]] void __asan_init();

namespace ebb::runtime {
namespace {

/// The most planes that one request takes.
constexpr intptr_t MostPlanes = abi::MostLanes * abi::PlaneCount;

intptr_t roundDown(intptr_t value, intptr_t unit) { return value & -unit; }
intptr_t roundUp(intptr_t value, intptr_t unit) { return roundDown(value + unit - 1, unit); }

const Range *findHolder(const std::vector<Range> &ranges, Range range) {
  auto found = std::ranges::lower_bound(ranges, range.end, {}, &Range::end);
  return found != ranges.end() && found->contains(range) ? &*found : nullptr;
}

bool underValgrind() {
  const char *preloaded = std::getenv("LD_PRELOAD");
  return preloaded && std::strstr(preloaded, "vgpreload");
}

/// The addresses of a tool that shares the process, where the program keeps no reals.
Range rangeOfTool() {
  constexpr Range SanitizerShadow = {0x7fff7000, 0x10007fff8000};
  if (__asan_init)
    return SanitizerShadow;
  return underValgrind() ? Range{AddressLimit / 2, AddressLimit} : Range{};
}

/// AddressSanitizer opens a far region for each size of block when it first needs it. Planes that
/// were placed before that could be in each other's way there.
void openSanitizerHeap() {
  for (size_t bytes = 1; __asan_init && bytes < MiB; bytes += 1 + bytes / 16) {
    void *volatile block = std::malloc(bytes);
    std::free(block);
  }
}

void *mapPages(intptr_t hint, size_t bytes) {
  void *pages = mmap(reinterpret_cast<void *>(hint), bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

intptr_t leastBytes(Allowance allowance) { return std::min(allowance.mapped, allowance.writable); }

intptr_t chooseWidestMargin(Allowance allowance) {
  intptr_t share = roundUp(leastBytes(allowance) / 512 + 1, HugePage);
  // Valgrind keeps a table entry for each 64 KiB that is mapped, and a sanitizer has many heaps.
  return std::min(share, underValgrind() || __asan_init ? 256 * MiB : 16 * GiB);
}

} // namespace

AddressSpace::AddressSpace()
    : wraps(!underValgrind()), grain(leastBytes(allowance) < LowEnd ? HugePage : 32 * MiB),
      widestMargin(chooseWidestMargin(allowance)),
      arena(wraps ? Range{LowEnd, AddressLimit} : Range{GiB, 2 * LowEnd}) {
  openSanitizerHeap();
}

// What the program needs.

Range AddressSpace::unwrapped(Range range) const {
  return wraps && range.begin < LowEnd ? range.shifted(AddressSpan) : range;
}

Range AddressSpace::roundedOut(Range range) const {
  return {roundDown(range.begin, grain), roundUp(range.end + MostSkew, grain)};
}

/// The heap after the executable grows upwards. Stacks and the kernel's choices grow downwards.
Range AddressSpace::withMargin(Range range, intptr_t margin) const {
  constexpr intptr_t WidestGapBeforeHeap = 2 * GiB;
  intptr_t heapEnd = unwrapped(rangeOf(sbrk(0), 0)).end;
  if (range.begin <= heapEnd && heapEnd < range.end + WidestGapBeforeHeap)
    return {range.begin, range.end + margin};
  return {range.begin - margin, range.end};
}

/// Each range costs every plane a mapping, so ranges that lie close together are joined.
void AddressSpace::need(Range range) {
  if (findHolder(needed, range))
    return;
  needed.insert(std::ranges::upper_bound(needed, range.begin, {}, &Range::begin), range);
  needed = coalesce(needed, std::min(4 * grain, widestMargin));
  ++version;
}

intptr_t AddressSpace::neededBytes() const {
  intptr_t bytes = 0;
  for (Range range : needed)
    bytes += range.size();
  return bytes;
}

void AddressSpace::look() {
  mapped.clear();
  const std::vector<Range> tool = {rangeOfTool()};
  std::vector<Range> own;
  for (Range mapping : coalesce(readMappings(), 0)) {
    own.clear();
    auto at = taken.upper_bound(mapping.begin);
    for (at = at == taken.begin() ? at : std::prev(at);
         at != taken.end() && at->first < mapping.end; ++at)
      own.push_back({at->first, at->second});
    for (Range foreign : subtract(mapping, own))
      for (Range part : subtract(foreign, tool))
        mapped.push_back(unwrapped(part));
  }
  std::ranges::sort(mapped, {}, &Range::begin);
  for (Range range : mapped)
    need(roundedOut(range));

  constexpr intptr_t WidestGap = 64 * MiB, LargestScan = 256 * GiB;
  scanned.clear();
  for (Range range : coalesce(mapped, WidestGap))
    if (range.size() <= LargestScan)
      scanned.push_back(
          {roundDown(range.begin, HugePage), roundUp(range.end + MostSkew, HugePage)});
}

void AddressSpace::refresh() {
  if (!watch.lookIsDue(takenBytes, grain))
    return;
  look();
  watch.looked();
}

Range AddressSpace::lookUp(intptr_t address) {
  look();
  const Range byte = {address, address + 1}, *holder = findHolder(mapped, byte);
  return holder ? *holder : byte;
}

/// What lies at a plane's offset from a gap in its cover is not the plane's.
std::vector<Range> AddressSpace::likelyUsed(const MirrorPlane &plane) const {
  std::vector<Range> likely;
  for (Range range : scanned)
    for (Range cover : plane.covered)
      if (range.overlaps(cover))
        likely.push_back({std::max(range.begin, cover.begin), std::min(range.end, cover.end)});
  return likely;
}

// The pages that the runtime has taken.

bool AddressSpace::owns(Range pages) const {
  auto after = taken.lower_bound(pages.end);
  return after != taken.begin() && std::prev(after)->second > pages.begin;
}

void AddressSpace::take(Range pages) {
  taken.emplace(pages.begin, pages.end);
  takenBytes.mapped += pages.size();
}

void AddressSpace::giveUp(Range pages) {
  munmap(startOf(pages), pages.size());
  taken.erase(taken.lower_bound(pages.begin), taken.lower_bound(pages.end));
  takenBytes.mapped -= pages.size();
}

/// Tables go below the planes, where the program's memory is not apt to grow.
void *AddressSpace::mapTable(size_t bytes) {
  Range pages = {LowEnd / 2, LowEnd / 2 + roundUp(static_cast<intptr_t>(bytes), Page)};
  for (auto at = taken.lower_bound(pages.begin); at != taken.end() && at->first < pages.end; ++at)
    pages = pages.shifted(at->second - pages.begin);
  void *table = mapPages(wraps ? pages.begin : 0, bytes);
  if (!table && dropIdlePlanes())
    return mapTable(bytes);
  if (!table)
    return nullptr;
  take(rangeOf(table, pages.size()));
  takenBytes.writable += pages.size();
  return table;
}

void AddressSpace::unmapTable(Range table) {
  table.end = roundUp(table.end, Page);
  giveUp(table);
  takenBytes.writable -= table.size();
}

bool AddressSpace::usesHalfOfAllowance() const {
  return takenBytes.mapped + neededBytes() > allowance.mapped / 2 ||
         takenBytes.writable > allowance.writable / 2 || std::ssize(taken) > allowance.mappings / 2;
}

// Planes that grow.

/// Whether pages are worth asking the kernel for, which knows what else is mapped.
bool AddressSpace::isVacant(Range pages) const { return arena.contains(pages) && !owns(pages); }

bool AddressSpace::reserve(MirrorPlane &plane, Range range) {
  for (Range part : subtract(range, plane.covered)) {
    bool open = takenBytes.writable + part.size() <= allowance.writable / 4;
    if (!isVacant(plane.pagesOf(part)) || !plane.reserve(part, open))
      return false;
    take(plane.pagesOf(part));
    takenBytes.writable += open ? part.size() : 0;
  }
  return true;
}

bool AddressSpace::extend(MirrorPlane &plane, Range range) {
  if (findHolder(plane.covered, range))
    return true;
  if (!reserve(plane, range))
    return false;
  reserve(plane, withMargin(range, plane.margin));
  return true;
}

std::optional<Range> AddressSpace::cover(std::span<MirrorPlane *const> some, Range range) {
  range = roundedOut(range);
  // An attempt that is bound to fail must not use up room.
  for (const MirrorPlane *plane : some)
    for (Range part : subtract(range, plane->covered))
      if (!isVacant(plane->pagesOf(part)))
        return std::nullopt;
  if (!std::ranges::all_of(some, [&](MirrorPlane *plane) { return extend(*plane, range); }))
    return std::nullopt;
  need(range);
  Range common = *findHolder(needed, range);
  for (const MirrorPlane *plane : some) {
    Range own = *findHolder(plane->covered, range);
    common = {std::max(common.begin, own.begin), std::min(common.end, own.end)};
  }
  return Range{common.begin, common.end - MostSkew};
}

bool AddressSpace::patch(MirrorPlane &plane, intptr_t address) {
  intptr_t begin = roundDown(address, HugePage) - roundDown(plane.offset, HugePage);
  plane.patched = true;
  return reserve(plane, {begin, begin + HugePage});
}

bool AddressSpace::open(intptr_t address) {
  constexpr intptr_t Piece = 64 << 10;
  const Range piece = {roundDown(address, Piece), roundDown(address, Piece) + Piece};
  auto plane = std::ranges::find_if(planes, [&](const MirrorPlane &each) {
    return each.holder &&
           findHolder(each.covered, piece.shifted(-roundDown(each.offset, HugePage)));
  });
  if (plane == planes.end())
    return false;
  while (mprotect(startOf(piece), Piece, PROT_READ | PROT_WRITE) != 0)
    if (!dropIdlePlanes())
      fail("no room for more derivatives. Raise `ulimit -d` and vm.max_map_count, and allow "
           "overcommit (vm.overcommit_memory 0 or 1).");
  plane->openBytes += Piece;
  takenBytes.writable += Piece;
  return true;
}

void AddressSpace::lend(MirrorPlane &plane, Tenancy &tenancy) {
  if (tenancy.planes.empty())
    tenancies.push_back(&tenancy);
  tenancy.planes.push_back(&plane);
  plane.holder = std::this_thread::get_id();
  ++lent;
}

void AddressSpace::takeBack(Tenancy &tenancy) {
  for (MirrorPlane *plane : tenancy.planes) {
    plane->holder.reset();
    if (plane->patched)
      drop(std::ranges::find(planes, plane->offset, &MirrorPlane::offset));
  }
  lent -= tenancy.planes.size();
  tenancy.planes.clear();
  std::erase(tenancies, &tenancy);
}

bool AddressSpace::reclaimParkedPlanes() {
  const size_t before = lent;
  for (Tenancy *tenancy : std::vector(tenancies))
    if (tenancy->parked.exchange(false))
      takeBack(*tenancy);
  return lent < before;
}

bool AddressSpace::bringUpToDate(MirrorPlane &plane) {
  if (plane.version != version &&
      std::ranges::all_of(needed, [&](Range range) { return extend(plane, range); }))
    plane.version = version;
  return plane.version == version;
}

AddressSpace::Place AddressSpace::drop(Place plane) {
  for (Range range : plane->covered)
    giveUp(plane->pagesOf(range));
  takenBytes.writable -= plane->openBytes;
  if (plane->version)
    cursor = {};
  return planes.erase(plane);
}

bool AddressSpace::dropIdlePlanes() {
  size_t count = planes.size();
  reclaimParkedPlanes();
  for (Place plane = planes.begin(); plane != planes.end();)
    plane = plane->holder ? std::next(plane) : drop(plane);
  return planes.size() < count;
}

MirrorPlane *AddressSpace::findPlane(bool modest) {
  if (lent == planes.size())
    reclaimParkedPlanes();
  auto idle = std::ranges::find_if(planes, [](const MirrorPlane &plane) { return !plane.holder; });
  if (idle != planes.end() && bringUpToDate(*idle))
    return &*idle;
  // The program has outgrown the lattice, so it is filled afresh from its widest step.
  if (idle != planes.end())
    dropIdlePlanes();
  return modest && usesHalfOfAllowance() ? nullptr : addPlane();
}

// New planes.

Range AddressSpace::possibleOffsets() const {
  return {arena.begin - needed.front().begin, arena.end - needed.back().end};
}

/// The step divides the distance between the executable and the top of the shared libraries. Then
/// one plane's mirror of the first lies just above another's of the second, and the two grow away
/// from each other, into the whole gap to the next pair.
intptr_t AddressSpace::chooseStep() const {
  Range offsets = possibleOffsets();
  intptr_t widest = (std::max(-offsets.begin, offsets.end) - widestMargin) / MostPlanes;
  auto around = [&](const void *memory) {
    return findHolder(needed, unwrapped(rangeOf(memory, 1)));
  };
  const Range *executable = around(reinterpret_cast<void *>(getauxval(AT_PHDR)));
  const Range *libraries = around(stderr);
  if (!executable || !libraries || widest <= 0)
    return widest;
  // The main stack may lie so close above the libraries that the heap's margin would meet its own.
  intptr_t top = libraries->end;
  for (Range range : needed)
    if (range.begin - 3 * widestMargin < top)
      top = std::max(top, range.end);
  intptr_t distance = std::abs(top + 4 * grain - executable->begin);
  return distance < widest ? widest : distance / (distance / widest + 1);
}

bool AddressSpace::addPlaneAt(intptr_t offset, intptr_t margin, std::span<const Range> ranges) {
  errno = EEXIST;
  offset = roundDown(offset, HugePage);
  if (!std::ranges::all_of(ranges, [&](Range range) { return isVacant(range.shifted(offset)); }))
    return false;
  // The skews keep a real and all its derivatives in different sets of each cache.
  intptr_t number = std::ssize(planes) + 1;
  intptr_t skew = 64 * (1 + 11 * number % 63) + Page * (19 * number % (MostSkew / Page));
  MirrorPlane &plane = planes.emplace_back(offset + skew, margin, number <= MostPlanes);
  if (!std::ranges::all_of(ranges, [&](Range range) { return reserve(plane, range); })) {
    drop(std::prev(planes.end()));
    return false;
  }
  plane.version = version;
  return true;
}

MirrorPlane *AddressSpace::addPlane() {
  constexpr intptr_t MostPoints = 1 << 15;
  if (step <= 0)
    step = chooseStep();
  Range offsets = possibleOffsets();
  // The program's own memory needs room to grow too.
  intptr_t nearest = std::min(step, offsets.size() / 8);
  intptr_t finest = std::max(grain, offsets.size() / MostPoints);
  for (auto [halvings, from] = cursor; step >> halvings >= finest;
       ++halvings, from = offsets.begin) {
    intptr_t stride = step >> halvings;
    intptr_t margin = roundDown(std::min(step / 256, widestMargin) >> halvings, HugePage);
    std::vector<Range> ranges;
    for (Range range : needed)
      ranges.push_back(withMargin(range, margin));
    std::ranges::sort(ranges, {}, &Range::begin);
    ranges = coalesce(ranges, 0);
    for (intptr_t at = std::max(from, offsets.begin) / stride * stride; at <= offsets.end;
         at += stride) {
      if (std::abs(at) < nearest)
        continue;
      if (addPlaneAt(at, margin, ranges)) {
        cursor = {halvings, at};
        return &planes.back();
      }
      if (errno == ENOMEM) // No other offset will do better, but a narrower margin may.
        break;
    }
  }
  return nullptr;
}

} // namespace ebb::runtime
