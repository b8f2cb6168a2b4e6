#include "runtime/shadow/faults.h"

#include "runtime/shadow/mirror.h"
#include "runtime/shadow/stack_segments.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <cerrno>
#include <csignal>
#include <mutex>
#include <ucontext.h>

namespace ebb::runtime {
namespace {

constinit std::mutex mutex;
constinit size_t threadsWatching = 0;
constinit thread_local size_t ownWatches = 0;
/// What the program had asked for.
constinit struct sigaction displaced = {};

/// Does what the kernel would have done.
void passOn(int number, siginfo_t *info, void *machine) {
  struct sigaction action = displaced;
  bool sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && sent)
    return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // An instruction that has faulted does so again.
    std::signal(number, SIG_DFL);
    if (sent)
      std::raise(number);
    return;
  }
  if (action.sa_flags & SA_RESETHAND)
    displaced = {};
  if (!(action.sa_flags & SA_NODEFER))
    sigaddset(&action.sa_mask, number);
  pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
  if (action.sa_flags & SA_SIGINFO)
    action.sa_sigaction(number, info, machine);
  else
    action.sa_handler(number);
}

/// A fault in the mirror comes from generated code or from a loop over numbers, which hold none of
/// the C library's locks. So its repair may allocate, unlike other handlers.
void onFault(int number, siginfo_t *info, void *machine) {
  const int error = errno;
  Commitment cannotUnwind;
  const auto address = reinterpret_cast<intptr_t>(info->si_addr);
  const bool byAccess = info->si_code == SEGV_MAPERR || info->si_code == SEGV_ACCERR;
  if (byAccess && context().request)
    failIfStackOverflowed(address, static_cast<ucontext_t *>(machine)->uc_mcontext.gregs[REG_RSP]);
  const bool repaired = byAccess && repairMirror(address, info->si_code == SEGV_MAPERR);
  errno = error;
  if (!repaired)
    passOn(number, info, machine);
}

} // namespace

FaultWatch::FaultWatch() {
  if (ownWatches++ > 0)
    return;
  std::lock_guard lock(mutex);
  if (threadsWatching++ > 0)
    return;
  struct sigaction action = {}, found;
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(SIGSEGV, &action, &found);
  // Another library's runtime may have displaced this handler, and put it back since.
  if (found.sa_sigaction != onFault)
    displaced = found;
}

FaultWatch::~FaultWatch() {
  if (--ownWatches > 0)
    return;
  std::lock_guard lock(mutex);
  if (--threadsWatching > 0)
    return;
  struct sigaction found;
  sigaction(SIGSEGV, &displaced, &found);
  if (found.sa_sigaction != onFault) // It has been replaced meanwhile.
    sigaction(SIGSEGV, &found, nullptr);
}

} // namespace ebb::runtime
