/* Mat: what reads the numbers of a stored matrix. */
#include "handlers/petsc/handler.h"

#include <math.h>
#include <stdlib.h>

/* These show the matrix's own numbers. */
#define SHOW(f, parameters, arguments)                                                             \
  STAND_IN(f, UNWRAP parameters) {                                                                 \
    struct sparse view;                                                                            \
    view_matrix(a, &view);                                                                         \
    return f arguments;                                                                            \
  }
SHOW(MatSeqAIJGetArray, (Mat a, double **array), (a, array))
SHOW(MatSeqAIJGetArrayRead, (Mat a, const double **array), (a, array))
SHOW(MatDenseGetArray, (Mat a, double **array), (a, array))
SHOW(MatDenseGetArrayWrite, (Mat a, double **array), (a, array))
SHOW(MatDenseGetArrayRead, (Mat a, const double **array), (a, array))
SHOW(MatDenseGetColumn, (Mat a, int column, double **array), (a, column, array))
SHOW(MatDenseGetColumnVec, (Mat a, int column, Vec *v), (a, column, v))
SHOW(MatDenseGetColumnVecRead, (Mat a, int column, Vec *v), (a, column, v))
SHOW(MatDenseGetColumnVecWrite, (Mat a, int column, Vec *v), (a, column, v))

struct gather {
  PetscSF ghosts;
  bool reverse;
};

EBB_AS_IS static void apply_gather(const void *context, int transposed, double *in, double *out) {
  const struct gather *g = context;
  double *from = transposed ? out : in, *to = transposed ? in : out;
  if (g->reverse == !!transposed) {
    MUST(PetscSFBcastBegin(g->ghosts, MPI_DOUBLE, from, to, MPI_SUM));
    MUST(PetscSFBcastEnd(g->ghosts, MPI_DOUBLE, from, to, MPI_SUM));
  } else {
    MUST(PetscSFReduceBegin(g->ghosts, MPI_DOUBLE, from, to, MPI_SUM));
    MUST(PetscSFReduceEnd(g->ghosts, MPI_DOUBLE, from, to, MPI_SUM));
  }
}

/* Some functions give a matrix another pattern and keep PETSc's count of its patterns. */
EBB_AS_IS static PetscSF ghosts_of(Mat a, const struct sparse *view) {
  struct notes *notes = notes_of(a);
  size_t bytes = view->ghosts * sizeof(int);
  bool same = notes->ghosts && notes->ghost_count == view->ghosts &&
              (!bytes || !memcmp(notes->ghost_columns, view->ghost_columns, bytes));
  if (sum_over(comm_of(a), !same) == 0)
    return notes->ghosts;
  notes->ghost_count = view->ghosts;
  notes->ghost_columns = realloc(notes->ghost_columns, bytes + 1);
  MUST(PetscMemcpy(notes->ghost_columns, view->ghost_columns, bytes));
  PetscLayout columns;
  MUST(MatGetLayouts(a, NULL, &columns));
  MUST(PetscSFCreate(comm_of(a), &notes->ghosts));
  MUST(PetscSFSetGraphLayout(notes->ghosts, columns, view->ghosts, NULL, PETSC_COPY_VALUES,
                             view->ghost_columns));
  return adopt(notes->ghosts);
}

void add_ghosts(Mat a, const struct sparse *view, bool reverse, double *x, double *ghosts) {
  int ranks, columns;
  MPI_Comm_size(comm_of(a), &ranks);
  if (ranks == 1)
    return;
  MUST(MatGetLocalSize(a, NULL, &columns));
  struct gather g = {ghosts_of(a, view), reverse};
  if (reverse)
    ebb_apply_linear(apply_gather, &g, sizeof g, ghosts, view->ghosts, x, columns);
  else
    ebb_apply_linear(apply_gather, &g, sizeof g, x, columns, ghosts, view->ghosts);
}

void multiply(Mat a, bool transposed, double factor, const double *x, double *y) {
  struct sparse view;
  view_matrix(a, &view);
  double *ghosts = zeros(view.ghosts);
  if (!transposed)
    add_ghosts(a, &view, false, (double *)x, ghosts);
  multiply_block(view.own, transposed, factor, x, y);
  multiply_block(view.ghost, transposed, factor, transposed ? x : ghosts, transposed ? ghosts : y);
  if (transposed)
    add_ghosts(a, &view, true, y, ghosts);
  free(ghosts);
}

