//===- LinkedHandlers.cpp - The handlers that come with the program -------===//
//
// Such a handler is code in the program itself. The macros of <ebb/handler.h> only give its parts
// names and sections by which they are found here, and keep them alive until then.
//
// A library's objects have state that no snapshot holds. So each call that reaches the library
// first makes sure that it will not be replayed.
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

constexpr StringLiteral StandInSuffix = ".ebb.stand_in", AsIsSection = ".text.ebb.as_is",
                        PassiveSection = "ebb.passive", RefusedSection = "ebb.refused";
/// Attributes of calls: that of a stand-in to its library's function, and one that is guarded.
constexpr StringLiteral Original = "ebb-original", Guarded = "ebb-guarded";

const NameTable<CallRule>::Row Interface[] = {
    {CallRule::passive(), "ebb_is_taping ebb_attachment ebb_defer ebb_stop __ebb_forbid_replay"},
    {CallRule::swapFor("", /*HasReverse=*/true), "ebb_overwritten ebb_apply_linear ebb_solved"}};

Function *standInOf(const GlobalValue &Library) {
  return Library.getParent()->getFunction((Library.getName() + StandInSuffix).str());
}

/// A variable that points to a function may have a stand-in too.
bool bindCallThroughVariable(CallBase &Call) {
  auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  auto *Variable = Load ? dyn_cast<GlobalVariable>(Load->getPointerOperand()) : nullptr;
  Function *StandIn = Variable ? standInOf(*Variable) : nullptr;
  if (!StandIn || StandIn->getFunctionType() != Call.getFunctionType())
    return false;
  Call.setCalledFunction(StandIn);
  return true;
}

/// The lists of passive and refused functions. A passive one wins.
class Lists {
public:
  explicit Lists(const Module &M) {
    for (StringRef Section : {PassiveSection, RefusedSection})
      for (const GlobalVariable &List : M.globals())
        if (List.getSection() == Section)
          add(List);
  }

  const CallRule *find(StringRef Name) {
    auto [Known, IsNew] = ByName.try_emplace(Name);
    if (IsNew)
      for (const auto &[Glob, Rule] : reverse(Rows))
        if (Glob.match(Name))
          Known->second = &Rule;
    return Known->second;
  }

private:
  void add(const GlobalVariable &List) {
    constexpr size_t MostAlternatives = 1024;
    const auto *Text = dyn_cast<ConstantDataArray>(List.getInitializer());
    auto [Functions, Why] = (Text ? Text->getAsString().drop_back() : "").split('\0');
    for (StringRef Name : split(Functions, ' ')) {
      if (Expected<GlobPattern> Glob = GlobPattern::create(Name, MostAlternatives))
        Rows.emplace_back(std::move(*Glob), List.getSection() == PassiveSection
                                                ? CallRule::passive()
                                                : CallRule::refuse("its handler says: " + Why));
      else
        List.getContext().emitError("ebb: a handler lists '" + Name +
                                    "', which is no glob: " + toString(Glob.takeError()));
    }
  }

  std::vector<std::pair<GlobPattern, CallRule>> Rows;
  StringMap<const CallRule *> ByName;
};

class LinkedHandlers final : public CallHandler {
public:
  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone)) {
      Changed |= bindCallThroughVariable(*Call);
      if (!Direction.mayReplay() || Call->hasFnAttr(Guarded) || !Call->getCalledFunction())
        continue;
      if (std::optional<CallRule> Rule = declaredRule(*Call); Rule && Rule->Refusal.empty()) {
        Call->addFnAttr(Attribute::get(Call->getContext(), Guarded));
        IRBuilder<> B(Call);
        EBB_EMIT(B, __ebb_forbid_replay, nameOfCaller(Clone));
        Changed = true;
      }
    }
    return Changed;
  }

  Function *standIn(Function &Declaration) override {
    Function *StandIn = standInOf(Declaration);
    if (StandIn)
      for (CallBase *Call : callsIn(*StandIn))
        if (calleeOf(*Call) == &Declaration)
          Call->addFnAttr(Attribute::get(Call->getContext(), Original));
    return StandIn;
  }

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
    if (!Callee.isDeclaration() || standInOf(Callee))
      return std::nullopt;
    if (!Listed)
      Listed.emplace(*Callee.getParent());
    const CallRule *Rule = Listed->find(Callee.getName());
    return Rule ? std::optional(*Rule) : std::nullopt;
  }

  Constant *nameOfCaller(Function &Clone) {
    std::string Name = displayName(Clone);
    Constant *&Text = Names[Name];
    return Text ? Text
                : Text = IRBuilder<>(Clone.getContext())
                             .CreateGlobalString(Name, "", 0, Clone.getParent());
  }

  mutable std::optional<Lists> Listed;
  StringMap<Constant *> Names;
};

} // namespace

std::unique_ptr<CallHandler> createLinkedHandlers() { return std::make_unique<LinkedHandlers>(); }

void releaseLinkedHandlers(Module &M) {
  removeFromUsedLists(M, [](Constant *Used) {
    const auto *Global = dyn_cast<GlobalObject>(Used);
    return Global && (Global->getName().contains(StandInSuffix) ||
                      is_contained({PassiveSection, RefusedSection}, Global->getSection()));
  });
}

} // namespace ebb
