//===- Linker.cpp - The lld that has loaded the plugin --------------------===//

#include "driver/backend/Linker.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/LTO/Config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

#include <dlfcn.h>

using namespace llvm;

// lld exports these for its plugins, and installs no header. In other hosts they are null, and so
// they are in lld 22, where they take further arguments.
namespace lld::elf {
class InputFile;
[[gnu::weak]] InputFile *createObjFile(MemoryBufferRef Object, StringRef Archive, bool Lazy);
[[gnu::weak]] void parseFile(InputFile *File);
} // namespace lld::elf

namespace ebb {

template <class Function> static std::string fileThatHolds(Function *Code) {
  Dl_info Found = {};
  dladdr(reinterpret_cast<void *>(Code), &Found);
  return Found.dli_fname;
}

static std::string passesFile() { return fileThatHolds(&passesFile); }

/// The options that reach LLVM, or nothing if there is one that configure() would not follow.
static std::optional<std::string> readBackendOptions() {
  auto Line = MemoryBuffer::getFileAsStream("/proc/self/cmdline");
  if (!Line)
    return std::nullopt;
  SmallVector<const char *> Words;
  for (StringRef Word : split((*Line)->getBuffer(), '\0'))
    Words.push_back(Word.data());
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  if (!cl::ExpandResponseFiles(Saver, cl::TokenizeGNUCommandLine, Words))
    return std::nullopt;

  Regex ForBackend("^--?(plugin-opt|lto-|mllvm|save-temps|opt-remarks|load-pass-plugin)");
  Regex Followed("^--?(plugin-opt=(O|mcpu=|jobs=|-)|lto-O|mllvm|load-pass-plugin=.*ebb-plugin)");
  std::string Options;
  bool IsValue = false;
  for (StringRef Word : Words) {
    if (ForBackend.match(Word) && !Followed.match(Word))
      return std::nullopt;
    if (IsValue || Followed.match(Word))
      Options += Word.str() + '\0';
    IsValue = Word.ends_with("-mllvm");
  }
  return Options;
}

std::optional<Linker> Linker::findHost(unsigned Level) {
  if (!&lld::elf::createObjFile || !&lld::elf::parseFile)
    return std::nullopt;
  if (std::optional<std::string> Options = readBackendOptions())
    return Linker(Level, *Options);
  return std::nullopt;
}

void Linker::configure(lto::Config &Backend) const {
  Backend.Options = codegen::InitTargetOptionsFromCodeGenFlags(Triple());
  Backend.Options.FunctionSections = Backend.Options.DataSections = true;
  Backend.Options.EmitAddrsig = true;
  Backend.CPU = codegen::getCPUStr();
  Backend.MAttrs = codegen::getMAttrs();
  Backend.CodeModel = codegen::getExplicitCodeModel();
  Backend.RelocModel = codegen::getExplicitRelocModel().value_or(Reloc::PIC_);
  Backend.OptLevel = Level;
  Backend.CGOptLevel = Level == 3 ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::Default;
  Backend.PTO.LoopVectorization = Backend.PTO.SLPVectorization = Level > 1;
  Backend.PassPlugins = {passesFile()};
}

std::string Linker::describeBackend() const {
  std::string Text;
  raw_string_ostream Out(Text);
  Out << LLVM_VERSION_STRING << '\0' << Level << '\0' << codegen::getCPUStr() << '\0' << Options;
  for (const std::string &File : {passesFile(), fileThatHolds(&codegen::getCPUStr)}) {
    sys::fs::file_status Status;
    sys::fs::status(File, Status);
    Out << File << '\0' << Status.getSize() << '\0'
        << Status.getLastModificationTime().time_since_epoch().count() << '\0';
  }
  return Text;
}

void Linker::addObject(std::unique_ptr<MemoryBuffer> Object) const {
  // The linker reads it until it exits.
  lld::elf::parseFile(lld::elf::createObjFile(*Object.release(), "", /*Lazy=*/false));
}

} // namespace ebb
