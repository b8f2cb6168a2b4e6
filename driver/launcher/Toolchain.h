//===- Toolchain.h - Where the parts of ebb and of LLVM are ---------------===//
//
// The launcher finds the rest of ebb relative to its own file, so a build or install tree can be
// moved. LLVM stays where it was when ebb was built.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_TOOLCHAIN_H
#define EBB_DRIVER_LAUNCHER_TOOLCHAIN_H

#include "driver/launcher/Invocation.h"

namespace ebb::launcher {

struct Toolchain {
  std::string LLVMBinDir;
  /// Holds ebb's headers and Fortran modules, and nothing else that shares their prefix.
  std::string IncludeDir;
  std::string Plugin;
  Arguments RuntimeArchives;
  /// The ccache that goes before the compiler, if any, and the files that it must hash.
  std::string Cache = {}, CacheKeyFiles = {};
  /// What stands in for parts of gfortran. The archives are none where flang is not installed.
  std::string ZeroLocalsPlugin = {};
  Arguments FlangRuntime = {};
};

Toolchain findToolchain();

} // namespace ebb::launcher

#endif
