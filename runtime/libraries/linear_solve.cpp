// A solve of A x = b by a black box. Its stand-in forms the residual b - A x with x held constant,
// and x then gets the derivative of A⁻¹ times that, with A⁻¹ held constant too. This is a step of
// iterative refinement, and each such step makes one more order of x's derivatives exact.
//
// A solver's tolerance may be absolute, so it should see a right side of order one. But under MPI
// it may span ranks, which must then all call it, and with one scale. The ranks that talk in the
// product with A are those of one system, and they agree on that scale. Where nothing shows who
// takes part, each rank calls the solver with the right side as it is.
#include "runtime/checkpoint/peers.h"
#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/journal.h"
#include "runtime/libraries/user_rules.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace ebb::runtime {

/// The product with A is watched as a loop of one step. Null stands for a system of one process.
struct Coupling {
  /// Null if the ranks of the system are not known.
  std::unique_ptr<LoopPeers> peers;
};

namespace {

struct Solves : Extension {
  /// Those that a reverse sweep may ask for.
  std::vector<std::unique_ptr<Coupling>> couplings;
  /// The largest number that a solver has seen unscaled, in each lane.
  std::map<std::pair<ebb_operator *, const Lane *>, double> largest;
  std::mutex mutex;
};

constinit Coupling unknown;

double largestOf(std::span<const double> entries) {
  double largest = 0;
  for (double entry : entries)
    largest = std::isnan(entry) ? INFINITY : std::max(largest, std::fabs(entry));
  return largest;
}

/// One of the solvers, as derivatives use it. Its first guess is zero.
struct Solver {
  const Coupling *coupling;
  ebb_operator *function;
  void *context;
  const double *entries;
  /// The program's right side, if the ranks agree on a scale.
  const double *b;
  size_t n;

  std::vector<double> operator()(const Lane &lane, const double *primal) const {
    const double *right = lane.of(primal);
    if (coupling && !coupling->peers)
      return unscaled(lane, right);
    // Numbers that are not negative are ordered as their bits are.
    auto largest = std::bit_cast<uint64_t>(largestOf({right, n}));
    if (coupling)
      coupling->peers->takeMaxima({&largest, 1});
    if (largest)
      return scaled(right, std::bit_cast<double>(largest));
    // Other systems may share the solver's reductions. Zeros would make many a solver divide by
    // them.
    if (coupling)
      run({b, b + n});
    return std::vector<double>(n);
  }

  std::vector<double> run(std::vector<double> right) const {
    std::vector<double> solution(n);
    function(context, entries, right.data(), solution.data());
    return solution;
  }

  std::vector<double> scaled(const double *given, double largest) const {
    int exponent = std::isfinite(largest) ? std::ilogb(largest) + 1 : 0;
    std::vector<double> right(given, given + n);
    for (double &entry : right)
      entry = std::ldexp(entry, -exponent);
    std::vector<double> solution = run(std::move(right));
    for (double &entry : solution)
      entry = std::ldexp(entry, exponent);
    return solution;
  }

  /// A solver that answers zero has not taken the right side seriously. That does no harm where it
  /// is rounding noise, or a derivative that has died away.
  std::vector<double> unscaled(const Lane &lane, const double *right) const {
    constexpr double Negligible = 1e-10;
    std::vector<double> solution = run({right, right + n});
    double given = largestOf({right, n});
    if (given == 0)
      std::ranges::replace_if(solution, [](double entry) { return std::isnan(entry); }, 0);
    Solves &solves = request().extension<Solves>();
    std::lock_guard lock(solves.mutex);
    double found = largestOf(solution), &largest = solves.largest[{function, &lane}];
    largest = std::max({largest, given, found});
    if (found == 0 && given > Negligible * largest)
      fail("ebb_linear_solve: the solver took a derivative's right side of size %.1e for zero. "
           "Make its tolerance relative to the right side, or give a `multiply` whose messages "
           "show which ranks share the system, so that ebb can scale it.",
           given);
    return solution;
  }
};

const double *tapeCopy(const double *values, size_t count) {
  return std::copy_n(values, count, allocateArrayOnTape<double>(count).data()) - count;
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

void ebb_linear_solve(ebb_operator *solve, ebb_operator *, ebb_operator *, void *context,
                      const double *entries, size_t, const double *b, double *x, size_t) {
  solve(context, entries, b, x);
}

void __ebb_solve_values(ebb_operator *solve, void *context, const double *entries,
                        size_t entryCount, const double *b, double *x, size_t n) {
  willRead(entries, entryCount * sizeof *entries);
  willRead(b, n * sizeof *b);
  willWrite(x, n * sizeof *x);
  solve(context, entries, b, x);
  noteOverwritten(x, n * sizeof *x);
}

int __ebb_derivative_order() { return request().secondOrder() ? 2 : 1; }

Coupling *__ebb_begin_operator(Solvers solvers) {
  if (solvers == Solvers::Solitary || !othersMayWait())
    return nullptr;
  if (context().concurrent)
    return &unknown;
  auto *coupling = new Coupling{network().watchLoop()};
  coupling->peers->stepBegins(0, /*firstRun=*/true);
  return coupling;
}

void __ebb_end_operator(Coupling *coupling) {
  if (!coupling || !coupling->peers)
    return;
  coupling->peers->stepEnds(0, /*firstRun=*/true);
  coupling->peers->firstRunEnded(1);
  uint64_t rank = network().rank(), extremes[] = {rank, ~rank};
  coupling->peers->takeMaxima(extremes);
  // A product that is silent may find its halo in place, or talk through a rule.
  if (extremes[0] == ~extremes[1])
    coupling->peers.reset();
}

void __ebb_solve_derivatives(Coupling *coupling, ebb_operator *solve, ebb_operator *solveTransposed,
                             void *context, const double *entries, size_t entryCount,
                             const double *b, const double *residual, double *x, size_t n) {
  std::unique_ptr<Coupling> owned(coupling == &unknown ? nullptr : coupling);
  if (carriesTangents())
    for (const Lane &lane : mirror().lanes) {
      std::vector correction = Solver{coupling, solve, context, entries, b, n}(lane, residual);
      std::ranges::transform(correction, std::span(lane.of(x), n), lane.of(x), std::plus());
    }
  if (sweep() != Sweep::Taping)
    return;
  if (!solveTransposed)
    fail("ebb_linear_solve: a gradient needs the transposed solver. For a symmetric operator, give "
         "the same function twice.");
  requireLasting(context, "the context of", "ebb_linear_solve");
  if (!entryCount)
    requireLasting(entries, "the entries of", "ebb_linear_solve");
  Solver transposed{coupling ? &unknown : nullptr,
                    solveTransposed,
                    context,
                    entryCount ? tapeCopy(entries, entryCount) : entries,
                    nullptr,
                    n};
  if (coupling && coupling->peers) {
    transposed.coupling =
        request().extension<Solves>().couplings.emplace_back(std::move(owned)).get();
    transposed.b = tapeCopy(b, n);
  }
  onReverse([=] {
    for (const Lane &lane : mirror().lanes)
      addAdjoints(lane.plane(sizeof *x), residual, transposed(lane, x).data(), n * sizeof *x);
  });
}
