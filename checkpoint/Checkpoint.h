//===- Checkpoint.h - Marked loops ----------------------------------------===//

#ifndef EBB_CHECKPOINT_CHECKPOINT_H
#define EBB_CHECKPOINT_CHECKPOINT_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createCheckpointHandler();

} // namespace ebb

#endif
