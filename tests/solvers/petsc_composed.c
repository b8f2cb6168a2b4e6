/* PETSc's objects that are made from others: parts, products, levels and operators. */
#include "petsc_objects.h"

#include <petscdt.h>

/* A number that depends on each of a matrix's in another way. */
SHARED double consume_matrix(Mat a, const double *x) {
  Vec u, v;
  MatCreateVecs(a, &u, &v);
  MatMult(a, fill(u, x), v);
  MatMultTranspose(a, v, u);
  VecScale(u, 0.01);
  MatDestroy(&a);
  return consume(u) + consume(v);
}

/* Every so many of the rank's indices. */
SHARED IS indices(int count, int offset, int step) {
  IS set;
  int rank;
  MPI_Comm_rank(WORLD, &rank);
  ISCreateStride(WORLD, count, rank * N + offset, step, &set);
  return set;
}

WITH_PETSC(parts) {
  Vec u = vector_of(x), v, part, halves[2];
  IS even = indices(N / 2, 0, 2), middle = indices(3, 2, 1), backwards = indices(N, N - 1, -1);
  double norm, sum, least, product, square;
  VecGetSubVector(u, even, &part);
  VecPow(part, 2.5);
  VecRestoreSubVector(u, even, &part);
  VecGetSubVector(u, middle, &part);
  VecPointwiseMult(part, part, part);
  VecRestoreSubVector(u, middle, &part);
  VecPermute(u, backwards, PETSC_FALSE);

  VecCreate(WORLD, &v);
  VecSetSizes(v, N, PETSC_DECIDE);
  VecSetBlockSize(v, 2);
  VecSetFromOptions(v);
  VecISSet(fill(v, x + N), middle, x[20]);
  VecStrideScale(v, 1, x[21]);
  VecStrideNorm(v, 1, NORM_2, &norm);
  VecStrideSum(v, 0, &sum);
  VecStrideMin(v, 1, NULL, &least);
  VecDotNorm2(u, v, &product, &square);
  VecCreateMPI(WORLD, N / 2, PETSC_DECIDE, &halves[0]);
  VecDuplicate(halves[0], &halves[1]);
  VecStrideGatherAll(v, halves, INSERT_VALUES);
  VecSwap(halves[0], halves[1]);
  VecStrideScatterAll(halves, v, ADD_VALUES);
  VecDestroy(&halves[0]), VecDestroy(&halves[1]);
  ISDestroy(&even), ISDestroy(&middle), ISDestroy(&backwards);
  return norm * least + sum + product / square + consume(u) + consume(v);
}

WITH_PETSC(ranges) {
  double points[3], weights[3], drawn;
  PetscRandom random;
  Vec u = vector_of(x);
  PetscDTGaussQuadrature(3, -x[0], x[1], points, weights);
  PetscRandomCreate(WORLD, &random);
  PetscRandomSetInterval(random, -x[2], x[3]);
  PetscRandomGetValue(random, &drawn);
  VecSetRandom(u, random);
  PetscRandomDestroy(&random);
  return exp(points[0]) * weights[0] + points[2] * weights[1] + drawn * drawn + consume(u);
}

WITH_PETSC(levels) {
  DM da = grid(DM_BOUNDARY_NONE, 2), fine, coarse;
  Mat weights;
  Vec u, v, natural, coordinates;
  double lows[2], highs[2];
  DMDASetUniformCoordinates(da, 0, 1, 0, 1, 0, 0);
  DMGetCoordinates(da, &coordinates);
  VecSet(coordinates, 0);
  DMCreateGlobalVector(da, &u);
  VecAXPY(coordinates, 1, fill(u, x + 1));
  DMRefine(da, WORLD, &fine);
  DMCoarsen(fine, WORLD, &coarse);
  DMCreateInterpolation(da, fine, &weights, NULL);
  DMCreateGlobalVector(fine, &v);
  MatInterpolate(weights, fill(u, x + N), v);
  VecPointwiseMult(v, v, v);
  MatRestrict(weights, v, u);
  DMDACreateNaturalVector(fine, &natural);
  DMDAGlobalToNaturalBegin(fine, v, INSERT_VALUES, natural);
  DMDAGlobalToNaturalEnd(fine, v, INSERT_VALUES, natural);
  DMDANaturalToGlobalBegin(fine, natural, ADD_VALUES, v);
  DMDANaturalToGlobalEnd(fine, natural, ADD_VALUES, v);
  DMGetCoordinates(coarse, &coordinates);
  double sum = weigh(coordinates);
  DMGetBoundingBox(coarse, lows, highs);
  DMGetCoordinates(fine, &coordinates);
  sum += weigh(coordinates);
  MatDestroy(&weights), DMDestroy(&da), DMDestroy(&fine), DMDestroy(&coarse);
  return sum + lows[0] * highs[1] + consume(u) + consume(v) + consume(natural);
}

