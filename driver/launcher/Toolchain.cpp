//===- Toolchain.cpp - Where the parts of ebb and of LLVM are -------------===//

#include "driver/launcher/Toolchain.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace fs = std::filesystem;

namespace ebb::launcher {

Toolchain findToolchain() {
  fs::path LibDir = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "ebb";
  Toolchain Tools{EBB_LLVM_BIN_DIR, LibDir / "include", LibDir / "ebb-plugin.so", {}};
  if (!fs::exists(Tools.Plugin))
    throw UsageError("cannot find " + Tools.Plugin +
                     "; keep the launcher in the bin/ beside ebb's lib/ and include/, and make a "
                     "symbolic link to it if you want it elsewhere");
  for (const fs::path &File : fs::directory_iterator(LibDir))
    if (File.filename().string().starts_with("libebb") && File.extension() == ".a")
      Tools.RuntimeArchives.push_back(File);
  std::ranges::sort(Tools.RuntimeArchives);

  Tools.ZeroLocalsPlugin = LibDir / "ebb-zero-locals.so";
  for (const char *Name : {"libFortranRuntime.a", "libFortranDecimal.a"})
    if (fs::path Archive = fs::path(EBB_LLVM_BIN_DIR).parent_path() / "lib" / Name;
        fs::exists(Archive))
      Tools.FlangRuntime.push_back(Archive);

  Tools.CacheKeyFiles = LibDir / "libebb-passes.so";
  if (const char *Others = std::getenv("CCACHE_EXTRAFILES"); Others && *Others)
    Tools.CacheKeyFiles += std::string(":") + Others;
  return Tools;
}

} // namespace ebb::launcher
