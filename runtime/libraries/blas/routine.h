// What the plugin tells the runtime about a call of BLAS or LAPACK.
#ifndef EBB_RUNTIME_LIBRARIES_BLAS_ROUTINE_H
#define EBB_RUNTIME_LIBRARIES_BLAS_ROUTINE_H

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
  char realSize;
  Interface interface;
};

} // namespace ebb::runtime::blas

#endif
