/* PETSc's SNES solves Bratu's equation u'' + exp(u) = 0, with a sparse Jacobian from ebb.
 *
 * The program has only the residual. Its rows and columns are numbered as PETSc numbers them.
 *
 *   ebb mpicc -O2 examples/combustion.c $(pkg-config --cflags --libs PETSc) -o combustion
 *   mpirun -n 2 ./combustion -snes_monitor */
#include <ebb/ebb.h>
#include <math.h>
#include <petscsnes.h>

enum { NODES = 199, MOST_IN_ROW = 3 };

struct slab {
  const double *u;
  double *f;
  PetscInt count;
  int left, right; /* the neighbouring ranks */
  ebb_sparse *jacobian;
};

static double residual(void *context) {
  const struct slab *s = context;
  const double *u = s->u, h = 1.0 / (NODES + 1);
  double before = 0, after = 0;
  MPI_Sendrecv(u + s->count - 1, 1, MPI_DOUBLE, s->right, 0, &before, 1, MPI_DOUBLE, s->left, 0,
               PETSC_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(u, 1, MPI_DOUBLE, s->left, 0, &after, 1, MPI_DOUBLE, s->right, 0, PETSC_COMM_WORLD,
               MPI_STATUS_IGNORE);
  for (PetscInt i = 0; i < s->count; ++i)
    s->f[i] = 2 * u[i] - (i ? u[i - 1] : before) - (i + 1 < s->count ? u[i + 1] : after) -
              h * h * exp(u[i]);
  return 0;
}

static PetscErrorCode form_function(SNES snes, Vec u, Vec f, void *context) {
  struct slab *s = context;
  PetscCall(VecGetArrayRead(u, &s->u));
  PetscCall(VecGetArray(f, &s->f));
  residual(s);
  PetscCall(VecRestoreArray(f, &s->f));
  return VecRestoreArrayRead(u, &s->u);
}

static PetscErrorCode form_jacobian(SNES snes, Vec u, Mat a, Mat p, void *context) {
  struct slab *s = context;
  PetscInt first;
  PetscCall(VecGetArrayRead(u, &s->u));
  PetscCall(PetscMalloc1(s->count, &s->f));
  const ebb_var vars[] = {ebb_wrt(s->u, NULL, s->count), ebb_output(s->f, NULL, s->count)};
  if (!s->jacobian)
    s->jacobian = ebb_sparse_pattern(residual, s, vars, 2);
  ebb_sparse_jacobian(residual, s, vars, 2, s->jacobian);
  PetscCall(PetscFree(s->f));
  PetscCall(VecRestoreArrayRead(u, &s->u));

  const ebb_sparse *j = s->jacobian;
  PetscCall(MatGetOwnershipRange(p, &first, NULL));
  for (size_t row = 0; row < j->rows; ++row)
    for (size_t k = j->row_starts[row]; k < j->row_starts[row + 1]; ++k)
      PetscCall(MatSetValue(p, first + row, j->column_indices[k], j->values[k], INSERT_VALUES));
  PetscCall(MatAssemblyBegin(p, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(p, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  int rank, ranks;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  PetscCheck(ranks <= NODES, PETSC_COMM_WORLD, PETSC_ERR_WRONG_MPI_SIZE, "Each rank needs a node");
  struct slab slab = {.left = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                      .right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};

  Mat jacobian;
  Vec u;
  SNES snes;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, NODES, NODES, MOST_IN_ROW,
                         NULL, MOST_IN_ROW, NULL, &jacobian));
  PetscCall(MatCreateVecs(jacobian, &u, NULL));
  PetscCall(VecGetLocalSize(u, &slab.count));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetFunction(snes, NULL, form_function, &slab));
  PetscCall(SNESSetJacobian(snes, jacobian, jacobian, form_jacobian, &slab));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, u));

  double peak;
  PetscInt steps;
  PetscCall(VecMax(u, NULL, &peak));
  PetscCall(SNESGetIterationNumber(snes, &steps));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "After %d of Newton's steps the peak is %.5f.\n",
                        (int)steps, peak));
  ebb_sparse_free(slab.jacobian);
  PetscCall(SNESDestroy(&snes));
  PetscCall(VecDestroy(&u));
  PetscCall(MatDestroy(&jacobian));
  PetscCall(PetscFinalize());
  /* The exact peak is 2 log cosh(t / 4), where t = sqrt(2) cosh(t / 4). */
  return !(fabs(peak - 2 * log(cosh(1.5171645991 / 4))) < 1e-5 && steps <= 4);
}
