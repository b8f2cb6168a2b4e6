/* hypre's IJ interface and its solvers. */
#include "objectives.h"

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <math.h>

enum { N = 16 };
static int first, size;

static void start(void) {
  if (!size)
    HYPRE_Init();
  MPI_Comm_rank(MPI_COMM_WORLD, &first);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  first *= N, size *= N;
}

#define SHARED __attribute__((noinline)) static

struct problem {
  HYPRE_IJMatrix matrix;
  HYPRE_IJVector right_side, solution;
  HYPRE_ParCSRMatrix a;
  HYPRE_ParVector b, u;
};

/* Links each row to the next, round all ranks, with entries in the next rank's rows too. */
SHARED void add_chain(struct problem *p, const double *x, double skew) {
  HYPRE_IJMatrixInitialize(p->matrix);
  for (int i = 0; i < N; ++i) {
    const int here = first + i, next = (here + 1) % size;
    const double k = x[i], element[] = {k + 0.5, -k + skew * k * k, -k, k};
    HYPRE_IJMatrixAddToValues(p->matrix, 2, (int[]){2, 2}, (int[]){here, next},
                              (int[]){here, next, here, next}, element);
  }
  HYPRE_IJMatrixAssemble(p->matrix);
  HYPRE_IJMatrixGetObject(p->matrix, (void **)&p->a);
}

SHARED HYPRE_IJVector vector_of(const double *x, HYPRE_ParVector *object) {
  HYPRE_IJVector v;
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, first + N - 1, &v);
  HYPRE_IJVectorSetObjectType(v, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(v);
  HYPRE_IJVectorSetValues(v, N, NULL, x);
  HYPRE_IJVectorAddToValues(v, 2, (int[]){first, (first + N + 2) % size}, x + 3);
  HYPRE_IJVectorAssemble(v);
  HYPRE_IJVectorGetObject(v, (void **)object);
  return v;
}

SHARED void set_up(struct problem *p, const double *x, double skew) {
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, first + N - 1, first, first + N - 1, &p->matrix);
  HYPRE_IJMatrixSetObjectType(p->matrix, HYPRE_PARCSR);
  add_chain(p, x, skew);
  p->right_side = vector_of(x + N, &p->b);
  p->solution = vector_of(x, &p->u);
}

SHARED double finish(struct problem *p) {
  double u[N], sum = 0;
  HYPRE_IJVectorGetValues(p->solution, N, NULL, u);
  for (int i = 0; i < N; ++i)
    sum += sin(u[i] / 4 + i);
  HYPRE_IJMatrixDestroy(p->matrix);
  HYPRE_IJVectorDestroy(p->right_side);
  HYPRE_IJVectorDestroy(p->solution);
  return sum;
}

SHARED void run_multigrid(struct problem *p, int cycles) {
  HYPRE_Solver solver;
  HYPRE_BoomerAMGCreate(&solver);
  HYPRE_BoomerAMGSetTol(solver, 1e-14);
  HYPRE_BoomerAMGSetMaxIter(solver, cycles);
  HYPRE_BoomerAMGSetup(solver, p->a, p->b, p->u);
  HYPRE_BoomerAMGSolve(solver, p->a, p->b, p->u);
  HYPRE_BoomerAMGDestroy(solver);
}

OBJECTIVE(products, .setup = start) {
  struct problem p;
  double product;
  set_up(&p, x, 0.2);
  HYPRE_IJMatrixSetValues(p.matrix, 1, NULL, &first, &first, x + 20);
  HYPRE_IJMatrixAssemble(p.matrix);
  HYPRE_ParCSRMatrixMatvec(x[21], p.a, p.b, x[22], p.u);
  HYPRE_ParCSRMatrixMatvecT(x[23], p.a, p.u, 0, p.b);
  HYPRE_ParVectorInnerProd(p.b, p.u, &product);
  return product + finish(&p);
}

OBJECTIVE(multigrid, .setup = start, .iterative = true) {
  struct problem p;
  set_up(&p, x, 0);
  run_multigrid(&p, 100);
  return finish(&p);
}

/* The second solve has another matrix, and the first one's solution for its right side. */
OBJECTIVE(krylov, .setup = start, .iterative = true) {
  struct problem p;
  set_up(&p, x, 0.2);
  for (int step = 0; step < 2; ++step) {
    HYPRE_Solver solver;
    HYPRE_ParCSRGMRESCreate(MPI_COMM_WORLD, &solver);
    HYPRE_GMRESSetKDim(solver, 50);
    HYPRE_GMRESSetTol(solver, 1e-14);
    HYPRE_ParCSRGMRESSetup(solver, p.a, p.b, p.u);
    HYPRE_ParCSRGMRESSolve(solver, p.a, p.b, p.u);
    HYPRE_ParCSRGMRESDestroy(solver);
    HYPRE_ParVectorCopy(p.u, p.b);
    add_chain(&p, x + 5, 0.1);
  }
  return finish(&p);
}

OBJECTIVE(unconverged, .setup = start, .by_name = true) {
  struct problem p;
  set_up(&p, x, 0);
  run_multigrid(&p, 1);
  return finish(&p);
}

OBJECTIVE(unassembled, .setup = start, .by_name = true) {
  struct problem p;
  set_up(&p, x, 0);
  HYPRE_IJMatrixSetValues(p.matrix, 1, NULL, &first, &first, x + 20);
  HYPRE_ParCSRMatrixMatvec(1, p.a, p.b, 0, p.u);
  return finish(&p);
}
