// A recording that replays repeats the program's MPI calls long after f has returned, with the
// handles of the first run. So it *holds* the objects that those calls use. If the program frees
// one meanwhile, it is only really freed along with the last recording that holds it.
#ifndef EBB_MPI_RUNTIME_HOLDS_H
#define EBB_MPI_RUNTIME_HOLDS_H

#include "mpi/runtime/library.h"

#include <functional>
#include <unordered_map>

namespace ebb::runtime::mpi {

/// Any handle. Those of different kinds differ, as addresses and as MPICH's integers.
struct Handle {
  Handle(const void *handle) : bits(std::bit_cast<intptr_t>(handle)) {}
  Handle(int handle) : bits(handle) {}
  intptr_t bits;
};

/// The handle, pointer or integer that has these bits.
template <class T> T as(intptr_t bits) {
  if constexpr (std::is_pointer_v<T>)
    return std::bit_cast<T>(bits);
  else
    return static_cast<T>(bits);
}

class Holds {
public:
  /// Stops the program if the object is gone.
  void add(Handle object);
  void clear() { held.clear(); }

  /// Frees an object, now or when nothing holds it any more. Returns MPI's code.
  static int freeWhenIdle(Handle object, std::function<int()> free);
  /// For an object whose end cannot be put off, since its ranks would have to agree on that.
  static void noteGone(Handle object);

private:
  struct Hold;
  static auto &all() { return lasting<std::unordered_map<intptr_t, std::weak_ptr<Hold>>>(); }
  std::unordered_map<intptr_t, std::shared_ptr<Hold>> held;
};

/// Code that was not compiled with ebb frees an object whether it is held or not. This flag is
/// raised when a datatype ends.
std::shared_ptr<const std::atomic<bool>> watchForEnd(MPI_Datatype type);
[[noreturn]] void failAsFreed(const char *object);

} // namespace ebb::runtime::mpi

#endif
