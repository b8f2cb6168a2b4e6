// Fixed points whose first guess has converged already, so that they end within a few iterations.
#include "objectives.h"

#include <cmath>
#include <vector>

namespace {

using Vector = std::vector<double>;
constexpr int N = INPUTS;

double target(const double *u, const double *x, int i) {
  return 0.45 * u[(i + 1) % N] + 0.3 * std::sin(u[i]) + 0.1 * x[i] * x[i];
}

/// Returns the largest change.
double relax(double *next, const double *u, const double *x) {
  double change = 0;
  for (int i = 0; i < N; ++i) {
    const double value = target(u, x, i);
    change = std::fmax(change, std::fabs(value - u[i]));
    next[i] = value;
  }
  return change;
}

/// An integer has no derivative.
double frozen(double value) {
  return static_cast<double>(static_cast<long long>(value * 0x1p52)) * 0x1p-52;
}

[[gnu::noinline]] Vector solution(const double *x) {
  Vector u(N);
  for (int count = 0; count < 130; ++count)
    relax(u.data(), u.data(), x);
  for (double &value : u)
    value = frozen(value);
  return u;
}

double weigh(const double *u, const double *x) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += u[i] * u[i] * x[N - 1 - i];
  return sum;
}

/// Adds up a solver's results for each least number of iterations from 1 to 6.
template <class Solver> double forShortRuns(Solver solve) {
  static volatile int most = 6;
  double sum = 0;
  for (int least = 1; least <= most; ++least)
    sum += solve(least);
  return sum;
}

} // namespace

OBJECTIVE(warm_and_swapped, .iterative = true) {
  return forShortRuns([&](int least) {
    Vector u = solution(x), next(N);
    for (double change = 1; least > 0 || change > 1e-12; --least) {
      ebb_fixed_point(1e-13);
      change = relax(next.data(), u.data(), x);
      u.swap(next);
    }
    return weigh(u.data(), x);
  });
}

OBJECTIVE(warm_by_index, .iterative = true) {
  return forShortRuns([&](int least) {
    Vector u = solution(x);
    u.resize(3 * u.size());
    auto buffer = [&](size_t count) { return &u[count % 3 * N]; };
    int count = 0;
    for (double change = 1; count < least || change > 1e-12; ++count) {
      ebb_fixed_point(1e-13);
      change = relax(buffer(count + 1), buffer(count), x);
    }
    return weigh(buffer(count), x);
  });
}

OBJECTIVE(warm_and_allocated_anew, .iterative = true) {
  return forShortRuns([&](int least) {
    Vector u = solution(x);
    for (double change = 1; least > 0 || change > 1e-12; --least) {
      ebb_fixed_point(1e-13);
      Vector next(N);
      change = relax(next.data(), u.data(), x);
      u = std::move(next);
    }
    return weigh(u.data(), x);
  });
}

/// The way out skips the update, and passes a destructor.
OBJECTIVE(warm_and_left_before_the_update, .iterative = true) {
  return forShortRuns([&](int least) {
    Vector u = solution(x);
    while (true) {
      ebb_fixed_point(1e-13);
      Vector next(N);
      if (relax(next.data(), u.data(), x) < 1e-12 && --least == 0)
        break;
      for (int i = 0; i < N; ++i)
        u[i] = next[i];
    }
    return weigh(u.data(), x);
  });
}

OBJECTIVE(warm_with_a_flag, .iterative = true) {
  double y = frozen(std::sqrt(x[0]));
  for (int done = 0; !done;) {
    ebb_fixed_point(1e-13);
    const double residual = x[0] - y * y;
    if (std::fabs(residual) < 1e-12)
      done = 1;
    else
      y += 0.1 * residual;
  }
  return y * x[1];
}

OBJECTIVE(warm_and_never_entered, .iterative = true) {
  Vector u = solution(x);
  for (int count = 0; count < 500 && std::fabs(target(u.data(), x, 0) - u[0]) > 1e-12; ++count) {
    ebb_fixed_point(1e-13);
    Vector half(N), next(N);
    relax(half.data(), u.data(), x);
    relax(next.data(), half.data(), x);
    u = std::move(next);
  }
  return weigh(u.data(), x);
}

