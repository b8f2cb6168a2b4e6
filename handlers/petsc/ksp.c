/* KSPSolve, as the equation A x - b = 0. */
#include "handlers/petsc/handler.h"

#include <math.h>
#include <petsc/private/kspimpl.h>
#include <stdlib.h>

typedef PetscErrorCode fill_vector(KSP, Vec, void *);
typedef PetscErrorCode fill_matrices(KSP, Mat, Mat, void *);

/* With a DM, PETSc sets a system up through the program's callbacks. They would run as plain code,
 * so they are called from here, and PETSc is then told that the DM is not active. */
struct callbacks {
  fill_vector *guess, *right_side;
  fill_matrices *operators;
  void *of_guess, *of_right_side, *of_operators;
};

EBB_AS_IS static void prepare_for_callbacks(KSP ksp, struct callbacks *all) {
  if (!ksp->vec_rhs)
    MUST(DMCreateGlobalVector(ksp->dm, &ksp->vec_rhs));
  if (!ksp->vec_sol)
    MUST(DMCreateGlobalVector(ksp->dm, &ksp->vec_sol));
  if (ksp->setupstage == KSP_SETUP_NEW) {
    Mat a;
    MUST(DMCreateMatrix(ksp->dm, &a));
    MUST(KSPSetOperators(ksp, a, a));
    MUST(MatDestroy(&a));
  }
  MUST(DMKSPGetComputeInitialGuess(ksp->dm, &all->guess, &all->of_guess));
  MUST(DMKSPGetComputeRHS(ksp->dm, &all->right_side, &all->of_right_side));
  MUST(DMKSPGetComputeOperators(ksp->dm, &all->operators, &all->of_operators));
}

static PetscErrorCode run_callbacks(KSP ksp) {
  struct callbacks all;
  Mat a, p;
  prepare_for_callbacks(ksp, &all);
  bool is_new = ksp->setupstage != KSP_SETUP_NEWRHS;
  if (is_new && all.guess) {
    PetscCall(all.guess(ksp, ksp->vec_sol, all.of_guess));
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  }
  if (all.right_side)
    PetscCall(all.right_side(ksp, ksp->vec_rhs, all.of_right_side));
  if (!is_new)
    return 0;
  PetscCheck(all.operators, comm_of(ksp), PETSC_ERR_ARG_WRONGSTATE,
             "You called KSPSetDM() but not KSPSetComputeOperators() or KSPSetDMActive()");
  PetscCall(KSPGetOperators(ksp, &a, &p));
  return all.operators(ksp, a, p, all.of_operators);
}

EBB_AS_IS static PetscErrorCode without_callbacks(KSP ksp, bool solves, bool transposed) {
  PetscBool active = ksp->dmActive;
  ksp->dmActive = PETSC_FALSE;
  PetscErrorCode code = !solves      ? KSPSetUp(ksp)
                        : transposed ? KSPSolveTranspose(ksp, ksp->vec_rhs, ksp->vec_sol)
                                     : KSPSolve(ksp, ksp->vec_rhs, ksp->vec_sol);
  ksp->dmActive = active;
  return code;
}

/* Some preconditioners convert a parallel BAIJ matrix, which moves its numbers. So it is open
 * meanwhile. Returns whether it has to be closed. */
static bool open_if_movable(Mat a) {
  PetscBool assembled;
  MUST(MatAssembled(a, &assembled));
  const bool opens =
      assembled && has_type(a, MATMPIBAIJ) && !notes_of(a)->open && !notes_of(a)->underived;
  if (opens)
    open_matrix(a, true);
  return opens;
}

static PetscErrorCode run(KSP ksp, bool solves, bool transposed) {
  Mat a, p;
  PetscCall(KSPGetOperators(ksp, &a, &p));
  const bool opened_a = open_if_movable(a), opened_p = open_if_movable(p);
  PetscCall(without_callbacks(ksp, solves, transposed));
  if (opened_a)
    PetscCall(close_matrix(a));
  return opened_p ? close_matrix(p) : 0;
}

EBB_AS_IS static void require_plain(KSP ksp) {
  require_same_petsc();
  if (ksp->dscale || ksp->presolve || ksp->postsolve || ksp->transpose.use_explicittranspose)
    ebb_stop("a KSP that scales or transposes its matrix, or has a function to run before or after "
             "the solve, has no derivative. Make those changes in the program.");
}

STAND_IN(KSPSetUp, KSP ksp) {
  require_plain(ksp);
  if (ksp->dmActive)
    PetscCall(run_callbacks(ksp));
  return run(ksp, false, false);
}

struct linear_system {
  struct system system;
  const double *b;
  Vec x;
};

EBB_AS_IS static Vec room_for_product(Mat a, Vec like) {
  Vec *room = &notes_of(a)->work;
  if (!*room) {
    MUST(VecDuplicate(like, room));
    adopt(*room);
  }
  return *room;
}

