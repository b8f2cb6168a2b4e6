/* An SEIRS epidemic, integrated by the classical Runge-Kutta method: four numbers of state, and
 * many steps. The inputs are the rates, and the objective is the integral of the squared share of
 * the infectious. */
#include "kernel.h"

#include <string.h>

enum { S, E, I, R, STATES };
enum { CONTACT, ONSET, RECOVERY, WANING, RATES };
enum { STAGES = 4 };

static const double outbreak[STATES] = {0.99, 0, 0.01, 0};

typedef struct {
  int steps;
  double dt, rates[RATES];
  double (*stages)[STAGES][STATES]; /* of every step, for the hand-written adjoint */
} Epidemic;

static void derivative(const double *rates, const double *y, double *dy) {
  double infections = rates[CONTACT] * y[S] * y[I], onsets = rates[ONSET] * y[E];
  double recoveries = rates[RECOVERY] * y[I], losses = rates[WANING] * y[R];
  dy[S] = losses - infections;
  dy[E] = infections - onsets;
  dy[I] = onsets - recoveries;
  dy[R] = recoveries - losses;
}

static void advance(const double *y, double dt, const double *dy, double *result) {
  for (int i = 0; i < STATES; i++)
    result[i] = y[i] + dt * dy[i];
}

/* Leaves in `at` the states at which it took the derivative. */
static inline void step(const double *rates, double dt, double *y, double at[STAGES][STATES]) {
  double k1[STATES], k2[STATES], k3[STATES], k4[STATES];
  memcpy(at[0], y, sizeof at[0]);
  derivative(rates, at[0], k1);
  advance(y, dt / 2, k1, at[1]);
  derivative(rates, at[1], k2);
  advance(y, dt / 2, k2, at[2]);
  derivative(rates, at[2], k3);
  advance(y, dt, k3, at[3]);
  derivative(rates, at[3], k4);
  for (int i = 0; i < STATES; i++)
    y[i] += dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
}

double objective(void *problem) {
  const Epidemic *e = problem;
  double y[STATES], at[STAGES][STATES], burden = 0;
  memcpy(y, outbreak, sizeof y);
  for (int t = 0; t < e->steps; t++) {
    burden += e->dt * y[I] * y[I];
    step(e->rates, e->dt, y, at);
  }
  return burden;
}

/* The hand-written adjoint. */

static inline void derivative_adjoint(const double *rates, const double *y, const double *d_dy,
                                      double *d_y, double *d_rates) {
  double infections = d_dy[E] - d_dy[S], onsets = d_dy[I] - d_dy[E];
  double recoveries = d_dy[R] - d_dy[I], losses = d_dy[S] - d_dy[R];
  d_y[S] = rates[CONTACT] * y[I] * infections;
  d_y[E] = rates[ONSET] * onsets;
  d_y[I] = rates[CONTACT] * y[S] * infections + rates[RECOVERY] * recoveries;
  d_y[R] = rates[WANING] * losses;
  d_rates[CONTACT] += y[S] * y[I] * infections;
  d_rates[ONSET] += y[E] * onsets;
  d_rates[RECOVERY] += y[I] * recoveries;
  d_rates[WANING] += y[R] * losses;
}

static inline void step_adjoint(const double *rates, double dt, double at[STAGES][STATES],
                                double *d_y, double *d_rates) {
  double sixth[STATES], third[STATES], d_k[STATES], d_at[STAGES][STATES];
  for (int i = 0; i < STATES; i++) {
    sixth[i] = dt / 6 * d_y[i];
    third[i] = dt / 3 * d_y[i];
  }
  derivative_adjoint(rates, at[3], sixth, d_at[3], d_rates);
  advance(third, dt, d_at[3], d_k);
  derivative_adjoint(rates, at[2], d_k, d_at[2], d_rates);
  advance(third, dt / 2, d_at[2], d_k);
  derivative_adjoint(rates, at[1], d_k, d_at[1], d_rates);
  advance(sixth, dt / 2, d_at[1], d_k);
  derivative_adjoint(rates, at[0], d_k, d_at[0], d_rates);
  for (int i = 0; i < STATES; i++)
    d_y[i] = d_y[i] + d_at[3][i] + d_at[2][i] + d_at[1][i] + d_at[0][i];
}

static double adjoint(void *problem, double *const *gradients) {
  const Epidemic e = *(const Epidemic *)problem;
  double y[STATES], burden = 0;
  memcpy(y, outbreak, sizeof y);
  for (int t = 0; t < e.steps; t++) {
    burden += e.dt * y[I] * y[I];
    step(e.rates, e.dt, y, e.stages[t]);
  }

  double d_y[STATES] = {0}, d_rates[RATES] = {0};
  for (int t = e.steps - 1; t >= 0; t--) {
    step_adjoint(e.rates, e.dt, e.stages[t], d_y, d_rates);
    d_y[I] += 2 * e.dt * e.stages[t][0][I];
  }
  for (int i = 0; i < RATES; i++)
    gradients[0][i] += d_rates[i];
  return burden;
}

void *set_up(void) {
  Epidemic *e = allocate(1, sizeof *e);
  *e = (Epidemic){.steps = hidden(500000), .rates = {0.5, 0.2, 0.1, 0.01}};
  e->dt = 730.0 / e->steps;
  e->stages = allocate(e->steps, sizeof *e->stages);
  declare_input(e->rates, RATES);
  declare_hand_adjoint(adjoint);
  return e;
}
