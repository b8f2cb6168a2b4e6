//===- Loader.cpp - The file that compilers and linkers load --------------===//
//
// LLVM's C++ interface changes with each major version. In another LLVM than their own, the passes
// would fail to load with no word of why, or load and crash. So ebb-plugin.so is this loader alone.
// It refers to no symbol of LLVM's, asks the host for its version, and only then loads the passes.
//
//===----------------------------------------------------------------------===//

#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <string>

namespace {

/// Returns an llvm::PassPluginLibraryInfo, whose size depends on the version. So its address is
/// spelled out: in the x86-64 ABI the caller passes it first, and gets it back.
using InfoFunction = void *(void *Info);

[[noreturn]] void refuse(const std::string &Cause) {
  std::fprintf(stderr,
               "ebb: error: this plugin was built for LLVM %d, but %s. Use clang-%d with lld-%d, "
               "as the launcher does and `ebb settings` shows, or build ebb for that LLVM.\n",
               LLVM_VERSION_MAJOR, Cause.c_str(), LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
  std::_Exit(EXIT_FAILURE);
}

/// A host from before LLVM 16 cannot be asked, but lacks symbols that the passes need.
void checkHostVersion() {
  using VersionFunction = void(unsigned *Major, unsigned *Minor, unsigned *Patch);
  auto *GetVersion = reinterpret_cast<VersionFunction *>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  unsigned Major = LLVM_VERSION_MAJOR;
  if (GetVersion)
    GetVersion(&Major, nullptr, nullptr);
  if (Major != LLVM_VERSION_MAJOR)
    refuse("has been loaded into LLVM " + std::to_string(Major));
}

} // namespace

extern "C" void *llvmGetPassPluginInfo(void *Info) {
  checkHostVersion();
  void *Passes = dlopen("$ORIGIN/libebb-passes.so", RTLD_NOW);
  if (!Passes)
    refuse(std::string("its passes do not load into this program (") + dlerror() + ")");
  return reinterpret_cast<InfoFunction *>(dlsym(Passes, "llvmGetPassPluginInfo"))(Info);
}
