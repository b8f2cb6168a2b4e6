// What the stand-ins for LAPACK share. Each routine is one template, which takes its matrices as
// views and returns `info`. A macro gives it its names in Fortran and in LAPACKE.
#ifndef EBB_LIBRARIES_STAND_INS_BLAS_LAPACK_H
#define EBB_LIBRARIES_STAND_INS_BLAS_LAPACK_H

#include "libraries/runtime/blas/scalar.h"
#include "libraries/stand_ins/blas/integer.h"

#include <algorithm>
#include <cstddef>
#include <utility>

using namespace ebb::runtime::blas;

template <class T> struct View {
  T *data;
  ptrdiff_t rowStep, columnStep;

  T &operator()(ptrdiff_t i, ptrdiff_t j) const { return data[i * rowStep + j * columnStep]; }
  View t() const { return {data, columnStep, rowStep}; }
  View from(ptrdiff_t i, ptrdiff_t j) const { return {&(*this)(i, j), rowStep, columnStep}; }
};

/// An array of the library's integers, whose values all fit in 32 bits.
struct Integers {
  int *halves;
  bool wide = __ebb_blas_is_wide();

  int operator[](ptrdiff_t i) const { return halves[wide ? 2 * i : i]; }
  void set(ptrdiff_t i, int value) const {
    halves[wide ? 2 * i : i] = value;
    if (wide)
      halves[2 * i + 1] = value < 0 ? -1 : 0;
  }
};

// An argument, whether it is passed by value or by address. An option becomes a small letter.
static inline int get(int value) { return value; }
static inline int get(int *address) { return integer(address); }
static inline char get(char option) { return option | ' '; }
static inline char get(char *option) { return get(*option); }

inline constexpr int RowMajor = 101, ColumnMajor = 102;

template <class T, class Int> View<T> view(int layout, T *data, Int lead) {
  return layout == RowMajor ? View<T>{data, get(lead), 1} : View<T>{data, 1, get(lead)};
}

/// The Euclidean norm, which neither overflows nor underflows. That of zeros has no slope.
template <class T> Real<T> norm(int n, const T *x, ptrdiff_t step) {
  Real<T> largest = 0, sum = 0;
  for (int i = 0; i < n; ++i)
    largest = sumOfParts(x[i * step]) <= largest ? largest : sumOfParts(x[i * step]);
  if (largest == 0 || !std::isfinite(largest))
    return largest == 0 ? 0 : largest;
  const Real<T> unit = std::ldexp(Real<T>(1), std::ilogb(largest));
  for (int i = 0; i < n; ++i)
    sum += squaredModulus(x[i * step] / unit);
  return unit * std::sqrt(sum);
}

/// `PARAMETERS(T, Int, Option)` lists those that all interfaces have. `call` may use `layout`.
#define LAPACK_ROUTINE(name, T, PARAMETERS, call)                                                  \
  int LAPACKE_##name(int layout, PARAMETERS(T, int, char)) { return call; }                        \
  int LAPACKE_##name##_work(int layout, PARAMETERS(T, int, char)) { return call; }                 \
  void name##_(PARAMETERS(T, int *, char *), int *info) {                                          \
    constexpr int layout = ColumnMajor;                                                            \
    Integers{info}.set(0, call);                                                                   \
  }

/// The same for a routine without a matrix, which has no layout.
#define LAPACK_ROUTINE_OF_VECTORS(name, T, PARAMETERS, call)                                       \
  int LAPACKE_##name(PARAMETERS(T, int, char)) { return call; }                                    \
  int LAPACKE_##name##_work(PARAMETERS(T, int, char)) { return call; }                             \
  void name##_(PARAMETERS(T, int *, char *), int *info) { Integers{info}.set(0, call); }

/// The same for a routine with a workspace, of which it has no need. A query is told a size that
/// would serve the library, since the program may pass it on.
#define LAPACK_ROUTINE_WITH_WORKSPACE(name, T, PARAMETERS, order, call)                            \
  int LAPACKE_##name(int layout, PARAMETERS(T, int, char)) { return call; }                        \
  int LAPACKE_##name##_work(int layout, PARAMETERS(T, int, char), T *work, int length) {           \
    *work = 64 * std::max(order, 1);                                                               \
    return length == -1 ? 0 : call;                                                                \
  }                                                                                                \
  void name##_(PARAMETERS(T, int *, char *), T *work, int *length, int *info) {                    \
    constexpr int layout = ColumnMajor;                                                            \
    *work = 64 * std::max(order, 1);                                                               \
    Integers{info}.set(0, get(length) == -1 ? 0 : call);                                           \
  }

#endif
