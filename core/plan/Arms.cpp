//===- Arms.cpp - Frames for the iterations that take a branch ------------===//
//
// A loop's frame has room for all that an iteration may tape. Where most iterations may pass a
// branch by, the branch's arm gets frames of its own, so that the tape grows only with the work.
//
//===----------------------------------------------------------------------===//

#include "core/plan/Steps.h"

#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace ebb {

/// The bytes that each block adds to its loop's frame, roughly.
static DenseMap<const BasicBlock *, uint64_t> findBytes(const Plan &ThePlan) {
  constexpr uint64_t Pointer = 8;
  DenseMap<const BasicBlock *, uint64_t> Bytes;
  SmallPtrSet<const Loop *, 16> Framed;
  auto Add = [&](const BasicBlock *Block, uint64_t Size) {
    Bytes[Block] += Size;
    for (const Loop *L = ThePlan.Loops.getLoopFor(Block); L && Framed.insert(L).second;
         L = L->getParentLoop())
      Bytes[L->getLoopPreheader()] += Pointer;
  };
  for (const Value *V : ThePlan.Taped)
    if (const auto *I = dyn_cast<Instruction>(V))
      Add(I->getParent(), I->getDataLayout().getTypeStoreSize(I->getType()));
  for (const Instruction *Call : ThePlan.Calls)
    Add(Call->getParent(), Pointer);
  return Bytes;
}

/// Whether the branch to an arm has no other arm, but goes on where this one ends.
static bool isOneSided(const BasicBlock &Arm) {
  return any_of(successors(Arm.getSinglePredecessor()),
                [](const BasicBlock *Next) { return !Next->getSinglePredecessor(); });
}

/// Returns the bytes that the blocks below a node leave to the frame around them.
static uint64_t chooseArms(const Planning &In, const DomTreeNode &Node, const Loop &L,
                           const DenseMap<const BasicBlock *, uint64_t> &Bytes) {
  // A frame costs a link. Of two arms one is always taken.
  constexpr uint64_t LeastOneSided = 8, LeastTwoSided = 48;
  Plan &ThePlan = In.ThePlan;
  BasicBlock *Block = Node.getBlock();
  bool IsOwn = ThePlan.Loops.getLoopFor(Block) == &L;
  uint64_t Total = IsOwn ? Bytes.lookup(Block) : 0;
  for (const DomTreeNode *Below : Node)
    if (L.contains(Below->getBlock()))
      Total += chooseArms(In, *Below, L, Bytes);
  BasicBlock *Fork = Block->getSinglePredecessor();
  if (!IsOwn || !Fork || ThePlan.Loops.getLoopFor(Fork) != &L || Block->isEHPad() ||
      Fork->getSingleSuccessor() || !ThePlan.Routes.contains(Block) ||
      In.Dominators.dominates(Block, L.getLoopLatch()) ||
      Total < (isOneSided(*Block) ? LeastOneSided : LeastTwoSided))
    return Total;
  ThePlan.LoopPlans[&L].SparseArms.push_back(Block);
  return 0;
}

/// The reverse sweep moves on to the next frame as it leaves an arm. So no route may pass over the
/// arm, as one does on a way that has no work.
static bool isAlwaysReversed(const Planning &In, const BasicBlock *Arm) {
  SmallVector<BasicBlock *> Below;
  In.Dominators.getDescendants(const_cast<BasicBlock *>(Arm), Below);
  return all_of(Below, [&](BasicBlock *Block) {
    return all_of(successors(Block), [&](BasicBlock *Next) {
      if (In.Dominators.dominates(Arm, Next) || !In.Live.contains(Next))
        return true;
      const auto *Way = In.ThePlan.Routes.find(Next);
      return Way != In.ThePlan.Routes.end() && is_contained(Way->second.Back, Block);
    });
  });
}

void planArms(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  DenseMap<const BasicBlock *, uint64_t> Bytes = findBytes(ThePlan);
  for (auto &[L, Counted] : ThePlan.LoopPlans) {
    if (!In.Context.P.options().Analyses || !Counted.Last || ThePlan.replayOf(L) ||
        (Counted.Parallel && !callsLibrary(*L)))
      continue;
    chooseArms(In, *In.Dominators.getNode(L->getHeader()), *L, Bytes);
    erase_if(Counted.SparseArms, [&](const BasicBlock *Arm) { return !isAlwaysReversed(In, Arm); });
    if (!Counted.SparseArms.empty()) {
      Counted.InOrderIf = nullptr;
      Counted.Parallel = false;
    }
    // Inner arms come first.
    for (BasicBlock *Arm : Counted.SparseArms)
      for (const BasicBlock *Block : L->blocks())
        if (ThePlan.Loops.getLoopFor(Block) == L && In.Dominators.dominates(Arm, Block))
          ThePlan.Arms.try_emplace(Block, Arm);
  }
}

} // namespace ebb
