// One run of one step of a marked loop, with its replay log and with the other ranks told of it.
// The step runs in the current sweep.
#ifndef EBB_CHECKPOINT_RUNTIME_STEPS_H
#define EBB_CHECKPOINT_RUNTIME_STEPS_H

#include "checkpoint/runtime/body.h"
#include "checkpoint/runtime/records.h"
#include "runtime/replay/peers.h"
#include "runtime/replay/replay_log.h"

#include <exception>

namespace ebb::runtime {

struct Outcome {
  bool goesOn = false;
  std::exception_ptr exception;
};

/// A step of a first run. If the loop is in a step of another, its records are part of that step's.
Outcome runStepFirst(const Body &body, LoopPeers &peers, Step step, Records *records);

/// Runs a step again, and stops the program unless it then goes on, or ends the loop, as it should.
void replayStep(const Body &body, LoopPeers &peers, Step step, ReplayLog &replayLog, bool goesOn);

/// Stops the program if a marker's argument makes no sense.
void checkMarker(const abi::LoopHeader &header);
[[noreturn]] void failAsLateFixedPoint();

} // namespace ebb::runtime

#endif
