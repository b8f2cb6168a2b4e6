/* The linear solves of derivatives. All of this runs as it is.
 *
 * The program's own solver is left alone, with its counts and monitors. Its preconditioner is
 * borrowed for as long as it belongs to the same matrices. Otherwise a new one of its kind is made
 * for a copy of the matrix. ebb measures each solve by the true defect, so a poor choice here costs
 * only time.
 *
 * A system without a matrix has nothing to copy, and its callback may be of no use by the time of
 * the reverse sweep. That multiplies by the transpose through the tape of the residual. */
#include "handlers/petsc/handler.h"

#include <math.h>
#include <petsc/private/kspimpl.h>
#include <stdlib.h>

enum { LONGEST_CYCLE = 200, MOST_ITERATIONS = 10000 };

static Vec wrap(const struct system *system, double *numbers) {
  Vec v;
  MUST(VecCreateMPIWithArray(system->comm, 1, (int)system->equation.count, PETSC_DECIDE, numbers,
                             &v));
  return v;
}

static void remove_space(const struct system *system, bool left, Vec v) {
  MatNullSpace space = left ? system->left_null_space : system->null_space;
  if (space)
    MUST(MatNullSpaceRemove(space, v));
}

EBB_AS_IS static double norm_of_defect(const ebb_equation *equation, int transposed,
                                       double *defect) {
  const struct system *system = (const struct system *)equation;
  double norm;
  Vec v = wrap(system, defect);
  remove_space(system, system->transposed == !!transposed, v);
  MUST(VecNorm(v, NORM_2, &norm));
  MUST(VecDestroy(&v));
  return norm;
}

/* The object's type, if it is in the list. */
static const char *type_among(void *object, const char *const *types) {
  while (*types && !has_type(object, *types))
    ++types;
  return *types;
}

static bool is_unchanged(const struct system *system) {
  return state_of(system->a) == system->state_of_a && state_of(system->p) == system->state_of_p;
}

static bool has_transpose(PC pc);

static bool have_transposes(int count, const KSP *parts) {
  for (int i = 0; i < count; ++i) {
    PC inner;
    MUST(KSPGetPC(parts[i], &inner));
    MUST(KSPSetUp(parts[i]));
    if (!has_type(parts[i], KSPPREONLY) || !has_transpose(inner))
      return false;
  }
  return true;
}

static bool is_split_in_turns(PC pc) {
  PCCompositeType type = PC_COMPOSITE_SCHUR;
  if (has_type(pc, PCFIELDSPLIT))
    MUST(PCFieldSplitGetType(pc, &type));
  return type != PC_COMPOSITE_SCHUR && type != PC_COMPOSITE_GKB;
}

/* Many preconditioners claim a transpose, and then fail in one of their parts. */
static bool has_transpose(PC pc) {
  static const char *const diagonal[] = {PCNONE, PCJACOBI, PCPBJACOBI, NULL};
  static const char *const factored[] = {PCILU, PCICC, PCLU, PCCHOLESKY, NULL};
  PetscBool has = type_among(pc, diagonal) != NULL;
  if (type_among(pc, factored)) {
    Mat factors;
    MUST(PCFactorGetMatrix(pc, &factors));
    MUST(MatHasOperation(factors, MATOP_SOLVE_TRANSPOSE, &has));
  } else if (has_type(pc, PCBJACOBI) || has_type(pc, PCASM)) {
    int count;
    KSP *blocks;
    MUST((has_type(pc, PCASM) ? PCASMGetSubKSP : PCBJacobiGetSubKSP)(pc, &count, NULL, &blocks));
    has = have_transposes(count, blocks);
  } else if (is_split_in_turns(pc)) {
    int count;
    KSP *fields;
    MUST(PCFieldSplitGetSubKSP(pc, &count, &fields));
    has = have_transposes(count, fields);
    MUST(PetscFree(fields));
  }
  return has;
}

static bool can_borrow(const struct system *system) {
  PetscBool has_a, has_p;
  Mat a = NULL, p = NULL;
  MUST(PCGetOperatorsSet(system->pc, &has_a, &has_p));
  if (has_a && has_p)
    MUST(PCGetOperators(system->pc, &a, &p));
  if (a != system->a || p != system->p || !is_unchanged(system))
    return false;
  MUST(PCSetUp(system->pc));
  MUST(PCSetUpOnBlocks(system->pc));
  return true;
}

