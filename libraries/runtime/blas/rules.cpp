// The rules of BLAS and LAPACK. Each reads its routine's arguments and writes down the tangent of
// what it assigns, from which the adjoint follows (linear.h).
#include "libraries/runtime/blas/rules.h"

#include "libraries/runtime/arguments.h"
#include "libraries/runtime/blas/decompositions.h"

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
    Form form = c.form();
    ptrdiff_t m = c.size(), n = c.size();
    Op alpha = c.scalar(), a = c.matrix(m, n).as(form);
    if (m && n)
      multiplyVector(alpha, a);
  }

  void symv() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), a = c.matrix(n, n).symmetricFrom(lower);
    multiplyVector(alpha, a);
  }

  void hemv() { symv(); }

  void trmv() {
    Op a = triangleOfLevel2(), x = c.vector(a.stored.rows);
    c.assign(x, d(a) * c.before(x) + c.before(a) * d(x));
  }

  void trsv() {
    Op a = triangleOfLevel2(), x = c.vector(a.stored.rows);
    c.assign(x, solved(a, x, d(x)));
  }

  void geru() { ger(); }
  void gerc() { ger(/*conjugated=*/true); }
  void ger(bool conjugated = false) {
    ptrdiff_t m = c.size(), n = c.size();
    Op alpha = c.scalar(), x = c.vector(m), y = c.vector(n), a = c.matrix(m, n);
    c.assign(a, d(a) + product(alpha, x, y.as({true, conjugated})));
  }

  void her() { syr(); }
  void syr() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    Op alpha = c.reals(1), x = c.vector(n), a = c.matrix(n, n).symmetricFrom(lower);
    c.assign(a, d(a) + product(alpha, x, x.h()));
  }

  void her2() { syr2(); }
  void syr2() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    Op alpha = c.scalar(), x = c.vector(n), y = c.vector(n),
       a = c.matrix(n, n).symmetricFrom(lower);
    c.assign(a, d(a) + plusImage(product(alpha, x, y.h())));
  }

  // Level 3.

  void gemm() {
    Form formOfA = c.form(), formOfB = c.form();
    ptrdiff_t m = c.size(), n = c.size(), k = c.size();
    Op alpha = c.scalar(), a = c.matrix(m, k, formOfA), b = c.matrix(k, n, formOfB);
    Op beta = c.scalar(), sum = c.matrix(m, n);
    c.assign(sum, product(alpha, a, b) + scaled(beta, sum));
  }

  void hemm() { symm(/*hermitian=*/true); }
  void symm(bool hermitian = false) {
    bool left = c.is('L'), lower = c.is('L');
    ptrdiff_t m = c.size(), n = c.size(), order = left ? m : n;
    Op alpha = c.scalar(), a = c.matrix(order, order).symmetricFrom(lower, hermitian),
       b = c.matrix(m, n);
    Op beta = c.scalar(), sum = c.matrix(m, n);
    c.assign(sum, (left ? product(alpha, a, b) : product(alpha, b, a)) + scaled(beta, sum));
  }

  void syrk() { updateSymmetric(/*twoFactors=*/false, /*hermitian=*/false); }
  void herk() { updateSymmetric(/*twoFactors=*/false, /*hermitian=*/true); }
  void syr2k() { updateSymmetric(/*twoFactors=*/true, /*hermitian=*/false); }
  void her2k() { updateSymmetric(/*twoFactors=*/true, /*hermitian=*/true); }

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

  /// Programs compare this estimate with a bound, which needs no derivative.
  void gecon() {
    c.option();
    const ptrdiff_t n = c.size();
    c.matrix(n, n);
    c.skip(1);
    c.refuse(c.reals(1), "the condition number that gecon estimates. Compute it from gesvd");
    c.workspace(IsComplex<T> ? 2 * n : 4 * n);
    if (c.hasWorkspaces())
      IsComplex<T> ? c.realWorkspace(2 * n) : void(c.integers(n));
    c.status();
  }

  void trtrs() {
    bool lower = c.is('L');
    Form form = c.form();
    bool unit = c.is('U');
    ptrdiff_t n = c.size(), sides = c.size();
    Op a = c.matrix(n, n).triangle(lower, unit).as(form), b = c.matrix(n, sides);
    c.status();
    c.assign(b, solved(a, b, d(b)));
  }

  /// dX = -X dA X
  void trtri() {
    bool lower = c.is('L'), unit = c.is('U');
    ptrdiff_t n = c.size();
    Op a = c.matrix(n, n).triangle(lower, unit);
    c.status();
    Known<T> inverse = c.after(a);
    c.assign(a, -(inverse * d(a) * inverse));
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
    Form form = c.form();
    ptrdiff_t n = c.size(), sides = c.size();
    if (!sides)
      return;
    auto [lu, da] = givenLu(c.matrix(n, n));
    Op b = c.matrix(n, sides);
    c.status();
    // Aᴴ X = B is Aᵀ conj(X) = conj(B).
    b = b.as({.conjugated = form.conjugated});
    Linear<T> residual = d(b) - (form.transposed ? t(da) : da) * c.after(b);
    c.assign(b, form.transposed ? lu.solveTransposed(residual) : lu.solve(residual));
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
    factorCholesky(c, c.matrix(n, n).as({!lower, !lower}));
    c.status();
  }

  /// dX = -X (dL Lᴴ + L dLᴴ) X
  void potri() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size();
    Op l = c.matrix(n, n).as({!lower, !lower}).triangle(true);
    c.status();
    Known<T> inverse = c.after(l.symmetricFrom(true));
    c.assign(l, -(inverse * plusImage(d(l) * c.before(l).h()) * inverse));
  }

  void posv() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size(), sides = c.size();
    Op a = c.matrix(n, n).as({!lower, !lower}), b = c.matrix(n, sides);
    c.status();
    solveCholesky(factorCholesky(c, a), d(a.symmetricFrom(true)), b);
  }

  /// dA = dL Lᴴ + L dLᴴ
  void potrs() {
    bool lower = c.is('L');
    ptrdiff_t n = c.size(), sides = c.size();
    Op l = c.matrix(n, n).as({!lower, !lower}).triangle(true), b = c.matrix(n, sides);
    c.status();
    Known<T> factor = c.before(l);
    solveCholesky({factor, true}, plusImage(d(l) * factor.h()), b);
  }

  /// The factors are in a form of their own, so this takes the inverse instead.
  void hesv() { sysv(/*hermitian=*/true); }
  void sysv(bool hermitian = false) {
    bool lower = c.is('L');
    ptrdiff_t n = c.size(), sides = c.size();
    if (c.answersQuery(5))
      return;
    Op a = c.matrix(n, n).symmetricFrom(lower, hermitian);
    c.integers(n);
    Op b = c.matrix(n, sides);
    c.workspace();
    c.status();
    Known<T> inverse = c.auxiliary(n, n);
    c.compute(
        [=, given = c.before(a)] { Decompositions<T>::invert(given.values, inverse.values); });
    c.derive(inverse, -(inverse * d(a) * inverse));
    c.assign(b, inverse * (d(b) - d(a) * c.after(b)));
    c.refuse(a, "the factors that sysv or hesv leaves. Use sytrf or hetrf for those");
  }

