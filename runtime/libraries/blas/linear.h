// Matrices that are linear in the derivatives of a routine's operands. A rule writes its tangent as
// such an expression, and the reverse sweep transposes it node by node. Nodes are immutable and are
// never destroyed. They live on the tape, or for the length of the call.
#ifndef EBB_RUNTIME_LIBRARIES_BLAS_LINEAR_H
#define EBB_RUNTIME_LIBRARIES_BLAS_LINEAR_H

#include "runtime/libraries/blas/operand.h"

namespace ebb::runtime::blas {

/// Memory for nodes and for the values that they keep.
void *allocateForCall(size_t bytes);

template <class T> class Node {
public:
  virtual Temporary<T> tangent() const = 0;
  /// Adds to the adjoints of the operands, given this node's.
  virtual void pull(Temporary<T> adjoint) const = 0;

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
    Temporary<T> tangent() const override { return forward(); }
    void pull(Temporary<T> adjoint) const override { reverse(std::move(adjoint)); }
    Tangent forward;
    Pull reverse;
  };
  return {new (allocateForCall(sizeof(Closures))) Closures(byRows, tangent, pull)};
}

/// Makes a node of a function that changes a matrix in place, and of its transpose.
template <class T, class Apply, class Transpose>
Linear<T> inPlace(Linear<T> a, Apply apply, Transpose transpose) {
  return linear<T>(
      a.node->byRows,
      [=] {
        Temporary<T> result = a.node->tangent();
        apply(result);
        return result;
      },
      [=](Temporary<T> adjoint) {
        transpose(adjoint);
        a.node->pull(std::move(adjoint));
      });
}

/// The derivative of an operand.
template <class T> Linear<T> d(Operand<T> a) {
  return linear<T>(
      a.stored.byRows(),
      [=] {
        Temporary<T> result(a.stored.rows, a.stored.columns, a.stored.byRows());
        a.derivatives().expandInto(result, 0);
        return result;
      },
      [=](Temporary<T> adjoint) {
        const Matrix<T> &m = a.stored;
        if (a.symmetric || adjoint.byRows() != m.byRows())
          adjoint = Temporary<T>(m, [&](ptrdiff_t i, ptrdiff_t j) {
            return adjoint(i, j) + (a.symmetric && i != j ? adjoint(j, i) : 0);
          });
        a.forEachRun([&](ptrdiff_t i, ptrdiff_t j, ptrdiff_t count) {
          addAdjoints(planeOf(sizeof(T)), &m(i, j), &adjoint(i, j), count * sizeof(T));
        });
      });
}

template <class T> Linear<T> operator+(Linear<T> a, Linear<T> b) {
  return linear<T>(
      a.node->byRows,
      [=] {
        Temporary<T> sum = a.node->tangent(), other = b.node->tangent();
        sum.forEach([to = Matrix<T>(sum), from = Matrix<T>(other)](ptrdiff_t i, ptrdiff_t j) {
          to(i, j) += from(i, j);
        });
        return sum;
      },
      [=](Temporary<T> adjoint) {
        a.node->pull(Temporary<T>::copyOf(adjoint));
        b.node->pull(std::move(adjoint));
      });
}

/// Entry by entry, times `weight(i, j)`. Zero on either side annihilates.
template <class T, class Weight> Linear<T> weighted(Linear<T> a, Weight weight) {
  auto apply = [=](Matrix<T> m) {
    m.forEach([&](ptrdiff_t i, ptrdiff_t j) {
      T factor = m(i, j) == 0 ? 0 : weight(i, j);
      m(i, j) = factor == 0 ? 0 : factor * m(i, j);
    });
  };
  return inPlace(a, apply, apply);
}

template <class T> Linear<T> operator*(T factor, Linear<T> a) {
  return factor == 1 ? a : weighted(a, [=](ptrdiff_t, ptrdiff_t) { return factor; });
}

template <class T> Linear<T> operator-(Linear<T> a, Linear<T> b) { return a + T(-1) * b; }

/// Weights the entries below, on and above the diagonal.
template <class T> Linear<T> banded(Linear<T> a, double below, double on, double above) {
  return weighted(a, [=](ptrdiff_t i, ptrdiff_t j) {
    return T(i > j ? below : i == j ? on : above);
  });
}

template <class T> Linear<T> t(Linear<T> a) {
  return linear<T>(
      !a.node->byRows, [=] { return a.node->tangent().transposed(); },
      [=](Temporary<T> adjoint) { a.node->pull(std::move(adjoint).transposed()); });
}

template <class T> Linear<T> operator*(Matrix<T> k, Linear<T> a) {
  return linear<T>(
      a.node->byRows, [=] { return multiply<T>(k, a.node->tangent(), a.node->byRows); },
      [=](Temporary<T> adjoint) { a.node->pull(multiply<T>(k.t(), adjoint, a.node->byRows)); });
}

template <class T> Linear<T> operator*(Linear<T> a, Matrix<T> k) { return t(k.t() * t(a)); }

/// A scalar times a matrix.
template <class T> Linear<T> spread(Linear<T> scalar, Matrix<T> k) {
  return linear<T>(
      k.byRows(),
      [=] {
        T factor = *scalar.node->tangent().data;
        return Temporary<T>(
            k, [=](ptrdiff_t i, ptrdiff_t j) { return factor == 0 ? 0 : factor * k(i, j); });
      },
      [=](Temporary<T> adjoint) {
        T sum = 0;
        k.forEach([&](ptrdiff_t i, ptrdiff_t j) {
          sum += adjoint(i, j) * (adjoint(i, j) == 0 ? 0 : k(i, j));
        });
        scalar.node->pull({Matrix<T>{&sum, 1, 1, 1, 1}, [=](ptrdiff_t, ptrdiff_t) { return sum; }});
      });
}

/// The diagonal of a square matrix, as a column.
template <class T> Linear<T> diagonal(Linear<T> a) {
  return linear<T>(
      /*byRows=*/false,
      [=] {
        Temporary<T> m = a.node->tangent();
        return Temporary<T>::copyOf({m.data, m.rows, 1, m.rowStep + m.columnStep, 0});
      },
      [=](Temporary<T> adjoint) {
        Matrix<T> square = Matrix<T>::packed(nullptr, adjoint.rows, adjoint.rows, false);
        a.node->pull(
            {square, [&](ptrdiff_t i, ptrdiff_t j) { return i == j ? adjoint(i, 0) : 0; }});
      });
}

template <class T> struct Triangle {
  Matrix<T> matrix;
  bool lower;
  Triangle t() const { return {matrix.t(), !lower}; }
};

/// k⁻¹ a
template <class T> Linear<T> solve(Triangle<T> k, Linear<T> a) {
  return inPlace(
      a, [=](Matrix<T> m) { solveTriangular(k.matrix, k.lower, m); },
      [=](Matrix<T> m) { solveTriangular(k.matrix.t(), !k.lower, m); });
}

/// a k⁻¹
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

template <class T> Linear<T> operator*(Pivots p, Linear<T> a) { return inPlace(a, p, p.t()); }

} // namespace ebb::runtime::blas

#endif