static double entry_at(const struct sparse *view, int row, int column) {
  const double *place = find_entry(view, row, column);
  return place ? *place : 0;
}

STAND_IN(MatGetValues, Mat a, int m, const int *rows, int n, const int *columns, double *values) {
  struct sparse view;
  view_matrix(a, &view);
  for (int i = 0; i < m; ++i) {
    PetscCheck(rows[i] < 0 ||
                   (rows[i] >= view.first_row && rows[i] < view.first_row + view.own.rows),
               PETSC_COMM_SELF, PETSC_ERR_SUP, "Only local values currently supported");
    for (int j = 0; j < n; ++j)
      if (rows[i] >= 0 && columns[j] >= 0)
        values[i * n + j] = entry_at(&view, rows[i], columns[j]);
  }
  return 0;
}

/* The values are a copy, since the row of a parallel matrix lies in two blocks. */
STAND_IN(MatGetRow, Mat a, int row, int *count, const int **columns, const double **values) {
  struct sparse view;
  int length;
  const int *all;
  view_matrix(a, &view);
  PetscCall(MatGetRow(a, row, &length, &all, NULL));
  double *numbers = notes_of(a)->row = zeros(length);
  for (int k = 0; k < length; ++k)
    numbers[k] = entry_at(&view, row, all[k]);
  if (count)
    *count = length;
  if (columns)
    *columns = all;
  if (values)
    *values = numbers;
  return 0;
}

STAND_IN(MatRestoreRow, Mat a, int row, int *count, const int **columns, const double **values) {
  free(notes_of(a)->row);
  notes_of(a)->row = NULL;
  if (values)
    *values = NULL;
  return MatRestoreRow(a, row, count, columns, NULL);
}

STAND_IN(MatGetInfo, Mat a, MatInfoType type, MatInfo *info) {
  ebb_overwritten(info, sizeof *info);
  return MatGetInfo(a, type, info);
}

STAND_IN(MatGetDiagonal, Mat a, Vec diagonal) {
  struct sparse view;
  view_matrix(a, &view);
  PetscCall(MatGetDiagonal(a, diagonal));
  double *d = numbers_to_change(diagonal);
  for (int i = 0; i < view.own.rows; ++i)
    d[i] = entry_at(&view, view.first_row + i, view.first_row + i);
  return 0;
}

STAND_IN(MatGetRowSum, Mat a, Vec sums) {
  Vec ones;
  PetscCall(MatCreateVecs(a, &ones, NULL));
  PetscCall(VecSet(ones, 1));
  PetscCall(MatMult(a, ones, sums));
  return VecDestroy(&ones);
}

static double sum_of_squares(struct block b) {
  double sum = 0;
  for (int k = 0; k < b.count; ++k)
    sum += *number_of(b, k) * *number_of(b, k);
  return sum;
}

static void add_sizes(struct block b, bool by_columns, double *sums) {
  for (int i = 0; b.count && i < b.rows; ++i)
    for (int k = b.starts[i]; k < b.starts[i + 1]; ++k)
      sums[by_columns ? b.columns[k] : i] += fabs(*number_of(b, k));
}

STAND_IN(MatNorm, Mat a, NormType type, double *norm) {
  struct sparse view;
  view_matrix(a, &view);
  if (type == NORM_FROBENIUS) {
    *norm = sqrt(sum_over(comm_of(a), sum_of_squares(view.own) + sum_of_squares(view.ghost)));
    return 0;
  }
  const bool by_columns = type == NORM_1;
  PetscCheck(by_columns || type == NORM_INFINITY, comm_of(a), PETSC_ERR_SUP,
             "No support for two norm");
  Vec v;
  PetscCall(MatCreateVecs(a, by_columns ? &v : NULL, by_columns ? NULL : &v));
  double *sums = numbers_to_change(v), *ghosts = zeros(view.ghosts);
  add_sizes(view.own, by_columns, sums);
  add_sizes(view.ghost, by_columns, by_columns ? ghosts : sums);
  if (by_columns)
    add_ghosts(a, &view, true, sums, ghosts);
  free(ghosts);
  PetscCall(VecMax(v, NULL, norm));
  return VecDestroy(&v);
}
