// Stand-ins for the BLAS of banded and packed matrices, and for dot products in mixed precision.
// They do one multiplication for each entry that they read, so a library would be no quicker.
#include "libraries/stand_ins/blas/integer.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace {

template <class T> struct Vector {
  Vector(T *data, int count, int step)
      : first(step < 0 ? data - ptrdiff_t(count - 1) * step : data), step(step) {}
  T &operator[](int i) const { return first[i * step]; }
  T *first;
  ptrdiff_t step;
};

/// A matrix by columns, of which only some diagonals are stored. One by rows is its transpose.
template <class T> struct Compact {
  T *data;
  int rows, columns, below, above;
  /// Zero for a packed triangle.
  ptrdiff_t lead;

  T &operator()(ptrdiff_t i, ptrdiff_t j) const {
    return data[i + (lead    ? above - j + j * lead
                     : below ? j * (2 * rows - j - 1) / 2
                             : j * (j + 1) / 2)];
  }

  template <class Visit> void forColumn(int j, Visit visit) const {
    for (int i = std::max(0, j - above); i < std::min(rows, j + below + 1); ++i)
      visit(i, (*this)(i, j));
  }
};

/// The options of a call, for the matrix as it lies by columns.
struct Form {
  bool byRows = false, lower = false, transposed = false, unit = false;

  template <class T> Compact<T> band(T *a, int n, int k, int lead) const {
    return {a, n, n, lower ? k : 0, lower ? 0 : k, lead};
  }
  template <class T> Compact<T> packed(T *a, int n) const { return band(a, n, n, 0); }
};

Form formOf(const char *triangle, const char *transpose = "N", const char *diagonal = "N") {
  auto is = [](const char *option, char letter) { return (*option | ' ') == letter; };
  return {false, is(triangle, 'l'), !is(transpose, 'n'), is(diagonal, 'u')};
}

enum Cblas { RowMajor = 101, NoTranspose = 111, Lower = 122, Unit = 132 };

Form formOf(int layout, int triangle, int transpose = NoTranspose, int diagonal = 0) {
  bool byRows = layout == RowMajor;
  return {byRows, (triangle == Lower) != byRows, (transpose != NoTranspose) != byRows,
          diagonal == Unit};
}

// An argument, whether it is passed by value or by address.
template <class T> T get(T value) { return value; }
template <class T> T get(T *real) { return *real; }
int get(int *address) { return integer(address); }

/// Calls `work` with a function that reads the entries of the arrays that a scalar multiplies.
/// Where it is zero, they need not be set. If they are, the slope by the scalar needs them.
template <class T, class Work> void withReader(T scalar, std::pair<T *, T *> arrays, Work work) {
  if (scalar != 0)
    return work([](const T &entry) { return entry; });
  // The optimiser must not find out that the memory holds no values.
  asm volatile("" : : "r"(arrays.first), "r"(arrays.second) : "memory");
  if (arrays.first && arrays.second)
    work([](const T &entry) { return __builtin_isfinite(entry) ? entry : 0; });
}

/// y = α A x + β y
template <class T>
void multiply(Compact<T> a, bool transposed, bool symmetric, T alpha, T *xs, int xStep, T beta,
              T *ys, int yStep) {
  if (a.rows <= 0 || a.columns <= 0)
    return;
  int inputs = transposed ? a.rows : a.columns, outputs = transposed ? a.columns : a.rows;
  Vector x(xs, inputs, xStep), y(ys, outputs, yStep);
  withReader(beta, {ys, ys}, [&](auto read) {
    for (int i = 0; i < outputs; ++i)
      y[i] = beta * read(y[i]);
  });
  withReader(alpha, {a.data, xs}, [&](auto read) {
    for (int j = 0; j < a.columns; ++j)
      a.forColumn(j, [&](int i, const T &entry) {
        if (!transposed)
          y[i] += alpha * read(entry) * read(x[j]);
        if (transposed || (symmetric && i != j))
          y[j] += alpha * read(entry) * read(x[i]);
      });
  });
}

template <class T>
void gbmv(Form form, int m, int n, int below, int above, T alpha, T *a, int lead, T *x, int xStep,
          T beta, T *y, int yStep) {
  multiply(form.byRows ? Compact<T>{a, n, m, above, below, lead}
                       : Compact<T>{a, m, n, below, above, lead},
           form.transposed, /*symmetric=*/false, alpha, x, xStep, beta, y, yStep);
}

/// x = A x or x = A⁻¹ x. A solve undoes the steps of a product in the opposite order.
template <class T> void triangular(Form form, Compact<T> a, bool solve, T *xs, int step) {
  Vector x(xs, a.rows, step);
  bool ascending = (form.lower == form.transposed) != solve;
  for (int done = 0; done < a.rows; ++done) {
    int j = ascending ? done : a.rows - 1 - done;
    auto applyDiagonal = [&] {
      if (!form.unit)
        x[j] = solve ? x[j] / a(j, j) : x[j] * a(j, j);
    };
    if (form.transposed != solve)
      applyDiagonal();
    a.forColumn(j, [&](int i, const T &entry) {
      if (i != j)
        x[form.transposed ? j : i] += (solve ? -entry : entry) * x[form.transposed ? i : j];
    });
    if (form.transposed == solve)
      applyDiagonal();
  }
}

