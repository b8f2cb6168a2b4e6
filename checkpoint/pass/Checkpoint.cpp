//===- Checkpoint.cpp - Marked loops --------------------------------------===//
//
// A marked loop becomes a function that runs one step, and checkpoint/runtime calls it in whatever
// order it needs. Forward mode does that only to fixed points. Three rewrites make that possible:
//
//  - Outlining.cpp cuts the step out of its function.
//  - Objects.cpp keeps alive the stack objects that a replay may use.
//  - Accesses.cpp tells the runtime what memory is written, which is all that snapshots hold, and
//    for a recording what is read.
//
// The last also serves the replay of a whole objective. A program that replays nothing gets none of
// this.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Checkpoint.h"

#include "checkpoint/pass/Rewrites.h"
#include "libraries/pass/NameTable.h"
#include "runtime/tape/float_environment.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb::checkpoint {

StringRef calleeName(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->getCalledFunction() ? Call->getCalledFunction()->getName() : "";
}

/// Such code only replays what a recording ran, and must make the same calls of the runtime.
static bool followsRecording(Mode M) { return M.Shape.purpose == abi::Purpose::PushForward; }

/// The clones that may be on the stack while a marked loop runs.
static SetVector<Function *> findLiveAtLoops(ArrayRef<CloneInfo> Clones) {
  SetVector<Function *> Live;
  DenseMap<Function *, SmallVector<Function *>> Callers;
  for (const CloneInfo &Clone : Clones) {
    for (Function *Callee : Clone.Callees)
      Callers[Callee].push_back(Clone.Body);
    if (any_of(instructions(*Clone.Body), [](Instruction &I) { return calleeName(I) == RunLoop; }))
      Live.insert(Clone.Body);
  }
  for (size_t Next = 0; Next != Live.size(); ++Next)
    for (Function *Caller : Callers[Live[Next]])
      Live.insert(Caller);
  return Live;
}

static bool runsFixedPoint(const Instruction &I) {
  return calleeName(I) == RunLoop && !cast<Constant>(I.getOperand(2))->isNullValue();
}

static void announceFloatModes(Function &F) {
  static constexpr StringLiteral Setters[] = {
      "fesetround",        "fesetenv",       "fesetmode",       "feupdateenv",
      "llvm.set.rounding", "llvm.set.fpenv", "llvm.set.fpmode", "llvm.x86.sse.ldmxcsr"};
  for (Instruction &I : instructions(F))
    if (any_of(Setters, [&](StringRef Name) { return calleeName(I).starts_with(Name); })) {
      IRBuilder<> B(&I);
      EBB_EMIT(B, __ebb_will_change_float_modes);
    }
}

namespace {

/// The runtime functions that this handler inserts or that stand-ins call, by whether they have a
/// reverse.
constexpr NameTable<bool>::Row Routines[] = {
    {true, "__ebb_{run_loop,will_change_float_modes,pop_objects}"},
    {false,
     "__ebb_{rethrow_from_loop,check_iterations,overrules_skip,lone_fixed_point,push_object} "
     "__ebb_{will_synchronize,note_unordered_sums,replaying} __ebb_announced_{writes,reads} "
     "__ebb_will_write{,_pieces} __ebb_will_read{,_pieces,_text,_type,_tree}"}};

class CheckpointHandler final : public CallHandler {
public:
  bool protect(Module &M) override {
    bool Changed = false;
    for (Function &F : M)
      Changed |= protectMarkers(F);
    return Changed;
  }

  bool prepare(Function &F, Mode M) override {
    bool Changed = refuseBypasses(F);
    Changed |= outlineMarkedLoops(F, M.reverses() || followsRecording(M) ? Loops::All
                                                                         : Loops::FixedPoints);
    // This counts as no change, since the optimiser may undo it in each round.
    if (F.getParent()->getFunction("ebb_fixed_point"))
      overruleSkipsInCallee(F);
    return Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    if (markerOf(Call) == abi::Marker::FixedPoint)
      return CallRule::swapFor("__ebb_lone_fixed_point", /*HasReverse=*/false);
    if (markerOf(Call) != abi::Marker::None)
      return CallRule::passive();
    static const NameTable<bool> Table{Routines};
    StringRef Name = calleeName(Call);
    const bool *HasReverse = Table.find(Name);
    if (!HasReverse)
      return std::nullopt;
    CallRule Rule = CallRule::swapFor("", *HasReverse);
    if (Name == RunLoop)
      Rule.Callbacks.push_back({.Target = cast<Function>(Call.getArgOperand(0)), .Untaped = true});
    return Rule;
  }

  std::optional<Summary> summary(const Function &Callee, const CallBase &) const override {
    using enum PointerEffect::Kind;
    if (Callee.getName() == RunLoop)
      return Summary{{Calls, 0, 1}};
    if (Callee.getName() == "__ebb_push_object")
      return Summary{{Allocates, Pointers::Result}};
    if (Callee.getName() == "__ebb_pop_objects" || Callee.getName().starts_with("__ebb_will_"))
      return Summary();
    return std::nullopt;
  }

  void lower(ArrayRef<CloneInfo> Clones, Mode M) override {
    SetVector<Function *> Live = findLiveAtLoops(Clones);
    for (Function *F : Live)
      moveToHeap(*F, Objects::All);
    for (const CloneInfo &Clone : Clones) {
      HasFixedPoints |= any_of(instructions(*Clone.Body), runsFixedPoint);
      if (M.reverses())
        announceFloatModes(*Clone.Body);
    }
    TracksWrites = followsRecording(M) ? HasFixedPoints : !Live.empty() || M.Repeats;
    TracksReads = TracksWrites && M.KeepsReads && !followsRecording(M);
  }

  void finish(Function &F) override {
    if (TracksWrites)
      announceAccesses(F, TracksReads);
    if (TracksReads)
      announceForeignReads(F);
    if (TracksWrites)
      announceUnorderedSums(F);
    if (HasFixedPoints)
      announceSynchronization(F);
  }

private:
  bool TracksWrites = false, TracksReads = false, HasFixedPoints = false;
};

} // namespace
} // namespace ebb::checkpoint

std::unique_ptr<ebb::CallHandler> ebb::createCheckpointHandler() {
  return std::make_unique<checkpoint::CheckpointHandler>();
}
