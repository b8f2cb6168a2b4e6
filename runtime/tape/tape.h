// The tape is an arena. Frames, slabs and actions are bump-allocated and point at each other, so
// the reverse sweep reads without consuming, from any thread, as often as it likes. Each thread
// allocates from a block of its own. Memory goes back to a pool, where its pages stay mapped.
#ifndef EBB_RUNTIME_TAPE_TAPE_H
#define EBB_RUNTIME_TAPE_TAPE_H

#include "runtime/abi/interface.h"

#include <mutex>
#include <span>
#include <vector>

namespace ebb::runtime {

class Tape {
public:
  using Block = std::span<char>;

  Tape();
  Tape(const Tape &) = delete;
  ~Tape() { reset(); }

  /// Lends a thread a block of at least this size.
  Block borrow(size_t bytes);
  /// Takes back the unused end of a block.
  void giveBack(Block rest);
  /// Forgets all that was taped. No thread may hold a block.
  void reset();

  /// The bytes taped, once no thread holds a block.
  size_t size() const { return lent; }
  /// Differs between tapes, and changes with each reset.
  uint64_t identity() const { return serial; }

private:
  std::mutex mutex;
  std::vector<Block> chunks, spare;
  size_t lent = 0;
  uint64_t serial;
};

/// Gives the pages that no tape is using back to the system, but for those that will be used next.
void releaseIdleTapeMemory(size_t keptBytes);

/// Allocates on the current thread's tape, aligned to abi::TapeAlignment.
inline void *allocateOnTape(size_t bytes) {
  bytes = (bytes + abi::TapeAlignment - 1) & -abi::TapeAlignment;
  char *top = __ebb_thread.tapeTop;
  if (bytes > static_cast<size_t>(__ebb_thread.tapeEnd - top))
    return __ebb_grow_tape(bytes);
  __ebb_thread.tapeTop = top + bytes;
  return top;
}

template <class T> std::span<T> allocateArrayOnTape(size_t count) {
  static_assert(alignof(T) <= abi::TapeAlignment && std::is_trivially_destructible_v<T>);
  return {static_cast<T *>(allocateOnTape(count * sizeof(T))), count};
}

} // namespace ebb::runtime

#endif
