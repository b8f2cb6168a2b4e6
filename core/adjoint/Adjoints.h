//===- Adjoints.h - The adjoints of values and of memory ------------------===//
//
// The reverse sweep adds to the adjoint of each value that an instruction has used. That of a value
// lives in registers, and that of memory in the mirror. Taking an adjoint leaves zero behind, so
// that an earlier iteration starts afresh. How each update reaches memory is the plan's decision.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_ADJOINTS_H
#define EBB_CORE_ADJOINT_ADJOINTS_H

#include "core/adjoint/Primals.h"
#include "core/rules/Term.h"
#include "core/shadow/Mirror.h"

namespace ebb {

/// Within a block, adjoints are summed as SSA values. Between blocks they wait in variables, which
/// are zero whenever their value is not live.
class ValueAdjoints {
public:
  ValueAdjoints(const llvm::Function &Primal, const ReverseContext &Context, Primals &Values,
                llvm::IRBuilderBase &B);

  /// Does nothing if the value is not active in that plane.
  void add(llvm::Value *V, Plane P, Guarded Adjoint);
  /// The whole adjoint, once all users are reversed. It leaves zero behind. Its sum may be null.
  Guarded take(llvm::Value *V, Plane P);
  /// The same, as a plain value.
  llvm::Value *takeResolved(llvm::Value *V, Plane P);
  void endBlock();
  /// Between blocks: true only if nothing waits for a value.
  llvm::Value *isZero(llvm::Value *V, Plane P);

private:
  using Key = std::pair<llvm::Value *, unsigned>;
  llvm::AllocaInst *variableOf(Key K);

  const Activity &Active;
  Primals &Values;
  llvm::IRBuilderBase &B;
  llvm::MapVector<Key, Guarded> Pending;
  /// The values that get adjoints in other blocks than their own. Those wait in variables.
  llvm::SmallPtrSet<const llvm::Value *, 32> Waiting;
  llvm::DenseMap<Key, llvm::AllocaInst *> Variables;
};

/// The reverse of each access to memory, in one lane.
class MemoryAdjoints {
public:
  MemoryAdjoints(const Plan &ThePlan, const Program &P, llvm::Function &Reverse, Lane Of,
                 Primals &Values, llvm::IRBuilderBase &B);

  /// mirror(p) += adjoint, for a load or an atomic update.
  void add(llvm::Instruction &Load, Plane P, llvm::Value *Adjoint);
  llvm::Value *read(llvm::Instruction &Store, Plane P);
  /// The same, but it leaves zero behind, unless the store is that of an accumulation.
  llvm::Value *take(llvm::StoreInst &Store, Plane P);
  void clearLocal(llvm::Value *Pointer, llvm::Value *Bytes);

  /// Just before a loop's reverse, before each reversed block of it, after each reversed
  /// iteration, and just after it all.
  void openLoop(const llvm::Loop &L);
  void beginBlock(const llvm::BasicBlock &Block);
  void endIteration(const llvm::Loop &L);
  void closeLoop(const llvm::Loop &L);
  /// The update that the current iteration has set aside, and the making of it.
  llvm::Value *readStage(llvm::LoadInst &Load);
  void addNow(llvm::Instruction &Load, Plane P, llvm::Value *Adjoint);
  /// In a strip's last iteration: makes all its updates of the struct that begins with this field.
  void addStagedStructs(llvm::LoadInst &First);

private:
  struct Stage {
    llvm::AllocaInst *Object;
    uint64_t Offset, Stride;
    llvm::Type *Real;
  };
  struct ChainState {
    /// What has been summed so far for the element that each lag but the first reads next.
    llvm::SmallVector<llvm::AllocaInst *> Carried;
    /// What the current iteration adds at each lag.
    llvm::SmallVector<llvm::AllocaInst *> Shares;
    llvm::AllocaInst *LastAddress;
  };

  MirrorPlace placeOf(llvm::Instruction &Access, Plane P);
  void addAt(MirrorPlace Place, llvm::Type *T, llvm::Value *Adjoint);
  void addUnlessZero(MirrorPlace Place, llvm::Type *T, llvm::Value *Adjoint);
  /// What the update cache holds of an adjoint. Null if the mirror then has all of it.
  llvm::Value *readCache(llvm::Instruction &Store, const MirrorPlace &Place, bool Clears);
  llvm::CallInst *keepCallInFallback(const llvm::Instruction &Access, llvm::CallInst *LookUp) const;
  void addLocked(llvm::Instruction &Load, Plane P, llvm::Value *Adjoint);
  void reportIfMisaligned(llvm::Instruction &Access, Plane P);
  std::pair<llvm::Value *, llvm::Value *> boundsOf(const AccessGroup &Group, Plane P);
  llvm::ArrayRef<Chain> chainsOf(const llvm::Loop *L) const;
  void writeStage(const llvm::Instruction &Load, llvm::Value *Adjoint);
  llvm::Value *stageOf(const llvm::Instruction &Load);

  const Plan &ThePlan;
  const Program &TheProgram;
  Primals &Values;
  llvm::IRBuilderBase &B;
  Lane Of;
  Mirror TheMirror;
  llvm::DenseMap<std::pair<const AccessGroup *, unsigned>, llvm::Value *> BufferOffsets;
  llvm::DenseMap<const Chain *, ChainState> Chains;
  llvm::DenseMap<const llvm::Instruction *, Stage> Stages;
  /// The share that each load of a chain adds to.
  llvm::DenseMap<const llvm::Instruction *, llvm::AllocaInst *> Chained;
};

} // namespace ebb

#endif
