//===- Zeros.cpp - Guards or clamps in an innermost loop ------------------===//
//
// Both keep a zero adjoint from being multiplied by an infinity (see rules/Term.h). A guard serves
// all the products below one adjoint, which suits a stencil: it has one result and many factors. A
// clamp serves all the products with one factor, which suits an element kernel: it multiplies each
// entry of a small matrix by many adjoints. So the factors that are used most get the clamps.
//
//===----------------------------------------------------------------------===//

#include "core/plan/Steps.h"
#include "core/support/Debugging.h"

using namespace llvm;

#define DEBUG_TYPE "plan"

namespace ebb {
namespace {

using Factors = SmallPtrSet<const Value *, 4>;

/// Follows the adjoints through one iteration as Guarded does, and counts the instructions.
class GuardCounter {
public:
  GuardCounter(const ReverseContext &Context, const Factors &Unclamped)
      : Context(Context), Unclamped(Unclamped) {}

  size_t count(ArrayRef<Instruction *> Work) {
    for (const Instruction *I : reverse(Work)) {
      Adjoint Own = Adjoints.lookup(I);
      if (isa<LoadInst, PHINode>(I))
        Selects += Own.Pending;
      if (isa<StoreInst>(I))
        add(I->getOperand(0), {I});
      for (const Term &T : Context.Terms.termsOf(*I))
        if (Context.Active.through(T, *I))
          add(T.Source, apply(T, *I, Own.Guard ? Own : Adjoint{I}));
    }
    return Compared.size() + Selects;
  }

private:
  struct Adjoint {
    /// The value whose adjoint is compared with zero for it.
    const Value *Guard = nullptr;
    bool Pending = false;
  };

  Adjoint apply(const Term &T, const Instruction &I, Adjoint Of) {
    if (T.isFiniteWithResult() && Unclamped.contains(T.Operand)) {
      Compared.insert(Of.Guard);
      return {Of.Guard, true};
    }
    if (T.isFiniteWithResult() || (T.isArithmetic() && !T.varies()))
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
  const Factors &Unclamped;
  DenseMap<const Value *, Adjoint> Adjoints;
  SmallPtrSet<const Value *, 32> Compared;
  size_t Selects = 0;
};

void planLoop(const Planning &In, const Loop &L, LoopPlan &Counted) {
  constexpr size_t PerClamp = 2;
  SmallVector<Instruction *> Work = findWork(In, L);
  // A factor that stays the same is clamped before the loop.
  DenseMap<const Value *, unsigned> Uses;
  for (const Instruction *I : Work)
    for (const Term &T : In.Context.Terms.termsOf(*I))
      if (T.isFiniteWithResult() && In.Context.Active.through(T, *I) &&
          !L.isLoopInvariant(T.Operand))
        ++Uses[T.Operand];
  // Each lane has guards of its own, whereas all share the clamps. A guard also delays its adjoint,
  // which the next iteration may wait for.
  size_t PerGuard = In.Context.P.mode().Shape.adjoints * (Counted.Independent ? 1 : 2);
  size_t Least = PerClamp * Uses.size();
  for (unsigned MostUses : {1U, 2U, 4U, ~0U}) {
    Factors Unclamped;
    for (auto [Factor, Count] : Uses)
      if (Count <= MostUses)
        Unclamped.insert(Factor);
    size_t Cost = PerClamp * (Uses.size() - Unclamped.size()) +
                  PerGuard * GuardCounter(In.Context, Unclamped).count(Work);
    if (Cost <= Least) {
      Least = Cost;
      Counted.Unclamped = std::move(Unclamped);
    }
  }
  LLVM_DEBUG(dbgs() << "plan: in " << L.getHeader()->getParent()->getName() << ", loop "
                    << L.getName() << " leaves " << Counted.Unclamped.size() << " of "
                    << Uses.size() << " factors to guards\n");
}

} // namespace

void planStrongZeros(const Planning &In) {
  for (auto &[L, Counted] : In.ThePlan.LoopPlans)
    if (L->isInnermost())
      planLoop(In, *L, Counted);
}

} // namespace ebb
