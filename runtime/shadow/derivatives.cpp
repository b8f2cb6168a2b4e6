// Moving adjoints means adding them, so the adjoint of an untyped copy must know where each real
// starts. A real starts at a multiple of its size, unless it is listed here: generated code reports
// the misaligned ones (in packed records and byte buffers) as they get their adjoints.
#include "runtime/shadow/derivatives.h"

#include "runtime/shadow/mirror.h"
#include "runtime/tape/sweep.h"
#include "runtime/threads/adjoint_lock.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace ebb::runtime {
namespace {

intptr_t addressOf(const void *memory) { return reinterpret_cast<intptr_t>(memory); }

class MisalignedReals : public Extension {
public:
  /// Address and size.
  using Real = std::pair<intptr_t, size_t>;

  MisalignedReals() = default;
  ~MisalignedReals() override { total -= reals.size(); }
  void reverseDone() override { total -= std::exchange(reals, {}).size(); }

  static bool anyInProcess() { return total.load(std::memory_order_relaxed) != 0; }

  /// Notes those of the reals at `begin` that have an adjoint.
  void note(Plane plane, intptr_t begin, size_t bytes) {
    static const char zeros[sizeof(double)] = {};
    std::lock_guard lock(mutex);
    for (size_t at = 0; at + plane.realSize <= bytes; at += plane.realSize)
      if (std::memcmp(plane.of(reinterpret_cast<char *>(begin + at)), zeros, plane.realSize) != 0)
        total += reals.emplace(begin + at, plane.realSize).second;
  }

  /// Removes and returns the reals that start in a range.
  std::vector<Real> take(intptr_t begin, size_t bytes) {
    std::lock_guard lock(mutex);
    auto first = reals.lower_bound({begin, 0}), last = reals.lower_bound({begin + bytes, 0});
    std::vector<Real> taken(first, last);
    reals.erase(first, last);
    total -= taken.size();
    return taken;
  }

private:
  static inline std::atomic<size_t> total;
  std::mutex mutex;
  std::set<Real> reals;
};

template <class Real> [[gnu::always_inline]] inline void add(char *to, const char *from, size_t n) {
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = Real;
  for (size_t i = 0; i < n / sizeof(Real); ++i)
    reinterpret_cast<Unaligned *>(to)[i] += reinterpret_cast<const Unaligned *>(from)[i];
}

[[gnu::target_clones("avx2", "default")]] void addDensely(size_t realSize, char *to,
                                                          const char *from, size_t bytes) {
  realSize == sizeof(double) ? add<double>(to, from, bytes) : add<float>(to, from, bytes);
}

/// Masked stores are slow on some processors, so a vector that has no zeros is added whole.
template <class Real, class Bits>
[[gnu::always_inline]] inline void addNonZero(char *to, const char *from, size_t n) {
  constexpr size_t Block = 64;
  using Word [[gnu::aligned(1), gnu::may_alias]] = Bits;
  using Words [[gnu::vector_size(Block), gnu::aligned(1), gnu::may_alias]] = Bits;
  auto addSingly = [&](size_t begin, size_t end) {
    for (size_t at = begin; at + sizeof(Real) <= end; at += sizeof(Real))
      if (*reinterpret_cast<const Word *>(from + at))
        add<Real>(to + at, from + at, sizeof(Real));
  };
  size_t at = 0;
  for (; at + Block <= n; at += Block) {
    using Reals [[gnu::vector_size(Block), gnu::aligned(1), gnu::may_alias]] = Real;
    const Words words = *reinterpret_cast<const Words *>(from + at);
    if (!__builtin_reduce_or(words == 0))
      *reinterpret_cast<Reals *>(to + at) += *reinterpret_cast<const Reals *>(from + at);
    else if (__builtin_reduce_or(words))
      addSingly(at, at + Block);
  }
  addSingly(at, n);
}

/// Adds only the reals that are not zero. Adding zero could change the bits of a misaligned real
/// that lies across two aligned ones. It could also undo the write of another thread, which takes
/// no lock for a real of its own, even if that lies between two that are shared.
[[gnu::target_clones("avx2", "default")]] void addSparsely(size_t realSize, char *to,
                                                           const char *from, size_t bytes) {
  realSize == sizeof(double) ? addNonZero<double, uint64_t>(to, from, bytes)
                             : addNonZero<float, uint32_t>(to, from, bytes);
}

/// Adds `adjoints`, which were at `to`, to the mirror of `from`.
void addMoved(Plane plane, const char *to, const char *from, const char *adjoints, size_t bytes) {
  size_t head = std::min(bytes, static_cast<size_t>(-addressOf(to)) % plane.realSize);
  size_t tail = bytes - (bytes - head) % plane.realSize;
  movePieces(plane, from, adjoints, head);
  addAdjoints(plane, from + head, adjoints + head, tail - head);
  movePieces(plane, from + tail, adjoints + tail, bytes - tail);
}

void reverseMove(Plane plane, const char *to, const char *from, size_t bytes,
                 const std::vector<MisalignedReals::Real> &misaligned) {
  char *adjoints = plane.of(to, bytes);
  std::vector<char> copy;
  if (static_cast<size_t>(std::abs(to - from)) < bytes) {
    copy.assign(adjoints, adjoints + bytes);
    std::memset(std::exchange(adjoints, copy.data()), 0, bytes);
  }
  for (auto [address, size] : misaligned) {
    size_t at = address - addressOf(to);
    if (size != plane.realSize || at + size > bytes)
      continue;
    addAdjoints(plane, from + at, adjoints + at, size);
    std::memset(adjoints + at, 0, size);
  }
  addMoved(plane, to, from, adjoints, bytes);
  std::memset(adjoints, 0, bytes);
}

} // namespace

