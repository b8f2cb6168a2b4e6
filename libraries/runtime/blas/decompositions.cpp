#include "libraries/runtime/blas/decompositions.h"

#include "libraries/runtime/blas/library.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ebb::runtime::blas {
namespace {

template <class T> Temporary<T> byColumns(Matrix<T> a) {
  Temporary<T> copy(a.rows, a.columns, /*byRows=*/false);
  a.forEach([&](ptrdiff_t i, ptrdiff_t j) { copy(i, j) = a(i, j); });
  return copy;
}

/// Ample for the blocked algorithms of all routines here.
template <class T> struct Workspace {
  explicit Workspace(Matrix<T> a) : size(72 * (a.rows + a.columns)), work(size), reals(size) {}

  int64_t size;
  std::vector<T> work;
  std::vector<Real<T>> reals;
};

/// Calls a routine with its status as the last argument.
template <class... Arguments>
void run(const char *name, LibraryRoutine routine, Arguments *...arguments) {
  int64_t status = 0;
  if (routine)
    routine(arguments..., &status);
  if (!routine || status)
    fail("the derivative of a routine of LAPACK needs %s, which %s.", name,
         routine ? "has failed. Look for a matrix that is singular or not finite"
                 : "the program is not linked with. Link with a shared library of all of LAPACK");
}

} // namespace

template <class T> void Decompositions<T>::invert(Matrix<T> a, Matrix<T> inverse) {
  const int64_t n = a.rows;
  std::vector<int64_t> pivots(n);
  inverse.forEach([&](ptrdiff_t i, ptrdiff_t j) { inverse(i, j) = i == j; });
  if (n)
    run("gesv", gesvOf<T>(), &n, &n, byColumns(a).data, &n, pivots.data(), inverse.data, &n);
}

template <class T>
void Decompositions<T>::findEigenvectors(Matrix<T> a, Matrix<T> values, Matrix<T> vectors) {
  const int64_t n = a.rows;
  if (!n)
    return;
  Workspace<T> room(a);
  std::vector<Real<T>> w(n);
  a.forEach([&](ptrdiff_t i, ptrdiff_t j) { vectors(i, j) = a(i, j); });
  auto solve = [&](auto *...reals) {
    run("syev or heev", heevOf<T>(), "V", "L", &n, vectors.data, &n, w.data(), room.work.data(),
        &room.size, reals...);
  };
  IsComplex<T> ? solve(room.reals.data()) : solve();
  std::ranges::copy(w, values.data);
}

template <class T>
void Decompositions<T>::findRightEigenvectors(Matrix<T> a, Matrix<T> values, Matrix<T> vectors) {
  const int64_t n = a.rows;
  Workspace<T> room(a);
  if (n)
    run("the complex geev", geevOf<T>(), "N", "V", &n, byColumns(a).data, &n, values.data,
        vectors.data, &n, vectors.data, &n, room.work.data(), &room.size, room.reals.data());
}

template <class T>
void Decompositions<T>::findSingularVectors(Matrix<T> a, Matrix<T> u, Matrix<T> values,
                                            Matrix<T> v) {
  const int64_t m = a.rows, n = a.columns, k = std::min(m, n);
  if (!k)
    return;
  Workspace<T> room(a);
  std::vector<Real<T>> s(k);
  Temporary<T> vh(k, n, /*byRows=*/false);
  auto solve = [&](auto *...reals) {
    run("gesvd", gesvdOf<T>(), "S", "S", &m, &n, byColumns(a).data, &m, s.data(), u.data, &m,
        vh.data, &k, room.work.data(), &room.size, reals...);
  };
  IsComplex<T> ? solve(room.reals.data()) : solve();
  std::ranges::copy(s, values.data);
  v.forEach([&](ptrdiff_t i, ptrdiff_t j) { v(i, j) = conjugate(vh(j, i)); });
}

template struct Decompositions<float>;
template struct Decompositions<double>;
template struct Decompositions<ComplexFloat>;
template struct Decompositions<ComplexDouble>;

} // namespace ebb::runtime::blas
