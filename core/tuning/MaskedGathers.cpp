//===- MaskedGathers.cpp - Indexed reads under a branch -------------------===//

#include "core/tuning/MaskedGathers.h"

#include "core/support/Hoisting.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral ZerosName = "ebb.zeros";
/// In bytes. The fields of a struct up to this size share one choice of address.
constexpr int64_t LargestStruct = 256;

Constant *zerosOf(Module &M) {
  auto *Bytes = ArrayType::get(Type::getInt8Ty(M.getContext()), LargestStruct);
  return M.getOrInsertGlobal(ZerosName, Bytes, [&] {
    auto *Zeros = new GlobalVariable(M, Bytes, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                     Constant::getNullValue(Bytes), ZerosName);
    Zeros->setAlignment(Align(LargestStruct));
    return Zeros;
  });
}

class Unmasker {
public:
  Unmasker(const Loop &L, LoopInfo &Loops, DominatorTree &Dominators, AAResults &Aliases)
      : L(L), Loops(Loops), Dominators(Dominators), Aliases(Aliases) {}

  void unmask(LoadInst &Load) {
    BasicBlock *Arm = Load.getParent();
    Instruction *Fork =
        Dominators.findNearestCommonDominator(Arm, L.getLoopLatch())->getTerminator();
    auto [Base, Offset] = splitAddress(Load);
    if (Load.getDataLayout().getTypeStoreSize(Load.getType()) > LargestStruct ||
        !isClearWay(*Fork, Load) || !hoistAbove(Base, *Fork, Dominators))
      return;
    Value *&Safe = SafeBases[{Arm, Base}];
    if (!Safe) {
      IRBuilder<> B(Fork);
      Safe = B.CreateSelect(emitIsTaken(B, *Arm), Base, zerosOf(*Load.getModule()));
      // The vectoriser may make scalar all that leads to an address within the load's block.
      SplitBlock(Fork->getParent(), Fork, &Dominators, &Loops);
    }
    Load.moveBefore(Fork);
    IRBuilder<> B(&Load);
    Load.setOperand(0, B.CreatePtrAdd(Safe, B.getInt64(Offset)));
    Load.dropUBImplyingAttrsAndUnknownMetadata(
        {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  }

private:
  static std::pair<Value *, int64_t> splitAddress(LoadInst &Load) {
    const DataLayout &DL = Load.getDataLayout();
    int64_t Offset = 0;
    Value *Base = GetPointerBaseWithConstantOffset(Load.getPointerOperand(), Offset, DL);
    bool IsField = Offset >= 0 && isAligned(Load.getAlign(), Offset) &&
                   Offset + DL.getTypeStoreSize(Load.getType()) <= LargestStruct;
    return IsField ? std::pair(Base, Offset) : std::pair(Load.getPointerOperand(), int64_t{0});
  }

  /// Whether just one way leads from a fork to a load, with no store that it might read, and with
  /// conditions that are known at the fork.
  bool isClearWay(Instruction &Fork, LoadInst &Load) const {
    MemoryLocation Place = MemoryLocation::get(&Load);
    BasicBlock *Block = Load.getParent();
    if (Aliases.canInstructionRangeModRef(Block->front(), Load, Place, ModRefInfo::Mod))
      return false;
    while ((Block = Block->getSinglePredecessor())) {
      auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
      if (!Branch ||
          (Branch->isConditional() && !hoistAbove(Branch->getCondition(), Fork, Dominators)))
        return false;
      if (Branch == &Fork)
        return true;
      if (Aliases.canBasicBlockModify(*Block, Place))
        return false;
    }
    return false;
  }

  /// For an arm with a clear way from the builder's place.
  static Value *emitIsTaken(IRBuilderBase &B, BasicBlock &Arm) {
    auto &Branch = *cast<BranchInst>(Arm.getSinglePredecessor()->getTerminator());
    Value *Taken = Branch.isConditional() ? Branch.getCondition() : B.getTrue();
    if (Branch.getSuccessor(0) != &Arm)
      Taken = B.CreateNot(Taken);
    return Branch.getParent() == B.GetInsertBlock()
               ? Taken
               : B.CreateLogicalAnd(emitIsTaken(B, *Branch.getParent()), Taken);
  }

  const Loop &L;
  LoopInfo &Loops;
  DominatorTree &Dominators;
  AAResults &Aliases;
  DenseMap<std::pair<BasicBlock *, Value *>, Value *> SafeBases;
};

} // namespace

void unmaskGathers(Loop &L, LoopInfo &Loops, DominatorTree &Dominators, AAResults &Aliases,
                   ScalarEvolution &SE) {
  LoopBlocksRPO Order(&L);
  Order.perform(&Loops);
  SmallVector<LoadInst *> Masked;
  for (BasicBlock *Block : Order)
    for (Instruction &I : make_filter_range(*Block, IsaPred<LoadInst>))
      if (!Dominators.dominates(Block, L.getLoopLatch()) && strideOf(&I, L, SE) == 0 &&
          cast<LoadInst>(I).isSimple() && !isSafeToSpeculativelyExecute(&I))
        Masked.push_back(cast<LoadInst>(&I));
  Unmasker Mover(L, Loops, Dominators, Aliases);
  for (LoadInst *Load : Masked)
    Mover.unmask(*Load);
}

void mergeUniformGathers(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isa<SelectInst>(I) || !I.getOperand(0)->getType()->isVectorTy())
      continue;
    Value *Address = getSplatValue(I.getOperand(1)), *Idle = getSplatValue(I.getOperand(2));
    if (!Address || !Idle || Idle->getName() != ZerosName)
      continue;
    IRBuilder<> B(&I);
    Value *One = B.CreateSelect(B.CreateOrReduce(I.getOperand(0)), Address, Idle);
    I.replaceAllUsesWith(
        B.CreateVectorSplat(cast<VectorType>(I.getType())->getElementCount(), One));
    I.eraseFromParent();
  }
}

} // namespace ebb
