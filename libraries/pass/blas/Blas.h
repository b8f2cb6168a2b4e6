//===- Blas.h - BLAS, LAPACK and FFTW -------------------------------------===//

#ifndef EBB_LIBRARIES_BLAS_BLAS_H
#define EBB_LIBRARIES_BLAS_BLAS_H

#include "core/CallHandler.h"

#include <memory>
#include <string_view>

namespace ebb {

std::unique_ptr<CallHandler> createBlasHandler();
std::unique_ptr<CallHandler> createFftwHandler();

/// The stand-ins of compact.cpp and stand_ins.cpp.
std::string_view blasBitcode();

} // namespace ebb

#endif
