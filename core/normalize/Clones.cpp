//===- Clones.cpp - From requests to clones -------------------------------===//
//
// Clones are built bottom-up and on demand: each is prepared by the handlers, takes in the
// clones of its small callees, and is simplified, until nothing changes. Indirect calls and
// callbacks wait until the clone is known to survive, since a caller that inlines it may see their
// targets.
//
//===----------------------------------------------------------------------===//

#include "core/normalize/Clones.h"

#include "core/normalize/Comparisons.h"
#include "core/normalize/Contraction.h"
#include "core/normalize/ControlFlow.h"
#include "core/normalize/Expansions.h"
#include "core/normalize/Rows.h"
#include "core/normalize/Specialization.h"
#include "core/normalize/Unrolling.h"
#include "core/program/Calls.h"
#include "core/rules/Math.h"
#include "core/support/Debugging.h"
#include "core/support/Diagnostics.h"
#include "core/support/Optimizer.h"
#include "core/support/Outlining.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

#include <deque>
#include <map>

using namespace llvm;

#define DEBUG_TYPE "clones"

STATISTIC(NumClones, "Functions that are cloned");
STATISTIC(NumInlined, "Calls that are chosen for inlining");

namespace ebb {
namespace {

constexpr StringLiteral OptimizedAttribute = "ebb-optimized";

/// Sizes in instructions. A call that stays costs a frame on the tape, and hides its loads from the
/// loop around it, so a kernel's body is worth far more than a usual inliner would pay.
constexpr unsigned SmallCallee = 120, LoopBodyCallee = 2500, LargestCaller = 12000;
constexpr unsigned LongCaller = 300;
constexpr unsigned MostRounds = 8, MostPromotedTargets = 4, ManyCalls = 4, ShortLoop = 32;
/// To version a loop takes time with the size of its whole function.
constexpr unsigned MostLoopNests = 100;
/// Sizes in bytes. The objects of an inlined callee stay on the stack for as long as the caller
/// runs, and in a recursion for each level.
constexpr uint64_t MostInlinedStack = 64 << 10, MostInlinedStackInCycle = 256;

uint64_t stackBytesOf(const Function &F) {
  uint64_t Bytes = 0;
  for (const Instruction &I : F.getEntryBlock())
    if (const auto *Object = dyn_cast<AllocaInst>(&I); Object && Object->isStaticAlloca())
      Bytes += *Object->getAllocationSize(F.getDataLayout());
  return Bytes;
}

SmallVector<CallBase *> trueCallsIn(Function &F) {
  SmallVector<CallBase *> Calls = callsIn(F);
  erase_if(Calls, [](CallBase *Call) { return isa<IntrinsicInst>(Call) || Call->isInlineAsm(); });
  return Calls;
}

/// Sees through aliases and mismatched prototypes, and takes the default of several versions.
void resolveCallee(CallBase &Call) {
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
  if (auto *Versions =
          dyn_cast<GlobalIFunc>(Call.getCalledOperand()->stripPointerCastsAndAliases()))
    for (Instruction &I : instructions(*Versions->getResolverFunction()))
      for (Value *Operand : I.operands())
        if (isa<Function>(Operand) && Operand->getName().contains(".default"))
          Callee = cast<Function>(Operand);
  if (!Callee || Callee == Call.getCalledFunction())
    return;
  Call.setCalledOperand(Callee);
  if (!Call.getCalledFunction() && isLegalToPromote(Call, Callee))
    promoteCall(Call, Callee);
}

class CloneBuilder {
public:
  CloneBuilder(Program &P, ArrayRef<Function *> AddressTaken, Optimizer &Opt)
      : P(P), AddressTaken(AddressTaken), Opt(Opt) {}

