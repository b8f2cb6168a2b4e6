// The stand-ins count in 32 bits, whatever the program's BLAS does.
#ifndef EBB_LIBRARIES_STAND_INS_BLAS_INTEGER_H
#define EBB_LIBRARIES_STAND_INS_BLAS_INTEGER_H

#include "libraries/runtime/blas/routine.h"

#include <cstdint>
#include <cstring>

/// Reads an integer that is passed by address. Stops the program if it does not fit.
static inline int integer(const int *given) {
  if (!__ebb_blas_is_wide())
    return *given;
  int64_t wide;
  std::memcpy(&wide, given, sizeof wide);
  return __ebb_blas_narrow(wide);
}

#endif
