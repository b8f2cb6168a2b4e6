#include "runtime/support/error.h"

#include "runtime/abi/interface.h"

#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <unistd.h>

namespace ebb::runtime {

/// One write for the whole line, so that the messages of several ranks do not mingle.
static void print(const char *prefix, const char *format, va_list arguments) {
  char text[4096];
  std::vsnprintf(text, sizeof text, format, arguments);
  std::fprintf(stderr, "%s%s\n", prefix, text);
}

void fail(const char *format, ...) {
  static std::mutex firstThread;
  firstThread.lock();
  va_list arguments;
  va_start(arguments, format);
  print("ebb: error: ", format, arguments);
  va_end(arguments);
  std::fflush(nullptr);
  // Exit handlers could wait for threads or ranks that will never come.
  _exit(1);
}

void inform(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print("ebb: ", format, arguments);
  va_end(arguments);
}

} // namespace ebb::runtime

void __ebb_stop(const char *message) { ebb::runtime::fail("%s", message); }
