/* IJVector and ParVector. */
#include "handlers/hypre/handler.h"

EBB_AS_IS int length_of(hypre_ParVector *v) { return hypre_ParVectorLocalVector(v)->size; }

EBB_AS_IS double *numbers_of(hypre_ParVector *v) {
  notes_of(v);
  if (!v || hypre_ParVectorNumVectors(v) != 1)
    ebb_stop("a vector of hypre's is not initialised, or has several components. Give each "
             "component a vector, and call HYPRE_IJVectorInitialize.");
  return hypre_ParVectorLocalVector(v)->data;
}

EBB_AS_IS static void pass_on_addition(HYPRE_IJVector v, int row, double value) {
  HYPRE_IJVectorAddToValues(v, 1, &row, &value);
}

/* Null indices stand for the rank's first rows. hypre sends additions to other ranks' rows as the
 * vector is assembled, and ignores insertions there. */
static void change_values(HYPRE_IJVector v, int count, const int *indices, const double *values,
                          enum entry_kind kind) {
  double *x = numbers_of(v->object);
  int first = v->partitioning[0], end = v->partitioning[1];
  for (int k = 0; k < count; ++k) {
    int i = indices ? indices[k] : first + k;
    if (first <= i && i < end)
      x[i - first] = values[k] + (kind == ADDED ? x[i - first] : 0);
    else if (kind == ADDED && indices) {
      pass_on_addition(v, i, values[k]);
      list_value(&notes_of(v->object)->entries, i, 0, values[k], kind);
    }
  }
}

STAND_IN(HYPRE_IJVectorSetValues, HYPRE_IJVector v, int count, const int *indices,
         const double *values) {
  change_values(v, count, indices, values, INSERTED);
  return HYPRE_GetError();
}

STAND_IN(HYPRE_IJVectorAddToValues, HYPRE_IJVector v, int count, const int *indices,
         const double *values) {
  change_values(v, count, indices, values, ADDED);
  return HYPRE_GetError();
}

STAND_IN(HYPRE_IJVectorAssemble, HYPRE_IJVector v) {
  HYPRE_Int code = HYPRE_IJVectorAssemble(v);
  struct entries *list = &notes_of(v->object)->entries;
  send_to_owners(list, v->comm, v->partitioning[0], length_of(v->object));
  settle_vector(list, numbers_of(v->object), v->partitioning[0]);
  return code;
}

STAND_IN(HYPRE_IJVectorGetValues, HYPRE_IJVector v, int count, const int *indices, double *values) {
  const double *x = numbers_of(v->object);
  int first = v->partitioning[0], end = v->partitioning[1];
  for (int k = 0; k < count; ++k) {
    int i = indices ? indices[k] : first + k;
    if (i < first || i >= end)
      ebb_stop("HYPRE_IJVectorGetValues is asked for row %d, which another rank owns.", i);
    values[k] = x[i - first];
  }
  return HYPRE_GetError();
}

STAND_IN(HYPRE_ParVectorSetConstantValues, HYPRE_ParVector v, double value) {
  double *x = numbers_of(v);
  for (int i = 0, n = length_of(v); i < n; ++i)
    x[i] = value;
  return HYPRE_GetError();
}

STAND_IN(HYPRE_ParVectorSetRandomValues, HYPRE_ParVector v, int seed) {
  ebb_overwritten(numbers_of(v), length_of(v) * sizeof(double));
  return HYPRE_ParVectorSetRandomValues(v, seed);
}

STAND_IN(HYPRE_ParVectorCopy, HYPRE_ParVector x, HYPRE_ParVector y) {
  copy(numbers_of(y), numbers_of(x), hypre_min(length_of(x), length_of(y)));
  return HYPRE_GetError();
}

STAND_IN(HYPRE_ParVectorScale, double factor, HYPRE_ParVector v) {
  double *x = numbers_of(v);
  for (int i = 0, n = length_of(v); i < n; ++i)
    x[i] = times(factor, x[i]);
  return HYPRE_GetError();
}

STAND_IN(HYPRE_ParVectorAxpy, double factor, HYPRE_ParVector x, HYPRE_ParVector y) {
  const double *from = numbers_of(x);
  double *to = numbers_of(y);
  for (int i = 0, n = length_of(x); i < n; ++i)
    to[i] += factor * from[i];
  return HYPRE_GetError();
}

STAND_IN(HYPRE_ParVectorInnerProd, HYPRE_ParVector x, HYPRE_ParVector y, double *product) {
  *product = sum_over(x->comm, dot(numbers_of(x), numbers_of(y), length_of(x)));
  return HYPRE_GetError();
}

STAND_IN(HYPRE_IJVectorInnerProd, HYPRE_IJVector x, HYPRE_IJVector y, double *product) {
  return HYPRE_ParVectorInnerProd(x->object, y->object, product);
}
