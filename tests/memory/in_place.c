/* Nests that read one row of an array and write another. No test can show the ranges of such a nest
 * to be apart, so the loops within it get the fast versions. */
#include "checks.h"

#include <math.h>

enum { COLUMNS = 64, LEVELS = 9, POINTS = COLUMNS * SIZE };
static volatile int size = SIZE, columns = COLUMNS, levels = LEVELS;
static double x[SIZE], dx[SIZE];

static void differentiate(double (*objective)(void *)) {
  start_inputs(x, dx);
  ebb_var inputs[] = {ebb_wrt(x, dx, SIZE)};
  ebb_gradient(objective, NULL, inputs, 1);
}

enum { ORDER = 5 * SIZE };
static double matrix[ORDER * ORDER];

/* Each input scales five rows of a constant matrix. */
static double log_determinant(void *context) {
  long n = 5L * size;
  for (long j = 0; j < n; ++j)
    for (long i = 0; i < n; ++i)
      matrix[j * n + i] = x[i % SIZE] * (i == j ? 9 : 1.0 / (1 + (i - j) * (i - j)));
  double sum = 0;
  for (long k = 0; k < n; ++k) {
    for (long i = k + 1; i < n; ++i)
      matrix[k * n + i] /= matrix[k * n + k];
    for (long j = k + 1; j < n; ++j)
      for (long i = k + 1; i < n; ++i)
        matrix[j * n + i] -= matrix[k * n + i] * matrix[j * n + k];
    sum += log(matrix[k * n + k]);
  }
  return sum;
}

/* Taping its loads would take 130 times the room of the matrix. */
CHECK(elimination_tapes_with_the_square) {
  differentiate(log_determinant);
  return is_power(dx, 5, -1) && taped_at_most(20 * sizeof matrix);
}

static double layers[LEVELS * POINTS], factors[POINTS];

static double product_of_layers(void *context) {
  long n = size, m = columns, top = levels - 1;
  for (long p = 0; p < n * m; ++p)
    factors[p] = x[p % SIZE], layers[p] = 1;
  for (long k = 1; k <= top; ++k)
    for (long j = 0; j < m; ++j)
      for (long i = 0; i < n; ++i)
        layers[(k * m + j) * n + i] = layers[((k - 1) * m + j) * n + i] * factors[j * n + i];
  double sum = 0;
  for (long p = 0; p < n * m; ++p)
    sum += layers[top * n * m + p];
  return sum;
}

CHECK(recurrence_over_layers_copies_its_factors_once) {
  differentiate(product_of_layers);
  return is_power(dx, COLUMNS * (LEVELS - 1), LEVELS - 2) && taped_at_most(3 * sizeof layers / 2);
}
