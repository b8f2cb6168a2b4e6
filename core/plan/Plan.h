//===- Plan.h - All decisions about one function's reverse sweep ----------===//
//
// The plan is plain data. It says which way the reverse sweep leaves each block, how it counts each
// loop, and where it gets each primal value that it needs. The emitters decide nothing.
//
// Whatever the plan can choose from is an ordinary instruction of the clone: a partial derivative,
// a trip count, a phi that tells which way control came, a call that copies a range. Such
// candidates have no users, and so vanish unless they are taped.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PLAN_PLAN_H
#define EBB_CORE_PLAN_PLAN_H

#include "core/analysis/Activity.h"
#include "core/normalize/Stack.h"
#include "core/program/Program.h"
#include "core/rules/Linearization.h"
#include "core/versioning/LoopVersioning.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace llvm {
class LoadInst;
} // namespace llvm

namespace ebb {

class ReverseWork;

/// What is known about the whole program.
struct ReverseContext {
  const Program &P;
  const Linearization &Terms;
  const Activity &Active;
  const ReverseWork &Work;
  /// Empty but for second order.
  const FactorTangents &Curvature;
};

/// How the reverse sweep goes on from the top of a block. A loop's header goes to its preheader or
/// to its latch, by the loop's counter.
struct Route {
  /// Predecessors, or else one dominator, if nothing on the way from there needs reversing.
  llvm::SmallVector<llvm::BasicBlock *, 2> Back;
  /// The index into `Back`, where there is a choice.
  llvm::Value *Selector = nullptr;
  /// For each of those, the block that is reversed next: itself, or a dominator, if that way leaves
  /// all adjoints zero until there.
  llvm::SmallVector<llvm::BasicBlock *, 2> Resumed = {};
  /// If there are any, and their adjoints are all zero, the way leads straight to the loop's
  /// header.
  llvm::SmallVector<llvm::Value *, 0> Entrants = {};
};

/// Loads that read one element in successive iterations, as u[i+1], u[i] and u[i-1] do. Their
/// adjoints are handed from iteration to iteration in registers, and reach memory in one update.
/// That turns a scatter with a loop-carried dependence into a gather.
struct Chain {
  /// By how many iterations of the reverse loop each comes after the first. Gaps are empty.
  llvm::SmallVector<llvm::SmallVector<llvm::LoadInst *, 1>> ByLag;
  /// The bytes by which the addresses move in one iteration of the reverse loop.
  int64_t Stride;
  /// Some lag is read only under a branch. A sum of zero is then not added, since the element may
  /// not exist, or may be another thread's.
  bool Guarded = false;

  /// The update goes to its address, which each iteration computes.
  llvm::LoadInst &trailing() const { return *ByLag.back().front(); }
};

/// How the reverse sweep runs an iteration again, just before it reverses it. The values that it
/// repeats then need no room on the tape.
struct ReplayPlan {
  /// The instructions of the loop that are run. Their stores go to replicas of local objects.
  llvm::SmallPtrSet<const llvm::Value *, 32> Repeated;
  /// The other values that those use, which are to be recorded.
  llvm::SetVector<llvm::Value *> Inputs;
  /// The loads among them that read from a copy, and the call that made it.
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Reloads;
};

struct LoopPlan {
  /// Counts the iterations from zero.
  llvm::PHINode *Counter = nullptr;
  /// The counter's last value, if it is known before the loop. Otherwise the counter is taped.
  llvm::Value *Last = nullptr;
  /// The loop has one exit that is reversed, so its reverse has one entry.
  bool SingleExit = false;
  /// It is an innermost loop whose iterations need not wait for each other.
  bool Independent = false;
  /// The reverse sweep takes them in the primal's order.
  bool InOrder = false;
  /// The same for an outer loop, if this holds at run time. The prefetcher then follows the tape.
  llvm::Value *InOrderIf = nullptr;
  /// Values that are used after such a loop, as a temporary in a module is. Their adjoints from
  /// there belong to the primal's last iteration, whenever the reverse sweep gets to that.
  llvm::SmallVector<llvm::Instruction *, 0> LastValues;
  llvm::SmallVector<Chain, 0> Chains;
  /// Loads whose updates may collide within a vector, or with the vector before. The loop runs in
  /// strips of `Strip` iterations that only set their adjoints aside. After each, one small loop
  /// for each list adds them.
  llvm::SmallVector<llvm::SmallVector<llvm::LoadInst *, 0>, 0> Staged;
  /// The first loads of the lists that are all the fields of a struct, in their order. Those are
  /// set aside as structs too, so that adding them takes no shuffles.
  llvm::SmallVector<llvm::LoadInst *, 0> WholeStructs;
  unsigned Strip = 0;
  /// The loop may be vectorised whatever overlaps. Its iterations then depend on each other only by
  /// adding to the same adjoints, and each such update covers whole vectors, one after the other.
  bool Parallel = false;
  /// Only its reverse can run in vectors.
  bool ScalarPrimal = false;
  /// The factors whose products are guarded. The others are clamped (see StrongZeros).
  llvm::SmallPtrSet<const llvm::Value *, 4> Unclamped;
  /// For a versioned loop: the groups whose adjoints are summed in a private buffer.
  llvm::SmallSetVector<std::pair<const AccessGroup *, unsigned>, 4> Buffers;
  /// Its stores ignore the thread's update cache. That is flushed before the loop, if it may hold
  /// any of their adjoints.
  bool Uncached = false, FlushesCache = false;
  /// For a versioned loop whose copies the runtime may revise: the revision that they are of.
  llvm::Value *Revision = nullptr;
  std::optional<ReplayPlan> Replay;
  /// Blocks that a branch leads to, which tape only in the iterations that get there.
  llvm::SmallVector<llvm::BasicBlock *, 0> SparseArms;
};

/// How the reverse of a load adds to the mirror.
enum class Update { Plain, Buffered, Cached, Locked };

struct Plan {
  /// The clone must not have its tangents yet.
  Plan(const Clone &Primal, const Program &P, const VersionedLoops &Versions);

