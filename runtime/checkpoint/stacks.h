// Stack frames that are made within a request are no state of a marked loop: those that are live at
// the loop keep their objects on the heap (objects.cpp), and the others die within a step.
#ifndef EBB_RUNTIME_CHECKPOINT_STACKS_H
#define EBB_RUNTIME_CHECKPOINT_STACKS_H

#include "runtime/mappings.h"

#include <optional>

namespace ebb::runtime {

/// This thread's frames below `top` belong to a request. Null when it leaves the request.
void setTransientStack(const void *top);

/// The transient part of the stack, of whichever thread, that holds an address.
std::optional<Range> transientStackAt(intptr_t address);

} // namespace ebb::runtime

#endif
