#include "checkpoint/runtime/budget.h"

#include "runtime/support/mappings.h"

#include <algorithm>
#include <optional>

namespace ebb::runtime {
namespace {

/// More would make planning slow, and save next to no replays.
constexpr size_t MostSlots = 4096;

/// Slots and tapes share the memory. The slot of step 0 is none of it.
Schedule inMemory(size_t spare, const Needs &needs) {
  size_t slot = std::max(needs.snapshot, spare / MostSlots + 1), further = spare / slot;
  double tapesPerSlot = 1.0 * slot / needs.stepTape * further / (further + 1);
  return {Step(further + 1), Step(1 + spare % slot / needs.stepTape), tapesPerSlot};
}

/// Where nearly all steps run twice anyway, long tapes save next to nothing. Short ones stay in the
/// cache. Half of the slots are to spare, for steps that turn out larger.
std::optional<Schedule> inShortStretches(const Schedule &full, size_t spare, const Needs &needs,
                                         Step steps) {
  constexpr size_t CachedBytes = 8 << 20;
  Step slots = std::min(MostSlots, spare / 2 / needs.snapshot);
  if (steps < 8 * full.capacity(full.slots) || slots < 2)
    return std::nullopt;
  Step tapes = std::max<Step>(CachedBytes / needs.stepTape, 1 + steps / (slots / 2));
  if (tapes * needs.stepTape > spare / 2)
    return std::nullopt;
  return Schedule{slots, tapes, 0};
}

} // namespace

Schedule widenBinomial(int64_t snapshots, const Needs &needs) {
  constexpr size_t CachedBytes = 32 << 20;
  size_t bytes = std::min(CachedBytes, snapshots * std::min(CachedBytes, needs.snapshot));
  return {snapshots, std::max<Step>(1, bytes / needs.stepTape), 0};
}

Allotment allot(size_t budget, size_t diskBytes, const Needs &needs, Step steps) {
  size_t spare = std::min<size_t>(budget - needs.least(), Schedule::Unlimited);
  // A tape ends within a huge page, and its first chunks stay resident beside the large ones.
  spare -= std::min<size_t>(2 * HugePage, spare / 6);
  spare -= std::min(needs.reserve, spare - spare / 8);
  Allotment memory = {inMemory(spare, needs), spare + needs.stepTape};
  if (std::optional<Schedule> cached = inShortStretches(memory.schedule, spare, needs, steps))
    return {*cached, memory.room};

  // With two buffers, one is written or read while the other is in use.
  size_t buffers = std::min<size_t>(2, spare / needs.snapshot);
  Schedule disk = {Step(std::min(MostSlots, diskBytes / needs.snapshot)),
                   Step(1 + (spare - buffers * needs.snapshot) / needs.stepTape), 0};
  bool pays = buffers > 0 && disk.slots > memory.schedule.slots;
  if (pays && steps > 0) {
    // A schedule that runs no step more than twice leaves the disk little to gain.
    double runs = memory.schedule.runs(steps, memory.schedule.slots);
    pays = runs > 2.0 * steps && disk.runs(steps, disk.slots) < runs;
  }
  return pays ? Allotment{disk, memory.room, buffers} : memory;
}

} // namespace ebb::runtime
