//===- Heap.h - The allocation functions of C and C++ ---------------------===//

#ifndef EBB_LIBRARIES_HEAP_H
#define EBB_LIBRARIES_HEAP_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createHeapHandler();

} // namespace ebb

#endif
