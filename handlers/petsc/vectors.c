/* Vec: access to its numbers, arithmetic, and assembly. */
#include "handlers/petsc/handler.h"

#include <math.h>
#include <petsc/private/vecimpl.h>

EBB_AS_IS static void hold(Vec v) {
  notes_of(v);
  if (!has_type(v, VECSEQ) && !has_type(v, VECMPI))
    ebb_stop("a Vec in a derivative is not of the type seq or mpi. Use VECSTANDARD.");
}

EBB_AS_IS int length_of(Vec v) {
  int length;
  MUST(VecGetLocalSize(v, &length));
  return length;
}

EBB_AS_IS const double *numbers_of(Vec v) {
  const double *numbers, *lent;
  hold(v);
  MUST(VecGetArrayRead(v, &lent));
  numbers = lent;
  MUST(VecRestoreArrayRead(v, &lent));
  return numbers;
}

EBB_AS_IS double *numbers_to_change(Vec v) {
  double *numbers;
  hold(v);
  MUST(VecGetArray(v, &numbers));
  MUST(VecRestoreArray(v, NULL));
  return numbers;
}

void overwrite(Vec v) { ebb_overwritten(numbers_of(v), length_of(v) * sizeof(double)); }

#define GET_ARRAY(f, Array)                                                                        \
  STAND_IN(f, Vec v, Array array) {                                                                \
    hold(v);                                                                                       \
    return f(v, array);                                                                            \
  }
GET_ARRAY(VecGetArray, double **)
GET_ARRAY(VecGetArrayWrite, double **)
GET_ARRAY(VecGetArrayRead, const double **)
GET_ARRAY(VecGhostGetLocalForm, Vec *)

#define GET_TABLE(f, parameters, arguments)                                                        \
  STAND_IN(f, Vec v, UNWRAP parameters) {                                                          \
    hold(v);                                                                                       \
    return f(v, UNWRAP arguments);                                                                 \
  }
GET_TABLE(VecGetArray2d, (int m, int n, int i, int j, double ***table), (m, n, i, j, table))
GET_TABLE(VecGetArray2dRead, (int m, int n, int i, int j, double ***table), (m, n, i, j, table))

