//===- Sanitizers.h - Code that a sanitizer has instrumented --------------===//

#ifndef EBB_LIBRARIES_SANITIZERS_H
#define EBB_LIBRARIES_SANITIZERS_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createSanitizerHandler();

} // namespace ebb

#endif