static KSP borrowing_solver(const struct system *system) {
  KSP ksp;
  MUST(KSPCreate(system->comm, &ksp));
  MUST(KSPSetPC(ksp, system->pc));
  MUST(KSPSetType(ksp, system->method));
  return ksp;
}

EBB_AS_IS static PetscErrorCode apply_borrowed(PC pc, Vec x, Vec y) {
  PetscCall(PCShellGetContext(pc, &pc));
  return PCApply(pc, x, y);
}

/* Many matrices are symmetric but for their boundary rows. A preconditioner such as multigrid then
 * serves their transpose better than a weaker one of its own would. */
static KSP crossed_solver(const struct system *system) {
  KSP ksp;
  PC pc;
  Mat a;
  MUST(KSPCreate(system->comm, &ksp));
  MUST(KSPSetType(ksp, KSPFGMRES));
  MUST(KSPGMRESSetRestart(ksp, LONGEST_CYCLE));
  MUST(MatCreateTranspose(system->a, &a));
  MUST(MatSetNullSpace(a, system->left_null_space));
  MUST(KSPSetOperators(ksp, a, a));
  MUST(MatDestroy(&a));
  MUST(KSPGetPC(ksp, &pc));
  MUST(PCSetType(pc, PCSHELL));
  MUST(PCShellSetContext(pc, system->pc));
  MUST(PCShellSetApply(pc, apply_borrowed));
  return ksp;
}

/* These kinds need nothing but the matrix. For the others PETSc's default serves. */
static void note_kind(struct system *system) {
  static const char *const kinds[] = {PCNONE,      PCJACOBI, PCSOR,      PCILU,  PCICC,
                                      PCLU,        PCASM,    PCCHOLESKY, PCGAMG, PCHYPRE,
                                      PCREDUNDANT, PCSVD,    NULL};
  MatSolverType package = NULL;
  system->pc_type = type_among(system->pc, kinds);
  if (has_type(system->pc, PCLU) || has_type(system->pc, PCCHOLESKY))
    MUST(PCFactorGetMatSolverType(system->pc, &package));
  MUST(PetscStrncpy(system->package, package, sizeof system->package));
}

EBB_AS_IS static PetscErrorCode multiply_through_tape(Mat a, Vec x, Vec y) {
  const double *factor;
  double *product;
  PetscCall(VecGetArrayRead(x, &factor));
  PetscCall(VecGetArray(y, &product));
  ebb_multiply_transposed(factor, product);
  PetscCall(VecRestoreArray(y, &product));
  return VecRestoreArrayRead(x, &factor);
}

static Mat transposed_jacobian(const struct system *system) {
  const int count = (int)system->equation.count;
  Mat a;
  MUST(MatCreateShell(system->comm, count, count, PETSC_DETERMINE, PETSC_DETERMINE, NULL, &a));
  MUST(MatShellSetOperation(a, MATOP_MULT, (void (*)(void))multiply_through_tape));
  return a;
}

/* A conversion may move the numbers of its source, which must stay with their derivatives. */
static Mat convert_to_aij(Mat a) {
  MUST(MatDuplicate(a, MAT_COPY_VALUES, &a));
  MUST(MatConvert(a, MATAIJ, MAT_INPLACE_MATRIX, &a));
  return a;
}

static bool is_saddle_point(Mat a) {
  IS zeros;
  int count;
  MUST(MatFindZeroDiagonals(a, &zeros));
  MUST(ISGetSize(zeros, &count));
  MUST(ISDestroy(&zeros));
  return count > 0;
}

/* PETSc's default divides by the diagonal. */
static void split_saddle_point(KSP ksp, PC pc) {
  MUST(KSPSetType(ksp, KSPFGMRES));
  MUST(PCSetType(pc, PCFIELDSPLIT));
  MUST(PCFieldSplitSetDetectSaddlePoint(pc, PETSC_TRUE));
  MUST(PCFieldSplitSetSchurPre(pc, PC_FIELDSPLIT_SCHUR_PRE_SELFP, NULL));
}

