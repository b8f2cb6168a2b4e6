//===- Options.h - The settings of a build --------------------------------===//

#ifndef EBB_DRIVER_OPTIONS_H
#define EBB_DRIVER_OPTIONS_H

#include "core/program/Program.h"

namespace ebb {

/// Reads the build's rows of runtime/abi/settings.def from the environment, and notes in the module
/// which differ from their defaults. Reports an error and returns nothing if a value is bad.
std::optional<Options> readOptions(llvm::Module &M);

} // namespace ebb

#endif