/* These may start a vector afresh, and free numbers that have derivatives. */
#define MAY_RESET(f, parameters, arguments)                                                        \
  STAND_IN(f, UNWRAP parameters) {                                                                 \
    if (*ebb_attachment(v))                                                                        \
      ebb_stop(#f " is given a vector that the request has used. Call it before that.");           \
    return f arguments;                                                                            \
  }
MAY_RESET(VecSetType, (Vec v, VecType type), (v, type))
MAY_RESET(VecSetFromOptions, (Vec v), (v))
MAY_RESET(VecMPISetGhost, (Vec v, int count, const int *ghosts), (v, count, ghosts))

EBB_AS_IS static const double *numbers_like(Vec v, Vec other) {
  if (length_of(v) != length_of(other))
    ebb_stop("PETSc is given vectors of %d and %d local numbers. Give them one layout.",
             length_of(v), length_of(other));
  return numbers_of(v);
}

/* Sets each number w[i] of the vector W to a formula, in which x and y are those of X and Y. */
#define ELEMENTWISE(f, parameters, W, X, Y, formula)                                               \
  STAND_IN(f, UNWRAP parameters) {                                                                 \
    const double *x = numbers_like(X, W), *y = numbers_like(Y, W);                                 \
    double *w = numbers_to_change(W);                                                              \
    for (int i = 0, n = length_of(W); i < n; ++i)                                                  \
      w[i] = formula;                                                                              \
    return (void)x, (void)y, 0;                                                                    \
  }

// clang-format off
ELEMENTWISE(VecSet,             (Vec W, double a),                  W, W, W, a)
ELEMENTWISE(VecZeroEntries,     (Vec W),                            W, W, W, 0)
ELEMENTWISE(VecCopy,            (Vec X, Vec W),                     W, X, X, x[i])
ELEMENTWISE(VecScale,           (Vec W, double a),                  W, W, W, times(a, w[i]))
ELEMENTWISE(VecShift,           (Vec W, double a),                  W, W, W, w[i] + a)
ELEMENTWISE(VecAXPY,            (Vec W, double a, Vec X),           W, X, X, w[i] + times(a, x[i]))
ELEMENTWISE(VecAYPX,            (Vec W, double b, Vec X),           W, X, X, x[i] + times(b, w[i]))
ELEMENTWISE(VecAXPBY,           (Vec W, double a, double b, Vec X), W, X, X, times(a, x[i]) + times(b, w[i]))
ELEMENTWISE(VecWAXPY,           (Vec W, double a, Vec X, Vec Y),    W, X, Y, times(a, x[i]) + y[i])
ELEMENTWISE(VecAXPBYPCZ,        (Vec W, double a, double b, double c, Vec X, Vec Y),
                                                                    W, X, Y, a * x[i] + b * y[i] + times(c, w[i]))
ELEMENTWISE(VecPointwiseMult,   (Vec W, Vec X, Vec Y),              W, X, Y, x[i] * y[i])
ELEMENTWISE(VecPointwiseDivide, (Vec W, Vec X, Vec Y),              W, X, Y, y[i] == 0 ? 0 : x[i] / y[i])
ELEMENTWISE(VecPointwiseMax,    (Vec W, Vec X, Vec Y),              W, X, Y, PetscMax(x[i], y[i]))
ELEMENTWISE(VecPointwiseMin,    (Vec W, Vec X, Vec Y),              W, X, Y, PetscMin(x[i], y[i]))
ELEMENTWISE(VecReciprocal,      (Vec W),                            W, W, W, w[i] == 0 ? 0 : 1 / w[i])
ELEMENTWISE(VecAbs,             (Vec W),                            W, W, W, fabs(w[i]))
ELEMENTWISE(VecSqrtAbs,         (Vec W),                            W, W, W, sqrt(fabs(w[i])))
ELEMENTWISE(VecExp,             (Vec W),                            W, W, W, exp(w[i]))
ELEMENTWISE(VecLog,             (Vec W),                            W, W, W, log(w[i]))
ELEMENTWISE(VecPow,             (Vec W, double p),                  W, W, W, pow(w[i], p))
// clang-format on

STAND_IN(VecMAXPY, Vec y, int count, const double *factors, Vec *x) {
  for (int j = 0; j < count; ++j)
    PetscCall(VecAXPY(y, factors[j], x[j]));
  return 0;
}

STAND_IN(VecSwap, Vec X, Vec Y) {
  numbers_like(X, Y);
  double *x = numbers_to_change(X), *y = numbers_to_change(Y);
  for (int i = 0, n = length_of(X); i < n; ++i) {
    double first = x[i];
    x[i] = y[i];
    y[i] = first;
  }
  return 0;
}

STAND_IN(VecDot, Vec x, Vec y, double *result) {
  *result = sum_over(comm_of(x), dot(numbers_like(x, y), numbers_of(y), length_of(x)));
  return 0;
}

STAND_IN(VecTDot, Vec x, Vec y, double *result) { return VecDot(x, y, result); }

STAND_IN(VecDotNorm2, Vec x, Vec y, double *product, double *square) {
  PetscCall(VecDot(x, y, product));
  return VecDot(y, y, square);
}

STAND_IN(VecMDot, Vec x, int count, const Vec *y, double *results) {
  for (int j = 0; j < count; ++j)
    PetscCall(VecDot(x, y[j], &results[j]));
  return 0;
}

STAND_IN(VecMTDot, Vec x, int count, const Vec *y, double *results) {
  return VecMDot(x, count, y, results);
}

STAND_IN(VecSum, Vec v, double *result) {
  const double *x = numbers_of(v);
  double sum = 0;
  for (int i = 0, n = length_of(v); i < n; ++i)
    sum += x[i];
  *result = sum_over(comm_of(v), sum);
  return 0;
}

STAND_IN(VecMean, Vec v, double *result) {
  int size;
  PetscCall(VecGetSize(v, &size));
  PetscCall(VecSum(v, result));
  *result /= size;
  return 0;
}

/* The number at a global index, on all ranks. */
static double number_at(Vec v, int index) {
  int first, end;
  MUST(VecGetOwnershipRange(v, &first, &end));
  return sum_over(comm_of(v), first <= index && index < end ? numbers_of(v)[index - first] : 0);
}

#define EXTREME(f)                                                                                 \
  STAND_IN(f, Vec v, int *place, double *result) {                                                 \
    int index;                                                                                     \
    double value = 0;                                                                              \
    PetscCall(f(v, &index, &value));                                                               \
    *result = index < 0 ? value : number_at(v, index);                                             \
    if (place)                                                                                     \
      *place = index;                                                                              \
    return 0;                                                                                      \
  }
EXTREME(VecMax)
EXTREME(VecMin)

STAND_IN(VecNorm, Vec v, NormType type, double *result) {
  const double *x = numbers_of(v);
  const int n = length_of(v);
  if (type == NORM_INFINITY) {
    double highest, lowest;
    PetscCall(VecMax(v, NULL, &highest));
    PetscCall(VecMin(v, NULL, &lowest));
    *result = highest < lowest ? 0 : fmax(highest, -lowest);
    return 0;
  }
  if (type == NORM_1 || type == NORM_1_AND_2) {
    double sum = 0;
    for (int i = 0; i < n; ++i)
      sum += fabs(x[i]);
    *result++ = sum_over(comm_of(v), sum);
  }
  if (type != NORM_1)
    *result = sqrt(sum_over(comm_of(v), dot(x, x, n)));
  return 0;
}

STAND_IN(VecNormalize, Vec v, double *result) {
  double norm;
  PetscCall(VecNorm(v, NORM_2, &norm));
  if (result)
    *result = norm;
  return norm == 0 ? 0 : VecScale(v, 1 / norm);
}

STAND_IN(VecGetValues, Vec v, int count, const int *indices, double *values) {
  int first, end;
  PetscCall(VecGetOwnershipRange(v, &first, &end));
  const double *x = numbers_of(v);
  for (int k = 0; k < count; ++k)
    if (indices[k] >= 0) {
      PetscCheck(first <= indices[k] && indices[k] < end, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
                 "Can only get local values, trying %d", indices[k]);
      values[k] = x[indices[k] - first];
    }
  return 0;
}

/* PETSc applies a rank's own values at once, and sends the others as the vector is assembled. */
STAND_IN(VecSetValues, Vec v, int count, const int *indices, const double *values,
         InsertMode mode) {
  int first, end;
  PetscCall(VecGetOwnershipRange(v, &first, &end));
  enum entry_kind kind = kind_of(mode);
  double *x = numbers_to_change(v);
  for (int k = 0; k < count; ++k) {
    int i = indices[k];
    if (first <= i && i < end) {
      x[i - first] = values[k] + (kind == ADDED ? x[i - first] : 0);
    } else {
      PetscCall(VecSetValues(v, 1, &i, &values[k], mode));
      list_value(&notes_of(v)->entries, i, 0, values[k], kind);
    }
  }
  return 0;
}

EBB_AS_IS static bool ignores_other_ranks(Vec v) { return v->stash.donotstash; }

STAND_IN(VecAssemblyEnd, Vec v) {
  int first, end;
  PetscCall(VecAssemblyEnd(v));
  PetscCall(VecGetOwnershipRange(v, &first, &end));
  struct entries *list = &notes_of(v)->entries;
  if (ignores_other_ranks(v))
    forget_entries(list);
  send_to_owners(list, comm_of(v), first, end - first);
  settle_vector(list, numbers_to_change(v), first);
  return 0;
}

static PetscErrorCode set_indirectly(Vec v, int count, const int *blocks, const double *values,
                                     InsertMode mode, bool blocked, bool local) {
  int size = 1;
  ISLocalToGlobalMapping mapping = NULL;
  if (blocked)
    PetscCall(VecGetBlockSize(v, &size));
  if (local)
    PetscCall(VecGetLocalToGlobalMapping(v, &mapping));
  int *indices = expand_indices(count, blocks, size, mapping);
  PetscCall(VecSetValues(v, count * size, indices, values, mode));
  release(indices);
  return 0;
}

#define SET_INDIRECTLY(f, blocked, local)                                                          \
  STAND_IN(f, Vec v, int count, const int *indices, const double *values, InsertMode mode) {       \
    return set_indirectly(v, count, indices, values, mode, blocked, local);                        \
  }
SET_INDIRECTLY(VecSetValuesLocal, false, true)
SET_INDIRECTLY(VecSetValuesBlocked, true, false)
SET_INDIRECTLY(VecSetValuesBlockedLocal, true, true)
