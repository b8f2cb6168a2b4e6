//===- Slices.cpp - The dimensions of an array that a nest goes along -----===//

#include "core/analysis/Slices.h"

#include "core/analysis/Offsets.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>
#include <map>
#include <set>

using namespace llvm;

namespace ebb {
namespace {

/// A loop stands for the number of its iteration.
using Variable = PointerUnion<const SCEV *, const Loop *>;
using Monomial = std::multiset<Variable>;
/// The coefficients, none of which is zero.
using Polynomial = std::map<Monomial, double>;

void addProduct(Polynomial &Sum, const Polynomial &X, const Polynomial &Y) {
  for (const auto &[Left, Factor] : X)
    for (const auto &[Right, Coefficient] : Y) {
      Monomial Both = Left;
      Both.insert(Right.begin(), Right.end());
      if ((Sum[Both] += Factor * Coefficient) == 0)
        Sum.erase(Both);
    }
}

Polynomial number(double Value) { return Value ? Polynomial{{{}, Value}} : Polynomial(); }

/// ScalarEvolution does not multiply out, so it has many forms for one distance. Nor can it ignore
/// that an index may wrap, or that flang's shift from bytes to elements may round.
Polynomial expand(const SCEV *S, ScalarEvolution &SE, bool InShift = false) {
  using namespace PatternMatch;
  constexpr size_t MostTerms = 256;
  if (S->getExpressionSize() > MostTerms)
    return {{{S}, 1}};
  Polynomial Result;
  Value *Bytes = nullptr;
  uint64_t Shift = 0;
  if (const auto *Known = dyn_cast<SCEVConstant>(S))
    return number(Known->getAPInt().signedRoundToDouble());
  if (isa<SCEVIntegralCastExpr>(S))
    return expand(S->operands().front(), SE, InShift);
  // Fortran's extents are at least zero.
  if (isa<SCEVSMaxExpr>(S) && S->operands().size() == 2 && isa<SCEVConstant>(S->operands().front()))
    return expand(S->operands().back(), SE, InShift);
  if (isa<SCEVAddExpr>(S)) {
    for (const SCEV *Part : S->operands())
      addProduct(Result, expand(Part, SE, InShift), number(1));
  } else if (isa<SCEVMulExpr>(S)) {
    Result = number(1);
    for (const SCEV *Part : S->operands())
      if (Result.size() <= MostTerms)
        addProduct(Result, std::exchange(Result, {}), expand(Part, SE, InShift));
  } else if (const auto *Moves = dyn_cast<SCEVAddRecExpr>(S); Moves && Moves->isAffine()) {
    Result = expand(Moves->getStart(), SE, InShift);
    addProduct(Result, expand(Moves->getOperand(1), SE, InShift), {{{Moves->getLoop()}, 1}});
  } else if (!InShift && isa<SCEVUnknown>(S) &&
             match(cast<SCEVUnknown>(S)->getValue(),
                   m_AShr(m_Value(Bytes), m_ConstantInt(Shift)))) {
    addProduct(Result, expand(SE.getSCEV(Bytes), SE, true),
               number(std::exp2(-static_cast<double>(Shift))));
  }
  return Result.empty() || Result.size() > MostTerms ? Polynomial{{{S}, 1}} : Result;
}

/// The number of extents in a term of a step. A Fortran descriptor holds their products, in bytes.
size_t degreeOf(const Monomial &Factors, double Coefficient) {
  const auto *Only =
      Factors.size() == 1 && std::abs(Coefficient) == 1
          ? dyn_cast_if_present<SCEVUnknown>(dyn_cast<const SCEV *>(*Factors.begin()))
          : nullptr;
  int64_t Place = 0;
  if (const auto *Load = Only ? dyn_cast<LoadInst>(Only->getValue()) : nullptr)
    GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Place, Load->getDataLayout());
  return dimensionOfStrideAt(Place).value_or(Factors.size());
}

/// How an offset moves in one loop.
struct Step {
  const Loop *In;
  Polynomial Bytes = {};
  size_t Degree = 0;

