/* The functions that hand out reals which depend on no input, or only on the ends of a range. */
#include "handlers/petsc/handler.h"

#include <petscdt.h>

/* These write a real that depends on no input, or is only the noise that a solver has left. */
#define GET_CONSTANT(f, Handle)                                                                    \
  STAND_IN(f, Handle handle, double *value) {                                                      \
    ebb_overwritten(value, sizeof *value);                                                         \
    return f(handle, value);                                                                       \
  }
GET_CONSTANT(KSPGetResidualNorm, KSP)
GET_CONSTANT(SNESGetFunctionNorm, SNES)

static void overwrite_any(double *number) { ebb_overwritten(number, number ? sizeof *number : 0); }

STAND_IN(KSPGetTolerances, KSP ksp, double *relative, double *absolute, double *divergent,
         int *iterations) {
  overwrite_any(relative), overwrite_any(absolute), overwrite_any(divergent);
  return KSPGetTolerances(ksp, relative, absolute, divergent, iterations);
}

STAND_IN(SNESGetTolerances, SNES snes, double *absolute, double *relative, double *step,
         int *iterations, int *evaluations) {
  overwrite_any(absolute), overwrite_any(relative), overwrite_any(step);
  return SNESGetTolerances(snes, absolute, relative, step, iterations, evaluations);
}

STAND_IN(SNESNGSGetTolerances, SNES snes, double *absolute, double *relative, double *step,
         int *iterations) {
  overwrite_any(absolute), overwrite_any(relative), overwrite_any(step);
  return SNESNGSGetTolerances(snes, absolute, relative, step, iterations);
}

double between(double number, double low, double high) {
  const double fixed_low = ebb_detach(low), fixed_high = ebb_detach(high);
  const double part = fixed_high > fixed_low ? (number - fixed_low) / (fixed_high - fixed_low) : 0;
  return number + (1 - part) * (low - fixed_low) + part * (high - fixed_high);
}

STAND_IN(PetscRandomSetInterval, PetscRandom random, double low, double high) {
  struct notes *notes = notes_of(random);
  notes->has_interval = true, notes->low = low, notes->high = high;
  return PetscRandomSetInterval(random, low, high);
}

/* The generator, which may be null, has just written these. */
static PetscErrorCode drawn(PetscRandom random, double *numbers, int count) {
  ebb_overwritten(numbers, count * sizeof *numbers);
  const struct notes *notes = random ? notes_of(random) : NULL;
  for (int i = 0; notes && notes->has_interval && i < count; ++i)
    numbers[i] = between(numbers[i], notes->low, notes->high);
  return 0;
}

#define DRAW(f)                                                                                    \
  STAND_IN(f, PetscRandom random, double *value) {                                                 \
    PetscCall(f(random, value));                                                                   \
    return drawn(random, value, 1);                                                                \
  }
DRAW(PetscRandomGetValue)
DRAW(PetscRandomGetValueReal)

STAND_IN(VecSetRandom, Vec v, PetscRandom random) {
  PetscCall(VecSetRandom(v, random));
  return drawn(random, numbers_to_change(v), length_of(v));
}

STAND_IN(MatSetRandom, Mat a, PetscRandom random) {
  struct sparse view;
  overwrite_matrix(a);
  PetscCall(MatSetRandom(a, random));
  view_matrix(a, &view);
  PetscCall(drawn(random, view.own.values, numbers_stored(view.own)));
  return drawn(random, view.ghost.values, numbers_stored(view.ghost));
}

STAND_IN(PetscDTGaussQuadrature, int count, double low, double high, double *points,
         double *weights) {
  ebb_overwritten(points, count * sizeof *points);
  ebb_overwritten(weights, count * sizeof *weights);
  PetscCall(PetscDTGaussQuadrature(count, -1, 1, points, weights));
  const double half = (high - low) / 2;
  for (int i = 0; i < count; ++i) {
    points[i] = (points[i] + 1) * half + low;
    weights[i] *= half;
  }
  return 0;
}

STAND_IN(PetscDTGaussLobattoLegendreQuadrature, int count,
         PetscGaussLobattoLegendreCreateType method, double *points, double *weights) {
  ebb_overwritten(points, count * sizeof *points);
  ebb_overwritten(weights, count * sizeof *weights);
  return PetscDTGaussLobattoLegendreQuadrature(count, method, points, weights);
}
