//===- Steadiness.cpp - Memory that a loop leaves as it is ----------------===//

#include "core/memory/Steadiness.h"

#include "core/memory/Facts.h"
#include "core/memory/PointsTo.h"
#include "core/normalize/ControlFlow.h"
#include "core/normalize/Stack.h"
#include "core/support/Debugging.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

#define DEBUG_TYPE "memory"

STATISTIC(NumSteady, "Loads of memory that a loop nest leaves as it is");

namespace ebb {
namespace {

/// Holds the depth of the outermost such loop.
constexpr StringLiteral Steady = "ebb.steady";

/// All that a loop may write. Without an atomic or a call of foreign code, it cannot wait for the
/// writes of another thread or of a message.
class LoopWrites {
public:
  LoopWrites(const Loop &L, const Program &P, PointsTo &Solved) : P(P), Solved(Solved) {
    AreKnown = addBlocks(L.blocks());
  }

  bool mayReach(const LoadInst &Load) const {
    auto Targets = AreKnown ? Solved.targetsOf(Load.getOperandUse(0)) : std::nullopt;
    return !Targets || any_of(*Targets, [&](Place At) {
      auto Same = ByObject.find(At.Object);
      return Same != ByObject.end() && any_of(Same->second, [&](const auto &Write) {
               return overlap(At, sizeOf(Load), Write.first, Write.second);
             });
    });
  }

private:
  static int64_t sizeOf(const Value &Moved, const Instruction &By) {
    return static_cast<int64_t>(By.getDataLayout().getTypeStoreSize(Moved.getType()));
  }
  static int64_t sizeOf(const LoadInst &Load) { return sizeOf(Load, Load); }

  bool addBlocks(const auto &Blocks) {
    return all_of(Blocks, [&](const BasicBlock *Block) {
      return all_of(*Block, [&](const Instruction &I) { return add(I); });
    });
  }

  bool add(const Instruction &I) {
    if (I.isAtomic() || I.isVolatile())
      return false;
    if (isa<StoreInst>(I))
      return add(I.getOperandUse(1), sizeOf(*I.getOperand(0), I));
    if (const auto *Bulk = dyn_cast<MemIntrinsic>(&I))
      return add(Bulk->getRawDestUse(), PointsTo::lengthOf(*Bulk));
    const auto *Call = dyn_cast<CallBase>(&I);
    if (const Clone *Callee = Call ? P.cloneCalledBy(*Call) : nullptr)
      return !Callees.insert(Callee).second ||
             (Callees.size() <= MostCallees && addBlocks(findLiveBlocks(*Callee->Body)));
    return isa<LoadInst, AllocaInst>(I) || isHarmless(I) || (Call && isStackClear(*Call));
  }

  bool add(const Use &Pointer, int64_t Size) {
    auto Targets = Solved.targetsOf(Pointer);
    if (Targets)
      for (Place At : *Targets)
        ByObject[At.Object].emplace(At, Size);
    return Targets.has_value();
  }

  static constexpr unsigned MostCallees = 8;

  const Program &P;
  PointsTo &Solved;
  bool AreKnown;
  SmallPtrSet<const Clone *, MostCallees> Callees;
  std::map<unsigned, std::set<std::pair<Place, int64_t>>> ByObject;
};

/// Whether the address may be one that no inspector can measure, since it is computed from what the
/// loop loads.
bool isIndirect(const Value *Address, const Loop &L) {
  SmallSetVector<const Value *, 8> Parts;
  Parts.insert(Address);
  for (size_t Next = 0; Next != Parts.size(); ++Next)
    if (const auto *I = dyn_cast<Instruction>(Parts[Next]); I && L.contains(I)) {
      if (I->mayReadFromMemory())
        return true;
      Parts.insert(I->value_op_begin(), I->value_op_end());
    }
  return false;
}

/// The fact serves the loops within this one, which may have copies to compare, and indirect loads.
void noteSteadyLoads(const Loop &L, const LoopInfo &Loops, const Program &P, PointsTo &Solved) {
  std::optional<LoopWrites> Writes;
  LLVMContext &Context = L.getHeader()->getContext();
  unsigned Kind = Context.getMDKindID(Steady);
  MDNode *Depth = MDNode::get(
      Context, ConstantAsMetadata::get(ConstantInt::get(Context, APInt(32, L.getLoopDepth()))));
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : make_filter_range(*Block, IsaPred<LoadInst>)) {
      if (I.hasMetadata(Kind) || readsConstantMemory(I) ||
          (Loops.getLoopFor(Block) == &L && !isIndirect(I.getOperand(0), L)))
        continue;
      if (!Writes)
        Writes.emplace(L, P, Solved);
      if (!Writes->mayReach(cast<LoadInst>(I))) {
        I.setMetadata(Kind, Depth);
        ++NumSteady;
        LLVM_DEBUG(dbgs() << "memory: steady in loop " << L.getName() << ':' << I << '\n');
      }
    }
}

} // namespace

void noteSteadyLoads(const Program &P, PointsTo &Solved) {
  for (const Clone &C : P.clones()) {
    DominatorTree Dominators(*C.Body);
    LoopInfo Loops(Dominators);
    for (const Loop *L : Loops.getLoopsInPreorder())
      noteSteadyLoads(*L, Loops, P, Solved);
  }
}

bool isSteadyIn(const Instruction &Load, const Loop &L) {
  const MDNode *Depth = Load.getMetadata(Steady);
  return Depth &&
         mdconst::extract<ConstantInt>(Depth->getOperand(0))->getZExtValue() <= L.getLoopDepth();
}

} // namespace ebb
