/* Vec: the components of its blocks, and the parts that an index set names. */
#include "handlers/petsc/handler.h"

#include <stdlib.h>

/* Moves numbers between a vector and one component of another's blocks. */
static PetscErrorCode move_component(Vec blocks, int component, Vec part, InsertMode mode,
                                     bool gathers) {
  int size, n = length_of(part);
  PetscCall(VecGetBlockSize(blocks, &size));
  PetscCheck(component >= 0 && component < size && n * size == length_of(blocks), PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ, "The vector is no component of the other");
  const double *from = gathers ? numbers_of(blocks) + component : numbers_of(part);
  double *to = gathers ? numbers_to_change(part) : numbers_to_change(blocks) + component;
  const int from_step = gathers ? size : 1, to_step = gathers ? 1 : size;
  const bool adds = kind_of(mode) == ADDED;
  for (int i = 0; i < n; ++i)
    to[i * to_step] = from[i * from_step] + (adds ? to[i * to_step] : 0);
  return 0;
}

STAND_IN(VecStrideGather, Vec v, int component, Vec part, InsertMode mode) {
  return move_component(v, component, part, mode, true);
}

STAND_IN(VecStrideScatter, Vec part, int component, Vec v, InsertMode mode) {
  return move_component(v, component, part, mode, false);
}

static int block_size_of(Vec v) {
  int size;
  MUST(VecGetBlockSize(v, &size));
  return size;
}

EBB_AS_IS static Vec room_for_component(Vec v) {
  Vec *room = &notes_of(v)->work;
  const int length = length_of(v) / block_size_of(v);
  if (!*room || length_of(*room) != length) {
    MUST(VecCreateMPI(comm_of(v), length, PETSC_DETERMINE, room));
    adopt(*room);
  }
  return *room;
}

/* A copy, which holds until the next. */
static Vec component_of(Vec v, int component) {
  Vec part = room_for_component(v);
  MUST(VecStrideGather(v, component, part, INSERT_VALUES));
  return part;
}

STAND_IN(VecStrideNorm, Vec v, int component, NormType type, double *norm) {
  return VecNorm(component_of(v, component), type, norm);
}

STAND_IN(VecStrideSum, Vec v, int component, double *sum) {
  return VecSum(component_of(v, component), sum);
}

#define EXTREME(f, of_whole)                                                                       \
  STAND_IN(f, Vec v, int component, int *place, double *result) {                                  \
    PetscCall(of_whole(component_of(v, component), place, result));                                \
    if (place && *place >= 0)                                                                      \
      *place = *place * block_size_of(v) + component;                                              \
    return 0;                                                                                      \
  }
EXTREME(VecStrideMax, VecMax)
EXTREME(VecStrideMin, VecMin)

#define CHANGE(f, of_whole)                                                                        \
  STAND_IN(f, Vec v, int component, double number) {                                               \
    Vec part = component_of(v, component);                                                         \
    PetscCall(of_whole(part, number));                                                             \
    return VecStrideScatter(part, component, v, INSERT_VALUES);                                    \
  }
CHANGE(VecStrideSet, VecSet)
CHANGE(VecStrideScale, VecScale)

/* Each part takes as many components as its blocks have. */
static PetscErrorCode move_components(Vec v, Vec *parts, InsertMode mode, bool gathers) {
  for (int done = 0; done < block_size_of(v); ++parts)
    for (int c = 0; c < block_size_of(*parts); ++c, ++done)
      PetscCall(gathers ? VecStrideScatter(component_of(v, done), c, *parts, mode)
                        : VecStrideScatter(component_of(*parts, c), done, v, mode));
  return 0;
}

STAND_IN(VecStrideGatherAll, Vec v, Vec *parts, InsertMode mode) {
  return move_components(v, parts, mode, true);
}
STAND_IN(VecStrideScatterAll, Vec *parts, Vec v, InsertMode mode) {
  return move_components(v, parts, mode, false);
}

/* A part whose indices follow one another shares the numbers of the whole, and has no scatter. */
static VecScatter scatter_to(Vec part) {
  VecScatter scatter;
  MUST(PetscObjectQuery((PetscObject)part, "VecGetSubVector_Scatter", (PetscObject *)&scatter));
  return scatter;
}

STAND_IN(VecGetSubVector, Vec whole, IS set, Vec *part) {
  numbers_of(whole);
  PetscCall(VecGetSubVector(whole, set, part));
  VecScatter scatter = scatter_to(*part);
  if (scatter) {
    scatter_numbers(scatter, whole, *part, (double *)numbers_of(*part), INSERT_VALUES,
                    SCATTER_FORWARD);
    notes_of(*part)->state_when_taken = state_of(*part);
  }
  return 0;
}

STAND_IN(VecRestoreSubVector, Vec whole, IS set, Vec *part) {
  VecScatter scatter = scatter_to(*part);
  if (scatter && notes_of(*part)->state_when_taken != state_of(*part))
    PetscCall(VecScatterBegin(scatter, *part, whole, INSERT_VALUES, SCATTER_REVERSE));
  return VecRestoreSubVector(whole, set, part);
}

/* An array for `release`: the places of a set's indices among the rank's numbers, or -1. */
EBB_AS_IS static int *local_places(Vec v, IS set, int *count) {
  const int *indices;
  int first, end;
  MUST(VecGetOwnershipRange(v, &first, &end));
  MUST(ISGetLocalSize(set, count));
  MUST(ISGetIndices(set, &indices));
  int *places = integers(*count);
  for (int k = 0; k < *count; ++k) {
    if (indices[k] >= end || (indices[k] >= 0 && indices[k] < first))
      ebb_stop("PETSc is given index %d of a vector, which another rank owns. Use a VecScatter.",
               indices[k]);
    places[k] = indices[k] < 0 ? -1 : indices[k] - first;
  }
  MUST(ISRestoreIndices(set, &indices));
  return places;
}

STAND_IN(VecISSet, Vec v, IS set, double number) {
  if (!set)
    return 0;
  int count, *places = local_places(v, set, &count);
  double *x = numbers_to_change(v);
  for (int k = 0; k < count; ++k)
    if (places[k] >= 0)
      x[places[k]] = number;
  return release(places), 0;
}

STAND_IN(VecPermute, Vec v, IS order, PetscBool inverse) {
  int count, *places = local_places(v, order, &count);
  PetscCheck(count == length_of(v), PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The set is no permutation");
  double *x = numbers_to_change(v), *before = zeros(count);
  copy(before, x, count);
  for (int k = 0; k < count; ++k)
    x[inverse ? places[k] : k] = before[inverse ? k : places[k]];
  free(before);
  return release(places), 0;
}
