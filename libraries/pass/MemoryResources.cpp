//===- MemoryResources.cpp - Source for the resources of std::pmr ---------===//

#include "libraries/pass/MemoryResources.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace ebb {

bool defineMemoryResources(Module &M) {
  if (none_of(M.global_values(), [](const GlobalValue &Global) {
        StringRef Name = Global.getName();
        return Global.isDeclarationForLinker() &&
               (Name.starts_with("_ZNSt3pmr") || Name.starts_with("_ZTVNSt3pmr"));
      }))
    return false;
  std::unique_ptr<Module> Source =
      cantFail(parseBitcodeFile(MemoryBufferRef(memoryResourcesBitcode(), "pmr"), M.getContext()));
  // All files share one copy, which takes the place of the library's for other libraries too. If
  // the library's wins, as it may in a plugin, no part of this one must have been inlined.
  for (GlobalObject &Global : Source->global_objects())
    if (!Global.isDeclaration() && Global.hasExternalLinkage()) {
      Global.setLinkage(GlobalValue::WeakODRLinkage);
      if (auto *F = dyn_cast<Function>(&Global))
        F->addFnAttr(Attribute::NoInline);
    }
  Source->eraseNamedMetadata(Source->getOrInsertModuleFlagsMetadata());
  Source->setTargetTriple(M.getTargetTriple());
  return !Linker::linkModules(M, std::move(Source));
}

} // namespace ebb
