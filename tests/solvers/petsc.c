/* PETSc's vectors, matrices, transfers and solvers. */
#include "petsc_objects.h"

WITH_PETSC(vectors) {
  Vec u = vector_of(x), v = vector_of(x + N), w;
  double dot, norms[2], largest, least, sum, *scratch, *more;
  int first, size;
  VecDuplicate(u, &w);
  VecWAXPY(w, x[20], u, v);
  VecAXPY(w, x[21] - x[22], u);
  VecPointwiseDivide(u, w, v);
  VecAXPBYPCZ(v, x[23], 0.5, x[24], u, w);
  VecSwap(u, v);
  VecNormalize(u, NULL);
  VecGetOwnershipRange(w, &first, NULL);
  VecGetSize(w, &size);
  PetscMalloc2(2, &scratch, 1, &more);
  scratch[0] = x[25] * x[26], scratch[1] = *more = x[27];
  VecSetValues(w, 2, (int[]){first, (first + N + 1) % size}, scratch, ADD_VALUES);
  VecAssemblyBegin(w), VecAssemblyEnd(w);
  VecSetValue(v, (first + N + 2) % size, *more, INSERT_VALUES);
  VecAssemblyBegin(v), VecAssemblyEnd(v);
  PetscFree2(scratch, more);
  VecDot(u, v, &dot);
  VecNorm(w, NORM_1_AND_2, norms);
  VecNorm(v, NORM_INFINITY, &largest);
  VecMin(w, NULL, &least);
  VecSum(u, &sum);
  return dot + norms[0] / norms[1] + largest * least + sum + consume(u) + consume(v) + consume(w);
}

WITH_PETSC(transfers) {
  Vec u = vector_of(x), all, ghosted, whole, global, local;
  VecScatter scatter;
  int first, size;
  VecScatterCreateToAll(u, &scatter, &all);
  fill(all, x + 1);
  VecScatterBegin(scatter, u, all, INSERT_VALUES, SCATTER_FORWARD);
  VecScatterEnd(scatter, u, all, INSERT_VALUES, SCATTER_FORWARD);
  VecScale(all, x[N]);
  VecScatterBegin(scatter, all, u, ADD_VALUES, SCATTER_REVERSE);
  VecScatterEnd(scatter, all, u, ADD_VALUES, SCATTER_REVERSE);
  VecScatterDestroy(&scatter);

  VecGetOwnershipRange(u, &first, NULL);
  VecGetSize(u, &size);
  VecCreateGhost(WORLD, N, size, 2, (int[]){(first + N) % size, (first + N + 3) % size}, &ghosted);
  VecGhostGetLocalForm(ghosted, &whole);
  fill(whole, x + 2);
  VecGhostUpdateBegin(ghosted, ADD_VALUES, SCATTER_REVERSE);
  VecGhostUpdateEnd(ghosted, ADD_VALUES, SCATTER_REVERSE);
  VecGhostUpdateBegin(ghosted, INSERT_VALUES, SCATTER_FORWARD);
  VecGhostUpdateEnd(ghosted, INSERT_VALUES, SCATTER_FORWARD);
  double sum = weigh(whole);
  VecGhostRestoreLocalForm(ghosted, &whole);

  DM da = grid(DM_BOUNDARY_PERIODIC, 2);
  DMCreateGlobalVector(da, &global);
  DMGetLocalVector(da, &local);
  DMGlobalToLocal(da, fill(global, x + 3), INSERT_VALUES, fill(local, x + 4));
  VecPointwiseMult(local, local, local);
  DMLocalToLocalBegin(da, local, INSERT_VALUES, local);
  DMLocalToLocalEnd(da, local, INSERT_VALUES, local);
  DMLocalToGlobal(da, local, ADD_VALUES, global);
  DMRestoreLocalVector(da, &local);
  VecGetLocalSize(global, &size);
  VecCreateMPI(WORLD, size / 2, PETSC_DECIDE, &local);
  VecStrideGather(global, 1, local, INSERT_VALUES);
  VecStrideScatter(local, 0, global, ADD_VALUES);
  VecDestroy(&local);
  DMDASetUniformCoordinates(da, -x[20], x[21], 0, x[22], 0, 0);
  DMGetCoordinatesLocal(da, &local);
  sum += weigh(local);
  DMDestroy(&da);
  return sum + consume(u) + consume(all) + consume(ghosted) + consume(global);
}

