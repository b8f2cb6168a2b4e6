// The effects of foreign calls that have no derivative. The plugin spells them out with the
// functions that have C linkage (libraries/pass/Effects.h), and the runtime's own wrappers with the
// rest.
#ifndef EBB_LIBRARIES_RUNTIME_EFFECTS_H
#define EBB_LIBRARIES_RUNTIME_EFFECTS_H

#include "runtime/replay/replay.h"

#include <cerrno>
#include <cstdint>

extern "C" {
/// Whether a call that talks to the world is to be made: it is not in a replay.
int __ebb_first_run();
/// Comes right after such a call: a replay gets the errno that it left.
void __ebb_log_errno();
/// Return the argument, or in a replay what it was in the first run.
uint64_t __ebb_logged_bits(uint64_t bits);
void *__ebb_logged_pointer(void *pointer);

/// Bracket a write. A null address is no write.
void __ebb_before_write(void *memory, size_t bytes);
void __ebb_after_write(void *memory, size_t bytes);
/// In place of __ebb_after_write, for a call that replays leave out.
void __ebb_after_input(void *memory, size_t bytes);
}

namespace ebb::runtime {

/// Hides the runtime's own system calls from the program.
class KeepErrno {
public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno &) = delete;
  ~KeepErrno() { errno = kept; }

private:
  int kept = errno;
};

/// In a replay, sets errno as it is at this point of the first run.
inline void logErrno() {
  if (!context().replayLog)
    return;
  // All of Linux's codes fit.
  errno = loggedValue(static_cast<unsigned char>(errno));
}

/// The result and the errno of a call that replays leave out.
template <class Call> auto once(Call call) {
  auto result = logged(call);
  logErrno();
  return result;
}

/// Runs a call that fills the start of a buffer and returns how many bytes that was.
template <class Call> ptrdiff_t receive(void *buffer, size_t capacity, Call call) {
  willWrite(buffer, capacity);
  ptrdiff_t bytes = once(call);
  __ebb_after_input(buffer, bytes > 0 ? bytes : 0);
  return bytes;
}

} // namespace ebb::runtime

#endif
