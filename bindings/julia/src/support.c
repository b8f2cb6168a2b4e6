/* What is linked with each of Julia's modules: its one request, and the parts of Julia's runtime
 * that a derivative passes through. building.jl defines HOST and DIRECTIONAL. */
#include <ebb/export.h>
#include <stdint.h>

#ifndef HOST
#define HOST 0
#endif

/* As Service in host.jl. */
enum { WRITE_BARRIER = 1, FIELD, FIELD_BYTES, FIELD_OFFSET, NEW_OBJECT, NEW_MEMORY, COLLECT };

void ebb_julia_entry(void *call);
void **jl_get_pgcstack(void);

#define ASK(count, ...) __ebb_call_host(HOST, count, __VA_ARGS__)

static _Thread_local void **stack;

void **ebb_julia_stack(void) { return stack; }

/* The header of a function's roots, which roots.jl stores after it. */
struct frame {
  struct frame *outer;
  size_t bytes;
};

static _Thread_local struct frame *innermost;

void ebb_julia_enter(struct frame *frame, size_t bytes) {
  frame->outer = innermost;
  frame->bytes = bytes;
  innermost = frame;
}

void ebb_julia_leave(struct frame *frame) { innermost = frame->outer; }

/* In each of these, a first argument of zero forbids a collection. */
void *ebb_julia_new_object(void *safepoint, size_t bytes, void *type) {
  return ASK(4, (uintptr_t)NEW_OBJECT, safepoint ? innermost : 0, bytes, type);
}

void *ebb_julia_new_memory(void *safepoint, size_t bytes, void *type) {
  return ASK(4, (uintptr_t)NEW_MEMORY, safepoint ? innermost : 0, bytes, type);
}

void ebb_julia_collect(int kind) { ASK(2, (uintptr_t)COLLECT, kind ? innermost : 0); }

static uintptr_t header_of(void *object) { return ((uintptr_t *)object)[-1]; }

void *ebb_julia_type_of(void *object) { return (void *)(header_of(object) & ~(uintptr_t)15); }

/* Only the host may look at the collector's bits, since a replay would find them changed. */
void ebb_julia_write_barrier(void *parent, ...) { ASK(2, (uintptr_t)WRITE_BARRIER, parent); }

/* Julia boxes the field unseen. Copying it once more brings its derivatives along. */
void *ebb_julia_field(char *object, size_t index) {
  void *box = ASK(3, (uintptr_t)FIELD, object, index);
  const size_t bytes = (size_t)ASK(3, (uintptr_t)FIELD_BYTES, object, index);
  if (bytes)
    __builtin_memcpy(box, object + (size_t)ASK(3, (uintptr_t)FIELD_OFFSET, object, index), bytes);
  return box;
}

static double objective(void *call) {
  struct frame outermost = {0, sizeof outermost};
  innermost = &outermost;
  ebb_julia_entry(call);
  innermost = 0;
  return 0;
}

static void serve(int kind, void *call, const ebb_var *vars, int count) {
#ifdef DIRECTIONAL
  double slope;
  ebb_directional(objective, call, vars, count, &slope);
#else
  ebb_gradient(objective, call, vars, count);
#endif
}

const char *ebb_julia_request(int kind, void *call, const ebb_var *vars, int count) {
  stack = jl_get_pgcstack();
  return __ebb_serve_host(serve, kind, call, vars, count);
}