OBJECTIVE(warm_with_a_lagged_coefficient, .iterative = true) {
  double y = frozen(std::sqrt(x[0])), lagged = 0;
  for (int count = 0; count < 20; ++count) {
    ebb_fixed_point(1e-13);
    if (count % 7 == 0)
      lagged = y * y;
    y += 0.02 * (2 * x[0] - lagged - y * y);
  }
  return y * x[1];
}

/// The units are far apart, and the loop also sums what the result does not use.
OBJECTIVE(warm_in_unlike_units, .iterative = true) {
  static double elapsed;
  double trace = 1e-12 * frozen(x[0]), pressure = 1e9 * frozen(x[1]), change;
  do {
    ebb_fixed_point(1e-13);
    change = 0.02 * (1e-12 * x[0] - trace);
    trace += change;
    pressure += 0.9 * (1e9 * x[1] - pressure);
    elapsed += pressure;
  } while (std::fabs(change) > 1e-24);
  return trace / 1e-12 * pressure / 1e9;
}

OBJECTIVE(warm_in_floats, .single = true, .iterative = true) {
  const auto wanted = static_cast<float>(x[0]);
  auto y = static_cast<float>(frozen(std::sqrt(x[0])));
  for (float change = 1; std::fabs(change) > 1e-6F;) {
    ebb_fixed_point(1e-7);
    change = 0.3F * (wanted - y * y);
    y += change;
  }
  return y;
}

/// Warm and cold, the last iterations skip the update and stay in the loop.
OBJECTIVE(skips_its_update, .iterative = true) {
  double sum = 0;
  for (double y : {frozen(std::sqrt(x[0])), 3.0}) {
    double history[20];
    for (double &residual : history) {
      ebb_fixed_point(1e-13);
      residual = y * y - x[0];
      if (std::fabs(residual) > 1e-12)
        y -= residual / (2 * y);
    }
    sum += y * x[1] + 1e-30 * frozen(history[19]);
  }
  return sum;
}

OBJECTIVE(skips_a_sweep_and_a_swap, .iterative = true) {
  return forShortRuns([&](int least) {
    Vector u = solution(x), next(N), scratch(N);
    for (int count = 0; count < least * least - least + 1; ++count) {
      ebb_fixed_point(1e-13);
      if (relax(scratch.data(), u.data(), x) > 1e-12) {
        relax(next.data(), u.data(), x);
        u.swap(next);
      }
    }
    return weigh(u.data(), x);
  });
}

OBJECTIVE(skips_single_cells, .iterative = true) {
  Vector u = solution(x);
  for (int count = 0; count < 30; ++count) {
    ebb_fixed_point(1e-13);
    for (int i = 0; i < N; ++i)
      if (const double residual = target(u.data(), x, i) - u[i]; std::fabs(residual) > 1e-12)
        u[i] += 0.9 * residual;
  }
  return weigh(u.data(), x);
}

/// Returns whether the state had converged already.
[[gnu::noinline]] static bool relaxIfNeeded(Vector &u, const double *x) {
  Vector scratch(u.size());
  if (relax(scratch.data(), u.data(), x) < 1e-12)
    return true;
  relax(u.data(), u.data(), x);
  return false;
}

OBJECTIVE(skips_in_a_callee, .iterative = true) {
  Vector u = solution(x), v = u;
  for (bool converged = false; !converged;) {
    ebb_fixed_point(1e-13);
    converged = relaxIfNeeded(u, x);
  }
  for (int count = 0; count < 30; ++count) {
    ebb_fixed_point(1e-13);
    relaxIfNeeded(v, x);
  }
  return weigh(u.data(), x) + weigh(v.data(), x);
}

/// These only look like tests of convergence.
OBJECTIVE(limited_and_damped, .iterative = true) {
  double y = 1, damping = 0.5;
  for (int count = 0; count < 150; ++count) {
    ebb_fixed_point(1e-13);
    double step = damping * (x[0] + 0.3 * std::sin(y) - y);
    if (std::fabs(step) > 0.1)
      step *= 0.1 / std::fabs(step);
    y += step;
    if (std::fabs(y) > 50)
      y *= 50 / std::fabs(y);
    if (std::fabs(step) > 10)
      damping *= 0.5;
  }
  return y;
}
