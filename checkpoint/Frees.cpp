//===- Frees.cpp - Freeing what a recording still needs -------------------===//
//
// A recording replays in the program's own memory (runtime/checkpoint/lien.h). So in a program
// that may have such a recording, whatever frees memory asks the runtime first. This is the one
// change that ebb makes to the user's functions. It comes after the optimiser, which it would
// hinder.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/Checkpoint.h"

#include "checkpoint/Rewrites.h"

using namespace llvm;

namespace ebb {

static void guard(Module &M, StringRef Symbol, StringRef Guarded) {
  if (Function *Original = M.getFunction(Symbol); Original && Original->isDeclaration())
    Original->replaceAllUsesWith(
        M.getOrInsertFunction(Guarded, Original->getFunctionType()).getCallee());
}

bool guardFrees(Module &M) {
  auto Uses = [&](StringRef Name) { return M.getFunction(Name) != nullptr; };
  if (!Uses("ebb_record") ||
      (!Uses(checkpoint::routines::run_loop.Name) && !Uses("ebb_push_forward")))
    return false;
#define EBB_HEAP_FUNCTION(Symbol, Name, Frees, Result, Parameters)                                 \
  if (Frees)                                                                                       \
    guard(M, #Symbol, "__ebb_guarded_" #Name);
#include "runtime/heap.def"
  guard(M, "munmap", "__ebb_guarded_munmap");
  return true;
}

} // namespace ebb
