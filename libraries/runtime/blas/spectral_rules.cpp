// The rules of general eigenproblems, singular values and least squares.
#include "libraries/runtime/blas/spectral.h"
#include "runtime/support/error.h"

#include <limits>

namespace ebb::runtime::blas {
namespace {

template <class T> class SpectralRules {
public:
  explicit SpectralRules(Call<T> &call) : c(call) {}

  /// With M = V⁻¹ dA V: dw = diag M, and dV = V (M_ij / (w_j - w_i)), before it is normalised.
  void geev() {
    const bool withLeft = c.is('V'), withRight = c.is('V'), split = c.holdsReals();
    const ptrdiff_t n = c.size();
    if (c.answersQuery(split ? 8 : 7))
      return;
    Op given = c.matrix(n, n), values = c.array(n), heights = split ? c.array(n) : values;
    Op left = c.matrix(n, withLeft ? n : 0), right = c.matrix(n, withRight ? n : 0);
    c.workspace();
    c.realWorkspace(split ? 0 : 2 * n);
    c.status();
    Known<T> a = c.before(given), x = c.after(values), y = c.after(heights),
             theirs = c.after(right);
    Known<T> w = c.auxiliary(n, 1), v = c.auxiliary(n, n), inverse = c.auxiliary(n, n);
    const T i = imaginaryUnit<T>(), ofHeight = split ? i : 0;
    c.compute([=] {
      for (ptrdiff_t j = 0; j < n; ++j)
        w.values(j, 0) = x(j).value + ofHeight * y(j).value;
      withRight ? unpack(theirs.values, w.values, split, v.values)
                : findVectorsFor(a.values, w.values, v.values);
      Decompose::invert(v.values, inverse.values);
    });
    Linear<T> m = inverse * d(given) * v, raw = v * weighted(m, inverseGaps(w));
    Linear<T> scaled = raw - v * realParts(banded(v.h() * raw, 0, 1, 0));
    Linear<T> dv =
        scaled - v * phaseChanges(v, scaled, [=](ptrdiff_t j) { return largestIn(v, j); });
    c.derive(w, diagonal(m));
    c.derive(v, dv);
    c.derive(inverse, -(inverse * dv * inverse));
    c.assign(values, diagonal(m), c.Undefined);
    if (split)
      c.assign(heights, Dual<T>{-i} * diagonal(m), c.Undefined);
    c.assign(right,
             weighted(dv,
                      [=](ptrdiff_t, ptrdiff_t j) {
                        return Dual<T>{split && imaginaryPart(w(j).value) < 0 ? i : 1};
                      }),
             c.Undefined);
    c.refuse(left, "the left eigenvectors of geev. Invert the matrix of the right ones");
    c.destroy(given);
  }

  // Singular values.

  void gesvd() {
    const char jobOfU = c.option(), jobOfV = c.option();
    const ptrdiff_t m = c.size(), n = c.size(), k = std::min(m, n);
    if (c.answersQuery(7))
      return;
    singularValues(jobOfU, jobOfV, m, n);
    if (c.hasWorkspaces())
      workspaces(c, /*divides=*/false, 5 * k);
    else
      c.destroy(c.reals(std::max<ptrdiff_t>(k - 1, 0))), c.status();
  }

  void gesdd() {
    const char job = c.option();
    const ptrdiff_t m = c.size(), n = c.size();
    if (c.answersQuery(7))
      return;
    singularValues(job == 'O' && m < n ? 'A' : job, job == 'O' && m >= n ? 'A' : job, m, n);
    c.workspace();
    c.status();
  }

  // Least squares.

  void gels() {
    const Form form = c.form();
    const ptrdiff_t m = c.size(), n = c.size(), sides = c.size();
    if (c.answersQuery(4))
      return;
    Op a = c.matrix(m, n).as(form), b = c.matrix(std::max(m, n), sides);
    c.workspace();
    c.status();
    leastSquares(a, b, nullptr);
  }

  void gelsd() { rankRevealing(/*pivots=*/false); }
  void gelss() { rankRevealing(/*pivots=*/false); }
  void gelsy() { rankRevealing(/*pivots=*/true); }

private:
  using Op = Operand<T>;
  using Decompose = Decompositions<T>;

  /// The eigenvectors of a general matrix, in the order of the given eigenvalues.
  static void findVectorsFor(Matrix<T> a, Matrix<T> values, Matrix<T> vectors) {
    const ptrdiff_t n = a.rows;
    Temporary<T> w(n, 1, false), v(n, n, false);
    Decompose::findRightEigenvectors(a, w, v);
    for (ptrdiff_t j = 0; j < n; ++j) {
      T *nearest = std::ranges::min_element(
          w.data, w.data + n, {}, [&](T each) { return sumOfParts(each - values(j, 0)); });
      *nearest = INFINITY;
      std::copy_n(&v(0, nearest - w.data), n, &vectors(0, j));
    }
  }

  /// A real geev keeps a vector and its conjugate as one real part and one imaginary part.
  static void unpack(Matrix<T> packed, Matrix<T> values, bool split, Matrix<T> vectors) {
    vectors.forEach([&](ptrdiff_t i, ptrdiff_t j) {
      const Real<T> height = split ? imaginaryPart(values(j, 0)) : 0;
      vectors(i, j) = height == 0  ? packed(i, j)
                      : height > 0 ? packed(i, j) + imaginaryUnit<T>() * packed(i, j + 1)
                                   : packed(i, j - 1) - imaginaryUnit<T>() * packed(i, j);
    });
  }

  /// Of two entries that are as large, LAPACK has made one real.
  static ptrdiff_t largestIn(Known<T> v, ptrdiff_t column) {
    auto size = [&](ptrdiff_t i) {
      const T entry = v.values(i, column);
      return squaredModulus(entry) * (imaginaryPart(entry) == 0 ? 1.001 : 1);
    };
    ptrdiff_t largest = 0;
    for (ptrdiff_t i = 1; i < v.values.rows; ++i)
      largest = size(i) > size(largest) ? i : largest;
    return largest;
  }

  /// A = U S Vᴴ, where A has no more columns than rows.
  struct Svd {
    Known<T> u, s, v;
    Linear<T> du = {}, ds = {}, dv = {};
  };

  Svd roomForSvd(Op a) {
    const ptrdiff_t m = a.stored.rows, n = a.stored.columns;
    return {c.auxiliary(m, n), c.auxiliary(n, 1), c.auxiliary(n, n)};
  }

  /// With P = Uᴴ dA V and F_ij = 1 / (s_j² - s_i²): dS = Re diag P, dV = V (F ∘ (S P + Pᴴ S)), and
  /// dU = U (F ∘ (P S + S Pᴴ) + i Im diag P / S) + (dA V - U P) S⁻¹.
  void differentiate(Svd &svd, Op a) {
    const Known<T> u = svd.u, s = svd.s, v = svd.v;
    auto ofRow = [=](ptrdiff_t i, ptrdiff_t) { return s(i); };
    auto ofColumn = [=](ptrdiff_t, ptrdiff_t j) { return s(j); };
    auto divided = [=](Linear<T> of) {
      return weighted(
          of, [=](ptrdiff_t, ptrdiff_t j) { return s(j).value == 0 ? Dual<T>{} : s(j).inverse(); });
    };
    auto turned = [=](Linear<T> half) {
      return weighted(half + h(half), [=](ptrdiff_t i, ptrdiff_t j) {
        return i == j ? Dual<T>{} : ((s(j) - s(i)) * (s(j) + s(i))).inverse();
      });
    };
    Linear<T> p = u.h() * d(a) * v;
    svd.ds = realParts(diagonal(p));
    svd.dv = v * turned(weighted(p, ofRow));
    svd.du = u * turned(weighted(p, ofColumn));
    if (a.stored.rows > a.stored.columns)
      svd.du = svd.du + divided(d(a) * v - u * p);
    if (IsComplex<T>) {
      Linear<T> phases = phaseChanges(v, svd.dv, [](ptrdiff_t) { return 0; });
      svd.du = svd.du + u * (divided(imaginaryParts(banded(p, 0, 1, 0))) - phases);
      svd.dv = svd.dv - v * phases;
    }
    c.derive(u, svd.du);
    c.derive(s, svd.ds);
    c.derive(v, svd.dv);
  }

  /// Gives both factors the signs or phases that the program has in one of them.
  static void alignWith(Matrix<T> theirs, Matrix<T> own, Matrix<T> other) {
    for (ptrdiff_t j = 0; j < theirs.columns; ++j) {
      T phase = 0;
      for (ptrdiff_t i = 0; i < own.rows; ++i)
        phase += conjugate(own(i, j)) * theirs(i, j);
      for (ptrdiff_t i = 0; i < other.rows; ++i)
        other(i, j) *= phase;
    }
    if (theirs.columns)
      assignTo(own, theirs);
  }

  /// Takes the arguments from A to VT. A wide matrix is the adjoint of a tall one.
  void singularValues(char jobOfU, char jobOfV, ptrdiff_t m, ptrdiff_t n) {
    const ptrdiff_t k = std::min(m, n);
    Op a = c.matrix(m, n), values = c.reals(k), u = c.matrix(m, 0), v = c.matrix(0, n).h();
    // The targets of one call may overlap, and then the last counts.
    c.destroy(a);
    auto place = [&](char job, Op apart, Op inPlace) {
      const ptrdiff_t rows = apart.stored.rows;
      c.refuse(apart.block(rows, job == 'A' ? rows - k : 0, 0, k),
               "singular vectors that belong to no singular value, and are not unique. Ask for the "
               "others alone");
      return (job == 'O' ? inPlace : apart).block(rows, job == 'N' ? 0 : k);
    };
    u = place(jobOfU, u, a), v = place(jobOfV, v, a.h());
    if (m < n)
      a = a.h(), std::swap(u, v);
    Svd svd = roomForSvd(a);
    const bool complete = jobOfU != 'N' && jobOfV != 'N';
    c.compute([=, before = complete ? Known<T>{} : c.before(a), theirU = c.after(u),
               theirS = c.after(values), theirV = c.after(v)] {
      if (complete) {
        assignTo(svd.u.values, theirU.values), assignTo(svd.v.values, theirV.values);
        return assignTo(svd.s.values, theirS.values);
      }
      Decompose::findSingularVectors(before.values, svd.u.values, svd.s.values, svd.v.values);
      alignWith(theirU.values, svd.u.values, svd.v.values);
      alignWith(theirV.values, svd.v.values, svd.u.values);
    });
    differentiate(svd, a);
    c.assign(values, svd.ds, c.Undefined);
    c.assign(u, svd.du, c.Undefined);
    c.assign(v, svd.dv, c.Undefined);
  }

  void rankRevealing(bool pivots) {
    const ptrdiff_t m = c.size(), n = c.size(), sides = c.size();
    if (c.answersQuery(7))
      return;
    Op a = c.matrix(m, n), b = c.matrix(std::max(m, n), sides), tall = m < n ? a.h() : a;
    Op values = pivots ? (c.integers(n), a.block(0, 0)) : c.reals(std::min(m, n));
    c.skip(1);
    const int *rank = c.integers(1);
    c.workspace();
    c.status();
    Svd svd = leastSquares(a, b, rank);
    if (pivots)
      return;
    differentiate(svd, tall);
    c.assign(values, svd.ds, c.Undefined);
  }

  /// X = A⁺ B. For a tall A with the pseudo-inverse P, whose rank does not change:
  /// dP = -P dA P + P Pᴴ dAᴴ (I - A P) + (I - P A) dAᴴ Pᴴ P.
  Svd leastSquares(Op a, Op b, const int *givenRank) {
    const ptrdiff_t m = a.stored.rows, n = a.stored.columns, sides = b.stored.columns;
    const Op tall = m < n ? a.h() : a;
    const ptrdiff_t k = tall.stored.columns;
    const Svd svd = roomForSvd(tall);
    const Known<T> known = c.before(tall), p = c.auxiliary(k, tall.stored.rows);
    const Known<T> lacking = c.auxiliary(1, 1);
    c.compute([=] {
      Decompose::findSingularVectors(known.values, svd.u.values, svd.s.values, svd.v.values);
      const ptrdiff_t rank = givenRank ? *givenRank : k;
      *lacking.values.data = rank < k;
      pseudoInvert(svd, rank, p.values);
    });
    Linear<T> da = d(tall), turned = h(da) * p.h();
    Linear<T> dp = p * (p.h() * (h(da) - h(da) * known * p)) - p * da * p;
    if (givenRank)
      dp = dp + weighted(turned - p * (known * turned), [=](ptrdiff_t, ptrdiff_t) {
                  return lacking(0);
                }) * p;
    c.derive(p, dp);
    const Op given = b.block(m, sides);
    c.refuse(a, "the factors that a routine of least squares leaves. Use geqrf or gesvd for those");
    c.refuse(b.block(std::max<ptrdiff_t>(m - n, 0), sides, n),
             "what a routine of least squares leaves below the solution. Compute the residual from "
             "copies of the matrix and the right side");
    c.assign(b.block(n, sides),
             (m < n ? h(dp) : dp) * c.before(given) + (m < n ? p.h() : p) * d(given), c.Undefined);
    return svd;
  }

  static void pseudoInvert(const Svd &svd, ptrdiff_t rank, Matrix<T> inverse) {
    const Matrix<T> &u = svd.u.values, &s = svd.s.values, &v = svd.v.values;
    const Real<T> noise = 8 * u.rows * std::numeric_limits<Real<T>>::epsilon();
    if (rank < s.rows && realPart(s(rank, 0)) > noise * realPart(s(0, 0)))
      fail("`rcond` has cut off a singular value that is not zero, in a routine of least squares. "
           "Lower it, or build the truncated solution from gesvd.");
    Temporary<T> scaled(
        v, [&](ptrdiff_t i, ptrdiff_t j) { return j < rank ? conjugate(v(i, j)) / s(j, 0) : 0; });
    assignTo(inverse, multiply<T>(scaled, u.t(), false), /*conjugated=*/true);
  }

  Call<T> &c;
};

} // namespace

template <class T> void applySpectralRule(Call<T> &call, int row) {
  SpectralRules<T> rules(call);
#define EBB_BLAS(...) --row;
#define EBB_LAPACK(...) --row;
#define EBB_HERMITIAN(...)
#define EBB_SPECTRAL(name, types)                                                                  \
  if (row-- == 0)                                                                                  \
    if constexpr (computesIn<T>(types))                                                            \
      rules.name();
#include "libraries/runtime/blas/routines.def"
}

template void applySpectralRule(Call<float> &, int);
template void applySpectralRule(Call<double> &, int);
template void applySpectralRule(Call<ComplexFloat> &, int);
template void applySpectralRule(Call<ComplexDouble> &, int);

} // namespace ebb::runtime::blas
