/* The lifetime of objects and memory. */
#include "handlers/petsc/handler.h"

#include <petsc/private/petscimpl.h>
#include <stdarg.h>
#include <stdlib.h>

EBB_AS_IS void require_same_petsc(void) {
  static bool known;
  if (known)
    return;
  /* These are wide enough for any PetscInt. */
  int64_t major = 0, minor = 0;
  size_t integer, scalar;
  MUST(PetscGetVersionNumber((PetscInt *)&major, (PetscInt *)&minor, NULL, NULL));
  MUST(PetscDataTypeGetSize(PETSC_INT, &integer));
  MUST(PetscDataTypeGetSize(PETSC_SCALAR, &scalar));
  known = major == PETSC_VERSION_MAJOR && minor == PETSC_VERSION_MINOR && integer == sizeof(int) &&
          scalar == sizeof(double);
  if (!known)
    ebb_stop("ebb's handler was built for another PETSc: %d.%d, with real doubles and 32-bit "
             "indices. Link with that one, or build ebb with yours on PKG_CONFIG_PATH.",
             PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR);
}

EBB_AS_IS static void drop_notes(void *data) {
  struct notes *notes = data;
  if (!PetscFinalizeCalled) {
    MUST(KSPDestroy(&notes->apart));
    MUST(PetscObjectDereference(notes->object));
  }
  forget_entries(&notes->entries);
  forget_rows(&notes->rows);
  free(notes->ghost_columns), free(notes);
}

EBB_AS_IS struct notes *notes_of(void *object) {
  void **attached = ebb_attachment(object);
  if (!*attached) {
    require_same_petsc();
    struct notes *notes = *attached = calloc(1, sizeof *notes);
    MUST(PetscObjectReference(notes->object = object));
    ebb_defer(drop_notes, notes);
  }
  return *attached;
}

EBB_AS_IS void *adopt(void *object) {
  notes_of(object);
  MUST(PetscObjectDereference(object));
  return object;
}

MPI_Comm comm_of(void *object) { return PetscObjectComm(object); }

EBB_AS_IS PetscObjectState state_of(void *object) {
  PetscObjectState state;
  MUST(PetscObjectStateGet(object, &state));
  return state;
}

EBB_AS_IS bool has_type(void *object, const char *type) {
  PetscBool same;
  MUST(PetscObjectTypeCompare(object, type, &same));
  return same;
}

enum entry_kind kind_of(InsertMode mode) {
  if (mode != ADD_VALUES && mode != INSERT_VALUES)
    ebb_stop("PETSc is asked to combine values in a way that has no derivative here. Use "
             "ADD_VALUES or INSERT_VALUES.");
  return mode == ADD_VALUES ? ADDED : INSERTED;
}

EBB_AS_IS int *expand_indices(int count, const int *blocks, int block_size,
                              ISLocalToGlobalMapping mapping) {
  int *indices = malloc((count * block_size + 1) * sizeof *indices);
  for (int i = 0; i < count * block_size; ++i)
    indices[i] =
        blocks[i / block_size] < 0 ? -1 : blocks[i / block_size] * block_size + i % block_size;
  if (mapping)
    MUST(ISLocalToGlobalMappingApply(mapping, count * block_size, indices, indices));
  return indices;
}

EBB_AS_IS void release(int *indices) { free(indices); }

/* Blocks may have derivatives, so they too last as long as the request. */
enum { MOST_BLOCKS = 8 };
struct blocks {
  int count;
  void *each[MOST_BLOCKS];
};

EBB_AS_IS static void free_blocks(void *data) {
  struct blocks *blocks = data;
  void **p = blocks->each;
  if (!PetscFinalizeCalled)
    MUST(PetscFreeA(blocks->count, __LINE__, __func__, __FILE__, p, p + 1, p + 2, p + 3, p + 4,
                    p + 5, p + 6, p + 7));
  free(blocks);
}

EBB_AS_IS static void free_later(const struct blocks *blocks) {
  ebb_defer(free_blocks, memcpy(malloc(sizeof *blocks), blocks, sizeof *blocks));
}

STAND_IN(PetscTrFree, void *block, int line, const char *function, const char *file) {
  free_later(&(struct blocks){1, {block}});
  return 0;
}

STAND_IN(PetscFreeA, int count, int line, const char *function, const char *file, void *first,
         ...) {
  struct blocks blocks = {.count = count};
  va_list others;
  va_start(others, first);
  for (int i = 0; i < count; ++i) {
    void **pointer = i ? va_arg(others, void **) : first;
    blocks.each[i] = *pointer;
    *pointer = NULL;
  }
  va_end(others);
  free_later(&blocks);
  return 0;
}

STAND_IN(PetscTrMalloc, size_t bytes, PetscBool clear, int line, const char *function,
         const char *file, void **block) {
  return PetscMallocA(1, clear, line, function, file, bytes, block);
}

#if defined(PETSC_USE_LOG)
EBB_AS_IS static PetscErrorCode log_event(bool begins, PetscLogEvent event, int time, PetscObject a,
                                          PetscObject b, PetscObject c, PetscObject d) {
  return (begins ? PetscLogPLB : PetscLogPLE)(event, time, a, b, c, d);
}

STAND_IN(PetscLogPLB, PetscLogEvent event, int time, PetscObject a, PetscObject b, PetscObject c,
         PetscObject d) {
  return log_event(true, event, time, a, b, c, d);
}

STAND_IN(PetscLogPLE, PetscLogEvent event, int time, PetscObject a, PetscObject b, PetscObject c,
         PetscObject d) {
  return log_event(false, event, time, a, b, c, d);
}
#endif
