//===- Handlers.h - The handlers for libraries ----------------------------===//

#ifndef EBB_LIBRARIES_PASS_HANDLERS_H
#define EBB_LIBRARIES_PASS_HANDLERS_H

#include "core/CallHandler.h"

#include <memory>
#include <string_view>

namespace ebb {

std::unique_ptr<CallHandler> createSanitizerHandler();
/// For code that is compiled with -frounding-math or -ffp-model=strict.
std::unique_ptr<CallHandler> createStrictFloatHandler();
std::unique_ptr<CallHandler> createHeapHandler();
/// For the C and C++ standard libraries, other than the allocator and real libm.
std::unique_ptr<CallHandler> createStandardLibraryHandler();
std::unique_ptr<CallHandler> createX86Handler();
std::unique_ptr<CallHandler> createBlasHandler();
std::unique_ptr<CallHandler> createFftwHandler();
std::unique_ptr<CallHandler> createKokkosHandler();

/// The stand-ins of libraries/stand_ins, of its folder blas, and for Kokkos.
std::string_view standardBitcode();
std::string_view blasBitcode();
std::string_view kokkosBitcode();

/// Part of the handler for x86. Replaces a call of inline assembly by generic IR, if it is of a
/// known form. Returns whether it did.
bool maybeRewriteAssembly(llvm::CallBase &Call);

} // namespace ebb

#endif
