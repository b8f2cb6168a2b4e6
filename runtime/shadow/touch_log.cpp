#include "runtime/shadow/touch_log.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace ebb::runtime {

bool TouchLog::add(Range range) {
  if (range.begin < Page || range.size() > Block * std::ssize(blocks))
    return false;
  for (intptr_t block = range.begin & -Block; block < range.end; block += Block) {
    intptr_t &slot = recent[slotOf(block)];
    if (slot == block)
      continue;
    auto holdsBlock = [=](Range some) { return some.contains({block, block + Block}); };
    if (count == blocks.size() || std::ranges::none_of(pages, holdsBlock))
      return false;
    blocks[count++] = slot = block;
  }
  return true;
}

void TouchLog::clean() {
  for (intptr_t block : std::span(blocks).first(count)) {
    std::memset(reinterpret_cast<void *>(block), 0, Block);
    recent[slotOf(block)] = 0;
  }
  count = 0;
}

} // namespace ebb::runtime
