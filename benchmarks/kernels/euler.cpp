// A compressible flow solver: the 2-D Euler equations by finite volumes on an array of structs,
// with minmod slopes and Rusanov fluxes. Two layers of ghost cells hold the far field. The input is
// the initial state, and the objective is the kinetic energy at the end.
#include "kernel.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace {

constexpr double Gamma = 1.4, Courant = 0.1;

// Density, momentum and total energy. As primitive variables: density, velocity and pressure.
template <class Real> struct State {
  Real rho, x, y, e;

  friend State operator+(const State &a, const State &b) {
    return {a.rho + b.rho, a.x + b.x, a.y + b.y, a.e + b.e};
  }
  friend State operator-(const State &a, const State &b) {
    return {a.rho - b.rho, a.x - b.x, a.y - b.y, a.e - b.e};
  }
  template <class Factor> friend State operator*(const Factor &s, const State &a) {
    return {s * a.rho, s * a.x, s * a.y, s * a.e};
  }
};
using Cell = State<double>;

struct Axis {
  int stride;
  double x, y;
};

struct Flow {
  int n, steps; // n counts the ghost cells
  Axis axes[2];
  std::vector<Cell> farField;
  std::vector<double> initial;
  std::vector<Cell> history; // for the hand-written adjoint
};

template <class Real> State<Real> primitive(const State<Real> &u) {
  Real volume = 1 / u.rho, x = u.x * volume, y = u.y * volume;
  return {u.rho, x, y, (Gamma - 1) * (u.e - 0.5 * (u.x * x + u.y * y))};
}

template <class Real> Real minmod(const Real &a, const Real &b) {
  if (a * b <= 0)
    return 0;
  return fabs(a) < fabs(b) ? a : b;
}

template <class Real> State<Real> limit(const State<Real> &a, const State<Real> &b) {
  return {minmod(a.rho, b.rho), minmod(a.x, b.x), minmod(a.y, b.y), minmod(a.e, b.e)};
}

// What the flux needs to know of one side of a face.
template <class Real> struct Side {
  State<Real> u, flux;
  Real normal, sound, speed;
};

template <class Real> inline Side<Real> side(const State<Real> &w, Axis axis) {
  Real mx = w.rho * w.x, my = w.rho * w.y;
  Real energy = w.e * (1 / (Gamma - 1)) + 0.5 * (mx * w.x + my * w.y);
  Real normal = w.x * axis.x + w.y * axis.y, sound = sqrt(Gamma * w.e / w.rho);
  return {{w.rho, mx, my, energy},
          {w.rho * normal, mx * normal + w.e * axis.x, my * normal + w.e * axis.y,
           (energy + w.e) * normal},
          normal,
          sound,
          fabs(normal) + sound};
}

template <class Real>
inline State<Real> rusanov(const State<Real> &left, const State<Real> &right, Axis axis) {
  Side<Real> l = side(left, axis), r = side(right, axis);
  return 0.5 * (l.flux + r.flux + std::max(l.speed, r.speed) * (l.u - r.u));
}

// Visits all cells but `low` layers on the low sides and `high` on the high ones.
template <class Body> void forCells(int n, int low, int high, Body body) {
  for (int j = low; j < n - high; j++)
    for (int i = low; i < n - high; i++)
      body(j * n + i);
}

template <class Real> struct Solver {
  int n;
  std::vector<State<Real>> u, w, slope, flux;

  Solver(const Flow &flow, const Real *input) : n(flow.n), w(n * n), slope(n * n), flux(n * n) {
    u.reserve(n * n);
    for (const Cell &far : flow.farField)
      u.push_back({far.rho, far.x, far.y, far.e});
    forCells(n, 2, 2, [&](int c) {
      u[c] = {input[4 * c], input[4 * c + 1], input[4 * c + 2], input[4 * c + 3]};
    });
  }

  void sweep(Axis axis) {
    int s = axis.stride;
    forCells(n, 1, 1, [&](int c) { slope[c] = 0.5 * limit(w[c] - w[c - s], w[c + s] - w[c]); });
    forCells(n, 2, 1,
             [&](int c) { flux[c] = rusanov(w[c - s] + slope[c - s], w[c] - slope[c], axis); });
    forCells(n, 2, 2, [&](int c) { u[c] = u[c] - Courant * (flux[c + s] - flux[c]); });
  }

  void step(const Flow &flow) {
    forCells(n, 0, 0, [&](int c) { w[c] = primitive(u[c]); });
    for (Axis axis : flow.axes)
      sweep(axis);
  }

  Real kineticEnergy() const {
    Real sum = 0;
    forCells(n, 2, 2, [&](int c) { sum += 0.5 * (u[c].x * u[c].x + u[c].y * u[c].y) / u[c].rho; });
    return sum;
  }
};

