//===- Heap.cpp - The allocation functions of C and C++ -------------------===//
//
// Each is swapped for its twin in runtime/replay/heap.h. An allocator that the program defines
// itself is differentiated like its other code. The forms of new and delete that it leaves to the
// library call the ones that it defines, as the standard says, so their blocks take the same way.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "core/program/Calls.h"
#include "runtime/replay/heap.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {
namespace {

/// Points a call of the library's new or delete at the program's own, if it would end up there. Of
/// the arguments, only the first and the alignment are passed on.
bool forwardToReplacement(CallBase &Call) {
  constexpr StringLiteral Alignment = "St11align_val_t";
  StringRef Name = Call.getCalledFunction()->getName();
  bool Deletes = Name.starts_with("_Zd"), Aligned = Name.contains(Alignment);
  StringRef Own = Name.take_front(Deletes ? 6 : 5), Single = Deletes ? "_ZdlPv" : "_Znwm";
  for (StringRef Stem : {Own, Single}) {
    Function *Target = Call.getModule()->getFunction((Stem + (Aligned ? Alignment : "")).str());
    if (!Target || Target->isDeclaration())
      continue;
    SmallVector<Value *, 2> Arguments = {Call.getArgOperand(0)};
    if (Aligned)
      Arguments.push_back(Call.getArgOperand(Name[Own.size()] == 'm' ? 2 : 1));
    replaceCall(Call, Target, Arguments);
    return true;
  }
  return false;
}

/// Whether a function, or the one that it is the clone of, replaces a global operator new.
bool isGlobalAllocator(const Function &F) {
  StringRef Name = F.getName().split('.').first;
  if (F.isDeclaration() || !(Name.consume_front("_Znwm") || Name.consume_front("_Znam")))
    return false;
  Name.consume_front("St11align_val_t");
  return Name.empty() || Name == "RKSt9nothrow_t";
}

/// Whether an allocator hands out memory that it had before, or remembers what it hands out.
bool keepsBlocks(const Function &Allocator) {
  return any_of(instructions(Allocator), [](const Instruction &I) {
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      return Store->getValueOperand()->getType()->isPointerTy() &&
             isa<GlobalVariable>(getUnderlyingObject(Store->getPointerOperand()));
    SmallVector<const Value *> Sources;
    if (isa<ReturnInst>(I))
      getUnderlyingObjects(I.getOperand(0), Sources);
    return any_of(Sources, [](const Value *Source) {
      const auto *Load = dyn_cast<LoadInst>(Source);
      return isa<GlobalVariable>(Source) ||
             (Load && !isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand())));
    });
  });
}

bool guardArena(Function &Clone) {
  constexpr StringLiteral Guarded = "ebb-arena";
  if (!isGlobalAllocator(Clone) || Clone.hasFnAttribute(Guarded) || !keepsBlocks(Clone))
    return false;
  Clone.addFnAttr(Guarded);
  IRBuilder<> B(&*Clone.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  EBB_EMIT(B, __ebb_enter_arena);
  return true;
}

class HeapHandler final : public CallHandler {
public:
  HeapHandler() {
    // Stand-ins and other handlers may call the twins by name.
#define EBB_HEAP_FUNCTION(Symbol, Name, HasReverse, Result, Parameters)                            \
  Rules[#Symbol] = Rules["__ebb_" #Name] = CallRule::swapFor("__ebb_" #Name, HasReverse);
#include "runtime/replay/heap.def"
    Rules["__ebb_enter_arena"] = CallRule::passive();
  }

  bool protect(Module &M) override {
    bool Changed = false;
    for (Function &F : make_filter_range(M, isGlobalAllocator)) {
      F.removeFnAttr(Attribute::AlwaysInline);
      F.addFnAttr(Attribute::NoInline);
      Changed = true;
    }
    return Changed;
  }

  bool prepare(Function &Clone, Mode) override {
    bool Changed = guardArena(Clone);
    for (CallBase *Call : callsIn(Clone))
      if (rule(*Call) && Call->getCalledFunction()->getName().starts_with("_Z"))
        Changed |= forwardToReplacement(*Call);
    return Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || !Callee->isDeclaration())
      return std::nullopt;
    auto Found = Rules.find(Callee->getName());
    return Found == Rules.end() ? std::nullopt : std::optional(Found->second);
  }

private:
  StringMap<CallRule> Rules;
};

} // namespace

std::unique_ptr<CallHandler> createHeapHandler() { return std::make_unique<HeapHandler>(); }

} // namespace ebb
