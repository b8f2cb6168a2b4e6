//===- Preaccumulation.cpp - One term for each input of an expression -----===//
//
// An expression is a root and the instructions of its block whose derivatives only it uses. A small
// reverse sweep over it, on primal values alone, gives the root's partial derivative by each leaf.
//
// What a singular function is applied to stays a leaf. Its derivative may be zero by cancellation,
// and that must still annihilate an infinite partial.
//
// Only doubles have the range for this: a partial is about the quotient of its root and its leaf.
// For the same reason an expression ends where its scale is seen to leap, and the Inner factor of a
// term stays apart.
//
//===----------------------------------------------------------------------===//

#include "core/tuning/Preaccumulation.h"

#include "core/analysis/Activity.h"
#include "core/rules/Linearization.h"
#include "core/rules/Math.h"
#include "core/support/Debugging.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

#include <map>

using namespace llvm;

#define DEBUG_TYPE "preaccumulation"

STATISTIC(NumExpressions, "Expressions that are preaccumulated");
DEBUG_COUNTER(BlockCounter, "ebb-preaccumulation", "Which blocks are preaccumulated");

namespace ebb {
namespace {

Value *signedFactor(IRBuilderBase &B, const Term &T) {
  Value *Factor = T.Operand ? T.Operand : ConstantFP::get(T.Source->getType(), 1);
  return T.Negated ? B.CreateFNeg(Factor) : Factor;
}

/// The term that applies `Inner` and then `Outer`.
Term chain(IRBuilderBase &B, const Term &Outer, Term Inner) {
  if (Outer.Operand && Inner.Operand) {
    Value *Product = emitProduct(B, Outer.Operand, Inner.Operand);
    Value *Zero = Constant::getNullValue(Product->getType());
    Inner.Operand = Inner.What == Term::Partial
                        ? B.CreateSelect(B.CreateFCmpOEQ(Outer.Operand, Zero), Zero, Product)
                        : Product;
  } else if (Outer.Operand) {
    Inner.Operand = Outer.Operand;
  }
  Inner.What = std::max(Inner.What, Outer.What);
  Inner.Negated ^= Outer.Negated;
  Inner.InfiniteAdjoint |= Outer.InfiniteAdjoint;
  return Inner;
}

Term add(IRBuilderBase &B, Term X, const Term &Y) {
  Value *First = signedFactor(B, X);
  X.Operand = B.CreateFAdd(First, signedFactor(B, Y));
  X.What = std::max({X.What, Y.What, Term::Product});
  X.Negated = false;
  X.InfiniteTangent |= Y.InfiniteTangent;
  X.InfiniteAdjoint |= Y.InfiniteAdjoint;
  return X;
}

/// Adds a term to the leaf that has the same source and Inner factor, if there is one.
void addWithInner(IRBuilderBase &B, Terms &Leaves, const Term &T) {
  auto *Inner = dyn_cast<Instruction>(T.Inner);
  Term *Like = find_if(Leaves, [&](const Term &Leaf) {
    auto *Other = dyn_cast_or_null<Instruction>(Leaf.Inner);
    return Leaf.Source == T.Source && Inner && Other && Inner->isIdenticalTo(Other);
  });
  if (Like == Leaves.end())
    Leaves.push_back(T);
  else
    *Like = add(B, *Like, T);
}

/// Dividing twice is how programs avoid a square that would overflow.
bool leapsInScale(const Term &T, const Instruction &I) {
  using namespace PatternMatch;
  constexpr int OrdinaryExponent = 256;
  const APFloat *Factor;
  if (T.Operand && match(T.Operand, m_APFloat(Factor)))
    return Factor->isFiniteNonZero() && std::abs(ilogb(*Factor)) > OrdinaryExponent;
  return match(&I, m_FDiv(m_FDiv(m_Value(), m_Value()), m_Value()));
}

class BlockAccumulator {
public:
  BlockAccumulator(BasicBlock &Block, Linearization &Terms, const Activity &Active)
      : All(Terms), Active(Active), Order(make_pointer_range(Block)) {
    for (auto [Position, I] : enumerate(Order)) {
      Vertex &V = Vertices[I];
      V.Position = Position;
      V.Arithmetic = isArithmetic(*I);
      V.Pinned = any_of(I->users(), [&](const User *U) {
        const auto *By = cast<Instruction>(U);
        return By->getParent() != &Block ||
               isa<PHINode, StoreInst, AtomicRMWInst, ReturnInst>(By) ||
               (isa<CallBase>(By) && !isMathCall(*cast<CallBase>(By)));
      });
      for (const Term &T : activeTerms(*I)) {
        Vertex &Source = Vertices[T.Source];
        ++Source.Uses;
        Source.Scaled |= T.varies();
        Source.Pinned |= T.What == Term::Partial || leapsInScale(T, *I);
      }
    }
  }

