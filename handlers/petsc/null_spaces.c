/* MatNullSpace. To a solve it is a constant, so it must not depend on an input. One that only
 * serves a preconditioner, as a near null space, may. */
#include "handlers/petsc/handler.h"

#include <petsc/private/matimpl.h>

/* PETSc computes these vectors, so a copy of what they come from stands for them. */
STAND_IN(MatNullSpaceCreateRigidBody, Vec coordinates, MatNullSpace *space) {
  Vec source;
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, space));
  PetscCall(VecDuplicate(coordinates, &source));
  notes_of(*space)->work = adopt(source);
  return VecCopy(coordinates, source);
}

static void require_constant_vector(Vec v) {
  if (v)
    ebb_require_constant(numbers_of(v), length_of(v),
                         "a MatNullSpace depends on an input, which has no derivative. Fix the "
                         "solution by an equation instead.");
}

STAND_IN(MatNullSpaceGetVecs, MatNullSpace space, PetscBool *constant, int *count,
         const Vec **vectors) {
  require_constant_vector(notes_of(space)->work);
  return MatNullSpaceGetVecs(space, constant, count, vectors);
}

void require_constant_space(MatNullSpace space) {
  int count = 0;
  const Vec *vectors;
  if (space)
    MUST(MatNullSpaceGetVecs(space, NULL, &count, &vectors));
  for (int j = 0; j < count; ++j)
    require_constant_vector(vectors[j]);
}

STAND_IN(MatNullSpaceRemove, MatNullSpace space, Vec v) {
  PetscBool constant;
  int count;
  const Vec *vectors;
  double part;
  if (!space)
    return 0;
  if (space->remove)
    ebb_stop("a MatNullSpace with a function has no derivative. Give it vectors instead.");
  PetscCall(MatNullSpaceGetVecs(space, &constant, &count, &vectors));
  if (constant) {
    PetscCall(VecMean(v, &part));
    PetscCall(VecShift(v, -part));
  }
  for (int j = 0; j < count; ++j) {
    PetscCall(VecDot(v, vectors[j], &part));
    PetscCall(VecAXPY(v, -part, vectors[j]));
  }
  return 0;
}
