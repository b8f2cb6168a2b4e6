/* The handler for hypre's IJ interface. The numbers of a ParCSR matrix and of a ParVector lie in
 * plain arrays, so their derivatives lie in the mirror. A solve is an equation.
 *
 * hypre counts no references. So what the program destroys lasts until the request ends, and the
 * reverse sweep works with copies of its own. */
#ifndef EBB_HANDLERS_HYPRE_HANDLER_H
#define EBB_HANDLERS_HYPRE_HANDLER_H

#include "handlers/common/sparse.h"

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <_hypre_IJ_mv.h>
#include <_hypre_parcsr_mv.h>

#define STAND_IN(f, ...) EBB_STAND_IN(HYPRE_Int, f, __VA_ARGS__)

/* What a request keeps for a ParCSR matrix or a ParVector. */
struct notes {
  /* A matrix is open from its first change to its assembly. */
  struct entries entries;
  bool open;
  /* The latest copy of the matrix. All copies have a communicator of their own. */
  hypre_ParCSRMatrix *copy;
  MPI_Comm comm;
  /* The solver for derivatives, and what it has been set up for. */
  HYPRE_Solver krylov, multigrid;
  hypre_ParCSRMatrix *solved, *transpose;
};

struct notes *notes_of(const void *object);
void drop_solver(struct notes *notes);

int length_of(hypre_ParVector *v);
double *numbers_of(hypre_ParVector *v);
void view_matrix(hypre_ParCSRMatrix *a, struct sparse *view);
/* Collective. A matrix with the present numbers, which lasts as long as derivatives need it. */
hypre_ParCSRMatrix *copy_of(hypre_ParCSRMatrix *a);
/* Collective. y += factor A x, or the same with the transpose. */
void multiply(hypre_ParCSRMatrix *a, bool transposed, double factor, const double *x, double *y);

#endif
