//===- Checkpoint.h - Marked loops ----------------------------------------===//

#ifndef EBB_CHECKPOINT_PASS_CHECKPOINT_H
#define EBB_CHECKPOINT_PASS_CHECKPOINT_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createCheckpointHandler();

/// At the end of the link: keeps the program from freeing what a recording needs. Returns whether
/// it changed the module.
bool guardFrees(llvm::Module &M);

} // namespace ebb

#endif
