// A set of addresses, as a sparse bitmap (see abi::ByteTable). Any thread may test it, generated
// code included, while one thread changes it.
#ifndef EBB_RUNTIME_REPLAY_BYTE_SET_H
#define EBB_RUNTIME_REPLAY_BYTE_SET_H

#include "runtime/abi/abi.h"
#include "runtime/support/mappings.h"

namespace ebb::runtime {

class ByteSet {
public:
  ByteSet();
  ByteSet(const ByteSet &) = delete;
  ~ByteSet();

  abi::ByteTable table() const { return reinterpret_cast<abi::ByteTable>(leaves); }
  bool contains(Range range) const { return find(range, false) == range.end; }
  /// The first run of bytes in a range that is not in the set. Empty if there is none.
  Range firstGap(Range range) const;
  template <class Function> void forEachGap(Range range, Function visit) const {
    for (Range gap; (gap = firstGap(range)).size() > 0; range.begin = gap.end)
      visit(gap);
  }
  void insert(Range range) { assign(range, true); }
  void erase(Range range) { assign(range, false); }

private:
  using Word = uint64_t;

  /// The first address in a range that is, or is not, a member. Otherwise the range's end.
  intptr_t find(Range range, bool member) const;
  void assign(Range range, bool member);
  Word *makeLeaf(intptr_t address);

  Word **leaves;
  std::vector<Word *> made;
};

} // namespace ebb::runtime

#endif
