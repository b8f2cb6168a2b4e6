/* PETSc's SNES solves Bratu's equation on a square, with a sparse Jacobian from ebb.
 *
 * The program has only the residual. ebb numbers its rows and columns as PETSc does.
 *
 *   ebb mpicc -O2 examples/combustion.c $(pkg-config --cflags --libs PETSc) -o combustion
 *   mpirun -n 2 ./combustion -snes_monitor -snes_test_jacobian */
#include <ebb/ebb.h>
#include <math.h>
#include <petscdmda.h>
#include <petscsnes.h>

enum { NODES = 31 };
static const double HEATING = 6;

struct plate {
  DM grid;
  Vec u, f;
  ebb_sparse *jacobian;
};

/* The ghosts beyond the boundary stay zero. */
static PetscErrorCode form_function(SNES snes, Vec u, Vec f, void *context) {
  const DM grid = ((struct plate *)context)->grid;
  const double **t, h = 1.0 / (NODES + 1);
  double **r;
  DMDALocalInfo g;
  Vec local;
  PetscCall(DMDAGetLocalInfo(grid, &g));
  PetscCall(DMGetLocalVector(grid, &local));
  PetscCall(VecZeroEntries(local));
  PetscCall(DMGlobalToLocal(grid, u, INSERT_VALUES, local));
  PetscCall(DMDAVecGetArrayRead(grid, local, &t));
  PetscCall(DMDAVecGetArray(grid, f, &r));
  for (PetscInt j = g.ys; j < g.ys + g.ym; ++j)
    for (PetscInt i = g.xs; i < g.xs + g.xm; ++i)
      r[j][i] = 4 * t[j][i] - t[j][i - 1] - t[j][i + 1] - t[j - 1][i] - t[j + 1][i] -
                h * h * HEATING * exp(t[j][i]);
  PetscCall(DMDAVecRestoreArray(grid, f, &r));
  PetscCall(DMDAVecRestoreArrayRead(grid, local, &t));
  return DMRestoreLocalVector(grid, &local);
}

static double residual(void *context) {
  struct plate *plate = context;
  return form_function(NULL, plate->u, plate->f, plate);
}

static PetscErrorCode form_jacobian(SNES snes, Vec u, Mat a, Mat p, void *context) {
  struct plate *plate = context;
  const double *inputs, *outputs;
  PetscInt first, end;
  plate->u = u;
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(VecGetArrayRead(u, &inputs));
  PetscCall(VecGetArrayRead(plate->f, &outputs));
  const ebb_var vars[] = {ebb_wrt(inputs, NULL, end - first),
                          ebb_output(outputs, NULL, end - first)};
  if (!plate->jacobian)
    plate->jacobian = ebb_sparse_pattern(residual, plate, vars, 2);
  PetscCall((PetscErrorCode)ebb_sparse_jacobian(residual, plate, vars, 2, plate->jacobian));
  PetscCall(VecRestoreArrayRead(plate->f, &outputs));
  PetscCall(VecRestoreArrayRead(u, &inputs));

  const ebb_sparse *j = plate->jacobian;
  for (size_t row = 0; row < j->rows; ++row)
    for (size_t k = j->row_starts[row]; k < j->row_starts[row + 1]; ++k)
      PetscCall(MatSetValue(p, first + row, j->column_indices[k], j->values[k], INSERT_VALUES));
  PetscCall(MatAssemblyBegin(p, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(p, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv) {
  struct plate plate = {0};
  Vec u;
  SNES snes;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_GHOSTED, DM_BOUNDARY_GHOSTED,
                         DMDA_STENCIL_STAR, NODES, NODES, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL,
                         NULL, &plate.grid));
  PetscCall(DMSetUp(plate.grid));
  PetscCall(DMCreateGlobalVector(plate.grid, &u));
  PetscCall(DMCreateGlobalVector(plate.grid, &plate.f));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, plate.grid));
  PetscCall(SNESSetFunction(snes, NULL, form_function, &plate));
  PetscCall(SNESSetJacobian(snes, NULL, NULL, form_jacobian, &plate));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, u));

  double peak;
  PetscInt steps;
  SNESConvergedReason reason;
  PetscCall(VecMax(u, NULL, &peak));
  PetscCall(SNESGetIterationNumber(snes, &steps));
  PetscCall(SNESGetConvergedReason(snes, &reason));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "After %d of Newton's steps the peak is %.4f.\n",
                        (int)steps, peak));
  ebb_sparse_free(plate.jacobian);
  PetscCall(SNESDestroy(&snes));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&plate.f));
  PetscCall(DMDestroy(&plate.grid));
  PetscCall(PetscFinalize());
  /* Only an exact Jacobian converges quadratically. */
  return !(reason > 0 && steps <= 5);
}
