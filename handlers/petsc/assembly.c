/* Mat: what changes the numbers of a stored matrix. Each function lists the entries that it means,
 * and has PETSc do the work. See handlers/common/sparse.h. */
#include "handlers/petsc/handler.h"

#include <petsc/private/matimpl.h>
#include <stdlib.h>

struct entries *open_matrix(Mat a, bool keep) {
  struct notes *notes = notes_of(a);
  PetscBool assembled;
  if (!keep) {
    notes->underived = false;
    forget_entries(&notes->entries);
  }
  if (notes->open)
    return &notes->entries;
  notes->open = true;
  notes->is_placed &= keep;
  MUST(MatAssembled(a, &assembled));
  if (assembled) {
    struct sparse view;
    view_matrix(a, &view);
    if (keep)
      list_matrix(&notes->entries, &view, false, 1, KEPT);
    give_up_numbers(&view);
  }
  notes->is_placed = false;
  return &notes->entries;
}

PetscErrorCode close_matrix(Mat a) {
  struct notes *notes = notes_of(a);
  int first, end;
  PetscBool assembled;
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  PetscCall(MatAssembled(a, &assembled));
  send_to_owners(&notes->entries, comm_of(a), first, end - first);
  if (assembled) {
    struct sparse view;
    forget_rows(&notes->rows);
    view_matrix(a, &view);
    settle_matrix(&notes->entries, &view, comm_of(a));
    notes->open = false;
  }
  return 0;
}

void list_other(struct entries *list, Mat source, bool transposed, double factor) {
  struct sparse view;
  view_matrix(source, &view);
  list_matrix(list, &view, transposed, factor, ADDED);
}

static bool is_in_use(Mat a) {
  PetscBool assembled;
  MUST(MatAssembled(a, &assembled));
  return assembled && *ebb_attachment(a) && !notes_of(a)->underived && is_stored(a);
}

void overwrite_matrix(Mat a) {
  open_matrix(a, false);
  notes_of(a)->open = false;
}

/* These may start a matrix afresh, and free numbers that have derivatives. */
#define MAY_RESET(f, parameters, arguments)                                                        \
  STAND_IN(f, UNWRAP parameters) {                                                                 \
    struct sparse before;                                                                          \
    bool was_in_use = is_in_use(a);                                                                \
    if (was_in_use)                                                                                \
      view_matrix(a, &before);                                                                     \
    PetscCall(f arguments);                                                                        \
    if (was_in_use && !is_in_use(a)) {                                                             \
      give_up_numbers(&before);                                                                    \
      notes_of(a)->is_placed = false;                                                              \
    }                                                                                              \
    return 0;                                                                                      \
  }
MAY_RESET(MatSetType, (Mat a, MatType type), (a, type))
MAY_RESET(MatSetFromOptions, (Mat a), (a))
MAY_RESET(MatSeqAIJSetPreallocation, (Mat a, int most, const int *each), (a, most, each))
MAY_RESET(MatMPIAIJSetPreallocation,
          (Mat a, int own, const int *each, int ghost, const int *others),
          (a, own, each, ghost, others))
MAY_RESET(MatSeqBAIJSetPreallocation, (Mat a, int size, int most, const int *each),
          (a, size, most, each))
MAY_RESET(MatMPIBAIJSetPreallocation,
          (Mat a, int size, int own, const int *each, int ghost, const int *others),
          (a, size, own, each, ghost, others))
MAY_RESET(MatXAIJSetPreallocation,
          (Mat a, int size, const int *b, const int *c, const int *d, const int *e),
          (a, size, b, c, d, e))

