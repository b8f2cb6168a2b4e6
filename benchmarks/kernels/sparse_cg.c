/* Conjugate gradients on a 3-D Poisson matrix in compressed sparse rows, differentiated through
 * its iterations. The input is the right-hand side, and the matrix is constant. */
#include "kernel.h"

typedef struct {
  int rows;
  int *row_start, *column;
  double *entry;
} Matrix;

typedef struct {
  Matrix a;
  int max_iterations;
  double *b, *x, *r, *p, *ap;
} System;

static void multiply(const Matrix *a, const double *x, double *y) {
  for (int i = 0; i < a->rows; i++) {
    double sum = 0;
    for (int k = a->row_start[i]; k < a->row_start[i + 1]; k++)
      sum += a->entry[k] * x[a->column[k]];
    y[i] = sum;
  }
}

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

double objective(void *problem) {
  const System *s = problem;
  int n = s->a.rows;
  double *x = s->x, *r = s->r, *p = s->p, *ap = s->ap;
  for (int i = 0; i < n; i++) {
    x[i] = 0;
    p[i] = r[i] = s->b[i];
  }
  double rr = dot(n, r, r);
  for (int iteration = 0; iteration < s->max_iterations && rr > 1e-20; iteration++) {
    multiply(&s->a, p, ap);
    double alpha = rr / dot(n, p, ap);
    for (int i = 0; i < n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * ap[i];
    }
    double previous = rr;
    rr = dot(n, r, r);
    double beta = rr / previous;
    for (int i = 0; i < n; i++)
      p[i] = r[i] + beta * p[i];
  }
  return dot(n, x, x);
}

static void append(Matrix *a, int row, int column, double entry) {
  int k = a->row_start[row + 1]++;
  a->column[k] = column;
  a->entry[k] = entry;
}

static Matrix poisson(int side) {
  Matrix a = {.rows = side * side * side};
  a.row_start = allocate(a.rows + 1, sizeof(int));
  a.column = allocate(7 * a.rows, sizeof(int));
  a.entry = allocate(7 * a.rows, sizeof(double));
  for (int i = 0; i < a.rows; i++) {
    a.row_start[i + 1] = a.row_start[i];
    append(&a, i, i, uniform(6, 6.02));
    for (int stride = 1; stride < a.rows; stride *= side) {
      int position = i / stride % side;
      if (position > 0)
        append(&a, i, i - stride, -1);
      if (position < side - 1)
        append(&a, i, i + stride, -1);
    }
  }
  return a;
}

void *set_up(void) {
  System *s = allocate(1, sizeof *s);
  s->a = poisson(hidden(40));
  s->max_iterations = hidden(30);
  int n = s->a.rows;
  s->b = allocate(n, sizeof(double));
  s->x = allocate(n, sizeof(double));
  s->r = allocate(n, sizeof(double));
  s->p = allocate(n, sizeof(double));
  s->ap = allocate(n, sizeof(double));
  for (int i = 0; i < n; i++)
    s->b[i] = uniform(0, 1);
  declare_input(s->b, n);
  return s;
}
