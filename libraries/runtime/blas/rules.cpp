// The rules of BLAS and LAPACK. Each reads its routine's arguments and writes down the tangent of
// what it assigns, from which the adjoint follows (linear.h).
#include "libraries/runtime/arguments.h"
#include "libraries/runtime/blas/call.h"

#include <cmath>

namespace ebb::runtime::blas {
namespace {

template <class T> class Rules {
public:
  explicit Rules(Call<T> &call) : c(call) {}

  // Level 1.

  void asum() {
    Op x = c.vector(c.size(), /*onlyForwards=*/true);
    auto sign = [](Dual<T> entry) { return Dual<T>{std::copysign(T(1), entry.value)}; };
    c.assign(c.result(), c.mapped(x, sign).t() * d(x));
  }

  void nrm2() {
    Op x = c.vector(c.size());
    Known<T> norm = c.after(c.result());
    auto inverse = [=](ptrdiff_t, ptrdiff_t) {
      return norm(0).value == 0 ? Dual<T>{} : norm(0).inverse();
    };
    c.assign(c.result(), c.before(x).t() * weighted(d(x), inverse));
  }

  void dot() {
    ptrdiff_t n = c.size();
    Op x = c.vector(n), y = c.vector(n);
    c.assign(c.result(), c.before(y).t() * d(x) + c.before(x).t() * d(y));
  }

  void copy() {
    ptrdiff_t n = c.size();
    Op x = c.vector(n), y = c.vector(n);
    c.assign(y, d(x));
  }

  void swap() {
    ptrdiff_t n = c.size();
    Op x = c.vector(n), y = c.vector(n);
    c.assign(x, d(y));
    c.assign(y, d(x));
  }

  void scal() {
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), x = c.vector(n, /*onlyForwards=*/true);
    c.assign(x, scaled(alpha, x));
  }

  void axpy() {
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), x = c.vector(n), y = c.vector(n);
    c.assign(y, scaled(alpha, x) + d(y));
  }

