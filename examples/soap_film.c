/* PETSc's TAO finds the soap film between two rings, with ebb's gradient of its area.
 *
 * The unknowns are the film's radii, split over the ranks. ebb never sees PETSc: the objective
 * works on a vector's local array, and calls MPI itself.
 *
 *   ebb mpicc -O2 examples/soap_film.c $(pkg-config --cflags --libs PETSc) -o soap_film
 *   mpirun -n 2 ./soap_film -tao_monitor */
#include <ebb/ebb.h>
#include <math.h>
#include <petsctao.h>

enum { NODES = 49 };

/* The rings are one apart. With this radius the film is r = cosh(z), whose waist is 1. */
#define RING cosh(0.5)

struct film {
  const double *radii;
  PetscInt count;
  int left, right; /* the neighbouring ranks */
};

static double band(double a, double b) {
  return PETSC_PI * (a + b) * hypot(1.0 / (NODES + 1), b - a);
}

/* This rank's share: the band to the left of each of its nodes, and on the last rank one more. */
static double area(void *context) {
  const struct film *film = context;
  const double *r = film->radii, last = r[film->count - 1];
  double before = RING;
  MPI_Sendrecv(&last, 1, MPI_DOUBLE, film->right, 0, &before, 1, MPI_DOUBLE, film->left, 0,
               PETSC_COMM_WORLD, MPI_STATUS_IGNORE);
  double sum = band(before, r[0]);
  for (PetscInt i = 1; i < film->count; ++i)
    sum += band(r[i - 1], r[i]);
  return film->right == MPI_PROC_NULL ? sum + band(last, RING) : sum;
}

static PetscErrorCode area_and_gradient(Tao tao, Vec x, PetscReal *value, Vec g, void *context) {
  struct film *film = context;
  double *gradient;
  PetscCall(VecZeroEntries(g)); /* ebb adds to it */
  PetscCall(VecGetArrayRead(x, &film->radii));
  PetscCall(VecGetArray(g, &gradient));
  const ebb_var radii = ebb_wrt(film->radii, gradient, film->count);
  *value = ebb_gradient(area, film, &radii, 1);
  PetscCall(VecRestoreArray(g, &gradient));
  PetscCall(VecRestoreArrayRead(x, &film->radii));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_DOUBLE, MPI_SUM,
                             PetscObjectComm((PetscObject)tao)));
  return 0;
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  int rank, ranks;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  PetscCheck(ranks <= NODES, PETSC_COMM_WORLD, PETSC_ERR_WRONG_MPI_SIZE, "Each rank needs a node");
  struct film film = {.left = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                      .right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};

  Vec radii;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, NODES, &radii));
  PetscCall(VecGetLocalSize(radii, &film.count));
  PetscCall(VecSet(radii, RING));

  Tao tao;
  PetscCall(TaoCreate(PETSC_COMM_WORLD, &tao));
  PetscCall(TaoSetType(tao, TAOLMVM));
  PetscCall(TaoSetSolution(tao, radii));
  PetscCall(TaoSetObjectiveAndGradient(tao, NULL, area_and_gradient, &film));
  PetscCall(TaoSetTolerances(tao, 1e-5, 0, 0));
  PetscCall(TaoSetFromOptions(tao));
  PetscCall(TaoSolve(tao));

  double waist;
  PetscCall(VecMin(radii, NULL, &waist));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "The waist is %.5f, and the catenoid's is 1.\n", waist));
  PetscCall(TaoDestroy(&tao));
  PetscCall(VecDestroy(&radii));
  PetscCall(PetscFinalize());
  return !(fabs(waist - 1) < 1e-4);
}
