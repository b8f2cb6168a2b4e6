//===- Rewrites.h - The parts of the checkpoint handler -------------------===//

#ifndef EBB_CHECKPOINT_PASS_REWRITES_H
#define EBB_CHECKPOINT_PASS_REWRITES_H

#include "checkpoint/runtime/abi.h"
#include "core/program/Calls.h"
#include "core/support/LoopAnalyses.h"

namespace ebb::checkpoint {

constexpr llvm::StringLiteral RunLoop = "__ebb_run_loop",
                              FixedPointAhead = "__ebb_fixed_point_ahead";

/// Empty unless the instruction is a direct call.
llvm::StringRef calleeName(const llvm::Instruction &I);

/// Which marker an instruction calls, if any.
abi::Marker markerOf(const llvm::Instruction &I);

/// Whether only an error leaves a loop this way.
bool isAbnormalExit(const llvm::BasicBlock &Exit);

/// Readies the markers for the optimiser. Returns whether there was one.
bool protectMarkers(llvm::Function &F);

/// Replaces marked loops by calls of the runtime. Returns whether there was one.
enum class Loops { FixedPoints, All };
bool outlineMarkedLoops(llvm::Function &F, Loops Which);

/// Makes an iteration run whole, and stay in its loop, whenever `Forced` is true.
void overruleExits(llvm::Loop &L, const llvm::LoopInfo &Info, llvm::Value *Forced);

/// Marks the function that the body of a marked loop has become, and its clones.
constexpr llvm::StringLiteral StepAttribute = "ebb-step";

/// Lets the runtime overrule the tests of convergence that skip an update: those of a fixed point's
/// own loop, and those in any function that such a loop may call.
void overruleSkips(llvm::Loop &L, LoopAnalyses &Analyses);
void overruleSkipsInCallee(llvm::Function &F);
/// Stops the program where a test of convergence goes round a fixed point's loop.
bool refuseBypasses(llvm::Function &F);

/// Emits whether an iteration gives a phi of its loop's header anything but its old value. Returns
/// null if each does.
llvm::Value *maybeEmitIsRenewed(llvm::PHINode &Carried, llvm::Value *Next);

/// The kind of a fixed point's loop, by the barriers in it.
abi::LoopKind classifyFixedPoint(const llvm::Loop &L, const llvm::DominatorTree &Dominators);
/// Tell the runtime where threads meet, and where they add in an order that may vary.
void announceSynchronization(llvm::Function &F);
void announceUnorderedSums(llvm::Function &F);

/// Gives stack objects storage that outlasts their frame.
enum class Objects { Dynamic, All };
void moveToHeap(llvm::Function &F, Objects Which);

/// Announces each of the program's writes to the runtime before it happens, and its reads if asked.
void announceAccesses(llvm::Function &F, bool ReadsToo);
/// The same for what functions with no source read.
void announceForeignReads(llvm::Function &F);

} // namespace ebb::checkpoint

#endif
