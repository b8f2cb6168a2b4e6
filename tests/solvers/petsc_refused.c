/* What must stop in a program with PETSc. The argument names the case. */
#include <ebb/ebb.h>
#include <petscsnes.h>

static const char *name;
static double input = 2;
static Mat a, shell;
static Vec b, u;

static int is(const char *which) { return !strcmp(name, which); }

static void assemble(Mat m, double corner) {
  const int both[] = {0, 1};
  MatSetValues(m, 2, both, 2, both, (double[]){input, corner, 1, 3}, INSERT_VALUES);
  MatAssemblyBegin(m, MAT_FINAL_ASSEMBLY);
  MatAssemblyEnd(m, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode residual(SNES snes, Vec x, Vec f, void *context) {
  return VecPointwiseMult(f, x, x);
}

static PetscErrorCode jacobian(SNES snes, Vec x, Mat j, Mat p, void *context) {
  PetscCall(MatZeroEntries(p));
  PetscCall(MatDiagonalSet(p, x, INSERT_VALUES));
  return MatScale(p, 2);
}

static PetscErrorCode identity(Mat m, Vec x, Vec y) { return VecCopy(x, y); }

static double objective(void *context) {
  const double *numbers;
  const int drops = is("dropped") || is("dropped_forward");
  VecSet(b, input);
  if (is("unknown"))
    VecMedian(b, b, b, u);
  if (is("shifted"))
    MatMult(shell, b, u);
  if (is("saved")) {
    PetscViewer file;
    PetscViewerBinaryOpen(PETSC_COMM_SELF, "saved.petsc", FILE_MODE_WRITE, &file);
    VecView(b, file);
    PetscViewerDestroy(&file);
    PetscViewerBinaryOpen(PETSC_COMM_SELF, "saved.petsc", FILE_MODE_READ, &file);
    VecLoad(u, file);
  }
  if (is("option") || is("printed")) {
    char text[32];
    PetscSNPrintf(text, sizeof text, "%g", input * 1.7);
    PetscOptionsSetValue(NULL, "-speed", text);
    if (is("printed"))
      return strtod(text, NULL);
    PetscOptionsGetReal(NULL, NULL, "-speed", &input, NULL);
  }
  if (drops)
    MatSetOption(a, MAT_IGNORE_ZERO_ENTRIES, PETSC_TRUE);
  assemble(a, drops ? input - 2 : 0.5);
  if (is("null_space")) {
    MatNullSpace space;
    KSP ksp;
    PC pc;
    VecSetValue(u, 1, input / 2, INSERT_VALUES);
    VecSetValue(b, 1, 0, INSERT_VALUES);
    MatNullSpaceCreate(PETSC_COMM_SELF, PETSC_FALSE, 1, &u, &space);
    MatSetValues(a, 2, (int[]){0, 1}, 2, (int[]){0, 1}, (double[]){1, 0, 0, 0}, INSERT_VALUES);
    MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY);
    MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
    MatSetNullSpace(a, space);
    MatSetTransposeNullSpace(a, space);
    KSPCreate(PETSC_COMM_SELF, &ksp);
    KSPSetOperators(ksp, a, a);
    KSPGetPC(ksp, &pc);
    PCSetType(pc, PCNONE);
    KSPSolve(ksp, b, b);
  }
  if (is("unconverged")) {
    KSP ksp;
    PC pc;
    KSPCreate(PETSC_COMM_SELF, &ksp);
    KSPSetOperators(ksp, a, a);
    KSPSetType(ksp, KSPPREONLY);
    KSPGetPC(ksp, &pc);
    PCSetType(pc, PCJACOBI);
    KSPSolve(ksp, b, u);
  }
  if (is("jacobian") || is("one_step")) {
    SNES snes;
    SNESCreate(PETSC_COMM_SELF, &snes);
    SNESSetFunction(snes, NULL, residual, NULL);
    SNESSetJacobian(snes, a, a, jacobian, NULL);
    SNESSetType(snes, is("one_step") ? SNESKSPONLY : SNESNEWTONLS);
    VecSet(u, 1);
    SNESSolve(snes, b, u);
    MatMult(a, b, u);
  }
  for (int step = 0; step < (is("marked") ? 5 : 0); ++step) {
    ebb_checkpoint_binomial(2);
    VecScale(u, input);
  }
  VecGetArrayRead(u, &numbers);
  return numbers[0];
}

static double fill_matrix(void *context) { return MatZeroEntries(a); }

int main(int argc, char **argv) {
  name = argv[1];
  PetscCall(PetscInitializeNoArguments());
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 2, 2, 2, NULL, &a));
  PetscCall(MatCreateVecs(a, &u, &b));
  PetscCall(MatCreateShell(PETSC_COMM_SELF, 2, 2, 2, 2, NULL, &shell));
  PetscCall(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))identity));
  PetscCall(MatShift(shell, 1));
  if (is("columns"))
    PetscCall(MatSetOption(a, MAT_ROW_ORIENTED, PETSC_FALSE));
  double slope = 1;
  ebb_var var = ebb_wrt(&input, &slope, 1);
  if (is("repeated"))
    ebb_sparse_pattern(fill_matrix, NULL, (ebb_var[]){var, ebb_output(&slope, NULL, 1)}, 2);
  if (is("dropped_forward"))
    ebb_directional(objective, NULL, &var, 1, &slope);
  ebb_gradient(objective, NULL, &var, 1);
  return PetscFinalize();
}
