// The touch log lists the parts of its planes that a request reads or writes, for as long as those
// are few. A request that ends with its log open has been spared every system call: none of its
// accesses could fault, and the log says what to clean.
//
// So while a thread's log is open, each access to the mirror must be announced *before* it is made,
// by __ebb_will_touch, or else the log must be closed, by __ebb_close_touch_log. To announce too
// much is safe. Generated code does it in core/tuning/Touches.h, and the runtime in Plane. The log
// belongs to the requesting thread, which closes it before any other works for the request.
#ifndef EBB_RUNTIME_SHADOW_TOUCH_LOG_H
#define EBB_RUNTIME_SHADOW_TOUCH_LOG_H

#include "runtime/support/hash.h"
#include "runtime/support/mappings.h"

#include <array>

namespace ebb::runtime {

class TouchLog {
public:
  /// Further announcements would cost more than the system calls that they save.
  static constexpr intptr_t MostTouches = 2048;

  /// A quick test, which may miss a range that has been added.
  bool holds(uintptr_t address, size_t bytes) const {
    const auto block = static_cast<intptr_t>(address & -Block);
    return recent[slotOf(block)] == block && block && bytes <= Block - address % Block;
  }
  /// Returns false if the log is full, or the range is not all in `pages`.
  bool add(Range range);
  /// Zeroes all that has been added, and forgets it.
  void clean();

  /// The pages of the planes that can be accessed without a fault.
  std::vector<Range> pages;

private:
  static constexpr intptr_t Block = 256;

  static size_t slotOf(intptr_t block) { return stir(0, block) >> 56; }

  /// The addresses of the blocks that have been touched. A few may be listed twice.
  std::array<intptr_t, 512> blocks;
  size_t count = 0;
  /// Most of the same, by a hash.
  std::array<intptr_t, 256> recent = {};
};

} // namespace ebb::runtime

#endif