  void axpby() {
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), x = c.vector(n), beta = c.scalar(), y = c.vector(n);
    c.assign(y, scaled(alpha, x) + scaled(beta, y));
  }

  void rot() {
    ptrdiff_t n = c.size();
    Op x = c.vector(n), y = c.vector(n), cosine = c.scalar(), sine = c.scalar();
    c.assign(x, scaled(cosine, x) + scaled(sine, y));
    c.assign(y, scaled(cosine, y) - scaled(sine, x));
  }

  /// The first parameter says which entries of the 2 by 2 matrix follow, and which are 1 or -1.
  void rotm() {
    ptrdiff_t n = c.size();
    Op x = c.vector(n), y = c.vector(n);
    T *parameters = c.array(5).stored.data, form = parameters[0];
    auto term = [&](int entry, bool given, T otherwise, Op of) {
      return given ? scaled({{parameters + entry, 1, 1, 1, 1}}, of) : Dual<T>{otherwise} * d(of);
    };
    if (form == -2)
      return;
    c.assign(x, term(1, form != 0, 1, x) + term(3, form <= 0, 1, y));
    c.assign(y, term(2, form <= 0, -1, x) + term(4, form != 0, 1, y));
  }

  // Level 2.

  void gemv() {
    bool transposed = c.transposes();
    ptrdiff_t m = c.size(), n = c.size();
    Op alpha = c.scalar(), a = c.matrix(m, n).transposedIf(transposed);
    if (m && n)
      multiplyVector(alpha, a);
  }

  void symv() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), a = c.matrix(n, n).symmetricFrom(lower);
    multiplyVector(alpha, a);
  }

  void trmv() {
    Op a = triangleOfLevel2(), x = c.vector(a.stored.rows);
    c.assign(x, d(a) * c.before(x) + c.before(a) * d(x));
  }

  void trsv() {
    Op a = triangleOfLevel2(), x = c.vector(a.stored.rows);
    c.assign(x, solved(a, x, d(x)));
  }

  void ger() {
    ptrdiff_t m = c.size(), n = c.size();
    Op alpha = c.scalar(), x = c.vector(m), y = c.vector(n), a = c.matrix(m, n);
    c.assign(a, d(a) + product(alpha, x, y.t()));
  }

  void syr() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), x = c.vector(n), a = c.matrix(n, n).triangle(lower);
    c.assign(a, d(a) + product(alpha, x, x.t()));
  }

  void syr2() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), x = c.vector(n), y = c.vector(n), a = c.matrix(n, n).triangle(lower);
    c.assign(a, d(a) + plusTranspose(product(alpha, x, y.t())));
  }

  // Level 3.

  void gemm() {
    bool transposeA = c.transposes(), transposeB = c.transposes();
    ptrdiff_t m = c.size(), n = c.size(), k = c.size();
    Op alpha = c.scalar(), a = c.matrix(m, k, transposeA), b = c.matrix(k, n, transposeB);
    Op beta = c.scalar(), sum = c.matrix(m, n);
    c.assign(sum, product(alpha, a, b) + scaled(beta, sum));
  }

  void symm() {
    bool left = c.is('L'), lower = c.is('L');
    ptrdiff_t m = c.size(), n = c.size(), order = left ? m : n;
    Op alpha = c.scalar(), a = c.matrix(order, order).symmetricFrom(lower), b = c.matrix(m, n);
    Op beta = c.scalar(), sum = c.matrix(m, n);
    c.assign(sum, (left ? product(alpha, a, b) : product(alpha, b, a)) + scaled(beta, sum));
  }

  void syrk() { updateSymmetric(/*twoFactors=*/false); }
  void syr2k() { updateSymmetric(/*twoFactors=*/true); }

  void trmm() {
    auto [alpha, a, b] = triangleOfLevel3();
    c.assign(b, product(alpha, a, b));
  }

  void trsm() {
    auto [alpha, a, b] = triangleOfLevel3();
    c.assign(b, solved(a, b, scaled(alpha, b)));
  }

  // LAPACK.

  void lacpy() {
    char part = c.option();
    ptrdiff_t m = c.size(), n = c.size();
    Op a = c.matrix(m, n), b = c.matrix(m, n);
    c.statusOfLapacke();
    if (part == 'L' || part == 'U')
      a = a.triangle(part == 'L'), b = b.triangle(part == 'L');
    c.assign(b, d(a));
  }

  void trtrs() {
    bool lower = c.is('L'), transposed = c.transposes(), unit = c.is('U');
    ptrdiff_t n = c.size(), sides = c.size();
    Op a = c.matrix(n, n).triangle(lower, unit).transposedIf(transposed), b = c.matrix(n, sides);
    c.status();
    c.assign(b, solved(a, b, d(b)));
  }

  void getrf() {
    ptrdiff_t m = c.size(), n = c.size();
    factorLu(c.matrix(m, n));
    c.status();
  }

  /// dX = A⁻¹ (dB - dA X)
  void gesv() {
    ptrdiff_t n = c.size(), sides = c.size();
    Op a = c.matrix(n, n);
    Lu lu = factorLu(a);
    Op b = c.matrix(n, sides);
    c.status();
    c.assign(b, lu.solve(d(b) - d(a) * c.after(b)));
  }

  void getrs() {
    bool transposed = c.transposes();
    ptrdiff_t n = c.size(), sides = c.size();
    if (!sides)
      return;
    auto [lu, da] = givenLu(c.matrix(n, n));
    Op b = c.matrix(n, sides);
    c.status();
    Linear<T> residual = d(b) - (transposed ? t(da) : da) * c.after(b);
    c.assign(b, transposed ? lu.solveTransposed(residual) : lu.solve(residual));
  }

  /// dX = -X dA X
  void getri() {
    ptrdiff_t n = c.size();
    if (c.answersQuery(3))
      return;
    Op a = c.matrix(n, n);
    Pivots p = c.givenPivots(n);
    c.workspace();
    c.status();
    Known<T> inverse = c.after(a);
    c.assign(a, -(inverse * luAt(a, p).second * inverse));
  }

  void potrf() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    factorCholesky(c.matrix(n, n).transposedIf(!lower));
    c.status();
  }

  void posv() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size(), sides = c.size();
    Op a = c.matrix(n, n).transposedIf(!lower), b = c.matrix(n, sides);
    c.status();
    solveCholesky(factorCholesky(a), d(a.symmetricFrom(true)), b);
  }

  /// dA = dL Lᵀ + L dLᵀ
  void potrs() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size(), sides = c.size();
    Op l = c.matrix(n, n).transposedIf(!lower).triangle(true), b = c.matrix(n, sides);
    c.status();
    Known<T> factor = c.before(l);
    solveCholesky({factor, true}, plusTranspose(d(l) * factor.t()), b);
  }

  /// With M = Vᵀ dA V: dw = diag M, and dV = V (M_ij / (w_j - w_i)).
  void syev() {
    bool withVectors = c.is('V'), lower = c.is('L');
    ptrdiff_t n = c.size();
    if (c.answersQuery(3))
      return;
    Op a = c.matrix(n, n), values = c.array(n), given = a.symmetricFrom(lower);
    c.workspace();
    c.status();
    Known<T> v = withVectors ? c.after(a) : c.eigenvectors(given);
    Linear<T> m = v.t() * d(given) * v;
    c.assign(values, diagonal(m), c.Undefined);
    Linear<T> dv = v * weighted(m, [w = c.after(values)](ptrdiff_t i, ptrdiff_t j) {
                     return i == j ? Dual<T>{} : (w(j) - w(i)).inverse();
                   });
    if (withVectors)
      return c.assign(a, dv, c.Undefined);
    c.derive(v, dv);
    c.destroy(given);
  }

