// Recordings: evaluations that outlive their request. They hold a tape, but no mirror.
#include "runtime/api/arguments.h"
#include "runtime/requests/evaluation.h"
#include "runtime/support/error.h"
#include "runtime/support/stacks.h"

using namespace ebb::runtime;

struct ebb_recording : Evaluation {
  using Evaluation::Evaluation;

  /// The caller's frames began here. Replays may use their memory even when they have ended.
  intptr_t stackTop = 0;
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

void pullBack(ebb_recording *recording, double weight) { recording->pullBack(&weight); }
double pushForward(ebb_recording *recording) { return recording->pushForwardAgain(); }

} // namespace

ebb_recording *ebb_record(Objective f, void *context, const ebb_var *vars, size_t count,
                          double *value) {
  auto recording = std::make_unique<ebb_recording>(
      checkArguments(__func__, f, context, vars, count), ebb::abi::Purpose::Gradient);
  recording->request().recorded = true;
  recording->stackTop = reinterpret_cast<intptr_t>(__builtin_frame_address(0));
  recording->pause();
  double result = recording->runForward();
  if (value)
    *value = result;
  shelf().add(recording.get());
  return recording.release();
}

void ebb_pull_back(ebb_recording *recording, double weight) {
  shelf().borrow(__func__, recording);
  callBelow(recording->stackTop, pullBack, recording, weight);
  recording->pause();
  shelf().add(recording);
}

double ebb_push_forward(ebb_recording *recording) {
  shelf().borrow(__func__, recording);
  double slope = callBelow(recording->stackTop, pushForward, recording);
  shelf().add(recording);
  return slope;
}

void ebb_release(ebb_recording *recording) {
  if (!recording)
    return;
  shelf().borrow(__func__, recording);
  shelf().remove(recording);
  delete recording;
}