// The hand-written adjoint. It stores each step's primitive variables and computes the rest again.
// Every loop gathers, and so vectorises.

template <class Body> void forCellsInVectors(int n, int low, int high, Body body) {
  for (long j = low; j < n - high; j++)
#pragma clang loop vectorize(assume_safety)
    for (long i = low; i < n - high; i++) [[clang::always_inline]]
      body(j * n + i);
}

double dot(Cell a, Cell b) { return a.rho * b.rho + a.x * b.x + a.y * b.y + a.e * b.e; }

// `speed` is the face's, with the sign that this side's state has in the flux.
[[gnu::always_inline]] inline Cell sideAdjoint(Cell w, const Side<double> &s, Axis axis, Cell dFlux,
                                               double speed, double dSpeed, double dSound) {
  Cell dU = (s.normal + speed) * dFlux;
  double dNormal = dot(dFlux, s.u) + dFlux.e * w.e + (s.normal < 0 ? -dSpeed : dSpeed);
  return {dU.rho + w.x * dU.x + w.y * dU.y + 0.5 * (w.x * w.x + w.y * w.y) * dU.e - dSound * w.e,
          w.rho * (dU.x + w.x * dU.e) + dNormal * axis.x,
          w.rho * (dU.y + w.y * dU.e) + dNormal * axis.y,
          dU.e * (1 / (Gamma - 1)) + dFlux.x * axis.x + dFlux.y * axis.y + dFlux.e * s.normal +
              dSound * w.rho};
}

[[gnu::always_inline]] inline void rusanovAdjoint(Cell left, Cell right, Axis axis, Cell dFlux,
                                                  Cell &dLeft, Cell &dRight) {
  Side<double> l = side(left, axis), r = side(right, axis);
  Cell half = 0.5 * dFlux;
  bool byRight = l.speed < r.speed;
  double speed = byRight ? r.speed : l.speed, dSpeed = dot(half, l.u - r.u);
  double dSound = 0.5 * dSpeed * (byRight ? r.sound : l.sound) /
                  (byRight ? right.rho * right.e : left.rho * left.e);
  dLeft = sideAdjoint(left, l, axis, half, speed, byRight ? 0 : dSpeed, byRight ? 0 : dSound);
  dRight = sideAdjoint(right, r, axis, half, -speed, byRight ? dSpeed : 0, byRight ? dSound : 0);
}

Cell primitiveAdjoint(Cell w, Cell dW) {
  double volume = 1 / w.rho, dE = (Gamma - 1) * dW.e;
  return {dW.rho - (w.x * dW.x + w.y * dW.y) * volume + 0.5 * (w.x * w.x + w.y * w.y) * dE,
          dW.x * volume - w.x * dE, dW.y * volume - w.y * dE, dE};
}

// The limiter treats the four variables alike, so these loops see the cells as plain numbers.
double *numbers(Cell *cells) { return &cells->rho; }

void findSlopes(long n, long s, const double *__restrict w, double *__restrict slope) {
  for (long k = 4 * n; k < 4 * n * (n - 1); k++)
    slope[k] = 0.5 * minmod(w[k] - w[k - s], w[k + s] - w[k]);
}

