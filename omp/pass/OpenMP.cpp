//===- OpenMP.cpp - The rules of Functions.def ----------------------------===//

#include "omp/pass/OpenMP.h"

#include "omp/pass/Rewrites.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral Teams =
    "`omp teams` cannot be differentiated. Use `omp parallel`, nested if need be.";
constexpr StringLiteral Offload =
    "offloaded `omp target` regions cannot be differentiated. Build without -fopenmp-targets and "
    "--offload-arch, so that they run on the host.";
constexpr StringLiteral Detach = "a task with a `detach` clause cannot be differentiated. Finish "
                                 "its work inside the task.";
constexpr StringLiteral Allocators =
    "OpenMP's allocators cannot be differentiated. Use malloc, or allocate before the request.";
constexpr StringLiteral OwnThreads =
    "threads started by pthread_create, std::thread or std::async cannot be differentiated. Use an "
    "OpenMP parallel region or task.";
constexpr StringLiteral OwnSignals =
    "waiting on a condition variable, semaphore or POSIX barrier cannot be differentiated. Use an "
    "OpenMP barrier, lock or task dependence.";

using Callbacks = decltype(CallRule::Callbacks);

/// Builds the callbacks of a call. All of them may run on any thread of a team.
class CallbackList {
public:
  explicit CallbackList(const CallBase &Call)
      : Call(Call), Void(Type::getVoidTy(Call.getContext())),
        Int(Type::getInt32Ty(Call.getContext())), Ptr(PointerType::getUnqual(Call.getContext())) {}

  void regionBody() { addArgument(1, Void, {Ptr, Ptr, Ptr}); }
  void combiner() { addArgument(1, Void, {Ptr, Ptr}); }
  void copyFunction() { addArgument(4, Void, {Ptr, Ptr}); }
  void taskInitializer() { addArgument(10, Void, {Ptr, Ptr, Int}); }

  void taskRoutines() {
    addArgument(5, Int, {Int, Ptr});
    addStored(Int, {Int, Ptr});
  }

  void taskReducers() {
    addStored(Void, {Ptr, Ptr});
    addStored(Void, {Ptr});
  }

  Callbacks Found;

private:
  void addArgument(unsigned Index, Type *Result, ArrayRef<Type *> Parameters) {
    Value *Argument = Call.getArgOperand(Index);
    if (!isa<ConstantPointerNull>(Argument))
      add(dyn_cast<Function>(Argument), FunctionType::get(Result, Parameters, false));
  }

  /// The compiler's helpers whose addresses the caller puts in memory for libomp. Only their names
  /// start with a dot.
  void addStored(Type *Result, ArrayRef<Type *> Parameters) {
    FunctionType *Signature = FunctionType::get(Result, Parameters, false);
    for (const Instruction &I : instructions(*Call.getFunction()))
      if (isa<StoreInst, PHINode, SelectInst>(I))
        for (Value *Operand : I.operands())
          if (auto *F = dyn_cast<Function>(Operand))
            if (F->getFunctionType() == Signature && F->getName().starts_with("."))
              add(F, Signature);
  }

  void add(Function *Target, FunctionType *Signature) {
    Found.push_back({.Target = Target,
                     .Type = Target ? Target->getFunctionType() : Signature,
                     .Concurrent = true});
  }

  const CallBase &Call;
  Type *Void, *Int, *Ptr;
};

struct Row {
  CallRule Rule;
  void (CallbackList::*FindCallbacks)() = nullptr;
};

CallRule swapped(StringRef Name, bool HasReverse) {
  return CallRule::swapFor("__ebb_" + Name.ltrim('_'), HasReverse);
}

class OpenMPHandler final : public CallHandler {
public:
  OpenMPHandler() {
#define OMP_PASSIVE(Name) Rows[#Name] = {CallRule::passive()};
#define OMP_LOGGED(Name) Rows[#Name] = {swapped(#Name, false)};
#define OMP_ORDERING(Name) Rows[#Name] = {swapped(#Name, true)};
#define OMP_CALLING(Name, Finder) Rows[#Name] = {swapped(#Name, true), &CallbackList::Finder};
#define OMP_INSERTED(Name) Rows[#Name] = {CallRule::swapFor("", true)};
#define OMP_REFUSED(Name, Why) Rows[#Name] = {CallRule::refuse(Why)};
#include "omp/pass/Functions.def"
    Rows["__ebb_omp_fork"].FindCallbacks = &CallbackList::regionBody;
    Rows["__ebb_omp_reduce"].FindCallbacks = &CallbackList::combiner;
  }

  bool prepare(Function &Clone, Mode) override {
    bool Changed = omp::prepareRegions(Clone);
    return omp::markSpins(Clone) || Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    // A program built without OpenMP may define stubs of these names.
    if (!Callee || !Callee->isDeclaration())
      return std::nullopt;
    if (Callee->getName().starts_with("omp_") && Callee->getName().ends_with("_"))
      return fortranRule(Callee->getName().drop_back(), Call);
    auto Found = Rows.find(Callee->getName());
    if (Found == Rows.end())
      return std::nullopt;
    CallRule Rule = Found->second.Rule;
    if (auto Find = Found->second.FindCallbacks) {
      CallbackList List(Call);
      (List.*Find)();
      Rule.Callbacks = std::move(List.Found);
    }
    return Rule;
  }

  std::optional<Summary> summary(const Function &Callee, const CallBase &, bool) const override {
    using enum PointerEffect::Kind;
    StringRef Name = Callee.getName();
    if (Name == "__kmpc_fork_call")
      return Summary{{CallsOnThreads, 2, Pointers::from(3)}};
    if (Name == "__kmpc_fork_call_if")
      return Summary{{CallsOnThreads, 2, 4}};
    if (Name == "__ebb_omp_fork")
      return Summary{{CallsOnThreads, 1, 2}};
    if (Name.starts_with("__kmpc_for_static_init_") || Name.starts_with("__kmpc_dispatch_next_"))
      return Summary{{Changes, Pointers::from(1)}};
    return Name == "__ebb_omp_begin_atomic" ? std::optional(Summary()) : std::nullopt;
  }

  void lower(ArrayRef<CloneInfo> Clones, Mode M) override {
    omp::orderAtomics(Clones, M);
    for (const CloneInfo &Clone : Clones)
      if (M.reverses() && Clone.Concurrent)
        omp::cutStencils(*Clone.Body);
  }

private:
  /// Fortran's external names take their arguments by reference. That is the same as in C for a
  /// lone lock and for the results of omp_get_schedule. Each setter has a twin of its own.
  std::optional<CallRule> fortranRule(StringRef Name, const CallBase &Call) const {
    auto Found = Rows.find(Name);
    if (Found == Rows.end())
      return std::nullopt;
    bool SameAsC = Call.arg_empty() || Name.ends_with("_lock") || Name == "omp_get_schedule";
    if (SameAsC)
      return Found->second.Rule;
    if (Name.starts_with("omp_set_"))
      return CallRule::swapFor("__ebb_" + Name + "_", /*HasReverse=*/false);
    if (!Found->second.Rule.HasReverse)
      return CallRule::passive();
    return std::nullopt;
  }

  StringMap<Row> Rows;
};

} // namespace

std::unique_ptr<CallHandler> createOpenMPHandler() { return std::make_unique<OpenMPHandler>(); }

} // namespace ebb
