#include "runtime/replay/rerun.h"

#include "runtime/replay/replay.h"
#include "runtime/replay/replay_log.h"
#include "runtime/replay/state.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime {

static void runWith(ReplayLog &replayLog, const std::function<void()> &objective) {
  Context own = context();
  own.replayLog = &replayLog;
  ContextScope scope(own);
  logFloatModes();
  objective();
}

void Rerun::runFirst(const std::function<void()> &objective, std::span<const Range> results) {
  State::begin();
  ReplayLog replayLog;
  runWith(replayLog, objective);
  record = replayLog.flatten();
  // A result may be all rounding error, and nothing here tells its scale.
  if (constexpr size_t Bytes = 64 << 10; !hasUnorderedSums())
    sample.emplace(results, Bytes);
}

void Rerun::runAgain(const std::function<void()> &objective) {
  State &state = *State::find();
  FloatEnvironmentScope environment;
  state.rewind();
  ReplayLog replayLog(record);
  runWith(replayLog, objective);
  replayLog.checkFinished();
  if (sample)
    sample->check();
  state.putBack();
}

} // namespace ebb::runtime
