#include "libraries/runtime/files/losses.h"

#include "runtime/replay/replay.h"
#include "runtime/requests/poison.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/threads/adjoint_lock.h"

#include <thread>

namespace ebb::runtime::files {
namespace {

const char *messageFor(Loss loss) {
  return loss == Loss::Text
             ? "a real that depends on an input is printed as text and parsed again, and text has "
               "no place for its derivative. Pass the number itself or its bytes, as fwrite does. "
               "If it is to count as a constant, print ebb_detach of it."
             : "a real that depends on an input may come back, as bytes or as text, through a "
               "pipe, a socket, another program or a stream buffer of your own, where ebb cannot "
               "follow it. Use a regular file, a string stream or MPI, or write a rule for the "
               "function that does this (docs/guide/rules.md).";
}

bool isLater(timespec a, timespec b) {
  return std::pair(a.tv_sec, a.tv_nsec) > std::pair(b.tv_sec, b.tv_nsec);
}

/// Files are stamped by a coarse clock. Returns a time after all stamps so far, and before all to
/// come.
timespec awaitTick() {
  timespec now, coarse;
  clock_gettime(CLOCK_REALTIME, &now);
  while (clock_gettime(CLOCK_REALTIME_COARSE, &coarse) == 0 && !isLater(coarse, now))
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  return now;
}

} // namespace

void stopFor(Loss loss) { fail("%s", messageFor(loss)); }

/// Bytes that are all ones are a NaN of any size.
void Losses::poison(Loss loss, const void *memory, size_t bytes, size_t realSize) {
  poisoned = loss;
  const std::string ones(bytes, '\xff');
  const auto *begin = static_cast<const char *>(memory);
  for (Plane plane : mirror().planes)
    if (!realSize)
      for (size_t at = 0; at < bytes; ++at) {
        AdjointLock lock(begin + at);
        *plane.of(begin + at) = ones[at];
      }
    else if ((realSize == sizeof(float)) == (plane.realSize == sizeof(float)))
      addAdjoints(plane, memory, ones.data(), bytes);
}

void Losses::noteSent(bool withTangents) {
  store().noteWritten();
  wroteAny = true;
  if (withTangents)
    sentTangents = true;
}

void Losses::noteInFile(MediumId medium, bool withTangents) {
  wroteAny = true;
  if (withTangents)
    tangentsInFiles = true;
  if (!startedProgram || replaying())
    return;
  std::lock_guard lock(mutex);
  rewritten.insert(medium);
}

void Losses::noteReceived() const {
  // A step that is replayed has passed this test, and later ones may have sent more since.
  if (sentTangents && carriesTangents() && (!replaying() || sweep() == Sweep::Tangent))
    stopFor(Loss::Channel);
}

void Losses::noteProgramStarts() {
  if (tangentsInFiles)
    sentTangents = true;
  if (sweep() == Sweep::Taping)
    onReverse([this] { filesAreUsed = filesAreUsed || receivedIsUsed; });
  if (!wroteAny || replaying())
    return;
  std::lock_guard lock(mutex);
  rewritten.clear();
  if (!startedProgram.exchange(true))
    firstStart = awaitTick();
}

bool Losses::mayComeFromProgram(MediumId medium, timespec changed) {
  if (!startedProgram)
    return false;
  std::lock_guard lock(mutex);
  return isLater(changed, firstStart) && !rewritten.contains(medium);
}

void Losses::reverseDone() {
  receivedIsUsed = filesAreUsed = false;
  if (Loss loss = poisoned.exchange(Loss::None); loss != Loss::None)
    causeOfPoison = messageFor(loss);
}

} // namespace ebb::runtime::files
