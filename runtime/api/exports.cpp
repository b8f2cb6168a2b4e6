// The boundary to a host such as Python, which no exception may cross and no error may end.
#include "ebb/export.h"
#include "runtime/api/errors.h"
#include "runtime/replay/replay.h"
#include "runtime/support/headroom.h"
#include "runtime/support/per_thread.h"
#include "runtime/support/scoped_value.h"

#include <chrono>
#include <cstdarg>
#include <exception>

using namespace ebb::runtime;

static const char *reportException(const char *what) {
  struct Message : std::string {};
  return perThread<Message>().assign("ebb: the function has thrown: ").append(what).c_str();
}

/// The host's own collector rests during a request, so the kernel would in the end kill the
/// process.
static void checkMemoryOfHost() {
  using namespace std::chrono;
  static constinit thread_local steady_clock::time_point lastLook;
  if (steady_clock::now() - lastLook < 20ms)
    return;
  lastLook = steady_clock::now();
  if (memoryHeadroom() == 0)
    fail("memory has run out. Keep fewer arrays alive at once, and build no strings in a long "
         "loop, since those stay until the request ends.");
}

const char *__ebb_serve_host(ebb_host_call *serve, int kind, void *context, const ebb_var *vars,
                             int count) try {
  if (kind == EBB_HOST_VALUE)
    return serve(kind, context, vars, count), nullptr;
  ScopedValue returning(errorsReturn, true);
  serve(kind, context, vars, count);
  return ebb_last_error();
} catch (const std::exception &error) {
  return reportException(error.what());
} catch (...) {
  return reportException("something that is no std::exception");
}

void *__ebb_call_host(size_t serve, int count, ...) {
  constexpr int MostWords = 64;
  if (count > MostWords)
    fail("a call has more than %d arguments whose types are not known. Pass fewer.", MostWords);
  uintptr_t words[MostWords];
  va_list arguments;
  va_start(arguments, count);
  for (int i = 0; i < count; ++i)
    words[i] = va_arg(arguments, uintptr_t);
  va_end(arguments);
  return logged([&] {
    checkMemoryOfHost();
    void *result;
    if (!reinterpret_cast<int (*)(const uintptr_t *, int, void **)>(serve)(words, count, &result))
      fail("the host has thrown an exception.");
    return result;
  });
}
