//===- LoopVersioning.h - Loops that are tested for overlap ---------------===//
//
// Nearly all that makes an adjoint loop fast needs to know that the loop does not write what it
// reads. Neither `restrict` nor Fortran's rules can be trusted with that, so it is tested at run
// time:
//
//   inspector;  if (the groups are disjoint) versioned loop; else the loop as it was
//
// Both versions are then differentiated like any other code. For the versioned one, the plan may
// copy a group's whole access range in place of taping its loads, and may reorder the updates of
// its adjoints.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_LOOPVERSIONING_H
#define EBB_CORE_VERSIONING_LOOPVERSIONING_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <deque>

namespace llvm {
class BasicBlock;
class CallInst;
class Function;
class Instruction;
class MDNode;
class Value;
} // namespace llvm

namespace ebb {

class Optimizer;
class Program;

/// The accesses of a versioned loop through one base pointer. No written group shares a byte with
/// any other.
struct AccessGroup {
  /// The header of the versioned loop.
  llvm::BasicBlock *Header;
  bool Written;
  llvm::SmallVector<llvm::Instruction *> Accesses;
  /// The addresses reached, as i64. Null for a group that is apart by proof, and not measured.
  llvm::Value *Begin = nullptr, *End = nullptr;
  /// The loop reads only rows that it has just written, and so the copy comes after it.
  bool ReadsLast = false;
  /// The loop reads elements that the program does not, and that another thread may be writing.
  bool Speculative = false;
  /// The call that copies the range, or null. It stays only if the plan tapes its result.
  llvm::CallInst *Copy = nullptr;
  /// The part of the test that says that the range is not far larger than what is used of it, and
  /// can be read. It stays only if the plan handles the range as a whole. Null if it always stays.
  llvm::Instruction *IsDense = nullptr;
  /// Whether no two runs of an innermost loop write the same address, in any group of the loop.
  llvm::Value *RowsAreApart = nullptr;
  /// The first of the groups that read slices of one array. Their ranges may turn out the same.
  const AccessGroup *FirstSlice = nullptr;
  /// Alias scopes, which hold for the mirror too.
  llvm::MDNode *Scope = nullptr, *ApartFrom = nullptr;
};

/// Takes out a call that is some group's Copy.
void withdrawCopy(llvm::Instruction &Copy);

/// Whether an access, of the primal or of its mirror, has the scope of a written group.
bool isOfWrittenGroup(const llvm::Instruction &Access);

/// The groups of all versioned loops of one clone. Their addresses are stable.
class VersionedLoops {
public:
  explicit VersionedLoops(std::deque<AccessGroup> Found);
  VersionedLoops(VersionedLoops &&) = default;

  const std::deque<AccessGroup> &groups() const { return Groups; }
  const AccessGroup *groupOf(const llvm::Value *Access) const { return ByAccess.lookup(Access); }
  const AccessGroup *groupCopiedBy(const llvm::Value *Call) const { return ByCopy.lookup(Call); }

  /// Notes a load of the tangent of another, at an offset from it. The loads of one group's
  /// tangents in one plane are a group too, so that they may be read from a copy.
  void addTangentLoad(llvm::Instruction &Tangent, const llvm::Instruction &Primal,
                      llvm::Value *Offset);

private:
  std::deque<AccessGroup> Groups;
  llvm::DenseMap<const llvm::Value *, const AccessGroup *> ByAccess, ByCopy;
  llvm::DenseMap<std::pair<const AccessGroup *, llvm::Value *>, AccessGroup *> Twins;
};

/// Versions the loops of a clone that are worth it. They stay canonical.
VersionedLoops versionLoops(llvm::Function &F, const Program &P, Optimizer &Opt);

} // namespace ebb

#endif