  double constant() const { return Bytes.contains({}) ? std::abs(Bytes.at({})) : 0; }
  bool isShorterThan(const Step &Other) const {
    return Degree || Other.Degree ? Degree < Other.Degree : constant() < Other.constant();
  }
};

/// Those in a loop and in the loops within it, shortest first.
SmallVector<Step, 4> stepsOf(const Polynomial &Offset, const Loop &Nest) {
  SmallVector<Step, 4> Found;
  for (const Loop *L : Nest.getLoopsInPreorder()) {
    Step Own = {L};
    for (const auto &[Factors, Coefficient] : Offset)
      if (Monomial Others = Factors; Others.erase(L)) {
        Own.Bytes[Others] = Coefficient;
        Own.Degree = std::max(Own.Degree, degreeOf(Others, Coefficient));
      }
    if (!Own.Bytes.empty())
      Found.insert(upper_bound(Found, Own, std::mem_fn(&Step::isShorterThan)), Own);
  }
  return Found;
}

/// The extents in the number of a loop's iterations, without any constant term.
Polynomial tripsOf(const Loop &L, ScalarEvolution &SE) {
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  Polynomial Trips = isa<SCEVCouldNotCompute>(Last) ? Polynomial() : expand(Last, SE);
  Trips.erase(Monomial());
  return Trips;
}

/// Whether a dimension is left out between two steps, as far as is known. One loop may go through
/// several, as it does through all the cells of a layer.
bool skipsDimension(const Step &Shorter, const Step &Longer, ScalarEvolution &SE) {
  constexpr double Sparse = 4;
  size_t Dimensions = 1;
  for (const auto &Term : tripsOf(*Shorter.In, SE))
    Dimensions = std::max(Dimensions, Term.first.size());
  const double Extent = Shorter.constant() * SE.getSmallConstantTripCount(Shorter.In);
  return Longer.Degree ? Longer.Degree > Shorter.Degree + Dimensions
                       : Extent && Longer.constant() > Sparse * Extent;
}

} // namespace

bool areOtherSlices(const SCEV *X, const SCEV *Y, const Loop &Nest, Adjoining Counts,
                    ScalarEvolution &SE) {
  constexpr double WidestStencil = 16, ShortRow = 1024;
  if (isNear(SE.getMinusSCEV(X, Y)))
    return false;
  Polynomial Distance = expand(X, SE), Other = expand(Y, SE);
  addProduct(Distance, Other, number(-1));
  auto Varies = [&](Variable Each) {
    return isa<const Loop *>(Each) ? Nest.contains(cast<const Loop *>(Each))
                                   : !SE.isLoopInvariant(cast<const SCEV *>(Each), &Nest);
  };
  // The loop around the nest leads to the neighbouring rows, if it takes the next dimension.
  SmallVector<Step, 4> Steps = stepsOf(Other, Nest.isOutermost() ? Nest : *Nest.getParentLoop());
  if (Steps.size() > 1 && !Nest.contains(Steps.back().In) &&
      skipsDimension(Steps.end()[-2], Steps.back(), SE))
    Steps.pop_back();
  for (Step &Each : Steps)
    if (Counts == Adjoining::AreOne && Nest.contains(Each.In))
      addProduct(Each.Bytes, Polynomial(Each.Bytes), tripsOf(*Each.In, SE));
  auto IsCovered = [&](const Monomial &Factors, double Bytes) {
    return (Factors.empty() && std::abs(Bytes) <= ShortRow) || any_of(Steps, [&](const Step &Each) {
             return Factors.empty() ? std::abs(Bytes) <= WidestStencil * Each.constant()
                                    : Each.Bytes.contains(Factors);
           });
  };
  return none_of(Distance, [&](const auto &Term) { return any_of(Term.first, Varies); }) &&
         !all_of(Distance, [&](const auto &Term) { return IsCovered(Term.first, Term.second); });
}

bool leavesGaps(const SCEV *Offset, const Loop &Nest, bool Concurrent, ScalarEvolution &SE) {
  if (Nest.isInnermost())
    return false;
  SmallVector<Step, 4> Steps = stepsOf(expand(Offset, SE), *Nest.getOutermostLoop());
  auto IsWithin = [&](const Step &Each) { return Nest.contains(Each.In); };
  const Loop *Shared = Concurrent && all_of(Steps, IsWithin) ? &Nest : nullptr;
  auto IsCovered = [&](const Step &Each) { return IsWithin(Each) && Each.In != Shared; };
  while (!Steps.empty() && !IsWithin(Steps.back()))
    Steps.pop_back();
  // The loops within would only do better if they went along rows.
  if (Steps.empty() || Steps.front().Degree != 0 || !Steps.front().In->isInnermost() ||
      !IsWithin(Steps.front()))
    return false;
  return any_of(zip(Steps, drop_begin(Steps)), [&](const auto &Pair) {
    const auto &[Shorter, Longer] = Pair;
    return (!IsCovered(Shorter) && Shorter.isShorterThan(Longer)) ||
           skipsDimension(Shorter, Longer, SE);
  });
}

} // namespace ebb
