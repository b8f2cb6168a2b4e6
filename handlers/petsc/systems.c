/* The linear solves of derivatives. All of this runs as it is.
 *
 * The program's own solver is left alone, with its counts and monitors. Its preconditioner is
 * borrowed for as long as it belongs to the same matrices. Otherwise a new one of its kind is made
 * for a copy of the matrix. ebb measures each solve by the true defect, so a poor choice here costs
 * only time. */
#include "handlers/petsc/handler.h"

#include <math.h>
#include <stdlib.h>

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

static bool is_any(void *object, const char *const *types) {
  while (*types && !has_type(object, *types))
    ++types;
  return *types;
}

static bool is_unchanged(const struct system *system) {
  return state_of(system->a) == system->state_of_a && state_of(system->p) == system->state_of_p;
}

/* Many preconditioners claim a transpose, and then fail in one of their parts. */
static bool has_transpose(PC pc) {
  static const char *const diagonal[] = {PCNONE, PCJACOBI, PCPBJACOBI, NULL};
  static const char *const factored[] = {PCILU, PCICC, PCLU, PCCHOLESKY, NULL};
  PetscBool has = is_any(pc, diagonal);
  if (is_any(pc, factored)) {
    Mat factors;
    MUST(PCFactorGetMatrix(pc, &factors));
    MUST(MatHasOperation(factors, MATOP_SOLVE_TRANSPOSE, &has));
  } else if (has_type(pc, PCBJACOBI) || has_type(pc, PCASM)) {
    int count;
    KSP *blocks;
    MUST((has_type(pc, PCASM) ? PCASMGetSubKSP : PCBJacobiGetSubKSP)(pc, &count, NULL, &blocks));
    has = PETSC_TRUE;
    for (int i = 0; i < count; ++i) {
      PC inner;
      MUST(KSPGetPC(blocks[i], &inner));
      has = has && has_type(blocks[i], KSPPREONLY) && has_transpose(inner);
    }
  }
  return has;
}

/* The callbacks of a shell may need a context that has gone. */
static bool can_borrow(const struct system *system, bool transposed) {
  PetscBool has_a, has_p;
  Mat a = NULL, p = NULL;
  MUST(PCGetOperatorsSet(system->pc, &has_a, &has_p));
  if (has_a && has_p)
    MUST(PCGetOperators(system->pc, &a, &p));
  if (a != system->a || p != system->p || !is_unchanged(system) || has_type(system->pc, PCSHELL))
    return false;
  MUST(PCSetUp(system->pc));
  MUST(PCSetUpOnBlocks(system->pc));
  return !transposed || sum_over(system->comm, !has_transpose(system->pc)) == 0;
}

static KSP borrowing_solver(const struct system *system) {
  KSP *ksp = &system->notes->sharing;
  if (!*ksp) {
    MUST(KSPCreate(system->comm, ksp));
    MUST(KSPSetPC(*ksp, system->pc));
  }
  MUST(KSPSetType(*ksp, system->method));
  return *ksp;
}

/* These kinds need nothing but the matrix. For the others PETSc's default serves. */
static void imitate(PC model, PC pc) {
  static const char *const kinds[] = {PCNONE,      PCJACOBI, PCSOR,      PCILU,  PCICC,
                                      PCLU,        PCASM,    PCCHOLESKY, PCGAMG, PCHYPRE,
                                      PCREDUNDANT, PCSVD,    NULL};
  PCType type;
  MatSolverType package = NULL;
  if (!is_any(model, kinds))
    return;
  MUST(PCGetType(model, &type));
  MUST(PCSetType(pc, type));
  if (has_type(model, PCLU) || has_type(model, PCCHOLESKY))
    MUST(PCFactorGetMatSolverType(model, &package));
  if (package)
    MUST(PCFactorSetMatSolverType(pc, package));
}