private:
  using Op = Operand<T>;

  /// The values of an operand that a scalar multiplies. Where that is zero, BLAS does not ask that
  /// the operand be set. If it is, the slope by the scalar needs it.
  Known<T> timesScalar(Dual<T> scalar, Op a) {
    auto finite = [](Dual<T> x) { return std::isfinite(sumOfParts(x.value)) ? x : Dual<T>{}; };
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

  static Linear<T> plusImage(Linear<T> a, bool hermitian = true) {
    return a + (hermitian ? h(a) : t(a));
  }

  void multiplyVector(Op alpha, Op a) {
    Op x = c.vector(a.stored.columns), beta = c.scalar(), y = c.vector(a.stored.rows);
    c.assign(y, product(alpha, a, x) + scaled(beta, y));
  }

  void updateSymmetric(bool twoFactors, bool hermitian) {
    bool lower = c.is('L');
    Form form = c.form();
    ptrdiff_t n = c.size(), k = c.size();
    Op alpha = hermitian && !twoFactors ? c.reals(1) : c.scalar(), a = c.matrix(n, k, form);
    Op b = twoFactors ? c.matrix(n, k, form) : a, beta = hermitian ? c.reals(1) : c.scalar();
    Op sum = c.matrix(n, n).symmetricFrom(lower, hermitian);
    Linear<T> update = product(alpha, a, b.as({true, hermitian}));
    c.assign(sum, (twoFactors ? plusImage(update, hermitian) : update) + scaled(beta, sum));
  }

  Op triangleOfLevel2() {
    bool lower = c.is('L');
    Form form = c.form();
    bool unit = c.is('U');
    ptrdiff_t n = c.size();
    return c.matrix(n, n).triangle(lower, unit).as(form);
  }

  /// α, A and B, transposed if need be so that A acts from the left.
  std::array<Op, 3> triangleOfLevel3() {
    bool left = c.is('L'), lower = c.is('L');
    Form form = c.form();
    bool unit = c.is('U');
    ptrdiff_t m = c.size(), n = c.size(), order = left ? m : n;
    return {c.scalar(), c.matrix(order, order).triangle(lower, unit).as(form).transposedIf(!left),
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

  void solveCholesky(Triangle<T> l, Linear<T> da, Op b) {
    c.assign(b, solve(l.h(), solve(l, d(b) - da * c.after(b))));
  }

  Call<T> &c;
};

template <class T> AnyCall *begin(const Routine &routine, const char *kinds, void **words) {
  static constexpr int Levels[] = {
#define EBB_BLAS(name, types, level) level,
#define EBB_LAPACK(...) 3,
#define EBB_SPECTRAL(...) 3,
#define EBB_HERMITIAN(...) 3,
#include "libraries/runtime/blas/routines.def"
  };
  auto *call = new Call<T>(routine, Levels[size_t(routine.index)], kinds, words);
  int row = routine.index;
#define EBB_BLAS(name, types, level) EBB_LAPACK(name, types)
#define EBB_LAPACK(name, types)                                                                    \
  if (row-- == 0)                                                                                  \
    if constexpr (computesIn<T>(types))                                                            \
      Rules<T>(*call).name();
#define EBB_SPECTRAL(...)
#define EBB_HERMITIAN(...)
#include "libraries/runtime/blas/routines.def"
  if (row >= 0) {
    applySpectralRule(*call, routine.index);
    applyHermitianRule(*call, routine.index);
  }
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
  auto *begin = routine.type == 's'                          ? blas::begin<float>
                : routine.type == 'd'                        ? blas::begin<double>
                : routine.type == 'c' || routine.type == 'S' ? blas::begin<ComplexFloat>
                                                             : blas::begin<ComplexDouble>;
  return begin(routine, kinds, words);
}

void __ebb_blas_after(void *call, void **) {
  std::unique_ptr<AnyCall>(static_cast<AnyCall *>(call))->finish();
}