#define GIVE_ARRAY(f)                                                                              \
  STAND_IN(f, Mat a, double *array) {                                                              \
    if (is_in_use(a))                                                                              \
      ebb_stop(#f " is given a matrix that the request has used. Call it before that.");           \
    return f(a, array);                                                                            \
  }
GIVE_ARRAY(MatSeqDenseSetPreallocation)
GIVE_ARRAY(MatMPIDenseSetPreallocation)

STAND_IN(MatSetOption, Mat a, MatOption option, PetscBool on) {
  if (option == MAT_ROW_ORIENTED && !on)
    ebb_stop("values that are given column after column have no derivative. Leave "
             "MAT_ROW_ORIENTED on.");
  return MatSetOption(a, option, on);
}

STAND_IN(MatSetValues, Mat a, int m, const int *rows, int n, const int *columns,
         const double *values, InsertMode mode) {
  list_values(open_matrix(a, true), m, rows, n, columns, values, kind_of(mode));
  return MatSetValues(a, m, rows, n, columns, values, mode);
}

static PetscErrorCode set_indirectly(Mat a, int m, const int *row_blocks, int n,
                                     const int *column_blocks, const double *values,
                                     InsertMode mode, bool blocked, bool local) {
  int height = 1, width = 1;
  ISLocalToGlobalMapping of_rows = NULL, of_columns = NULL;
  if (blocked)
    PetscCall(MatGetBlockSizes(a, &height, &width));
  if (local)
    PetscCall(MatGetLocalToGlobalMapping(a, &of_rows, &of_columns));
  int *rows = expand_indices(m, row_blocks, height, of_rows);
  int *columns = expand_indices(n, column_blocks, width, of_columns);
  PetscCall(MatSetValues(a, m * height, rows, n * width, columns, values, mode));
  release(rows), release(columns);
  return 0;
}

#define SET_INDIRECTLY(f, blocked, local)                                                          \
  STAND_IN(f, Mat a, int m, const int *rows, int n, const int *columns, const double *values,      \
           InsertMode mode) {                                                                      \
    return set_indirectly(a, m, rows, n, columns, values, mode, blocked, local);                   \
  }
SET_INDIRECTLY(MatSetValuesLocal, false, true)
SET_INDIRECTLY(MatSetValuesBlocked, true, false)
SET_INDIRECTLY(MatSetValuesBlockedLocal, true, true)

/* The local indices of grid points, or of their components. A point before the box is ignored. */
EBB_AS_IS static int *local_indices(Mat a, int count, const MatStencil *points, bool components) {
  const MatStencilInfo *grid = &a->stencil;
  int axes = grid->dim - !grid->noc, *indices = malloc((count + 1) * sizeof *indices);
  for (int p = 0; p < count; ++p) {
    const int all[] = {points[p].k, points[p].j, points[p].i}, *along = all + 3 - axes;
    int index = 0;
    for (int axis = 0; axis < axes && index >= 0; ++axis)
      index = along[axis] < grid->starts[axis]
                  ? -1
                  : index * grid->dims[axis] + along[axis] - grid->starts[axis];
    bool has_components = components && !grid->noc && index >= 0;
    indices[p] = has_components ? index * grid->dims[axes] + points[p].c : index;
  }
  return indices;
}

#define SET_STENCIL(f, blocked)                                                                    \
  STAND_IN(f, Mat a, int m, const MatStencil *row_points, int n, const MatStencil *column_points,  \
           const double *values, InsertMode mode) {                                                \
    int *rows = local_indices(a, m, row_points, !(blocked));                                       \
    int *columns = local_indices(a, n, column_points, !(blocked));                                 \
    PetscCall(set_indirectly(a, m, rows, n, columns, values, mode, blocked, true));                \
    release(rows), release(columns);                                                               \
    return 0;                                                                                      \
  }
SET_STENCIL(MatSetValuesStencil, false)
SET_STENCIL(MatSetValuesBlockedStencil, true)

static PetscErrorCode assemble_blocks(Mat a, MatAssemblyType type) {
  for (int k = 0; k < count_blocks(a); ++k)
    if (block_of(a, k)) {
      PetscCall(MatAssemblyBegin(block_of(a, k), type));
      PetscCall(MatAssemblyEnd(block_of(a, k), type));
    }
  return 0;
}

STAND_IN(MatAssemblyBegin, Mat a, MatAssemblyType type) {
  PetscCall(assemble_blocks(a, type));
  if (!is_operator(a))
    open_matrix(a, true);
  return MatAssemblyBegin(a, type);
}

STAND_IN(MatAssemblyEnd, Mat a, MatAssemblyType type) {
  PetscCall(MatAssemblyEnd(a, type));
  return is_operator(a) ? 0 : close_matrix(a);
}

STAND_IN(MatZeroEntries, Mat a) {
  open_matrix(a, false);
  PetscCall(MatZeroEntries(a));
  return close_matrix(a);
}

STAND_IN(MatScale, Mat a, double factor) {
  struct entries *list = open_matrix(a, true);
  for (size_t k = 0; k < list->count; ++k)
    list->values[k] *= factor;
  PetscCall(MatScale(a, factor));
  return close_matrix(a);
}

STAND_IN(MatShift, Mat a, double shift) {
  int first, end, columns;
  struct entries *list = open_matrix(a, true);
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  PetscCall(MatGetSize(a, NULL, &columns));
  for (int i = first; i < end && i < columns; ++i)
    list_value(list, i, i, shift, ADDED);
  PetscCall(MatShift(a, shift));
  return close_matrix(a);
}

STAND_IN(MatDiagonalSet, Mat a, Vec diagonal, InsertMode mode) {
  int first, end;
  struct entries *list = open_matrix(a, true);
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  PetscCall(MatDiagonalSet(a, diagonal, mode));
  const double *d = numbers_of(diagonal);
  for (int i = first; i < end; ++i)
    list_value(list, i, i, d[i - first], kind_of(mode));
  return close_matrix(a);
}

STAND_IN(MatAXPY, Mat y, double factor, Mat x, MatStructure structure) {
  if (x == y)
    return MatScale(y, 1 + factor);
  list_other(open_matrix(y, true), x, false, factor);
  PetscCall(MatAXPY(y, factor, x, structure));
  return close_matrix(y);
}

STAND_IN(MatAYPX, Mat y, double factor, Mat x, MatStructure structure) {
  PetscCall(MatScale(y, factor));
  return MatAXPY(y, 1, x, structure);
}

STAND_IN(MatCopy, Mat from, Mat to, MatStructure structure) {
  if (from == to)
    return 0;
  list_other(open_matrix(to, false), from, false, 1);
  PetscCall(MatCopy(from, to, structure));
  return close_matrix(to);
}

STAND_IN(MatCreateMPIAIJWithArrays, MPI_Comm comm, int m, int n, int all_rows, int all_columns,
         const int *starts, const int *columns, const double *values, Mat *a) {
  int first;
  PetscCall(
      MatCreateMPIAIJWithArrays(comm, m, n, all_rows, all_columns, starts, columns, values, a));
  PetscCall(MatGetOwnershipRange(*a, &first, NULL));
  struct entries *list = open_matrix(*a, false);
  for (int i = 0, row = first; i < m; ++i, ++row)
    list_values(list, 1, &row, starts[i + 1] - starts[i], columns + starts[i],
                values ? values + starts[i] : NULL, INSERTED);
  return close_matrix(*a);
}

static void scale_block(double *values, struct block b, const double *left, const double *right) {
  for (int i = 0; b.count && i < b.rows; ++i)
    for (int k = b.starts[i]; k < b.starts[i + 1]; ++k)
      values[k] *= (left ? left[i] : 1) * (right ? right[b.columns[k]] : 1);
}

/* Opens a matrix, and scales the rows and the columns of its list. Either vector may be null. */
static struct entries *open_scaled(Mat a, Vec rows, Vec columns) {
  struct sparse view;
  view_matrix(a, &view);
  struct entries *list = open_matrix(a, true);
  const double *left = rows ? numbers_of(rows) : NULL,
               *right = columns ? numbers_of(columns) : NULL;
  double *ghosts = zeros(view.ghosts);
  if (columns)
    add_ghosts(a, &view, false, (double *)right, ghosts);
  scale_block(list->values, view.own, left, right);
  scale_block(list->values + view.own.count, view.ghost, left, columns ? ghosts : NULL);
  free(ghosts);
  return list;
}

STAND_IN(MatDiagonalScale, Mat a, Vec left, Vec right) {
  open_scaled(a, left, right);
  PetscCall(MatDiagonalScale(a, left, right));
  return close_matrix(a);
}

/* A vector with zeros in the given rows, which any rank may name, and ones in the others. */
EBB_AS_IS static Vec mask_of(Mat a, int count, const int *rows) {
  Vec mask;
  MUST(MatCreateVecs(a, NULL, &mask));
  MUST(VecSet(mask, 1));
  for (int k = 0; k < count; ++k)
    if (rows[k] >= 0)
      MUST(VecSetValue(mask, rows[k], 0, INSERT_VALUES));
  MUST(VecAssemblyBegin(mask));
  MUST(VecAssemblyEnd(mask));
  return adopt(mask);
}

/* All that MatZeroRows and MatZeroRowsColumns do, except to PETSc's own copy of the matrix. */
static void open_without_rows(Mat a, int count, const int *rows, bool columns, double diagonal,
                              Vec x, Vec b) {
  Vec mask = mask_of(a, count, rows);
  const double *kept = numbers_of(mask);
  int first, n = length_of(mask);
  MUST(MatGetOwnershipRange(a, &first, NULL));
  if (x && b) {
    const double *solution = numbers_of(x);
    double *right = numbers_to_change(b), *given = zeros(n);
    for (int i = 0; i < n; ++i)
      given[i] = kept[i] ? 0 : solution[i];
    if (columns)
      multiply(a, false, -1, given, right);
    for (int i = 0; i < n; ++i)
      right[i] = kept[i] ? right[i] : diagonal * given[i];
    free(given);
  }
  struct entries *list = open_scaled(a, mask, columns ? mask : NULL);
  for (int i = 0; i < n; ++i)
    if (!kept[i])
      list_value(list, first + i, first + i, diagonal, KEPT);
}

EBB_AS_IS static int without_negatives(int count, int *rows) {
  int kept = 0;
  for (int k = 0; k < count; ++k)
    if (rows[k] >= 0)
      rows[kept++] = rows[k];
  return kept;
}

#define ZERO_ROWS_OF_SET(f)                                                                        \
  STAND_IN(f##IS, Mat a, IS set, double diagonal, Vec x, Vec b) {                                  \
    int count;                                                                                     \
    const int *rows;                                                                               \
    PetscCall(ISGetLocalSize(set, &count));                                                        \
    PetscCall(ISGetIndices(set, &rows));                                                           \
    PetscCall(f(a, count, rows, diagonal, x, b));                                                  \
    return ISRestoreIndices(set, &rows);                                                           \
  }

#define ZERO_ROWS(f, columns)                                                                      \
  STAND_IN(f, Mat a, int count, const int *rows, double diagonal, Vec x, Vec b) {                  \
    open_without_rows(a, count, rows, columns, diagonal, x, b);                                    \
    PetscCall(f(a, count, rows, diagonal, NULL, NULL));                                            \
    return close_matrix(a);                                                                        \
  }                                                                                                \
  STAND_IN(f##Local, Mat a, int count, const int *local, double diagonal, Vec x, Vec b) {          \
    ISLocalToGlobalMapping mapping;                                                                \
    PetscCall(MatGetLocalToGlobalMapping(a, &mapping, NULL));                                      \
    int *rows = expand_indices(count, local, 1, mapping);                                          \
    count = without_negatives(count, rows);                                                        \
    PetscCall(f(a, count, rows, diagonal, x, b));                                                  \
    return release(rows), 0;                                                                       \
  }                                                                                                \
  STAND_IN(f##Stencil, Mat a, int count, const MatStencil *points, double diagonal, Vec x,         \
           Vec b) {                                                                                \
    int *local = local_indices(a, count, points, true);                                            \
    PetscCall(f##Local(a, count, local, diagonal, x, b));                                          \
    return release(local), 0;                                                                      \
  }
ZERO_ROWS(MatZeroRows, false)
ZERO_ROWS(MatZeroRowsColumns, true)
ZERO_ROWS_OF_SET(MatZeroRows)
ZERO_ROWS_OF_SET(MatZeroRowsLocal)
ZERO_ROWS_OF_SET(MatZeroRowsColumns)
ZERO_ROWS_OF_SET(MatZeroRowsColumnsLocal)
