// The rules of Hermitian eigenproblems. Those of a matrix that is stored in a compact form work on
// it in full.
#include "libraries/runtime/blas/spectral.h"
#include "runtime/support/error.h"

namespace ebb::runtime::blas {
namespace {

template <class T> class HermitianRules {
public:
  explicit HermitianRules(Call<T> &call) : c(call) {}

  // The vectors take the place of the matrix.

  void syev() { standardProblem(/*divides=*/false); }
  void syevd() { standardProblem(/*divides=*/true); }
  void sygv() { generalizedProblem(/*divides=*/false); }
  void sygvd() { generalizedProblem(/*divides=*/true); }
  void heev() { syev(); }
  void heevd() { syevd(); }
  void hegv() { sygv(); }
  void hegvd() { sygvd(); }

  // The vectors have an array of their own.

  void syevr() { part(/*isRobust=*/true); }
  void syevx() { part(/*isRobust=*/false); }
  void heevr() { syevr(); }
  void heevx() { syevx(); }

  void sygvx() {
    takeKind();
    const bool withVectors = c.is('V'), inRange = takeRange(), lower = c.is('L');
    const ptrdiff_t n = c.size();
    if (c.answersQuery(13))
      return;
    const Op a = c.matrix(n, n).symmetricFrom(lower), b = c.matrix(n, n);
    const Results results = takeSelection(n, withVectors, inRange);
    c.workspace();
    takeFailures(n, withVectors);
    factorCholesky(c, lower ? b : b.h());
    const Op metric = b.symmetricFrom(lower);
    eigenpairs({c.before(a), d(a)}, Full{c.before(metric), d(metric)}, results);
    c.destroy(a);
  }

  void spev() { packedProblem(/*divides=*/false); }
  void spevd() { packedProblem(/*divides=*/true); }
  void hpev() { spev(); }
  void hpevd() { spevd(); }

  void spgv() {
    takeKind();
    const bool withVectors = c.is('V'), lower = c.is('L');
    const ptrdiff_t n = c.size();
    const Stretches a = takePacked(n, lower), b = takePacked(n, lower);
    finishCompact(a, b, n, withVectors);
  }

  void sbev() { bandedProblem(/*divides=*/false); }
  void sbevd() { bandedProblem(/*divides=*/true); }
  void hbev() { sbev(); }
  void hbevd() { sbevd(); }

  void sbgv() {
    const bool withVectors = c.is('V'), lower = c.is('L');
    const ptrdiff_t n = c.size(), widthOfA = c.size(), widthOfB = c.size();
    const Stretches a = takeBand(n, widthOfA, lower), b = takeBand(n, widthOfB, lower);
    finishCompact(a, b, n, withVectors);
  }

  void stevd() { stev(/*divides=*/true); }
  void stev(bool divides = false) {
    const bool withVectors = c.is('V');
    const ptrdiff_t n = c.size();
    if (divides && c.answersQuery(4))
      return;
    const Stretches a = takeTridiagonal(n);
    const Results results = {a[0].entries, c.matrix(n, withVectors ? n : 0)};
    divides ? workspaces(c, divides, 0)
            : (c.realWorkspace(withVectors && n > 1 ? 2 * n - 2 : 0), c.status());
    eigenpairs(writeOut(a, n), {}, results);
    c.destroy(a[1].entries);
  }

  void stevr() { stevx(/*isRobust=*/true); }
  void stevx(bool isRobust = false) {
    const bool withVectors = c.is('V'), inRange = takeRange();
    const ptrdiff_t n = c.size();
    if (isRobust && c.answersQuery(12))
      return;
    const Stretches a = takeTridiagonal(n);
    const Results results = takeSelection(n, withVectors, inRange);
    isRobust ? takeSupports(results) : (c.realWorkspace(5 * n), takeFailures(n, withVectors));
    eigenpairs(writeOut(a, n), {}, results);
  }

private:
  using Op = Operand<T>;
  using Decompose = Decompositions<T>;

  /// Its values may be there only once the routine has run.
  struct Full {
    Known<T> values;
    Linear<T> tangent;
  };

  /// The eigenpairs from the one of index `first` on. A complex vector is real in the given row.
  struct Results {
    Op values, vectors;
    ptrdiff_t first = 0, realRow = 0;
  };

  /// A column of stored entries, which lie in a line from (i, j) on.
  struct Stretch {
    Op entries;
    ptrdiff_t i, j, down, right;
  };
  using Stretches = std::vector<Stretch>;

  void takeKind() {
    if (const ptrdiff_t kind = c.size(); kind == 2 || kind == 3)
      fail("a generalised eigenproblem of LAPACK is of type 2 or 3. Multiply it out to one of type "
           "1.");
  }

  /// Whether the routine is asked for a range of indices.
  bool takeRange() {
    const char range = c.option();
    if (range == 'V')
      fail("LAPACK is asked for the eigenvalues in an interval, whose number may change. Ask for "
           "all, or for a range of indices.");
    return range == 'I';
  }

  /// Takes the arguments from VL to LDZ.
  Results takeSelection(ptrdiff_t n, bool withVectors, bool inRange) {
    c.skip(inRange ? 2 : 4);
    const ptrdiff_t first = inRange ? std::clamp<ptrdiff_t>(c.size() - 1, 0, n) : 0;
    const ptrdiff_t count = inRange ? std::clamp(c.size(), first, n) - first : n;
    c.skip(1);
    c.integers(1);
    return {c.reals(count), c.matrix(n, withVectors ? count : 0), first};
  }

  /// Takes the arguments from ISUPPZ on.
  void takeSupports(const Results &results) {
    const Matrix<T> &z = results.vectors.stored;
    c.integers(z.columns == z.rows ? 2 * z.rows : 0);
    workspaces(c, /*divides=*/true, 0);
  }

  /// Takes the arguments from IWORK on.
  void takeFailures(ptrdiff_t n, bool withVectors) {
    if (c.hasWorkspaces())
      c.integers(5 * n);
    c.integers(withVectors ? n : 0);
    c.status();
  }

  Stretches takeTridiagonal(ptrdiff_t n) {
    return {{c.array(n), 0, 0, 1, 1}, {c.array(std::max<ptrdiff_t>(n - 1, 0)), 1, 0, 1, 1}};
  }

  Stretches takeBand(ptrdiff_t n, ptrdiff_t width, bool lower) {
    const Op band = c.matrix(width + 1, n);
    Stretches diagonals;
    for (ptrdiff_t k = 0; k <= width && k < n; ++k)
      diagonals.push_back(lower ? Stretch{band.block(1, n - k, k, 0).t(), k, 0, 1, 1}
                                : Stretch{band.block(1, n - k, width - k, k).t(), 0, k, 1, 1});
    return diagonals;
  }

  Stretches takePacked(ptrdiff_t n, bool lower) {
    const Op packed = c.array(n * (n + 1) / 2);
    const bool byRows = c.isByRows(), fromDiagonal = lower != byRows;
    Stretches lines;
    for (ptrdiff_t k = 0, used = 0; k < n; ++k) {
      const ptrdiff_t length = fromDiagonal ? n - k : k + 1, start = fromDiagonal ? k : 0;
      lines.push_back(
          {packed.block(length, 1, used), byRows ? k : start, byRows ? start : k, !byRows, byRows});
      used += length;
    }
    return lines;
  }

  Full writeOut(const Stretches &stretches, ptrdiff_t n) {
    struct Line : Stretch {
      Known<T> values;
      Linear<T> tangent;
      T &in(Matrix<T> m, ptrdiff_t k) const {
        return m(this->i + k * this->down, this->j + k * this->right);
      }
    };
    std::span lines(static_cast<Line *>(allocateForCall(stretches.size() * sizeof(Line))),
                    stretches.size());
    for (size_t k = 0; k < lines.size(); ++k)
      new (&lines[k]) Line{stretches[k], c.before(stretches[k].entries), d(stretches[k].entries)};
    const Known<T> full = c.auxiliary(n, n);
    c.compute([=] {
      for (const Line &line : lines)
        line.values.values.forEach([&](ptrdiff_t k, ptrdiff_t) {
          line.in(full.values, k) = line.values(k).value;
          line.in(full.values.t(), k) = conjugate(line.values(k).value);
        });
    });
    Linear<T> triangle = linear<T>(
        /*byRows=*/false,
        [=](const Lane &lane) {
          Temporary<T> m(full.values, [](ptrdiff_t, ptrdiff_t) { return 0; });
          for (const Line &line : lines) {
            Temporary<T> part = line.tangent.node->tangent(lane);
            part.forEach([&](ptrdiff_t k, ptrdiff_t) { line.in(m, k) = part(k, 0); });
          }
          return m;
        },
        [=](Temporary<T> adjoint, Route route) {
          for (const Line &line : lines)
            line.tangent.node->pull(
                {line.values.values, [&](ptrdiff_t k, ptrdiff_t) { return line.in(adjoint, k); }},
                route);
        });
    Linear<T> half = banded(triangle, 1, 0.5, 1);
    return {full, half + h(half)};
  }

  void part(bool isRobust) {
    const bool withVectors = c.is('V'), inRange = takeRange(), lower = c.is('L');
    const ptrdiff_t n = c.size();
    if (c.answersQuery(isRobust ? 12 : 11))
      return;
    const Op a = c.matrix(n, n).symmetricFrom(lower);
    Results results = takeSelection(n, withVectors, inRange);
    results.realRow = lower ? 0 : n - 1;
    if (isRobust) {
      takeSupports(results);
    } else {
      c.workspace();
      c.realWorkspace(IsComplex<T> ? 7 * n : 0);
      takeFailures(n, withVectors);
    }
    eigenpairs({c.before(a), d(a)}, {}, results);
    c.destroy(a);
  }

  void packedProblem(bool divides) {
    const bool withVectors = c.is('V'), lower = c.is('L');
    const ptrdiff_t n = c.size();
    if (!divides || !c.answersQuery(4))
      finishCompact(takePacked(n, lower), n, withVectors, divides, IsComplex<T> ? 2 * n - 1 : 3 * n,
                    lower ? 0 : n - 1);
  }

  void bandedProblem(bool divides) {
    const bool withVectors = c.is('V'), lower = c.is('L');
    const ptrdiff_t n = c.size(), width = c.size();
    if (!divides || !c.answersQuery(5))
      finishCompact(takeBand(n, width, lower), n, withVectors, divides,
                    IsComplex<T> ? n : 3 * n - 2, 0);
  }

  /// Takes the arguments from W on.
  void finishCompact(const Stretches &a, ptrdiff_t n, bool withVectors, bool divides,
                     ptrdiff_t work, ptrdiff_t realRow) {
    const Results results = {c.reals(n), c.matrix(n, withVectors ? n : 0), 0, realRow};
    workspaces(c, divides, 3 * n - 2, divides ? std::nullopt : std::optional(work));
    eigenpairs(writeOut(a, n), {}, results);
    for (const Stretch &each : a)
      c.destroy(each.entries);
  }

  void finishCompact(const Stretches &a, const Stretches &b, ptrdiff_t n, bool withVectors) {
    const Results results = {c.reals(n), c.matrix(n, withVectors ? n : 0)};
    workspaces(c, /*divides=*/false, 0, 3 * n);
    eigenpairs(writeOut(a, n), writeOut(b, n), results);
    for (const Stretch &each : a)
      c.destroy(each.entries);
    for (const Stretch &each : b)
      c.refuse(each.entries, "the factor that sbgv or spgv leaves. Use pbtrf or pptrf for that");
  }

  /// The formulas are those of standardProblem and generalizedProblem, of which the second is only
  /// for reals here. They need all the pairs.
  void eigenpairs(Full a, std::optional<Full> b, Results results) {
    const ptrdiff_t n = a.values.values.rows, count = results.values.stored.rows,
                    first = results.first;
    const Known<T> w = c.auxiliary(n, 1), v = c.auxiliary(n, n), selection = c.auxiliary(n, count);
    c.compute([=, theirValues = c.after(results.values).values,
               theirs = c.after(results.vectors).values] {
      if (theirs.columns < n)
        b ? findPairs(a.values.values, b->values.values, w.values, v.values)
          : Decompose::findEigenvectors(a.values.values, w.values, v.values);
      for (ptrdiff_t j = 0; j < count; ++j) {
        selection.values(first + j, j) = 1;
        w.values(first + j, 0) = theirValues(j, 0);
      }
      theirs.forEach([&](ptrdiff_t i, ptrdiff_t j) { v.values(i, first + j) = theirs(i, j); });
    });
    Linear<T> m = v.h() * a.tangent * v, stretch = b ? v.h() * b->tangent * v : m;
    if (b)
      m = m - weighted(stretch, [=](ptrdiff_t, ptrdiff_t j) { return w(j); });
    auto turn = [&](Linear<T> of) {
      Linear<T> mixture = weighted(of, inverseGaps(w));
      return keepingPhases(v, v * (b ? mixture - banded(stretch, 0, 0.5, 0) : mixture),
                           results.realRow);
    };
    c.derive(w, diagonal(m));
    c.derive(v, turn(m));
    // Two pairs that the program has not asked for may have the same value.
    auto selected = [=](ptrdiff_t, ptrdiff_t j) {
      return Dual<T>{T(j >= first && j < first + count)};
    };
    c.assign(results.values, selection.t() * diagonal(m), c.Undefined);
    c.assign(results.vectors, turn(weighted(m, selected)) * selection, c.Undefined);
  }

  /// X = S Y, where Y has the eigenvectors of Sᵀ A S, and Sᵀ B S = I.
  static void findPairs(Matrix<T> a, Matrix<T> b, Matrix<T> values, Matrix<T> vectors) {
    Temporary<T> s(a.rows, a.rows, /*byRows=*/false);
    Decompose::findEigenvectors(b, values, s);
    s.forEach([&](ptrdiff_t i, ptrdiff_t j) { s(i, j) /= std::sqrt(realPart(values(j, 0))); });
    Decompose::findEigenvectors(multiply<T>(s.t(), multiply<T>(a, s, false), false), values,
                                vectors);
    assignTo<T>(vectors, multiply<T>(s, vectors, false));
  }

  static Linear<T> keepingPhases(Known<T> v, Linear<T> dv, ptrdiff_t row) {
    return IsComplex<T> ? dv - v * phaseChanges(v, dv, [=](ptrdiff_t) { return row; }) : dv;
  }

  /// With M = Vᴴ dA V: dw = diag M, and dV = V (M_ij / (w_j - w_i)).
  void standardProblem(bool divides) {
    const bool withVectors = c.is('V'), lower = c.is('L');
    const ptrdiff_t n = c.size();
    if (c.answersQuery(3))
      return;
    Op a = c.matrix(n, n), values = c.reals(n), given = a.symmetricFrom(lower);
    workspaces(c, divides, 3 * n - 2);
    Known<T> v = withVectors ? c.after(a) : c.auxiliary(n, n);
    if (!withVectors)
      c.compute([=, before = c.before(given)] {
        Decompose::findEigenvectors(before.values, Temporary<T>(n, 1, false), v.values);
      });
    Linear<T> m = v.h() * d(given) * v;
    Linear<T> dv = v * weighted(m, inverseGaps(c.after(values)));
    c.assign(values, diagonal(m), c.Undefined);
    if (withVectors)
      return c.assign(a, keepingPhases(v, dv, lower ? 0 : n - 1), c.Undefined);
    c.derive(v, dv);
    c.destroy(given);
  }

  /// A X = B X W, with Xᴴ B X = I. As above, with M = Xᴴ dA X - N W and N = Xᴴ dB X, and with
  /// -N_jj / 2 on the diagonal.
  void generalizedProblem(bool divides) {
    takeKind();
    const bool withVectors = c.is('V'), lower = c.is('L');
    const ptrdiff_t n = c.size();
    if (c.answersQuery(5))
      return;
    Op a = c.matrix(n, n), b = c.matrix(n, n), values = c.reals(n), given = a.symmetricFrom(lower);
    workspaces(c, divides, 3 * n - 2);
    Triangle<T> l = factorCholesky(c, lower ? b : b.h());
    Known<T> w = c.after(values), x = withVectors ? c.after(a) : c.auxiliary(n, n);
    if (!withVectors)
      c.compute([=, before = c.before(given)] { findVectorsFor(before.values, l, x.values); });
    Linear<T> db = d(b.symmetricFrom(lower)), stretch = x.h() * db * x;
    Linear<T> m =
        x.h() * d(given) * x - weighted(stretch, [=](ptrdiff_t, ptrdiff_t j) { return w(j); });
    Linear<T> dx = x * (weighted(m, inverseGaps(w)) - banded(stretch, 0, 0.5, 0));
    c.assign(values, diagonal(m), c.Undefined);
    if (!withVectors)
      return c.derive(x, dx), c.destroy(given);
    if (!IsComplex<T> || !lower)
      return c.assign(a, keepingPhases(x, dx, n - 1), c.Undefined);
    // Here it is the first row of B X that is real.
    Known<T> metric = c.before(b.symmetricFrom(lower)), z = c.auxiliary(n, n);
    c.compute([=] { assignTo<T>(z.values, multiply(metric.values, x.values, false)); });
    auto first = [](ptrdiff_t) { return 0; };
    dx = dx - x * phaseChanges(z, db * x + metric * dx, first);
    c.derive(z, db * x + metric * dx);
    c.assign(a, dx, c.Undefined);
  }

  /// X = L⁻ᴴ Y, where Y has the eigenvectors of L⁻¹ A L⁻ᴴ.
  static void findVectorsFor(Matrix<T> a, Triangle<T> l, Matrix<T> x) {
    Temporary<T> reduced = Temporary<T>::copyOf(a);
    l.solve(reduced);
    assignTo(x, reduced.t(), /*conjugated=*/true);
    l.solve(x);
    Decompose::findEigenvectors(x, Temporary<T>(a.rows, 1, false), x);
    assignTo(x, x, /*conjugated=*/true);
    l.t().solve(x);
    assignTo(x, x, /*conjugated=*/true);
  }

  Call<T> &c;
};

} // namespace

template <class T> void applyHermitianRule(Call<T> &call, int row) {
  HermitianRules<T> rules(call);
#define EBB_BLAS(...) --row;
#define EBB_LAPACK(...) --row;
#define EBB_SPECTRAL(...) --row;
#define EBB_HERMITIAN(name, types)                                                                 \
  if (row-- == 0)                                                                                  \
    if constexpr (computesIn<T>(types))                                                            \
      rules.name();
#include "libraries/runtime/blas/routines.def"
}

template void applyHermitianRule(Call<float> &, int);
template void applyHermitianRule(Call<double> &, int);
template void applyHermitianRule(Call<ComplexFloat> &, int);
template void applyHermitianRule(Call<ComplexDouble> &, int);

} // namespace ebb::runtime::blas
