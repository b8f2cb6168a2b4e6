// The routines that the derivatives call in the program's own library. Each is null if that lacks
// it. Integers are passed in 64 bits, of which a library with narrow ones takes the low half.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_LIBRARY_H
#define EBB_LIBRARIES_RUNTIME_BLAS_LIBRARY_H

#include "libraries/runtime/blas/scalar.h"

#include <cstddef>

namespace ebb::runtime::blas {

using AnyRoutine = void();

/// A routine of Fortran, which takes addresses, and then the length of each of its options.
struct LibraryRoutine {
  AnyRoutine *entry;

  explicit operator bool() const { return entry; }

  template <class... Arguments> void operator()(Arguments *...arguments) const {
    constexpr size_t One = 1;
    using Entry = void(Arguments * ..., size_t, size_t, size_t, size_t);
    reinterpret_cast<Entry *>(entry)(arguments..., One, One, One, One);
  }
};

/// A library that has both names may have nothing behind the plain one, as Julia's has not.
#define EBB_SPELLINGS(name) (name##_64_ ? name##_64_ : name##_)
#define EBB_LIBRARY_ROUTINE(name, real, complex)                                                   \
  extern "C" [[gnu::weak]] AnyRoutine s##real##_, d##real##_, c##complex##_, z##complex##_;        \
  extern "C" [[gnu::weak]] AnyRoutine s##real##_64_, d##real##_64_, c##complex##_64_,              \
      z##complex##_64_;                                                                            \
  template <class T> LibraryRoutine name() {                                                       \
    constexpr bool Single = sizeof(Real<T>) == sizeof(float);                                      \
    if (IsComplex<T>)                                                                              \
      return {Single ? EBB_SPELLINGS(c##complex) : EBB_SPELLINGS(z##complex)};                     \
    return {Single ? EBB_SPELLINGS(s##real) : EBB_SPELLINGS(d##real)};                             \
  }

EBB_LIBRARY_ROUTINE(gemmOf, gemm, gemm)
EBB_LIBRARY_ROUTINE(trsmOf, trsm, trsm)
EBB_LIBRARY_ROUTINE(gesvOf, gesv, gesv)
EBB_LIBRARY_ROUTINE(heevOf, syev, heev)
EBB_LIBRARY_ROUTINE(geevOf, geev, geev)
EBB_LIBRARY_ROUTINE(gesvdOf, gesvd, gesvd)

#undef EBB_LIBRARY_ROUTINE
#undef EBB_SPELLINGS

} // namespace ebb::runtime::blas

#endif
