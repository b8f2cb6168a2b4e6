//===- Frees.cpp - Freeing what a recording still needs -------------------===//
//
// A recording replays in the program's own memory (runtime/replay/pinned_memory.h). So in a program
// that may have such a recording, whatever frees memory asks the runtime first. This is the one
// change that ebb makes to the user's functions. It comes after the optimiser, which it would
// hinder.
//
// Code that was compiled without ebb calls `free` and `realloc` by name, so an executable defines
// those too. The definitions are weak, and yield to an allocator that is linked into it.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Checkpoint.h"

#include "checkpoint/pass/Rewrites.h"

using namespace llvm;

namespace ebb {

static void guard(Module &M, StringRef Symbol, StringRef Guarded) {
  if (Function *Original = M.getFunction(Symbol); Original && Original->isDeclaration())
    Original->replaceAllUsesWith(
        M.getOrInsertFunction(Guarded, Original->getFunctionType()).getCallee());
}

static void interpose(Module &M, StringRef Symbol, FunctionType *Signature) {
  auto *F = dyn_cast<Function>(M.getOrInsertFunction(Symbol, Signature).getCallee());
  if (!F || !F->isDeclaration() || F->getFunctionType() != Signature)
    return;
  F->setLinkage(GlobalValue::WeakAnyLinkage);
  F->setAttributes({});
  F->setSubprogram(nullptr);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
  CallInst *Call = B.CreateCall(M.getOrInsertFunction(("__ebb_foreign_" + Symbol).str(), Signature),
                                SmallVector<Value *>(make_pointer_range(F->args())));
  Call->setTailCall();
  Call->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Call);
}

bool guardFrees(Module &M) {
  auto Uses = [&](StringRef Name) { return M.getFunction(Name) != nullptr; };
  // The marked loop may be in a plugin.
  if (!Uses("ebb_record") ||
      (!Uses(checkpoint::RunLoop) && !Uses("ebb_push_forward") && !Uses("__ebb_host")))
    return false;
#define EBB_HEAP_FUNCTION(Symbol, Name, Frees, Result, Parameters)                                 \
  if (Frees)                                                                                       \
    guard(M, #Symbol, "__ebb_guarded_" #Name);
#include "runtime/replay/heap.def"
  guard(M, "munmap", "__ebb_guarded_munmap");
  if (M.getPIELevel() != PIELevel::Default || M.getPICLevel() == PICLevel::NotPIC) {
    interpose(M, "free", functionTypeFor(M.getContext(), static_cast<void (*)(void *)>(nullptr)));
    interpose(M, "realloc",
              functionTypeFor(M.getContext(), static_cast<void *(*)(void *, size_t)>(nullptr)));
  }
  return true;
}

} // namespace ebb