WITH_PETSC(products) {
  Mat a = chain(x, 0.3, 1), b = chain(x + N, 0.1, 0), c, d, e, f, part;
  IS rows = indices(N / 2, 1, 2), columns = indices(5, 2, 1);
  double by_rows, by_columns;
  MatMatMult(a, b, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &c);
  MatScale(a, 0.5);
  MatMatMult(a, b, MAT_REUSE_MATRIX, PETSC_DEFAULT, &c);
  MatTransposeMatMult(a, a, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &d);
  MatCreateSubMatrix(c, rows, columns, MAT_INITIAL_MATRIX, &part);
  MatPtAP(b, a, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &e);
  MatConvert(d, MATDENSE, MAT_INITIAL_MATRIX, &f);
  MatNorm(c, NORM_1, &by_columns);
  MatNorm(f, NORM_INFINITY, &by_rows);
  MatDestroy(&a), MatDestroy(&b), MatDestroy(&c), MatDestroy(&d);
  ISDestroy(&rows), ISDestroy(&columns);
  return by_rows + by_columns + consume_matrix(part, x + 16) + consume_matrix(e, x + 17) +
         consume_matrix(f, x + 18);
}

SOLVING(other_storage) {
  Mat blocked, dense, sides, solutions;
  Vec u = vector_of(x + N), v = vector_of(x);
  double *numbers;
  MatCreateBAIJ(WORLD, 2, N, N, PETSC_DECIDE, PETSC_DECIDE, 3, NULL, 2, NULL, &blocked);
  add_chain(blocked, x, 0.3, 1);
  MatDiagonalScale(blocked, v, u);
  KSP ksp = solver_for(blocked, KSPGMRES, PCBJACOBI);
  KSPSolve(ksp, u, v);
  KSPDestroy(&ksp);
  /* Both of these take a parallel matrix apart. */
  ksp = solver_for(blocked, KSPGMRES, PCHYPRE);
  KSPSolve(ksp, v, u);
  KSPDestroy(&ksp);
  MatConvert(blocked, MATAIJ, MAT_INITIAL_MATRIX, &dense);
  MatMultAdd(dense, u, v, v);
  MatDestroy(&dense);

  MatCreateDense(WORLD, N, N, PETSC_DECIDE, PETSC_DECIDE, NULL, &dense);
  MatDenseGetArray(dense, &numbers);
  numbers[3] = x[20] * x[21] / 4, numbers[N + 2] = x[22] / 4;
  MatDenseRestoreArray(dense, &numbers);
  add_chain(dense, x + 2, 0.1, 2);
  MatCreateDense(WORLD, N, PETSC_DECIDE, PETSC_DECIDE, 2, NULL, &sides);
  MatDuplicate(sides, MAT_DO_NOT_COPY_VALUES, &solutions);
  MatDenseGetArrayWrite(sides, &numbers);
  for (int i = 0; i < 2 * N; ++i)
    numbers[i] = x[i + 10];
  MatDenseRestoreArrayWrite(sides, &numbers);
  ksp = solver_for(dense, KSPGMRES, PCJACOBI);
  KSPMatSolve(ksp, sides, solutions);
  KSPDestroy(&ksp);
  MatZeroEntries(dense);
  MatDestroy(&dense), MatDestroy(&sides);
  return consume(u) + consume(v) + consume_matrix(blocked, x + 3) +
         consume_matrix(solutions, x + 4);
}

SOLVING(nest) {
  Mat a = chain(x, 0.3, 4), b = chain(x + N, 0.1, 0), d = chain(x + 2, 0, 5), c, whole;
  Vec u, v;
  MatCreateTranspose(b, &c);
  MatCreateNest(WORLD, 2, NULL, 2, NULL, (Mat[]){a, b, NULL, d}, &whole);
  MatCreateVecs(whole, &u, &v);
  KSP ksp = solver_for(whole, KSPGMRES, PCFIELDSPLIT);
  KSPSolve(ksp, fill(u, x + 16), v);
  KSPDestroy(&ksp), MatDestroy(&whole);
  MatCreateNest(WORLD, 2, NULL, 2, NULL, (Mat[]){a, b, c, d}, &whole);
  ksp = solver_for(whole, KSPGMRES, PCNONE);
  KSPSolve(ksp, v, u);
  KSPDestroy(&ksp), MatDestroy(&a), MatDestroy(&b), MatDestroy(&c), MatDestroy(&d);
  return consume(u) + consume(v) + consume_matrix(whole, x + 20);
}

/* The constraints leave zeros on the diagonal, and the matrix is not symmetric. */
SOLVING(saddle_point) {
  Mat a = chain(x, 0.3, 4), b = chain(x + N, 0.1, 2), c = chain(x + 2, 0.2, 3), whole;
  Vec u, v;
  MatCreateNest(WORLD, 2, NULL, 2, NULL, (Mat[]){a, b, c, NULL}, &whole);
  MatCreateVecs(whole, &u, &v);
  KSP ksp = solver_for(whole, KSPFGMRES, PCFIELDSPLIT);
  PC pc;
  KSPGetPC(ksp, &pc);
  PCFieldSplitSetType(pc, PC_COMPOSITE_SCHUR);
  PCFieldSplitSetSchurPre(pc, PC_FIELDSPLIT_SCHUR_PRE_SELFP, NULL);
  KSPSolve(ksp, fill(u, x + 16), v);
  KSPDestroy(&ksp), MatDestroy(&a), MatDestroy(&b), MatDestroy(&c), MatDestroy(&whole);
  return consume(u) + consume(v);
}

