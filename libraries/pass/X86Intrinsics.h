//===- X86Intrinsics.h - SSE, AVX and AVX-512 -----------------------------===//

#ifndef EBB_LIBRARIES_X86INTRINSICS_H
#define EBB_LIBRARIES_X86INTRINSICS_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createX86Handler();

} // namespace ebb

#endif