private:
  using Op = Operand<T>;

  /// The values of an operand that a scalar multiplies. Where that is zero, BLAS does not ask that
  /// the operand be set. If it is, the slope by the scalar needs it.
  Known<T> timesScalar(Dual<T> scalar, Op a) {
    auto finite = [](Dual<T> x) { return std::isfinite(x.value) ? x : Dual<T>{}; };
    return scalar.value == 0 ? c.mapped(a, finite) : c.before(a);
  }

  /// d(α A)
  Linear<T> scaled(Op alpha, Op a) {
    Dual<T> factor = c.valueOf(alpha);
    return factor * d(a) + spread(d(alpha), timesScalar(factor, a));
  }

  /// d(α A B). Neither factor of an empty product is looked at.
  Linear<T> product(Op alpha, Op a, Op b) {
    if (!a.stored.rows || !b.stored.columns)
      a.stored.columns = b.stored.rows = 0;
    Dual<T> factor = c.valueOf(alpha);
    Known<T> left = timesScalar(factor, a), right = timesScalar(factor, b);
    return factor * (d(a) * right) + left * (factor * d(b) + spread(d(alpha), right));
  }

  /// The tangent of the X that a routine leaves in `x`, where A X = B and A is triangular.
  Linear<T> solved(Op a, Op x, Linear<T> db) {
    return solve(Triangle<T>{c.before(a), a.part == Op::Lower}, db - d(a) * c.after(x));
  }

  static Linear<T> plusTranspose(Linear<T> a) { return a + t(a); }

  void multiplyVector(Op alpha, Op a) {
    Op x = c.vector(a.stored.columns), beta = c.scalar(), y = c.vector(a.stored.rows);
    c.assign(y, product(alpha, a, x) + scaled(beta, y));
  }

  void updateSymmetric(bool twoFactors) {
    bool lower = c.is('L'), transposed = c.transposes();
    ptrdiff_t n = c.size(), k = c.size();
    Op alpha = c.scalar(), a = c.matrix(n, k, transposed);
    Op b = twoFactors ? c.matrix(n, k, transposed) : a;
    Op beta = c.scalar(), sum = c.matrix(n, n).triangle(lower);
    Linear<T> update = product(alpha, a, b.t());
    c.assign(sum, (twoFactors ? plusTranspose(update) : update) + scaled(beta, sum));
  }

  Op triangleOfLevel2() {
    bool lower = c.is('L'), transposed = c.transposes(), unit = c.is('U');
    ptrdiff_t n = c.size();
    return c.matrix(n, n).triangle(lower, unit).transposedIf(transposed);
  }

  /// α, A and B, transposed if need be so that A acts from the left.
  std::array<Op, 3> triangleOfLevel3() {
    bool left = c.is('L'), lower = c.is('L'), transposed = c.transposes(), unit = c.is('U');
    ptrdiff_t m = c.size(), n = c.size(), order = left ? m : n;
    return {c.scalar(),
            c.matrix(order, order).triangle(lower, unit).transposedIf(transposed == left),
            c.matrix(m, n).transposedIf(!left)};
  }

  /// P A = L U
  struct Lu {
    Pivots p;
    Triangle<T> l, u;
    Linear<T> solve(Linear<T> b) const { return blas::solve(u, blas::solve(l, p * b)); }
    Linear<T> solveTransposed(Linear<T> b) const {
      return p.t() * blas::solve(l.t(), blas::solve(u.t(), b));
    }
  };

  /// With the factors padded to squares and F = L⁻¹ P dA U⁻¹: dL = L tril(F, -1), dU = triu(F) U.
  Lu factorLu(Op a) {
    ptrdiff_t m = a.stored.rows, n = a.stored.columns;
    Lu lu{c.foundPivots(std::min(m, n)),
          {c.after(a.triangle(true, /*unit=*/true), m), true},
          {c.after(a.triangle(false), n), false}};
    Linear<T> f = solve(solve(lu.l, lu.p * d(a)), lu.u);
    c.assign(a, lu.l.matrix * banded(f, 1, 0, 0) + banded(f, 0, 1, 1) * lu.u.matrix, c.Undefined);
    return lu;
  }

  /// Factors that are given, and dA = Pᵀ (dL U + L dU).
  std::pair<Lu, Linear<T>> luAt(Op factors, Pivots p) {
    Op l = factors.triangle(true, /*unit=*/true), u = factors.triangle(false);
    Lu lu{p, {c.before(l), true}, {c.before(u), false}};
    return {lu, p.t() * (d(l) * lu.u.matrix + lu.l.matrix * d(u))};
  }

  auto givenLu(Op factors) { return luAt(factors, c.givenPivots(factors.stored.rows)); }

  /// A = L Lᵀ in the lower triangle. dL = L Φ(L⁻¹ dA L⁻ᵀ), where Φ keeps that triangle and halves
  /// its diagonal.
  Triangle<T> factorCholesky(Op a) {
    Triangle<T> l{c.after(a.triangle(true)), true};
    Linear<T> f = solve(solve(l, d(a.symmetricFrom(true))), l.t());
    c.assign(a.triangle(true), l.matrix * banded(f, 1, 0.5, 0), c.Undefined);
    return l;
  }

  void solveCholesky(Triangle<T> l, Linear<T> da, Op b) {
    c.assign(b, solve(l.t(), solve(l, d(b) - da * c.after(b))));
  }

  Call<T> &c;
};

template <class T> AnyCall *begin(const Routine &routine, const char *kinds, void **words) {
  static constexpr std::pair<void (Rules<T>::*)(), int> ByIndex[] = {
#define EBB_BLAS(name, level) {&Rules<T>::name, level},
#define EBB_LAPACK(name) {&Rules<T>::name, 3},
#include "libraries/runtime/blas/routines.def"
  };
  auto [rule, level] = ByIndex[size_t(routine.index)];
  auto *call = new Call<T>(routine, level, kinds, words);
  (Rules<T>(*call).*rule)();
  call->begin();
  return call;
}

} // namespace
} // namespace ebb::runtime::blas

using namespace ebb::runtime;
using namespace ebb::runtime::blas;

extern "C" BeforeCall __ebb_blas_before;
extern "C" AfterCall __ebb_blas_after;

void *__ebb_blas_before(const void *which, const char *kinds, void **words) {
  const auto &routine = *static_cast<const Routine *>(which);
  auto *begin = routine.realSize == sizeof(float) ? blas::begin<float> : blas::begin<double>;
  return begin(routine, kinds, words);
}

void __ebb_blas_after(void *call, void **) {
  std::unique_ptr<AnyCall>(static_cast<AnyCall *>(call))->finish();
}
