// Fortran's numeric types in C++, by the names that flang's entry points give them.
#ifndef EBB_FORTRAN_STAND_INS_NUMBERS_H
#define EBB_FORTRAN_STAND_INS_NUMBERS_H

#include "fortran/stand_ins/support.h"
#include "runtime/abi/interface.h"

#include <type_traits>

namespace ebb::fortran {

using Integer4 = int32_t;
using Integer8 = int64_t;
using Real4 = float;
using Real8 = double;
using Real10 = long double;
using Complex4 = _Complex float;
using Complex8 = _Complex double;

template <class T>
inline constexpr bool IsComplex = std::is_same_v<T, Complex4> || std::is_same_v<T, Complex8>;

/// The type in which sums of T are formed. Like flang, ebb forms those of single precision in
/// double.
template <class T> using Sum = decltype(T() + Real8());

template <class T> inline constexpr TypeCode CodeOf = TypeCode::Unknown;
template <> inline constexpr TypeCode CodeOf<Real4> = TypeCode::Real4;
template <> inline constexpr TypeCode CodeOf<Real8> = TypeCode::Real8;
template <> inline constexpr TypeCode CodeOf<Real10> = TypeCode::Real10;
template <> inline constexpr TypeCode CodeOf<Complex4> = TypeCode::Complex4;
template <> inline constexpr TypeCode CodeOf<Complex8> = TypeCode::Complex8;

[[noreturn]] inline void refuseKind() {
  __ebb_stop("an array intrinsic has an argument of a kind that ebb cannot "
             "differentiate. Use reals of kind 4, 8 or 10, or complex numbers of kind "
             "4 or 8.");
  __builtin_unreachable();
}

} // namespace ebb::fortran

#endif
