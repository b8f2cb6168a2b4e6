/* Checks the requests of requests.mlir. */
#include "../harness/peak_memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double by_affine(const double *x, double *dx);
void pull_back(const double *a, double *da, double *y, double *dy);
void push_forward(const double *a, double *da, double *y, double *dy);
double by_rate(double *u, long schedule);

static void expect_near(double found, double due, double tolerance, const char *what) {
  if (fabs(found - due) <= tolerance * fabs(due))
    return;
  printf("wrong: %s is %.17g, and not %.17g\n", what, found, due);
  exit(1);
}

static void affine(void) {
  double x[4] = {1, 2, 3, 4}, dx[4] = {0};
  expect_near(by_affine(x, dx), 100 + 1000 * 36 * 354, 1e-14, "by k, and along the gradient");
  expect_near(dx[2], 54, 1e-14, "by x");
}

static void tensors(void) {
  const double a[4] = {0.1, 0.2, 0.3, 0.4}, corner = exp(0.2 * 0.3 + 0.4 * 0.4);
  double da[4] = {0}, y[4], dy[4] = {0, 0, 5, 1};
  pull_back(a, da, y, dy);
  expect_near(y[3], corner, 1e-14, "the result");
  expect_near(da[2], 5 + 0.2 * corner, 1e-14, "a pull-back");
  double direction[4] = {0, 0, 1, 0};
  push_forward(a, direction, y, dy);
  expect_near(dy[2], 1, 0, "a copied tangent");
  expect_near(dy[3], 0.2 * corner, 1e-14, "a computed tangent");
}

static double evolved(long schedule) {
  double u[2000] = {0};
  return by_rate(u, schedule);
}

/* The whole tape takes 150 MiB, so it comes last. */
static void checkpoints(void) {
  const double slopes[] = {evolved(1), evolved(2), evolved(3)};
  const long bounded = peak_bytes();
  const double taped = evolved(0);
  expect_near(taped, 1 / cosh(1), 1e-3, "the slope of the exact solution");
  for (int i = 0; i < 3; ++i)
    expect_near(slopes[i], taped, 1e-12, "a checkpointed slope");
  expect_near(bounded < peak_bytes() / 4, 1, 0, "whether checkpoints bound the memory");
}

int main(void) {
  count_in_small_pages();
  affine();
  tensors();
  checkpoints();
}
