/* MatNullSpace. To a solve it is a constant, which only that of the constant vector is sure to be.
 * Any other that the request makes may serve a preconditioner, as a near null space. */
#include "handlers/petsc/handler.h"

#include <petsc/private/matimpl.h>

STAND_IN(MatNullSpaceCreate, MPI_Comm comm, PetscBool constant, int count, const Vec *vectors,
         MatNullSpace *space) {
  PetscCall(MatNullSpaceCreate(comm, constant, count, vectors, space));
  notes_of(*space)->underived = count > 0;
  return 0;
}

STAND_IN(MatNullSpaceCreateRigidBody, Vec coordinates, MatNullSpace *space) {
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, space));
  notes_of(*space)->underived = true;
  return 0;
}

EBB_AS_IS void require_constant(MatNullSpace space) {
  if (space && notes_of(space)->underived)
    ebb_stop("the vectors of a MatNullSpace have no derivative. Create it before the request.");
}

STAND_IN(MatNullSpaceGetVecs, MatNullSpace space, PetscBool *constant, int *count,
         const Vec **vectors) {
  require_constant(space);
  return MatNullSpaceGetVecs(space, constant, count, vectors);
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
