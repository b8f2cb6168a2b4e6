/* A parameter of each kind, for Python and Julia. */
#include <ebb/export.h>
#include <math.h>
#include <mpi.h>
#include <stdint.h>

double energy(const double *x, const double *rest, double stiffness, size_t n) {
  double sum = 0;
  for (size_t i = 0; i < n; ++i)
    sum += stiffness * pow(x[i] - rest[i] / 2, 4) + x[i] * x[i] / 2;
  return sum;
}
EBB_EXPORT(energy, x[n], rest[n], stiffness, n);

void product(int rows, int columns, const float *matrix, float *v, float *image) {
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column)
      image[row] += matrix[row * columns + column] * v[column];
}
EBB_EXPORT(product, rows, columns, matrix[rows][columns], in v[columns], out image[rows]);

/* Takes its numbers by reference, as Fortran does. */
int grow(double *u, const int *n, const double *rate, const int32_t *cells, double *total) {
  for (int i = 0; i < 2; ++i)
    *total += u[cells[i]] *= *rate * u[cells[i]];
  return *n;
}
EBB_EXPORT(grow, inout u[2 * n + 1], n, rate, cells[2], out total);

double iterate(double x, long steps) {
  while (steps-- > 0)
    x = sin(x);
  return x;
}
EBB_EXPORT(iterate, x, steps);

/* Says where the array lies, to show that it is no copy. */
double locate(const double *x, size_t n, uint64_t *address) {
  *address = (uintptr_t)x;
  return x[n - 1];
}
EBB_EXPORT(locate, x[n], n, out address);

double shared(const double *x, int n, MPI_Comm comm) {
  double own = 0, all;
  for (int i = 0; i < n; ++i)
    own += x[i];
  MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, comm);
  return all * x[0];
}
EBB_EXPORT(shared, x[n], n, comm);
