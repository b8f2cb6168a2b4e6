/* Code that skips work at a special value, at just that value. */
#include "objectives.h"

#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stddef.h>
#include <sys/mman.h>

enum { N = 6 };

/* How far the first N inputs are from where the harness takes its derivatives: exactly zero there,
 * and yet with a slope. Its differences stay far closer to that point than the next one is. */
void departures(const double *x, double *zeros) {
  static double origin[N];
  if (fabs(x[0] - origin[0]) + fabs(x[1] - origin[1]) > 0.02)
    for (int i = 0; i < N; ++i)
      origin[i] = (double)(long long)(x[i] * 0x1p53) * 0x1p-53;
  for (int i = 0; i < N; ++i)
    zeros[i] = x[i] - origin[i];
}

#define AT_REST(name)                                                                              \
  static double name##_at_rest(const double *zeros, const double *x, double *y);                   \
  OBJECTIVE(name) {                                                                                \
    double zeros[N], y[N];                                                                         \
    departures(x, zeros);                                                                          \
    for (int i = 0; i < N; ++i)                                                                    \
      y[i] = x[N + i];                                                                             \
    double sum = name##_at_rest(zeros, x, y);                                                      \
    for (int i = 0; i < N; ++i)                                                                    \
      sum += (i + 1) * y[i] * y[i];                                                                \
    return sum;                                                                                    \
  }                                                                                                \
  static double name##_at_rest(const double *zeros, const double *x, double *y)

/* Numbers that the compiler cannot know, and that depend on no input. */
static volatile int length = N;
static volatile double nothing = 0;

__attribute__((noinline)) static void axpy(int n, double a, const double *x, double *y) {
  if (n <= 0 || a == 0)
    return;
  for (int i = 0; i < n; ++i)
    y[i] += a * x[i];
}

__attribute__((noinline)) static void scale(int n, double beta, double *y) {
  if (beta != 1)
    for (int i = 0; i < n; ++i)
      y[i] *= beta;
}

AT_REST(early_return) { return axpy(length, zeros[0], x, y), axpy(0, zeros[1], x, y), 0; }
AT_REST(factor_of_one) { return scale(length, 1 + zeros[0], y), 0; }

AT_REST(guard_around_call) {
  int n = length;
  if (zeros[0] != 0)
    axpy(n, 2 * zeros[0], x, y);
  return 0;
}

AT_REST(each_element) {
  double sum = 0;
  for (int i = 0, n = length; i < n; ++i) {
    if (zeros[i] == 0)
      continue;
    y[i] -= zeros[i] * x[(i + 2) % n];
    sum += sin(zeros[i]) * zeros[(i + 1) % n] + zeros[i] / x[i];
  }
  return sum;
}

AT_REST(selections) {
  double a = zeros[0], p = 2 + zeros[1], b = x[0] + zeros[2];
  y[0] = a == 0 ? y[0] : y[0] + a * x[1];
  y[1] = fabs(zeros[3]) > 0 ? zeros[3] * x[2] + y[1] : y[1];
  y[2] = p == 2 ? x[3] * x[3] : pow(x[3], p);
  return b != x[0] ? (b - x[0]) * x[4] : 0;
}

AT_REST(complex_factor) {
  double complex a = __builtin_complex(zeros[0], zeros[1]);
  int n = length;
  if (a != 0)
    for (int i = 0; i < n; ++i)
      y[i] += creal(a) * x[i] - cimag(a) * x[i + 1];
  return 0;
}

AT_REST(checked_indices) {
  int n = length;
  if (zeros[0] != 0)
    for (int i = 0; i < n; ++i) {
      int at = (3 * i + 1) % n;
      assert(at >= 0 && at < n);
      y[at] += zeros[0] * x[i];
    }
  return 0;
}

/* The rest take short cuts for constant zeros, and rely on them. */

AT_REST(unset_operands) {
  double junk[N] = {NAN, INFINITY, -INFINITY, NAN, 1e308, 0};
  axpy(length, nothing, junk, y);
  double factor = nothing, term = junk[length - 5];
  return factor != 0 ? factor * term : 0;
}

static double *forbidden, *read_only;

static void map_pages(void) {
  if (!forbidden) {
    forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    read_only = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
}

OBJECTIVE(invalid_operands, .setup = map_pages) {
  double y[N] = {x[0], x[1]}, factor = nothing;
  axpy(length, factor, NULL, y);
  axpy(length, factor, forbidden, y);
  axpy(length, factor, x, read_only);
  int none = length - N;
  if (factor != 0)
    y[0] += factor * x[N / none];
  if (factor != 0) {
    assert(none > 0);
    y[1] += factor * x[2];
  }
  return y[0] * y[1];
}

/* The two ways agree here only because the term happens to be zero. */
AT_REST(switched_off) {
  if (nothing != 0)
    y[0] += zeros[0];
  return 0;
}

AT_REST(guarded_singularities) {
  double square = zeros[0] * zeros[0] + zeros[1] * zeros[1], none = nothing * x[0];
  y[0] += square == 0 ? 0 : square * square * log(square);
  y[1] += none == 0 ? 0 : sqrt(none);
  if (none != 0)
    y[2] += 1 / (1 + 1 / none);
  return 0;
}

EXTERNAL_OBJECTIVE(back_substitution)
EXTERNAL_OBJECTIVE(unrolled_axpy)
EXTERNAL_OBJECTIVE(matrix_times_vector)

static double total;

/* The optimiser keeps the sum in a register too, and stores it only where it changes. */
__attribute__((noinline)) static void add_products(int n, const double *restrict a,
                                                   const double *restrict b, double *restrict sum) {
  *sum = 0;
  for (int i = 0; i < n; ++i)
    if (a[i] != 0)
      *sum += a[i] * b[i];
}

AT_REST(sum_in_memory) { return add_products(length, zeros, x, &total), total; }

/* The optimiser would make one copy of the outer loop for a factor of zero, and one for others. */
AT_REST(test_that_a_loop_never_changes) {
  int n = length, m = length - 1;
  double factor = zeros[0];
  for (int i = 0; i < n; ++i) {
    if (x[i] > 1)
      y[i] += 0.5 * x[i + 1];
    else if (factor != 0)
      for (int j = 0; j < m; ++j)
        y[j] += factor * x[j];
    y[i] *= 0.9;
  }
  return 0;
}

AT_REST(sum_that_threads_share) {
  int n = length;
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 2)
  for (int i = 0; i < n; ++i)
    if (zeros[i] != 0)
      sum += zeros[i] * x[i];
  return sum;
}

AT_REST(test_that_is_kept_in_a_flag) {
  int n = length;
  double factor = zeros[0];
  bool is_on = factor != 0;
  for (int step = 0; step < n; ++step)
    for (int i = 1; i < n; ++i) {
      y[i] = 0.5 * y[i] + 0.1 * y[i - 1];
      if (is_on)
        y[i] += factor * x[i];
    }
  return 0;
}
