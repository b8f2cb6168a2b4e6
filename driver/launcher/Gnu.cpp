//===- Gnu.cpp - Command lines that were written for GCC ------------------===//

#include "driver/launcher/Gnu.h"

#include <algorithm>
#include <string_view>

namespace ebb::launcher {
namespace {

bool isNeedlessInFlang(const std::string &Option) {
  // clang-format off
  static constexpr std::string_view Prefixes[] = {
      // flang accepts as much without being asked.
      "-ffree-line-length-", "-fallow-argument-mismatch", "-fallow-invalid-boz", "-fno-range-check",
      "-std=", "-fpreprocessed",
      // It does so anyway.
      "-frecursive", "-fno-math-errno", "-fno-trapping-math", "-fno-second-underscore", "-m64",
      "-fno-strict-aliasing",
      // Leave to optimise, which it need not take.
      "-funroll-loops", "-funroll-all-loops", "-ftree-vectorize", "-finline-functions",
      "-fno-protect-parens", "-fcx-limited-range", "-ffinite-math-only",
      "-funsafe-math-optimizations", "-ffunction-sections", "-fdata-sections",
      "-fno-fat-lto-objects",
      // How the compiler works and reports.
      "-pipe", "-fbacktrace", "-fdiagnostics-color", "-fmax-errors="};
  // clang-format on
  return std::ranges::any_of(Prefixes, [&](std::string_view P) { return Option.starts_with(P); });
}

bool isGnuOpenMP(const std::string &Arg) { return Arg == "-lgomp" || Arg.ends_with("/libgomp.so"); }

} // namespace

Arguments translateFromGnu(Arguments Args, Language Lang) {
  if (Lang == Language::Fortran)
    std::erase_if(Args, isNeedlessInFlang);
  // LLVM's code needs libomp, which serves gcc's objects too. Two runtimes would have two teams.
  std::ranges::replace_if(Args, isGnuOpenMP, "-fopenmp");
  return Args;
}

} // namespace ebb::launcher
