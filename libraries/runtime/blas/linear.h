// Matrices that are linear in the derivatives of a routine's operands. A rule writes its tangent as
// such an expression, and the reverse sweep transposes it node by node. Nodes are immutable and are
// never destroyed. They live on the tape, or for the length of the call.
//
// Second derivatives follow by the product rule: where an adjoint passes a factor K on its way to
// lane 0, it also passes the tangent of K, and goes on from there to lane 1.
//
// An adjoint passes the nodes as its complex conjugate, so the transpose of a product with K is one
// with Kᵀ in all four types.
//
// Rounding is counted backwards. An operand whose way to the result holds n roundings acts as if it
// were off by n units in its last place.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_LINEAR_H
#define EBB_LIBRARIES_RUNTIME_BLAS_LINEAR_H

#include "libraries/runtime/blas/matrix.h"
#include "libraries/runtime/blas/operand.h"
#include "runtime/api/rounding.h"

#include <cmath>

namespace ebb::runtime::blas {

/// Memory for nodes and for the values that they keep.
void *allocateForCall(size_t bytes);

/// Where an adjoint is going, and what it has met.
struct Route {
  const Lane *lane;
  /// The lane that holds the tangent of this one, or null.
  const Lane *second = nullptr;
  ptrdiff_t roundings = 0;

