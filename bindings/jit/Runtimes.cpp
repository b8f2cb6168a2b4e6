//===- Runtimes.cpp - The runtimes of MPI, OpenMP and BLAS for a JIT ------===//

#include "bindings/jit/Runtimes.h"

#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;

namespace ebb {

static std::string pathOfRuntime(StringRef Feature) {
  Dl_info Own;
  dladdr(reinterpret_cast<void *>(pathOfRuntime), &Own);
  return (sys::path::parent_path(Own.dli_fname) + "/libebb-jit-" + Feature + ".so").str();
}

static bool defines(StringRef Path, StringRef Name) {
  auto File = expectedToOptional(object::ObjectFile::createObjectFile(Path));
  return File &&
         any_of(cast<object::ELFObjectFileBase>(File->getBinary())->getDynamicSymbolIterators(),
                [&](const object::ELFSymbolRef &Symbol) {
                  return Symbol.getSize() && expectedToOptional(Symbol.getName()) == Name;
                });
}

static Error loadRuntimeWith(StringRef Name) {
  for (StringRef Feature : {"omp", "mpi", "blas"}) {
    const std::string Path = pathOfRuntime(Feature);
    if (!defines(Path, Name))
      continue;
    if (std::string Why; sys::DynamicLibrary::LoadLibraryPermanently(Path.c_str(), &Why))
      return createStringError("ebb: " + Twine(Why) + ". Install that library.");
    return Error::success();
  }
  return createStringError("ebb: no runtime for a JIT has " + Name +
                           ". Build this code with the launcher.");
}

Error loadRuntimes(const Module &M) {
  for (const Function &F : M)
    if (F.isDeclaration() && !F.use_empty() && F.getName().starts_with("__ebb_") &&
        !dlsym(RTLD_DEFAULT, F.getName().str().c_str()))
      if (Error Fault = loadRuntimeWith(F.getName()))
        return Fault;
  return Error::success();
}

} // namespace ebb
