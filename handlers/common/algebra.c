/* Linear algebra on plain arrays, for ebb to differentiate. */
#include "handlers/common/sparse.h"

#include <stdlib.h>

void multiply_block(struct block b, bool transposed, double factor, const double *x, double *y) {
  if (!b.count)
    return;
  if (transposed) {
    for (int i = 0; i < b.rows; ++i)
      for (int k = b.starts[i]; k < b.starts[i + 1]; ++k)
        y[b.columns[k]] += factor * *number_of(b, k) * x[i];
    return;
  }
  for (int i = 0; i < b.rows; ++i) {
    double sum = 0;
    for (int k = b.starts[i]; k < b.starts[i + 1]; ++k)
      sum += *number_of(b, k) * x[b.columns[k]];
    y[i] += factor * sum;
  }
}

double dot(const double *x, const double *y, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum += x[i] * y[i];
  return sum;
}

void copy(double *to, const double *from, int count) {
  for (int i = 0; i < count; ++i)
    to[i] = from[i];
}

double *zeros(int count) {
  double *array = calloc(count + 1, sizeof *array);
  if (!array)
    ebb_stop("there is no memory for %d numbers. Use more ranks or a smaller problem.", count);
  return array;
}

double sum_over(MPI_Comm comm, double share) {
  int ranks;
  MPI_Comm_size(comm, &ranks);
  if (ranks > 1)
    MPI_Allreduce(MPI_IN_PLACE, &share, 1, MPI_DOUBLE, MPI_SUM, comm);
  return share;
}
