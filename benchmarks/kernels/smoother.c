/* The smoother of a multigrid or Krylov solver: symmetric Gauss-Seidel sweeps on a constant matrix
 * of 27 points, whose rows are reached through pointers in a struct. The input is the right-hand
 * side. */
#include "kernel.h"

#include <string.h>

typedef struct {
  int rows;
  int *row_length, **row_columns;
  double **row_entries, **diagonal;
} Matrix;

typedef struct {
  Matrix *a;
  int sweeps;
  double *b, *x;
  double *d_b; /* for the hand-written adjoint */
} System;

static inline void relax(const Matrix *a, int i, const double *b, double *x) {
  const double *entries = a->row_entries[i];
  const int *columns = a->row_columns[i];
  double residual = b[i];
  for (int k = 0; k < a->row_length[i]; k++)
    residual -= entries[k] * x[columns[k]];
  x[i] += residual / *a->diagonal[i];
}

static void smooth(const Matrix *a, int sweeps, const double *b, double *x) {
  memset(x, 0, a->rows * sizeof(double));
  for (int sweep = 0; sweep < sweeps; sweep++) {
    for (int i = 0; i < a->rows; i++)
      relax(a, i, b, x);
    for (int i = a->rows - 1; i >= 0; i--)
      relax(a, i, b, x);
  }
}

double objective(void *problem) {
  const System *s = problem;
  smooth(s->a, s->sweeps, s->b, s->x);
  double sum = 0;
  for (int i = 0; i < s->a->rows; i++)
    sum += s->x[i] * s->x[i];
  return sum / 2;
}

/* The hand-written adjoint. The matrix is symmetric, so the smoother is its own transpose: it
 * stores nothing, and never scatters. */
static double adjoint(void *problem, double *const *gradients) {
  const System *s = problem;
  double value = objective(problem);
  smooth(s->a, s->sweeps, s->x, s->d_b);
  for (int i = 0; i < s->a->rows; i++)
    gradients[0][i] += s->d_b[i];
  return value;
}

static Matrix *make_matrix(int side) {
  Matrix *a = allocate(1, sizeof *a);
  int n = a->rows = side * side * side;
  a->row_length = allocate(n, sizeof(int));
  a->row_columns = allocate(n, sizeof(int *));
  a->row_entries = allocate(n, sizeof(double *));
  a->diagonal = allocate(n, sizeof(double *));
  int *column = allocate(27 * n, sizeof(int));
  double *entry = allocate(27 * n, sizeof(double));
  for (int i = 0; i < n; i++) {
    a->row_columns[i] = column;
    a->row_entries[i] = entry;
    for (int k = 0; k < 27; k++) {
      int x = i % side + k % 3 - 1, y = i / side % side + k / 3 % 3 - 1;
      int z = i / side / side + k / 9 - 1, j = (z * side + y) * side + x;
      if (x < 0 || x == side || y < 0 || y == side || z < 0 || z == side)
        continue;
      if (j == i)
        a->diagonal[i] = entry;
      *column++ = j;
      *entry++ = j == i ? uniform(27, 28) : -1;
      a->row_length[i]++;
    }
  }
  return a;
}

void *set_up(void) {
  System *s = allocate(1, sizeof *s);
  s->a = make_matrix(hidden(24));
  s->sweeps = hidden(30);
  int n = s->a->rows;
  s->b = allocate(n, sizeof(double));
  s->x = allocate(n, sizeof(double));
  s->d_b = allocate(n, sizeof(double));
  for (int i = 0; i < n; i++)
    s->b[i] = uniform(0, 1);
  declare_input(s->b, n);
  declare_hand_adjoint(adjoint);
  return s;
}
