// What the environment says about how requests run. docs/guide/settings.md lists the variables.
#ifndef EBB_RUNTIME_SETTINGS_H
#define EBB_RUNTIME_SETTINGS_H

#include <cstddef>
#include <optional>
#include <string>

namespace ebb::runtime {

struct Settings {
  /// EBB_CHECKPOINT_BUDGET: every checkpoint marker acts as ebb_checkpoint_within of this.
  std::optional<size_t> budget;
  /// EBB_CHECKPOINT_DIR: where snapshots beyond a budget go. Empty for nowhere.
  std::string directory;
  /// EBB_MPI_COUPLED: the job may run programs built without ebb. By default the launcher tells.
  std::optional<bool> coupled;
  /// EBB_PROGRESS. If it is not set, progress is shown on a terminal.
  std::optional<bool> progress;
  /// EBB_REPRODUCIBLE: threads add their adjoints in a fixed order.
  std::optional<bool> reproducible;
  /// EBB_TAPE_LIMIT: the most that one tape holds. If it is not set, a tape grows while there is
  /// memory.
  std::optional<size_t> tapeLimit;

  /// Stops the program at a bad value, and at a name that is almost one of ebb's.
  static Settings fromEnvironment();
};

/// "1.5 MiB", rounded up.
std::string describeBytes(size_t bytes);

} // namespace ebb::runtime

#endif
