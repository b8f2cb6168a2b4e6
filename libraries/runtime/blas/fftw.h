// The derivatives of FFTW's transforms.
//
// A plan does not tell what it does, so every file that ebb compiles reports the plans that it
// makes. A transform is linear: its tangent is itself, and its adjoint is the inverse kind between
// two diagonal weightings. Both run on a packed copy of the derivatives, with plans of the
// request's own.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_FFTW_H
#define EBB_LIBRARIES_RUNTIME_BLAS_FFTW_H

#include "libraries/runtime/arguments.h"

#include <cstddef>

namespace ebb::runtime::fftw {

/// What the plugin tells the runtime about a call that makes a plan.
struct Planner {
  enum Family : char { Complex, RealToComplex, ComplexToReal, RealToReal, Unknown } family;
  /// 1 to 3 for the functions that have the rank in their name.
  enum Form : char { AnyRank = 0, Many = 4 } form;
  unsigned char realSize;
};

using Execute = void(void *plan, void *in, void *out);

/// The functions of the library for one precision.
struct Library {
  size_t realSize;
  void *(*planComplex)(int rank, const int *sizes, void *in, void *out, int sign, unsigned flags);
  void *(*planReal)(int rank, const int *sizes, void *in, void *out, const int *kinds,
                    unsigned flags);
  /// By the plan's family.
  Execute *execute[Planner::Unknown];
  int (*alignmentOf)(void *array);
  void (*destroy)(void *plan);
};

/// The arguments are those of `bracket`.
void *beginTransform(const Library &library, const char *kinds, void **words);
void endTransform(void *transform);

/// Stands for FFTW's own function in differentiated code.
void execute(const Library &library, void *plan);

/// These stand for FFTW's own functions in all code. Plans and arrays last as long as a replay may
/// need them. Cleaning up only returns memory, and is left out while it would spoil such a plan.
void destroyPlan(const Library &library, void *plan);
void freeArray(void (*free)(void *), void *array);
void cleanUp(void (*clean)());

} // namespace ebb::runtime::fftw

/// Defines the runtime's entry points for the library with this prefix. Each precision has an
/// object file of its own, since a program may link only one.
#define EBB_FFTW_PRECISION(prefix, Real)                                                           \
  using namespace ebb::runtime::fftw;                                                              \
  extern "C" {                                                                                     \
  void *prefix##_plan_dft(int, const int *, void *, void *, int, unsigned);                        \
  void *prefix##_plan_r2r(int, const int *, void *, void *, const int *, unsigned);                \
  Execute prefix##_execute_dft, prefix##_execute_dft_r2c, prefix##_execute_dft_c2r,                \
      prefix##_execute_r2r;                                                                        \
  int prefix##_alignment_of(void *);                                                               \
  void prefix##_destroy_plan(void *);                                                              \
  void prefix##_free(void *);                                                                      \
  void prefix##_cleanup();                                                                         \
  [[gnu::weak]] void prefix##_cleanup_threads();                                                   \
  static const Library library = {sizeof(Real),                                                    \
                                  prefix##_plan_dft,                                               \
                                  prefix##_plan_r2r,                                               \
                                  {prefix##_execute_dft, prefix##_execute_dft_r2c,                 \
                                   prefix##_execute_dft_c2r, prefix##_execute_r2r},                \
                                  prefix##_alignment_of,                                           \
                                  prefix##_destroy_plan};                                          \
  void *__ebb_##prefix##_before(const void *, const char *kinds, void **words) {                   \
    return beginTransform(library, kinds, words);                                                  \
  }                                                                                                \
  void __ebb_##prefix##_after(void *transform, void **) { endTransform(transform); }               \
  void __ebb_##prefix##_execute(void *plan) { execute(library, plan); }                            \
  void __ebb_##prefix##_destroy_plan(void *plan) { destroyPlan(library, plan); }                   \
  void __ebb_##prefix##_free(void *array) { freeArray(prefix##_free, array); }                     \
  void __ebb_##prefix##_cleanup() { cleanUp(prefix##_cleanup); }                                   \
  void __ebb_##prefix##_cleanup_threads() { cleanUp(prefix##_cleanup_threads); }                   \
  }

#endif
