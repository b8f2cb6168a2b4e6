//===- Infinities.cpp - Where a derivative may be infinite ----------------===//

#include "core/analysis/Infinities.h"

#include "core/analysis/Activity.h"
#include "core/program/Program.h"
#include "core/rules/Linearization.h"
#include "core/rules/Math.h"
#include "core/support/Debugging.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

#define DEBUG_TYPE "infinities"

STATISTIC(NumInfinite, "Instructions that an infinite derivative may reach");
using namespace llvm::PatternMatch;

namespace ebb {
namespace {

using ValueSet = SetVector<const Value *>;
using Graph = DenseMap<const Value *, SmallVector<const Value *, 2>>;

StringRef functionOf(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  return Call && isMathCall(*Call) ? mathName(*Call) : "";
}

/// A * B, plus C unless that is null.
struct Product {
  const Value *A, *B, *C;
};

std::optional<Product> asProduct(const Value *V) {
  bool Fused = functionOf(V) == "fma" || functionOf(V) == "fmuladd";
  if (!Fused && !match(V, m_FMul(m_Value(), m_Value())))
    return std::nullopt;
  const auto *I = cast<User>(V);
  return Product{I->getOperand(0), I->getOperand(1), Fused ? I->getOperand(2) : nullptr};
}

enum Sign { AnySign, NotNegative, Positive };

/// LLVM's own analysis does not see that a softened sum of squares is never zero.
Sign signOf(const Value *V, unsigned Depth = 6) {
  const APFloat *Literal;
  if (match(V, m_APFloat(Literal)))
    return Literal->isZero() ? NotNegative : Literal->isNegative() ? AnySign : Positive;
  if (Depth == 0)
    return AnySign;
  auto Of = [&](unsigned Index) { return signOf(cast<User>(V)->getOperand(Index), Depth - 1); };
  auto Sum = [](Sign X, Sign Y) { return std::min(X, Y) == AnySign ? AnySign : std::max(X, Y); };
  if (std::optional<Product> P = asProduct(V)) {
    Sign Own = P->A == P->B ? std::max(NotNegative, Of(0)) : std::min(Of(0), Of(1));
    return P->C ? Sum(Own, Of(2)) : Own;
  }
  if (match(V, m_FAdd(m_Value(), m_Value())))
    return Sum(Of(0), Of(1));
  if (functionOf(V) == "maxnum")
    return std::max(Of(0), Of(1));
  if (functionOf(V) == "sqrt" || functionOf(V) == "fabs")
    return std::max(NotNegative, Of(0));
  return isa<FPExtInst>(V) ? Of(0) : AnySign;
}

/// Whether the slope by the first argument may be infinite where the value is finite.
bool isSteep(const Instruction &I) {
  StringRef Name = functionOf(&I);
  if (const APFloat * Power; Name == "pow" && match(I.getOperand(1), m_APFloat(Power)))
    if (Power->isNegative() || ilogb(*Power) >= 0)
      return false;
  if (Name == "sqrt" && isSquaredLength(I.getOperand(0)))
    return false;
  if (is_contained({"sqrt", "cbrt", "pow"}, Name))
    return signOf(I.getOperand(0)) != Positive;
  return is_contained({"asin", "acos", "acosh"}, Name);
}

/// Floats have so little range that products overflow too.
bool mayOverflow(const Term &T, const Instruction &I) {
  if (T.What == Term::Product)
    return T.From == abi::FloatPlane;
  bool Tame = isDivisionOrRoot(I) && signOf(T.Source) == Positive;
  return T.What == Term::Partial && !Tame &&
         !is_contained({"sqrt", "sin", "cos", "tanh", "fabs", "copysign"}, functionOf(&I));
}

bool isMultipleOf(const Value *V, function_ref<bool(const Instruction &)> IsOrigin,
                  unsigned Depth = 2) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || IsOrigin(*I))
    return I != nullptr;
  bool Scales = isa<FPExtInst, FPTruncInst>(I) || I->getOpcode() == Instruction::FMul;
  return Depth && Scales && any_of(I->operands(), [&](const Value *Factor) {
           return isMultipleOf(Factor, IsOrigin, Depth - 1);
         });
}

bool isGiven(const Value *V) { return isa<LoadInst, Argument, Constant>(V); }

/// Whether a * b is a square, perhaps with a weight, or a term of a vector's product with itself
/// that a function may have been given twice.
bool isSquare(const Value *A, const Value *B, bool InRunningSum) {
  auto IndexOf = [](const Value *V) -> const Value * {
    const auto *Element = dyn_cast_or_null<GetElementPtrInst>(getLoadStorePointerOperand(V));
    return Element ? Element->getOperand(Element->getNumOperands() - 1) : nullptr;
  };
  return A == B || match(A, m_c_FMul(m_Specific(B), m_Value())) ||
         match(B, m_c_FMul(m_Specific(A), m_Value())) ||
         (InRunningSum && IndexOf(A) && IndexOf(A) == IndexOf(B));
}

class InfinityAnalysis {
public:
  InfinityAnalysis(const Program &P, Linearization &Terms) : Terms(Terms) {
    for (const Clone &C : P.clones())
      for (const Instruction &I : instructions(*C.Body)) {
        All.push_back(&I);
        if (isa<StoreInst, AtomicRMWInst>(I))
          Stored.insert(storedValue(I));
        auto Connect = [&](const Value *From, const Value *To) {
          Users[From].push_back(To);
          Sources[To].push_back(From);
        };
        forEachHandover(I, P, Connect);
        for (const Term &T : Terms.termsOf(I))
          Connect(T.Source, &I);
      }
  }

