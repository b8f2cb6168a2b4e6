//===- OpenMP.cpp - What the calls of OpenMP mean -------------------------===//
//
// Regions and reductions have no rows in the table, because `prepare` rewrites them.
//
//===----------------------------------------------------------------------===//

#include "omp/pass/OpenMP.h"

#include "core/program/Calls.h"
#include "libraries/pass/NameTable.h"
#include "omp/pass/Rewrites.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {
namespace {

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

  SmallVector<Callback, 0> Found;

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

enum Manner {
  Passive,  ///< Runs as it is.
  Logged,   ///< Is swapped so that a checkpoint's replay repeats it. It has no reverse.
  Ordering, ///< Is swapped for a function that takes part in the reverse sweep.
  Inserted, ///< Is such a function of the runtime, which the handler itself inserts.
};

struct Treatment {
  Manner How;
  /// Lists the user's functions that the call brings in.
  void (CallbackList::*FindCallbacks)() = nullptr;
  StringRef Refusal = {};

  /// A replacement's name is `__ebb_` and the function's, without leading underscores.
  CallRule ruleFor(StringRef Name) const {
    if (How == Passive)
      return Refusal.empty() ? CallRule::passive() : CallRule::refuse(Refusal);
    return CallRule::swapFor(How == Inserted ? Twine() : "__ebb_" + Name.ltrim('_'), How != Logged);
  }
};

constexpr Treatment refused(StringRef Why) { return {Passive, nullptr, Why}; }

// clang-format off
constexpr NameTable<Treatment>::Row Functions[] = {
    // Regions.
    {{Inserted, &CallbackList::regionBody}, "__ebb_omp_fork __ebb_omp_fork_teams"},
    {{Passive}, "__kmpc_push_num_teams{,_51} __kmpc_set_thread_limit"},
    {{Passive}, "__kmpc_{global_thread_num,push_num_threads,push_proc_bind,error,cancellationpoint}"},
    {{Logged}, "__kmpc_{,end_}serialized_parallel __kmpc_cancel"},
    {{Ordering}, "__kmpc_barrier __kmpc_cancel_barrier"},

    // Worksharing.
    {{Passive}, "__kmpc_for_static_fini __ebb_omp_next_piece"},
    {{Logged}, "__kmpc_for_static_init_{4,8}{,u} __kmpc_dispatch_{init,next,fini}_{4,8}{,u} "
               "__kmpc_dispatch_deinit __kmpc_{,end_}{single,master,masked}"},

    // Data.
    {{Inserted, &CallbackList::combiner}, "__ebb_omp_reduce"},
    {{Ordering, &CallbackList::copyFunction}, "__kmpc_copyprivate"},
    {{Logged}, "__kmpc_threadprivate_cached"},
    {{Ordering}, "__kmpc_alloc __kmpc_aligned_alloc __kmpc_free omp_{,aligned_}{alloc,calloc} omp_realloc"},
    {{Logged}, "omp_free omp_{init,destroy,get_default,set_default}_allocator"},

    // Mutual exclusion.
    {{Ordering}, "__kmpc_{,end_}{critical,ordered} __kmpc_critical_with_hint"},
    {{Logged}, "__kmpc_doacross_{init,fini}"},
    {{Ordering}, "__kmpc_doacross_{wait,post}"},
    {{Logged}, "omp_init_{,nest_}lock{,_with_hint} omp_destroy_{,nest_}lock"},
    {{Ordering}, "omp_{set,test,unset}_{,nest_}lock"},

    // Atomics and flushes.
    {{Inserted}, "__ebb_omp_{begin_atomic,end_atomic,fence,note_poll}"},
    {{Ordering}, "__kmpc_flush __atomic_{load,store,exchange,compare_exchange}"},

    // Tasks. A task's routine runs inside whichever ordering call its thread waits in.
    {{Ordering, &CallbackList::taskRoutines}, "__kmpc_omp_{,target_}task_alloc"},
    {{Ordering, &CallbackList::taskInitializer}, "__kmpc_taskloop"},
    {{Ordering, &CallbackList::taskReducers}, "__kmpc_taskred_{,modifier_}init"},
    {{Ordering}, "__kmpc_omp_task{,_with_deps,_begin_if0,_complete_if0} __kmpc_{,end_}taskgroup "
                 "__kmpc_omp_{taskwait,wait_deps,taskwait_deps_51,taskyield} "
                 "__kmpc_task_reduction_{modifier_fini,get_th_data}"},
    {{Passive}, "__kmpc_omp_reg_task_with_affinity"},
    {{Logged}, "omp_in_final omp_in_explicit_task"},

    // Queries and settings.
    {{Logged}, "omp_{get,set}_{num_threads,dynamic,nested,max_active_levels,schedule} omp_in_parallel "
               "omp_get_{wtime,max_threads,thread_num,level,active_level,ancestor_thread_num,team_size}"},
    {{Passive}, "omp_get_{num_procs,thread_limit,wtick,team_num,num_teams,supported_active_levels} "
                "omp_get_{cancellation,max_task_priority,proc_bind,num_places} "
                "omp_get_place_{num,num_procs,proc_ids} omp_get_partition_{num_places,place_nums} "
                "omp_get_{num_devices,default_device,initial_device,device_num} omp_is_initial_device "
                "omp_get_{max_teams,teams_thread_limit} omp_set_{num_teams,teams_thread_limit} "
                "kmp_{get,set}_blocktime"},

    {refused("offloaded `omp target` regions cannot be differentiated. Build without "
             "-fopenmp-targets and --offload-arch, so that they run on the host."),
     "__tgt_target_kernel __tgt_target_data_{begin,update,end}_mapper"},
    {refused("a task with a `detach` clause cannot be differentiated. Finish its work inside the task."),
     "__kmpc_task_allow_completion_event omp_fulfill_event"},
};
// clang-format on

class OpenMPHandler final : public CallHandler {
public:
  bool prepare(Function &Clone, Mode) override {
    bool Changed = omp::prepareRegions(Clone);
    return omp::markSpins(Clone, Flags) || Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    static const NameTable<Treatment> Table{Functions};
    // A program built without OpenMP may define stubs of these names.
    StringRef Name = declaredName(Call);
    bool IsFortran = Name.starts_with("omp_") && Name.consume_back("_");
    const Treatment *Row = Name.empty() ? nullptr : Table.find(Name);
    if (!Row)
      return std::nullopt;
    CallRule Rule = Row->ruleFor(Name);
    if (IsFortran)
      return fortranRule(Name, Call, Rule);
    if (auto Find = Row->FindCallbacks) {
      CallbackList List(Call);
      (List.*Find)();
      Rule.Callbacks = std::move(List.Found);
    }
    return Rule;
  }

