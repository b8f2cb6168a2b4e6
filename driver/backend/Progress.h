//===- Progress.h - What a long link is doing -----------------------------===//
//
// Once a link has taken a few seconds, one line on the terminal names its phase. The line is gone
// when the phase ends. Nothing is written unless the standard error is a terminal.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_BACKEND_PROGRESS_H
#define EBB_DRIVER_BACKEND_PROGRESS_H

#include <atomic>
#include <future>
#include <thread>

namespace ebb {

/// Shows a phase for as long as it lives.
class Progress {
public:
  explicit Progress(const char *Phase, size_t Steps = 0);
  Progress(const Progress &) = delete;
  ~Progress();

  /// Any thread may call this.
  void advance() { ++Done; }

private:
  void show(const char *Phase, size_t Steps);

  std::atomic<size_t> Done = 0;
  std::promise<void> Ended;
  std::thread Writer;
};

} // namespace ebb

#endif
