// The runtime's side of <ebb/handler.h>.
#ifndef EBB_LIBRARIES_RUNTIME_HANDLERS_H
#define EBB_LIBRARIES_RUNTIME_HANDLERS_H

namespace ebb::runtime {

/// Stops the program unless this thread runs a request, and runs it alone.
void requireSerialRequest(const char *function);

/// Stops a request that must not talk to other ranks, if a library might.
void requireLeaveToTalk();

} // namespace ebb::runtime

/// Comes before each call that a handler passes on to its library, in the function that is named.
extern "C" void __ebb_forbid_replay(const char *caller);

#endif
