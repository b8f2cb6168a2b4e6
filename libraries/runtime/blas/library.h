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

#define EBB_LIBRARY_ROUTINE(name, real, complex)                                                   \
  extern "C" [[gnu::weak]] AnyRoutine s##real##_, d##real##_, c##complex##_, z##complex##_;        \
  template <class T> LibraryRoutine name() {                                                       \
    constexpr bool Single = sizeof(Real<T>) == sizeof(float);                                      \
    return {IsComplex<T> ? (Single ? c##complex##_ : z##complex##_)                                \
                         : (Single ? s##real##_ : d##real##_)};                                    \
  }

EBB_LIBRARY_ROUTINE(gemmOf, gemm, gemm)
EBB_LIBRARY_ROUTINE(trsmOf, trsm, trsm)
EBB_LIBRARY_ROUTINE(gesvOf, gesv, gesv)
EBB_LIBRARY_ROUTINE(heevOf, syev, heev)
EBB_LIBRARY_ROUTINE(geevOf, geev, geev)
EBB_LIBRARY_ROUTINE(gesvdOf, gesvd, gesvd)

#undef EBB_LIBRARY_ROUTINE

} // namespace ebb::runtime::blas

#endif
