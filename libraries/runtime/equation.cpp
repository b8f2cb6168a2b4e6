// The derivative of the solution of F(x, p) = 0, by defect correction.
//
// Tangents obey J ẋ + Fₚ ṗ = 0, whose left side is the tangent of the residual. Adjoints obey
// Jᵀ λ = x̄, and the reverse of the residual for -λ both gives p its share and leaves in x̄ what is
// still missing. So the residual is taped once, and each sweep of it measures the exact defect. The
// library's solver only has to reduce that: a Jacobian that is approximate or out of date costs
// further corrections, and never accuracy.
//
// A Hessian product needs nothing more. Its tangents have converged in the run that is kept, and
// its two lanes of adjoints form one triangular system.
#include "ebb/handler.h"
#include "libraries/runtime/handlers.h"
#include "runtime/requests/callback.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cmath>

namespace ebb::runtime {
namespace {

/// The iteration of one lane. All ranks see the same norms, so they take the same steps.
class Corrections {
public:
  Corrections(const ebb_equation &equation, bool transposed)
      : equation(equation), transposed(transposed) {}

  /// Subtracts the correction for a defect from `target`. Returns false if none is needed.
  bool apply(const double *given, double *target) {
    std::vector<double> defect(given, given + equation.count);
    double norm = equation.norm(&equation, transposed, defect.data());
    if (isDone(norm))
      return false;
    std::vector<double> step(equation.count);
    equation.solve(&equation, transposed, equation.tolerance * scale / norm, defect.data(),
                   step.data());
    std::transform(target, target + equation.count, step.begin(), target, std::minus());
    return true;
  }

private:
  bool isDone(double norm) {
    constexpr int Feeding = 3, MostStalls = 6, MostRounds = 1000;
    constexpr double Progress = 0.98, RoundingLevel = 1e-7;
    if (!std::isfinite(norm) || stalls == MostStalls || ++rounds > MostRounds)
      fail("the derivative of %s does not converge: its defect has gone from %.1e to %.1e. Check "
           "that the system is regular, and give the solver a better Jacobian or preconditioner.",
           equation.solver, scale, norm);
    if (scale == 0)
      scale = peak = norm;
    // At first, defects also come from what else the residual writes, and from the other lane.
    if (rounds <= Feeding && norm > peak)
      peak = norm, least = INFINITY;
    if (norm <= equation.tolerance * scale)
      return true;
    bool stalled = norm > Progress * least;
    least = std::min(least, norm);
    if (stalled && norm <= RoundingLevel * peak)
      return true;
    stalls = stalled ? stalls + 1 : 0;
    return false;
  }

  const ebb_equation &equation;
  bool transposed;
  int rounds = 0, stalls = 0;
  /// Norms of defects: the first that was not zero, the largest of the first few, and the least.
  double scale = 0, peak = 0, least = INFINITY;
};

/// Corrects each lane once. Returns whether any needed it.
bool correctLanes(std::vector<Corrections> &all, const double *defect, const double *target) {
  bool any = false;
  for (size_t i = 0; i < all.size(); ++i)
    any |= all[i].apply(mirror().lanes[i].of(defect), mirror().lanes[i].of(target));
  return any;
}

void pullBack(const ebb_equation &equation, const Recording &residual, const double *r) {
  std::vector lanes(mirror().lanes.size(), Corrections(equation, /*transposed=*/true));
  correctLanes(lanes, equation.x, r);
  do {
    residual.reverse();
    clearDerivatives(r, equation.count * sizeof *r);
  } while (correctLanes(lanes, equation.x, r));
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

void ebb_solved(void (*residual)(const ebb_equation *, double *), const ebb_equation *equation,
                size_t bytes) {
  requireSerialRequest(__func__);
  requireLeaveToTalk();
  const size_t size = equation->count * sizeof(double);
  ebb_overwritten(equation->x, size);
  // The reverse sweep uses only the mirror of this array, which is zero between its uses.
  std::vector<double> room(equation->count + 1);
  double *r = room.data();
  ensureMirrored(r, size);
  std::vector lanes(carriesTangents() ? mirror().lanes.size() : 0,
                    Corrections(*equation, /*transposed=*/false));
  Recording last;
  do {
    std::ranges::fill(room, 0);
    if (carriesTangents())
      clearDerivatives(r, size);
    last = {};
    last.capture([&] { call(residual, equation, r); });
  } while (correctLanes(lanes, r, equation->x));
  if (carriesTangents())
    clearDerivatives(r, size);
  if (sweep() != Sweep::Taping)
    return;
  const auto *kept =
      static_cast<ebb_equation *>(std::memcpy(allocateOnTape(bytes), equation, bytes));
  onReverse([=] {
    clearDerivatives(r, size);
    pullBack(*kept, last, r);
  });
}
