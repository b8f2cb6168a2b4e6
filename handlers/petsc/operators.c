/* Mat: its product with a vector. An operator's is written in terms of its callback or its parts.
 */
#include "handlers/petsc/handler.h"

#include <stdlib.h>

typedef PetscErrorCode product(Mat, Vec, Vec);

EBB_AS_IS bool is_operator(Mat a) {
  return has_type(a, MATSHELL) || has_type(a, MATNEST) || has_type(a, MATTRANSPOSEVIRTUAL) ||
         has_type(a, MATSCATTER) || has_type(a, MATMFFD);
}

EBB_AS_IS int count_blocks(Mat a) {
  int rows = 0, columns = 0;
  if (has_type(a, MATNEST))
    MUST(MatNestGetSize(a, &rows, &columns));
  return rows * columns;
}

EBB_AS_IS Mat block_of(Mat a, int index) {
  int columns;
  MUST(MatNestGetSize(a, NULL, &columns));
  MUST(MatNestGetSubMat(a, index / columns, index % columns, &a));
  return a;
}

/* A shell is held until the request ends, when the context of such a callback may have gone. */
STAND_IN(MatShellSetOperation, Mat a, MatOperation operation, void (*callback)(void)) {
  if (operation == MATOP_DESTROY)
    ebb_stop(
        "a MatShell of a request cannot have MATOP_DESTROY. Free its context after MatDestroy.");
  return MatShellSetOperation(a, operation, callback);
}

/* PETSc keeps to itself whether a shell has been shifted or scaled, so this tries a random vector.
 */
EBB_AS_IS static product *callback_of(Mat a, bool transposed) {
  product *callback;
  require_derived(a);
  MUST(MatShellGetOperation(a, transposed ? MATOP_MULT_TRANSPOSE : MATOP_MULT,
                            (void (**)(void))&callback));
  PetscObjectState *tried = &notes_of(a)->state_of_trial[transposed];
  if (!callback || *tried == state_of(a) + 1)
    return callback;
  Vec x, own, whole;
  double norm, difference;
  MUST(MatCreateVecs(a, transposed ? &own : &x, transposed ? &x : &own));
  MUST(VecDuplicate(own, &whole));
  MUST(VecSetRandom(x, NULL));
  MUST(callback(a, x, own));
  MUST((transposed ? MatMultTranspose : MatMult)(a, x, whole));
  MUST(VecNorm(whole, NORM_2, &norm));
  MUST(VecAXPY(whole, -1, own));
  MUST(VecNorm(whole, NORM_2, &difference));
  MUST(VecDestroy(&x) || VecDestroy(&own) || VecDestroy(&whole));
  if (difference > 1e-13 * norm)
    ebb_stop("a MatShell does more than its callback, as after MatShift or MatScale, which has no "
             "derivative. Do all of it in the callback.");
  *tried = state_of(a) + 1;
  return callback;
}

static PetscErrorCode add_product(Mat a, bool transposed, Vec x, Vec y);

static PetscErrorCode add_callback(Mat a, bool transposed, Vec x, Vec y) {
  product *callback = callback_of(a, transposed);
  PetscCheck(callback, comm_of(a), PETSC_ERR_SUP, "The shell has no such product");
  const int n = length_of(y);
  double *before = zeros(n);
  copy(before, numbers_of(y), n);
  PetscCall(callback(a, x, y));
  double *sum = numbers_to_change(y);
  for (int i = 0; i < n; ++i)
    sum[i] += before[i];
  free(before);
  return 0;
}

/* The indices that a block of a nest reads, and those that it adds to. */
EBB_AS_IS static void find_indices(Mat a, int index, bool transposed, IS *from, IS *to) {
  int rows, columns;
  MUST(MatNestGetSize(a, &rows, &columns));
  IS *sets = malloc((rows + columns) * sizeof(IS));
  MUST(MatNestGetISs(a, sets, sets + rows));
  *(transposed ? from : to) = sets[index / columns];
  *(transposed ? to : from) = sets[rows + index % columns];
  free((void *)sets);
}

static PetscErrorCode add_blocks(Mat a, bool transposed, Vec x, Vec y) {
  for (int k = 0; k < count_blocks(a); ++k)
    if (block_of(a, k)) {
      IS from, to;
      Vec factor, sum;
      find_indices(a, k, transposed, &from, &to);
      PetscCall(VecGetSubVector(x, from, &factor));
      PetscCall(VecGetSubVector(y, to, &sum));
      PetscCall(add_product(block_of(a, k), transposed, factor, sum));
      PetscCall(VecRestoreSubVector(y, to, &sum));
      PetscCall(VecRestoreSubVector(x, from, &factor));
    }
  return 0;
}

/* y += A x, or the same with the transpose. */
static PetscErrorCode add_product(Mat a, bool transposed, Vec x, Vec y) {
  for (; has_type(a, MATTRANSPOSEVIRTUAL); transposed = !transposed)
    PetscCall(MatTransposeGetMat(a, &a));
  if (has_type(a, MATSHELL))
    return add_callback(a, transposed, x, y);
  if (has_type(a, MATNEST))
    return add_blocks(a, transposed, x, y);
  if (has_type(a, MATSCATTER)) {
    VecScatter scatter;
    PetscCall(MatScatterGetVecScatter(a, &scatter));
    return VecScatterBegin(scatter, x, y, ADD_VALUES,
                           transposed ? SCATTER_REVERSE : SCATTER_FORWARD);
  }
  multiply(a, transposed, 1, numbers_of(x), numbers_to_change(y));
  return 0;
}

/* z = y + A x, where a null y is zero. */
static PetscErrorCode multiply_add(Mat a, bool transposed, Vec x, Vec y, Vec z) {
  int rows, columns;
  PetscCall(MatGetLocalSize(a, transposed ? &columns : &rows, transposed ? &rows : &columns));
  PetscCheck(x != z && length_of(x) == columns && length_of(z) == rows, PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ, "The vectors must differ, and have the matrix's layouts");
  PetscCall(y ? VecCopy(y, z) : VecZeroEntries(z));
  return add_product(a, transposed, x, z);
}

STAND_IN(MatMult, Mat a, Vec x, Vec y) { return multiply_add(a, false, x, NULL, y); }
STAND_IN(MatMultAdd, Mat a, Vec x, Vec y, Vec z) { return multiply_add(a, false, x, y, z); }
STAND_IN(MatMultTranspose, Mat a, Vec x, Vec y) { return multiply_add(a, true, x, NULL, y); }
STAND_IN(MatMultTransposeAdd, Mat a, Vec x, Vec y, Vec z) { return multiply_add(a, true, x, y, z); }

STAND_IN(MatResidual, Mat a, Vec b, Vec x, Vec r) {
  PetscCall(MatMult(a, x, r));
  return VecAYPX(r, -1, b);
}

/* Between two grids, the size of the result says which way the matrix is meant. */
static bool goes_against(Mat a, Vec result) {
  int rows, size;
  MUST(MatGetSize(a, &rows, NULL));
  MUST(VecGetSize(result, &size));
  return rows != size;
}

STAND_IN(MatInterpolate, Mat a, Vec x, Vec y) {
  return multiply_add(a, goes_against(a, y), x, NULL, y);
}
STAND_IN(MatInterpolateAdd, Mat a, Vec x, Vec y, Vec z) {
  return multiply_add(a, goes_against(a, y), x, y, z);
}
STAND_IN(MatRestrict, Mat a, Vec x, Vec y) { return MatInterpolate(a, x, y); }
