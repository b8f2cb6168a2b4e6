/* TAO finds a rod's conductivity from its temperatures, with ebb's gradient through KSPSolve.
 *
 * The misfit is an ordinary PETSc program: it assembles a matrix on a DMDA, and solves with it.
 *
 *   ebb mpicc -O2 examples/conductivity.c $(pkg-config --cflags --libs PETSc) -o conductivity
 *   mpirun -n 2 ./conductivity -tao_monitor */
#include <ebb/mpi.h>
#include <math.h>
#include <petscdmda.h>
#include <petsctao.h>

enum { CELLS = 24 };

struct rod {
  DM grid;
  Mat stiffness;
  KSP solver;
  Vec logarithms; /* of each cell's conductivity */
  Vec heating, temperature, measured;
  double misfit;
};

/* Node i is the right end of cell i. The left end of the rod is kept at zero. */
static PetscErrorCode simulate(struct rod *rod) {
  const double *logarithms;
  PetscInt first, count;
  PetscCall(DMDAGetCorners(rod->grid, &first, NULL, NULL, &count, NULL, NULL));
  PetscCall(DMDAVecGetArrayRead(rod->grid, rod->logarithms, &logarithms));
  PetscCall(MatZeroEntries(rod->stiffness));
  for (PetscInt i = first; i < first + count; ++i) {
    const PetscInt ends[] = {i - 1, i};
    const double k = exp(logarithms[i]), element[] = {k, -k, -k, k};
    PetscCall(MatSetValues(rod->stiffness, 2, ends, 2, ends, element, ADD_VALUES));
  }
  PetscCall(DMDAVecRestoreArrayRead(rod->grid, rod->logarithms, &logarithms));
  PetscCall(MatAssemblyBegin(rod->stiffness, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(rod->stiffness, MAT_FINAL_ASSEMBLY));
  return KSPSolve(rod->solver, rod->heating, rod->temperature);
}

static double misfit(void *context) {
  struct rod *rod = context;
  PetscCallAbort(PETSC_COMM_WORLD, simulate(rod));
  VecAXPY(rod->temperature, -1, rod->measured);
  VecDot(rod->temperature, rod->temperature, &rod->misfit);
  return ebb_count_once(rod->misfit, PETSC_COMM_WORLD);
}

static PetscErrorCode misfit_and_gradient(Tao tao, Vec x, PetscReal *value, Vec g, void *context) {
  struct rod *rod = context;
  const double *values;
  double *gradient;
  PetscInt count;
  rod->logarithms = x;
  PetscCall(VecZeroEntries(g)); /* ebb adds to it */
  PetscCall(VecGetLocalSize(x, &count));
  PetscCall(VecGetArrayRead(x, &values));
  PetscCall(VecGetArray(g, &gradient));
  const ebb_var input = ebb_wrt(values, gradient, count);
  *value = ebb_gradient(misfit, rod, &input, 1);
  PetscCall(VecRestoreArray(g, &gradient));
  return VecRestoreArrayRead(x, &values);
}

static PetscErrorCode measure(struct rod *rod, Vec truth) {
  PetscInt first, end;
  PetscCall(VecGetOwnershipRange(truth, &first, &end));
  for (PetscInt i = first; i < end; ++i)
    PetscCall(VecSetValue(truth, i, sin(2 * PETSC_PI * i / CELLS) / 2, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(truth));
  PetscCall(VecAssemblyEnd(truth));
  rod->logarithms = truth;
  PetscCall(simulate(rod));
  return VecCopy(rod->temperature, rod->measured);
}

int main(int argc, char **argv) {
  struct rod rod;
  Vec truth, guess, *vectors[] = {&truth, &guess, &rod.heating, &rod.temperature, &rod.measured};
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, CELLS, 1, 1, NULL, &rod.grid));
  PetscCall(DMSetUp(rod.grid));
  PetscCall(DMCreateMatrix(rod.grid, &rod.stiffness));
  for (int i = 0; i < 5; ++i)
    PetscCall(DMCreateGlobalVector(rod.grid, vectors[i]));
  PetscCall(VecSetValue(rod.heating, CELLS - 1, 1.0 / CELLS, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(rod.heating));
  PetscCall(VecAssemblyEnd(rod.heating));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &rod.solver));
  PetscCall(KSPSetOperators(rod.solver, rod.stiffness, rod.stiffness));
  PetscCall(KSPSetTolerances(rod.solver, 1e-12, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetFromOptions(rod.solver));
  PetscCall(measure(&rod, truth));

  Tao tao;
  PetscCall(TaoCreate(PETSC_COMM_WORLD, &tao));
  PetscCall(TaoSetType(tao, TAOLMVM));
  PetscCall(TaoSetSolution(tao, guess));
  PetscCall(TaoSetObjectiveAndGradient(tao, NULL, misfit_and_gradient, &rod));
  PetscCall(TaoSetTolerances(tao, 1e-7, 0, 0));
  PetscCall(TaoSetFromOptions(tao));
  PetscCall(TaoSolve(tao));

  double error;
  PetscCall(VecAXPY(guess, -1, truth));
  PetscCall(VecNorm(guess, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "The conductivity is right to %.3f%%.\n", 100 * error));
  PetscCall(TaoDestroy(&tao));
  PetscCall(KSPDestroy(&rod.solver));
  PetscCall(MatDestroy(&rod.stiffness));
  for (int i = 0; i < 5; ++i)
    PetscCall(VecDestroy(vectors[i]));
  PetscCall(DMDestroy(&rod.grid));
  PetscCall(PetscFinalize());
  return !(error < 1e-3);
}
