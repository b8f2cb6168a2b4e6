//===- StandardLibrary.cpp - libc and libstdc++ ---------------------------===//
//
// A function that moves reals, allocates, or rewires the program's data has a stand-in. The others
// have a row in StandardFunctions.cpp. A program's own definition of any of them wins.
//
//===----------------------------------------------------------------------===//

#include "libraries/StandardLibrary.h"

#include "libraries/StandIns.h"
#include "libraries/StandardFunctions.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ebb {
namespace {

/// The destructors, with source, of all that the program throws.
SmallVector<Callback, 0> exceptionDestructors(const Module &M) {
  constexpr unsigned DestructorArgument = 2;
  SmallVector<Callback, 0> Destructors;
  for (StringRef Name : {"__cxa_throw", "__cxa_init_primary_exception"}) {
    const Function *Thrower = M.getFunction(Name);
    if (!Thrower)
      continue;
    for (const User *U : Thrower->users()) {
      const auto *Call = dyn_cast<CallBase>(U);
      if (!Call || calleeOf(*Call) != Thrower)
        continue;
      auto *F = dyn_cast<Function>(
          Call->getArgOperand(DestructorArgument)->stripPointerCastsAndAliases());
      if (F && !F->isDeclaration() &&
          none_of(Destructors, [&](const Callback &Known) { return Known.Target == F; }))
        Destructors.push_back({F, F->getFunctionType()});
    }
  }
  return Destructors;
}

class StandardLibrary final : public CallHandler {
public:
  bool protect(Module &M) override {
    bool Changed = false;
    for (Function &F : M) {
      if (!F.hasAvailableExternallyLinkage() || F.hasFnAttribute(Attribute::AlwaysInline) ||
          !isStreamFunction(F.getName()))
        continue;
      F.deleteBody();
      Changed = true;
    }
    return Changed;
  }

  bool prepare(Function &Model, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Model))
      if (const Treatment *How = treatmentOf(*Call))
        Changed |= spellOut(*Call, How->Around, Direction);
    return Changed;
  }

  Function *standIn(Function &Declaration) override { return Sources.standInFor(Declaration); }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const Function *Callee = calleeOf(Call);
    const Treatment *How = treatmentOf(Call);
    if (!How)
      return Callee ? ruleForEffect(Callee->getName()) : std::nullopt;
    std::optional<CallRule> Rule = How->Rule;
    if (Callee->getName() == "__ebb_destroy_dead_exception")
      Rule->Callbacks = exceptionDestructors(*Callee->getParent());
    return Rule;
  }

private:
  const Treatment *treatmentOf(const CallBase &Call) const {
    const Function *Callee = calleeOf(Call);
    if (!Callee || !Callee->isDeclaration() || Callee->isIntrinsic())
      return nullptr;
    auto [Entry, IsNew] = Known.try_emplace(Callee->getName());
    if (IsNew)
      Entry->second = findStandardFunction(Callee->getName());
    return Entry->second;
  }

  StandIns Sources{standardBitcode(), "std"};
  mutable StringMap<const Treatment *> Known;
};

} // namespace

std::unique_ptr<CallHandler> createStandardLibraryHandler() {
  return std::make_unique<StandardLibrary>();
}

} // namespace ebb
