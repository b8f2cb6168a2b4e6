// The data that generated code and the runtime share. The plugin includes this file too, and takes
// its offsets from it. abi.def lists the functions.
#ifndef EBB_RUNTIME_ABI_ABI_H
#define EBB_RUNTIME_ABI_ABI_H

#include <cstddef>
#include <cstdint>

namespace ebb::abi {

/// The mirror has one plane for each kind of real. `long double` uses that of `double`.
enum PlaneIndex : unsigned { DoublePlane, FloatPlane, PlaneCount };

/// The most derivatives that one sweep carries for each real.
inline constexpr unsigned MostLanes = 8;

/// The requests that a generated program serves.
enum class Purpose : uint32_t {
  Gradient, ///< Recordings too.
  Gradients,
  Directional,
  Directionals,
  PushForward,
  Hessian,
  Rounding
};

/// The type of a program's derivatives: how many lanes go with the primal, and how many back. With
/// both, the second lane of adjoints is the tangent of the first.
struct Shape {
  Purpose purpose;
  uint32_t tangents, adjoints;

  bool operator==(const Shape &) const = default;
};

/// Every allocation on the tape is a multiple of this, and aligned to it.
inline constexpr size_t TapeAlignment = 8;

/// The thread-local variable `__ebb_thread`.
struct ThreadState {
  char *tapeTop;
  char *tapeEnd;
  /// The derivative of the real at p is at p + mirror[channel], where the channel is
  /// lane * PlaneCount + plane.
  const intptr_t *mirror;
  /// The caller's tape slot for the runtime call under way, which heads its list of actions.
  void **slot;
  /// Nonzero while other threads run code of the same request.
  intptr_t concurrent;
  /// Nonzero while the thread's touch log is open: how many more accesses may be announced.
  intptr_t touchesLeft;
  /// The reverse sweep has prefetched the tape down to here.
  const char *prefetched;
  /// For messages: where the program has made the call that the runtime is serving, or null.
  const char *place;
};

/// A function that is called through a pointer or by the runtime. Each variant takes a *pack*: a
/// struct of the arguments, followed by the result if there is one. The derivatives of both travel
/// in the pack's mirror. A variant that no request needs is null.
struct Entry {
  const void *primal;
  void (*forward)(void *pack, void **frame);
  void (*reverse)(void *frame);
  /// Runs the primal, and the tangents if there are any.
  void (*untaped)(void *pack);
};

/// What the plugin generated for one mode of one executable or shared library.
struct Program {
  const Entry *entries;
  uint64_t count;
  /// Bit i is set if the code computes in plane i.
  uint32_t planes;
  Shape shape;
  /// Whether it may serve a recording, and be replayed as a whole. Its own link knows if that is
  /// needed, but the request may come from a library that this link has not seen.
  uint32_t keepsReads = 0, repeats = 0;
};

/// A set of bytes is a table of leaves, each null or a bitmap of 2^LeafBits addresses. Eight bytes
/// can be read from any byte of a leaf.
inline constexpr unsigned LeafBits = 26;
using ByteTable = const unsigned char *const *;

/// What EBB_EXPLAIN counts.
enum class Expense : uint8_t { Tape, Lock, ScalarLoop };

/// The bytes [begin, end) that a versioned loop reaches through one pointer. Empty if begin >= end.
struct AccessRange {
  intptr_t begin, end;
};

/// An access range, and the distance to its copy on the tape. That is zero if there is no copy.
struct KeptRange {
  intptr_t begin, end, distance;
};

/// An entry of the inspector cache is an array of words: the values that enter the inspector, those
/// that it finds, and a KeptRange for each range of indices that it reads.
struct InspectorCacheLayout {
  uint64_t inputs, results, copies;

  constexpr uint64_t words() const { return inputs + results + 3 * copies; }
};

} // namespace ebb::abi

#endif
