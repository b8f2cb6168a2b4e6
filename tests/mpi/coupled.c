/* One of two programs in a job. With -DSOLVER it is built with ebb and asks for a gradient on its
 * own ranks. The other is built without, so ebb must add nothing to the calls that both make. */
#include "job.h"

#include <stdlib.h>

#ifdef SOLVER
#include <ebb/ebb.h>
#else
#define SOLVER 0
#endif

static MPI_Comm own;
static int copies;

static int count_copy(MPI_Comm from, int key, void *extra, void *value, void *copy, int *keep) {
  ++copies;
  *keep = 0;
  return MPI_SUCCESS;
}

#if SOLVER
/* Of the solver's ranks, only the first two talk. */
static double swap(void *x) {
  double other = *(double *)x;
  if (rank < 2)
    MPI_Sendrecv_replace(&other, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, own, MPI_STATUS_IGNORE);
  return (rank + 1) * other * other;
}
#endif

/* MPICH has room for 2,048 communicators. */
static void crowd(int count) {
  for (MPI_Comm parent = own; count > 0; --count)
    MPI_Comm_dup(parent, &own);
}

int main(int argc, char **argv) {
  MPI_Comm everyone, copy;
  MPI_Request copying;
  MPI_Win window;
  double *memory;
  int key;
  MPI_Init(&argc, &argv);
  MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(WORLD, key, NULL);
  MPI_Comm_idup(WORLD, &copy, &copying);
  MPI_Wait(&copying, MPI_STATUS_IGNORE);
  MPI_Comm_dup(copy, &everyone);
  expect(copies, 1);
  MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, everyone, &memory, &window);
  MPI_Comm_split(everyone, SOLVER, 0, &own);
  MPI_Comm_rank(own, &rank);
  crowd(argc > 1 ? atoi(argv[1]) : 0);
#if SOLVER
  double x = 3, dx = 0;
  ebb_gradient(swap, &x, (ebb_var[]){ebb_wrt(&x, &dx, 1)}, 1);
  expect(dx, (rank < 2 ? 2 - rank : rank + 1) * 2 * x);
#endif
  MPI_Win_free(&window);
  return MPI_Finalize();
}