static void residual(const ebb_equation *equation, double *r) {
  const struct linear_system *linear = (const struct linear_system *)equation;
  const struct system *system = &linear->system;
  if (is_operator(system->a)) {
    Vec product = room_for_product(system->a, linear->x);
    MUST(system->transposed ? MatMultTranspose(system->a, linear->x, product)
                            : MatMult(system->a, linear->x, product));
    copy(r, numbers_of(product), length_of(product));
  } else {
    multiply(system->a, system->transposed, 1, equation->x, r);
  }
  for (size_t i = 0; i < equation->count; ++i)
    r[i] -= linear->b[i];
}

/* The true residual, relative to the right side. */
EBB_AS_IS static double accuracy_of(const struct linear_system *linear, Vec x) {
  const ebb_equation *equation = &linear->system.equation;
  Vec product;
  double *r, *b = zeros(length_of(x));
  MUST(VecDuplicate(x, &product));
  MUST((linear->system.transposed ? MatMultTranspose : MatMult)(linear->system.a, x, product));
  MUST(VecGetArray(product, &r));
  for (size_t i = 0; i < equation->count; ++i)
    r[i] -= b[i] = linear->b[i];
  double left = equation->norm(equation, false, r), given = equation->norm(equation, false, b);
  MUST(VecRestoreArray(product, &r));
  MUST(VecDestroy(&product));
  free(b);
  return given > 0 ? left / given : 0;
}

/* Derivatives are as accurate as the solution, within limits. */
EBB_AS_IS static void judge_solution(struct linear_system *linear, KSP ksp, Vec x) {
  double accuracy = accuracy_of(linear, x);
  bool was_tested = ksp->reason > 0 && ksp->reason != KSP_CONVERGED_ITS;
  if (!(accuracy <= (was_tested ? 1e-2 : 1e-6)))
    ebb_stop("KSPSolve has ended with %s and a relative residual of %.1e, so the derivative of the "
             "equation is not that of its result. Make the solver converge.",
             KSPConvergedReasons[ksp->reason], accuracy);
  linear->system.equation.tolerance = fmin(fmax(10 * accuracy, 1e-11), 1e-4);
  linear->system.equation.solver = "KSPSolve";
}

EBB_AS_IS static void replace(Vec *place, Vec v) {
  if (!v)
    return;
  MUST(PetscObjectReference((PetscObject)v));
  MUST(VecDestroy(place));
  *place = v;
}

EBB_AS_IS static void require_square(Mat a) {
  struct sparse view;
  int rows, columns;
  if (!is_operator(a))
    view_matrix(a, &view);
  MUST(MatGetLocalSize(a, &rows, &columns));
  if (rows != columns)
    ebb_stop("KSPSolve has a derivative only for a square matrix. Solve the normal equations.");
}

static PetscErrorCode solve(KSP ksp, Vec b, Vec x, bool transposed) {
  Mat a, p;
  require_plain(ksp);
  replace(&ksp->vec_rhs, b);
  replace(&ksp->vec_sol, x);
  if (ksp->dmActive)
    PetscCall(run_callbacks(ksp));
  b = ksp->vec_rhs, x = ksp->vec_sol;
  PetscCheck(b && x, comm_of(ksp), PETSC_ERR_ARG_NULL, "The solver has no vectors");
  /* The solution may take the right side's place. */
  double *right_side = zeros(length_of(b));
  copy(right_side, numbers_of(b), length_of(b));
  PetscCall(run(ksp, true, transposed));
  PetscCall(KSPGetOperators(ksp, &a, &p));
  require_square(a);
  struct linear_system linear = {.b = right_side, .x = x};
  describe_system(&linear.system, ksp, a, p, transposed, x);
  judge_solution(&linear, ksp, x);
  require_constant_space(linear.system.null_space);
  require_constant_space(linear.system.left_null_space);
  ebb_solved(residual, &linear.system.equation, sizeof linear);
  free(right_side);
  return 0;
}

STAND_IN(KSPSolve, KSP ksp, Vec b, Vec x) { return solve(ksp, b, x, false); }
STAND_IN(KSPSolveTranspose, KSP ksp, Vec b, Vec x) { return solve(ksp, b, x, true); }

STAND_IN(KSPMatSolve, KSP ksp, Mat b, Mat x) {
  int columns;
  PetscCall(MatGetSize(b, NULL, &columns));
  for (int j = 0; j < columns; ++j) {
    Vec right_side, solution;
    PetscCall(MatDenseGetColumnVecRead(b, j, &right_side));
    PetscCall(MatDenseGetColumnVecWrite(x, j, &solution));
    PetscCall(KSPSolve(ksp, right_side, solution));
    PetscCall(MatDenseRestoreColumnVecWrite(x, j, &solution));
    PetscCall(MatDenseRestoreColumnVecRead(b, j, &right_side));
  }
  return 0;
}

static const char shell_preconditioner;

STAND_IN(PCShellSetContext, PC pc, void *context) {
  *ebb_attachment(&shell_preconditioner) = pc;
  return PCShellSetContext(pc, context);
}

bool has_made_shell_preconditioner(void) { return *ebb_attachment(&shell_preconditioner); }
