/* IJMatrix and ParCSRMatrix. See handlers/common/sparse.h for assembly. */
#include "handlers/hypre/handler.h"

#include <stdlib.h>
#include <string.h>

static struct block block_of(hypre_CSRMatrix *m) {
  return (struct block){m->num_rows, m->i ? m->i[m->num_rows] : 0, m->i, m->j, m->data};
}

EBB_AS_IS void view_matrix(hypre_ParCSRMatrix *a, struct sparse *view) {
  if (notes_of(a)->open)
    ebb_stop("a matrix of hypre's is used before it is assembled. Call HYPRE_IJMatrixAssemble.");
  *view = (struct sparse){a->first_row_index, a->first_col_diag, a->offd->num_cols,
                          a->col_map_offd,    block_of(a->diag), block_of(a->offd)};
}

/* The list of a matrix's entries, which starts with those that it has. */
static struct entries *open_matrix(HYPRE_IJMatrix a) {
  struct notes *notes = notes_of(a->object);
  if (!notes->open && a->assemble_flag) {
    struct sparse view;
    view_matrix(a->object, &view);
    list_matrix(&notes->entries, &view, false, 1, KEPT);
    give_up_numbers(&view);
  }
  notes->open = true;
  return &notes->entries;
}

/* hypre ignores insertions in other ranks' rows. Null counts are all one. */
static void list_rows(HYPRE_IJMatrix a, int count, const int *lengths, const int *rows,
                      const int *starts, const int *columns, const double *values,
                      enum entry_kind kind) {
  struct entries *list = open_matrix(a);
  for (int i = 0, next = 0; i < count; ++i) {
    int length = lengths ? lengths[i] : 1, start = starts ? starts[i] : next;
    next += length;
    if (kind == ADDED || (a->row_partitioning[0] <= rows[i] && rows[i] < a->row_partitioning[1]))
      list_values(list, 1, &rows[i], length, columns + start, values + start, kind);
  }
}

#define CHANGE_VALUES(f, kind)                                                                     \
  STAND_IN(f, HYPRE_IJMatrix a, int count, int *lengths, const int *rows, const int *columns,      \
           const double *values) {                                                                 \
    list_rows(a, count, lengths, rows, NULL, columns, values, kind);                               \
    return f(a, count, lengths, rows, columns, values);                                            \
  }                                                                                                \
  STAND_IN(f##2, HYPRE_IJMatrix a, int count, int *lengths, const int *rows, const int *starts,    \
           const int *columns, const double *values) {                                             \
    list_rows(a, count, lengths, rows, starts, columns, values, kind);                             \
    return f##2(a, count, lengths, rows, starts, columns, values);                                 \
  }
CHANGE_VALUES(HYPRE_IJMatrixSetValues, INSERTED)
CHANGE_VALUES(HYPRE_IJMatrixAddToValues, ADDED)

STAND_IN(HYPRE_IJMatrixAssemble, HYPRE_IJMatrix a) {
  struct entries *list = open_matrix(a);
  HYPRE_Int code = HYPRE_IJMatrixAssemble(a);
  struct sparse view;
  notes_of(a->object)->open = false;
  view_matrix(a->object, &view);
  send_to_owners(list, a->comm, view.first_row, view.own.rows);
  settle_matrix(list, &view, a->comm);
  return code;
}

STAND_IN(HYPRE_IJMatrixSetConstantValues, HYPRE_IJMatrix a, double value) {
  struct sparse view;
  view_matrix(a->object, &view);
  for (int k = 0; k < view.own.count; ++k)
    view.own.values[k] = value;
  for (int k = 0; k < view.ghost.count; ++k)
    view.ghost.values[k] = value;
  return HYPRE_GetError();
}

static bool same(const void *a, const void *b, size_t bytes) {
  return !bytes || !memcmp(a, b, bytes);
}

static bool same_block(struct block a, struct block b) {
  return a.count == b.count && (!a.count || same(a.starts, b.starts, a.rows * sizeof(int))) &&
         same(a.columns, b.columns, a.count * sizeof(int)) &&
         same(a.values, b.values, a.count * sizeof(double));
}

EBB_AS_IS static void destroy_copy(void *copy) { hypre_ParCSRMatrixDestroy(copy); }

