// How the runtime talks to the user.
#ifndef EBB_RUNTIME_SUPPORT_ERROR_H
#define EBB_RUNTIME_SUPPORT_ERROR_H

namespace ebb::runtime {

/// Prints "ebb: error: " and the message, and ends the process with status 1, upon which mpirun
/// ends the other ranks. The message gives the cause and the way out.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fail(const char *format, ...);

/// Prints "ebb: " and the message.
[[gnu::format(printf, 1, 2)]] void inform(const char *format, ...);

} // namespace ebb::runtime

#endif
