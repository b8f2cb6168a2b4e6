/* The slope of a function of one number, by each kind of request. */
#ifndef EBB_TESTS_FAULTS_EVERY_MODE_H
#define EBB_TESTS_FAULTS_EVERY_MODE_H

#include <ebb/ebb.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum Mode { GRADIENT, DIRECTIONAL, RECORDING, REVERSE_LANES, FORWARD_LANES, HESSIAN, MODES };

/* The program defines this. Its context is the address of the input. */
static double objective(void *input);

static void expect(int holds, const char *what) {
  if (holds)
    return;
  printf("wrong: %s\n", what);
  exit(2);
}

static int near(double got, double wanted) { return fabs(got - wanted) <= 1e-10 * fabs(wanted); }

/* Checks the slope at x, or for a Hessian product the curvature. */
static void expect_derivative(int mode, double x, double slope, double curvature) {
  const double weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  double dx[8] = {0}, got[8] = {0};
  ebb_var input = ebb_wrt(&x, dx, 1), result = ebb_wrt(&x, got, 1);
  for (int lane = 0; lane < 8; ++lane)
    dx[lane] = weights[lane];
  if (mode == GRADIENT) {
    ebb_gradient(objective, &x, &result, 1);
  } else if (mode == DIRECTIONAL) {
    ebb_directional(objective, &x, &input, 1, got);
  } else if (mode == RECORDING) {
    ebb_recording *recording = ebb_record(objective, &x, &result, 1, NULL);
    ebb_pull_back(recording, 1);
    ebb_release(recording);
  } else if (mode == REVERSE_LANES) {
    ebb_gradients(8, objective, &x, &result, 1, weights);
  } else if (mode == FORWARD_LANES) {
    ebb_directionals(8, objective, &x, &input, 1, got);
  } else {
    ebb_hessian_vector(objective, &x, &input, 1, &result);
  }
  for (int lane = 0; lane < (mode == REVERSE_LANES || mode == FORWARD_LANES ? 8 : 1); ++lane)
    expect(near(got[lane], weights[lane] * (mode == HESSIAN ? curvature : slope)), "a derivative");
}

#endif
