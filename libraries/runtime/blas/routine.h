// What the plugin tells the runtime about a call of BLAS or LAPACK.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_ROUTINE_H
#define EBB_LIBRARIES_RUNTIME_BLAS_ROUTINE_H

namespace ebb::runtime::blas {

enum class Interface : char {
  Fortran,
  CblasVectors, ///< Level 1, which takes no layout.
  Cblas,
  Lapacke,
  LapackeWork
};

struct Routine {
  /// The row of routines.def.
  char index;
  /// Its letter there.
  char type;
  Interface interface;
  /// Its name says that its integers have 64 bits. Those of other names may, too.
  bool wideByName;
};

} // namespace ebb::runtime::blas

/// Whether the integers of the program's BLAS and LAPACK have 64 bits.
extern "C" int __ebb_blas_is_wide();
/// Stops the program if an argument of a stand-in needs more than 32 bits.
extern "C" int __ebb_blas_narrow(long long integer);

#endif
