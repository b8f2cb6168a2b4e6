//===- Masks.cpp - Masks or branches, whichever is cheaper ----------------===//

#include "core/tuning/Masks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {
namespace {

/// The part of a block from a mask to the last store under it.
struct Stretch {
  Instruction *Mask = nullptr, *Last = nullptr;
  unsigned Stores = 0;
};

Stretch findMostUsedMask(BasicBlock &Body) {
  MapVector<Instruction *, Stretch> ByMask;
  Stretch Best;
  for (Instruction &I : Body)
    if (auto *Store = dyn_cast<IntrinsicInst>(&I);
        Store && Store->getIntrinsicID() == Intrinsic::masked_store)
      if (auto *Mask = dyn_cast<Instruction>(Store->args().end()[-1]);
          Mask && Mask->getParent() == &Body && !isa<PHINode>(Mask)) {
        Stretch &Own = ByMask[Mask];
        Own = {Mask, Store, Own.Stores + 1};
        if (Own.Stores > Best.Stores)
          Best = Own;
      }
  return Best;
}

void branchOn(const Stretch &Masked) {
  BasicBlock *Head = Masked.Mask->getParent();
  BasicBlock *Mixed = Head->splitBasicBlock(Masked.Mask->getNextNode(), "mixed");
  BasicBlock *Join = Mixed->splitBasicBlock(Masked.Last->getNextNode());
  SmallVector<std::pair<Instruction *, PHINode *>> Results;
  for (Instruction &I : *Mixed)
    if (I.isUsedOutsideOfBlock(Mixed)) {
      PHINode *Phi = IRBuilder<>(&Join->front()).CreatePHI(I.getType(), 3);
      I.replaceUsesOutsideBlock(Phi, Mixed);
      Phi->addIncoming(&I, Mixed);
      Results.emplace_back(&I, Phi);
    }
  IRBuilder<> B(Head->getTerminator());
  auto *MaskType = cast<FixedVectorType>(Masked.Mask->getType());
  IntegerType *Bits = B.getIntNTy(MaskType->getNumElements());
  auto *Switch = SwitchInst::Create(B.CreateBitCast(B.CreateFreeze(Masked.Mask), Bits), Mixed, 2);
  ReplaceInstWithInst(Head->getTerminator(), Switch);
  for (bool IsOn : {false, true}) {
    ValueToValueMapTy VMap;
    VMap[Masked.Mask] = ConstantInt::getBool(MaskType, IsOn);
    BasicBlock *Uniform = CloneBasicBlock(Mixed, VMap, IsOn ? ".on" : ".off", Head->getParent());
    remapInstructionsInBlocks(Uniform, VMap);
    Switch->addCase(ConstantInt::getSigned(Bits, IsOn ? -1 : 0), Uniform);
    for (auto [Result, Phi] : Results)
      Phi->addIncoming(VMap[Result], Uniform);
  }
}

} // namespace

bool branchOnUniformMasks(const LoopInfo &Loops) {
  SmallVector<Stretch> Found;
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (L->getNumBlocks() == 1)
      if (Stretch Masked = findMostUsedMask(*L->getHeader()); Masked.Mask)
        Found.push_back(Masked);
  for_each(Found, branchOn);
  return !Found.empty();
}

/// x86 has the `and` of reals only for vectors, whose first lane is the scalar's own register.
void maskScalarGuards(Function &F) {
  using namespace PatternMatch;
  SmallVector<SelectInst *> Guards;
  for (Instruction &I : instructions(F))
    if (auto *Choice = dyn_cast<SelectInst>(&I);
        Choice && (I.getType()->isDoubleTy() || I.getType()->isFloatTy()))
      if (auto *Test = dyn_cast<FCmpInst>(Choice->getCondition());
          Test && !Test->hasOneUse() && Test->getOperand(0)->getType() == I.getType() &&
          any_of(drop_begin(I.operands()), [](Value *Arm) { return match(Arm, m_PosZeroFP()); }))
        Guards.push_back(Choice);
  for (SelectInst *Guard : Guards) {
    IRBuilder<> B(Guard);
    Type *Real = Guard->getType();
    auto *Reals = FixedVectorType::get(Real, 128 / Real->getScalarSizeInBits());
    VectorType *Words = VectorType::getInteger(Reals);
    auto Widen = [&](Value *V) { return B.CreateInsertElement(Reals, V, uint64_t{0}); };
    auto *Test = cast<FCmpInst>(Guard->getCondition());
    Value *Left = Widen(Test->getOperand(0)), *Right = Widen(Test->getOperand(1));
    Value *Mask = B.CreateSExt(B.CreateFCmp(Test->getPredicate(), Left, Right), Words);
    bool Drops = match(Guard->getTrueValue(), m_PosZeroFP());
    Value *Kept = B.CreateBitCast(Widen(B.CreateFreeze(Guard->getOperand(Drops ? 2 : 1))), Words);
    Value *Masked = B.CreateAnd(Kept, Drops ? B.CreateNot(Mask) : Mask);
    Guard->replaceAllUsesWith(B.CreateExtractElement(B.CreateBitCast(Masked, Reals), uint64_t{0}));
    Guard->eraseFromParent();
    if (Test->use_empty())
      Test->eraseFromParent();
  }
}

} // namespace ebb
