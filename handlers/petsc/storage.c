/* Mat: where its numbers lie. Each stored type is shown as compressed rows. All of this runs as it
 * is. */
#include "handlers/petsc/handler.h"

#include <petsc/private/matimpl.h>
#include <stdlib.h>

static bool is_aij(Mat a) { return has_type(a, MATSEQAIJ) || has_type(a, MATMPIAIJ); }
static bool is_baij(Mat a) { return has_type(a, MATSEQBAIJ) || has_type(a, MATMPIBAIJ); }
static bool is_maij(Mat a) { return has_type(a, MATSEQMAIJ) || has_type(a, MATMPIMAIJ); }
static bool is_dense(Mat a) { return has_type(a, MATSEQDENSE) || has_type(a, MATMPIDENSE); }

EBB_AS_IS bool is_stored(Mat a) {
  return (is_aij(a) || is_baij(a) || is_maij(a) || is_dense(a)) && a->factortype == MAT_FACTOR_NONE;
}

/* The rows of a sequential AIJ matrix, or the rows of blocks of a BAIJ matrix. */
static struct block view_block(Mat a) {
  struct block b = {0};
  const PetscBool blocked = is_baij(a);
  PetscBool done;
  const double *read;
  double *changed;
  /* These are the matrix's own arrays, which stay. */
  MUST(MatGetRowIJ(a, 0, PETSC_FALSE, blocked, &b.rows, &b.starts, &b.columns, &done));
  struct block lent = b;
  MUST(MatRestoreRowIJ(a, 0, PETSC_FALSE, blocked, &lent.rows, &lent.starts, &lent.columns, &done));
  b.count = b.starts[b.rows];
  MUST(blocked ? MatSeqBAIJGetArray(a, &changed) : MatSeqAIJGetArrayRead(a, &read));
  b.values = blocked ? changed : (double *)read;
  MUST(blocked ? MatSeqBAIJRestoreArray(a, &changed) : MatSeqAIJRestoreArrayRead(a, &read));
  return b;
}

static void view_blocks(Mat a, struct sparse *view) {
  Mat own = a, ghost = NULL;
  if (has_type(a, MATMPIAIJ))
    MUST(MatMPIAIJGetSeqAIJ(a, &own, &ghost, &view->ghost_columns));
  if (has_type(a, MATMPIBAIJ))
    MUST(MatMPIBAIJGetSeqBAIJ(a, &own, &ghost, &view->ghost_columns));
  view->own = view_block(own);
  if (ghost) {
    view->ghost = view_block(ghost);
    MUST(MatGetSize(ghost, NULL, &view->ghosts));
  }
}

/* Each entry stands for a square, which is stored by columns, or is a multiple of the identity. */
static struct block expand_block(struct block b, int size, bool is_full) {
  const int width = is_full ? size : 1, rows = b.rows * size, count = b.count * size * width;
  int *starts = integers(rows + 1), *columns = integers(count), *order = integers(count), next = 0;
  for (int i = 0; i < rows; starts[++i] = next)
    for (int k = b.starts[i / size]; k < b.starts[i / size + 1]; ++k)
      for (int j = 0; j < width; ++j, ++next) {
        columns[next] = b.columns[k] * size + (is_full ? j : i % size);
        order[next] = is_full ? (k * size + j) * size + i % size : k;
      }
  return (struct block){rows, count, starts, columns, b.values, order, is_full ? count : b.count};
}

static void expand(Mat a, struct sparse *view) {
  Mat base;
  int size, rows, base_rows;
  MUST(MatMAIJGetAIJ(a, &base));
  notes_of(base);
  MUST(MatGetBlockSize(a, &size));
  MUST(MatGetSize(a, &rows, NULL));
  MUST(MatGetSize(base, &base_rows, NULL));
  view_blocks(base, view);
  if (is_maij(a)) {
    size = rows / base_rows;
    view->ghosts *= size;
  }
  view->own = expand_block(view->own, size, is_baij(a));
  view->ghost = expand_block(view->ghost, size, is_baij(a));
  view->ghost_columns = expand_indices(view->ghosts / size, view->ghost_columns, size, NULL);
}

