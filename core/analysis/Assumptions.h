//===- Assumptions.h - What a loop's test will make sure of ---------------===//
//
// Some rewrites make a loop regular enough to be versioned, but are right only if a condition holds
// at run time. They are made on trial, and can be taken back. The versioned loop keeps them, the
// fallback does not, and the test between the two checks the conditions.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_ASSUMPTIONS_H
#define EBB_CORE_ANALYSIS_ASSUMPTIONS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/IRBuilder.h"

namespace llvm {
class SCEV;
} // namespace llvm

namespace ebb {

class Assumptions {
public:
  static constexpr int64_t IndexLimit = int64_t{1} << 32;
  /// Wherever the access runs, the value is in [0, IndexLimit).
  struct Index {
    llvm::Instruction *Access;
    const llvm::SCEV *Value;
  };
  llvm::SmallVector<Index> Indices;
  /// Loads whose memory no store of the loop reaches.
  llvm::SmallPtrSet<const llvm::Instruction *, 8> Unwritten;
  /// Loads of what the program may not read, and the choices among their values, each after its
  /// operands. Only the versioned loop may keep these. They stand for the loads that it loses.
  llvm::SmallSetVector<llvm::Instruction *, 8> Speculated;
  llvm::SmallVector<llvm::Instruction *> Superseded;
  /// Blocks that no iteration enters, if `Condition` holds, and all that only they lead to.
  llvm::SmallVector<llvm::BasicBlock *> Avoided;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Unreached;
  /// What is tested before the inspector runs, or null.
  llvm::Value *Condition = nullptr;
  /// Where a fixed condition chooses between two ways through the loop, the one that is left to
  /// another version. The fallback becomes that.
  llvm::BasicBlock *OtherWay = nullptr;
  /// Whether a stride that is taken to be one may well not be. The fallback is versioned for that.
  bool GuessesStrides = false;

  void require(llvm::IRBuilderBase &B, llvm::Value *Holds) {
    Condition = Condition ? B.CreateAnd(Condition, Holds) : Holds;
  }

  /// At most once for each operand.
  void replace(llvm::Use &Operand, llvm::Value *With) {
    Replaced.emplace_back(&Operand, Operand.get());
    Operand = With;
  }

  /// Takes the rewrites back, and the next time makes them again. Returns whether there are any.
  bool toggle() {
    for (auto &[Operand, Other] : Replaced) {
      llvm::Value *Present = *Operand;
      *Operand = std::exchange(Other, Present);
    }
    return !Replaced.empty();
  }

private:
  llvm::SmallVector<std::pair<llvm::Use *, llvm::Value *>> Replaced;
};

} // namespace ebb

#endif
