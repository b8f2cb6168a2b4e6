#include "ring.h"

#include <string.h>

enum { REDUCE, ALLREDUCE, SCATTER, SCATTER_BLOCK, SCAN, EXSCAN, LOCAL, SHAPES, FORMS = 4 * SHAPES };

/* Reduces n elements for each rank, from `from` into `to`, and returns how many results there are.
 */
static int reduce(int form, void *from, void *to, int n, MPI_Datatype type, MPI_Op op) {
  int shape = form / 4, immediate = form % 2, root = form % size, counts[MOST_RANKS];
#ifdef MPICH
  /* Version 4.0 crashes in a long reduction in place at any other root, without ebb too. */
  if (form == 4 * REDUCE + 2)
    root = 0;
#endif
  MPI_Aint lower, extent;
  MPI_Type_get_extent(type, &lower, &extent);
  if (form % 4 >= 2 && shape != LOCAL && (shape != REDUCE || rank == root)) {
    memcpy(to, from, (size_t)size * n * extent);
    from = MPI_IN_PLACE;
  }
  for (int p = 0; p < size; ++p)
    counts[p] = n - p % 2;
  switch (shape) {
  case REDUCE:
    EITHER(Reduce, Ireduce, from, to, n, type, op, root, WORLD);
    return n;
  case ALLREDUCE:
    EITHER(Allreduce, Iallreduce, from, to, n, type, op, WORLD);
    return n;
  case SCATTER:
    EITHER(Reduce_scatter, Ireduce_scatter, from, to, counts, type, op, WORLD);
    return counts[rank];
  case SCATTER_BLOCK:
    EITHER(Reduce_scatter_block, Ireduce_scatter_block, from, to, n, type, op, WORLD);
    return n;
  case SCAN:
    EITHER(Scan, Iscan, from, to, n, type, op, WORLD);
    return n;
  case EXSCAN:
    EITHER(Exscan, Iexscan, from, to, n, type, op, WORLD);
    return rank ? n : 0;
  default:
    MPI_Reduce_local(from, to, n, type, op);
    return n;
  }
}

/* Every form, on elements of `width` doubles. The first doubles are too far apart to swap places.
 */
static double reduce_doubles(const double *x, int width, MPI_Datatype type, MPI_Op op) {
  double sum = 0;
  int n = (length + width - 1) / width, all = size * n * width;
  for (int form = 0; form < FORMS; ++form) {
    fill(a, all, x);
    fill(b, all, x);
    for (int i = 0; op != MPI_PROD && i < all; i += width) {
      a[i] = 0.1 * a[i] + 0.2 * ((rank + i / width + form) % size);
      b[i] = 0.1 * b[i] + (i / width % 2 ? 2 : -1);
    }
    if (op == MPI_PROD && rank == 1)
      a[0] = 0;
    sum += score(b, width * reduce(form, a, b, n, type, op)) + score(a, n);
  }
  return sum;
}

RING_OBJECTIVE(sums) { return reduce_doubles(x, 1, MPI_DOUBLE, MPI_SUM); }
RING_OBJECTIVE(products) { return reduce_doubles(x, 1, MPI_DOUBLE, MPI_PROD); }

RING_OBJECTIVE(extremes) {
  return reduce_doubles(x, 1, MPI_DOUBLE, MPI_MIN) + reduce_doubles(x, 1, MPI_DOUBLE, MPI_MAX);
}

RING_OBJECTIVE(complex_reductions) {
  return reduce_doubles(x, 2, MPI_C_DOUBLE_COMPLEX, MPI_SUM) +
         reduce_doubles(x, 2, MPI_C_DOUBLE_COMPLEX, MPI_PROD);
}

/* As in Fortran, the location is a real, and here it has a derivative too. */
RING_OBJECTIVE(real_locations) { return reduce_doubles(x, 2, MPI_2DOUBLE_PRECISION, MPI_MINLOC); }

/* Each pair (p, q) is the map t -> p t + q. */
static void compose(void *in, void *in_out, int *count, MPI_Datatype *type) {
  const double *first = in;
  double *then = in_out;
  for (int i = 0; i < 2 * *count; i += 2) {
    then[i + 1] += then[i] * first[i + 1];
    then[i] *= first[i];
  }
}

