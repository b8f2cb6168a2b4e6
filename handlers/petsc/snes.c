/* SNESSolve, as the equation F(x) - b = 0 with the program's own F. The program's Jacobian serves
 * only to solve for corrections, so it need not be exact. */
#include "handlers/petsc/handler.h"

#include <petscdmshell.h>
#include <stdlib.h>

typedef PetscErrorCode global_function(SNES, Vec, Vec, void *);
typedef PetscErrorCode local_function(DMDALocalInfo *, void *, void *, void *);

/* DMDASNESSetFunctionLocal installs a function of PETSc's with a context, and no header shows
 * either. So a trial finds that function, and the places of the arguments in its context. */
struct local_callback {
  local_function *function, *on_vectors;
  void *context;
  InsertMode mode;
};

static size_t offset_of(const void *part, size_t size, const char *whole) {
  enum { FARTHEST = 128 };
  for (size_t offset = 0; offset < FARTHEST; offset += size)
    if (!memcmp(whole + offset, part, size))
      return offset;
  ebb_stop("ebb cannot find the callback of DMDASNESSetFunctionLocal in this PETSc. Give the "
           "residual to SNESSetFunction.");
}

EBB_AS_IS static bool find_local_callback(global_function *function, const char *context,
                                          struct local_callback *found) {
  static global_function *of_petsc;
  static size_t at_function, at_vectors, at_context, at_mode;
  if (!of_petsc) {
    struct local_callback trial = {(local_function *)0x5a5a5a10, (local_function *)0x5a5a5a30,
                                   (void *)0x5a5a5a20, ADD_BC_VALUES};
    DM dm;
    void *installed;
    MUST(DMShellCreate(PETSC_COMM_SELF, &dm));
    MUST(DMDASNESSetFunctionLocal(dm, trial.mode, trial.function, trial.context));
    MUST(DMDASNESSetFunctionLocalVec(dm, trial.mode, (DMDASNESFunctionVec)trial.on_vectors,
                                     trial.context));
    MUST(DMSNESGetFunction(dm, &of_petsc, &installed));
    at_function = offset_of(&trial.function, sizeof trial.function, installed);
    at_vectors = offset_of(&trial.on_vectors, sizeof trial.on_vectors, installed);
    at_context = offset_of(&trial.context, sizeof trial.context, installed);
    at_mode = offset_of(&trial.mode, sizeof trial.mode, installed);
    MUST(DMDestroy(&dm));
  }
  if (function != of_petsc)
    return false;
  memcpy(&found->function, context + at_function, sizeof found->function);
  memcpy(&found->on_vectors, context + at_vectors, sizeof found->on_vectors);
  memcpy(&found->context, context + at_context, sizeof found->context);
  memcpy(&found->mode, context + at_mode, sizeof found->mode);
  return found->function || found->on_vectors;
}

static PetscErrorCode compute_locally(DM dm, struct local_callback local, Vec x, Vec f) {
  DMDALocalInfo info;
  Vec ghosted, target = f;
  PetscCall(DMDAGetLocalInfo(dm, &info));
  PetscCall(DMGetLocalVector(dm, &ghosted));
  PetscCall(DMGlobalToLocal(dm, x, INSERT_VALUES, ghosted));
  if (local.mode == ADD_VALUES) {
    PetscCall(DMGetLocalVector(dm, &target));
    PetscCall(VecZeroEntries(target));
  }
  if (local.on_vectors) {
    PetscCall(local.on_vectors(&info, ghosted, target, local.context));
  } else {
    void *in, *out;
    PetscCall(DMDAVecGetArray(dm, ghosted, &in));
    PetscCall(DMDAVecGetArray(dm, target, &out));
    PetscCall(local.function(&info, in, out, local.context));
    PetscCall(DMDAVecRestoreArray(dm, ghosted, &in));
    PetscCall(DMDAVecRestoreArray(dm, target, &out));
  }
  if (local.mode == ADD_VALUES) {
    PetscCall(VecZeroEntries(f));
    PetscCall(DMLocalToGlobal(dm, target, ADD_VALUES, f));
    PetscCall(DMRestoreLocalVector(dm, &target));
  }
  return DMRestoreLocalVector(dm, &ghosted);
}

STAND_IN(SNESComputeFunction, SNES snes, Vec x, Vec f) {
  global_function *function;
  void *context;
  struct local_callback local;
  DM dm;
  Vec b;
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(DMSNESGetFunction(dm, &function, &context));
  PetscCheck(function, comm_of(snes), PETSC_ERR_ARG_WRONGSTATE, "Must call SNESSetFunction()");
  if (find_local_callback(function, context, &local))
    PetscCall(compute_locally(dm, local, x, f));
  else
    PetscCall(function(snes, x, f, context));
  PetscCall(SNESGetRhs(snes, &b));
  return b ? VecAXPY(f, -1, b) : 0;
}

