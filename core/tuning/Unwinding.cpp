//===- Unwinding.cpp - Letting a failed request leave generated code ------===//

#include "core/tuning/Unwinding.h"

#include "core/support/Runtime.h"
#include "core/tuning/Tuning.h"
#include "runtime/support/unwinding.h"

using namespace llvm;

namespace ebb {

static void reportGuards(Module &M, StringRef Name, FunctionCallee Twin) {
  if (Function *Guard = M.getFunction(Name))
    Guard->replaceUsesWithIf(Twin.getCallee(), [](Use &U) {
      auto *Call = dyn_cast<CallBase>(U.getUser());
      return Call && isGenerated(*Call->getFunction());
    });
}

PreservedAnalyses PrepareUnwindingPass::run(Module &M, ModuleAnalysisManager &) {
  if (none_of(M, isGenerated))
    return PreservedAnalyses::all();
  auto *Personality = cast<Constant>(EBB_DECLARE(M, __ebb_personality).getCallee());
  for (Function &F : M) {
    if (!F.isDeclaration() && !F.hasUWTable())
      F.setUWTableKind(UWTableKind::Default);
    if (!F.isDeclaration() && isGenerated(F))
      F.setPersonalityFn(Personality);
  }
  reportGuards(M, "__cxa_guard_acquire", EBB_DECLARE(M, __ebb_cxa_guard_acquire));
  reportGuards(M, "__cxa_guard_release", EBB_DECLARE(M, __ebb_cxa_guard_release));
  reportGuards(M, "__cxa_guard_abort", EBB_DECLARE(M, __ebb_cxa_guard_abort));
  return PreservedAnalyses::none();
}

} // namespace ebb
