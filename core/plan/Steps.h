//===- Steps.h - The steps of planning, in order --------------------------===//
//
// makePlan runs these steps in the order below. Each fills in its own part of the plan, and reads
// only the parts before it. A new choice belongs to the step of its subject, with a field in Plan.h
// for the emitters to follow and a line in the plan's printer.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PLAN_STEPS_H
#define EBB_CORE_PLAN_STEPS_H

#include "core/normalize/ControlFlow.h"
#include "core/plan/Plan.h"

namespace llvm {
class DominatorTree;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// What each step works on. The plan's own LoopInfo is the one that `Evolution` uses.
struct Planning {
  Plan &ThePlan;
  const ReverseContext &Context;
  const llvm::DominatorTree &Dominators;
  llvm::ScalarEvolution &Evolution;
  BlockSet Live;
  /// The width of the target's vectors.
  uint64_t VectorBits;
};

/// Before the steps: in a loop that finds a minimum or a maximum, puts the choice in a block of its
/// own, and adds that to the plan's `Contests`.
void splitContests(Plan &ThePlan, const ReverseContext &Context, llvm::DominatorTree &Dominators);

/// Routes, and for each loop on them its counter, its trip count and its closed forms.
void planControl(const Planning &In);
/// The order of iterations, chains and strips.
void planLoops(const Planning &In);
/// For each innermost loop, the factors that are left to guards.
void planStrongZeros(const Planning &In);
/// Buffers, caches and locks, for the updates that threads share.
void planUpdates(const Planning &In);
/// Closed forms for the loads that read one column, or one row of a local array, again and again.
void planGathers(const Planning &In);
/// Copies of local arrays, as they are when the function returns.
void planScratch(const Planning &In);
/// Closed forms for the phis below small branches.
void planGates(const Planning &In);
/// What is to be recorded, and whether it is taped, reloaded or recomputed.
void planValues(const Planning &In);
/// For each copy, the outermost loop that leaves its array as it is (memory/Steadiness.h).
void planPeriods(const Planning &In);
/// For each versioned loop with copies, the revision that its reverse restores.
void planRevisions(const Planning &In);
/// The arms that have frames of their own.
void planArms(const Planning &In);
/// Where the routes go on, past code that is left with no adjoints.
void planSkips(const Planning &In);

/// A part of planValues, once the cut is chosen: the loops to replay. Returns what the replays
/// read.
llvm::SmallVector<llvm::Value *> planReplays(const Planning &In);

/// Where a load can be done again: in the copy that this call makes, or, if that is null, in place.
std::optional<llvm::Value *> findCopyFor(const Planning &In, llvm::LoadInst &Load);
/// Whether a group's copy is likely to be one that an earlier loop has put on the tape already.
bool sharesTapedCopy(const Planning &In, const AccessGroup &Group);
/// An estimate of how often the body of a loop runs in a call.
double frequencyOf(const Planning &In, const llvm::Loop *Scope);
/// An estimate of the bytes that a value, or the copy that it stands for, takes in a call.
double costOfTaping(const Planning &In, llvm::Value *V);

/// The instructions of a loop that are reversed, in the primal's order.
llvm::SmallVector<llvm::Instruction *> findWork(const Planning &In, const llvm::Loop &L);

/// The values whose adjoints the reverse of an instruction may add to, once for each time. Where
/// terms are multiplied out, those are not its operands.
llvm::SmallVector<llvm::Value *, 4> sourcesOf(const ReverseContext &Context,
                                              const llvm::Instruction &I);

/// Such a loop stays scalar, whatever else is known of it.
bool callsLibrary(const llvm::Loop &L);

/// Whether a load covers whole, aligned reals in each of these planes.
bool isAlignedFor(const llvm::LoadInst &Load, PlaneSet Planes);

/// Whether a load or a store covers just one aligned real in each of these planes.
bool isOneReal(const llvm::Instruction &Access, PlaneSet Planes);

/// Whether an instruction can be executed again on the same operands, with the same result and at
/// small cost. With `Inexact`, the function's arithmetic may round differently the second time.
bool isRecomputable(const llvm::Instruction &I, bool Inexact);

} // namespace ebb

#endif