  void build(ArrayRef<Callback> Roots) {
    for (const Callback &Root : Roots)
      for (Function *Target : targetsOf(Root))
        Objectives.insert(Target);
    for (Function *Objective : Objectives)
      reach(entryOf(*Objective), nullptr);
    for (; !Unlinked.empty(); Unlinked.pop_front())
      link(*Unlinked.front());
    for (Clone &C : P.clones())
      Opt.forget(*C.Body);
    P.eraseIf([&](const Clone &C) { return !Reached.contains(&C); });
    for (size_t Next = 0; Next != ThreadStarters.size(); ++Next)
      for (Clone &Caller : P.clones())
        if (Caller.Callees.contains(ThreadStarters[Next]))
          ThreadStarters.insert(&Caller);
    append_range(ConcurrentRoots, ThreadStarters);
    while (!ConcurrentRoots.empty())
      if (Clone *C = ConcurrentRoots.pop_back_val(); !std::exchange(C->Concurrent, true))
        append_range(ConcurrentRoots, C->Callees);
  }

private:
  SmallVector<Function *> targetsOf(const Callback &Called) const {
    if (Called.Target)
      return {Called.Target};
    return to_vector(make_filter_range(
        AddressTaken, [&](Function *F) { return F->getFunctionType() == Called.Type; }));
  }

  Clone &cloneOf(Function &Original, const CallBase &Call) {
    Specialization Wanted(Original, Call);
    if (auto Known = ByOriginal.find(Wanted); Known != ByOriginal.end()) {
      InCycle.insert(find(Unsettled, Known->second), Unsettled.end());
      return *Known->second;
    }
    Clone &C = *(ByOriginal[Wanted] = &P.add(Wanted.createClone()));
    if (Objectives.contains(&Original))
      C.Objective = &Original;
    ++NumClones;
    rememberPlaces(*C.Body);
    outlineManyLoops(*C.Body);
    settle(C);
    return C;
  }

  Clone &entryOf(Function &Target) {
    if (Clone *Known = Entries.lookup(&Target))
      return *Known;
    Clone &C = *(Entries[&Target] = &P.add(createEntry(Target)));
    C.EntryOf = &Target;
    settle(C);
    return C;
  }

  void settle(Clone &C) {
    Function &F = *C.Body;
    Unsettled.insert(&C);
    bool WasOptimized = F.hasFnAttribute(OptimizedAttribute);
    F.removeFnAttr(OptimizedAttribute);
    removeUnreachableBlocks(F);
    Opt.promote(F);
    for (unsigned Round = 0;; ++Round) {
      bool Changed = prepare(F);
      Inlined Taken = bindCalls(F, /*MayInline=*/Round < MostRounds);
      Changed |= Taken == Inlined::Much;
      if (Round > 0 && Round < MostRounds)
        Changed |= unrollElementLoops(F, Opt) || (P.options().Analyses && splitIntoRows(F, Opt));
      if (Round > 0 && !Changed && Taken == Inlined::Nothing)
        break;
      if (Changed || !WasOptimized)
        Opt.simplify(F);
      else if (Taken == Inlined::Little)
        Opt.tidy(F);
    }
    assert(Unsettled.back() == &C && "callees are settled before their callers");
    Unsettled.pop_back();
  }

  /// The parts are then cloned as the user's functions are. A function stays whole if it has calls
  /// that a handler might need to see together.
  void outlineManyLoops(Function &F) {
    auto OnlyComputes = [&](CallBase *Call) {
      Function *Callee = Call->getCalledFunction();
      return isMathCall(*Call) || (Callee && !Callee->isDeclaration() && !P.ruleFor(*Call));
    };
    if (F.size() <= MostLoopNests || !all_of(trueCallsIn(F), OnlyComputes) ||
        Opt.get<LoopAnalysis>(F).getTopLevelLoops().size() <= MostLoopNests)
      return;
    Opt.promote(F);
    outlineParts(F, Opt);
  }

  bool prepare(Function &F) {
    for (CallBase *Call : trueCallsIn(F))
      resolveCallee(*Call);
    bool Changed = false;
    // LLVM leaves this in the place of an allocation that it has removed.
    for (CallBase *Call : trueCallsIn(F))
      if (Call->getIntrinsicID() == Intrinsic::donothing)
        Changed |= changeToCall(cast<InvokeInst>(Call)) != nullptr;
    for (const auto &Handler : P.handlers())
      Changed |= Handler->prepare(F, P.mode());
    Changed |= expandMathCalls(F, P);
    // This is for code that has not been through ebb's compiler, such as the handlers' own.
    hideComparisons(F);
    pinEqualities(F);
    settleRounding(F);
    return revealConstants(F) || Changed;
  }

