//===- LinkedHandlers.cpp - The handlers that come with the program -------===//
//
// Such a handler is code in the program itself. The macros of <ebb/handler.h> only give its parts
// names and sections by which they are found here, and keep them alive until then.
//
// A library's objects have state that no snapshot holds. So each call of the library first makes
// sure that it will not be replayed, or only in a way that it can bear.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/LinkedHandlers.h"

#include "core/program/Calls.h"
#include "core/support/Diagnostics.h"
#include "libraries/pass/NameTable.h"
#include "libraries/runtime/handlers.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral StandInSuffix = ".ebb.stand_in", AsIsSection = ".text.ebb.as_is";
constexpr StringLiteral PassiveSection = "ebb.passive", RefusedSection = "ebb.refused",
                        RepeatableSection = "ebb.repeatable";
/// Attributes of calls: any of a handler, that of a stand-in to its library's function, and one
/// that is guarded.
constexpr StringLiteral OfHandler = "ebb-of-handler", Original = "ebb-original",
                        Guarded = "ebb-guarded";

const NameTable<CallRule>::Row Interface[] = {
    {CallRule::passive(),
     "ebb_is_taping ebb_attachment ebb_defer ebb_stop __ebb_guard_library_call"},
    {CallRule::swapFor("", /*HasReverse=*/true),
     "ebb_overwritten ebb_require_constant ebb_apply_linear ebb_solved"}};

/// The function that a call names, or the variable that it has loaded its target from.
GlobalValue *targetOf(const CallBase &Call) {
  auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  return Load ? dyn_cast<GlobalVariable>(Load->getPointerOperand())
              : static_cast<GlobalValue *>(Call.getCalledFunction());
}

/// The names and globs in one section, each with the text that follows its list.
class Lists {
public:
  Lists(const Module &M, StringRef Section) {
    for (const GlobalVariable &List : M.globals())
      if (List.getSection() == Section)
        add(List);
  }

  const std::string *find(StringRef Name) {
    auto [Known, IsNew] = ByName.try_emplace(Name);
    if (IsNew)
      for (const auto &[Glob, Text] : reverse(Rows))
        if (Glob.match(Name))
          Known->second = &Text;
    return Known->second;
  }

private:
  void add(const GlobalVariable &List) {
    constexpr size_t MostAlternatives = 1024;
    const auto *Bytes = dyn_cast<ConstantDataArray>(List.getInitializer());
    auto [Functions, Text] = (Bytes ? Bytes->getAsString().drop_back() : "").split('\0');
    for (StringRef Name : split(Functions, ' ')) {
      if (Expected<GlobPattern> Glob = GlobPattern::create(Name, MostAlternatives))
        Rows.emplace_back(std::move(*Glob), Text);
      else
        List.getContext().emitError("ebb: a handler lists '" + Name +
                                    "', which is no glob: " + toString(Glob.takeError()));
    }
  }

  std::vector<std::pair<GlobPattern, std::string>> Rows;
  StringMap<const std::string *> ByName;
};

/// Marks the calls in the stand-ins, and in all functions that those name.
void markCallsOfHandlers(const StringMap<Function *> &StandIns) {
  SetVector<Function *> Reached;
  for (const auto &Each : StandIns)
    Reached.insert(Each.second);
  for (size_t Next = 0; Next != Reached.size(); ++Next)
    for (CallBase *Call : callsIn(*Reached[Next])) {
      if (!isa<IntrinsicInst>(Call))
        Call->addFnAttr(Attribute::get(Call->getContext(), OfHandler));
      for (Value *Operand : Call->operands())
        if (auto *Named = dyn_cast<Function>(Operand))
          Reached.insert(Named);
    }
}

class LinkedHandlers final : public CallHandler {
public:
  /// This comes before inlining, so a helper's call of the same function gets the stand-in.
  bool protect(Module &M) override {
    bool Changed = false;
    for (Function &F : M)
      if (StringRef Name = F.getName(); Name.consume_back(StandInSuffix))
        for (CallBase *Call : callsIn(F))
          if (const Function *Callee = calleeOf(*Call); Callee && Callee->getName() == Name) {
            Call->addFnAttr(Attribute::get(Call->getContext(), Original));
            Changed = true;
          }
    return Changed;
  }

