// Finds out which ranks a black box talks to: a solver, or a function with a rule. This file knows
// no MPI. mpi/runtime/listening.cpp does the work, in programs that have both MPI and such a call.
#ifndef EBB_LIBRARIES_RUNTIME_LISTENER_H
#define EBB_LIBRARIES_RUNTIME_LISTENER_H

#include <memory>

namespace ebb::runtime {

/// Hears this thread's calls of MPI, from its creation until `stop`.
class Listener {
public:
  /// Null if the program's calls cannot be heard.
  static inline constinit std::unique_ptr<Listener> (*start)() = nullptr;

  virtual ~Listener() = default;
  virtual void stop() = 0;

  virtual bool heardCollectives() const = 0;
  /// Whether it heard of a rank that took part in none of those collectives.
  virtual bool heardOutsiders() const = 0;

  /// Makes the ranks of the collectives peers of the innermost loop (runtime/replay/peers.h), and
  /// of those around it. Does nothing outside a loop.
  virtual void joinCollectives() = 0;
  /// The same for the outsiders. Stops the program if their ranks are not known.
  virtual void joinOutsiders(const char *function) = 0;
};

} // namespace ebb::runtime

#endif
