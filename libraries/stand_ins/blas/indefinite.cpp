// Bunch and Kaufman's factorisation of a symmetric or Hermitian matrix, with LAPACK's factors and
// pivots. The algorithm for the upper triangle is that for the lower one, with all indices
// reversed.
#include "libraries/stand_ins/blas/lapack.h"

namespace {

template <class T> class Indefinite {
public:
  Indefinite(bool hermitian, char part, int n, View<T> matrix, Integers pivots)
      : hermitian(hermitian), upper(part == 'u'), n(n), a(matrix), pivots(pivots) {
    if (upper && n > 0)
      a = {&matrix(n - 1, n - 1), -matrix.rowStep, -matrix.columnStep};
  }

  int factor() {
    int info = n < 0 ? -2 : 0;
    for (int k = 0, size; k < n; k += size) {
      const auto [row, isPair] = choosePivot(k);
      size = 1 + isPair;
      exchange(k, k + isPair, row);
      for (int j = k; j < k + size; ++j) {
        pivots.set(original(j), (isPair ? -1 : 1) * (original(row) + 1));
        a(j, j) = diagonal(j);
      }
      if (!isPair && a(k, k) == 0)
        info = info ? info : original(k) + 1;
      else
        eliminate(k, size);
    }
    return info;
  }

  int solve(int sides, View<T> b) const {
    for (int side = 0; side < sides && n > 0; ++side) {
      const View<T> x = {&b(original(0), side), upper ? -b.rowStep : b.rowStep, 0};
      for (int k = 0, size; k < n; k += size) {
        size = sizeAt(k);
        std::swap(x(k + size - 1, 0), x(partnerOf(k), 0));
        for (int j = k; j < k + size; ++j)
          for (int i = k + size; i < n; ++i)
            x(i, 0) -= a(i, j) * x(j, 0);
        divide(k, size, &x(k, 0), x.rowStep, /*transposed=*/false);
      }
      for (int end = n, size; end > 0; end -= size) {
        size = sizeAt(end - 1);
        for (int j = end - size; j < end; ++j)
          for (int i = end; i < n; ++i)
            x(j, 0) -= image(a(i, j)) * x(i, 0);
        std::swap(x(end - 1, 0), x(partnerOf(end - 1), 0));
      }
    }
    return n < 0 || sides < 0 ? -2 : 0;
  }

private:
  int original(int i) const { return upper ? n - 1 - i : i; }
  int sizeAt(int k) const { return pivots[original(k)] < 0 ? 2 : 1; }
  int partnerOf(int k) const { return original(std::abs(pivots[original(k)]) - 1); }
  T image(T entry) const { return conjugateIf(hermitian, entry); }
  T diagonal(int j) const { return hermitian ? realPart(a(j, j)) : a(j, j); }

  /// The row to bring up, and whether it is the second of a block of two.
  std::pair<int, bool> choosePivot(int k) const {
    constexpr Real<T> Alpha = 0.6403882032022076;
    Real<T> ofColumn = 0, ofRow = 0;
    int row = k;
    for (int i = k + 1; i < n; ++i)
      if (const Real<T> size = sumOfParts(a(i, k)); upper ? size >= ofColumn : size > ofColumn)
        ofColumn = size, row = i;
    const Real<T> own = sumOfParts(diagonal(k));
    if (!(own < Alpha * ofColumn))
      return {k, false};
    for (int j = k; j < n; ++j)
      if (j != row)
        ofRow = std::max(ofRow, sumOfParts(j < row ? a(row, j) : a(j, row)));
    if (own >= Alpha * ofColumn * (ofColumn / ofRow))
      return {k, false};
    return {row, sumOfParts(diagonal(row)) < Alpha * ofRow};
  }

  /// Swaps two rows and their columns, in the part of the matrix from k on.
  void exchange(int k, int first, int second) {
    if (first == second)
      return;
    for (int j = k; j < first; ++j)
      std::swap(a(first, j), a(second, j));
    for (int j = first + 1; j < second; ++j)
      a(j, first) = image(std::exchange(a(second, j), image(a(j, first))));
    for (int i = second + 1; i < n; ++i)
      std::swap(a(i, first), a(i, second));
    a(second, first) = image(a(second, first));
    std::swap(a(first, first), a(second, second));
  }

  /// Divides one or two numbers by the block of the diagonal at k.
  void divide(int k, int size, T *x, ptrdiff_t step, bool transposed) const {
    if (size == 1) {
      *x /= diagonal(k);
      return;
    }
    const T below = transposed ? image(a(k + 1, k)) : a(k + 1, k), above = image(below);
    const T first = diagonal(k) / above, second = diagonal(k + 1) / below;
    const T u = x[0] / above, v = x[step] / below, determinant = first * second - 1;
    x[0] = (second * u - v) / determinant;
    x[step] = (first * v - u) / determinant;
  }

  void eliminate(int k, int size) {
    for (int i = n - 1; i >= k + size; --i) {
      T factors[2] = {a(i, k), a(i, k + size - 1)};
      divide(k, size, factors, 1, /*transposed=*/true);
      for (int c = 0; c < size; ++c) {
        for (int j = k + size; j <= i; ++j)
          a(i, j) -= factors[c] * image(a(j, k + c));
        a(i, k + c) = factors[c];
      }
    }
  }

  bool hermitian, upper;
  int n;
  View<T> a;
  Integers pivots;
};

} // namespace

// The parameters have the names that LAPACK gives them.
#define SYTRF(T, Int, Option) Option uplo, Int n, T *a, Int lda, int *ipiv
#define SYTRS(T, Int, Option) Option uplo, Int n, Int nrhs, T *a, Int lda, int *ipiv, T *b, Int ldb
#define MATRIX(T, hermitian)                                                                       \
  Indefinite<T>(hermitian, get(uplo), get(n), view(layout, a, lda), {ipiv})

#define ROUTINES(stem, T, hermitian)                                                               \
  LAPACK_ROUTINE_WITH_WORKSPACE(stem##trf, T, SYTRF, get(n), MATRIX(T, hermitian).factor())        \
  LAPACK_ROUTINE(stem##trs, T, SYTRS, MATRIX(T, hermitian).solve(get(nrhs), view(layout, b, ldb)))

extern "C" {
ROUTINES(ssy, float, false)
ROUTINES(dsy, double, false)
ROUTINES(csy, ComplexFloat, false)
ROUTINES(zsy, ComplexDouble, false)
ROUTINES(che, ComplexFloat, true)
ROUTINES(zhe, ComplexDouble, true)
}