/* Its matrices are transposed already. `numbers` is null if there are none. */
static KSP make_solver(const struct system *system, Mat numbers, bool transposed) {
  KSP ksp;
  PC pc;
  Mat p = NULL;
  MUST(KSPCreate(system->comm, &ksp));
  MUST(KSPSetOptionsPrefix(ksp, "ebb_"));
  MUST(KSPGetPC(ksp, &pc));
  if (numbers)
    p = convert_to_aij(numbers);
  if (numbers && transposed)
    MUST(MatTranspose(p, MAT_INPLACE_MATRIX, &p));
  if (!numbers || system->pc_type)
    MUST(PCSetType(pc, numbers ? system->pc_type : PCNONE));
  if (*system->package)
    MUST(PCFactorSetMatSolverType(pc, system->package));
  Mat a = system->matrix_free ? transposed_jacobian(system) : p;
  MUST(MatSetNullSpace(a, transposed ? system->left_null_space : system->null_space));
  MUST(KSPSetOperators(ksp, a, p ? p : a));
  if (!strcmp(system->method, KSPCG))
    MUST(KSPSetType(ksp, KSPCG));
  if (system->matrix_free)
    MUST(KSPGMRESSetRestart(ksp, LONGEST_CYCLE));
  if (p && !system->pc_type && is_saddle_point(p))
    split_saddle_point(ksp, pc);
  MUST(KSPSetFromOptions(ksp));
  if (a != p)
    MUST(MatDestroy(&a));
  MUST(MatDestroy(&p));
  return ksp;
}

static KSP separate_solver(const struct system *system, bool transposed) {
  struct notes *notes = system->notes;
  Mat a = system->copy || system->matrix_free ? system->copy : system->a;
  PetscObjectState state = a ? state_of(a) : 0;
  if (!notes->apart || notes->matrix_of_apart != a || notes->state_of_apart != state ||
      notes->apart_is_transposed != transposed) {
    notes->matrix_of_apart = a;
    notes->state_of_apart = state;
    notes->apart_is_transposed = transposed;
    MUST(KSPDestroy(&notes->apart));
    notes->apart = make_solver(system, a, transposed);
  }
  MUST(PetscObjectReference((PetscObject)notes->apart));
  return notes->apart;
}

/* Releases the solver. Returns whether it has got anywhere. */
static bool run_solver(KSP ksp, bool transposes, double tolerance, int iterations, Vec b, Vec x) {
  const double least_progress = 1e-2;
  /* The solver measures a preconditioned defect, so it needs a margin. */
  MUST(KSPSetTolerances(ksp, fmax(tolerance / 10, 1e-14), 0, PETSC_DEFAULT, iterations));
  bool works = (transposes ? KSPSolveTranspose(ksp, b, x) : KSPSolve(ksp, b, x)) == 0 &&
               (ksp->reason != KSP_DIVERGED_ITS || ksp->rnorm <= least_progress * ksp->rnorm0);
  MUST(KSPDestroy(&ksp));
  return works;
}

static bool solve_somehow(const struct system *system, bool reversed, bool transposed,
                          double tolerance, Vec b, Vec x) {
  if (system->matrix_free && !reversed)
    return run_solver(borrowing_solver(system), transposed, tolerance, MOST_ITERATIONS, b, x);
  bool *has_failed = &system->notes->borrowing_has_failed;
  if (!*has_failed && (system->keeps_pc || !reversed) && can_borrow(system)) {
    const bool fits = !transposed || sum_over(system->comm, !has_transpose(system->pc)) == 0;
    if (fits || !system->pc_type) {
      if (fits ? run_solver(borrowing_solver(system), transposed, tolerance, MOST_ITERATIONS, b, x)
               : run_solver(crossed_solver(system), false, tolerance, LONGEST_CYCLE, b, x))
        return true;
      *has_failed = true;
    }
  }
  return run_solver(separate_solver(system, transposed), false, tolerance, MOST_ITERATIONS, b, x);
}

EBB_AS_IS static void solve(const ebb_equation *equation, int reversed, double tolerance,
                            double *defect, double *step) {
  const struct system *system = (const struct system *)equation;
  const bool left = system->transposed != !!reversed;
  Vec b = wrap(system, defect), x = wrap(system, step);
  if (!solve_somehow(system, reversed, left && !system->symmetric, tolerance, b, x))
    ebb_stop("the solve for the derivative of %s has failed. Give it a better preconditioner, with "
             "options such as -ebb_pc_type.",
             equation->solver);
  remove_space(system, left, x);
  MUST(VecDestroy(&b));
  MUST(VecDestroy(&x));
}

static bool has_entries(Mat a) {
  for (int k = 0; k < count_blocks(a); ++k)
    if (block_of(a, k) && !is_stored(block_of(a, k)))
      return false;
  return has_type(a, MATNEST) || !is_operator(a);
}

