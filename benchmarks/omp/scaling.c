/* How the primal and the gradient of four kinds of OpenMP code gain from more threads.
 * Usage: scaling KERNEL THREADS, which compares THREADS with one thread. */
#include <ebb/ebb.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { SIDE = 512, CELLS = SIDE * SIDE, STEPS = 20, REPEATS = 9 };

static double field[CELLS], gradient[CELLS], work[2][CELLS];

static double sum_of_squares(const double *u) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < CELLS; ++i)
    sum += u[i] * u[i];
  return sum;
}

static void diffuse(double *restrict next, const double *restrict u) {
#pragma omp parallel for
  for (int row = 1; row < SIDE - 1; ++row)
    for (int i = row * SIDE + 1; i < (row + 1) * SIDE - 1; ++i)
      next[i] =
          u[i] + 0.1 * sqrt(u[i]) * (u[i - 1] + u[i + 1] + u[i - SIDE] + u[i + SIDE] - 4 * u[i]);
}

static double stencil(void *context) {
  const double *u = context;
  for (int step = 0; step < STEPS; ++step) {
    diffuse(work[step % 2], u);
    u = work[step % 2];
  }
  return sum_of_squares(u);
}

/* Rows of growing length. */
static double dynamic(void *context) {
  const double *u = context;
#pragma omp parallel for schedule(dynamic, 4)
  for (int row = 0; row < 4 * SIDE; ++row) {
    double potential = 0;
    for (int j = 0; j < row; ++j)
      potential += exp(-u[row] * u[j]);
    work[0][row] = potential;
  }
  return sum_of_squares(work[0]);
}

static double reduction(void *context) {
  const double *u = context;
  double level = 1;
  for (int step = 0; step < STEPS; ++step) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < CELLS; ++i)
      sum += sqrt(level + u[i]);
    level = sum / CELLS;
  }
  return level;
}

static double subtree(const double *u, int count, double scale) {
  if (count <= 512) {
    double sum = 0;
    for (int i = 0; i < count; ++i)
      for (int k = 1; k <= 8; ++k)
        sum += sin(k * scale * u[i]);
    return sum / count;
  }
  double left, right;
#pragma omp task shared(left)
  left = subtree(u, count / 2, scale);
#pragma omp task shared(right)
  right = subtree(u + count / 2, count / 2, scale * u[0]);
#pragma omp taskwait
  return sqrt(left * left + right * right);
}

static double tasks(void *context) {
  double result = 0;
#pragma omp parallel
#pragma omp single
  result = subtree(context, CELLS, 1);
  return result;
}

/* Two thousand regions with next to nothing in them. */
static double regions(void *context) {
  const double *u = context;
  for (int step = 0; step < 2000; ++step) {
    double *next = work[step % 2];
#pragma omp parallel for
    for (int i = 0; i < 16; ++i)
      next[i] = u[i] * u[i] / (0.1 + u[i]);
    u = next;
  }
  return u[0];
}

struct times {
  double primal, gradient;
};

static void measure(double (*kernel)(void *), int threads, struct times *best) {
  omp_set_num_threads(threads);
  for (int i = 0; i < CELLS; ++i)
    work[0][i] = work[1][i] = field[i] = 1 + 0.1 * sin(i);
  ebb_var input = ebb_wrt(field, gradient, CELLS);
  double start = omp_get_wtime();
  volatile double value = kernel(field);
  double middle = omp_get_wtime();
  value = ebb_gradient(kernel, field, &input, 1);
  best->gradient = fmin(best->gradient, omp_get_wtime() - middle);
  best->primal = fmin(best->primal, middle - start);
  (void)value;
}

static long peak_mib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

static void compare(const char *name, double (*kernel)(void *), int threads) {
  struct times one = {INFINITY, INFINITY}, many = one;
  for (int i = 0; i < REPEATS; ++i)
    measure(kernel, 1, &one);
  long alone = peak_mib();
  for (int i = 0; i < REPEATS; ++i)
    measure(kernel, threads, &many);
  double primal = one.primal / many.primal, adjoint = one.gradient / many.gradient;
  printf("%-10s %7d %8.2f %8.2f %6.2f %15.1f %6ld %6ld\n", name, threads, primal, adjoint,
         adjoint / primal, many.gradient / many.primal, alone, peak_mib());
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    double (*run)(void *);
  } kernels[] = {{"stencil", stencil},
                 {"dynamic", dynamic},
                 {"reduction", reduction},
                 {"tasks", tasks},
                 {"regions", regions}};
  for (size_t k = 0; argc == 3 && k < sizeof kernels / sizeof *kernels; ++k)
    if (strcmp(argv[1], kernels[k].name) == 0 && atoi(argv[2]) > 0) {
      compare(kernels[k].name, kernels[k].run, atoi(argv[2]));
      return 0;
    }
  fputs("usage: scaling stencil|dynamic|reduction|tasks|regions THREADS\n", stderr);
  return 2;
}