  void mark(bool Everywhere) {
    ValueSet Steep = findSteepTangents(), Overflowing = findOverflows();
    ValueSet BeforeSteep = findSteepAdjoints();
    for (const Instruction *I : All)
      for (Term &T : Terms.termsOf(*I)) {
        T.InfiniteAdjoint = Everywhere || BeforeSteep.contains(I);
        T.InfiniteTangent = Everywhere || Steep.contains(T.Source) ||
                            (T.What == Term::Partial && Overflowing.contains(T.Source));
      }
  }

  void report(const Module &M) const {
    ModuleSlotTracker Names(&M);
    for (const Instruction *I : All) {
      bool Tangent = any_of(Terms.termsOf(*I), std::mem_fn(&Term::InfiniteTangent));
      bool Adjoint = any_of(Terms.termsOf(*I), std::mem_fn(&Term::InfiniteAdjoint));
      NumInfinite += Tangent || Adjoint;
      LLVM_DEBUG(if (Tangent || Adjoint) dbgs()
                 << "infinite" << (Tangent ? " tangent" : "") << (Adjoint ? " adjoint" : "") << ": "
                 << describeValue(*I, Names) << '\n');
    }
  }

private:
  static void spread(ValueSet &Reached, const Graph &Edges, bool PassesLimiters = true) {
    for (size_t Next = 0; Next != Reached.size(); ++Next)
      if (auto Found = Edges.find(Reached[Next]); Found != Edges.end())
        for (const Value *V : Found->second)
          if (PassesLimiters || !is_contained({"minnum", "maxnum"}, functionOf(V)))
            Reached.insert(V);
  }

  /// The instructions of some kind, and all that is computed from them without memory.
  ValueSet findAfter(function_ref<bool(const Instruction &)> IsOrigin,
                     bool PassesLimiters = true) const {
    ValueSet Found;
    for (const Instruction *I : All)
      if (IsOrigin(*I))
        Found.insert(I);
    spread(Found, Users, PassesLimiters);
    return Found;
  }

  bool storesMultipleOf(function_ref<bool(const Instruction &)> IsOrigin) const {
    return any_of(Stored, [&](const Value *V) { return isMultipleOf(V, IsOrigin); });
  }

  ValueSet findOverflows() const {
    auto Overflows = [&](const Instruction &I) {
      return any_of(Terms.termsOf(I), [&](const Term &T) { return mayOverflow(T, I); });
    };
    ValueSet OfFunctions =
        findAfter([&](const Instruction &I) { return Overflows(I) && !isDivisionOrRoot(I); });
    bool InMemory = storesMultipleOf(Overflows) ||
                    any_of(Stored, [&](const Value *V) { return OfFunctions.contains(V); });
    return findAfter(
        [&](const Instruction &I) { return Overflows(I) || (InMemory && isa<LoadInst>(I)); });
  }

  ValueSet findSteepTangents() const {
    // A limiter is there to replace a root that vanishes, and whole solvers follow from one.
    ValueSet Found = findAfter(isSteep, /*PassesLimiters=*/false);
    if (storesMultipleOf(isSteep))
      for (const Instruction *Load : make_filter_range(All, IsaPred<LoadInst>))
        Found.insert(Load);
    return Found;
  }

  /// Whether a value is made of squares and given numbers by adding and weighting. Collects its
  /// parts.
  bool isSumOfSquares(const Value *V, ValueSet &Parts) const {
    if (!Parts.insert(V))
      return true;
    if (std::optional<Product> P = asProduct(V)) {
      auto [A, B, C] = *P;
      auto IsWeighted = [&](const Value *Weight, const Value *Rest) {
        return isGiven(Weight) && !isGiven(Rest) && isSumOfSquares(Rest, Parts);
      };
      bool InRunningSum = C ? isa<PHINode>(C) : any_of(V->users(), [](const User *Sum) {
        return match(Sum, m_FAdd(m_Value(), m_Value())) &&
               any_of(Sum->operands(), IsaPred<PHINode>);
      });
      return (!C || isSumOfSquares(C, Parts)) &&
             (isSquare(A, B, InRunningSum) || IsWeighted(A, B) || IsWeighted(B, A));
    }
    if (match(V, m_FDiv(m_Value(), m_Value())))
      return isSumOfSquares(cast<User>(V)->getOperand(0), Parts);
    if (is_contained({"pow", "powi"}, functionOf(V)))
      return true;
    const auto *I = dyn_cast<Instruction>(V);
    if (I && any_of(Terms.termsOf(*I),
                    [](const Term &T) { return T.Negated || T.What == Term::Partial; }))
      return false;
    return all_of(Sources.lookup(V),
                  [&](const Value *Part) { return isSumOfSquares(Part, Parts); });
  }

  ValueSet findSteepAdjoints() const {
    ValueSet Found;
    for (const Instruction *I : All)
      if (isSteep(*I))
        Found.insert(I->getOperand(0));
    spread(Found, Sources);
    if (none_of(Found, IsaPred<LoadInst>))
      return Found;
    for (const Value *V : Stored) {
      if (ValueSet Parts; planeOf(V->getType()) && isSumOfSquares(V, Parts))
        Found.set_union(Parts);
      if (std::optional<Product> P = asProduct(V); P && !P->C && (isGiven(P->A) || isGiven(P->B)))
        Found.insert(V);
    }
    return Found;
  }

  Linearization &Terms;
  std::vector<const Instruction *> All;
  ValueSet Stored;
  Graph Users, Sources;
};

} // namespace

void markInfinities(const Program &P, Linearization &Terms) {
  InfinityAnalysis Analysis(P, Terms);
  Analysis.mark(/*Everywhere=*/!P.options().Analyses);
  Analysis.report(P.module());
}

} // namespace ebb
