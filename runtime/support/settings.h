// What the environment says about how requests run. runtime/abi/settings.def lists the variables.
#ifndef EBB_RUNTIME_SUPPORT_SETTINGS_H
#define EBB_RUNTIME_SUPPORT_SETTINGS_H

#include "runtime/abi/settings.h"

namespace ebb::runtime {

struct Settings : abi::Settings {
  /// Stops the program at a bad value, and at a name that is almost one of ebb's.
  static Settings fromEnvironment();
};

/// Checks the environment as the program starts, so that a mistake does not wait for the request
/// that it matters to. Tells the user of each setting of a build that this program was not built
/// with.
void checkSettings();

/// "1.5 MiB", rounded up.
std::string describeBytes(size_t bytes);

} // namespace ebb::runtime

#endif
