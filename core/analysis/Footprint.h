//===- Footprint.h - The memory that a loop nest reaches ------------------===//
//
// A loop's loads and stores, with those of its inner loops, fall into groups, by their base pointer
// and by whether the loop writes there. The access range of each group is not proved but measured:
// an *inspector*, which is the loop with nothing left but its control and its addresses, runs
// first. This analysis says whether an inspector can be made, and where it takes its measurements.
// Foresight.h says what such an inspector can know.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_FOOTPRINT_H
#define EBB_CORE_ANALYSIS_FOOTPRINT_H

#include "core/analysis/Assumptions.h"
#include "core/normalize/ControlFlow.h"

#include "llvm/ADT/MapVector.h"

#include <optional>

namespace llvm {
class AAResults;
class DominatorTree;
class Instruction;
class Loop;
class LoopInfo;
class SCEV;
class ScalarEvolution;
class Value;
} // namespace llvm

namespace ebb {

class LocalObjects;

/// At the end of `Where`, a group's access range grows to cover the offsets [Begin, End) from its
/// base.
struct Measurement {
  llvm::BasicBlock *Where;
  const llvm::SCEV *Begin, *End;
  /// How many bytes the accesses that it stands for move.
  const llvm::SCEV *Traffic;
  /// A *row* is what one run of the innermost loop reaches. This is the least distance from the end
  /// of one row to the start of the next among those that the measurement spans, or null if it is
  /// one.
  const llvm::SCEV *Gap = nullptr;
};

struct Footprint {
  struct Group {
    /// One within the loop stands for the rows of a table (RowTables.h). The offsets are then whole
    /// addresses.
    llvm::Value *Base;
    bool Written;
    /// The loop reaches both ends of the range, so all of it is memory that can be read.
    bool Exact;
    /// It is of fields that lie between those of the written group with the same base.
    bool Interleaved = false;
    /// Its loads are under branches on reals, or have indices that those choose. It is then part of
    /// an exact group of the same array, if there is one.
    bool Guessed = false;
    std::optional<size_t> Host = {};
    /// The first group of its array, if that is read in several slices (Slices.h).
    std::optional<size_t> FirstSlice = {};
    /// Some of the guessed loads run even where the program's would not (Speculation.h).
    bool Speculative = false;
    /// It is written, but each load finds what was there before the loop, if the rows ascend.
    bool ReadsFirst = false;
    /// The same with what is there after the loop: each load reads a row that has just been
    /// written.
    bool ReadsLast = false;
    llvm::SmallVector<llvm::Instruction *> Accesses = {};
    /// Empty for memory that the loop is proved to leave alone, if its range is not needed or not
    /// to be had.
    llvm::SmallVector<Measurement> Measurements = {};
    /// One measurement spans whole rows of one loop, so the inspector can tell if they are
    /// disjoint.
    bool HasRows = true;
    /// How many of its accesses go along the rows of a table. Other memory may lie between those,
    /// so its range counts as dense only if one such pass would fill much of it.
    unsigned Passes = 0;

    /// Whether one copy of the range can serve the group's loads.
    bool mayBeCopied() const { return Exact || ReadsFirst || ReadsLast || (Guessed && !Host); }
  };

  /// Written groups come first. All stores are in one, but a load may be in none.
  llvm::SmallVector<Group, 0> Groups;
  /// The range of what is assumed of wide indices, as if they were addresses.
  Group Indices = {};
  /// The blocks from which the inspector jumps ahead, since their branch is not stable.
  llvm::MapVector<llvm::BasicBlock *, llvm::BasicBlock *> Shortcuts;
  /// Whether the loops within this one would tell more accesses apart, or copy what it would tape.
  bool Blurred = false;
  /// Whether some group is of the rows of a table.
  bool SpansTables = false;
};

struct FootprintContext {
  llvm::LoopInfo &Loops;
  const llvm::DominatorTree &Dominators;
  llvm::ScalarEvolution &Evolution;
  llvm::AAResults &Aliases;
  const LocalObjects &Locals;
  const BlockSet &Live;
  /// The derivatives of constant memory are locked or copied by their range.
  bool MeasuresDerivatives;
  /// The function's outermost loops may be shared among threads.
  bool Concurrent;
};

std::optional<Footprint> analyzeFootprint(llvm::Loop &TheLoop, const Assumptions &Assumed,
                                          const FootprintContext &Context, bool MaySpanTables);

/// Whether each loop of a nest has only a few iterations.
bool isShort(const llvm::Loop &L, llvm::ScalarEvolution &Evolution);

/// The number of the last iteration of a loop that ends normally, as an i64 that can be computed in
/// its preheader, or null.
const llvm::SCEV *lastIteration(const llvm::Loop &L, const BlockSet &Live,
                                llvm::ScalarEvolution &Evolution);

} // namespace ebb

#endif
