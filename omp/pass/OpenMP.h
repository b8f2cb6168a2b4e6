//===- OpenMP.h - The handlers for OpenMP and other threading -------------===//
//
// The engine differentiates each thread's code as if it ran alone, and makes concurrent updates of
// an adjoint safe. This handler hands every point at which threads meet to omp/runtime, which
// mirrors their order in the reverse sweep.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_OMP_PASS_OPENMP_H
#define EBB_OMP_PASS_OPENMP_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createOpenMPHandler();
/// For POSIX threads, and those of C++ and C11.
std::unique_ptr<CallHandler> createThreadsHandler();

/// The stand-ins of omp/stand_ins.
std::string_view threadsBitcode();

} // namespace ebb

#endif