/* One copy serves all solves with the same numbers. A nest's state does not follow its blocks'. */
static Mat copy_of(Mat a) {
  struct notes *notes = notes_of(a);
  if (!notes->copy || notes->state_of_copy != state_of(a) || has_type(a, MATNEST)) {
    notes->copy = adopt(convert_to_aij(a));
    notes->state_of_copy = state_of(a);
  }
  return notes->copy;
}

static Mat diagonal_of(Mat a) {
  Vec diagonal;
  Mat d;
  MUST(MatCreateVecs(a, NULL, &diagonal));
  MUST(MatGetDiagonal(a, diagonal));
  const int count = length_of(diagonal);
  MUST(MatCreateAIJ(comm_of(a), count, count, PETSC_DETERMINE, PETSC_DETERMINE, 1, NULL, 0, NULL,
                    &d));
  MUST(MatDiagonalSet(d, diagonal, INSERT_VALUES));
  MUST(VecDestroy(&diagonal));
  return adopt(d);
}

/* What a reverse sweep makes its own preconditioner from, or null. */
static Mat numbers_for_reverse(const struct system *system) {
  if (!system->matrix_free)
    return copy_of(system->a);
  if (has_entries(system->p))
    return copy_of(system->p);
  return has_type(system->pc, PCJACOBI) ? diagonal_of(system->p) : NULL;
}

/* Tries one random vector. */
static bool is_symmetric(Mat a) {
  struct notes *notes = notes_of(a);
  if (notes->state_of_symmetry == state_of(a))
    return notes->symmetric;
  Vec v, by_rows, by_columns;
  double norm, difference;
  MUST(MatCreateVecs(a, &v, &by_rows));
  MUST(VecDuplicate(v, &by_columns));
  MUST(VecSetRandom(v, NULL));
  MUST(MatMult(a, v, by_rows));
  MUST(MatMultTranspose(a, v, by_columns));
  MUST(VecNorm(by_rows, NORM_2, &norm));
  MUST(VecAXPY(by_columns, -1, by_rows));
  MUST(VecNorm(by_columns, NORM_2, &difference));
  MUST(VecDestroy(&v) || VecDestroy(&by_rows) || VecDestroy(&by_columns));
  notes->state_of_symmetry = state_of(a);
  return notes->symmetric = difference <= 1e-14 * norm;
}

static KSPType method_like(KSP ksp, bool symmetric) {
  if (symmetric && has_type(ksp, KSPCG))
    return KSPCG;
  return has_type(ksp, KSPBCGS) ? KSPBCGS : has_type(ksp, KSPFGMRES) ? KSPFGMRES : KSPGMRES;
}

EBB_AS_IS void describe_system(struct system *system, KSP ksp, Mat a, Mat p, bool transposed,
                               Vec x) {
  const bool matrix_free = !has_entries(a), symmetric = !matrix_free && is_symmetric(a);
  *system = (struct system){
      .equation = {numbers_to_change(x), length_of(x), .norm = norm_of_defect, .solve = solve},
      .comm = comm_of(a),
      .a = a,
      .p = p,
      .state_of_a = state_of(a),
      .state_of_p = state_of(p),
      .notes = notes_of(a),
      .method = method_like(ksp, symmetric || matrix_free),
      .symmetric = symmetric,
      .transposed = transposed,
      .matrix_free = matrix_free};
  notes_of(p);
  MUST(KSPGetPC(ksp, &system->pc));
  note_kind(system);
  system->keeps_pc = !has_type(system->pc, PCSHELL) && !has_made_shell_preconditioner() &&
                     has_entries(p) && !matrix_free;
  if (system->keeps_pc)
    notes_of(system->pc);
  if (ebb_is_taping())
    system->copy = numbers_for_reverse(system);
  MUST(MatGetNullSpace(a, &system->null_space));
  MUST(MatGetTransposeNullSpace(a, &system->left_null_space));

  /* The equation leaves a part in the null space open. It has a derivative if it is always zero. */
  double *rest = zeros(length_of(x)), norm;
  copy(rest, system->equation.x, length_of(x));
  MUST(VecNorm(x, NORM_2, &norm));
  if (norm_of_defect(&system->equation, true, rest) < (1 - 1e-12) * norm)
    ebb_stop("a solution has a part in its matrix's null space, which comes from the first guess. "
             "Remove that part from the guess, with MatNullSpaceRemove.");
  free(rest);
}
