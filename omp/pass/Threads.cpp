//===- Threads.cpp - What the calls of POSIX threads mean -----------------===//
//
// The threads of C++ and of C11 have stand-ins that call these. No call has a summary, so the
// points-to analysis takes a thread's routine to run at any time, and to do anything with all that
// its argument leads to.
//
//===----------------------------------------------------------------------===//

#include "omp/pass/OpenMP.h"

#include "core/normalize/Clones.h"
#include "core/program/Calls.h"
#include "libraries/pass/NameTable.h"
#include "libraries/pass/StandIns.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

#include <sys/syscall.h>

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral Create = "pthread_create", AtExit = "__ebb_thread_atexit";
constexpr unsigned RoutineOfCreate = 2;

enum Manner {
  Passive,  ///< Runs as it is.
  Logged,   ///< Is swapped so that a replay leaves it out.
  Ordering, ///< Is swapped for a function that takes part in the reverse sweep.
};

// clang-format off
constexpr NameTable<Manner>::Row Functions[] = {
    {Ordering, "pthread_{create,join,detach}"},
    {Ordering, "pthread_{mutex,spin}_{,try,un}lock pthread_rwlock_{rd,wr,tryrd,trywr,un}lock "
               "pthread_mutex_{timed,clock}lock pthread_rwlock_{timed,clock}{rd,wr}lock"},
    {Ordering, "pthread_cond_{signal,broadcast,wait,timedwait,clockwait} pthread_barrier_wait "
               "sem_{post,wait,trywait,timedwait,clockwait}"},
    {Logged, "{pthread_cond,pthread_barrier,sem}_{init,destroy}"},
    {Passive, "{pthread_mutex,pthread_rwlock,pthread_spin,mtx}_{init,destroy} {pthread,thrd}_equal "
              "pthread_{,mutex,cond,rwlock,barrier}attr_{init,destroy,set*} __ebb_wake_once"},
    // The bases of what the program's own templates derive.
    {Passive, "_ZNSt6thread6_StateD[12]Ev _ZNSt13__future_base12_Result_base[CD][12]Ev "
              "_ZSt15future_categoryv"},
};
// clang-format on

bool startsThreads(const Module &M) {
  return M.getFunction(Create) || M.getFunction("thrd_create") ||
         M.getFunction("_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateE"
                       "St14default_deleteIS1_EEPFvvE");
}

SmallVector<CallBase *> exitsOf(Function &F) {
  SmallVector<CallBase *> Exits = callsIn(F);
  erase_if(Exits, [](CallBase *Call) {
    return !isa<CallInst>(Call) || declaredName(*Call) != "pthread_exit";
  });
  return Exits;
}

/// In the first function of a thread, pthread_exit is a return. The thread gets a copy that says
/// so.
void returnInsteadOfExit(Use &Routine) {
  auto *Original = dyn_cast<Function>(Routine);
  if (!Original || !Original->getReturnType()->isPointerTy() || exitsOf(*Original).empty())
    return;
  std::string Name = (Original->getName() + ".returning").str();
  if (Function *Earlier = Original->getParent()->getFunction(Name))
    return Routine.set(Earlier);
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(Original, Map);
  Copy->setName(Name);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->removeFnAttr(Attribute::NoReturn);
  for (CallBase *Exit : exitsOf(*Copy)) {
    BasicBlock *Block = Exit->getParent();
    auto *Return = ReturnInst::Create(Block->getContext(), Exit->getArgOperand(0));
    changeToUnreachable(Exit);
    ReplaceInstWithInst(Block->getTerminator(), Return);
  }
  Routine.set(Copy);
}

/// libstdc++ counts references with plain arithmetic until the process first has two threads. A
/// replay must not depend on when that was.
bool assumeSeveralThreads(Function &Clone) {
  GlobalVariable *Flag = Clone.getParent()->getNamedGlobal("__libc_single_threaded");
  if (!Flag)
    return false;
  bool Changed = false;
  for (User *U : make_early_inc_range(Flag->users()))
    if (auto *Load = dyn_cast<LoadInst>(U); Load && Load->getFunction() == &Clone) {
      Load->replaceAllUsesWith(Constant::getNullValue(Load->getType()));
      Load->eraseFromParent();
      Changed = true;
    }
  return Changed;
}

CallRule withCallback(CallRule Rule, Value *Called, Type *Result) {
  auto *Target = dyn_cast<Function>(Called);
  Rule.Callbacks.push_back({.Target = Target,
                            .Type = Target ? Target->getFunctionType()
                                           : FunctionType::get(Result, Called->getType(), false),
                            .Concurrent = true});
  return Rule;
}

class ThreadsHandler final : public CallHandler {
public:
  bool prepare(Function &Clone, Mode) override {
    Module &M = *Clone.getParent();
    if (!startsThreads(M))
      return false;
    bool Changed = assumeSeveralThreads(Clone);
    for (CallBase *Call : callsIn(Clone)) {
      StringRef Name = declaredName(*Call);
      if (Name == Create) {
        Call->addFnAttr(Attribute::get(M.getContext(), StartsThread));
        returnInsteadOfExit(Call->getArgOperandUse(RoutineOfCreate));
      } else if (Name == "__cxa_thread_atexit") {
        Call->setCalledFunction(M.getOrInsertFunction(AtExit, Call->getFunctionType()));
      }
    }
    return Changed;
  }

  Function *standIn(Function &Declaration) override { return Sources.standInFor(Declaration); }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    static const NameTable<Manner> Table{Functions};
    StringRef Name = declaredName(Call);
    if (Name == AtExit)
      return withCallback(CallRule::passive(), Call.getArgOperand(0),
                          Type::getVoidTy(Call.getContext()));
    if (Name == "pthread_key_create" || Name == "tss_create")
      return CallRule::refuse("ebb cannot follow the destructors of keys. Use a `thread_local` "
                              "variable.");
    if (Name == "pthread_exit" || Name == "thrd_exit" || Name == "pthread_cancel")
      return CallRule::refuse("ebb cannot follow a thread that ends in the middle of its calls. "
                              "Have it return from its first function.");
    if (const auto *Number =
            Name == "syscall" ? dyn_cast<ConstantInt>(Call.getOperand(0)) : nullptr)
      if (Number->equalsInt(SYS_futex))
        return CallRule::swapFor("__ebb_syscall", /*HasReverse=*/false);
    const Manner *How = Name.empty() ? nullptr : Table.find(Name);
    if (!How)
      return std::nullopt;
    CallRule Rule = *How == Passive ? CallRule::passive()
                                    : CallRule::swapFor("__ebb_" + Name, *How == Ordering);
    return Name == Create ? withCallback(Rule, Call.getArgOperand(RoutineOfCreate),
                                         PointerType::getUnqual(Call.getContext()))
                          : Rule;
  }

private:
  StandIns Sources{threadsBitcode(), "threads"};
};

} // namespace

std::unique_ptr<CallHandler> createThreadsHandler() { return std::make_unique<ThreadsHandler>(); }

} // namespace ebb
