/* Compiled to plain IR for jit_test.cpp. It needs the runtimes of OpenMP, MPI and BLAS. */
#include <cblas.h>
#include <mpi.h>

double parallel(const double *x, int n) {
  double own = 0, all;
#pragma omp parallel for reduction(+ : own) num_threads(2)
  for (int i = 0; i < n; ++i)
    own += x[i] * x[(i + 1) % n];
  MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return all + cblas_ddot(n, x, 1, x, 1);
}
