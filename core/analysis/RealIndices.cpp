//===- RealIndices.cpp - Indices that are computed from reals -------------===//

#include "core/analysis/RealIndices.h"

#include "core/rules/Math.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

using Slice = SmallSetVector<Instruction *, 8>;

/// With fast-math flags the inspector might round otherwise, and miss a cell.
static bool isExactAndCheap(const Instruction &I) {
  if (isa<FPMathOperator>(I) && I.getFastMathFlags().any())
    return false;
  return isa<BinaryOperator, UnaryOperator, CastInst, FCmpInst, SelectInst>(I) ||
         (isa<IntrinsicInst>(I) && isCheapMathCall(cast<CallBase>(I)));
}

/// Empty unless it is a little arithmetic on reals that are known before the loop.
static Slice findSlice(Instruction &Conversion, const Loop &L,
                       function_ref<bool(const LoadInst &)> IsForeseen) {
  constexpr size_t LongestSlice = 16;
  Slice Found;
  Found.insert(&Conversion);
  for (size_t Next = 0; Next != Found.size(); ++Next) {
    auto *Load = dyn_cast<LoadInst>(Found[Next]);
    if (Next == LongestSlice || !(Load ? IsForeseen(*Load) : isExactAndCheap(*Found[Next])))
      return {};
    for (Value *Operand : Found[Next]->operands())
      if (!L.isLoopInvariant(Operand) &&
          (Operand->getType()->isFloatingPointTy() || isa<FCmpInst>(Operand)))
        Found.insert(cast<Instruction>(Operand));
  }
  return Found;
}

RealIndices findRealIndices(const Loop &L, function_ref<bool(const LoadInst &)> IsForeseen) {
  RealIndices Found;
  Slice Derived;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : make_filter_range(*Block, IsaPred<FPToSIInst, FPToUIInst>))
      if (Slice Own = findSlice(I, L, IsForeseen); any_of(Own, IsaPred<LoadInst>)) {
        Found.Followed.set_union(Own);
        Derived.insert(&I);
      }
  auto UsersOf = [](Instruction *I) {
    return map_range(I->users(), [](User *U) { return cast<Instruction>(U); });
  };
  for (Instruction *I : Found.Followed)
    for (Instruction *User : UsersOf(I))
      if (!Derived.contains(I) && !Found.Followed.contains(User))
        Found.Limits.push_back(User);
  for (size_t Next = 0; Next != Derived.size(); ++Next)
    for (Instruction *User : UsersOf(Derived[Next]))
      if (L.contains(User) && !User->mayReadFromMemory() && isSafeToSpeculativelyExecute(User))
        Derived.insert(User);
      else
        Found.Limits.push_back(User);
  return Found;
}

} // namespace ebb
