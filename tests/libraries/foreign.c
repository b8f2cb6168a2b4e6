#include "foreign.h"

#include <stdlib.h>

static int counter, plots;

double foreign_table[4];

void foreign_update_table(int step) {
  for (int i = 0; i < 4; ++i)
    foreign_table[i] = 0.3 * step + i;
}

double foreign_power(double base, int order, float scale) {
  return order ? base * foreign_power(base, order - 1, scale) : scale;
}

void foreign_square(double *in_place, const int *indices, int n, double *sum) {
  *sum = 0;
  for (int i = 0; i < n; ++i)
    *sum += in_place[indices[i]] *= in_place[indices[i]];
}

void foreign_product(const double *a, const double *b, double *product, int n) {
  for (int i = 0; i < n; ++i)
    product[i] = a[i] * b[i];
}

double foreign_counter(double ignored) { return (void)ignored, ++counter; }
void foreign_reset(void) { counter = plots = 0; }
void foreign_look_up(int key, double *value) { *value = 0.25 * key + 0.01 * counter; }

void foreign_fill(double *values, int n) {
  for (int i = 0; i < n; ++i)
    values[i] = 0.1 * ++counter;
}

double *foreign_create(int n) {
  double *values = malloc(n * sizeof *values);
  foreign_fill(values, n);
  return values;
}

void foreign_destroy(double *values) { free(values); }

int foreign_largest(const double *values, int n) {
  int largest = 0;
  for (int i = 1; i < n; ++i)
    largest = values[i] > values[largest] ? i : largest;
  return largest;
}

void plot_values(const double *values, int n) { plots += values && n; }
int plot_count(void) { return plots; }

int H5open(void) { return 0; }

int nc_get_var_double(int file, int variable, double *values) {
  foreign_fill(values, variable);
  return file;
}

void foreign_solve(void *context, const double *a, const double *b, double *x) {
  double determinant = a[0] * a[3] - a[1] * a[2], first = a[3] * b[0] - a[1] * b[1];
  (void)context;
  x[1] = (a[0] * b[1] - a[2] * b[0]) / determinant;
  x[0] = first / determinant;
}

void foreign_solve_roughly(void *context, const double *a, const double *b, double *x) {
  foreign_solve(context, a, b[0] * b[0] + b[1] * b[1] > 1e-24 ? b : (double[]){0, 0}, x);
}

void foreign_solve_transposed(void *context, const double *a, const double *b, double *x) {
  foreign_solve(context, (double[]){a[0], a[2], a[1], a[3]}, b, x);
}

void foreign_fill_strided(double *values, int count, int first, int stride) {
  for (int i = 0; i < count; ++i)
    values[first + i * stride] = 7.25 + i;
}

void foreign_fill_view(const struct foreign_view *view) {
  foreign_fill_strided(view->values, view->count, view->first, view->stride);
}
