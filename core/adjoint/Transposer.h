//===- Transposer.h - The adjoints of instructions, in all lanes ----------===//
//
// All lanes share the primal values. For second order, lane 1 is the tangent of lane 0, so a term
// c * a adds c * a' + c' * a to it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_TRANSPOSER_H
#define EBB_CORE_ADJOINT_TRANSPOSER_H

#include "core/adjoint/Adjoints.h"
#include "core/adjoint/RoundingSums.h"
#include "core/adjoint/Variants.h"

#include "llvm/IR/InstVisitor.h"

namespace ebb {

struct LaneAdjoints {
  ValueAdjoints OfValues;
  MemoryAdjoints OfMemory;
};

class Transposer : private llvm::InstVisitor<Transposer> {
public:
  Transposer(llvm::Function &Reverse, const Plan &ThePlan, const ReverseContext &Context,
             const VariantTable &Table, Primals &Values, llvm::IRBuilderBase &B);

  /// Emits the transposes of a block's instructions but its phis, last first.
  void transposeBlock(llvm::BasicBlock &Block);
  /// Empties the thread's update cache, before the runtime gets to see the mirror.
  void flushUpdates();

  std::deque<LaneAdjoints> Lanes;
  RoundingSums Rounding;

private:
  friend class llvm::InstVisitor<Transposer>;

  void visitInstruction(llvm::Instruction &I);
  void visitLoadInst(llvm::LoadInst &I) { returnToMemory(I); }
  void visitStoreInst(llvm::StoreInst &I);
  void visitAtomicRMWInst(llvm::AtomicRMWInst &I);
  void visitMemSetInst(llvm::MemSetInst &I) { clear(I.getRawDest(), I.getLength()); }
  void visitMemTransferInst(llvm::MemTransferInst &I);
  void visitCallBase(llvm::CallBase &I);

  bool servesAllLanes(const llvm::Instruction &I) const;
  void transposeTerm(const Term &T, llvm::Instruction &I, Plane P, Guarded Adjoint);
  void returnToMemory(llvm::Instruction &Load);
  void clear(llvm::Value *Pointer, llvm::Value *Bytes);

  const Plan &ThePlan;
  const ReverseContext &Context;
  const Activity &Active;
  const VariantTable &Table;
  Primals &Values;
  llvm::IRBuilderBase &B;
  LaneAdjoints *Current = nullptr;
};

} // namespace ebb

#endif
