/* Mat: what makes one matrix from others. PETSc does that, and the entries that it must have given
 * the result are listed beside it. */
#include "handlers/petsc/handler.h"

#include <stdlib.h>

/* Makes the call that fills *result, and settles the list there. */
#define MAKE(list, reuse, result, call)                                                            \
  if ((reuse) != MAT_INITIAL_MATRIX)                                                               \
    open_matrix(*(result), false);                                                                 \
  PetscCall(call);                                                                                 \
  *open_matrix(*(result), false) = list;                                                           \
  return close_matrix(*(result))

static struct entries entries_of(Mat a, bool transposed) {
  struct entries list = {0};
  list_other(&list, a, transposed, 1);
  return list;
}

STAND_IN(MatDuplicate, Mat a, MatDuplicateOption option, Mat *copy) {
  PetscCall(MatDuplicate(a, option, copy));
  if (option != MAT_COPY_VALUES)
    return 0;
  list_other(open_matrix(*copy, false), a, false, 1);
  return close_matrix(*copy);
}

/* A conversion may also move the numbers of its source. */
STAND_IN(MatConvert, Mat a, MatType type, MatReuse reuse, Mat *result) {
  struct entries list = entries_of(a, false);
  const bool stays = reuse != MAT_INPLACE_MATRIX;
  if (stays)
    open_matrix(a, true);
  MAKE(list, reuse, result, MatConvert(a, type, reuse, result) || (stays && close_matrix(a)));
}

STAND_IN(MatTranspose, Mat a, MatReuse reuse, Mat *result) {
  struct entries list = entries_of(a, true);
  MAKE(list, reuse, result, MatTranspose(a, reuse, result));
}

/* For each of `size` global indices, its place in a set, or -1. A null set has them all. */
EBB_AS_IS static int *places_in(IS set, int size, MPI_Comm comm) {
  int *places = integers(size), count, ranks;
  const int *indices;
  for (int i = 0; i < size; ++i)
    places[i] = set ? -1 : i;
  if (!set)
    return places;
  IS whole;
  MPI_Comm_size(comm, &ranks);
  MUST(ranks > 1 ? ISAllGather(set, &whole) : ISDuplicate(set, &whole));
  MUST(ISGetLocalSize(whole, &count));
  MUST(ISGetIndices(whole, &indices));
  for (int k = 0; k < count; ++k) {
    if (indices[k] < 0 || indices[k] >= size || places[indices[k]] >= 0)
      ebb_stop("a part of a Mat names index %d twice or outside it. Name each of its own once.",
               indices[k]);
    places[indices[k]] = k;
  }
  MUST(ISRestoreIndices(whole, &indices));
  MUST(ISDestroy(&whole));
  return places;
}

EBB_AS_IS static void select_places(const struct entries *list, Mat a, IS rows, IS columns) {
  int height, width;
  MUST(MatGetSize(a, &height, &width));
  int *of_rows = places_in(rows, height, comm_of(a)),
      *of_columns = places_in(columns, width, comm_of(a));
  for (struct place *place = list->places; place != list->places + list->count; ++place) {
    place->column = of_columns[place->column];
    place->row = place->column < 0 ? -1 : of_rows[place->row];
  }
  free(of_rows), free(of_columns);
}

STAND_IN(MatCreateSubMatrix, Mat a, IS rows, IS columns, MatReuse reuse, Mat *result) {
  struct entries list = entries_of(a, false);
  select_places(&list, a, rows, columns);
  MAKE(list, reuse, result, MatCreateSubMatrix(a, rows, columns, reuse, result));
}

STAND_IN(MatPermute, Mat a, IS rows, IS columns, Mat *result) {
  struct entries list = entries_of(a, false);
  select_places(&list, a, rows, columns);
  MAKE(list, MAT_INITIAL_MATRIX, result, MatPermute(a, rows, columns, result));
}

/* A row of a matrix, with room for any. */
struct row {
  struct sparse view;
  int length, *columns;
  double *values;
};

static struct row row_of(Mat a) {
  struct row row;
  int columns;
  view_matrix(a, &row.view);
  MUST(MatGetLocalSize(a, NULL, &columns));
  row.columns = integers(columns + row.view.ghosts);
  row.values = zeros(columns + row.view.ghosts);
  return row;
}

/* The terms of transpose(A) B. Each is a product of two entries in like rows, which one rank has.
 */
static struct entries terms_of(Mat a, Mat b) {
  struct entries list = {0};
  struct row left = row_of(a), right = row_of(b);
  if (left.view.own.rows != right.view.own.rows)
    ebb_stop("the factors of a product of matrices have different layouts. Give them the same.");
  for (int i = 0; i < left.view.own.rows; ++i) {
    left.length = copy_row(&left.view, i, left.columns, left.values);
    right.length = copy_row(&right.view, i, right.columns, right.values);
    size_t next = list.count;
    list_values(&list, left.length, left.columns, right.length, right.columns, NULL, ADDED);
    for (int j = 0; j < left.length; ++j)
      for (int k = 0; k < right.length; ++k)
        list.values[next++] = left.values[j] * right.values[k];
  }
  free(left.columns), free(left.values), free(right.columns), free(right.values);
  return list;
}

static Mat transpose_of(Mat a) {
  MUST(MatTranspose(a, MAT_INITIAL_MATRIX, &a));
  return adopt(a);
}

static Mat product_of(Mat a, Mat b) {
  MUST(MatMatMult(a, b, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &a));
  return adopt(a);
}

/* The result of f is transpose(left) right. */
#define PRODUCT(f, left, right)                                                                    \
  STAND_IN(f, Mat a, Mat b, MatReuse reuse, double fill, Mat *result) {                            \
    Mat first = left;                                                                              \
    struct entries list = terms_of(first, right);                                                  \
    MAKE(list, reuse, result, f(a, b, reuse, fill, result));                                       \
  }
PRODUCT(MatTransposeMatMult, a, b)
PRODUCT(MatMatMult, transpose_of(a), b)
PRODUCT(MatMatTransposeMult, transpose_of(a), transpose_of(b))
PRODUCT(MatPtAP, b, product_of(a, b))
