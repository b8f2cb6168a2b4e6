// A solve of A x = b by a black box. Its stand-in forms the residual b - A x with x held constant,
// and x then gets the derivative of A⁻¹ times that, with A⁻¹ held constant too. This is a step of
// iterative refinement, and each such step makes one more order of x's derivatives exact.
//
// A solver's tolerance may be absolute, so it should see a right side of order one. But under MPI
// it may span ranks, which must then all call it, and with one scale. The ranks of the solver's
// collectives agree on that scale. If it talks to others too, or cannot be heard, each rank calls
// it with the right side as it is, and checks that the size of that does not matter.
#include "libraries/runtime/listener.h"
#include "libraries/runtime/user_rules.h"
#include "runtime/replay/peers.h"
#include "runtime/replay/replay.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace ebb::runtime {

/// The solve counts as a loop of one step. Null stands for a system of one process.
struct Coupling {
  /// Null if the ranks of the system are not known.
  std::unique_ptr<LoopPeers> peers;
};

namespace {

struct Solves : Extension {
  /// Those that a reverse sweep may ask for.
  std::vector<std::unique_ptr<Coupling>> couplings;
  /// The largest number that a solver has seen or found unscaled, in each lane.
  std::map<std::pair<ebb_operator *, const Lane *>, std::pair<double, double>> largest;
  std::mutex mutex;
};

constinit Coupling unknown;

bool isNaN(double number) { return std::isnan(number); }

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

  /// The error of an absolute tolerance grows as the right side shrinks, so a second solve bounds
  /// it. It does no harm in rounding noise, or in a derivative that has died away.
  std::vector<double> unscaled(const Lane &lane, const double *right) const {
    constexpr double Shrunk = 1 << 10, Accuracy = 1e-6, Negligible = 1e-10;
    std::vector<double> solution = run({right, right + n}), error = scaled(right, Shrunk);
    double given = largestOf({right, n});
    std::ranges::transform(error, solution, error.begin(), std::minus());
    std::ranges::replace_if(error, isNaN, 0);
    if (given == 0)
      std::ranges::replace_if(solution, isNaN, 0);
    Solves &solves = request().extension<Solves>();
    std::lock_guard lock(solves.mutex);
    auto &[mostGiven, mostFound] = solves.largest[{function, &lane}];
    double found = largestOf(solution);
    mostGiven = std::max(mostGiven, given);
    mostFound = std::max(mostFound, found);
    if (largestOf(error) > Accuracy * mostFound || (found == 0 && given > Negligible * mostGiven))
      fail("ebb_linear_solve: the solver is not accurate for a derivative's right side of size "
           "%.1e, which ebb cannot scale without knowing the ranks that share the system. Make "
           "its tolerance relative to the right side.",
           given);
    return solution;
  }
};

/// Makes the ranks that a solver has talked to agree on what they are to each other.
Coupling *couple(Listener &listener) {
  listener.stop();
  listener.joinOutsiders("ebb_linear_solve");
  if (!listener.heardCollectives())
    return listener.heardOutsiders() ? &unknown : nullptr;
  if (context().concurrent) {
    listener.joinCollectives();
    return &unknown;
  }
  std::unique_ptr<LoopPeers> peers = network().watchLoop();
  peers->stepBegins(0, /*firstRun=*/true);
  listener.joinCollectives();
  peers->stepEnds(0, /*firstRun=*/true);
  peers->firstRunEnded(1);
  uint64_t outsiders = listener.heardOutsiders();
  peers->takeMaxima({&outsiders, 1});
  return outsiders ? &unknown : new Coupling{std::move(peers)};
}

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

Coupling *__ebb_solve_values(ebb_operator *solve, void *context, const double *entries,
                             size_t entryCount, const double *b, double *x, size_t n) {
  willRead(entries, entryCount * sizeof *entries);
  willRead(b, n * sizeof *b);
  willWrite(x, n * sizeof *x);
  bool inCompany = othersMayWait();
  std::unique_ptr<Listener> listener = inCompany && Listener::start ? Listener::start() : nullptr;
  solve(context, entries, b, x);
  noteOverwritten(x, n * sizeof *x);
  return listener ? couple(*listener) : inCompany ? &unknown : nullptr;
}

int __ebb_derivative_order() { return request().secondOrder() ? 2 : 1; }

void __ebb_solve_derivatives(Coupling *coupling, int last, ebb_operator *solve,
                             ebb_operator *solveTransposed, void *context, const double *entries,
                             size_t entryCount, const double *b, const double *residual, double *x,
                             size_t n) {
  bool agrees = coupling && coupling->peers;
  if (agrees && last && sweep() == Sweep::Taping)
    request().extension<Solves>().couplings.emplace_back(coupling);
  std::unique_ptr<Coupling> spent(agrees && last && sweep() != Sweep::Taping ? coupling : nullptr);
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
  Solver transposed{coupling,
                    solveTransposed,
                    context,
                    entryCount ? tapeCopy(entries, entryCount) : entries,
                    agrees ? tapeCopy(b, n) : nullptr,
                    n};
  onReverse([=] {
    for (const Lane &lane : mirror().lanes)
      addAdjoints(lane.plane(sizeof *x), residual, transposed(lane, x).data(), n * sizeof *x);
  });
}
