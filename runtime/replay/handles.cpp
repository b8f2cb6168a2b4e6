// The memory behind a handle that a user's rule is given, such as the context of ebb_linear_solve.
// A recording cannot copy it, and the rule reads it in each later sweep. The rule itself may write
// there, so it is only between the sweeps that it must not change.
#include "runtime/replay/constants.h"
#include "runtime/replay/kept_reads.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <mutex>

namespace ebb::runtime {
namespace {

struct Handles final : Extension {
  void forwardDone() override { fingerprint = fingerprintOf(ranges); }
  void reverseDone() override { forwardDone(); }
  void replayBegins() override { reverseBegins(); }
  void reverseBegins() override {
    if (fingerprintOf(ranges) != fingerprint)
      fail("an ebb_const array has changed since ebb_record, and a rule reads it through a handle "
           "or context. Leave it as it is until ebb_release, or record again.");
  }

  std::mutex mutex;
  std::vector<Range> ranges;
  uint64_t fingerprint = 0;
};

} // namespace

bool watchHandle(const void *handle) {
  const std::vector<Range> &constants = request().extension<Constants>().ranges;
  auto holds = [&](Range range) { return range.contains(rangeOf(handle, 1)); };
  auto array = std::ranges::find_if(constants, holds);
  if (array == constants.end())
    return false;
  Handles &handles = request().extension<Handles>();
  std::lock_guard lock(handles.mutex);
  if (std::ranges::none_of(handles.ranges, holds))
    handles.ranges.push_back(*array);
  return true;
}

} // namespace ebb::runtime
