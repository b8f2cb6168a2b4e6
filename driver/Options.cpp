//===- Options.cpp - The settings of a build ------------------------------===//

#include "driver/Options.h"

#include "core/support/Diagnostics.h"
#include "runtime/abi/settings.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

#include <cstdlib>

using namespace llvm;

namespace ebb {

static void noteBuiltWith(Module &M, abi::SettingSet Changed) {
  auto *Bits = IntegerType::get(M.getContext(), 8 * sizeof Changed);
  auto *Note = cast<GlobalVariable>(M.getOrInsertGlobal("__ebb_built_with", Bits));
  Note->setInitializer(ConstantInt::get(Bits, Changed));
  Note->setConstant(true);
  // Only the runtime refers to it, and the optimiser keeps a weak definition that has no uses.
  Note->setLinkage(GlobalValue::WeakAnyLinkage);
}

std::optional<Options> readOptions(Module &M) {
  abi::Settings Given;
  abi::SettingSet Changed = 0;
  for (const abi::Setting &Row : abi::AllSettings) {
    if (Row.stage != abi::Stage::Build)
      continue;
    if (std::optional<std::string> Mistake = Row.read(std::getenv(Row.name), Given)) {
      reportError(M.getContext(), *Mistake);
      return std::nullopt;
    }
    if (!Row.isDefaultIn(Given))
      Changed |= abi::setOf(Row);
  }
  if (Changed)
    noteBuiltWith(M, Changed);
  return Options{.Analyses = Given.analyses,
                 .PrintPlans = Given.printPlans,
                 .FindNaN = Given.findNaN,
                 .Explain = Given.explain};
}

} // namespace ebb
