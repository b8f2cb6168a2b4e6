// What the files of rules share.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_RULES_H
#define EBB_LIBRARIES_RUNTIME_BLAS_RULES_H

#include "libraries/runtime/blas/call.h"

#include <string_view>

namespace ebb::runtime::blas {

/// Whether a routine of routines.def has a name whose rule computes in T.
template <class T> constexpr bool computesIn(std::string_view types) {
  return types.find(IsComplex<T> ? 'z' : 'd') != types.npos;
}

/// Run the rule of a row, if that is one of EBB_SPECTRAL or of EBB_HERMITIAN.
template <class T> void applySpectralRule(Call<T> &call, int row);
template <class T> void applyHermitianRule(Call<T> &call, int row);

/// A = L Lᴴ in the lower triangle. dL = L Φ(L⁻¹ dA L⁻ᴴ), where Φ keeps that triangle and halves its
/// diagonal.
template <class T> Triangle<T> factorCholesky(Call<T> &c, Operand<T> a) {
  Triangle<T> l{c.after(a.triangle(true)), true};
  Linear<T> f = solve(solve(l, d(a.symmetricFrom(true))), l.h());
  c.assign(a.triangle(true), l.matrix * banded(f, 1, 0.5, 0), c.Undefined);
  return l;
}

} // namespace ebb::runtime::blas

#endif