  Function *sourceOf(CallBase &Call) {
    Function *Callee = Call.getCalledFunction();
    if (!Callee || P.cloneWithBody(Callee) || P.ruleFor(Call))
      return nullptr;
    if (!Callee->isDeclaration())
      return Callee;
    auto [Known, IsNew] = StandIns.try_emplace(Callee->getName());
    for (const auto &Handler : P.handlers())
      if (IsNew && !Known->second)
        Known->second = Handler->standIn(*Callee);
    Function *StandIn = Known->second;
    return StandIn && StandIn->getFunctionType() == Call.getFunctionType() ? StandIn : nullptr;
  }

  /// A long function learns little from callees outside its loops, unless it hands them a function.
  enum class Inlined { Nothing, Little, Much };

  /// Points calls at clones, and inlines those that are worth it.
  Inlined bindCalls(Function &F, bool MayInline) {
    for (CallBase *Call : trueCallsIn(F))
      if (Function *Source = sourceOf(*Call))
        callClone(*Call, *cloneOf(*Source, *Call).Body);
    if (!MayInline)
      return Inlined::Nothing;
    Opt.forget(F);
    const LoopInfo &Loops = Opt.get<LoopAnalysis>(F);
    unsigned Size = F.getInstructionCount();
    const bool IsLong = Size >= LongCaller && !P.cloneWithBody(&F)->Objective;
    SmallVector<CallBase *> Chosen;
    for (CallBase *Call : trueCallsIn(F))
      if (Clone *Callee = P.cloneCalledBy(*Call);
          Callee && shouldInline(*Call, *Callee, Size, Loops.getLoopFor(Call->getParent()))) {
        Size += Callee->Body->getInstructionCount();
        Chosen.push_back(Call);
      }
    NumInlined += Chosen.size();
    bool IsLittle =
        IsLong && none_of(Chosen, [&](CallBase *Call) {
          return Loops.getLoopFor(Call->getParent()) || any_of(Call->args(), IsaPred<Function>);
        });
    bool Changed = false;
    for (CallBase *Call : reverse(Chosen)) {
      InlineFunctionInfo Info;
      Changed |= InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess();
    }
    return !Changed ? Inlined::Nothing : IsLittle ? Inlined::Little : Inlined::Much;
  }

  bool shouldInline(CallBase &Call, Clone &Callee, unsigned CallerSize, bool InLoop) {
    Function &F = *Callee.Body;
    Function &Caller = *Call.getFunction();
    bool Recursive = any_of(trueCallsIn(F), [&](CallBase *Inner) {
      return P.cloneCalledBy(*Inner) == &Callee || Unsettled.contains(P.cloneCalledBy(*Inner));
    });
    if (Unsettled.contains(&Callee) || Recursive || F.hasFnAttribute(SummaryAttribute) ||
        !isInlineViable(F).isSuccess() ||
        Caller.getFnAttribute("target-features") != F.getFnAttribute("target-features"))
      return false;
    // An objective stays a function of its own, and takes in all that it can, since each call
    // counts in a small request.
    const Clone &Into = *P.cloneWithBody(&Caller);
    if (Callee.Objective && Callee.Objective == Into.EntryOf)
      return false;
    if (stackBytesOf(F) > (InCycle.contains(&Into) ? MostInlinedStackInCycle : MostInlinedStack))
      return false;
    unsigned Size = F.getInstructionCount();
    if (CallerSize + Size > LargestCaller)
      return Size <= SmallCallee / 4;
    if (InLoop || Into.Objective)
      return Size <= SmallCallee || (Size <= LoopBodyCallee && hasOnlyShortLoops(F));
    return Size <= SmallCallee &&
           (Into.EntryOf || any_of(Call.args(), IsaPred<Function>) || !dwarfsItsCall(F));
  }

