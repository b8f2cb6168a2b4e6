//===- Zeros.cpp - Guards or clamps in an innermost loop ------------------===//
//
// Both keep a zero adjoint from being multiplied by an infinity (see rules/Term.h). A guard serves
// all the products below one adjoint, which suits a stencil: it has one result and many factors. A
// clamp serves all the products with one factor, which suits an element kernel: it multiplies each
// entry of a small matrix by many adjoints.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/ReverseWork.h"
#include "core/plan/Steps.h"

#include "llvm/Analysis/LoopIterator.h"

using namespace llvm;

namespace ebb {
namespace {

/// Follows the adjoints through one iteration as Guarded does, and counts the instructions.
class ZeroCosts {
public:
  explicit ZeroCosts(const ReverseContext &Context) : Context(Context) {}

  void reverse(const Instruction &I) {
    Adjoint Own = Adjoints.lookup(&I);
    if (isa<LoadInst, PHINode>(I))
      Selects += Own.Pending;
    if (isa<StoreInst>(I))
      add(I.getOperand(0), {&I});
    for (const Term &T : Context.Terms.termsOf(I))
      if (Context.Active.through(T, I))
        add(T.Source, apply(T, I, Own.Guard ? Own : Adjoint{&I}));
  }

  size_t ofGuards() const { return Compared.size() + Selects; }
  size_t ofClamps() const { return 2 * Clamped.size(); }

private:
  struct Adjoint {
    /// The value whose adjoint is compared with zero for it.
    const Value *Guard = nullptr;
    bool Pending = false;
  };

  Adjoint apply(const Term &T, const Instruction &I, Adjoint Of) {
    if (T.isFiniteWithResult()) {
      Clamped.insert(T.Operand);
      Compared.insert(Of.Guard);
      return {Of.Guard, true};
    }
    if (T.isArithmetic() && !T.varies())
      return Of;
    Selects += Of.Pending;
    return {&I};
  }

  void add(const Value *To, Adjoint Share) {
    auto [Known, IsFirst] = Adjoints.try_emplace(To, Share);
    Adjoint &Sum = Known->second;
    if (IsFirst || Sum.Guard == Share.Guard) {
      Sum.Pending |= Share.Pending;
    } else {
      Selects += Sum.Pending + Share.Pending;
      Sum = {To};
    }
  }

  const ReverseContext &Context;
  DenseMap<const Value *, Adjoint> Adjoints;
  SmallPtrSet<const Value *, 32> Compared, Clamped;
  size_t Selects = 0;
};

} // namespace

void planStrongZeros(const Planning &In) {
  for (auto &[L, Counted] : In.ThePlan.LoopPlans) {
    if (!L->isInnermost())
      continue;
    LoopBlocksDFS Blocks(const_cast<Loop *>(L));
    Blocks.perform(&In.ThePlan.Loops);
    ZeroCosts Costs(In.Context);
    for (const BasicBlock *Block : make_range(Blocks.beginPostorder(), Blocks.endPostorder()))
      for (const Instruction &I : reverse(*Block))
        if (In.Context.Work.includes(I))
          Costs.reverse(I);
    // Each lane has guards of its own, whereas all share the clamps. A guard also delays its
    // adjoint, which the next iteration may wait for.
    size_t Weight = In.Context.P.mode().Shape.adjoints * (Counted.Independent ? 1 : 2);
    if (Weight * Costs.ofGuards() <= Costs.ofClamps())
      Counted.Zeros = StrongZeros::ByGuards;
  }
}

} // namespace ebb
