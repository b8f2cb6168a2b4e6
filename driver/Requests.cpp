//===- Requests.cpp - What the program and its build ask for --------------===//

#include "driver/Requests.h"

#include "core/Diagnostics.h"
#include "core/Runtime.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace ebb {
namespace {

struct RequestFunction {
  StringLiteral Name;
  Mode Needs;
  /// The position of `double (*f)(void *)`.
  unsigned Objective;
};

constexpr RequestFunction RequestFunctions[] = {{"ebb_gradient", Mode::Reverse, 0},
                                                {"ebb_directional", Mode::Forward, 0}};

std::optional<bool> readSwitch(StringRef Name, bool Default, LLVMContext &Context) {
  std::string Text = sys::Process::GetEnv(Name).value_or("");
  std::optional<bool> Value = StringSwitch<std::optional<bool>>(Text)
                                  .Case("", Default)
                                  .Case("on", true)
                                  .Case("off", false)
                                  .Default(std::nullopt);
  if (!Value)
    reportError(Context, Name + " is '" + Text + "'. Set it to 'on' or 'off'.");
  return Value;
}

class RequestHandler : public CallHandler {
  std::optional<CallRule> rule(const CallBase &Call) const override {
    StringRef Name = Call.getCalledFunction()->getName();
    if (Name == "ebb_require_same_size" ||
        any_of(RequestFunctions, [&](const RequestFunction &Each) { return Each.Name == Name; }))
      return CallRule::passive();
    return std::nullopt;
  }
};

} // namespace

std::optional<Options> optionsFromEnvironment(LLVMContext &Context) {
  std::optional<bool> Analyses = readSwitch("EBB_ANALYSES", true, Context);
  std::optional<bool> PrintPlans = readSwitch("EBB_PRINT_PLANS", false, Context);
  if (!Analyses || !PrintPlans)
    return std::nullopt;
  return Options{*Analyses, *PrintPlans};
}

SmallVector<Callback> findRoots(Module &M, Mode TheMode) {
  Callback AnyObjective = {
      .Type = functionTypeFor(M.getContext(), static_cast<double (*)(void *)>(nullptr))};
  SmallVector<Callback> Roots;
  for (const RequestFunction &Each : RequestFunctions) {
    Function *Request = M.getFunction(Each.Name);
    if (!Request || Each.Needs != TheMode)
      continue;
    for (Use &U : Request->uses()) {
      auto *Call = dyn_cast<CallBase>(U.getUser());
      bool Direct = Call && Call->isCallee(&U) && Each.Objective < Call->arg_size();
      auto *Objective =
          Direct ? dyn_cast<Function>(
                       Call->getArgOperand(Each.Objective)->stripPointerCastsAndAliases())
                 : nullptr;
      if (Objective && Objective->getFunctionType() != AnyObjective.Type)
        reportError(*Call, "'" + displayName(*Objective) + "' is passed to " + Each.Name +
                               ". Give a function of the type double f(void *context).");
      else
        Roots.push_back(Objective ? Callback{Objective} : AnyObjective);
    }
  }
  return Roots;
}

SmallVector<Function *> findAddressTaken(Module &M) {
  SmallVector<Function *> Found;
  for (Function &F : M)
    if (!F.isIntrinsic() &&
        F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/true,
                          /*IgnoreAssumeLikeCalls=*/true, /*IngoreLLVMUsed=*/true))
      Found.push_back(&F);
  return Found;
}

std::unique_ptr<CallHandler> createRequestHandler() { return std::make_unique<RequestHandler>(); }

} // namespace ebb
