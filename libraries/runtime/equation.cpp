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
#include "runtime/support/scoped_value.h"

#include <algorithm>
#include <cmath>

namespace ebb::runtime {
namespace {

/// The iteration of one lane. All ranks see the same norms, so they take the same steps.
class Corrections {
public:
  Corrections(const ebb_equation &equation, bool transposed)
      : equation(equation), transposed(transposed) {}

  /// The correction for a defect, if it needs one.
  std::optional<std::vector<double>> find(const double *given) {
    std::vector<double> defect(given, given + equation.count);
    double norm = equation.norm(&equation, transposed, defect.data());
    if (isDone(norm))
      return std::nullopt;
    std::vector<double> step(equation.count);
    equation.solve(&equation, transposed, equation.tolerance * scale / norm, defect.data(),
                   step.data());
    return step;
  }

  /// That of the first defect.
  double size() const { return scale; }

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

void subtract(std::span<const double> step, double *target) {
  std::transform(target, target + step.size(), step.begin(), target, std::minus());
}

/// Corrects the tangents of each lane once. Returns whether any needed it.
bool correctTangents(std::vector<Corrections> &all, const double *r, const double *x) {
  bool any = false;
  for (size_t lane = 0; lane < all.size(); ++lane)
    if (auto step = all[lane].find(mirror().lanes[lane].of(r))) {
      subtract(*step, mirror().lanes[lane].of(x));
      any = true;
    }
  return any;
}

class PullBack {
public:
  PullBack(const ebb_equation &equation, const Recording &residual, const double *r)
      : equation(equation), residual(residual), r(r),
        lanes(mirror().lanes.size(), Corrections(equation, /*transposed=*/true)) {}

  void run() {
    for (bool isFirst = true; seedCorrections() || isFirst; isFirst = false)
      sweepResidual();
  }

  /// Each product also gives the parameters a share. So its seed is made too small to cost them
  /// accuracy, and is taken back with the correction.
  void multiply(const double *factor, double *product) {
    constexpr int Smallness = -40;
    const size_t count = equation.count;
    // What else the residual writes has its adjoints taken by the first sweep.
    if (!hasSwept)
      sweepResidual();
    std::vector<double> seed(factor, factor + count);
    double norm = equation.norm(&equation, /*transposed=*/true, seed.data());
    int shift = norm > 0 ? std::ilogb(lanes[lane].size()) - std::ilogb(norm) + Smallness : 0;
    double *ofX = mirror().lanes[lane].of(equation.x), *ofR = mirror().lanes[lane].of(r);
    std::vector<double> defect(ofX, ofX + count);
    for (size_t i = 0; i < count; ++i) {
      seeded[i] += ofR[i] = std::ldexp(factor[i], shift);
      ofX[i] = 0;
    }
    sweepResidual();
    for (size_t i = 0; i < count; ++i) {
      product[i] = std::ldexp(ofX[i], -shift);
      ofX[i] += defect[i];
    }
  }

  /// The one whose `solve` is running.
  static constinit inline thread_local PullBack *solving = nullptr;

private:
  void sweepResidual() {
    residual.reverse();
    clearDerivatives(r, equation.count * sizeof *r);
    hasSwept = true;
  }

  /// Returns whether any lane needed one. No seed is set while a solve may still sweep.
  bool seedCorrections() {
    ScopedValue asking(solving, this);
    std::vector<std::pair<size_t, std::vector<double>>> steps;
    for (lane = 0; lane < lanes.size(); ++lane) {
      seeded.assign(equation.count, 0);
      if (auto step = lanes[lane].find(mirror().lanes[lane].of(equation.x))) {
        std::ranges::transform(*step, seeded, step->begin(), std::plus());
        steps.emplace_back(lane, std::move(*step));
      }
    }
    for (const auto &[each, step] : steps)
      subtract(step, mirror().lanes[each].of(r));
    return !steps.empty();
  }

  const ebb_equation &equation;
  const Recording &residual;
  const double *r;
  std::vector<Corrections> lanes;
  /// The lane that is being solved for, and the sum of the seeds of its products.
  size_t lane = 0;
  std::vector<double> seeded;
  bool hasSwept = false;
};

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
  } while (correctTangents(lanes, r, equation->x));
  if (carriesTangents())
    clearDerivatives(r, size);
  if (sweep() != Sweep::Taping)
    return;
  const auto *kept =
      static_cast<ebb_equation *>(std::memcpy(allocateOnTape(bytes), equation, bytes));
  onReverse([=] {
    clearDerivatives(r, size);
    PullBack(*kept, last, r).run();
  });
}

void ebb_multiply_transposed(const double *factor, double *product) {
  if (!PullBack::solving)
    fail("ebb_multiply_transposed is only for the transposed solve of an ebb_equation.");
  PullBack::solving->multiply(factor, product);
}
