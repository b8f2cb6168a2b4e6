/* Mat: what reads the numbers of an AIJ matrix. */
#include "handlers/petsc/handler.h"

#include <math.h>
#include <petsc/private/matimpl.h>
#include <stdlib.h>

static void view_block(Mat a, struct block *b) {
  PetscBool done;
  const double *values;
  MUST(MatGetRowIJ(a, 0, PETSC_FALSE, PETSC_FALSE, &b->rows, &b->starts, &b->columns, &done));
  MUST(MatSeqAIJGetArrayRead(a, &values));
  b->values = (double *)values;
  b->count = b->starts[b->rows];
  /* Both are the matrix's own arrays, which stay. */
  struct block lent = *b;
  MUST(MatSeqAIJRestoreArrayRead(a, &values));
  MUST(MatRestoreRowIJ(a, 0, PETSC_FALSE, PETSC_FALSE, &lent.rows, &lent.starts, &lent.columns,
                       &done));
}

EBB_AS_IS void view_matrix(Mat a, struct sparse *view) {
  PetscBool assembled;
  if (notes_of(a)->underived)
    ebb_stop("the request uses the numbers of a Jacobian that SNESSolve has computed, which have "
             "no derivatives. Call MatZeroEntries, and assemble it again.");
  if (!has_type(a, MATSEQAIJ) && !has_type(a, MATMPIAIJ))
    ebb_stop("a Mat in a derivative is not of the type seqaij or mpiaij. Use MATAIJ.");
  MUST(MatAssembled(a, &assembled));
  if (!assembled)
    ebb_stop("a Mat is used before it is assembled. Call MatAssemblyBegin and MatAssemblyEnd.");
  *view = (struct sparse){0};
  MUST(MatGetOwnershipRange(a, &view->first_row, NULL));
  MUST(MatGetOwnershipRangeColumn(a, &view->first_column, NULL));
  Mat own = a, ghost = NULL;
  if (has_type(a, MATMPIAIJ))
    MUST(MatMPIAIJGetSeqAIJ(a, &own, &ghost, &view->ghost_columns));
  view_block(own, &view->own);
  if (ghost) {
    view_block(ghost, &view->ghost);
    MUST(MatGetSize(ghost, NULL, &view->ghosts));
  }
}

#define GET_ARRAY(f, Array)                                                                        \
  STAND_IN(f, Mat a, Array array) {                                                                \
    struct sparse view;                                                                            \
    view_matrix(a, &view);                                                                         \
    return f(a, array);                                                                            \
  }
GET_ARRAY(MatSeqAIJGetArray, double **)
GET_ARRAY(MatSeqAIJGetArrayRead, const double **)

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
  if (has_type(a, MATSEQAIJ))
    return;
  int columns;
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

/* z = y + A x, where a null y is zero. */
static PetscErrorCode multiply_add(Mat a, bool transposed, Vec x, Vec y, Vec z) {
  int rows, columns;
  PetscCall(MatGetLocalSize(a, transposed ? &columns : &rows, transposed ? &rows : &columns));
  PetscCheck(x != z && length_of(x) == columns && length_of(z) == rows, PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ, "The vectors must differ, and have the matrix's layouts");
  PetscCall(y ? VecCopy(y, z) : VecZeroEntries(z));
  multiply(a, transposed, 1, numbers_of(x), numbers_to_change(z));
  return 0;
}

STAND_IN(MatMult, Mat a, Vec x, Vec y) { return multiply_add(a, false, x, NULL, y); }
STAND_IN(MatMultAdd, Mat a, Vec x, Vec y, Vec z) { return multiply_add(a, false, x, y, z); }
STAND_IN(MatMultTranspose, Mat a, Vec x, Vec y) { return multiply_add(a, true, x, NULL, y); }
STAND_IN(MatMultTransposeAdd, Mat a, Vec x, Vec y, Vec z) { return multiply_add(a, true, x, y, z); }

STAND_IN(MatResidual, Mat a, Vec b, Vec x, Vec r) {
  PetscCall(MatMult(a, x, r));
  return VecAYPX(r, -1, b);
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

STAND_IN(MatNorm, Mat a, NormType type, double *norm) {
  if (type != NORM_FROBENIUS)
    ebb_stop("MatNorm has a derivative only for NORM_FROBENIUS. Use that, or MatGetValues.");
  struct sparse view;
  view_matrix(a, &view);
  *norm =
      sqrt(sum_over(comm_of(a), dot(view.own.values, view.own.values, view.own.count) +
                                    dot(view.ghost.values, view.ghost.values, view.ghost.count)));
  return 0;
}

/* A null space counts as a constant, which only that of the constant vector is sure to be. */
STAND_IN(MatNullSpaceCreate, MPI_Comm comm, PetscBool constant, int count, const Vec *vectors,
         MatNullSpace *space) {
  if (count)
    ebb_stop("the vectors of a MatNullSpace have no derivative. Create it before the request.");
  return MatNullSpaceCreate(comm, constant, count, vectors, space);
}

STAND_IN(MatNullSpaceRemove, MatNullSpace space, Vec v) {
  PetscBool constant;
  int count;
  const Vec *vectors;
  double part;
  if (!space)
    return 0;
  if (space->remove)
    ebb_stop("a MatNullSpace with a function has no derivative. Give it vectors instead.");
  PetscCall(MatNullSpaceGetVecs(space, &constant, &count, &vectors));
  if (constant) {
    PetscCall(VecMean(v, &part));
    PetscCall(VecShift(v, -part));
  }
  for (int j = 0; j < count; ++j) {
    PetscCall(VecDot(v, vectors[j], &part));
    PetscCall(VecAXPY(v, -part, vectors[j]));
  }
  return 0;
}
