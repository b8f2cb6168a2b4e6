/* The objects that the tests of PETSc are made of. */
#ifndef EBB_TESTS_SOLVERS_PETSC_OBJECTS_H
#define EBB_TESTS_SOLVERS_PETSC_OBJECTS_H

#include "objectives.h"

#include <math.h>
#include <petscdmda.h>
#include <petscsnes.h>

#define WORLD PETSC_COMM_WORLD
enum { N = 8 };

static void start(void) {
  if (!PetscInitializeCalled)
    PetscInitializeNoArguments();
}

#define WITH_PETSC(f) OBJECTIVE(f, .setup = start)
#define SOLVING(f) OBJECTIVE(f, .setup = start, .iterative = true)
/* Each function here is differentiated once, and not again for each of its callers. */
#define SHARED __attribute__((noinline)) static

SHARED Vec fill(Vec v, const double *x) {
  double *numbers;
  int n;
  VecGetLocalSize(v, &n);
  VecGetArray(v, &numbers);
  for (int i = 0; i < n; ++i)
    numbers[i] = x[i % N];
  VecRestoreArray(v, &numbers);
  return v;
}

SHARED Vec vector_of(const double *x) {
  Vec v;
  VecCreateMPI(WORLD, N, PETSC_DECIDE, &v);
  return fill(v, x);
}

/* A number that depends on each of a vector's in another way. */
SHARED double weigh(Vec v) {
  const double *numbers;
  double sum = 0;
  int n;
  VecGetLocalSize(v, &n);
  VecGetArrayRead(v, &numbers);
  for (int i = 0; i < n; ++i)
    sum += sin(numbers[i] / 4 + i);
  VecRestoreArrayRead(v, &numbers);
  return sum;
}

SHARED double consume(Vec v) {
  double sum = weigh(v);
  VecDestroy(&v);
  return sum;
}

/* Links each row to the next, round all ranks, with entries in the next rank's rows too. */
SHARED void add_chain(Mat a, const double *x, double skew, double shift) {
  int first, size;
  MatGetOwnershipRange(a, &first, NULL);
  MatGetSize(a, &size, NULL);
  for (int i = 0; i < N; ++i) {
    const int ends[] = {first + i, (first + i + 1) % size};
    const double k = x[i], element[] = {k + shift, -k + skew * k * k, -k, k};
    MatSetValues(a, 2, ends, 2, ends, element, ADD_VALUES);
  }
  MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY);
  MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

SHARED Mat chain(const double *x, double skew, double shift) {
  Mat a;
  MatCreateAIJ(WORLD, N, N, PETSC_DECIDE, PETSC_DECIDE, 1, NULL, 0, NULL, &a);
  MatSetOption(a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE);
  add_chain(a, x, skew, shift);
  return a;
}

SHARED KSP solver_for(Mat a, KSPType method, PCType preconditioner) {
  KSP ksp;
  PC pc;
  KSPCreate(WORLD, &ksp);
  KSPSetOperators(ksp, a, a);
  KSPSetType(ksp, method);
  KSPGetPC(ksp, &pc);
  PCSetType(pc, preconditioner);
  KSPSetTolerances(ksp, 1e-14, 0, PETSC_DEFAULT, 300);
  return ksp;
}

SHARED DM grid(DMBoundaryType boundary, int components) {
  DM da;
  DMDACreate2d(WORLD, boundary, boundary, DMDA_STENCIL_STAR, 5, 5, PETSC_DECIDE, PETSC_DECIDE,
               components, 1, NULL, NULL, &da);
  DMSetUp(da);
  return da;
}

SHARED SNES newton(void) {
  SNES snes;
  SNESCreate(WORLD, &snes);
  SNESSetTolerances(snes, 1e-13, 0, 0, 200, 10000);
  return snes;
}

#endif
