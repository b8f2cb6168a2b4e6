/* Offers a function of a shared library to Python and Julia, with its derivatives. See
 * docs/guide/python.md.
 *
 *   void step(const double *u, double dt, double *next, int n) { ... }
 *   EBB_EXPORT(step, u[n], dt, out next[n], n);
 *
 * The line names each parameter in turn, and gives each array its shape. The types are the
 * function's own. A pointer to numbers that are not const needs `in`, `out` or `inout`. */
#ifndef EBB_EXPORT_H
#define EBB_EXPORT_H

#include "ebb.h"

#ifdef __cplusplus
#define EBB_OVERLOADED extern "C++"
#define EBB_UNMANGLED extern "C"
#else
#define EBB_OVERLOADED __attribute__((overloadable))
#define EBB_UNMANGLED extern
#endif

/* What a host asks of an exported function. docs/internals/bindings.md has the format. */
enum { EBB_HOST_VALUE, EBB_HOST_GRADIENT, EBB_HOST_DIRECTIONAL, EBB_HOST_HESSIAN };
typedef void ebb_host_call(int kind, void *context, const ebb_var *vars, int count);

/* Returns the message of an error or an exception, or NULL. */
EBB_UNMANGLED const char *__ebb_serve_host(ebb_host_call *serve, int kind, void *context,
                                           const ebb_var *vars, int count);

/* For code that a host has generated. Calls the host's
 *   int serve(const uintptr_t *words, int count, void **result)
 * on the further arguments, which are pointers or integers, and returns its result. A replay gets
 * the first run's result without a call. If the host returns zero, the request fails. */
EBB_UNMANGLED void *__ebb_call_host(size_t serve, int count, ...);

/* The plugin replaces the call of __ebb_exported, whose mangled name tells it the types. */
#define EBB_EXPORT(f, ...)                                                                         \
  EBB_OVERLOADED void __ebb_exported(__typeof__(f) *, void *, const char *, const char *);         \
  static double ebb_objective_##f(void *context) {                                                 \
    __ebb_exported(f, context, #f, #__VA_ARGS__);                                                  \
    return 0;                                                                                      \
  }                                                                                                \
  static void ebb_serve_##f(int kind, void *context, const ebb_var *vars, int count) {             \
    double slope;                                                                                  \
    if (kind == EBB_HOST_VALUE)                                                                    \
      ebb_objective_##f(context);                                                                  \
    else if (kind == EBB_HOST_GRADIENT)                                                            \
      ebb_gradient(ebb_objective_##f, context, vars, count);                                       \
    else if (kind == EBB_HOST_DIRECTIONAL)                                                         \
      ebb_directional(ebb_objective_##f, context, vars, count, &slope);                            \
    else                                                                                           \
      ebb_hessian_vector(ebb_objective_##f, context, vars, count, vars + count);                   \
  }                                                                                                \
  EBB_UNMANGLED __attribute__((visibility("default")))                                             \
  const char *ebb_export_##f(int, void *, const ebb_var *, int);                                   \
  const char *ebb_export_##f(int kind, void *context, const ebb_var *vars, int count) {            \
    return __ebb_serve_host(ebb_serve_##f, kind, context, vars, count);                            \
  }                                                                                                \
  typedef int ebb_exports_##f

#endif