  const Clone &Primal;
  const VersionedLoops &Versions;
  LocalObjects Locals;
  /// The primal has fast-math flags, so a value may round differently when it is recomputed.
  bool Inexact;
  /// Whether a factor that is not finite may be made so.
  bool MayClamp;
  bool MayCache;
  llvm::LoopInfo Loops;

  /// The blocks that are reversed, starting with that of the return.
  llvm::MapVector<llvm::BasicBlock *, Route> Routes;
  /// The latches that choose a minimum or a maximum. Nearly all iterations lose that *contest*, and
  /// have nothing to reverse.
  llvm::SmallPtrSet<const llvm::BasicBlock *, 2> Contests;
  /// The loops that are reversed.
  llvm::MapVector<const llvm::Loop *, LoopPlan> LoopPlans;
  /// The staged loads that only some iterations get to.
  llvm::SmallSetVector<const llvm::LoadInst *, 4> Optional;
  /// The loads and stores of `a[index] += x` in versioned loops. The reverse of such a pair leaves
  /// the adjoint of `a` as it is, so iterations may take it in any order.
  llvm::SmallPtrSet<const llvm::Instruction *, 16> Accumulations;
  /// Another way to get a value that is no plain arithmetic. For a phi that moves in even steps it
  /// is a function of its loop's counter, and for one below small branches a selection.
  llvm::DenseMap<const llvm::Value *, llvm::Value *> ClosedForms;
  /// Plain where a load is not listed.
  llvm::MapVector<const llvm::LoadInst *, Update> Updates;
  /// The stores that several threads may make at once. Their reverses take a lock.
  llvm::SmallPtrSet<const llvm::Instruction *, 4> CommonStores;

  /// The values to be recorded (TBR): the primal values that the reverse sweep reads.
  llvm::SetVector<llvm::Value *> ToBeRecorded;
  /// Those, or what they are recomputed from, that the forward sweep keeps.
  llvm::SetVector<llvm::Value *> Taped;
  /// The loads that are done again: from the copy that this call made, or else, if that is null,
  /// from memory that nothing overwrites.
  llvm::MapVector<const llvm::Value *, llvm::Value *> Reloads;
  /// Calls that copy a local array or the elements of a column or a row, and a load that each is
  /// for.
  llvm::MapVector<llvm::Instruction *, const llvm::Instruction *> Gathers;
  /// The loads whose elements a local array still holds at the end, and the call that copies it.
  llvm::DenseMap<const llvm::LoadInst *, llvm::Value *> FinalCopies;
  /// For a block in a sparse arm of its own loop, the innermost such arm.
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> Arms;
  /// The calls that leave a record.
  llvm::SmallVector<llvm::Instruction *> Calls;

  /// The innermost loop around a value's definition, or null.
  const llvm::Loop *scopeOf(const llvm::Value *V) const;
  /// The loop, or the one around it, that is replayed. Null if there is none.
  const llvm::Loop *replayOf(const llvm::Loop *L) const;
  bool isReplayed(const llvm::Value *V) const;
  /// For a call that copies memory, one of the loads that it serves. Otherwise null.
  const llvm::Instruction *loadCopiedBy(llvm::Value *V) const;
  /// Whether the thread's update cache may hold something in a loop, or outside all loops.
  bool usesCache(const llvm::Loop *Scope) const;
  /// Whether another thread may update the adjoint of what a load or any kind of store reaches.
  /// If not, that of a store is not in the cache either.
  bool mayBeShared(const llvm::Instruction &Access) const;
  bool isCounter(const llvm::Value *V) const;
  StrongZeros strongZerosFor(const Term &T, const llvm::Instruction &I) const;

  /// What the reverse sweep computes a value from that is not taped.
  llvm::SmallVector<llvm::Value *, 4> ingredientsOf(llvm::Value *V) const;

  void print(llvm::raw_ostream &Out) const;
  /// Empty if the emitters can follow the plan. Otherwise what is wrong with it.
  std::string verify() const;
};

/// Adds the candidates to the clone, and decides.
void makePlan(Plan &ThePlan, const ReverseContext &Context, Optimizer &Opt);

} // namespace ebb

#endif
