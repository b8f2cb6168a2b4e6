#include "runtime/support/error.h"

#include "runtime/abi/interface.h"

#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <thread>
#include <unistd.h>
#include <utility>

namespace ebb::runtime {
namespace {

constexpr size_t LongestMessage = 4096;

/// One write for the whole message, so that those of several ranks do not mingle.
[[noreturn]] void exitWith(const char *message, const char *since = nullptr) {
  static std::mutex firstThread;
  firstThread.lock();
  if (since)
    std::fprintf(stderr, "ebb: error: %s\nebb: note: this error cannot be returned, since %s.\n",
                 message, since);
  else
    std::fprintf(stderr, "ebb: error: %s\n", message);
  std::fflush(nullptr);
  // Exit handlers could wait for threads or ranks that will never come.
  _exit(1);
}

/// The program's handler, which is displaced only while an attempt is failing.
constinit std::atomic<std::terminate_handler> programsHandler;

} // namespace

void fail(const char *format, ...) {
  char message[LongestMessage];
  va_list arguments;
  va_start(arguments, format);
  size_t length = std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (__ebb_thread.place && length < sizeof message)
    std::snprintf(message + length, sizeof message - length, " The call stands %s.",
                  __ebb_thread.place);
  if (Attempt *attempt = Attempt::current())
    attempt->fail(message);
  exitWith(message);
}

void inform(const char *format, ...) {
  char message[LongestMessage];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  std::fprintf(stderr, "ebb: %s\n", message);
}

Attempt::Share::Share(Attempt *attempt)
    : outer(std::exchange(own, attempt)), outerCommitments(commitments) {
  setRunning(true);
}

/// What a thread has committed to within a share binds the share around it too.
Attempt::Share::~Share() {
  setRunning(false);
  own = outer;
  unwinding = false;
  if (!outer)
    commitments = outerCommitments;
}

void Attempt::setRunning(bool now) {
  if (own && std::exchange(running, now) != now)
    own->threadsRunning += now ? 1 : -1;
}

void Attempt::awaitOtherThreads() {
  using namespace std::chrono;
  setRunning(false);
  if (auto *wake = own->wakeAll.load())
    wake();
  for (const auto start = steady_clock::now(); own->threadsRunning > 0;) {
    if (steady_clock::now() - start > 1min)
      own->endProcess("other threads of the request do not stop");
    std::this_thread::sleep_for(100us);
  }
}

Attempt::~Attempt() {
  if (failed && std::get_terminate() == onTerminate)
    std::set_terminate(programsHandler);
}

void Attempt::fail(const char *message) {
  if (std::lock_guard lock(mutex); !failed) {
    cause = message;
    if (std::terminate_handler found = std::set_terminate(onTerminate); found != onTerminate)
      programsHandler = found;
    failed = true;
  }
  abandon();
}

void Attempt::abandon() const {
  if (commitments > 0)
    endProcess("the function has begun something that ebb cannot undo");
  unwinding = true;
  throw Failure();
}

void Attempt::endProcess(const char *since) const { exitWith(cause.c_str(), since); }

void Attempt::onTerminate() {
  if (unwinding)
    own->endProcess("it arose in code that must not throw");
  programsHandler.load()();
  std::abort();
}

} // namespace ebb::runtime

void __ebb_stop(const char *message) { ebb::runtime::fail("%s", message); }
