#include "checkpoint/runtime/progress.h"

#include "runtime/support/error.h"

#include <cmath>
#include <cstdio>
#include <unistd.h>

namespace ebb::runtime {

using namespace std::chrono_literals;

Progress::Progress(std::optional<bool> asked)
    : terminal(asked != false && isatty(STDERR_FILENO)), enabled(asked.value_or(terminal)),
      talking(asked == true) {}

void Progress::beginPhase(const char *name) {
  phase = name;
  done = 0;
  start = Clock::now();
  due = start + (talking ? 1s : 3s);
}

std::string Progress::describe(const char *phase, double done, std::optional<double> left,
                               double seconds) {
  char text[128];
  if (!left) {
    std::snprintf(text, sizeof text, "%s: %.0f steps done", phase, done);
    return text;
  }
  long wait = std::lround(seconds * *left / done);
  std::snprintf(text, sizeof text, "%s: %.0f%% done, %ld:%02ld left", phase,
                std::floor(100 * done / (done + *left)), wait / 60, wait % 60);
  return text;
}

void Progress::show(std::optional<double> left) {
  Clock::time_point now = Clock::now();
  std::string line =
      describe(phase, done, left, std::chrono::duration<double>(now - start).count());
  // A terminal gets one line that is rewritten. A log gets fewer and fewer.
  if (terminal)
    std::fprintf(stderr, "ebb: %s\033[K\r", line.c_str());
  else
    inform("%s", line.c_str());
  due = now + (terminal ? 250ms : 1s + (now - start) / 4);
  talking = true;
  lineOpen = terminal;
}

void Progress::endPhase() {
  if (lineOpen)
    std::fputs("\033[K", stderr);
  lineOpen = false;
}

void Progress::summarize(const std::string &summary) const {
  if (talking)
    inform("%s", summary.c_str());
}

} // namespace ebb::runtime
