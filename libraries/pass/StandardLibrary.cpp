//===- StandardLibrary.cpp - libc and libstdc++ ---------------------------===//
//
// A function that moves reals, allocates, or rewires the program's data has a stand-in. The others
// have a row in StandardFunctions.cpp. A program's own definition of any of them wins.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "libraries/pass/MemoryResources.h"
#include "libraries/pass/NameTable.h"
#include "libraries/pass/Paths.h"
#include "libraries/pass/StandIns.h"
#include "libraries/pass/StandardFunctions.h"
#include "libraries/pass/Summaries.h"
#include "libraries/pass/Transfers.h"
#include "libraries/runtime/standard.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ebb {
namespace {

/// The destructors, with source, of all that the program throws.
SmallVector<Callback, 0> exceptionDestructors(const Module &M) {
  constexpr unsigned DestructorArgument = 2;
  SmallVector<Callback, 0> Destructors;
  for (StringRef Name : {"__cxa_throw", "__cxa_init_primary_exception"})
    for (const CallBase *Call : callsOf(M, Name)) {
      auto *F = dyn_cast<Function>(
          Call->getArgOperand(DestructorArgument)->stripPointerCastsAndAliases());
      if (F && !F->isDeclaration() &&
          none_of(Destructors, [&](const Callback &Known) { return Known.Target == F; }))
        Destructors.push_back({F, F->getFunctionType()});
    }
  return Destructors;
}

/// Leaves the streams' functions to the library, even where its headers have their source.
bool hideStreams(Module &M) {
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

/// The runtime must know these streams' memory, even if they are opened before a request.
bool watchMemoryStreams(Module &M) {
  bool Changed = false;
  for (StringRef Name : {"fmemopen", "open_memstream"})
    if (Function *F = M.getFunction(Name); F && F->isDeclaration()) {
      F->setName("__ebb_" + Name);
      Changed = true;
    }
  return Changed;
}

/// A virtual call finds a function only if the program takes its address, and the library's own
/// tables are out of sight. So this takes the addresses of those that a file may call: `what` if it
/// catches exceptions by type, `underflow` if it reads a stream's buffer in place, and the deleting
/// destructor of each kind of stream that it makes.
bool exposeVirtualFunctions(Module &M) {
  auto *Pointer = PointerType::getUnqual(M.getContext());
  SetVector<Constant *> Addresses;
  auto Take = [&](const Twine &Name, Type *Result) {
    Addresses.insert(
        cast<Constant>(M.getOrInsertFunction(Name.str(), Result, Pointer).getCallee()));
  };
  for (const Function *F : to_vector(make_pointer_range(M))) {
    StringRef Name = F->getName();
    if (F->getIntrinsicID() == Intrinsic::eh_typeid_for)
      for (StringRef Class : {"9exception", "11logic_error", "13runtime_error", "9bad_alloc",
                              "8bad_cast", "17bad_function_call", "20bad_array_new_length"})
        Take("_ZNKSt" + Class + "4whatEv", Pointer);
    else if (F->isDeclaration() && Name.starts_with("_ZNSt10filesystem"))
      Take("_ZNKSt10filesystem7__cxx1116filesystem_error4whatEv", Pointer);
    else if (Name == "_ZNKSt15basic_streambufIcSt11char_traitsIcEE4gptrEv")
      for (StringRef Class : {"St13basic_filebufIcSt11char_traitsIcEE",
                              "St7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE"})
        Take("_ZN" + Class + "9underflowEv", Type::getInt32Ty(M.getContext()));
    else if (F->isDeclaration() && Name.contains("EC1E") && Name.contains("streamIc") &&
             isStreamFunction(Name))
      Take(Name.split("EC1E").first + "ED0Ev", Type::getVoidTy(M.getContext()));
  }
  if (Addresses.empty())
    return false;
  Constant *Table = ConstantStruct::getAnon(Addresses.getArrayRef());
  appendToCompilerUsed(M, new GlobalVariable(M, Table->getType(), /*isConstant=*/true,
                                             GlobalValue::PrivateLinkage, Table, "ebb.virtuals"));
  return true;
}

/// Every jump stops the program, so a setjmp returns only once.
bool maybeDropSetjmp(CallBase &Call) {
  if (!is_contained({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"}, declaredName(Call)))
    return false;
  CallBase *Plain = isa<InvokeInst>(Call) ? changeToCall(cast<InvokeInst>(&Call)) : &Call;
  IRBuilder<> B(Plain);
  EBB_EMIT(B, __ebb_set_jump_trap, Plain->getArgOperand(0));
  Plain->replaceAllUsesWith(B.getInt32(0));
  Plain->eraseFromParent();
  return true;
}

/// Another stream might lead to the program's memory, and so might a format that stores a count.
bool printsToTerminal(const CallBase &Call) {
  static const NameTable<bool>::Row NeedsStream[] = {
      {false, "printf __printf_chk puts putchar"},
      {true, "fprintf __fprintf_chk fputs fputc putc fwrite fflush"}};
  static const NameTable<bool> Table{NeedsStream};
  const bool *Found = Table.find(declaredName(Call));
  auto IsTerminal = [](const Value *Argument) {
    const auto *Load = dyn_cast<LoadInst>(Argument);
    return Load && is_contained({"stdout", "stderr"}, Load->getPointerOperand()->getName());
  };
  return Found && (!*Found || any_of(Call.args(), IsTerminal)) &&
         !(calleeOf(Call)->isVarArg() && mayConvert(*calleeOf(Call), Call, "n"));
}

class StandardLibrary final : public CallHandler {
public:
  bool protect(Module &M) override {
    bool Changed = hideStreams(M);
    Changed |= watchMemoryStreams(M);
    Changed |= defineMemoryResources(M);
    return exposeVirtualFunctions(M) || Changed;
  }

  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone))
      if (const Treatment *How = treatmentOf(*Call);
          How && How->hasEffects() && !isTransfer(declaredName(*Call)))
        Changed |= spellOut(*Call, How->Around, Direction);
      else
        Changed |= maybeDropSetjmp(*Call) || maybeRewritePathCall(*Call, Sources);
    return Changed;
  }

  Function *standIn(Function &Declaration) override { return Sources.standInFor(Declaration); }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const Treatment *How = treatmentOf(Call);
    std::optional<CallRule> Rule = How ? How->Rule : std::nullopt;
    if (declaredName(Call) == "__ebb_destroy_dead_exception")
      Rule->Callbacks = exceptionDestructors(*Call.getModule());
    return Rule;
  }

  std::optional<Summary> summary(const Function &Callee, const CallBase &Call) const override {
    return summarizeStandardFunction(Callee, Call);
  }

  void lower(ArrayRef<CloneInfo> Clones, Mode Direction) override {
    followTransfers(Clones);
    watchDatasets(Clones);
    for (const CloneInfo &Clone : Clones)
      for (CallBase *Call : callsIn(*Clone.Body))
        if (const Treatment *How = treatmentOf(*Call)) {
          if (printsToTerminal(*Call))
            markReport(*Call);
          spellOut(*Call, How->Around, Direction);
        }
  }

private:
  const Treatment *treatmentOf(const CallBase &Call) const {
    auto [Entry, IsNew] = Known.try_emplace(declaredName(Call));
    if (IsNew)
      Entry->second = findStandardFunction(Entry->first());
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
