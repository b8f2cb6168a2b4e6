// Tells the user how far a marked loop has got, and at last what it took. Unasked, it speaks only
// on a terminal, and only of a loop that is slow.
#ifndef EBB_CHECKPOINT_RUNTIME_PROGRESS_H
#define EBB_CHECKPOINT_RUNTIME_PROGRESS_H

#include <chrono>
#include <optional>
#include <string>

namespace ebb::runtime {

class Progress {
public:
  using Clock = std::chrono::steady_clock;

  /// `asked` is Settings::progress, or false for a loop or a rank that must keep quiet.
  explicit Progress(std::optional<bool> asked);

  void beginPhase(const char *name);
  /// Counts one run of a step, and returns whether it is time to show.
  bool tick() { return ++done, enabled && Clock::now() >= due; }
  /// The runs that are left of the phase, if that is known.
  void show(std::optional<double> left);
  void endPhase();
  void summarize(const std::string &summary) const;

  /// "reverse sweep: 25% done, 1:30 left".
  static std::string describe(const char *phase, double done, std::optional<double> left,
                              double seconds);

private:
  bool terminal, enabled, talking, lineOpen = false;
  const char *phase = nullptr;
  double done = 0;
  Clock::time_point start, due;
};

} // namespace ebb::runtime

#endif
