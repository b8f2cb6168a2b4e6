// The four types of BLAS and LAPACK, for both the rules and the stand-ins. The compiler's own
// complex types mix with integers and reals as those do with each other.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_SCALAR_H
#define EBB_LIBRARIES_RUNTIME_BLAS_SCALAR_H

#include <cmath>
#include <type_traits>

namespace ebb::runtime::blas {

using ComplexFloat = __complex__ float;
using ComplexDouble = __complex__ double;

template <class T> auto realPart(T x) { return __real__ x; }
template <class T> auto imaginaryPart(T x) { return __imag__ x; }

template <class T> using Real = decltype(realPart(T()));
template <class T> inline constexpr bool IsComplex = !std::is_same_v<T, Real<T>>;

template <class T> T conjugate(T x) {
  if constexpr (IsComplex<T>)
    __imag__ x = -__imag__ x;
  return x;
}

template <class T> T conjugateIf(bool condition, T x) { return condition ? conjugate(x) : x; }

/// Zero for a real type.
template <class T> T imaginaryUnit() {
  T unit = 0;
  if constexpr (IsComplex<T>)
    __imag__ unit = 1;
  return unit;
}

/// The measure by which LAPACK chooses pivots.
template <class T> Real<T> sumOfParts(T x) {
  return std::fabs(realPart(x)) + std::fabs(imaginaryPart(x));
}

template <class T> Real<T> squaredModulus(T x) {
  return realPart(x) * realPart(x) + imaginaryPart(x) * imaginaryPart(x);
}

} // namespace ebb::runtime::blas

#endif
