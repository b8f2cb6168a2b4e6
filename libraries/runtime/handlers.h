// The runtime's side of <ebb/handler.h>.
#ifndef EBB_LIBRARIES_RUNTIME_HANDLERS_H
#define EBB_LIBRARIES_RUNTIME_HANDLERS_H

namespace ebb::runtime {

/// Stops the program unless this thread runs a request, and runs it alone.
void requireSerialRequest(const char *function);

/// Stops a request that must not talk to other ranks, if a library might.
void requireLeaveToTalk();

} // namespace ebb::runtime

/// Comes before each call of a library's function, which `call` names with its place. It is null
/// for the calls that a handler makes.
extern "C" void __ebb_guard_library_call(const char *call, int repeatable);

#endif