/* The given columns of an array that is stored by columns. */
static struct block dense_block(double *values, int rows, int width, const int *stored_columns) {
  int *starts = integers(rows + 1), *columns = integers((size_t)rows * width);
  int *order = integers((size_t)rows * width), next = 0;
  for (int i = 0; i < rows; starts[++i] = next)
    for (int j = 0; j < width; ++j, ++next) {
      columns[next] = j;
      order[next] = stored_columns[j] * rows + i;
    }
  return (struct block){rows, next, starts, columns, values, order};
}

static void view_dense(Mat a, struct sparse *view) {
  int rows, own, all, step;
  const double *lent;
  MUST(MatGetLocalSize(a, &rows, &own));
  MUST(MatGetSize(a, NULL, &all));
  MUST(MatDenseGetLDA(a, &step));
  if (rows > 0 && step != rows)
    ebb_stop("a dense Mat in a derivative has gaps between its columns. Leave its LDA as it is.");
  MUST(MatDenseGetArrayRead(a, &lent));
  /* The ghost columns come first, and then the rank's own. */
  int *columns = integers(all);
  view->ghosts = all - own;
  view->ghost_columns = columns;
  for (int j = 0; j < all; ++j)
    columns[j] = j >= view->ghosts        ? view->first_column + j - view->ghosts
                 : j < view->first_column ? j
                                          : j + own;
  view->own = dense_block((double *)lent, rows, own, columns + view->ghosts);
  view->ghost = dense_block((double *)lent, rows, view->ghosts, columns);
  view->own.stored = rows * all;
  MUST(MatDenseRestoreArrayRead(a, &lent));
}

static void forget_block(struct block b) {
  free((int *)b.starts), free((int *)b.columns), free((int *)b.order);
}

EBB_AS_IS void forget_rows(struct sparse *rows) {
  forget_block(rows->own), forget_block(rows->ghost), free((int *)rows->ghost_columns);
  *rows = (struct sparse){0};
}

static void view_others(Mat a, struct sparse *view) {
  struct notes *notes = notes_of(a);
  Mat base;
  MUST(MatMAIJGetAIJ(a, &base));
  if (!notes->rows.own.order || notes->state_of_rows != state_of(base)) {
    forget_rows(&notes->rows);
    (is_dense(a) ? view_dense : expand)(a, view);
    notes->rows = *view;
    notes->state_of_rows = state_of(base);
  }
  *view = notes->rows;
}

EBB_AS_IS void require_derived(Mat a) {
  if (notes_of(a)->underived)
    ebb_stop("the request uses the numbers of a Jacobian that SNESSolve has computed, which have "
             "no derivatives. Call MatZeroEntries, and assemble it again.");
}

EBB_AS_IS void view_matrix(Mat a, struct sparse *view) {
  struct notes *notes = notes_of(a);
  PetscBool assembled;
  MatType type;
  MUST(MatGetType(a, &type));
  require_derived(a);
  if (!is_stored(a))
    ebb_stop("a derivative needs the entries of a %sMat of the type %s. Use MATAIJ, MATBAIJ or "
             "MATDENSE%s.",
             a->factortype ? "factored " : "", type, a->factortype ? " with KSPSolve" : "");
  MUST(MatAssembled(a, &assembled));
  if (!assembled)
    ebb_stop("a Mat is used before it is assembled. Call MatAssemblyBegin and MatAssemblyEnd.");
  *view = (struct sparse){0};
  MUST(MatGetOwnershipRange(a, &view->first_row, NULL));
  MUST(MatGetOwnershipRangeColumn(a, &view->first_column, NULL));
  if (is_aij(a))
    view_blocks(a, view);
  else
    view_others(a, view);
  if (notes->is_placed && (notes->own != view->own.values || notes->ghost != view->ghost.values))
    ebb_stop(
        "PETSc has moved the numbers of a Mat away from their derivatives, as a preconditioner "
        "may do with MATBAIJ. Use MATAIJ.");
  notes->is_placed = true, notes->own = view->own.values, notes->ghost = view->ghost.values;
}
