// A marked loop as the program wrote it, and how a team of threads runs one. This file knows no
// OpenMP: the library that makes the team provides the Teammates.
#ifndef EBB_CHECKPOINT_RUNTIME_BODY_H
#define EBB_CHECKPOINT_RUNTIME_BODY_H

#include "checkpoint/runtime/abi.h"

#include <functional>

namespace ebb::runtime {

struct Body {
  /// Runs a step in the current context, and returns whether another follows.
  std::function<bool()> step;
  const abi::LoopHeader *header;
};

/// A thread of the one team that is at work.
class Teammate {
public:
  /// This thread's, or null.
  static inline constinit thread_local Teammate *current;

  /// Whom the thread would meet at a barrier just now.
  enum class Company { None, Team, NestedTeam };
  virtual Company company() const = 0;

  /// If this changes in a step, all threads of the team are in the loop.
  virtual uint64_t barriersPassed() const = 0;

  /// All threads call this, each with its own body. One of them calls `lead`, as if it were alone,
  /// with a body whose step is that of all threads. It may run that again in its reverse actions.
  virtual void runTogether(const Body &own, const std::function<void(const Body &)> &lead) = 0;

protected:
  ~Teammate() = default;
};

} // namespace ebb::runtime

#endif