  /// Such a callee would only add a copy of itself to the link, and tie its caller to its edits.
  bool dwarfsItsCall(Function &F) {
    BlockSet Live = findLiveBlocks(F);
    return count_if(trueCallsIn(F),
                    [&](CallBase *Call) {
                      return Live.contains(Call->getParent()) && !isMathCall(*Call);
                    }) >= ManyCalls ||
           any_of(Opt.get<LoopAnalysis>(F).getLoopsInPreorder(), [&](Loop *L) {
             return Opt.get<ScalarEvolutionAnalysis>(F).getSmallConstantTripCount(L) > ShortLoop;
           });
  }

  bool hasOnlyShortLoops(Function &F) {
    return all_of(Opt.get<LoopAnalysis>(F).getLoopsInPreorder(), [&](Loop *L) {
      unsigned Trips = Opt.get<ScalarEvolutionAnalysis>(F).getSmallConstantMaxTripCount(L);
      return Trips != 0 && Trips <= ShortLoop;
    });
  }

  void reach(Clone &C, Clone *From) {
    if (From)
      From->Callees.insert(&C);
    if (!Reached.insert(&C).second)
      return;
    C.ReachedFrom = From;
    Unlinked.push_back(&C);
  }

  static bool isIndirect(const CallBase &Call) { return !isa<Constant>(Call.getCalledOperand()); }

  /// Tests for each target, where they are few. Returns whether there were any such calls.
  bool promoteIndirectCalls(Function &F) {
    bool Changed = false;
    for (CallBase *Call : trueCallsIn(F)) {
      if (!isIndirect(*Call))
        continue;
      SmallVector<Function *> Targets = targetsOf({.Type = Call->getFunctionType()});
      if (Targets.size() > MostPromotedTargets && !Call->getFunctionType()->isVarArg())
        continue;
      for (Function *Target : Targets)
        promoteCallWithIfThenElse(*Call, Target);
      callThroughRuntime(*Call); // To say that this target has no derivative.
      Changed = true;
    }
    return Changed;
  }

  void link(Clone &C) {
    if (promoteIndirectCalls(*C.Body))
      settle(C);
    for (CallBase *Call : trueCallsIn(*C.Body)) {
      SmallVector<Callback, 0> Callbacks;
      if (Clone *Callee = P.cloneCalledBy(*Call)) {
        reach(*Callee, &C);
      } else if (isIndirect(*Call)) {
        if (!Call->getFunctionType()->isVarArg())
          Callbacks.push_back({.Type = Call->getFunctionType()});
        callThroughRuntime(*Call);
      } else if (std::optional<CallRule> Rule = P.ruleFor(*Call)) {
        Callbacks = Rule->Callbacks;
        if (Call->hasFnAttr(StartsThread))
          ThreadStarters.insert(&C);
      }
      for (const Callback &Called : Callbacks)
        for (Function *Target : targetsOf(Called)) {
          Clone &Entry = entryOf(*Target);
          reach(Entry, &C);
          P.Replays |= Called.Untaped;
          if (Called.Concurrent)
            ConcurrentRoots.push_back(&Entry);
        }
    }
  }

  Program &P;
  ArrayRef<Function *> AddressTaken;
  Optimizer &Opt;
  SetVector<Function *> Objectives;
  std::map<Specialization, Clone *> ByOriginal;
  DenseMap<Function *, Clone *> Entries;
  StringMap<Function *> StandIns;
  /// The clones under way, each a callee of the one before.
  SmallSetVector<const Clone *, 16> Unsettled;
  SmallPtrSet<const Clone *, 16> InCycle, Reached;
  std::deque<Clone *> Unlinked;
  SmallVector<Clone *> ConcurrentRoots;
  SetVector<Clone *> ThreadStarters;
};

} // namespace

void markOptimized(Function &F) { F.addFnAttr(OptimizedAttribute); }

void buildClones(Program &P, ArrayRef<Callback> Roots, ArrayRef<Function *> AddressTaken,
                 Optimizer &Opt) {
  CloneBuilder(P, AddressTaken, Opt).build(Roots);
}

} // namespace ebb
