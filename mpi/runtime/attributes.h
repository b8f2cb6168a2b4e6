// The attributes of communicators, datatypes and windows.
//
// A replay leaves the library's state alone, and gets each answer from the replay log. But
// attributes reach back into the program in two ways, and a replay repeats both:
//
//  - Their callbacks are the program's code. The library gets stand-ins for them, which run them
//    with their derivatives, and list each call in the replay log.
//  - A value may be the address of a local variable, which a replay may have elsewhere.
#ifndef EBB_MPI_RUNTIME_ATTRIBUTES_H
#define EBB_MPI_RUNTIME_ATTRIBUTES_H

#include "libraries/runtime/files/place.h"
#include "mpi/runtime/library.h"

#include <functional>

namespace ebb::runtime::mpi {

/// Makes a call that changes the library's state. A replay only runs the callbacks that it ran.
void unlessReplaying(const std::function<void()> &call);

/// Makes such a call, which returns MPI's code. A replay gets the same code and the same results,
/// which are pointers or spans.
template <class Call, class... Results> int callOnce(Call call, Results... results) {
  auto forEach = [&](auto visit) {
    [[maybe_unused]] auto one = [&]<class Result>(Result result) {
      if constexpr (std::is_pointer_v<Result>)
        visit(result, sizeof *result);
      else if (!result.empty())
        visit(result.data(), result.size_bytes());
    };
    (one(results), ...);
  };
  int code = MPI_SUCCESS;
  forEach(willWrite);
  unlessReplaying([&] { code = call(); });
  code = loggedValue(code);
  forEach(logOrReplay);
  return code;
}

/// Notes a value that the library keeps. It is another in a replay if it points into the stack.
inline void noteKept(intptr_t value) { files::noteLent(reinterpret_cast<void *>(value), 1); }
/// What this run of the program has for a value that the library got in the first run.
inline intptr_t relocate(intptr_t value) {
  return reinterpret_cast<intptr_t>(files::relocate(reinterpret_cast<void *>(value)));
}

enum class Owner { Comm, Type, Win };

/// Deletes an object's attributes, since the object itself may have to outlast its free call.
void deleteAttributes(Owner owner, intptr_t object);

/// The callbacks of a key, as the program gave them.
struct Keyval {
  Owner owner;
  bool fortran;
  void *copy, *erase;

  /// Makes the key with a call that returns MPI's code.
  int enter(int *key, intptr_t extra, const std::function<int()> &call) const;
};

/// The library's call of a callback.
struct AttributeEvent {
  enum Kind { Copy, Erase } kind;
  int key;
  intptr_t object, extra, value;

  struct Result {
    /// Only a copy has these two.
    intptr_t value = 0;
    int keep = 0;
    int code = MPI_SUCCESS;
  };
  /// Passes it on to the program.
  Result pass() const;
};

} // namespace ebb::runtime::mpi

#endif