  bool prepare(Function &Clone, Mode) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone)) {
      GlobalValue *Target = targetOf(*Call);
      if (!Target || Call->hasFnAttr(Original) || Call->hasFnAttr(Guarded))
        continue;
      Function *StandIn = standInOf(*Target);
      if (!StandIn && !listed(PassiveSection, *Target))
        continue;
      Changed = true;
      Call->addFnAttr(Attribute::get(Call->getContext(), Guarded));
      IRBuilder<> B(Call);
      // A message names the program's call, and none of those that its stand-in makes.
      Constant *Place =
          Call->hasFnAttr(OfHandler)
              ? cast<Constant>(ConstantPointerNull::get(B.getPtrTy()))
              : B.CreateGlobalString(describePlace(*Call) + ": '" + Target->getName().str() + "'");
      EBB_EMIT(B, __ebb_guard_library_call, Place,
               B.getInt32(listed(RepeatableSection, *Target) != nullptr));
      if (StandIn && isa<GlobalVariable>(Target) &&
          StandIn->getFunctionType() == Call->getFunctionType())
        Call->setCalledFunction(StandIn);
    }
    return Changed;
  }

  Function *standIn(Function &Declaration) override { return standInOf(Declaration); }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    static const NameTable<CallRule> Own{Interface};
    const CallRule *Found = Own.find(declaredName(Call));
    if (!Found)
      return declaredRule(Call);
    CallRule Rule = *Found;
    if (declaredName(Call) == "ebb_solved")
      Rule.Callbacks.push_back(
          {.Target = dyn_cast<Function>(Call.getArgOperand(0)),
           .Type = functionTypeFor(Call.getContext(),
                                   static_cast<void (*)(const void *, double *)>(nullptr))});
    return Rule;
  }

private:
  std::optional<CallRule> declaredRule(const CallBase &Call) const {
    const Function &Callee = *Call.getCalledFunction();
    if (Callee.getSection() == AsIsSection || Call.hasFnAttr(Original))
      return CallRule::passive();
    if (standInOf(Callee))
      return std::nullopt;
    if (listed(PassiveSection, Callee))
      return CallRule::passive();
    const std::string *Why = listed(RefusedSection, Callee);
    return Why ? std::optional(CallRule::refuse(*Why)) : std::nullopt;
  }

  /// The name of a stand-in that comes from a shared library goes on after the suffix. So do
  /// those of its clones, but they come later in the module.
  Function *standInOf(const GlobalValue &Library) const {
    if (!StandIns) {
      StandIns.emplace();
      for (Function &F : *const_cast<Module *>(Library.getParent()))
        if (size_t End = F.getName().find(StandInSuffix); End != StringRef::npos)
          StandIns->try_emplace(F.getName().take_front(End), &F);
      markCallsOfHandlers(*StandIns);
    }
    return Library.isDeclaration() ? StandIns->lookup(Library.getName()) : nullptr;
  }

  const std::string *listed(StringRef Section, const GlobalValue &Library) const {
    if (!Library.isDeclaration())
      return nullptr;
    Lists &All = BySection.try_emplace(Section, *Library.getParent(), Section).first->second;
    return All.find(Library.getName());
  }

  mutable std::optional<StringMap<Function *>> StandIns;
  mutable StringMap<Lists> BySection;
};

} // namespace

std::unique_ptr<CallHandler> createLinkedHandlers() { return std::make_unique<LinkedHandlers>(); }

void releaseLinkedHandlers(Module &M) {
  removeFromUsedLists(M, [](Constant *Used) {
    const auto *Global = dyn_cast<GlobalObject>(Used);
    return Global && (Global->getName().contains(StandInSuffix) ||
                      is_contained({PassiveSection, RefusedSection, RepeatableSection},
                                   Global->getSection()));
  });
}

} // namespace ebb