/// A += α (x yᵀ + y xᵀ)
template <class T> void update(Compact<T> a, T alpha, T *xs, int xStep, T *ys, int yStep) {
  Vector x(xs, a.rows, xStep), y(ys, a.rows, yStep);
  withReader(alpha, {xs, ys}, [&](auto read) {
    for (int j = 0; j < a.rows; ++j)
      a.forColumn(j, [&](int i, T &entry) {
        entry += alpha * read(x[i]) * read(y[j]) + alpha * read(y[i]) * read(x[j]);
      });
  });
}

double wideDot(int n, float *xs, int xStep, float *ys, int yStep) {
  Vector x(xs, n, xStep), y(ys, n, yStep);
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += double(x[i]) * y[i];
  return sum;
}

} // namespace

// The parameters have the names that BLAS gives them. CBLAS has one more, `layout`, which comes as
// the last argument of these macros.
#define TRIANGULAR(NAME, T, Option, Int, operation, solve, ...)                                    \
  void NAME(tb##operation)(__VA_OPT__(int layout, ) Option uplo, Option trans, Option diag, Int n, \
                           Int k, T * a, Int lda, T * x, Int incx) {                               \
    Form form = formOf(__VA_OPT__(layout, ) uplo, trans, diag);                                    \
    triangular(form, form.band(a, get(n), get(k), get(lda)), solve, x, get(incx));                 \
  }                                                                                                \
  void NAME(tp##operation)(__VA_OPT__(int layout, ) Option uplo, Option trans, Option diag, Int n, \
                           T * a, T * x, Int incx) {                                               \
    Form form = formOf(__VA_OPT__(layout, ) uplo, trans, diag);                                    \
    triangular(form, form.packed(a, get(n)), solve, x, get(incx));                                 \
  }

#define ROUTINES(NAME, T, Real, Option, Int, anyTriangle, ...)                                     \
  TRIANGULAR(NAME, T, Option, Int, mv, false, __VA_ARGS__)                                         \
  TRIANGULAR(NAME, T, Option, Int, sv, true, __VA_ARGS__)                                          \
  void NAME(gbmv)(__VA_OPT__(int layout, ) Option trans, Int m, Int n, Int kl, Int ku, Real alpha, \
                  T * a, Int lda, T * x, Int incx, Real beta, T * y, Int incy) {                   \
    gbmv(formOf(__VA_OPT__(layout, ) anyTriangle, trans), get(m), get(n), get(kl), get(ku),        \
         get(alpha), a, get(lda), x, get(incx), get(beta), y, get(incy));                          \
  }                                                                                                \
  void NAME(sbmv)(__VA_OPT__(int layout, ) Option uplo, Int n, Int k, Real alpha, T * a, Int lda,  \
                  T * x, Int incx, Real beta, T * y, Int incy) {                                   \
    multiply(formOf(__VA_OPT__(layout, ) uplo).band(a, get(n), get(k), get(lda)), false, true,     \
             get(alpha), x, get(incx), get(beta), y, get(incy));                                   \
  }                                                                                                \
  void NAME(spmv)(__VA_OPT__(int layout, ) Option uplo, Int n, Real alpha, T * a, T * x, Int incx, \
                  Real beta, T * y, Int incy) {                                                    \
    multiply(formOf(__VA_OPT__(layout, ) uplo).packed(a, get(n)), false, true, get(alpha), x,      \
             get(incx), get(beta), y, get(incy));                                                  \
  }                                                                                                \
  void NAME(spr)(__VA_OPT__(int layout, ) Option uplo, Int n, Real alpha, T * x, Int incx,         \
                 T * a) {                                                                          \
    update(formOf(__VA_OPT__(layout, ) uplo).packed(a, get(n)), get(alpha) / 2, x, get(incx), x,   \
           get(incx));                                                                             \
  }                                                                                                \
  void NAME(spr2)(__VA_OPT__(int layout, ) Option uplo, Int n, Real alpha, T * x, Int incx, T * y, \
                  Int incy, T * a) {                                                               \
    update(formOf(__VA_OPT__(layout, ) uplo).packed(a, get(n)), get(alpha), x, get(incx), y,       \
           get(incy));                                                                             \
  }

#define FORTRAN_SINGLE(name) s##name##_
#define FORTRAN_DOUBLE(name) d##name##_
#define C_SINGLE(name) cblas_s##name
#define C_DOUBLE(name) cblas_d##name

extern "C" {
ROUTINES(FORTRAN_SINGLE, float, float *, char *, int *, "U")
ROUTINES(FORTRAN_DOUBLE, double, double *, char *, int *, "U")
ROUTINES(C_SINGLE, float, float, int, int, Lower, layout)
ROUTINES(C_DOUBLE, double, double, int, int, Lower, layout)

double cblas_dsdot(int n, float *x, int incx, float *y, int incy) {
  return wideDot(n, x, incx, y, incy);
}

float cblas_sdsdot(int n, float b, float *x, int incx, float *y, int incy) {
  return b + wideDot(n, x, incx, y, incy);
}

double dsdot_(int *n, float *x, int *incx, float *y, int *incy) {
  return wideDot(integer(n), x, integer(incx), y, integer(incy));
}

float sdsdot_(int *n, float *b, float *x, int *incx, float *y, int *incy) {
  return *b + wideDot(integer(n), x, integer(incx), y, integer(incy));
}
}