  std::optional<Summary> summary(const Function &Callee, const CallBase &) const override {
    using enum PointerEffect::Kind;
    StringRef Name = Callee.getName();
    if (Name == "__kmpc_fork_call" || Name == "__kmpc_fork_teams")
      return Summary{{CallsOnThreads, 2, Pointers::from(3)}};
    if (Name == "__kmpc_fork_call_if")
      return Summary{{CallsOnThreads, 2, 4}};
    if (Name.starts_with("__ebb_omp_fork"))
      return Summary{{CallsOnThreads, 1, 2}};
    if (Name.starts_with("__kmpc_for_static_init_") || Name.starts_with("__kmpc_dispatch_next_"))
      return Summary{{Changes, Pointers::from(1)}};
    return Name == "__ebb_omp_begin_atomic" ? std::optional(Summary()) : std::nullopt;
  }

  void lower(ArrayRef<CloneInfo> Clones, Mode M) override {
    for (const CloneInfo &Clone : Clones)
      if (M.reverses() && Clone.Concurrent)
        omp::releaseFlags(*Clone.Body, Flags);
    omp::orderAtomics(Clones, M);
    for (const CloneInfo &Clone : Clones)
      if (M.reverses() && Clone.Concurrent)
        omp::cutStencils(*Clone.Body);
  }

private:
  /// Fortran's external names take their arguments by reference. That is the same as in C for a
  /// lone lock and for the results of omp_get_schedule. Each setter has a twin of its own.
  static std::optional<CallRule> fortranRule(StringRef Name, const CallBase &Call,
                                             const CallRule &InC) {
    if (Call.arg_empty() || Name.ends_with("_lock") || Name == "omp_get_schedule")
      return InC;
    if (Name.ends_with("_allocator") || Name == "omp_free")
      return std::nullopt;
    if (Name.starts_with("omp_set_") && !InC.Replacement.empty())
      return CallRule::swapFor("__ebb_" + Name + "_", /*HasReverse=*/false);
    return InC.HasReverse ? std::nullopt : std::optional(CallRule::passive());
  }

  SmallVector<omp::Flag> Flags;
};

} // namespace

std::unique_ptr<CallHandler> createOpenMPHandler() { return std::make_unique<OpenMPHandler>(); }

} // namespace ebb
