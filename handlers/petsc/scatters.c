/* Scatters, ghost updates and DMDA. Each transfer is done as it begins, and its end does nothing.
 */
#include "handlers/petsc/handler.h"

#include <petsc/private/dmimpl.h>
#include <stdlib.h>

/* Either a scatter, or the update of a vector's ghosts. */
struct transfer {
  VecScatter scatter;
  Vec ghosted;
  ScatterMode direction;
  InsertMode mode;
  int from_count, to_count;
};

static void run_scatter(struct transfer t, double *from, double *to) {
  Vec x, y;
  MUST(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, t.from_count, from, &x));
  MUST(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, t.to_count, to, &y));
  MUST(VecScatterBegin(t.scatter, x, y, t.mode, t.direction));
  MUST(VecScatterEnd(t.scatter, x, y, t.mode, t.direction));
  MUST(VecDestroy(&x));
  MUST(VecDestroy(&y));
}

/* PETSc does not show this scatter, so the numbers pass through a vector like the program's. */
static void run_update(struct transfer t, double *from, double *to) {
  Vec twin, whole;
  double *numbers;
  MUST(VecDuplicate(t.ghosted, &twin));
  MUST(VecGhostGetLocalForm(twin, &whole));
  MUST(VecGetArray(whole, &numbers));
  bool reverse = t.direction & SCATTER_REVERSE;
  double *target = numbers + (reverse ? 0 : t.from_count);
  copy(numbers + (reverse ? t.to_count : 0), from, t.from_count);
  copy(target, to, t.to_count);
  MUST(VecGhostUpdateBegin(twin, t.mode, t.direction));
  MUST(VecGhostUpdateEnd(twin, t.mode, t.direction));
  copy(to, target, t.to_count);
  MUST(VecRestoreArray(whole, &numbers));
  MUST(VecGhostRestoreLocalForm(twin, &whole));
  MUST(VecDestroy(&twin));
}

static void run(struct transfer t, double *from, double *to) {
  (t.ghosted ? run_update : run_scatter)(t, from, to);
}

/* An insertion also ends the adjoints of the places that it reaches. */
static void clear_targets(struct transfer t, double *adjoints) {
  double *ones = zeros(t.from_count), *hits = zeros(t.to_count);
  for (int i = 0; i < t.from_count; ++i)
    ones[i] = 1;
  t.mode = ADD_VALUES;
  run(t, ones, hits);
  for (int i = 0; i < t.to_count; ++i) {
    if (hits[i] > 1 && adjoints[i] != 0)
      ebb_stop("a scatter inserts several values in one place, and PETSc does not say which it "
               "keeps. Use ADD_VALUES, or name each place once.");
    if (hits[i] > 0)
      adjoints[i] = 0;
  }
  free(ones), free(hits);
}

EBB_AS_IS static void apply_transfer(const void *context, int transposed, double *in, double *out) {
  const struct transfer *t = context;
  /* The two arrays may be one. */
  int count = transposed ? t->to_count : t->from_count;
  double *source = zeros(count);
  copy(source, transposed ? out : in, count);
  if (transposed && t->mode == INSERT_VALUES)
    clear_targets(*t, out);
  if (transposed)
    run((struct transfer){t->scatter, t->ghosted, t->direction ^ SCATTER_REVERSE, ADD_VALUES,
                          t->to_count, t->from_count},
        source, in);
  else
    run(*t, source, out);
  free(source);
}

static void transfer(struct transfer t, const double *from, double *to) {
  kind_of(t.mode);
  ebb_apply_linear(apply_transfer, &t, sizeof t, from, t.from_count, to, t.to_count);
}

STAND_IN(VecScatterBegin, VecScatter scatter, Vec x, Vec y, InsertMode mode,
         ScatterMode direction) {
  notes_of(scatter);
  transfer((struct transfer){scatter, NULL, direction, mode, length_of(x), length_of(y)},
           numbers_of(x), numbers_to_change(y));
  return 0;
}

STAND_IN(VecGhostUpdateBegin, Vec v, InsertMode mode, ScatterMode direction) {
  if (has_type(v, VECSEQ))
    return 0;
  Vec whole;
  PetscCall(VecGhostGetLocalForm(v, &whole));
  PetscCheck(whole, comm_of(v), PETSC_ERR_ARG_WRONG, "Vector is not ghosted");
  int own = length_of(v), ghosts = length_of(whole) - own;
  double *numbers = numbers_to_change(whole);
  PetscCall(VecGhostRestoreLocalForm(v, &whole));
  if (direction & SCATTER_REVERSE)
    transfer((struct transfer){NULL, v, direction, mode, ghosts, own}, numbers + own, numbers);
  else
    transfer((struct transfer){NULL, v, direction, mode, own, ghosts}, numbers, numbers + own);
  return 0;
}

STAND_IN(VecScatterEnd, VecScatter scatter, Vec x, Vec y, InsertMode mode, ScatterMode direction) {
  return 0;
}

STAND_IN(VecGhostUpdateEnd, Vec v, InsertMode mode, ScatterMode direction) { return 0; }

EBB_AS_IS static VecScatter scatter_of(DM dm, bool between_locals) {
  VecScatter scatter;
  notes_of(dm);
  if (!has_type(dm, DMDA) || dm->gtolhook || dm->ltoghook)
    ebb_stop("a DM in a derivative is no DMDA, or has hooks. Move its numbers with a VecScatter.");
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

/* Each coordinate moves with the two ends of its axis. */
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
  for (int axis = 0; axis < axes; ++axis) {
    double low = ebb_detach(lows[axis]), high = ebb_detach(highs[axis]);
    for (int i = axis, n = length_of(coordinates); i < n; i += axes) {
      double part = high > low ? (c[i] - low) / (high - low) : 0;
      c[i] += (1 - part) * (lows[axis] - low) + part * (highs[axis] - high);
    }
  }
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