/* Neither the zeros that PETSc drops nor the null space depend on an input. */
SOLVING(constants) {
  Mat a = chain(x, 0, 0);
  Vec b = vector_of(x + N), u = vector_of(x), level = vector_of(x);
  MatNullSpace space;
  int first, size;
  MatGetOwnershipRange(a, &first, NULL);
  MatGetSize(a, &size, NULL);
  MatSetOption(a, MAT_IGNORE_ZERO_ENTRIES, PETSC_TRUE);
  MatSetValue(a, (first + N) % size, (first + N + 4) % size, 0, ADD_VALUES);
  add_chain(a, x + 2, 0, 0);
  VecSet(level, 1 / sqrt(size));
  MatNullSpaceCreate(WORLD, PETSC_FALSE, 1, &level, &space);
  MatSetNullSpace(a, space);
  MatNullSpaceRemove(space, b);
  KSP ksp = solver_for(a, KSPCG, PCJACOBI);
  KSPSolve(ksp, b, u);
  KSPDestroy(&ksp), MatDestroy(&a), MatNullSpaceDestroy(&space), VecDestroy(&b), VecDestroy(&level);
  return consume(u);
}

struct stencil {
  Mat links;
  Vec diagonal, work;
  double stiffness;
};

static PetscErrorCode apply_stencil(Mat a, Vec u, Vec v) {
  struct stencil *stencil;
  PetscCall(MatShellGetContext(a, &stencil));
  PetscCall(VecPointwiseMult(stencil->work, stencil->diagonal, u));
  PetscCall(MatMultAdd(stencil->links, u, stencil->work, v));
  return VecScale(v, stencil->stiffness);
}

static PetscErrorCode diagonal_of_stencil(Mat a, Vec diagonal) {
  struct stencil *stencil;
  PetscCall(MatShellGetContext(a, &stencil));
  PetscCall(VecCopy(stencil->diagonal, diagonal));
  return VecScale(diagonal, stencil->stiffness);
}

/* The context changes between the solves, and has gone by the reverse sweep. */
SOLVING(shell) {
  struct stencil stencil = {chain(x, 0.3, 0), vector_of(x + N), vector_of(x), 1e9};
  Vec u = vector_of(x + 16), v = vector_of(x);
  Mat a;
  MatCreateShell(WORLD, N, N, PETSC_DECIDE, PETSC_DECIDE, &stencil, &a);
  MatShellSetOperation(a, MATOP_MULT, (void (*)(void))apply_stencil);
  MatShellSetOperation(a, MATOP_GET_DIAGONAL, (void (*)(void))diagonal_of_stencil);
  for (int step = 0; step < 2; ++step) {
    KSP ksp = solver_for(a, KSPGMRES, step ? PCJACOBI : PCNONE);
    KSPSolve(ksp, u, v);
    VecAXPY(stencil.diagonal, stencil.stiffness, v);
    KSPDestroy(&ksp);
  }
  VecScale(v, stencil.stiffness);
  MatDestroy(&a), MatDestroy(&stencil.links), VecDestroy(&stencil.diagonal), VecDestroy(&u);
  VecDestroy(&stencil.work);
  return consume(v);
}

static PetscErrorCode reaction(DMDALocalInfo *g, Vec ghosted, Vec residual, void *context) {
  double **u, **f, *x = context;
  PetscCall(DMDAVecGetArrayRead(g->da, ghosted, &u));
  PetscCall(DMDAVecGetArray(g->da, residual, &f));
  for (int j = g->ys; j < g->ys + g->ym; ++j)
    for (int i = g->xs; i < g->xs + g->xm; ++i)
      f[j][i] = 3 * u[j][i] - x[i] * u[j][i - 1] * u[j + 1][i] / 4 + exp(u[j][i]) - 4 * x[N + j];
  PetscCall(DMDAVecRestoreArray(g->da, residual, &f));
  return DMDAVecRestoreArrayRead(g->da, ghosted, &u);
}

SOLVING(without_jacobian) {
  DM da = grid(DM_BOUNDARY_PERIODIC, 1);
  SNES snes = newton();
  Vec u;
  DMCreateGlobalVector(da, &u);
  SNESSetDM(snes, da);
  DMDASNESSetFunctionLocalVec(da, INSERT_VALUES, reaction, x);
  SNESSetUseMatrixFree(snes, PETSC_FALSE, PETSC_TRUE);
  SNESSolve(snes, NULL, fill(u, x + 20));
  SNESDestroy(&snes), DMDestroy(&da);
  return consume(u);
}