  void run() {
    for (Instruction *I : reverse(Order))
      if (Vertices[I].Arithmetic && !Vertices[I].Joined)
        accumulate(*I);
  }

private:
  struct Vertex {
    /// Negative outside the block.
    int Position = -1;
    /// The active terms of the block that it is the source of.
    unsigned Uses = 0;
    bool Arithmetic = false, Pinned = false, Joined = false;
    /// It is the source of a term whose factor varies.
    bool Scaled = false;
  };

  Terms activeTerms(const Instruction &I) const {
    return Terms(
        make_filter_range(All.termsOf(I), [&](const Term &T) { return Active.through(T, I); }));
  }

  bool isArithmetic(const Instruction &I) const {
    Terms Own = activeTerms(I);
    return !Own.empty() && I.getType()->getScalarType()->isDoubleTy() &&
           all_of(Own, [&](const Term &T) {
             return T.isArithmetic() && T.Source->getType() == I.getType();
           });
  }

  /// A factor is better applied to a sum than to each of its parts, unless they have factors
  /// anyway.
  bool isMereSum(const Instruction &I) const {
    return count_if(activeTerms(I),
                    [&](const Term &T) { return !Vertices.lookup(T.Source).Scaled; }) > 1;
  }

  void accumulate(Instruction &Root) {
    int Last = Vertices[&Root].Position;
    for (const Term &T : activeTerms(Root))
      for (Value *Factor : T.factors())
        Last = std::max(Last, Vertices.lookup(Factor).Position);
    assert(size_t(Last + 1) < Order.size() && "no factor is the terminator of its block");
    IRBuilder<> B(Order[Last + 1]);
    B.SetCurrentDebugLocation(Root.getDebugLoc());
    allowReassociation(B);

    // The last instruction first, so that each has met all its users before its turn.
    struct Reached {
      Term Sum;
      unsigned Uses;
    };
    std::map<int, Reached, std::greater<>> Frontier;
    SmallDenseMap<Value *, int> Outside;
    Terms Leaves;
    auto Reach = [&](const Term &T) {
      if (T.Inner)
        return addWithInner(B, Leaves, T);
      int Position = Vertices[T.Source].Position;
      if (Position < 0)
        Position = Outside.try_emplace(T.Source, -1 - Outside.size()).first->second;
      if (auto [Known, IsNew] = Frontier.try_emplace(Position, Reached{T, 1}); !IsNew)
        Known->second = {add(B, Known->second.Sum, T), Known->second.Uses + 1};
    };
    for_each(activeTerms(Root), Reach);
    while (!Frontier.empty()) {
      auto [Sum, Uses] = Frontier.extract(Frontier.begin()).mapped();
      Vertex &V = Vertices[Sum.Source];
      V.Joined = V.Arithmetic && !V.Pinned && V.Uses == Uses &&
                 !(Sum.Operand && isMereSum(*cast<Instruction>(Sum.Source)));
      if (!V.Joined) {
        Leaves.push_back(Sum);
        continue;
      }
      for (const Term &T : activeTerms(*cast<Instruction>(Sum.Source)))
        Reach(chain(B, Sum, T));
    }
    std::reverse(Leaves.begin(), Leaves.end());
    All.replaceTerms(Root, Leaves);
    ++NumExpressions;
    LLVM_DEBUG(dbgs() << "preaccumulation: " << Leaves.size() << " terms for" << Root << '\n');
  }

  Linearization &All;
  const Activity &Active;
  SmallVector<Instruction *> Order;
  DenseMap<const Value *, Vertex> Vertices;
};

} // namespace

void preaccumulate(Function &F, Linearization &Terms, const Activity &Active) {
  for (BasicBlock &Block : F)
    if (DebugCounter::shouldExecute(BlockCounter))
      BlockAccumulator(Block, Terms, Active).run();
}

} // namespace ebb