struct nonlinear_system {
  struct system system;
  SNES snes;
  Vec x, f;
};

static void residual(const ebb_equation *equation, double *r) {
  const struct nonlinear_system *nonlinear = (const struct nonlinear_system *)equation;
  overwrite(nonlinear->f);
  MUST(SNESComputeFunction(nonlinear->snes, nonlinear->x, nonlinear->f));
  copy(r, numbers_of(nonlinear->f), (int)equation->count);
}

/* Where PETSc has not seen the solution converge, a further step of Newton's must be small. */
static void judge_solution(const struct nonlinear_system *nonlinear) {
  const ebb_equation *equation = &nonlinear->system.equation;
  SNESConvergedReason reason;
  MUST(SNESGetConvergedReason(nonlinear->snes, &reason));
  if (reason > 0 && reason != SNES_CONVERGED_ITS)
    return;
  int n = (int)equation->count;
  double *f = zeros(n), *step = zeros(n), norm;
  MUST(SNESComputeFunction(nonlinear->snes, nonlinear->x, nonlinear->f));
  copy(f, numbers_of(nonlinear->f), n);
  equation->solve(equation, false, 1e-3, f, step);
  MUST(VecNorm(nonlinear->x, NORM_2, &norm));
  if (!(equation->norm(equation, true, step) <= 1e-5 * norm))
    ebb_stop("SNESSolve has ended with %s, so the derivative of the equation is not that of its "
             "result. Make the solver converge.",
             SNESConvergedReasons[reason]);
  free(f), free(step);
}

EBB_AS_IS static void linearize(struct nonlinear_system *nonlinear, SNES snes) {
  Mat j, p;
  KSP ksp;
  if (has_type(snes, SNESVINEWTONRSLS) || has_type(snes, SNESVINEWTONSSLS))
    ebb_stop("a variational inequality has no derivative here. Solve an equation, with a penalty.");
  *nonlinear = (struct nonlinear_system){.snes = snes};
  MUST(SNESGetSolution(snes, &nonlinear->x));
  MUST(SNESGetFunction(snes, &nonlinear->f, NULL, NULL));
  MUST(SNESGetJacobian(snes, NULL, &p, NULL, NULL));
  if (!p)
    MUST(SNESSetUpMatrices(snes));
  MUST(SNESGetJacobian(snes, &j, &p, NULL, NULL));
  MUST(SNESComputeJacobian(snes, nonlinear->x, j, p));
  MUST(SNESGetKSP(snes, &ksp));
  if (is_operator(j))
    MUST(KSPSetOperators(ksp, j, p));
  describe_system(&nonlinear->system, ksp, j, p, false, nonlinear->x);
  nonlinear->system.equation.tolerance = 1e-11;
  nonlinear->system.equation.solver = "SNESSolve";
  judge_solution(nonlinear);
}

/* The program's callback fills a Jacobian as plain code. A nest's blocks are watched one by one. */
struct watch {
  Mat matrix;
  PetscObjectState state;
  int count;
  struct watch *blocks;
};

EBB_AS_IS static void watch_matrix(struct watch *watch, Mat a) {
  *watch = (struct watch){a, a ? state_of(a) : 0, a ? count_blocks(a) : 0};
  watch->blocks = calloc(watch->count + 1, sizeof *watch);
  for (int k = 0; k < watch->count; ++k)
    watch_matrix(&watch->blocks[k], block_of(a, k));
}

/* Ends the watch. */
EBB_AS_IS static void note_changes(const struct watch *before, Mat a) {
  if (a && (a != before->matrix || state_of(a) != before->state))
    notes_of(a)->underived = true;
  const int count = a ? count_blocks(a) : 0;
  for (int k = 0; k < count || k < before->count; ++k)
    note_changes(k < before->count ? &before->blocks[k] : &(struct watch){0},
                 k < count ? block_of(a, k) : NULL);
  free(before->blocks);
}

STAND_IN(SNESSolve, SNES snes, Vec b, Vec x) {
  Mat j, p;
  struct nonlinear_system nonlinear;
  require_same_petsc();
  PetscCall(SNESGetJacobian(snes, &j, &p, NULL, NULL));
  struct watch of_j, of_p;
  watch_matrix(&of_j, j), watch_matrix(&of_p, p);
  PetscCall(SNESSolve(snes, b, x));
  linearize(&nonlinear, snes);
  PetscCall(SNESGetJacobian(snes, &j, &p, NULL, NULL));
  note_changes(&of_j, j), note_changes(&of_p, p);
  require_constant_space(nonlinear.system.null_space);
  require_constant_space(nonlinear.system.left_null_space);
  ebb_solved(residual, &nonlinear.system.equation, sizeof nonlinear);
  return 0;
}
