//===- StandardLibrary.h - libc and libstdc++ -----------------------------===//

#ifndef EBB_LIBRARIES_STANDARDLIBRARY_H
#define EBB_LIBRARIES_STANDARDLIBRARY_H

#include "core/CallHandler.h"

#include <memory>
#include <string_view>

namespace ebb {

/// The handler for the C and C++ standard libraries, other than the allocator and real libm.
std::unique_ptr<CallHandler> createStandardLibraryHandler();

/// The stand-ins of libraries/stand_ins.
std::string_view standardBitcode();

} // namespace ebb

#endif
