//===- Invocation.h - What a compiler's command line asks for -------------===//
//
// The launcher passes the user's arguments on, so it needs to know only which steps they ask for.
// It does not use LLVM's option tables, because loading libLLVM would take longer than everything
// else it does.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_INVOCATION_H
#define EBB_DRIVER_LAUNCHER_INVOCATION_H

#include <stdexcept>
#include <string>
#include <vector>

namespace ebb::launcher {

using Arguments = std::vector<std::string>;

/// A command that ebb will not run. The text gives the cause and the way out.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Language { C, Cxx, Fortran };

struct Compiler {
  Language Lang;
  bool IsMpiWrapper;
};

/// The compiler that a name such as "cc", "g++-12" or "/opt/mpi/bin/mpicc" stands for.
Compiler identifyCompiler(const std::string &Name);

/// "/usr/bin/gcc-12", "x86_64-linux-gnu-gcc" and "mpicc.openmpi" without folder, target, version
/// and flavour.
std::string programName(const std::string &Path);

/// Whether the next word is this option's value, as it is for -o.
bool takesNextArgument(const std::string &Option);

/// The arguments, with the words of each response file in its place.
Arguments expandResponseFiles(const Arguments &Args);

struct Invocation {
  /// Whether any input may include a header or use a module, as LLVM IR and assembly cannot.
  bool ReadsSources = false;
  bool Compiles = false;
  bool Links = false;
  bool MakesSharedLibrary = false;
  bool HasOptimisationLevel = false;
  /// What the inputs' extensions say, where no -x says otherwise. C stands for C++ too.
  bool NamesFortranFile = false, NamesCFile = false;
};

/// Reads the expanded arguments that follow the compiler's name.
Invocation classify(const Arguments &Args);

} // namespace ebb::launcher

#endif