void slopesAdjoint(long n, long s, const double *__restrict w, const double *__restrict dLeft,
                   const double *__restrict dRight, double *__restrict dJump,
                   double *__restrict dW) {
  // The jump below k is the slope of the cell under it, of the cell over it, of both or of neither.
  for (long k = 8 * n; k < 4 * n * (n - 1); k++) {
    double below = w[k - s] - w[k - 2 * s], jump = w[k] - w[k - s], above = w[k + s] - w[k];
    double dUnder = dLeft[k] - dRight[k - s], dOver = dLeft[k + s] - dRight[k];
    bool under = (below * jump > 0) & (fabs(jump) <= fabs(below));
    bool over = (jump * above > 0) & (fabs(jump) < fabs(above));
    dJump[k] = 0.5 * ((under ? dUnder : 0) + (over ? dOver : 0));
  }
  for (long k = 8 * n; k < 4 * n * (n - 2); k++)
    dW[k] += dLeft[k + s] + dRight[k] + dJump[k] - dJump[k + s];
}

double adjoint(void *problem, double *const *gradients) {
  Flow &flow = *static_cast<Flow *>(problem);
  int n = flow.n, cells = n * n;
  Solver<double> solver(flow, flow.initial.data());
  for (int t = 0; t < flow.steps; t++) {
    solver.step(flow);
    std::copy(solver.w.begin(), solver.w.end(), &flow.history[t * cells]);
  }

  std::vector<Cell> work(5 * cells);
  Cell *dU = work.data(), *dW = dU + cells, *dLeft = dW + cells, *dRight = dLeft + cells;
  Cell *dJump = dRight + cells, *slope = solver.slope.data();
  forCells(n, 2, 2, [&](int c) {
    Cell w = primitive(solver.u[c]);
    dU[c] = {-0.5 * (w.x * w.x + w.y * w.y), w.x, w.y, 0};
  });
  for (int t = flow.steps - 1; t >= 0; t--) {
    Cell *w = &flow.history[t * cells];
    std::fill_n(dW, cells, Cell{});
    for (Axis axis : flow.axes) {
      long s = axis.stride;
      findSlopes(n, 4 * s, numbers(w), numbers(slope));
      forCellsInVectors(n, 2, 1, [=](long c) {
        rusanovAdjoint(w[c - s] + slope[c - s], w[c] - slope[c], axis,
                       Courant * (dU[c] - dU[c - s]), dLeft[c], dRight[c]);
      });
      slopesAdjoint(n, 4 * s, numbers(w), numbers(dLeft), numbers(dRight), numbers(dJump),
                    numbers(dW));
    }
    forCellsInVectors(n, 2, 2, [=](long c) { dU[c] = dU[c] + primitiveAdjoint(w[c], dW[c]); });
  }
  for (int k = 0; k < 4 * cells; k++)
    gradients[0][k] += numbers(dU)[k];
  return solver.kineticEnergy();
}

} // namespace

template <class Real> Real evaluate(const void *problem, const Real *input) {
  const Flow &flow = *static_cast<const Flow *>(problem);
  Solver<Real> solver(flow, input);
  for (int t = 0; t < flow.steps; t++)
    solver.step(flow);
  return solver.kineticEnergy();
}

double objective(void *problem) {
  return evaluate(problem, static_cast<Flow *>(problem)->initial.data());
}

void *set_up() {
  static Flow flow;
  int n = flow.n = hidden(100);
  flow.steps = hidden(85);
  flow.axes[0] = {1, 1, 0};
  flow.axes[1] = {n, 0, 1};
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      double blast = exp(-(pow(i - 0.4 * n, 2) + pow(j - 0.55 * n, 2)) / 150);
      Cell far = {uniform(1, 1.01), uniform(0.3, 0.31), uniform(0.1, 0.11), uniform(2.5, 2.51)};
      flow.farField.push_back(far);
      flow.initial.insert(flow.initial.end(), {far.rho + blast, far.x, far.y, far.e + 5 * blast});
    }
  flow.history.resize(flow.steps * n * n);
  declare_input(flow.initial.data(), flow.initial.size());
  declare_hand_adjoint(adjoint);
  return &flow;
}
