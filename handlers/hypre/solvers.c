/* Each solver, as the equation A x - b = 0.
 *
 * Few of hypre's solvers can solve with the transpose, and none tells how it was configured. So
 * derivatives have a solver of their own: GMRES with a cycle of BoomerAMG. */
#include "handlers/hypre/handler.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

struct system {
  ebb_equation equation;
  /* The first two are the program's, and serve only the residual. */
  hypre_ParCSRMatrix *a;
  const double *b;
  hypre_ParCSRMatrix *copy;
  struct notes *notes;
};

static hypre_ParVector *wrap(hypre_ParCSRMatrix *a, double *numbers) {
  hypre_ParVector *v = hypre_ParVectorCreate(a->comm, a->global_num_rows, a->row_starts);
  v->local_vector->data = numbers;
  v->local_vector->owns_data = 0;
  hypre_ParVectorInitialize(v);
  return v;
}

EBB_AS_IS void drop_solver(struct notes *notes) {
  if (!notes->solved)
    return;
  HYPRE_ParCSRGMRESDestroy(notes->krylov);
  HYPRE_BoomerAMGDestroy(notes->multigrid);
  hypre_ParCSRMatrixDestroy(notes->transpose);
  notes->solved = notes->transpose = NULL;
}

static void make_solver(const struct system *system, bool transposed, hypre_ParVector *b,
                        hypre_ParVector *x) {
  enum { RESTART = 50, MOST_ITERATIONS = 1000 };
  struct notes *notes = system->notes;
  drop_solver(notes);
  notes->solved = system->copy;
  if (transposed) {
    hypre_ParCSRMatrixTranspose(system->copy, &notes->transpose, 1);
    /* Multigrid expects each row's diagonal entry first. */
    hypre_CSRMatrixReorder(notes->transpose->diag);
  }
  HYPRE_BoomerAMGCreate(&notes->multigrid);
  HYPRE_BoomerAMGSetMaxIter(notes->multigrid, 1);
  HYPRE_BoomerAMGSetTol(notes->multigrid, 0);
  HYPRE_ParCSRGMRESCreate(notes->comm, &notes->krylov);
  HYPRE_ParCSRGMRESSetKDim(notes->krylov, RESTART);
  HYPRE_ParCSRGMRESSetMaxIter(notes->krylov, MOST_ITERATIONS);
  HYPRE_ParCSRGMRESSetPrecond(notes->krylov, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup,
                              notes->multigrid);
  HYPRE_ParCSRGMRESSetup(notes->krylov, transposed ? notes->transpose : system->copy, b, x);
}

EBB_AS_IS static void solve(const ebb_equation *equation, int transposed, double tolerance,
                            double *defect, double *step) {
  const struct system *system = (const struct system *)equation;
  struct notes *notes = system->notes;
  /* The program reads this flag, and ebb judges the solve by its defect. */
  HYPRE_Int errors = hypre_error_flag;
  hypre_ParVector *b = wrap(system->copy, defect), *x = wrap(system->copy, step);
  if (notes->solved != system->copy || !notes->transpose != !transposed)
    make_solver(system, transposed, b, x);
  HYPRE_ParCSRGMRESSetTol(notes->krylov, fmax(tolerance / 2, 1e-14));
  HYPRE_ParCSRGMRESSolve(notes->krylov, transposed ? notes->transpose : system->copy, b, x);
  hypre_ParVectorDestroy(b), hypre_ParVectorDestroy(x);
  hypre_error_flag = errors;
}

EBB_AS_IS static double norm(const ebb_equation *equation, int transposed, double *defect) {
  const struct system *system = (const struct system *)equation;
  return sqrt(sum_over(system->notes->comm, dot(defect, defect, (int)equation->count)));
}

static void residual(const ebb_equation *equation, double *r) {
  const struct system *system = (const struct system *)equation;
  multiply(system->a, false, 1, equation->x, r);
  for (size_t i = 0; i < equation->count; ++i)
    r[i] -= system->b[i];
}