std::vector<MisalignedReals::Real> takeMisaligned(const void *memory, size_t bytes) {
  if (!MisalignedReals::anyInProcess())
    return {};
  return request().extension<MisalignedReals>().take(addressOf(memory), bytes);
}

/// A piece of a real can be moved, but not added.
void movePieces(Plane plane, const char *primal, const char *adjoints, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) {
    if (!adjoints[i])
      continue;
    AdjointLock lock(primal + i);
    if (std::exchange(*plane.of(primal + i, 1), adjoints[i]))
      __ebb_pieces_collide();
  }
}

Plane planeAt(int channel) {
  return {__ebb_thread.mirror[channel],
          channel % abi::PlaneCount == abi::FloatPlane ? sizeof(float) : sizeof(double)};
}

void clearDerivatives(const void *memory, size_t bytes) {
  for (Plane plane : mirror().planes)
    zeroMirror(plane.of(memory, bytes), bytes);
  takeMisaligned(memory, bytes);
}

bool adjointsArePlain() { return !MisalignedReals::anyInProcess() && !context().concurrent; }

void addReals(size_t realSize, char *to, const char *from, size_t bytes) {
  addDensely(realSize, to, from, bytes);
}

void addAdjoints(Plane plane, const void *primal, const void *adjoints, size_t bytes) {
  bool aligned = addressOf(primal) % plane.realSize == 0;
  auto adder = aligned && adjointsArePlain() ? addDensely : addSparsely;
  for (size_t done = 0; done < bytes;) {
    // A real belongs to the lock of its first byte.
    const char *at = static_cast<const char *>(primal) + done;
    size_t underLock = LockedBytes - addressOf(at) % LockedBytes;
    size_t stretch = std::min(bytes - done, (underLock + plane.realSize - 1) & -plane.realSize);
    AdjointLock lock(at, std::min(stretch, underLock));
    adder(plane.realSize, plane.of(at, stretch), static_cast<const char *>(adjoints) + done,
          stretch);
    done += stretch;
  }
  if (!aligned)
    request().extension<MisalignedReals>().note(plane, addressOf(primal), bytes);
}

void noteOverwritten(const void *memory, size_t bytes) {
  if (carriesTangents())
    clearDerivatives(memory, bytes);
  if (sweep() == Sweep::Taping && bytes)
    onReverse([=] { clearDerivatives(memory, bytes); });
}

void noteMoved(const void *to, const void *from, size_t bytes) {
  if (carriesTangents())
    for (Plane plane : mirror().planes)
      std::memmove(plane.of(static_cast<const char *>(to), bytes),
                   plane.of(static_cast<const char *>(from), bytes), bytes);
  if (sweep() == Sweep::Taping && bytes)
    onReverse([=] { __ebb_reverse_move(to, from, bytes); });
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_reverse_move(const void *to, const void *from, size_t bytes) {
  if (to == from)
    return;
  auto misaligned = takeMisaligned(to, bytes);
  for (Plane plane : mirror().planes)
    reverseMove(plane, static_cast<const char *>(to), static_cast<const char *>(from), bytes,
                misaligned);
}

void __ebb_pieces_collide() {
  __ebb_stop("a real that depends on an input is copied in pieces, and both copies are used. Copy "
             "whole numbers, by assignment or with one memcpy.");
}

void __ebb_note_unaligned(const void *memory, size_t bytes, int channel) {
  request().extension<MisalignedReals>().note(planeAt(channel), addressOf(memory), bytes);
}

void __ebb_forget_unaligned(const void *memory, size_t bytes) { takeMisaligned(memory, bytes); }
