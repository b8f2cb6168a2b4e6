// One run of an objective, with its mirrors and its tape. Every request is some order of its
// sweeps. What goes into a sweep and what is taken from it is the caller's business.
#ifndef EBB_RUNTIME_REQUESTS_EVALUATION_H
#define EBB_RUNTIME_REQUESTS_EVALUATION_H

#include "runtime/requests/callback.h"
#include "runtime/requests/variables.h"
#include "runtime/shadow/mirror.h"

#include <cfenv>
#include <functional>
#include <optional>
#include <xmmintrin.h>

namespace ebb::runtime {

/// A partial derivative may be infinite where nothing depends on it. That must not trap. Programs
/// unmask both units' traps together, and the vector unit's are far cheaper to look at.
class TrapsOff {
public:
  TrapsOff() : trapping((_mm_getcsr() & _MM_MASK_MASK) != _MM_MASK_MASK) {
    if (trapping)
      std::feholdexcept(&outer);
  }
  TrapsOff(const TrapsOff &) = delete;
  ~TrapsOff() {
    if (!trapping)
      return;
    FloatModes modes = FloatModes::current();
    std::fesetenv(&outer);
    modes.apply();
  }

private:
  bool trapping;
  std::fenv_t outer;
};

/// What ebb_bytes_taped returns.
extern constinit thread_local size_t lastTapeSize;

class Evaluation {
public:
  /// Works on the lane that stands for the user's lane of this index, before a sweep or after it.
  using LaneWork = std::function<void(size_t index, const Lane &)>;

  Evaluation(const Arguments &arguments, abi::Purpose purpose, size_t lanes = 1);

  /// Runs f with tangents, and tapes it if the request has adjoints too. Returns its value.
  double runForward(const LaneWork &before = {}, const LaneWork &after = {});
  /// Reverses the tape, as often as the lanes need.
  void runReverse(const LaneWork &before, const LaneWork &after);
  /// Gives up the planes of the adjoints until the next reverse sweep.
  void pause();

  /// The same sweeps for the derivatives in the user's list, with a number per lane for the value.
  double pushForward(double *slopes);
  void pullBack(const double *weights);
  /// The tangent of a recording, by a replay.
  double pushForwardAgain();

  Variables variables() const { return vars; }
  Request &request() { return current; }
  double &derivativeOfValue(const Lane &lane) const {
    return *lane.plane(sizeof(double)).of(&pack.result, sizeof(double));
  }

private:
  void lease();
  void provideMirror(const void *memory, size_t bytes);
  void forLanes(size_t first, const LaneWork &work) const;
  template <class Work> void inSweep(Sweep kind, Work work);
  void runObjective();
  std::vector<Range> results() const;
  void replay(size_t first, const LaneWork &before, const LaneWork &after);
  LaneWork seedTangents() const;
  LaneWork readTangents(double *slopes) const;

  const char *name;
  std::vector<ebb_var> vars;
  const void *f;
  /// The code of a recording's tangents, if the program has any.
  const Catalogue *tangentCode = nullptr;
  bool withFloats;
  struct {
    void *context;
    double result;
  } pack;
  // Extensions may point into the tape and the mirror, so the request ends first.
  std::optional<PlaneLease> planes;
  Tape tape;
  Request current;
  Recording recording;
};

} // namespace ebb::runtime

#endif