/* A few cycles of multigrid also end without an error, so only the true residual tells whether the
 * equation has been solved. Derivatives are as accurate as the solution, within limits. */
EBB_AS_IS static void describe(struct system *system, const char *solver, hypre_ParCSRMatrix *a,
                               hypre_ParVector *b, hypre_ParVector *x) {
  *system = (struct system){{numbers_of(x), length_of(x), 0, norm, solve, solver},
                            a,
                            numbers_of(b),
                            copy_of(a),
                            notes_of(a)};
  double *r = zeros(length_of(x));
  hypre_ParVector *rest = wrap(a, r);
  hypre_ParCSRMatrixMatvecOutOfPlace(-1, a, x, 1, b, rest);
  double given = norm(&system->equation, false, numbers_of(b));
  double accuracy = given > 0 ? norm(&system->equation, false, r) / given : 0;
  hypre_ParVectorDestroy(rest);
  free(r);
  if (!(accuracy <= 1e-4))
    ebb_stop("%s has left a relative residual of %.1e, so the derivative of the equation is not "
             "that of its result. Make the solver converge to 1e-4 or less.",
             solver, accuracy);
  system->equation.tolerance = fmax(accuracy, 1e-11);
}

static void note_solve(const char *solver, void *a, void *b, void *x) {
  struct system system;
  describe(&system, solver, a, b, x);
  ebb_solved(residual, &system.equation, sizeof system);
}

/* Depends on each number of a matrix, and on its place. */
EBB_AS_IS static uint64_t fingerprint_of(void *a) {
  struct sparse view;
  view_matrix(a, &view);
  uint64_t sum = 0, bits;
  const struct block blocks[] = {view.own, view.ghost};
  for (const struct block *b = blocks; b < blocks + 2; ++b)
    for (int k = 0; k < b->count; ++k) {
      memcpy(&bits, &b->values[k], sizeof bits);
      sum = (sum ^ sum >> 29 ^ bits) * 0x9e3779b97f4a7c15 + b->columns[k];
    }
  return sum;
}

#define SOLVER(Name, Matrix, Vector)                                                               \
  STAND_IN(Name##Setup, HYPRE_Solver solver, Matrix a, Vector b, Vector x) {                       \
    uint64_t before = fingerprint_of(a);                                                           \
    HYPRE_Int code = Name##Setup(solver, a, b, x);                                                 \
    if (fingerprint_of(a) != before)                                                               \
      ebb_stop(#Name "Setup has changed its matrix. Choose another preconditioner.");              \
    return code;                                                                                   \
  }                                                                                                \
  STAND_IN(Name##Solve, HYPRE_Solver solver, Matrix a, Vector b, Vector x) {                       \
    HYPRE_Int code = Name##Solve(solver, a, b, x);                                                 \
    note_solve(#Name "Solve", a, b, x);                                                            \
    return code;                                                                                   \
  }                                                                                                \
  STAND_IN(Name##GetFinalRelativeResidualNorm, HYPRE_Solver solver, double *value) {               \
    ebb_overwritten(value, sizeof *value);                                                         \
    return Name##GetFinalRelativeResidualNorm(solver, value);                                      \
  }
#define KRYLOV(Name)                                                                               \
  SOLVER(HYPRE_##Name, HYPRE_Matrix, HYPRE_Vector)                                                 \
  SOLVER(HYPRE_ParCSR##Name, HYPRE_ParCSRMatrix, HYPRE_ParVector)

KRYLOV(PCG)
KRYLOV(GMRES)
KRYLOV(FlexGMRES)
KRYLOV(LGMRES)
KRYLOV(COGMRES)
KRYLOV(BiCGSTAB)
SOLVER(HYPRE_BoomerAMG, HYPRE_ParCSRMatrix, HYPRE_ParVector)
SOLVER(HYPRE_ParCSRHybrid, HYPRE_ParCSRMatrix, HYPRE_ParVector)
SOLVER(HYPRE_ILU, HYPRE_ParCSRMatrix, HYPRE_ParVector)
