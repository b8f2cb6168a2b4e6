// Memory for snapshots. Like the tape's it is reused, by later requests too, because a page fault
// costs more than copying the page. The pool never holds more than was in use at one time.
#ifndef EBB_CHECKPOINT_RUNTIME_BUFFER_H
#define EBB_CHECKPOINT_RUNTIME_BUFFER_H

#include <memory>
#include <span>

namespace ebb::runtime {

class Buffer {
public:
  Buffer() = default;
  explicit Buffer(size_t bytes);

  explicit operator bool() const { return memory != nullptr; }
  char *data() const { return memory.get(); }

  /// The memory that a buffer of this size takes.
  static size_t footprint(size_t bytes);
  /// Gives idle buffers back to the system, until they take no more than this.
  static void trimPool(size_t bytes);

private:
  struct Recycle {
    size_t capacity;
    void operator()(char *memory) const;
  };
  std::unique_ptr<char, Recycle> memory{nullptr, Recycle{0}};
};

} // namespace ebb::runtime

#endif
