/* The gradient through KSPSolve, by the conductivity in each cell of a grid, against the solve. */
#include "../kernels/measure.h"

#include <ebb/mpi.h>
#include <petscdmda.h>
#include <petscksp.h>

static DM grid;
static Mat matrix;
static Vec conductivity, heating, temperature;
static KSP solver;

static void assemble(void) {
  DMDALocalInfo g;
  Vec local;
  const double **k;
  DMDAGetLocalInfo(grid, &g);
  DMGetLocalVector(grid, &local);
  DMGlobalToLocal(grid, conductivity, INSERT_VALUES, local);
  DMDAVecGetArrayRead(grid, local, &k);
  for (int j = g.ys; j < g.ys + g.ym; ++j)
    for (int i = g.xs; i < g.xs + g.xm; ++i) {
      const MatStencil at[] = {
          {0, j, i}, {0, j, i - 1}, {0, j, i + 1}, {0, j - 1, i}, {0, j + 1, i}};
      MatStencil columns[5] = {at[0]};
      double row[5] = {0};
      int count = 1;
      for (const MatStencil *p = at + 1; p < at + 5; ++p) {
        int inside = p->i >= 0 && p->i < g.mx && p->j >= 0 && p->j < g.my;
        double link = k[j][i] + (inside ? k[p->j][p->i] : 0);
        row[0] += link;
        if (inside)
          columns[count] = *p, row[count++] = -link;
      }
      MatSetValuesStencil(matrix, 1, at, count, columns, row, INSERT_VALUES);
    }
  DMDAVecRestoreArrayRead(grid, local, &k);
  DMRestoreLocalVector(grid, &local);
  MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY);
  MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
}

static double objective(void *context) {
  double norm;
  assemble();
  KSPSolve(solver, heating, temperature);
  VecNorm(temperature, NORM_2, &norm);
  return ebb_count_once(norm, PETSC_COMM_WORLD);
}

static void measure(KSPType method, double tolerance, ebb_var input) {
  double gradient_seconds = INFINITY, value = 0, slope = 0;
  int iterations;
  KSPSetType(solver, method);
  KSPSetTolerances(solver, tolerance, 0, PETSC_DEFAULT, 100000);
  double solve_seconds = INFINITY;
  for (int repeat = 0; repeat < 3; ++repeat) {
    assemble();
    KEEP_BEST(solve_seconds, KSPSolve(solver, heating, temperature));
    PetscArrayzero((double *)input.derivatives, input.count);
    KEEP_BEST(gradient_seconds, value = ebb_gradient(objective, NULL, &input, 1));
  }
  /* The temperature is inversely proportional to the conductivity. */
  for (size_t i = 0; i < input.count; ++i)
    slope += ((double *)input.derivatives)[i] * ((const double *)input.values)[i];
  MPI_Allreduce(MPI_IN_PLACE, &slope, 1, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD);
  if (!(fabs(slope / value + 1) < 100 * tolerance))
    SETERRABORT(PETSC_COMM_WORLD, PETSC_ERR_PLIB, "The slope is %g, and not %g", slope, -value);
  KSPGetIterationNumber(solver, &iterations);
  PetscPrintf(PETSC_COMM_WORLD, "%-6s %9.0e %10d %9.3f %12.3f %6.2f %9.1f\n", method, tolerance,
              iterations, solve_seconds, gradient_seconds, gradient_seconds / solve_seconds,
              ebb_bytes_taped() / 1048576.0);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 300, 300,
               PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid);
  DMSetFromOptions(grid);
  DMSetUp(grid);
  DMCreateMatrix(grid, &matrix);
  DMCreateGlobalVector(grid, &conductivity);
  VecDuplicate(conductivity, &heating), VecDuplicate(conductivity, &temperature);
  VecSetRandom(conductivity, NULL), VecShift(conductivity, 0.5), VecSet(heating, 1);
  KSPCreate(PETSC_COMM_WORLD, &solver);
  KSPSetOperators(solver, matrix, matrix);
  KSPSetFromOptions(solver);

  const double *values;
  int count;
  VecGetLocalSize(conductivity, &count);
  VecGetArrayRead(conductivity, &values);
  double *gradient = calloc(count, sizeof *gradient);
  PetscPrintf(PETSC_COMM_WORLD,
              "method tolerance iterations solve (s) gradient (s)  ratio tape (MiB)\n");
  measure(KSPCG, 1e-6, ebb_wrt(values, gradient, count));
  measure(KSPCG, 1e-10, ebb_wrt(values, gradient, count));
  measure(KSPBCGS, 1e-8, ebb_wrt(values, gradient, count));
  free(gradient);
  return PetscFinalize();
}
