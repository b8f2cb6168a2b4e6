/* Options, text and files. None has a place for a derivative, so a real that comes out of them is a
 * constant, and the request stops if it may have put that real there itself. */
#include "handlers/petsc/handler.h"

#include <petsc/private/petscimpl.h>
#include <stdarg.h>
#include <stdio.h>

/* Their addresses name what the request keeps. */
static const char own_options, has_saved;

EBB_AS_IS static void drop_options(void *data) {
  PetscOptions options = data;
  if (!PetscFinalizeCalled)
    MUST(PetscOptionsDestroy(&options));
}

/* The options that the request has set. */
EBB_AS_IS static PetscOptions options_of_request(void) {
  PetscOptions *options = (PetscOptions *)ebb_attachment(&own_options);
  if (!*options) {
    MUST(PetscOptionsCreate(options));
    ebb_defer(drop_options, *options);
  }
  return *options;
}

STAND_IN(PetscOptionsSetValue, PetscOptions options, const char *name, const char *value) {
  PetscCall(PetscOptionsSetValue(options_of_request(), name, value));
  return PetscOptionsSetValue(options, name, value);
}

STAND_IN(PetscOptionsInsertString, PetscOptions options, const char *text) {
  PetscCall(PetscOptionsInsertString(options_of_request(), text));
  return PetscOptionsInsertString(options, text);
}

EBB_AS_IS static void require_older(const char *prefix, const char *name) {
  PetscBool is_own;
  MUST(PetscOptionsHasName(options_of_request(), prefix, name, &is_own));
  if (is_own)
    ebb_stop("the request sets PETSc's option %s and reads it as a real, which would have no "
             "derivative. Set it before the request.",
             name);
}

/* PETSc has read an option into these numbers. */
static PetscErrorCode deliver(const char *prefix, const char *name, int count, double *values,
                              PetscBool *set) {
  if (count > 0)
    require_older(prefix, name);
  ebb_overwritten(values, count * sizeof *values);
  if (set)
    *set = count > 0;
  return 0;
}

#define GET_OPTION(f)                                                                              \
  STAND_IN(f, PetscOptions options, const char *prefix, const char *name, double *value,           \
           PetscBool *set) {                                                                       \
    PetscBool found;                                                                               \
    PetscCall(f(options, prefix, name, value, &found));                                            \
    return deliver(prefix, name, found, value, set);                                               \
  }                                                                                                \
  STAND_IN(f##Array, PetscOptions options, const char *prefix, const char *name, double *values,   \
           int *count, PetscBool *set) {                                                           \
    PetscCall(f##Array(options, prefix, name, values, count, NULL));                               \
    return deliver(prefix, name, *count, values, set);                                             \
  }
GET_OPTION(PetscOptionsGetReal)
GET_OPTION(PetscOptionsGetScalar)

#define OFFER_OPTION(f)                                                                            \
  STAND_IN(f##_Private, PetscOptionItems *items, const char *name, const char *text,               \
           const char *page, double current, double *value, PetscBool *set) {                      \
    PetscBool found;                                                                               \
    PetscCall(f##_Private(items, name, text, page, current, value, &found));                       \
    return deliver(items->prefix, name, found, value, set);                                        \
  }                                                                                                \
  STAND_IN(f##Array_Private, PetscOptionItems *items, const char *name, const char *text,          \
           const char *page, double *values, int *count, PetscBool *set) {                         \
    PetscCall(f##Array_Private(items, name, text, page, values, count, NULL));                     \
    return deliver(items->prefix, name, *count, values, set);                                      \
  }
OFFER_OPTION(PetscOptionsReal)
OFFER_OPTION(PetscOptionsScalar)

EBB_AS_IS static PetscErrorCode print_as_petsc(char *text, size_t room, const char *format,
                                               va_list values) {
  return PetscVSNPrintf(text, room, format, NULL, values);
}

/* ebb knows the reals that the C library prints, and stops if one is parsed again. */
STAND_IN(PetscSNPrintf, char *text, size_t room, const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(text, room, format, values);
  va_end(values);
  va_start(values, format);
  PetscErrorCode code = print_as_petsc(text, room, format, values);
  va_end(values);
  return code;
}

static void note_saving(PetscViewer viewer) {
  if (viewer && !has_type(viewer, PETSCVIEWERASCII) && !has_type(viewer, PETSCVIEWERDRAW) &&
      !has_type(viewer, PETSCVIEWERVTK))
    *ebb_attachment(&has_saved) = viewer;
}

static void require_nothing_saved(void) {
  if (*ebb_attachment(&has_saved))
    ebb_stop("the request has PETSc save reals and then load some, which would have no derivative. "
             "Keep them in a Vec or a Mat, or load them first.");
}

STAND_IN(VecView, Vec v, PetscViewer viewer) { return note_saving(viewer), VecView(v, viewer); }
STAND_IN(MatView, Mat a, PetscViewer viewer) { return note_saving(viewer), MatView(a, viewer); }

STAND_IN(VecLoad, Vec v, PetscViewer viewer) {
  require_nothing_saved();
  PetscCall(VecLoad(v, viewer));
  overwrite(v);
  return 0;
}

STAND_IN(MatLoad, Mat a, PetscViewer viewer) {
  require_nothing_saved();
  overwrite_matrix(a);
  return MatLoad(a, viewer);
}