/* Its matrix is transposed already. */
static KSP separate_solver(const struct system *system, bool transposed) {
  struct notes *notes = system->notes;
  Mat a = system->copy ? system->copy : system->a;
  if (notes->apart && notes->matrix_of_apart == a && notes->state_of_apart == state_of(a) &&
      notes->apart_is_transposed == transposed)
    return notes->apart;
  notes->matrix_of_apart = a;
  notes->state_of_apart = state_of(a);
  notes->apart_is_transposed = transposed;
  PC pc;
  MUST(KSPDestroy(&notes->apart));
  MUST(KSPCreate(system->comm, &notes->apart));
  MUST(KSPGetPC(notes->apart, &pc));
  imitate(system->pc, pc);
  MUST(transposed ? MatTranspose(a, MAT_INITIAL_MATRIX, &a) : MatDuplicate(a, MAT_COPY_VALUES, &a));
  MUST(MatSetNullSpace(a, transposed ? system->left_null_space : system->null_space));
  MUST(KSPSetOperators(notes->apart, a, a));
  MUST(MatDestroy(&a));
  if (!strcmp(system->method, KSPCG))
    MUST(KSPSetType(notes->apart, KSPCG));
  return notes->apart;
}

EBB_AS_IS static void solve(const ebb_equation *equation, int reversed, double tolerance,
                            double *defect, double *step) {
  enum { MOST_ITERATIONS = 10000 };
  const struct system *system = (const struct system *)equation;
  bool left = system->transposed != !!reversed;
  bool transposed = left && !system->symmetric;
  bool borrows = can_borrow(system, transposed);
  KSP ksp = borrows ? borrowing_solver(system) : separate_solver(system, transposed);
  /* The solver measures a preconditioned defect, so it needs a margin. */
  MUST(KSPSetTolerances(ksp, fmax(tolerance / 10, 1e-14), 0, PETSC_DEFAULT, MOST_ITERATIONS));
  Vec b = wrap(system, defect), x = wrap(system, step);
  MUST(borrows && transposed ? KSPSolveTranspose(ksp, b, x) : KSPSolve(ksp, b, x));
  remove_space(system, left, x);
  MUST(VecDestroy(&b));
  MUST(VecDestroy(&x));
}

/* One copy serves all solves with the same numbers. */
static Mat copy_of(Mat a) {
  struct notes *notes = notes_of(a);
  if (!notes->copy || notes->state_of_copy != state_of(a)) {
    MUST(MatDuplicate(a, MAT_COPY_VALUES, &notes->copy));
    adopt(notes->copy);
    notes->state_of_copy = state_of(a);
  }
  return notes->copy;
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
  *system = (struct system){
      .equation = {numbers_to_change(x), length_of(x), .norm = norm_of_defect, .solve = solve},
      .comm = comm_of(a),
      .a = a,
      .p = p,
      .copy = ebb_is_taping() ? copy_of(a) : NULL,
      .state_of_a = state_of(a),
      .state_of_p = state_of(p),
      .method = method_like(ksp, is_symmetric(a)),
      .symmetric = is_symmetric(a),
      .transposed = transposed};
  notes_of(a), notes_of(p);
  MUST(KSPGetPC(ksp, &system->pc));
  system->notes = notes_of(system->pc);
  MUST(MatGetNullSpace(a, &system->null_space));
  MUST(MatGetTransposeNullSpace(a, &system->left_null_space));
  if (system->left_null_space)
    notes_of(system->left_null_space);
  if (system->null_space)
    notes_of(system->null_space);

  /* The equation leaves a part in the null space open. It has a derivative if it is always zero. */
  double *rest = zeros(length_of(x)), norm;
  copy(rest, system->equation.x, length_of(x));
  MUST(VecNorm(x, NORM_2, &norm));
  if (norm_of_defect(&system->equation, true, rest) < (1 - 1e-12) * norm)
    ebb_stop("a solution has a part in its matrix's null space, which comes from the first guess. "
             "Remove that part from the guess, with MatNullSpaceRemove.");
  free(rest);
}
