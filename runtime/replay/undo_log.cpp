#include "runtime/replay/undo_log.h"

#include "runtime/replay/state.h"
#include "runtime/replay/tables.h"
#include "runtime/support/per_thread.h"

namespace ebb::runtime {
namespace {

/// A new set takes system calls, so each thread keeps its empty ones.
auto &spareSets() { return perThread<std::vector<std::unique_ptr<ByteSet>>>(); }

std::unique_ptr<ByteSet> takeSet() {
  auto &spare = spareSets();
  if (spare.empty())
    return std::make_unique<ByteSet>();
  std::unique_ptr<ByteSet> set = std::move(spare.back());
  spare.pop_back();
  return set;
}

void erase(ByteSet &set, std::span<const Range> ranges) {
  for (Range range : ranges)
    set.erase(range);
}

} // namespace

UndoLog::UndoLog() : members(takeSet()), heard(takeSet()) {
  for (Plane plane : request().tangents.planes)
    planes.push_back({plane});
}

UndoLog::~UndoLog() {
  erase(*members, written);
  erase(*heard, recent);
  erase(*heard, stackPages);
  spareSets().push_back(std::move(heard));
  spareSets().push_back(std::move(members));
}

void UndoLog::willWrite(Range range) {
  if (heard->contains(range))
    return;
  std::lock_guard lock(mutex);
  if (std::optional<Range> pages = members->contains(range) ? std::nullopt : transientPages(range))
    return heard->insert(stackPages.emplace_back(*pages));
  heard->forEachGap(range, [this](Range gap) { hear(gap); });
}

void UndoLog::hear(Range range) {
  announceWrite(outer, range);
  members->forEachGap(range, [this](Range fresh) { keepFirstValues(fresh); });
  append(recent, range);
  heard->insert(range);
}

void UndoLog::keepFirstValues(Range range) {
  for (auto &[plane, values] : planes) {
    const char *first = startOf(plane.of(range));
    values.insert(values.end(), first, first + range.size());
  }
  append(written, range);
  bytes += range.size();
  members->insert(range);
}

std::vector<Range> UndoLog::ranges(size_t size) const {
  std::vector<Range> first;
  for (auto range = written.begin(); range != written.end() && size > 0; ++range) {
    first.push_back(rangeOf(startOf(*range), std::min<size_t>(range->size(), size)));
    size -= first.back().size();
  }
  return AccessSet::sortAndJoin(std::move(first));
}

std::vector<Range> UndoLog::takeWrites() {
  erase(*heard, recent);
  return AccessSet::sortAndJoin(std::exchange(recent, {}));
}

void UndoLog::save(Snapshot &snapshot) const {
  snapshot.bytes = bytes;
  snapshot.values.resize(planes.size() * bytes);
  char *copy = snapshot.values.data();
  for (const FirstValues &each : planes)
    for (Range range : written)
      copy = std::copy_n(startOf(each.plane.of(range)), range.size(), copy);
}

void UndoLog::restore(const Snapshot &snapshot) const {
  for (size_t plane = 0; plane < planes.size(); ++plane)
    restore(snapshot, plane);
}

void UndoLog::restore(const Snapshot &snapshot, size_t plane) const {
  const char *saved = snapshot.values.data() + plane * snapshot.bytes;
  const char *first = planes[plane].values.data();
  size_t left = snapshot.bytes;
  for (Range range : written) {
    size_t size = range.size(), held = std::min(size, left);
    char *rest = std::copy_n(saved, held, startOf(planes[plane].plane.of(range)));
    std::copy_n(first + held, size - held, rest);
    saved += held, left -= held, first += size;
  }
}

void announceWrite(UndoLog *log, Range range) {
  if (log)
    log->willWrite(range);
  else if (State *state = State::find(); state && state->growing())
    state->willWrite(range);
  else if (Tables *tables = Tables::watching())
    tables->willWrite(range);
}

} // namespace ebb::runtime
