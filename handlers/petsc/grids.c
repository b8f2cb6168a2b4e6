/* DMDA: transfers between its layouts and its levels, and its coordinates. */
#include "handlers/petsc/handler.h"

#include <petsc/private/dmimpl.h>

EBB_AS_IS static void hold_grid(DM dm) {
  notes_of(dm);
  if (!has_type(dm, DMDA) || dm->gtolhook || dm->ltoghook)
    ebb_stop("a DM in a derivative is no DMDA, or has hooks. Move its numbers with a VecScatter.");
}

EBB_AS_IS static VecScatter scatter_of(DM dm, bool between_locals) {
  VecScatter scatter;
  hold_grid(dm);
  MUST(DMDAGetScatter(dm, between_locals ? NULL : &scatter, between_locals ? &scatter : NULL));
  return scatter;
}

#define DM_TRANSFER(f, between_locals, direction)                                                  \
  STAND_IN(f##Begin, DM dm, Vec x, InsertMode mode, Vec y) {                                       \
    return VecScatterBegin(scatter_of(dm, between_locals), x, y, mode, direction);                 \
  }                                                                                                \
  STAND_IN(f##End, DM dm, Vec x, InsertMode mode, Vec y) { return 0; }
DM_TRANSFER(DMGlobalToLocal, false, SCATTER_FORWARD)
DM_TRANSFER(DMLocalToGlobal, false, mode == ADD_VALUES ? SCATTER_REVERSE : SCATTER_REVERSE_LOCAL)
DM_TRANSFER(DMLocalToLocal, true, SCATTER_FORWARD)

STAND_IN(DMGlobalToLocal, DM dm, Vec x, InsertMode mode, Vec y) {
  return DMGlobalToLocalBegin(dm, x, mode, y);
}

STAND_IN(DMLocalToGlobal, DM dm, Vec x, InsertMode mode, Vec y) {
  return DMLocalToGlobalBegin(dm, x, mode, y);
}

/* PETSc does not show its own scatter to the natural order. */
EBB_AS_IS static VecScatter scatter_to_natural(DM dm, Vec global, Vec natural) {
  VecScatter *scatter = &notes_of(dm)->to_natural;
  if (*scatter)
    return *scatter;
  AO order;
  IS from, to;
  int first, end;
  hold_grid(dm);
  MUST(VecGetOwnershipRange(global, &first, &end));
  MUST(ISCreateStride(comm_of(dm), end - first, first, 1, &from));
  MUST(ISDuplicate(from, &to));
  MUST(ISToGeneral(to));
  MUST(DMDAGetAO(dm, &order));
  MUST(AOPetscToApplicationIS(order, to));
  MUST(VecScatterCreate(global, from, natural, to, scatter));
  MUST(ISDestroy(&from) || ISDestroy(&to));
  return adopt(*scatter);
}

STAND_IN(DMDAGlobalToNaturalBegin, DM dm, Vec x, InsertMode mode, Vec y) {
  return VecScatterBegin(scatter_to_natural(dm, x, y), x, y, mode, SCATTER_FORWARD);
}

STAND_IN(DMDANaturalToGlobalBegin, DM dm, Vec x, InsertMode mode, Vec y) {
  return VecScatterBegin(scatter_to_natural(dm, y, x), x, y, mode, SCATTER_REVERSE);
}

STAND_IN(DMDAGlobalToNaturalEnd, DM dm, Vec x, InsertMode mode, Vec y) { return 0; }
STAND_IN(DMDANaturalToGlobalEnd, DM dm, Vec x, InsertMode mode, Vec y) { return 0; }

#define GET_GRID(f)                                                                                \
  STAND_IN(f, DM dm, Vec v, void *array) {                                                         \
    numbers_of(v);                                                                                 \
    return f(dm, v, array);                                                                        \
  }
GET_GRID(DMDAVecGetArray)
GET_GRID(DMDAVecGetArrayRead)
GET_GRID(DMDAVecGetArrayWrite)
GET_GRID(DMDAVecGetArrayDOF)
GET_GRID(DMDAVecGetArrayDOFRead)
GET_GRID(DMDAVecGetArrayDOFWrite)

STAND_IN(DMDASetUniformCoordinates, DM dm, double x0, double x1, double y0, double y1, double z0,
         double z1) {
  const double lows[] = {x0, y0, z0}, highs[] = {x1, y1, z1};
  int axes;
  Vec coordinates;
  PetscCall(DMDASetUniformCoordinates(dm, x0, x1, y0, y1, z0, z1));
  PetscCall(DMGetDimension(dm, &axes));
  PetscCall(DMGetCoordinates(dm, &coordinates));
  overwrite(coordinates);
  double *c = numbers_to_change(coordinates);
  for (int axis = 0; axis < axes; ++axis)
    for (int i = axis, n = length_of(coordinates); i < n; i += axes)
      c[i] = between(c[i], lows[axis], highs[axis]);
  return 0;
}

STAND_IN(DMGetCoordinatesLocal, DM dm, Vec *local) {
  Vec global;
  DM layout;
  PetscCall(DMGetCoordinatesLocal(dm, local));
  PetscCall(DMGetCoordinates(dm, &global));
  PetscCall(DMGetCoordinateDM(dm, &layout));
  return global ? DMGlobalToLocal(layout, global, INSERT_VALUES, *local) : 0;
}

STAND_IN(DMGetBoundingBox, DM dm, double *lows, double *highs) {
  Vec coordinates;
  int axes;
  hold_grid(dm);
  PetscCall(DMGetCoordinates(dm, &coordinates));
  PetscCall(DMGetCoordinateDim(dm, &axes));
  ebb_overwritten(lows, lows ? axes * sizeof *lows : 0);
  ebb_overwritten(highs, highs ? axes * sizeof *highs : 0);
  if (!coordinates)
    return DMGetBoundingBox(dm, lows, highs);
  for (int axis = 0; axis < axes; ++axis) {
    if (lows)
      PetscCall(VecStrideMin(coordinates, axis, NULL, &lows[axis]));
    if (highs)
      PetscCall(VecStrideMax(coordinates, axis, NULL, &highs[axis]));
  }
  return 0;
}

/* The weights of a DMDA follow from its indices alone. */
STAND_IN(DMCreateInterpolation, DM coarse, DM fine, Mat *weights, Vec *scale) {
  hold_grid(coarse);
  return DMCreateInterpolation(coarse, fine, weights, scale);
}

STAND_IN(DMCreateInjection, DM coarse, DM fine, Mat *injection) {
  hold_grid(coarse);
  return DMCreateInjection(coarse, fine, injection);
}

/* PETSc has made each new level, and its coordinates from those of the one before. */
static PetscErrorCode follow_levels(DM dm, int count, const DM *levels, bool are_finer) {
  for (int level = 0; level < count; dm = levels[level++]) {
    Vec given, made;
    DM from, to;
    Mat transfer;
    hold_grid(dm);
    PetscCall(DMGetCoordinates(dm, &given));
    if (!given)
      continue;
    PetscCall(DMGetCoordinates(levels[level], &made));
    PetscCall(DMGetCoordinateDM(dm, &from));
    PetscCall(DMGetCoordinateDM(levels[level], &to));
    PetscCall(are_finer ? DMCreateInterpolation(from, to, &transfer, NULL)
                        : DMCreateInjection(to, from, &transfer));
    PetscCall(MatMult(transfer, given, made));
    PetscCall(MatDestroy(&transfer));
  }
  return 0;
}

#define MAKE_LEVELS(f, are_finer)                                                                  \
  STAND_IN(f, DM dm, MPI_Comm comm, DM *level) {                                                   \
    PetscCall(f(dm, comm, level));                                                                 \
    return follow_levels(dm, 1, level, are_finer);                                                 \
  }                                                                                                \
  STAND_IN(f##Hierarchy, DM dm, int count, DM *levels) {                                           \
    PetscCall(f##Hierarchy(dm, count, levels));                                                    \
    return follow_levels(dm, count, levels, are_finer);                                            \
  }
MAKE_LEVELS(DMRefine, true)
MAKE_LEVELS(DMCoarsen, false)
