/* The functions that hand out reals which depend on no input. */
#include "handlers/petsc/handler.h"

/* An option is text, which has no place for a derivative. */
static const char options_were_set;

STAND_IN(PetscOptionsSetValue, PetscOptions options, const char *name, const char *value) {
  *ebb_attachment(&options_were_set) = (void *)name;
  return PetscOptionsSetValue(options, name, value);
}

static void deliver_option(const char *name, PetscBool found, double number, double *value,
                           PetscBool *set) {
  if (found && *ebb_attachment(&options_were_set))
    ebb_stop("the request sets options of PETSc, and reads the real %s from them, which would have "
             "no derivative. Set the options before the request.",
             name);
  if (found)
    *value = number;
  if (set)
    *set = found;
}

#define GET_OPTION(f)                                                                              \
  STAND_IN(f, PetscOptions options, const char *prefix, const char *name, double *value,           \
           PetscBool *set) {                                                                       \
    double number = 0;                                                                             \
    PetscBool found;                                                                               \
    PetscCall(f(options, prefix, name, &number, &found));                                          \
    deliver_option(name, found, number, value, set);                                               \
    return 0;                                                                                      \
  }
GET_OPTION(PetscOptionsGetReal)
GET_OPTION(PetscOptionsGetScalar)

STAND_IN(PetscOptionsReal_Private, PetscOptionItems *items, const char *name, const char *text,
         const char *page, double current, double *value, PetscBool *set) {
  double number = 0;
  PetscBool found;
  PetscCall(PetscOptionsReal_Private(items, name, text, page, current, &number, &found));
  deliver_option(name, found, number, value, set);
  return 0;
}

/* These write a real that depends on no input, or is only the noise that a solver has left. */
#define GET_CONSTANT(f, Handle)                                                                    \
  STAND_IN(f, Handle handle, double *value) {                                                      \
    ebb_overwritten(value, sizeof *value);                                                         \
    return f(handle, value);                                                                       \
  }
GET_CONSTANT(PetscRandomGetValue, PetscRandom)
GET_CONSTANT(PetscRandomGetValueReal, PetscRandom)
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