EBB_AS_IS hypre_ParCSRMatrix *copy_of(hypre_ParCSRMatrix *a) {
  struct notes *notes = notes_of(a);
  hypre_ParCSRMatrix *old = notes->copy;
  int serves = old && same_block(block_of(a->diag), block_of(old->diag)) &&
               same_block(block_of(a->offd), block_of(old->offd)) &&
               a->offd->num_cols == old->offd->num_cols &&
               same(a->col_map_offd, old->col_map_offd, a->offd->num_cols * sizeof(int));
  MPI_Allreduce(MPI_IN_PLACE, &serves, 1, MPI_INT, MPI_MIN, a->comm);
  if (serves)
    return old;
  drop_solver(notes);
  if (!old)
    PMPI_Comm_dup(a->comm, &notes->comm);
  else if (ebb_is_taping())
    ebb_defer(destroy_copy, old);
  else
    destroy_copy(old);
  notes->copy = hypre_ParCSRMatrixClone(a, 1);
  notes->copy->comm = notes->comm;
  hypre_MatvecCommPkgCreate(notes->copy);
  return notes->copy;
}

/* Adds the numbers of a vector that are a matrix's ghost columns to an array, or the reverse. */
struct gather {
  hypre_ParCSRMatrix *matrix;
  bool reverse;
};

EBB_AS_IS static void apply_gather(const void *context, int transposed, double *in, double *out) {
  enum { TO_GHOSTS = 1, TO_OWNERS = 2 };
  const struct gather *g = context;
  hypre_ParCSRCommPkg *plan = g->matrix->comm_pkg;
  int shared = plan->send_map_starts[plan->num_sends], ghosts = g->matrix->offd->num_cols;
  double *from = transposed ? out : in, *to = transposed ? in : out;
  double *of_owner = zeros(shared), *of_ghosts = zeros(ghosts);
  if (g->reverse == !!transposed) {
    for (int k = 0; k < shared; ++k)
      of_owner[k] = from[plan->send_map_elmts[k]];
    hypre_ParCSRCommHandleDestroy(
        hypre_ParCSRCommHandleCreate(TO_GHOSTS, plan, of_owner, of_ghosts));
    for (int k = 0; k < ghosts; ++k)
      to[k] += of_ghosts[k];
  } else {
    copy(of_ghosts, from, ghosts);
    hypre_ParCSRCommHandleDestroy(
        hypre_ParCSRCommHandleCreate(TO_OWNERS, plan, of_ghosts, of_owner));
    for (int k = 0; k < shared; ++k)
      to[plan->send_map_elmts[k]] += of_owner[k];
  }
  free(of_owner), free(of_ghosts);
}

void multiply(hypre_ParCSRMatrix *a, bool transposed, double factor, const double *x, double *y) {
  struct sparse view;
  view_matrix(a, &view);
  struct gather g = {copy_of(a), transposed};
  double *ghosts = zeros(view.ghosts);
  if (!transposed)
    ebb_apply_linear(apply_gather, &g, sizeof g, x, a->diag->num_cols, ghosts, view.ghosts);
  multiply_block(view.own, transposed, factor, x, y);
  multiply_block(view.ghost, transposed, factor, transposed ? x : ghosts, transposed ? ghosts : y);
  if (transposed)
    ebb_apply_linear(apply_gather, &g, sizeof g, ghosts, view.ghosts, y, a->diag->num_cols);
  free(ghosts);
}

#define MATVEC(f, transposed)                                                                      \
  STAND_IN(f, double alpha, HYPRE_ParCSRMatrix a, HYPRE_ParVector x, double beta,                  \
           HYPRE_ParVector y) {                                                                    \
    double *given = zeros(length_of(x));                                                           \
    copy(given, numbers_of(x), length_of(x));                                                      \
    HYPRE_ParVectorScale(beta, y);                                                                 \
    multiply(a, transposed, alpha, given, numbers_of(y));                                          \
    free(given);                                                                                   \
    return HYPRE_GetError();                                                                       \
  }
MATVEC(HYPRE_ParCSRMatrixMatvec, false)
MATVEC(HYPRE_ParCSRMatrixMatvecT, true)
