// The physics of a weather model. In each column, vapour above saturation rains out, and heat mixes
// by an implicit step with a tridiagonal solve. A wind carries vapour from column to column. The
// input is the initial temperature, and the objective is the final one's distance from a target.
#include "kernel.h"

#include <cmath>
#include <vector>

namespace {

constexpr int MaxLevels = 64;
constexpr double Wind = 0.2, RainRate = 0.3, RainPower = 1.2, LatentHeat = 2500;
constexpr double Mixing = 0.4, MixingPower = -0.3, Lapse = 1, Target = 270;
constexpr double TetensA = 17.27, TetensB = 35.85, Freezing = 273.15;

// What the hand-written adjoint stores for each level and step.
struct Record {
  double rainByHeat, rainByVapour, mixing, inversePivot, byJump;
};

struct Atmosphere {
  int columns, levels, steps;
  std::vector<double> pressure, temperature, vapour;
  std::vector<Record> records;
};

template <class Real> Real saturation(const Real &t, double pressure) {
  return 380 / pressure * exp(TetensA * (t - Freezing) / (t - TetensB));
}

template <class Real> void rainOut(const Atmosphere &air, Real *t, Real *q) {
  for (int k = 0; k < air.levels; k++) {
    Real excess = q[k] - saturation(t[k], air.pressure[k]);
    if (excess > 0) {
      Real rain = RainRate * pow(excess, RainPower);
      q[k] -= rain;
      t[k] += LatentHeat * rain;
    }
  }
}

// Solves in place. mixing[k] couples level k with the one under it, and is zero at both ends.
template <class Real> void solve(int n, const Real *mixing, Real *inversePivot, Real *x) {
  inversePivot[0] = 1 / (1 + mixing[1]);
  x[0] *= inversePivot[0];
  for (int k = 1; k < n; k++) {
    inversePivot[k] =
        1 / (1 + mixing[k] + mixing[k + 1] - mixing[k] * mixing[k] * inversePivot[k - 1]);
    x[k] = (x[k] + mixing[k] * x[k - 1]) * inversePivot[k];
  }
  for (int k = n - 2; k >= 0; k--)
    x[k] += mixing[k + 1] * inversePivot[k] * x[k + 1];
}

template <class Real> void mix(int n, Real *t) {
  Real mixing[MaxLevels + 1], inversePivot[MaxLevels];
  mixing[0] = mixing[n] = 0;
  for (int k = 1; k < n; k++) {
    Real jump = t[k] - t[k - 1] + Lapse;
    mixing[k] = Mixing * pow(1 + jump * jump, MixingPower);
  }
  solve(n, mixing, inversePivot, t);
}

template <class Real> void advect(int levels, std::vector<Real> &q) {
  for (int i = static_cast<int>(q.size()) - 1; i >= levels; i--)
    q[i] += Wind * (q[i - levels] - q[i]);
}

template <class Real> Real misfit(const std::vector<Real> &temperatures) {
  Real sum = 0;
  for (const Real &t : temperatures)
    sum += (t - Target) * (t - Target);
  return sum / 2;
}

// The hand-written adjoint. It stores partial derivatives and the matrix's factors, so that its
// reverse sweep neither calls libm nor divides.

void recordColumn(const Atmosphere &air, double *t, double *q, Record *records) {
  int n = air.levels;
  for (int k = 0; k < n; k++) {
    double saturated = saturation(t[k], air.pressure[k]), excess = q[k] - saturated;
    records[k].rainByHeat = records[k].rainByVapour = 0;
    if (excess > 0) {
      double rain = RainRate * pow(excess, RainPower), slope = RainPower * rain / excess;
      records[k].rainByVapour = slope;
      records[k].rainByHeat = -slope * saturated * (TetensA * (Freezing - TetensB)) /
                              ((t[k] - TetensB) * (t[k] - TetensB));
      q[k] -= rain;
      t[k] += LatentHeat * rain;
    }
  }
  double mixing[MaxLevels + 1], inversePivot[MaxLevels], slope[MaxLevels];
  mixing[0] = mixing[n] = 0;
  for (int k = 1; k < n; k++) {
    double jump = t[k] - t[k - 1] + Lapse, base = 1 + jump * jump;
    mixing[k] = Mixing * pow(base, MixingPower);
    slope[k] = 2 * MixingPower * mixing[k] * jump / base;
  }
  solve(n, mixing, inversePivot, t);
  for (int k = 0; k < n; k++) {
    records[k].mixing = mixing[k];
    records[k].inversePivot = inversePivot[k];
    records[k].byJump = k > 0 ? (t[k - 1] - t[k]) * slope[k] : 0;
  }
}

void columnAdjoint(int n, const Record *__restrict r, double *__restrict dT,
                   double *__restrict dQ) {
  double y[MaxLevels], dJump[MaxLevels + 1];
  y[0] = dT[0] * r[0].inversePivot;
  for (int k = 1; k < n; k++)
    y[k] = dT[k] * r[k].inversePivot + r[k].mixing * r[k].inversePivot * y[k - 1];
  dJump[0] = dJump[n] = 0;
  for (int k = n - 1; k > 0; k--) {
    y[k - 1] += r[k].mixing * r[k - 1].inversePivot * y[k];
    dJump[k] = r[k].byJump * (y[k] - y[k - 1]);
  }
  for (int k = 0; k < n; k++) {
    double dHeat = y[k] + dJump[k] - dJump[k + 1], dRain = LatentHeat * dHeat - dQ[k];
    dT[k] = dHeat + r[k].rainByHeat * dRain;
    dQ[k] += r[k].rainByVapour * dRain;
  }
}

double adjoint(void *problem, double *const *gradients) {
  Atmosphere &air = *static_cast<Atmosphere *>(problem);
  int n = air.levels, size = air.columns * n;
  std::vector<double> t = air.temperature, q = air.vapour;
  for (int step = 0; step < air.steps; step++) {
    advect(n, q);
    for (int i = 0; i < size; i += n)
      recordColumn(air, &t[i], &q[i], &air.records[step * size + i]);
  }

  std::vector<double> dT(size), dQ(size + n);
  for (int i = 0; i < size; i++)
    dT[i] = t[i] - Target;
  for (int step = air.steps - 1; step >= 0; step--) {
    for (int i = 0; i < size; i += n)
      columnAdjoint(n, &air.records[step * size + i], &dT[i], &dQ[i]);
    for (int i = 0; i < size; i++)
      dQ[i] += Wind * (dQ[i + n] - (i < n ? 0 : dQ[i]));
  }
  for (int i = 0; i < size; i++)
    gradients[0][i] += dT[i];
  return misfit(t);
}

} // namespace

