//===- Progress.cpp - What a long link is doing ---------------------------===//

#include "driver/backend/Progress.h"

#include "llvm/Support/Process.h"

#include <cstdio>

using namespace std::chrono_literals;
using llvm::sys::Process;

namespace ebb {

Progress::Progress(const char *Phase, size_t Steps) {
  if (Process::StandardErrIsDisplayed() && Process::GetEnv("TERM") != "dumb")
    Writer = std::thread(&Progress::show, this, Phase, Steps);
}

Progress::~Progress() {
  Ended.set_value();
  if (Writer.joinable())
    Writer.join();
}

void Progress::show(const char *Phase, size_t Steps) {
  using Clock = std::chrono::steady_clock;
  static const Clock::time_point LinkBegan = Clock::now();
  bool Written = false;
  for (std::future<void> End = Ended.get_future();
       End.wait_for(250ms) == std::future_status::timeout;) {
    long Seconds = (Clock::now() - LinkBegan) / 1s;
    if (Seconds < 2)
      continue;
    std::string Count =
        ", " + std::to_string(Done) + " of " + std::to_string(Steps) + " partitions";
    // The cursor goes back to the margin, so that a message takes the line's place.
    std::fprintf(stderr, "ebb: %s%s, %ld s\033[K\r", Phase, Steps ? Count.c_str() : "", Seconds);
    Written = true;
  }
  if (Written)
    std::fputs("\033[K", stderr);
}

} // namespace ebb
