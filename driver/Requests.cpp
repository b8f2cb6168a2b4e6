//===- Requests.cpp - What the program asks for ---------------------------===//

#include "driver/Requests.h"

#include "core/support/Diagnostics.h"
#include "core/support/Runtime.h"
#include "driver/Exports.h"
#include "driver/Temporaries.h"

#include <map>

using namespace llvm;

namespace ebb {
namespace {

using abi::Purpose;

/// A function of the runtime has one row for each program that it needs.
struct RequestFunction {
  StringLiteral Name;
  Purpose Needs;
  /// The position of `double (*f)(void *)`.
  unsigned Objective = 0;
  /// Whether the first argument is the number of lanes.
  bool TakesLanes = false;
  /// Another function, without which the program does not need this row.
  StringLiteral OnlyWith = "";
};

constexpr RequestFunction RequestFunctions[] = {
    {"ebb_gradient", Purpose::Gradient},
    {"ebb_record", Purpose::Gradient},
    {"ebb_record", Purpose::PushForward, 0, false, "ebb_push_forward"},
    {"ebb_gradients", Purpose::Gradients, 1, true},
    {"ebb_directional", Purpose::Directional},
    {"ebb_directionals", Purpose::Directionals, 1, true},
    {"ebb_jacobian", Purpose::Gradients},
    {"ebb_jacobian", Purpose::Directionals},
    {"ebb_sparse_pattern", Purpose::Directionals},
    {"ebb_sparse_jacobian", Purpose::Directionals},
    {"ebb_check", Purpose::Gradient},
    {"ebb_check", Purpose::Directional},
    {"__ebb_check_group", Purpose::Gradient},
    {"__ebb_check_group", Purpose::Directional},
    {"__ebb_fortran_check_ranks", Purpose::Gradient},
    {"__ebb_fortran_check_ranks", Purpose::Directional},
    {"ebb_hessian_vector", Purpose::Hessian},
    {"ebb_rounding_error", Purpose::Rounding}};

/// The other functions of ebb.h, which f may name. The runtime says so if it must not call them.
constexpr StringLiteral OtherFunctions[] = {
    "ebb_require_same_size", "ebb_require_view", "ebb_bytes_taped", "ebb_pull_back",
    "ebb_push_forward",      "ebb_release",      "ebb_set_errors",  "ebb_last_error"};

/// The mode that serves at most this many lanes at a time. Zero stands for any number.
Mode modeFor(Purpose Needs, uint64_t Lanes) {
  // Further lanes take further sweeps, so a known number is shared out evenly.
  auto WidthUpTo = [&](uint32_t Most) -> uint32_t {
    return Lanes ? divideCeil(Lanes, divideCeil(Lanes, Most)) : Most;
  };
  // More lanes of adjoints than this only spill registers. More sweeps of tangents repeat the
  // primal.
  constexpr uint32_t MostAdjoints = 4;
  switch (Needs) {
  case Purpose::Gradient:
  case Purpose::Rounding:
    return {{Needs, 0, 1}};
  case Purpose::Gradients:
    return {{Needs, 0, WidthUpTo(MostAdjoints)}};
  case Purpose::Directional:
    return {{Needs, 1, 0}};
  case Purpose::Directionals:
    return {.Shape = {Needs, WidthUpTo(abi::MostLanes), 0},
            .Repeats = !Lanes || Lanes > abi::MostLanes};
  case Purpose::PushForward:
    return {.Shape = {Needs, 1, 0}, .Repeats = true};
  case Purpose::Hessian:
    return {{Needs, 1, 2}};
  }
  llvm_unreachable("no such purpose");
}

/// The argument of a direct call, or null if the function is used in another way.
Value *argumentOf(const Use &Callee, unsigned Position) {
  auto *Call = dyn_cast<CallBase>(Callee.getUser());
  return Call && Call->isCallee(&Callee) && Position < Call->arg_size()
             ? Call->getArgOperand(Position)->stripPointerCastsAndAliases()
             : nullptr;
}

class RequestHandler : public CallHandler {
  bool protect(Module &M) override {
    refuseTemporaryVariables(M);
    return completeExports(M);
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    StringRef Name = Call.getCalledFunction()->getName();
    if (is_contained(OtherFunctions, Name) || Name == "__ebb_call_host" ||
        any_of(RequestFunctions, [&](const RequestFunction &Each) { return Each.Name == Name; }))
      return CallRule::passive();
    return std::nullopt;
  }

  std::optional<Summary> summary(const Function &Callee, const CallBase &Call) const override {
    using enum PointerEffect::Kind;
    StringRef Name = Callee.getName();
    if (is_contained(OtherFunctions, Name))
      return Summary();
    for (const RequestFunction &Each : RequestFunctions)
      // A JIT's host names only the objective. Such a request may be given anything.
      if (Each.Name == Name && Call.arg_size() >= Each.Objective + 4) {
        int Objective = static_cast<int>(Each.Objective);
        bool NeedsRoom =
            Name != "ebb_jacobian" && !Name.contains("sparse") && !Name.contains("check");
        return Summary{{NeedsRoom ? Differentiates : DifferentiatesAll, Objective},
                       {Keeps, Pointers::from(Objective + 4)}};
      }
    return std::nullopt;
  }
};

} // namespace

SmallVector<Demand, 0> findDemands(Module &M) {
  Callback AnyObjective = {
      .Type = functionTypeFor(M.getContext(), static_cast<double (*)(void *)>(nullptr))};
  std::map<Purpose, Demand> ByPurpose;
  for (const RequestFunction &Each : RequestFunctions) {
    Function *Request = M.getFunction(Each.Name);
    if (!Request || (!Each.OnlyWith.empty() && !M.getFunction(Each.OnlyWith)))
      continue;
    for (Use &U : Request->uses()) {
      auto *Objective = dyn_cast_or_null<Function>(argumentOf(U, Each.Objective));
      if (Objective && Objective->getFunctionType() != AnyObjective.Type) {
        reportError(*cast<Instruction>(U.getUser()),
                    "'" + displayName(*Objective) + "' is passed to " + Each.Name +
                        ". Give a function of the type double f(void *context).");
        continue;
      }
      auto *Lanes = Each.TakesLanes ? dyn_cast_or_null<ConstantInt>(argumentOf(U, 0)) : nullptr;
      Mode Wanted = modeFor(Each.Needs, Lanes ? std::max<int64_t>(Lanes->getSExtValue(), 1) : 0);
      Demand &All = ByPurpose.try_emplace(Each.Needs, Demand{Wanted, {}}).first->second;
      abi::Shape &Widest = All.Wanted.Shape;
      Widest.tangents = std::max(Widest.tangents, Wanted.Shape.tangents);
      Widest.adjoints = std::max(Widest.adjoints, Wanted.Shape.adjoints);
      // The tangents of a fixed point take further iterations.
      All.Wanted.Repeats |=
          Wanted.Repeats || (!Wanted.reverses() && M.getFunction("ebb_fixed_point"));
      All.Wanted.KeepsReads |= Each.Name == "ebb_record";
      All.Wanted.NamesShortCuts |=
          Each.Needs == Purpose::Directional && Each.Name.contains("check");
      All.Roots.push_back(Objective ? Callback{Objective} : AnyObjective);
    }
  }
  if (ByPurpose.contains(Purpose::PushForward))
    ByPurpose.at(Purpose::Gradient).Wanted.Repeats = true;
  return to_vector<0>(make_second_range(ByPurpose));
}

bool makesRequests(const Module &M) {
  return any_of(RequestFunctions,
                [&](const RequestFunction &Each) { return M.getFunction(Each.Name); });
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
