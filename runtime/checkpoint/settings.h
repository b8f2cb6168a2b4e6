// What the environment says about marked loops. It is read anew for each request.
#ifndef EBB_RUNTIME_CHECKPOINT_SETTINGS_H
#define EBB_RUNTIME_CHECKPOINT_SETTINGS_H

#include <cstddef>
#include <optional>
#include <string>

namespace ebb::runtime {

struct Settings {
  /// EBB_CHECKPOINT_BUDGET: every checkpoint marker acts as ebb_checkpoint_within of this.
  std::optional<size_t> budget;
  /// EBB_CHECKPOINT_DIR: where snapshots beyond a budget go. Empty for nowhere.
  std::string directory;
  /// EBB_PROGRESS. If it is not set, progress is shown on a terminal.
  std::optional<bool> progress;

  static Settings fromEnvironment();
};

/// "1.5 MiB", rounded up.
std::string describeBytes(size_t bytes);

} // namespace ebb::runtime

#endif
