// The whole objective as one step, which is replayed for further tangents: those of the lanes
// beyond the width, or of ebb_push_forward. The first run may be a recording's, and the replays
// then go through other generated code, which makes the same calls of the runtime.
#ifndef EBB_RUNTIME_REPLAY_RERUN_H
#define EBB_RUNTIME_REPLAY_RERUN_H

#include "runtime/replay/checksum.h"
#include "runtime/tape/request.h"

#include <functional>
#include <optional>
#include <string>

namespace ebb::runtime {

/// Both runs call the function in the current sweep. It runs f and then the `forwardDone` hooks.
class Rerun : public Extension {
public:
  /// A replay must leave the same numbers in `results`.
  void runFirst(const std::function<void()> &objective, std::span<const Range> results);
  /// Starts from the memory that the first run found, and leaves memory as it is now.
  void runAgain(const std::function<void()> &objective);

private:
  std::string record;
  std::optional<Sample> sample;
};

} // namespace ebb::runtime

#endif