WITH_PETSC(matrices) {
  Mat a = chain(x, 0.3, 1), b, c;
  Vec u = vector_of(x + N), v = vector_of(x + 2 * N), w;
  int first, size;
  double norm, entry;
  VecDuplicate(u, &w);
  MatGetOwnershipRange(a, &first, NULL);
  MatGetSize(a, &size, NULL);
  MatSetValue(a, first, first, x[24], INSERT_VALUES);
  MatAssemblyBegin(a, MAT_FLUSH_ASSEMBLY), MatAssemblyEnd(a, MAT_FLUSH_ASSEMBLY);
  MatSetValue(a, first, (first + N + 4) % size, x[25], ADD_VALUES);
  MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY), MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
  MatTranspose(a, MAT_INITIAL_MATRIX, &b);
  MatDuplicate(a, MAT_COPY_VALUES, &c);
  MatDiagonalScale(b, u, v);
  VecMean(u, &entry);
  MatAXPY(c, entry, b, DIFFERENT_NONZERO_PATTERN);
  MatScale(c, 1 / entry);
  MatShift(c, entry);
  MatDiagonalSet(c, v, ADD_VALUES);
  MatZeroRowsColumns(c, 1, (int[]){(first + N) % size}, 2, u, v);
  MatZeroRows(c, 1, (int[]){first + 3}, entry, u, v);
  MatMult(c, u, w);
  MatMultTransposeAdd(c, v, w, w);
  MatGetDiagonal(b, u);
  MatNorm(c, NORM_FROBENIUS, &norm);
  MatGetValue(c, first + N - 2, first + N - 1, &entry);
  MatDestroy(&a), MatDestroy(&b), MatDestroy(&c);
  return norm * entry + consume(u) + consume(v) + consume(w);
}

WITH_PETSC(compressed_rows) {
  Vec u = vector_of(x), v = vector_of(x + N);
  int first, size, starts[N + 1] = {0}, columns[2 * N], count;
  VecGetOwnershipRange(u, &first, NULL);
  VecGetSize(u, &size);
  for (int i = 0; i < N; ++i) {
    const int other = (first + i + 3) % size;
    starts[i + 1] = 2 * i + 2;
    columns[2 * i] = PetscMin(first + i, other), columns[2 * i + 1] = PetscMax(first + i, other);
  }
  Mat a;
  const double *row;
  MatCreateMPIAIJWithArrays(WORLD, N, N, size, size, starts, columns, x + 2 * N, &a);
  MatMult(a, u, v);
  MatGetRow(a, first + N - 1, &count, NULL, &row);
  double product = row[0] * row[count - 1];
  MatRestoreRow(a, first + N - 1, &count, NULL, &row);
  MatMPIAIJSetPreallocation(a, 3, NULL, 2, NULL);
  add_chain(a, x, 0.1, product);
  MatMult(a, v, u);
  MatDestroy(&a);
  return consume(u) + consume(v);
}

/* The matrix changes from step to step, so all but the last solve need a copy of theirs. */
SOLVING(time_steps) {
  Mat a = chain(x, 0.3, 1);
  Vec u = vector_of(x + N), v = vector_of(x);
  KSP ksp = solver_for(a, KSPGMRES, PCSOR), other = solver_for(a, KSPBCGS, PCBJACOBI);
  for (int step = 0; step < 3; ++step) {
    KSPSolve(ksp, u, u);
    KSPSolveTranspose(other, u, v);
    VecAXPY(u, 1, v);
    const double *numbers;
    VecGetArrayRead(u, &numbers);
    MatZeroEntries(a);
    add_chain(a, numbers, 0.02, 2);
    VecRestoreArrayRead(u, &numbers);
  }
  KSPSolve(ksp, u, v);
  KSPDestroy(&ksp), KSPDestroy(&other), MatDestroy(&a);
  return consume(u) + consume(v);
}

SOLVING(singular) {
  Mat a = chain(x, 0, 0);
  Vec b = vector_of(x + N), u = vector_of(x);
  MatNullSpace constants;
  MatNullSpaceCreate(WORLD, PETSC_TRUE, 0, NULL, &constants);
  MatSetNullSpace(a, constants);
  MatNullSpaceRemove(constants, b);
  KSP ksp = solver_for(a, KSPCG, PCJACOBI);
  KSPSolve(ksp, b, u);
  KSPDestroy(&ksp), MatDestroy(&a), MatNullSpaceDestroy(&constants), VecDestroy(&b);
  return consume(u);
}

