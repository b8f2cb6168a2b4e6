// Where the stacks of the threads lie. Frames that are made within a request are *transient*, and
// no part of the state that a replay restores: those that are live at a marked loop keep their
// objects on the heap, and the others die within a step.
#ifndef EBB_RUNTIME_SUPPORT_STACKS_H
#define EBB_RUNTIME_SUPPORT_STACKS_H

#include "runtime/support/mappings.h"

#include <cstddef>
#include <optional>
#include <type_traits>

namespace ebb::runtime {

/// The stack that this thread was given when it began.
Range findThreadStack();

/// Bracket the life of a further stack for deep recursions. All of it is transient.
void addStackSegment(Range segment);
void removeStackSegment(Range segment);

/// This thread's frames below `top` belong to a request. Null when it leaves the request.
void setTransientStack(const void *top);

/// The transient part of the stack, of whichever thread, that holds an address.
std::optional<Range> transientStackAt(intptr_t address);

/// How far this thread's stack pointer is above an address of its stack. Zero if it is not.
size_t stackHeightAbove(intptr_t address);

/// Calls a function with all its frames below an address, if that is on this thread's stack. The
/// call reads nothing from the frames above, which may be overwritten meanwhile.
template <class Result, class... Parameters>
Result callBelow(intptr_t address, Result (*function)(Parameters...),
                 std::type_identity_t<Parameters>... arguments) {
  static_assert((std::is_scalar_v<Parameters> && ...));
  [[maybe_unused]] void *volatile gap = __builtin_alloca(stackHeightAbove(address));
  Result (*volatile notInlined)(Parameters...) = function;
  return notInlined(arguments...);
}

} // namespace ebb::runtime

#endif
