/* Arrays whose rows lie behind pointers, and the kernels of a Krylov solver in a team of threads.
 */
#include "checks.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ROWS = 600, STEPS = 6, PAGE = 4096, FIELD_BYTES = ROWS * SIZE * sizeof(double) };
static volatile int rows = ROWS, size = SIZE;
static double x[SIZE], dx[SIZE];

static void differentiate(double (*objective)(void *)) {
  start_inputs(x, dx);
  ebb_var inputs[] = {ebb_wrt(x, dx, SIZE)};
  ebb_gradient(objective, NULL, inputs, 1);
}

static double *now[ROWS + 1], *next[ROWS + 1];

/* The fields have the same values in all rows, so this squares them. */
OPAQUE static void square(double **to, double **from, int n, int m) {
#pragma omp parallel for
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < m; ++i)
      to[j][i] = from[j][i] * from[j + 1][i];
  for (int i = 0; i < m; ++i)
    to[n][i] = to[0][i];
}

static double fourth_powers(void *context) {
  int n = rows, m = size;
  for (int j = 0; j <= n; ++j)
    for (int i = 0; i < m; ++i)
      now[j][i] = x[i];
  square(next, now, n, m);
  square(now, next, n, m);
  double sum = 0;
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < m; ++i)
      sum += now[j][i];
  return sum;
}

static bool has_right_gradient(void) {
  differentiate(fourth_powers);
  return is_power(dx, 4 * ROWS, 3);
}

/* Versions for single rows would tape their tests and their places too. */
CHECK(rows_side_by_side_are_one_array) {
  for (double ***table = (double **[]){now, next, NULL}; *table; ++table)
    for (int j = 0; j <= ROWS; ++j)
      (*table)[j] = malloc(SIZE * sizeof(double));
  return has_right_gradient() && taped_at_most(2.3 * FIELD_BYTES);
}

CHECK(rows_of_two_tables_may_alternate) {
  for (int j = 0; j <= ROWS; ++j)
    now[j] = malloc(SIZE * sizeof(double)), next[j] = malloc(SIZE * sizeof(double));
  return has_right_gradient();
}

CHECK(rows_may_descend) {
  static double blocks[2][ROWS + 1][SIZE];
  for (int j = 0; j <= ROWS; ++j)
    now[j] = blocks[0][ROWS - j], next[j] = blocks[1][ROWS - j];
  return has_right_gradient();
}

CHECK(there_may_be_no_memory_between_rows) {
  enum { PER_PAGE = PAGE / (SIZE * sizeof(double)), PAGES = 2 * (ROWS / PER_PAGE + 1) };
  for (double ***table = (double **[]){now, next, NULL}; *table; ++table) {
    char *pages = mmap(NULL, (size_t)PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long j = 0; j <= ROWS; ++j) {
      char *page = pages + 2 * (j / PER_PAGE) * PAGE;
      if (mprotect(page, PAGE, PROT_READ | PROT_WRITE) != 0)
        return false;
      (*table)[j] = (double *)page + j % PER_PAGE * SIZE;
    }
  }
  return has_right_gradient();
}

static double active_one(void) { return 2 * x[0] / (x[0] + x[0]); }

OPAQUE static void combine(double *w, const double *u, double factor, const double *v, int n) {
#pragma omp parallel for
  for (int p = 0; p < n; ++p)
    w[p] = u[p] + factor * v[p];
}

static double sums[ROWS * SIZE], terms[ROWS * SIZE];

static double updated_in_place(void *context) {
  int n = rows * size;
  for (int p = 0; p < n; ++p)
    sums[p] = 0, terms[p] = x[p % SIZE];
  for (int step = 0; step < STEPS; ++step)
    combine(sums, sums, active_one(), terms, n);
  combine(terms, sums, 2, terms, n);
  double sum = 0;
  for (int p = 0; p < n; ++p)
    sum += terms[p];
  return sum;
}

/* The fallback would tape the terms in each step. */
CHECK(update_in_place_copies_its_terms_once) {
  differentiate(updated_in_place);
  return is_power(dx, (STEPS + 2) * ROWS, 0) && taped_at_most(2.5 * FIELD_BYTES);
}

/* Each row of the matrix is the input, and reads a vector of ones at far places. */
static double *entries[ROWS], vector[ROWS * SIZE], product[ROWS];
static int *columns[ROWS];

static double sparse_products(void *context) {
  int n = rows, m = size;
  for (int p = 0; p < n * m; ++p)
    vector[p] = active_one();
  double sum = 0;
  for (int step = 0; step < STEPS; ++step) {
#pragma omp parallel for
    for (int j = 0; j < n; ++j) {
      double dot = 0;
      for (int i = 0; i < m; ++i)
        dot += entries[j][i] * vector[columns[j][i]];
      product[j] = dot;
    }
    sum += product[step] + product[n - 1 - step];
  }
  return sum;
}

CHECK(sparse_rows_copy_their_vector_once) {
  for (int j = 0; j < ROWS; ++j) {
    entries[j] = x, columns[j] = malloc(SIZE * sizeof(int));
    for (int i = 0; i < SIZE; ++i)
      columns[j][i] = i * ROWS + j;
  }
  differentiate(sparse_products);
  return is_power(dx, 2 * STEPS, 0) && taped_at_most(3 * FIELD_BYTES);
}
