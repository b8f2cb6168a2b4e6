// What the rules of eigenproblems and singular values share. Each kind of problem has a general
// rule, and a routine only says where its results go. What the program has not asked for, and the
// derivative needs, is computed on the side (decompositions.h).
//
// A complex vector is only determined up to its phase. LAPACK makes one of its entries real, and so
// the tangent keeps the phase of that entry.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_SPECTRAL_H
#define EBB_LIBRARIES_RUNTIME_BLAS_SPECTRAL_H

#include "libraries/runtime/blas/decompositions.h"
#include "libraries/runtime/blas/rules.h"

namespace ebb::runtime::blas {

/// Takes the last arguments. Those of a routine that divides and conquers come with their
/// lengths.
template <class T>
void workspaces(Call<T> &c, bool divides, ptrdiff_t reals, std::optional<ptrdiff_t> length = {}) {
  c.workspace(length);
  if (IsComplex<T>)
    c.realWorkspace(divides ? std::nullopt : std::optional(reals));
  if (divides)
    c.integerWorkspace();
  c.status();
}

/// The weights 1 / (w_j - w_i), and zero on the diagonal.
template <class T> auto inverseGaps(Known<T> w) {
  return [=](ptrdiff_t i, ptrdiff_t j) { return i == j ? Dual<T>{} : (w(j) - w(i)).inverse(); };
}

/// The diagonal matrix of i times the change of phase that dv gives to one entry in each column.
template <class T, class Row> Linear<T> phaseChanges(Known<T> v, Linear<T> dv, Row rowOf) {
  return imaginaryParts(
      weighted(onDiagonal(dv, v.values.rows, rowOf), [=](ptrdiff_t i, ptrdiff_t j) {
        return i != j || v(rowOf(j), j).value == 0 ? Dual<T>{} : v(rowOf(j), j).inverse();
      }));
}

template <class T>
void assignTo(Matrix<T> to, std::type_identity_t<Matrix<T>> from, bool conjugated = false) {
  to.forEach([&](ptrdiff_t i, ptrdiff_t j) { to(i, j) = conjugateIf(conjugated, from(i, j)); });
}

} // namespace ebb::runtime::blas

#endif
