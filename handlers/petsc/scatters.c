/* Scatters and ghost updates. Each transfer is done as it begins, and its end does nothing. */
#include "handlers/petsc/handler.h"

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

void scatter_numbers(VecScatter scatter, Vec x, Vec y, double *numbers, InsertMode mode,
                     ScatterMode direction) {
  notes_of(scatter);
  transfer((struct transfer){scatter, NULL, direction, mode, length_of(x), length_of(y)},
           numbers_of(x), numbers);
}

STAND_IN(VecScatterBegin, VecScatter scatter, Vec x, Vec y, InsertMode mode,
         ScatterMode direction) {
  scatter_numbers(scatter, x, y, numbers_to_change(y), mode, direction);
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
