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

int64_t sizeOf(const Instruction &Access) {
  return static_cast<int64_t>(Access.getDataLayout().getTypeStoreSize(Access.getAccessType()));
}

class WriteSet {
public:
  /// Returns whether they are known.
  bool add(const PointsTo::Extents &Writes) {
    if (Writes)
      for (auto [At, Size] : *Writes)
        ByObject[At.Object].emplace(At, Size);
    return Writes.has_value();
  }

  bool reaches(Place At, int64_t Size) const {
    auto Same = ByObject.find(At.Object);
    return Same != ByObject.end() && any_of(Same->second, [&](const auto &Write) {
             return overlap(At, Size, Write.first, Write.second);
           });
  }

private:
  std::map<unsigned, std::set<std::pair<Place, int64_t>>> ByObject;
};

/// All that may be written while a loop runs. It can wait for the writes of a message or of another
/// thread only by an atomic or a call of foreign code.
class LoopWrites {
public:
  /// `Meanwhile` is what it may wait for, or null if that is not known.
  LoopWrites(const Loop &L, const Program &P, PointsTo &Solved, const WriteSet *Meanwhile)
      : P(P), Solved(Solved), Meanwhile(Meanwhile) {
    AreKnown = addBlocks(L.blocks());
  }

  bool mayReach(const LoadInst &Load) const {
    auto Targets = AreKnown ? Solved.targetsOf(Load.getOperandUse(0)) : std::nullopt;
    const int64_t Size = sizeOf(Load);
    return !Targets || any_of(*Targets, [&](Place At) {
      return Own.reaches(At, Size) || (MayWait && Meanwhile->reaches(At, Size));
    });
  }

private:
  bool addBlocks(const auto &Blocks) {
    return all_of(Blocks, [&](const BasicBlock *Block) {
      return all_of(*Block, [&](const Instruction &I) { return add(I); });
    });
  }

  bool add(const Instruction &I) {
    if (I.isAtomic() || I.isVolatile())
      return false;
    if (isa<StoreInst>(I))
      return Own.add(Solved.extentsOf(I.getOperandUse(1), sizeOf(I)));
    if (const auto *Bulk = dyn_cast<MemIntrinsic>(&I))
      return Own.add(Solved.extentsOf(Bulk->getRawDestUse(), PointsTo::lengthOf(*Bulk)));
    const auto *Call = dyn_cast<CallBase>(&I);
    if (isa<LoadInst, AllocaInst>(I) || isHarmless(I) || (Call && isStackClear(*Call)))
      return true;
    if (!Call)
      return false;
    if (const Clone *Callee = P.cloneCalledBy(*Call); Callee && !Call->hasFnAttr(SummaryAttribute))
      return !Callees.insert(Callee).second ||
             (Callees.size() <= MostCallees && addBlocks(findLiveBlocks(*Callee->Body)));
    return addForeignCall(*Call);
  }

  /// ebb's own runtime may put back the whole state, or run a part of the program.
  bool addForeignCall(const CallBase &Call) {
    const Function *Callee = Call.getCalledFunction();
    MayWait = true;
    return Meanwhile && Callee && !Callee->getName().starts_with("__ebb_") &&
           (Callee->isDeclaration() || Callee->hasFnAttribute(SummaryAttribute)) &&
           Own.add(Solved.writesOf(Call));
  }

  static constexpr unsigned MostCallees = 8;

  const Program &P;
  PointsTo &Solved;
  const WriteSet *Meanwhile;
  bool AreKnown, MayWait = false;
  SmallPtrSet<const Clone *, MostCallees> Callees;
  WriteSet Own;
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
/// In a parallel region it also spares a loop its versions that work in place.
void noteSteadyLoads(const Loop &L, const LoopInfo &Loops, const Program &P, PointsTo &Solved,
                     const WriteSet *Meanwhile) {
  const bool Concurrent = P.cloneWithBody(L.getHeader()->getParent())->Concurrent;
  std::optional<LoopWrites> Writes;
  LLVMContext &Context = L.getHeader()->getContext();
  unsigned Kind = Context.getMDKindID(Steady);
  MDNode *Depth = MDNode::get(
      Context, ConstantAsMetadata::get(ConstantInt::get(Context, APInt(32, L.getLoopDepth()))));
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : make_filter_range(*Block, IsaPred<LoadInst>)) {
      if (I.hasMetadata(Kind) || readsConstantMemory(I) ||
          (!Concurrent && Loops.getLoopFor(Block) == &L && !isIndirect(I.getOperand(0), L)))
        continue;
      if (!Writes)
        Writes.emplace(L, P, Solved, Meanwhile);
      if (!Writes->mayReach(cast<LoadInst>(I))) {
        I.setMetadata(Kind, Depth);
        ++NumSteady;
        LLVM_DEBUG(dbgs() << "memory: steady in loop " << L.getName() << ':' << I << '\n');
      }
    }
}

} // namespace

void noteSteadyLoads(const Program &P, PointsTo &Solved) {
  WriteSet Meanwhile;
  const bool IsKnown = Meanwhile.add(Solved.writesMeanwhile());
  for (const Clone &C : P.clones()) {
    DominatorTree Dominators(*C.Body);
    LoopInfo Loops(Dominators);
    for (const Loop *L : Loops.getLoopsInPreorder())
      noteSteadyLoads(*L, Loops, P, Solved, IsKnown && !C.Concurrent ? &Meanwhile : nullptr);
  }
}

bool isSteadyIn(const Instruction &Load, const Loop &L) {
  const MDNode *Depth = Load.getMetadata(Steady);
  return Depth &&
         mdconst::extract<ConstantInt>(Depth->getOperand(0))->getZExtValue() <= L.getLoopDepth();
}

} // namespace ebb
