#include "checkpoint/runtime/planner.h"

#include "runtime/support/hash.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ebb::runtime {

void Planner::revise(const Schedule &revised) {
  if (revised != schedule)
    nextStop.reset();
  schedule = revised;
}

void Planner::expect(std::optional<Step> steps) {
  if (steps != expected)
    nextStop.reset();
  expected = steps;
}

int64_t Planner::freeAt(size_t index) const {
  return std::max<int64_t>(1, schedule.slots - static_cast<int64_t>(index));
}

Step Planner::capacity() const {
  // The snapshot at step 0 has no slot to give to tapes, but it needs none either.
  int64_t taken = tapedFrom == 0 ? 0 : static_cast<int64_t>(held.size());
  return schedule.capacity(std::max<int64_t>(0, schedule.slots - taken));
}

void Planner::store(Step step) {
  machine.store(step);
  held.push_back(step);
  nextStop.reset();
}

void Planner::discard(size_t index) {
  machine.discard(held[index]);
  held.erase(held.begin() + static_cast<ptrdiff_t>(index));
  nextStop.reset();
}

void Planner::dropTapes() {
  if (tapedFrom)
    machine.dropTapes();
  tapedFrom.reset();
}

void Planner::dropAll() {
  dropTapes();
  while (held.size() > 1)
    discard(held.size() - 1);
}

bool Planner::beforeStep(Step step) {
  while (std::ssize(held) > schedule.slots)
    discard(cheapestToLose(step));
  bool onTrack = expected && step < *expected;
  if (tapedFrom && (onTrack ? *expected : step + 1) - *tapedFrom <= capacity())
    return true;
  dropTapes();
  if (onTrack)
    return followSchedule(step, *expected);
  improvise(step);
  // If the loop ends here, running this step twice would cost a third more than the best schedule.
  if (step == 1 && held.back() == step)
    tapedFrom = step;
  return tapedFrom.has_value();
}

bool Planner::followSchedule(Step step, Step steps) {
  int64_t free = freeAt(held.size() - 1);
  Step last = held.back();
  if (!nextStop)
    nextStop =
        steps - last > schedule.capacity(free) ? last + schedule.split(steps - last, free) : step;
  if (step < *nextStop)
    return false;
  if (steps - step <= capacity())
    tapedFrom = step;
  else if (free > 1)
    store(step);
  return tapedFrom.has_value();
}

void Planner::improvise(Step step) {
  // Even with no free slot, reversing so short a stretch costs next to nothing beside the rest.
  auto negligible = static_cast<Step>(std::sqrt(step) / 4);
  bool full = std::ssize(held) >= schedule.slots;
  Step gap = std::max(schedule.capacity(freeAt(held.size() - 1)), full ? negligible : 0);
  if (step - held.back() < gap || schedule.slots == 1)
    return;
  if (full)
    discard(cheapestToLose(step));
  store(step);
}

/// Losing a snapshot joins the two stretches around it, and gives a slot to all later ones.
size_t Planner::cheapestToLose(Step end) const {
  size_t best = held.size() - 1;
  double bestChange = std::numeric_limits<double>::infinity(), laterChange = 0;
  for (size_t i = held.size() - 1; i > 0; end = held[i--]) {
    double own = schedule.runs(end - held[i], freeAt(i));
    double change = laterChange + schedule.runs(end - held[i - 1], freeAt(i - 1)) - own -
                    schedule.runs(held[i] - held[i - 1], freeAt(i - 1));
    if (change < bestChange)
      best = i, bestChange = change;
    laterChange += schedule.runs(end - held[i], freeAt(i - 1)) - own;
  }
  return best;
}

void Planner::reverse(Step steps) {
  Step end = tapedFrom.value_or(steps);
  if (tapedFrom)
    machine.reverseTapes();
  dropTapes();
  if (end > 0 && end == held.back())
    discard(held.size() - 1);
  while (end > 0) {
    while (std::ssize(held) > schedule.slots)
      discard(cheapestToLose(end));
    Step at = held.back();
    machine.restore(at);
    for (int64_t free = freeAt(held.size() - 1); end - at > schedule.capacity(free); --free) {
      if (at > held.back())
        store(at);
      Step next = at + schedule.split(end - at, free);
      machine.advance(at, next);
      at = next;
    }
    if (at == held.back() && at > 0)
      discard(held.size() - 1);
    tapedFrom = at;
    if (machine.tape(at, end)) {
      machine.reverseTapes();
      end = at;
    }
    dropTapes();
  }
}

double Planner::runsLeft(Step end) const {
  double runs = 0;
  end = tapedFrom.value_or(end);
  for (size_t i = held.size(); i-- > 0; end = held[i])
    runs += end > held[i] ? schedule.runs(end - held[i], freeAt(i)) : 0;
  return runs;
}

uint64_t Planner::fingerprint() const {
  uint64_t hash = tapedFrom.value_or(-1);
  for (Step step : held)
    hash = mix(hash, step);
  return hash;
}

} // namespace ebb::runtime
