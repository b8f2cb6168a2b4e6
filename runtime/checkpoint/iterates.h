// The derivatives of a fixed point's state as they are iterated, and how far they have come. Both
// classes measure over all ranks of the loop, and give a figure that is to fall to its tolerance.
#ifndef EBB_RUNTIME_CHECKPOINT_ITERATES_H
#define EBB_RUNTIME_CHECKPOINT_ITERATES_H

#include "runtime/checkpoint/access_set.h"
#include "runtime/checkpoint/peers.h"
#include "runtime/request.h"

namespace ebb::runtime {

/// Shows a function each aligned T that lies wholly in the ranges.
template <class T, class Function> void forEach(std::span<const Range> ranges, Function visit) {
  constexpr intptr_t Size = sizeof(T);
  for (Range range : ranges)
    for (intptr_t at = (range.begin + Size - 1) & -Size; at + Size <= range.end; at += Size)
      visit(reinterpret_cast<const T *>(at));
}

/// Adjoints die away.
class AdjointIterate {
public:
  AdjointIterate(std::span<const Range> state, LoopPeers &peers) : state(state), peers(peers) {}

  /// The sum over the lanes of the largest adjoint, as a share of the lane's largest so far.
  double measure();

private:
  std::span<const Range> state;
  LoopPeers &peers;
  std::array<double, abi::MostLanes> peaks{};
};

/// Tangents settle.
class TangentIterate {
public:
  /// Starts from those in the mirror.
  TangentIterate(std::span<const Range> state, LoopPeers &peers);

  /// Takes those in the mirror. Returns their largest change, as a share of the largest of them.
  double advance();
  /// Puts them in the mirror.
  void impose() const { scatter(copy.data(), places); }

private:
  struct Real {
    double value, change;
  };

  std::span<const Range> state;
  LoopPeers &peers;
  std::vector<Range> places;
  std::vector<char> copy;
  std::vector<Real> reals;
  double largest = 0;
};

} // namespace ebb::runtime

#endif
