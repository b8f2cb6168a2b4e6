// The derivatives of a fixed point's state as they go round its cycle, and how far they have come.
// The reals of a state may be in any units, so each is measured against its own largest derivative.
// Other reals only serve to tell what is too small to matter.
#ifndef EBB_CHECKPOINT_RUNTIME_ITERATES_H
#define EBB_CHECKPOINT_RUNTIME_ITERATES_H

#include "runtime/replay/peers.h"
#include "runtime/tape/request.h"

namespace ebb::runtime {

/// What a round has shown, over all ranks of the loop.
struct Verdict {
  /// The largest remainder, as a share of its real's own scale, of those that are above the
  /// tolerance. Infinite if the iteration has blown up.
  double left = 0;
  /// Whether any of those reals has come closer than ever.
  bool progress = false;
  /// Whether any of them does more than rounding can explain.
  bool significant = false;
};

/// The reals of a state in all planes of a mirror, as far as both kinds of iterate see them.
class Iterate {
protected:
  /// The peers may be null.
  Iterate(const Mirror &mirror, std::span<const Range> state, LoopPeers *peers, double tolerance)
      : mirror(mirror), state(state), peers(peers), tolerance(tolerance) {}

  /// The largest of some quantity in each lane.
  using Scales = std::array<double, abi::MostLanes>;

  /// Shows a function each real's derivative, its lane, and the offset of the real in the state.
  template <class Function> void forEachReal(Function visit) const;
  size_t countReals() const;
  void pool(Scales &scales) const;
  Verdict pool(Verdict verdict) const;

  const Mirror &mirror;
  const std::span<const Range> state;
  LoopPeers *const peers;
  const double tolerance;
};

/// Adjoints die away.
class AdjointIterate : Iterate {
public:
  /// `values` is a copy of the state.
  AdjointIterate(std::span<const Range> state, const char *values, LoopPeers *peers,
                 double tolerance);

  /// Takes those in the mirror.
  Verdict advance();

private:
  struct Real {
    double adjoint, peak, lowest;
  };

  const char *values;
  std::vector<Real> reals;
  /// Of the adjoints, and of their products with the values.
  Scales largest{}, largestEffect{};
};

/// Tangents settle.
class TangentIterate : Iterate {
public:
  /// Starts from those in the mirror, which are the result of so many iterations.
  TangentIterate(std::span<const Range> state, LoopPeers *peers, double tolerance, int64_t steps);

  /// Takes those in the mirror, and takes back there each change that is within the tolerance.
  Verdict advance();
  /// Puts the result in the mirror.
  void impose() const;

private:
  struct Real {
    double first, tangent, peak, change = 0, lowest = 0;
    /// For how many rounds the change has stayed the same, and has fallen or, if negative, risen.
    int32_t steady = 0, falling = 0;
  };

  template <class T> void advance(Real &real, T &tangent, double scale, Verdict &verdict) const;
  bool drifts(const Real &real) const { return real.steady >= 4 + rounds / 8; }

  std::vector<Real> reals;
  Scales largest{};
  int64_t steps, rounds = 0;
};

} // namespace ebb::runtime

#endif