  Route after(ptrdiff_t more) const { return {lane, second, roundings + more}; }
};

template <class T> class Node {
public:
  virtual Temporary<T> tangent(const Lane &lane) const = 0;
  /// Adds to the adjoints of the operands, given this node's.
  virtual void pull(Temporary<T> adjoint, Route route) const = 0;

  /// The order in which `pull` likes its argument.
  bool byRows;

protected:
  explicit Node(bool byRows) : byRows(byRows) {}
  ~Node() = default;
};

template <class T> struct Linear {
  const Node<T> *node;
};

/// Makes a node of its two directions, which capture by value.
template <class T, class Tangent, class Pull>
Linear<T> linear(bool byRows, Tangent tangent, Pull pull) {
  struct Closures final : Node<T> {
    Closures(bool byRows, Tangent t, Pull p) : Node<T>(byRows), forward(t), reverse(p) {}
    Temporary<T> tangent(const Lane &lane) const override { return forward(lane); }
    void pull(Temporary<T> adjoint, Route route) const override {
      reverse(std::move(adjoint), route);
    }
    Tangent forward;
    Pull reverse;
  };
  return {new (allocateForCall(sizeof(Closures))) Closures(byRows, tangent, pull)};
}

/// Pulls what a factor's tangent has made of an adjoint.
template <class T> void pullSecond(Linear<T> a, Temporary<T> adjoint, Route route) {
  if (!adjoint.isZero())
    a.node->pull(std::move(adjoint), {route.second});
}

/// Makes a node of a function that changes a matrix in place, and of its transpose.
template <class T, class Apply, class Transpose>
Linear<T> inPlace(Linear<T> a, Apply apply, Transpose transpose) {
  return linear<T>(
      a.node->byRows,
      [=](const Lane &lane) {
        Temporary<T> result = a.node->tangent(lane);
        apply(result);
        return result;
      },
      [=](Temporary<T> adjoint, Route route) {
        transpose(adjoint, route);
        a.node->pull(std::move(adjoint), route);
      });
}

/// A product in which zero on either side annihilates.
template <class T> T strongProduct(T a, T b) { return a == 0 || b == 0 ? 0 : a * b; }

/// The derivative of an operand.
template <class T> Linear<T> d(Operand<T> a) {
  Matrix<T> values{};
  if (boundsRounding() && sweep() == Sweep::Taping) {
    values = Matrix<T>::packed(static_cast<T *>(allocateForCall(a.stored.size() * sizeof(T))),
                               a.stored.rows, a.stored.columns, a.stored.byRows());
    a.expandInto(values, 0);
  }
  return linear<T>(
      a.stored.byRows(),
      [=](const Lane &lane) {
        Temporary<T> result(a.stored.rows, a.stored.columns, a.stored.byRows());
        a.derivativesIn(lane).expandInto(result, 0);
        return result;
      },
      [=](Temporary<T> adjoint, Route route) {
        double felt = 0;
        values.forEach([&](ptrdiff_t i, ptrdiff_t j) {
          felt += sumOfParts(strongProduct(adjoint(i, j), values(i, j)));
        });
        if (felt != 0 && route.roundings)
          addRounding(felt * route.roundings * UnitRoundoff<Real<T>>);
        a.addAdjointsIn(*route.lane, std::move(adjoint));
      });
}

template <class T> Linear<T> operator+(Linear<T> a, Linear<T> b) {
  return linear<T>(
      a.node->byRows,
      [=](const Lane &lane) {
        Temporary<T> sum = a.node->tangent(lane), other = b.node->tangent(lane);
        sum.forEach([to = Matrix<T>(sum), from = Matrix<T>(other)](ptrdiff_t i, ptrdiff_t j) {
          to(i, j) += from(i, j);
        });
        return sum;
      },
      [=](Temporary<T> adjoint, Route route) {
        a.node->pull(Temporary<T>::copyOf(adjoint), route.after(1));
        b.node->pull(std::move(adjoint), route.after(1));
      });
}

/// Entry by entry, times the dual number `weight(i, j)`.
template <class T, class Weight> Linear<T> weighted(Linear<T> a, Weight weight) {
  auto apply = [=](Matrix<T> m) {
    m.forEach(
        [&](ptrdiff_t i, ptrdiff_t j) { m(i, j) = strongProduct(m(i, j), weight(i, j).value); });
  };
  return inPlace(a, apply, [=](Matrix<T> m, Route &route) {
    auto bent = [&](ptrdiff_t i, ptrdiff_t j) {
      return strongProduct(m(i, j), weight(i, j).tangent);
    };
    if (route.second)
      pullSecond(a, Temporary<T>(m, bent), route);
    apply(m);
    ++route.roundings;
  });
}

template <class T> Linear<T> operator*(Dual<T> factor, Linear<T> a) {
  bool one = factor.value == 1 && factor.tangent == 0;
  return one ? a : weighted(a, [=](ptrdiff_t, ptrdiff_t) { return factor; });
}

template <class T> Linear<T> operator-(Linear<T> a) { return Dual<T>{-1} * a; }
template <class T> Linear<T> operator-(Linear<T> a, Linear<T> b) { return a + -b; }

/// Weights the entries below, on and above the diagonal.
template <class T> Linear<T> banded(Linear<T> a, double below, double on, double above) {
  return weighted(a, [=](ptrdiff_t i, ptrdiff_t j) {
    return Dual<T>{T(i > j ? below : i == j ? on : above)};
  });
}

template <class T> Linear<T> t(Linear<T> a) {
  return linear<T>(
      !a.node->byRows, [=](const Lane &lane) { return a.node->tangent(lane).transposed(); },
      [=](Temporary<T> adjoint, Route route) {
        a.node->pull(std::move(adjoint).transposed(), route);
      });
}

/// Keeps the real and the imaginary part of each entry, each times 1, 0 or -1.
template <class T> Linear<T> scaleParts(Linear<T> a, int real, int imaginary) {
  auto apply = [=](Matrix<T> m, Route = {}) {
    m.forEach([&](ptrdiff_t i, ptrdiff_t j) {
      T &entry = m(i, j);
      __real__ entry = real ? __real__ entry : 0;
      if constexpr (IsComplex<T>)
        __imag__ entry = imaginary ? imaginary * __imag__ entry : 0;
    });
  };
  return IsComplex<T> || !real ? inPlace(a, apply, apply) : a;
}

template <class T> Linear<T> conj(Linear<T> a) { return scaleParts(a, 1, -1); }
template <class T> Linear<T> realParts(Linear<T> a) { return scaleParts(a, 1, 0); }
/// They stay imaginary.
template <class T> Linear<T> imaginaryParts(Linear<T> a) { return scaleParts(a, 0, 1); }
template <class T> Linear<T> h(Linear<T> a) { return t(conj(a)); }

template <class T> Linear<T> operator*(Known<T> k, Linear<T> a) {
  if (k.conjugated)
    return conj(k.conj() * conj(a));
  bool byRows = a.node->byRows;
  return linear<T>(
      byRows,
      [=](const Lane &lane) { return multiply<T>(k.values, a.node->tangent(lane), byRows); },
      [=](Temporary<T> adjoint, Route route) {
        if (route.second)
          pullSecond(a, multiply<T>(k.tangents().t(), adjoint, byRows), route);
        a.node->pull(multiply<T>(k.values.t(), adjoint, byRows), route.after(k.values.columns));
      });
}

template <class T> Linear<T> operator*(Linear<T> a, Known<T> k) { return t(k.t() * t(a)); }

/// The sum of the products of two matrices' entries, as a matrix.
template <class T> Temporary<T> inner(Matrix<T> a, Matrix<T> b) {
  Temporary<T> result(1, 1, /*byRows=*/false);
  T sum = 0;
  b.forEach([&](ptrdiff_t i, ptrdiff_t j) { sum += a(i, j) * (a(i, j) == 0 ? 0 : b(i, j)); });
  *result.data = sum;
  return result;
}

/// A scalar times a matrix.
template <class T> Linear<T> spread(Linear<T> scalar, Known<T> k) {
  return linear<T>(
      k.values.byRows(),
      [=](const Lane &lane) {
        T factor = *scalar.node->tangent(lane).data;
        return Temporary<T>(k.values, [=](ptrdiff_t i, ptrdiff_t j) {
          return factor == 0 ? 0 : factor * k.values(i, j);
        });
      },
      [=](Temporary<T> adjoint, Route route) {
        if (route.second)
          pullSecond(scalar, inner<T>(adjoint, k.tangents()), route);
        scalar.node->pull(inner<T>(adjoint, k.values), route);
      });
}

/// The diagonal of a square matrix, as a column.
template <class T> Linear<T> diagonal(Linear<T> a) {
  return linear<T>(
      /*byRows=*/false,
      [=](const Lane &lane) {
        Temporary<T> m = a.node->tangent(lane);
        return Temporary<T>::copyOf({m.data, m.rows, 1, m.rowStep + m.columnStep, 0});
      },
      [=](Temporary<T> adjoint, Route route) {
        Matrix<T> square = Matrix<T>::packed(nullptr, adjoint.rows, adjoint.rows, false);
        a.node->pull({square, [&](ptrdiff_t i, ptrdiff_t j) { return i == j ? adjoint(i, 0) : 0; }},
                     route);
      });
}

/// The square matrix whose diagonal has the entry (rowOf(j), j) of each column of another.
template <class T, class Row> Linear<T> onDiagonal(Linear<T> a, ptrdiff_t rows, Row rowOf) {
  return linear<T>(
      /*byRows=*/false,
      [=](const Lane &lane) {
        Temporary<T> m = a.node->tangent(lane);
        return Temporary<T>(Matrix<T>::packed(nullptr, m.columns, m.columns, false),
                            [&](ptrdiff_t i, ptrdiff_t j) { return i == j ? m(rowOf(j), j) : 0; });
      },
      [=](Temporary<T> adjoint, Route route) {
        Temporary<T> spread(Matrix<T>::packed(nullptr, rows, adjoint.columns, false),
                            [](ptrdiff_t, ptrdiff_t) { return 0; });
        for (ptrdiff_t j = 0; j < adjoint.columns; ++j)
          spread(rowOf(j), j) = adjoint(j, j);
        a.node->pull(std::move(spread), route);
      });
}

template <class T> struct Triangle {
  Known<T> matrix;
  bool lower;

  Triangle t() const { return {matrix.t(), !lower}; }
  Triangle h() const { return {matrix.h(), !lower}; }
  void solve(Matrix<T> m) const { solveTriangular(matrix.values, lower, m); }
};

/// K⁻¹ a. The tangent of K⁻ᵀ is -K⁻ᵀ dKᵀ K⁻ᵀ.
template <class T> Linear<T> solve(Triangle<T> k, Linear<T> a) {
  if (k.matrix.conjugated)
    return conj(solve({k.matrix.conj(), k.lower}, conj(a)));
  return inPlace(
      a, [=](Matrix<T> m) { k.solve(m); },
      [=](Matrix<T> m, Route &route) {
        k.t().solve(m);
        route.roundings += m.rows;
        if (!route.second)
          return;
        Temporary<T> bent = multiply<T>(k.matrix.tangents().t(), m, m.byRows());
        bent.forEach([&](ptrdiff_t i, ptrdiff_t j) { bent(i, j) = -bent(i, j); });
        k.t().solve(bent);
        pullSecond(a, std::move(bent), route);
      });
}

/// a K⁻¹
template <class T> Linear<T> solve(Linear<T> a, Triangle<T> k) { return t(solve(k.t(), t(a))); }

/// LAPACK's row interchanges: row i was swapped with row `with[i]`, counted from one.
struct Pivots {
  const int *with;
  ptrdiff_t count;
  bool inverse = false;

  Pivots t() const { return {with, count, !inverse}; }

  template <class T> void operator()(Matrix<T> m) const {
    for (ptrdiff_t j = 0; j < m.columns; ++j)
      for (ptrdiff_t step = 0; step < count; ++step) {
        ptrdiff_t i = inverse ? count - 1 - step : step;
        std::swap(m(i, j), m(with[i] - 1, j));
      }
  }
};

template <class T> Linear<T> operator*(Pivots p, Linear<T> a) {
  return inPlace(a, p, [=](Matrix<T> m, Route) { p.t()(m); });
}

} // namespace ebb::runtime::blas

#endif
