//===- Addresses.h - Where the address of an object goes ------------------===//
//
// LLVM's capture tracking lets an address pass through phis, selects and calls. Whoever moves an
// object, or gives it a scope of its own, must see each access to it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_ADDRESSES_H
#define EBB_CORE_SUPPORT_ADDRESSES_H

#include "llvm/IR/Instructions.h"

namespace ebb {

/// Whether a use is the address of a load or a store.
inline bool isAccess(const llvm::Use &U) {
  return isa<llvm::LoadInst>(U.getUser()) ||
         (isa<llvm::StoreInst>(U.getUser()) &&
          U.getOperandNo() == llvm::StoreInst::getPointerOperandIndex());
}

/// Whether all that may reach a function are its direct calls in this module.
inline bool isOnlyCalled(const llvm::Function &F) {
  return F.hasLocalLinkage() && all_of(F.uses(), [](const llvm::Use &U) {
           const auto *Call = dyn_cast<llvm::CallBase>(U.getUser());
           return Call && Call->isCallee(&U) && Call->getCalledFunction();
         });
}

/// Whether all uses of an address pass a test. A getelementptr stands for its own uses.
inline bool allEndUses(const llvm::Value &Address,
                       llvm::function_ref<bool(const llvm::Use &)> Passes) {
  return all_of(Address.uses(), [&](const llvm::Use &U) {
    return isa<llvm::GetElementPtrInst>(U.getUser()) ? allEndUses(*U.getUser(), Passes) : Passes(U);
  });
}

inline void forEachEndUse(const llvm::Value &Address,
                          llvm::function_ref<void(const llvm::Use &)> Visit) {
  allEndUses(Address, [&](const llvm::Use &U) { return Visit(U), true; });
}

} // namespace ebb

#endif