static PetscErrorCode fill_right_side(KSP ksp, Vec b, void *x) {
  fill(b, x);
  return 0;
}

static PetscErrorCode fill_operator(KSP ksp, Mat a, Mat p, void *context) {
  const double *x = context;
  DMDALocalInfo g;
  DM da;
  PetscCall(KSPGetDM(ksp, &da));
  PetscCall(DMDAGetLocalInfo(da, &g));
  for (int j = g.ys; j < g.ys + g.ym; ++j)
    for (int i = g.xs; i < g.xs + g.xm; ++i)
      for (int c = 0; c < 2; ++c) {
        const MatStencil at[] = {{0, j, i, c}, {0, j, i - 1, 1 - c}, {0, j - 1, i, c}};
        const double row[] = {4 + x[N + i], -x[12 + j], -x[20 + c]};
        PetscCall(MatSetValuesStencil(p, 1, at, 3, at, row, ADD_VALUES));
      }
  PetscCall(MatAssemblyBegin(p, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(p, MAT_FINAL_ASSEMBLY));
  return MatZeroRowsStencil(p, 1, &(MatStencil){0, g.ys, g.xs, 1}, x[30], NULL, NULL);
}

SOLVING(callbacks) {
  DM da = grid(DM_BOUNDARY_NONE, 2);
  KSP ksp;
  Vec u;
  KSPCreate(WORLD, &ksp);
  KSPSetDM(ksp, da);
  KSPSetComputeRHS(ksp, fill_right_side, x);
  KSPSetComputeOperators(ksp, fill_operator, x);
  KSPSetTolerances(ksp, 1e-14, 0, PETSC_DEFAULT, 300);
  KSPSetUp(ksp);
  KSPSolve(ksp, NULL, NULL);
  KSPGetSolution(ksp, &u);
  double sum = weigh(u);
  KSPDestroy(&ksp), DMDestroy(&da);
  return sum;
}

static PetscErrorCode reaction(DMDALocalInfo *g, double **u, double **f, const double *x) {
  for (int j = g->ys; j < g->ys + g->ym; ++j)
    for (int i = g->xs; i < g->xs + g->xm; ++i)
      f[j][i] = 3 * u[j][i] - x[i] * u[j][i - 1] * u[j + 1][i] / 4 + exp(u[j][i]) - 4 * x[N + j];
  return 0;
}

/* PETSc makes this Jacobian from differences. */
SOLVING(nonlinear_grid) {
  DM da = grid(DM_BOUNDARY_PERIODIC, 1);
  SNES snes = newton();
  Vec u;
  DMCreateGlobalVector(da, &u);
  SNESSetDM(snes, da);
  DMDASNESSetFunctionLocal(da, INSERT_VALUES, (DMDASNESFunction)reaction, x);
  SNESSetFromOptions(snes);
  SNESSolve(snes, NULL, fill(u, x + 20));
  SNESDestroy(&snes), DMDestroy(&da);
  return consume(u);
}

struct cubic {
  Mat stiffness;
  double strength, energy;
};

static PetscErrorCode cubic_residual(SNES snes, Vec u, Vec f, void *context) {
  struct cubic *cubic = context;
  PetscCall(VecPointwiseMult(f, u, u));
  PetscCall(VecSum(f, &cubic->energy));
  PetscCall(VecPointwiseMult(f, f, u));
  PetscCall(VecScale(f, cubic->strength));
  return MatMultAdd(cubic->stiffness, u, f, f);
}

static PetscErrorCode keep_jacobian(SNES snes, Vec u, Mat j, Mat p, void *context) { return 0; }

/* The Jacobian lacks the cubic term, and the residual has a further result. */
SOLVING(inexact_jacobian) {
  struct cubic cubic = {chain(x, 0.2, 3), x[20] / 2};
  Vec b = vector_of(x + N), u = vector_of(x);
  SNES snes = newton();
  SNESSetFunction(snes, NULL, cubic_residual, &cubic);
  SNESSetJacobian(snes, cubic.stiffness, cubic.stiffness, keep_jacobian, NULL);
  SNESSolve(snes, b, u);
  SNESDestroy(&snes), MatDestroy(&cubic.stiffness), VecDestroy(&b);
  return cubic.energy + consume(u);
}