double reduce_by_own_operator(const double *x) {
  MPI_Datatype pair;
  MPI_Op op;
  MPI_Type_contiguous(2, MPI_DOUBLE, &pair);
  MPI_Type_commit(&pair);
  MPI_Op_create(compose, /*commute=*/0, &op);
  double sum = reduce_doubles(x, 2, pair, op);
  MPI_Op_free(&op);
  MPI_Type_free(&pair);
  return sum;
}

RING_OBJECTIVE(own_operator) { return reduce_by_own_operator(x); }

enum { COLUMNS = 3 };

/* The same, with each pair as a column of a matrix. */
static void compose_columns(void *in, void *in_out, int *count, MPI_Datatype *type) {
  const double *first = in;
  double *then = in_out;
  for (int i = 0; i < *count; ++i) {
    then[COLUMNS + i] += then[i] * first[COLUMNS + i];
    then[i] *= first[i];
  }
}

/* The elements interleave, so together they reach beyond the sum of their extents. */
RING_OBJECTIVE(interleaved_elements) {
  MPI_Datatype strided, column;
  MPI_Op op;
  MPI_Type_vector(2, 1, COLUMNS, MPI_DOUBLE, &strided);
  MPI_Type_create_resized(strided, 0, sizeof(double), &column);
  MPI_Type_commit(&column);
  MPI_Op_create(compose_columns, /*commute=*/0, &op);
  fill(a, 2 * COLUMNS, x);
  MPI_Allreduce(a, b, COLUMNS, column, op, WORLD);
  MPI_Op_free(&op);
  MPI_Type_free(&column);
  MPI_Type_free(&strided);
  return score(b, 2 * COLUMNS);
}

RING_OBJECTIVE(integer_locations) {
  struct {
    double value;
    int where;
  } mine[2 * MOST_RANKS] = {0}, best[2 * MOST_RANKS] = {0};
  double sum = 0;
  for (int form = 0; form < FORMS; ++form) {
    for (int i = 0; i < 2 * size; ++i) {
      mine[i].value = x[i] + 2 * ((rank + i) % size);
      mine[i].where = 3 * rank;
      best[i].value = -x[i];
    }
    int results = reduce(form, mine, best, 2, MPI_DOUBLE_INT, form % 3 ? MPI_MAXLOC : MPI_MINLOC);
    for (int i = 0; i < results; ++i)
      sum += best[i].value * x[best[i].where];
  }
  return sum;
}

/* All ranks offer the same number, so a tie that is paid out twice or not at all shows. */
RING_OBJECTIVE(ties) {
  double sum = 0;
  for (int form = 0; form < FORMS; ++form) {
    fill(a, 2 * size, x);
    MPI_Bcast(a, 2 * size, MPI_DOUBLE, size - 1, WORLD);
    memcpy(b, a, 2 * size * sizeof *a);
    sum += score(b, reduce(form, a, b, 2, MPI_DOUBLE, MPI_MAX));
  }
  return sum;
}

#define REDUCE_AS(Real, type)                                                                      \
  Real from[2 * MOST_RANKS], to[2 * MOST_RANKS];                                                   \
  double sum = 0;                                                                                  \
  for (int turn = 0; turn < 3 * FORMS; ++turn) {                                                   \
    for (int i = 0; i < 2 * size; ++i) {                                                           \
      from[i] = (Real)(0.1 * x[i] + 0.5 + 0.2 * ((rank + i) % size));                              \
      to[i] = (Real)(0.2 * x[i + 1]);                                                              \
    }                                                                                              \
    MPI_Op op = turn % 3 == 0 ? MPI_SUM : turn % 3 == 1 ? MPI_PROD : MPI_MIN;                      \
    for (int i = reduce(turn / 3, from, to, 2, type, op); i-- > 0;)                                \
      sum += (double)to[i] * x[i + 2];                                                             \
  }                                                                                                \
  return sum

RING_OBJECTIVE(float_reductions, .single = true) { REDUCE_AS(float, MPI_FLOAT); }
RING_OBJECTIVE(long_double_reductions) { REDUCE_AS(long double, MPI_LONG_DOUBLE); }

/* The result lands on what was a real. */
RING_OBJECTIVE(integer_reductions) {
  union {
    double real;
    long whole;
  } cell = {.real = x[0] * x[1]};
  double before = cell.real;
  long zero = 0;
  MPI_Allreduce(&zero, &cell, 1, MPI_LONG, MPI_SUM, WORLD);
  return before + cell.real * x[2];
}
