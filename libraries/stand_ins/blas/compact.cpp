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

Form fortranForm(const char *triangle, const char *transpose = "N", const char *diagonal = "N") {
  auto is = [](const char *option, char letter) { return (*option | ' ') == letter; };
  return {false, is(triangle, 'l'), !is(transpose, 'n'), is(diagonal, 'u')};
}

enum Cblas { RowMajor = 101, NoTranspose = 111, Lower = 122, Unit = 132 };

Form cblasForm(int layout, int triangle, int transpose = NoTranspose, int diagonal = 0) {
  bool byRows = layout == RowMajor;
  return {byRows, (triangle == Lower) != byRows, (transpose != NoTranspose) != byRows,
          diagonal == Unit};
}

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

// The parameters have the names that BLAS gives them.

#define TRIANGULAR(p, T, operation, solve)                                                         \
  void p##tb##operation##_(char *uplo, char *trans, char *diag, int *n, int *k, T *a, int *lda,    \
                           T *x, int *incx) {                                                      \
    Form form = fortranForm(uplo, trans, diag);                                                    \
    triangular(form, form.band(a, integer(n), integer(k), integer(lda)), solve, x, integer(incx)); \
  }                                                                                                \
  void cblas_##p##tb##operation(int layout, int uplo, int trans, int diag, int n, int k, T *a,     \
                                int lda, T *x, int incx) {                                         \
    Form form = cblasForm(layout, uplo, trans, diag);                                              \
    triangular(form, form.band(a, n, k, lda), solve, x, incx);                                     \
  }                                                                                                \
  void p##tp##operation##_(char *uplo, char *trans, char *diag, int *n, T *a, T *x, int *incx) {   \
    Form form = fortranForm(uplo, trans, diag);                                                    \
    triangular(form, form.packed(a, integer(n)), solve, x, integer(incx));                         \
  }                                                                                                \
  void cblas_##p##tp##operation(int layout, int uplo, int trans, int diag, int n, T *a, T *x,      \
                                int incx) {                                                        \
    Form form = cblasForm(layout, uplo, trans, diag);                                              \
    triangular(form, form.packed(a, n), solve, x, incx);                                           \
  }

#define PRECISION(p, T)                                                                            \
  TRIANGULAR(p, T, mv, false)                                                                      \
  TRIANGULAR(p, T, sv, true)                                                                       \
  void p##gbmv_(char *trans, int *m, int *n, int *kl, int *ku, T *alpha, T *a, int *lda, T *x,     \
                int *incx, T *beta, T *y, int *incy) {                                             \
    gbmv(fortranForm("U", trans), integer(m), integer(n), integer(kl), integer(ku), *alpha, a,     \
         integer(lda), x, integer(incx), *beta, y, integer(incy));                                 \
  }                                                                                                \
  void cblas_##p##gbmv(int layout, int trans, int m, int n, int kl, int ku, T alpha, T *a,         \
                       int lda, T *x, int incx, T beta, T *y, int incy) {                          \
    gbmv(cblasForm(layout, Lower, trans), m, n, kl, ku, alpha, a, lda, x, incx, beta, y, incy);    \
  }                                                                                                \
  void p##sbmv_(char *uplo, int *n, int *k, T *alpha, T *a, int *lda, T *x, int *incx, T *beta,    \
                T *y, int *incy) {                                                                 \
    multiply(fortranForm(uplo).band(a, integer(n), integer(k), integer(lda)), false, true, *alpha, \
             x, integer(incx), *beta, y, integer(incy));                                           \
  }                                                                                                \
  void cblas_##p##sbmv(int layout, int uplo, int n, int k, T alpha, T *a, int lda, T *x, int incx, \
                       T beta, T *y, int incy) {                                                   \
    multiply(cblasForm(layout, uplo).band(a, n, k, lda), false, true, alpha, x, incx, beta, y,     \
             incy);                                                                                \
  }                                                                                                \
  void p##spmv_(char *uplo, int *n, T *alpha, T *a, T *x, int *incx, T *beta, T *y, int *incy) {   \
    multiply(fortranForm(uplo).packed(a, integer(n)), false, true, *alpha, x, integer(incx),       \
             *beta, y, integer(incy));                                                             \
  }                                                                                                \
  void cblas_##p##spmv(int layout, int uplo, int n, T alpha, T *a, T *x, int incx, T beta, T *y,   \
                       int incy) {                                                                 \
    multiply(cblasForm(layout, uplo).packed(a, n), false, true, alpha, x, incx, beta, y, incy);    \
  }                                                                                                \
  void p##spr_(char *uplo, int *n, T *alpha, T *x, int *incx, T *a) {                              \
    update(fortranForm(uplo).packed(a, integer(n)), *alpha / 2, x, integer(incx), x,               \
           integer(incx));                                                                         \
  }                                                                                                \
  void cblas_##p##spr(int layout, int uplo, int n, T alpha, T *x, int incx, T *a) {                \
    update(cblasForm(layout, uplo).packed(a, n), alpha / 2, x, incx, x, incx);                     \
  }                                                                                                \
  void p##spr2_(char *uplo, int *n, T *alpha, T *x, int *incx, T *y, int *incy, T *a) {            \
    update(fortranForm(uplo).packed(a, integer(n)), *alpha, x, integer(incx), y, integer(incy));   \
  }                                                                                                \
  void cblas_##p##spr2(int layout, int uplo, int n, T alpha, T *x, int incx, T *y, int incy,       \
                       T *a) {                                                                     \
    update(cblasForm(layout, uplo).packed(a, n), alpha, x, incx, y, incy);                         \
  }

extern "C" {
PRECISION(s, float)
PRECISION(d, double)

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
