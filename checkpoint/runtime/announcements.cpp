// The announcements that only generated code makes. See abi.h.
#include "checkpoint/runtime/abi.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/state.h"
#include "runtime/replay/tables.h"
#include "runtime/replay/undo_log.h"

#include <map>

using namespace ebb::runtime;

namespace {

/// Narrow gaps lie within the same array, and copying them is faster than leaving them out.
constexpr intptr_t NarrowGap = 128;

template <class Function>
void forEachStretch(Range lowest, intptr_t stride, intptr_t count, intptr_t gap, Function visit) {
  if (!lowest.size() || !count)
    return;
  if (stride <= lowest.size() + gap)
    return visit({lowest.begin, lowest.end + (count - 1) * stride});
  for (intptr_t i = 0; i < count; ++i)
    visit(lowest.shifted(i * stride));
}

/// The state, if it wants to hear of reads just now.
State *listener() {
  State *state = State::find();
  return state && state->knownReads() ? state : nullptr;
}

/// Shows a function the first to hear of a write, as announceWrite finds it, if anyone wants to.
/// With it comes the widest gap that it may be told of. To a fixed point, what lies in a gap is a
/// parameter and must not pass for its state.
template <class Function> void withWriteListener(Function visit) {
  if (UndoLog *log = context().undoLog)
    visit(*log, 0);
  else if (State *state = State::find(); state && state->growing())
    visit(*state, NarrowGap);
  else if (Tables *tables = Tables::watching())
    visit(*tables, NarrowGap);
}

} // namespace

void __ebb_will_write_pieces(const void *lowest, size_t width, size_t stride, size_t count) {
  withWriteListener([&](auto &listener, intptr_t gap) {
    forEachStretch(rangeOf(lowest, width), stride, count, gap,
                   [&](Range range) { listener.willWrite(range); });
  });
}

void __ebb_will_synchronize() {
  for (UndoLog *log = context().undoLog; log && !log->synchronized; log = log->outer)
    log->synchronized = true;
}

void __ebb_will_read_pieces(const void *lowest, size_t width, size_t stride, size_t count) {
  if (State *state = listener())
    forEachStretch(rangeOf(lowest, width), stride, count, NarrowGap,
                   [&](Range range) { state->willRead(range); });
}

void __ebb_will_read_text(const char *text, size_t limit) {
  if (listener())
    willRead(text, std::min(limit, strnlen(text, limit) + 1));
}

void __ebb_will_read_type(const void *object) { willRead(object, sizeof(void *)); }

void __ebb_will_read_tree(const void *start) {
  using Node = std::_Rb_tree_node_base;
  if (!listener())
    return;
  const auto *node = static_cast<const Node *>(start);
  for (const Node *below = node->_M_left; below; below = below->_M_right)
    willRead(below, sizeof(Node));
  for (const Node *below = node->_M_right; below; below = below->_M_left)
    willRead(below, sizeof(Node));
  // The root and the header are each other's parents.
  for (; node->_M_parent->_M_parent != node; node = node->_M_parent)
    willRead(node, sizeof(Node));
  willRead(node, sizeof(Node));
  willRead(node->_M_parent, sizeof(Node));
}

ebb::abi::ByteTable __ebb_announced_writes() {
  ebb::abi::ByteTable table = nullptr;
  withWriteListener([&](auto &listener, intptr_t) { table = listener.knownWrites()->table(); });
  return table;
}

ebb::abi::ByteTable __ebb_announced_reads() {
  State *state = listener();
  return state ? state->knownReads()->table() : nullptr;
}
