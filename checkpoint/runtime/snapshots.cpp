#include "checkpoint/runtime/snapshots.h"

#include <algorithm>

namespace ebb::runtime {

/// Where no thread can be had, the work is done when it is waited for.
static constexpr auto InBackground = std::launch::async | std::launch::deferred;

void Snapshots::Snapshot::await() {
  if (transfer.valid())
    transfer.get();
}

void Snapshots::spillTo(ScratchFile &scratch, size_t most) {
  file = &scratch;
  limit = std::max<size_t>(most, 1);
}

void Snapshots::giveBuffer(Step step, Snapshot &snapshot) {
  while (resident.size() >= limit) {
    auto [earliest, victim] = *resident.begin();
    startWriting(*victim);
    takeBuffer(earliest, *victim);
  }
  snapshot.buffer = Buffer(snapshot.bytes);
  residentBytes += Buffer::footprint(snapshot.bytes);
  if (step > 0)
    resident.emplace(step, &snapshot);
}

void Snapshots::takeBuffer(Step step, Snapshot &snapshot) {
  snapshot.await();
  if (snapshot.buffer)
    residentBytes -= Buffer::footprint(snapshot.bytes);
  snapshot.buffer = {};
  resident.erase(step);
}

void Snapshots::startWriting(Snapshot &snapshot) {
  if (snapshot.extent)
    return;
  snapshot.extent = file->reserve(snapshot.bytes);
  snapshot.transfer = std::async(InBackground, [file = file, &snapshot] {
    file->write(*snapshot.extent, {snapshot.buffer.data(), snapshot.bytes});
  });
}

void Snapshots::startReading(Step step, Snapshot &snapshot) {
  if (snapshot.buffer)
    return;
  giveBuffer(step, snapshot);
  snapshot.transfer = std::async(InBackground, [file = file, &snapshot] {
    file->read(*snapshot.extent, {snapshot.buffer.data(), snapshot.bytes});
  });
}

void Snapshots::store(Step step, bool original) {
  Snapshot &snapshot = byStep[step];
  snapshot.original = original;
  snapshot.layers = state.reach();
  snapshot.bytes = state.sizeOf(snapshot.layers);
  giveBuffer(step, snapshot);
  state.save(snapshot.layers, snapshot.buffer.data());
  if (resident.size() >= limit)
    startWriting(*resident.begin()->second);
}

void Snapshots::discard(Step step) {
  Snapshot &snapshot = byStep.at(step);
  takeBuffer(step, snapshot);
  if (snapshot.extent)
    file->release(*snapshot.extent);
  bool wasLatest = step == byStep.rbegin()->first;
  byStep.erase(step);
  if (wasLatest && resident.size() < limit)
    startReading(byStep.rbegin()->first, byStep.rbegin()->second);
}

void Snapshots::restore(Step step) {
  Snapshot &snapshot = byStep.at(step);
  startReading(step, snapshot);
  snapshot.await();
  state.restore(snapshot.layers, snapshot.buffer.data());
}

} // namespace ebb::runtime