template <class Real> Real evaluate(const void *problem, const Real *input) {
  const Atmosphere &air = *static_cast<const Atmosphere *>(problem);
  int size = air.columns * air.levels;
  std::vector<Real> t(input, input + size), q(air.vapour.begin(), air.vapour.end());
  for (int step = 0; step < air.steps; step++) {
    advect(air.levels, q);
    for (int i = 0; i < size; i += air.levels) {
      rainOut(air, &t[i], &q[i]);
      mix(air.levels, &t[i]);
    }
  }
  return misfit(t);
}

double objective(void *problem) {
  return evaluate(problem, static_cast<Atmosphere *>(problem)->temperature.data());
}

void *set_up() {
  static Atmosphere air;
  air.columns = hidden(600);
  air.levels = hidden(48);
  air.steps = hidden(16);
  for (int k = 0; k < air.levels; k++)
    air.pressure.push_back(1e5 * exp(-0.02 * k));
  for (int column = 0; column < air.columns; column++)
    for (int k = 0; k < air.levels; k++) {
      double t = 295 - Lapse * k + uniform(-1, 1);
      air.temperature.push_back(t);
      air.vapour.push_back(uniform(0.8, 1.2) * saturation(t, air.pressure[k]));
    }
  air.records.resize(air.steps * air.temperature.size());
  declare_input(air.temperature.data(), air.temperature.size());
  declare_hand_adjoint(adjoint);
  return &air;
}
