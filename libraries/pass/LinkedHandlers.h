//===- LinkedHandlers.h - The handlers that come with the program ---------===//

#ifndef EBB_LIBRARIES_PASS_LINKEDHANDLERS_H
#define EBB_LIBRARIES_PASS_LINKEDHANDLERS_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

/// Follows what the program's files declare with <ebb/handler.h>.
std::unique_ptr<CallHandler> createLinkedHandlers();

/// Once all is differentiated, lets those declarations go, with the code that only they use.
void releaseLinkedHandlers(llvm::Module &M);

} // namespace ebb

#endif
