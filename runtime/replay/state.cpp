#include "runtime/replay/state.h"

#include "runtime/replay/constants.h"
#include "runtime/replay/heap.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/tables.h"
#include "runtime/replay/undo_log.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime {

State::~State() { tracked::requests -= prepared; }

State *State::find() {
  if (!anyMemoryIsTracked() || !context().request)
    return nullptr;
  State &state = request().extension<State>();
  return state.prepared ? &state : nullptr;
}

State &State::prepare() {
  State &state = request().extension<State>();
  if (!state.prepared) {
    std::lock_guard lock(state.mutex);
    tracked::requests += !state.prepared;
    state.prepared = true;
  }
  return state;
}

State &State::begin() {
  State &state = prepare();
  if (state.begun)
    return state;
  state.members.emplace();
  state.drafts.push_back({Plane{}});
  if (request().secondOrder())
    for (Plane plane : request().tangents.planes)
      state.drafts.push_back({plane});
  if (request().recorded)
    state.read.emplace();
  state.tracking = state.begun = true;
  // The fixed points around this place will not tell again of what they have heard.
  for (const UndoLog *log = context().undoLog; log; log = log->outer)
    for (Range range : log->ranges())
      state.willWrite(range);
  return state;
}

/// Only what has a replay log is replayed.
const ByteSet *State::knownReads() const {
  return read && context().replayLog ? &read->known() : nullptr;
}

void State::willWrite(Range range) {
  const ByteSet *set = knownWrites();
  if (!set || set->contains(range))
    return;
  std::lock_guard lock(mutex);
  insertNew(*members, range, [&](Range fresh) { keepFirstValues(fresh); });
  if (Tables *tables = Tables::watching())
    tables->willWrite(range);
}

void State::willRead(Range range) {
  const ByteSet *set = knownReads();
  if (!set || set->contains(range))
    return;
  std::lock_guard lock(mutex);
  read->add(range);
}

void State::exempt(Range block) {
  std::lock_guard lock(mutex);
  if (tracking)
    members->insert(block);
}

void State::adopt(Range block) {
  std::lock_guard lock(mutex);
  keepFirstValues(block);
}

void State::keepFirstValues(Range primal) {
  for (auto &[plane, ranges, values] : drafts) {
    Range range = plane.of(primal);
    append(ranges, range);
    values.insert(values.end(), startOf(range), startOf(range) + range.size());
  }
}

size_t State::size() const {
  return sizeOf(layers.size()) + drafts.size() * drafts[0].values.size();
}

/// Sorts the ranges, so that scattered writes to an array end as one range.
void State::closeLayer() {
  size_t end = size();
  Layer layer{{}, std::make_unique_for_overwrite<char[]>(end - sizeOf(layers.size())), end};
  char *sorted = layer.firstValues.get();
  for (Draft &draft : drafts) {
    std::vector<std::pair<Range, const char *>> pieces;
    const char *values = draft.values.data();
    for (Range range : draft.ranges)
      pieces.emplace_back(range, std::exchange(values, values + range.size()));
    std::ranges::sort(pieces, {}, [](const auto &piece) { return piece.first.begin; });
    for (auto [range, first] : pieces) {
      append(layer.ranges, range);
      sorted = std::copy_n(first, range.size(), sorted);
    }
    if (&draft == &drafts.front())
      layer.primalRanges = layer.ranges.size();
    draft = Draft{draft.plane};
  }
  layers.push_back(std::move(layer));
}

size_t State::reach() {
  if (!tracking)
    return dirty;
  if (!drafts[0].ranges.empty())
    closeLayer();
  return dirty = layers.size();
}

std::vector<Range> State::reachedRanges() {
  const size_t count = reach();
  std::vector<Range> ranges;
  for (const Layer &layer : std::span(layers).first(count))
    for (Range range : std::span(layer.ranges).first(layer.primalRanges))
      append(ranges, range);
  return ranges;
}

void State::save(size_t count, char *copy) const {
  for (const Layer &layer : std::span(layers).first(count))
    copy = gather(layer.ranges, copy);
}

void State::restore(size_t count, const char *copy) {
  if (!tracking && !lentValues)
    borrow();
  for (size_t i = count; i < dirty; ++i)
    scatter(layers[i].firstValues.get(), layers[i].ranges);
  for (const Layer &layer : std::span(layers).first(count))
    copy = scatter(copy, layer.ranges);
  dirty = count;
}

void State::rewind() {
  restore(0, nullptr);
  extendReach(layers.size());
}

void State::borrow() {
  if (pinned) {
    pinned->check();
    std::vector<Range> written = kept->changed();
    for (const Layer &layer : layers)
      written.insert(written.end(), layer.ranges.begin(), layer.ranges.end());
    pinned->borrow(std::move(written));
    kept->swapIn();
  }
  lentValues = std::make_unique_for_overwrite<char[]>(size());
  save(layers.size(), lentValues.get());
}

void State::putBack() {
  if (!lentValues)
    return;
  restore(layers.size(), lentValues.get());
  lentValues.reset();
  if (pinned) {
    kept->swapOut();
    pinned->putBack();
  }
}

void State::forwardDone() {
  if (!tracking)
    return;
  adoptLiveBlocks();
  reach();
  tracking = false;
  if (read) {
    kept.emplace(*read, *members, request().extension<Constants>().ranges);
    std::vector<Range> used = kept->ranges();
    for (const Layer &layer : layers)
      used.insert(used.end(), layer.ranges.begin(), layer.ranges.end());
    pinned.emplace(AccessSet::sortAndJoin(std::move(used)));
  }
  read.reset();
  members.reset();
}

} // namespace ebb::runtime
