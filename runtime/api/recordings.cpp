// Recordings: evaluations that outlive their request. They hold a tape, but no mirror.
#include "runtime/api/arguments.h"
#include "runtime/api/errors.h"
#include "runtime/requests/evaluation.h"
#include "runtime/support/error.h"
#include "runtime/support/stacks.h"

using namespace ebb::runtime;

struct ebb_recording : Evaluation {
  using Evaluation::Evaluation;

  /// The caller's frames began here. Replays may use their memory even when they have ended.
  intptr_t stackTop = 0;
  /// A sweep of it has failed halfway.
  bool spoilt = false;
};

namespace {

/// The recordings that exist, and whether a thread is using each.
class Shelf {
public:
  void add(ebb_recording *recording) {
    std::lock_guard lock(mutex);
    inUse[recording] = false;
  }

  void borrow(const char *name, ebb_recording *recording) {
    checkOutsideRequest(name);
    checkPointer(name, recording, "the recording", "what ebb_record returned");
    std::lock_guard lock(mutex);
    auto found = inUse.find(recording);
    if (found == inUse.end())
      fail("%s: this recording has been released, or did not come from ebb_record.", name);
    if (std::exchange(found->second, true))
      fail("%s: another thread is using this recording. Give each thread its own.", name);
  }

  void remove(ebb_recording *recording) {
    std::lock_guard lock(mutex);
    inUse.erase(recording);
  }

private:
  std::mutex mutex;
  std::unordered_map<ebb_recording *, bool> inUse;
};

/// Never destroyed, since a static object's destructor may release a recording.
Shelf &shelf() {
  static auto *instance = new Shelf;
  return *instance;
}

/// Runs below the recording's `stackTop`, where no replay overwrites the attempt.
double sweepBorrowed(const char *name, ebb_recording *recording, bool forward, double weight) {
  double slope = attempt([&] {
    if (std::exchange(recording->spoilt, true))
      fail("%s: an earlier sweep of this recording has failed. Release it, and record again.",
           name);
    const double result =
        forward ? recording->pushForwardAgain() : (recording->pullBack(&weight), 0);
    recording->spoilt = false;
    return result;
  });
  recording->pause();
  shelf().add(recording);
  return slope;
}

double sweepRecording(const char *name, ebb_recording *recording, bool forward, double weight = 0) {
  if (!succeeds([=] { shelf().borrow(name, recording); }))
    return NAN;
  return callBelow(recording->stackTop, sweepBorrowed, name, recording, forward, weight);
}

} // namespace

ebb_recording *ebb_record(Objective f, void *context, const ebb_var *vars, size_t count,
                          double *value) {
  const auto stackTop = reinterpret_cast<intptr_t>(__builtin_frame_address(0));
  ebb_recording *made = nullptr;
  const double result = attempt([&] {
    auto recording = std::make_unique<ebb_recording>(
        checkArguments("ebb_record", f, context, vars, count), ebb::abi::Purpose::Gradient);
    recording->request().recorded = true;
    recording->stackTop = stackTop;
    recording->pause();
    const double recorded = recording->runForward();
    shelf().add(made = recording.release());
    return recorded;
  });
  if (value)
    *value = result;
  return made;
}

void ebb_pull_back(ebb_recording *recording, double weight) {
  sweepRecording(__func__, recording, /*forward=*/false, weight);
}

double ebb_push_forward(ebb_recording *recording) {
  return sweepRecording(__func__, recording, /*forward=*/true);
}

void ebb_release(ebb_recording *recording) {
  if (recording)
    cleanUp([=] {
      shelf().borrow("ebb_release", recording);
      shelf().remove(recording);
      delete recording;
    });
}
