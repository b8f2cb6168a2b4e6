//===- Linearization.cpp - The terms of each instruction ------------------===//

#include "core/rules/Linearization.h"

#include "core/program/Program.h"
#include "core/rules/Bits.h"
#include "core/rules/Math.h"
#include "core/rules/Rounding.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace ebb {
namespace {

/// Nothing stands for an opaque instruction.
using MaybeTerms = std::optional<Terms>;

bool holdsReals(const Type *T) {
  return T->isFPOrFPVectorTy() || (T->isAggregateType() && any_of(T->subtypes(), holdsReals));
}

/// Whether a root is taken of a multiple of the value's size, with no square on the way.
bool goesUnderRoot(const Value &V, unsigned Depth = 3) {
  return any_of(V.uses(), [&](const Use &U) {
    const auto &By = *cast<Instruction>(U.getUser());
    StringRef Name = isa<CallBase>(By) ? mathName(cast<CallBase>(By)) : "";
    if (is_contained({"sqrt", "cbrt", "pow"}, Name))
      return U.getOperandNo() == 0;
    bool Scales = Name == "fabs" || isa<FPExtInst, FPTruncInst>(By) ||
                  (By.getOpcode() == Instruction::FDiv && U.getOperandNo() == 0) ||
                  (By.getOpcode() == Instruction::FMul && By.getOperand(0) != By.getOperand(1));
    return Depth && Scales && goesUnderRoot(By, Depth - 1);
  });
}

/// The program's own call that gives what one in a partial does, as its cosine does for its sine.
CallInst *findTwin(CallInst &Partial) {
  if (Partial.arg_empty() || isa<Constant>(Partial.getArgOperand(0)))
    return nullptr;
  for (User *U : Partial.getArgOperand(0)->users())
    if (auto *Call = dyn_cast<CallInst>(U);
        Call && Call != &Partial && Call->getParent() == Partial.getParent() &&
        Call->doesNotAccessMemory() && equal(Call->operand_values(), Partial.operand_values()))
      return Call;
  return nullptr;
}

/// The plan would otherwise tape both.
void shareCalls(ArrayRef<Instruction *> Partials, Terms &Using) {
  for (Instruction *Partial : Partials)
    if (CallInst *Twin = isa<CallInst>(Partial) ? findTwin(*cast<CallInst>(Partial)) : nullptr) {
      if (Partial->comesBefore(Twin))
        Twin->moveBefore(*Partial->getParent(), Partial->getIterator());
      for (Term &T : Using)
        for (Value **Factor : {&T.Operand, &T.Inner})
          if (*Factor == Partial)
            *Factor = Twin;
      Partial->replaceAllUsesWith(Twin);
      Partial->eraseFromParent();
    }
}

class Linearizer : public InstVisitor<Linearizer, MaybeTerms> {
public:
  Linearizer(const Program &P, IRBuilderBase &B) : P(P), B(B) {}

  MaybeTerms visitInstruction(Instruction &I) {
    return I.getType()->isIntOrIntVectorTy() ? linearizeInteger(B, I, P.planes()) : Terms();
  }

  MaybeTerms visitUnaryOperator(UnaryOperator &I) {
    return ifReal(I, [&]() -> Terms { return {plain(I, 0, /*Negated=*/true)}; });
  }
  MaybeTerms visitFAdd(BinaryOperator &I) {
    return ifReal(I, [&]() -> Terms { return {plain(I, 0), plain(I, 1)}; });
  }
  MaybeTerms visitFSub(BinaryOperator &I) {
    return ifReal(I, [&]() -> Terms {
      auto *X = dyn_cast<LoadInst>(I.getOperand(0)), *Y = dyn_cast<LoadInst>(I.getOperand(1));
      if (!X || !Y || X->getPointerOperandType() != Y->getPointerOperandType() || !goesUnderRoot(I))
        return {plain(I, 0), plain(I, 1, /*Negated=*/true)};
      // An element less itself is a constant. Its two infinite adjoints would not cancel.
      Value *Zero = ConstantFP::get(I.getType(), 0), *One = ConstantFP::get(I.getType(), 1);
      Value *Factor = B.CreateSelect(B.CreateFCmpOEQ(&I, Zero), Zero, One);
      Factor = B.CreateSelect(B.CreateICmpEQ(X->getPointerOperand(), Y->getPointerOperand()),
                              Factor, One);
      return {arithmeticTerm(Term::Product, X, I, Factor),
              arithmeticTerm(Term::Product, Y, I, Factor, /*Negated=*/true)};
    });
  }
  MaybeTerms visitFPExt(CastInst &I) {
    return ifReal(I, [&]() -> Terms { return {plain(I, 0)}; });
  }
  MaybeTerms visitFPTrunc(CastInst &I) { return visitFPExt(I); }

  MaybeTerms visitFMul(BinaryOperator &I) {
    Value *X = I.getOperand(0), *Y = I.getOperand(1);
    return ifReal(I, [&]() -> Terms {
      return {arithmeticTerm(Term::Product, X, I, Y), arithmeticTerm(Term::Product, Y, I, X)};
    });
  }

  // d(x/y) = dx * r - (dy * r) * (x r), with r = 1/y: one division serves both terms.
  MaybeTerms visitFDiv(BinaryOperator &I) {
    Value *X = I.getOperand(0), *Y = I.getOperand(1);
    return ifReal(I, [&]() -> Terms {
      Value *One = ConstantFP::get(I.getType(), 1), *R = X == One ? &I : B.CreateFDiv(One, Y);
      Term ByDivisor = arithmeticTerm(Term::Partial, Y, I, X == One ? R : B.CreateFMul(X, R),
                                      /*Negated=*/true);
      ByDivisor.Inner = R;
      return {arithmeticTerm(Term::Product, X, I, R), ByDivisor};
    });
  }

  MaybeTerms visitFRem(BinaryOperator &I) {
    Value *X = I.getOperand(0), *Y = I.getOperand(1);
    return ifReal(I, [&]() -> Terms {
      Value *Quotient = emitMathCall(B, "round", {B.CreateFDiv(B.CreateFSub(X, &I), Y)});
      return {plain(I, 0), arithmeticTerm(Term::Partial, Y, I, Quotient, /*Negated=*/true)};
    });
  }

  MaybeTerms visitBitCast(CastInst &I) { return trickOr(I, copy(I)); }
  MaybeTerms visitPtrToInt(CastInst &I) { return copy(I); }
  MaybeTerms visitIntToPtr(CastInst &I) { return copy(I); }
  MaybeTerms visitFreezeInst(FreezeInst &I) { return copy(I); }

  MaybeTerms visitSelectInst(SelectInst &I) {
    return trickOr(I, {{Term::When, I.getTrueValue(), I.getCondition()},
                       {Term::Unless, I.getFalseValue(), I.getCondition()}});
  }

  MaybeTerms visitExtractElementInst(ExtractElementInst &I) {
    return Terms{{Term::Extract, I.getVectorOperand(), I.getIndexOperand()}};
  }
  MaybeTerms visitInsertElementInst(InsertElementInst &I) {
    return Terms{{Term::Erase, I.getOperand(0), I.getOperand(2)},
                 {Term::Insert, I.getOperand(1), I.getOperand(2)}};
  }
  MaybeTerms visitShuffleVectorInst(ShuffleVectorInst &I) {
    return Terms{{.What = Term::Shuffle, .Source = I.getOperand(0), .Shift = 0},
                 {.What = Term::Shuffle, .Source = I.getOperand(1), .Shift = 1}};
  }
  MaybeTerms visitExtractValueInst(ExtractValueInst &I) {
    return Terms{{Term::Extract, I.getAggregateOperand()}};
  }
  MaybeTerms visitInsertValueInst(InsertValueInst &I) {
    return Terms{{Term::Erase, I.getOperand(0)}, {Term::Insert, I.getOperand(1)}};
  }

  MaybeTerms visitCallBase(CallBase &Call) {
    // Only the exponent of a frexp is still in use.
    if (P.cloneCalledBy(Call) || P.ruleFor(Call) || Call.getIntrinsicID() == Intrinsic::frexp)
      return Terms();
    if (isMathCall(Call))
      return linearizeMathCall(B, cast<CallInst>(Call));
    // What is left is inline assembly or an intrinsic.
    bool TakesReals = any_of(Call.args(), [](const Value *Argument) {
      const auto *Cast = dyn_cast<BitCastInst>(Argument);
      return holdsReals(Cast ? Cast->getSrcTy() : Argument->getType());
    });
    if (holdsReals(Call.getType()) || (Call.isInlineAsm() && TakesReals))
      return std::nullopt;
    return visitInstruction(Call);
  }

private:
  static Term plain(Instruction &I, unsigned Operand, bool Negated = false) {
    return arithmeticTerm(Term::Plain, I.getOperand(Operand), I, nullptr, Negated);
  }

  static Terms copy(Instruction &I) { return {{Term::Bytes, I.getOperand(0)}}; }

  /// Half and quadruple precision have no plane.
  static MaybeTerms ifReal(Instruction &I, function_ref<Terms()> Rule) {
    return planeOf(I.getType()) && planeOf(I.getOperand(0)->getType()) ? Rule() : MaybeTerms();
  }

  Terms trickOr(Instruction &I, const Terms &Otherwise) {
    Terms Trick = *visitInstruction(I);
    return Trick.empty() ? Otherwise : Trick;
  }

  const Program &P;
  IRBuilderBase &B;
};

} // namespace

SmallVector<Instruction *> Linearization::linearize(Instruction &I, const Program &P) {
  if (!planesCarriedBy(I.getType()) || isa<PHINode>(I) || I.isTerminator() || Units.isUnit(I))
    return {};
  // A quotient in a partial decides nothing, so it may be off by a bit (core/tuning/Reciprocals.h).
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B(
      I.getContext(), ConstantFolder(), IRBuilderCallbackInserter([](Instruction *New) {
        if (New->getOpcode() == Instruction::FDiv)
          New->setMetadata(LLVMContext::MD_fpmath, MDBuilder(New->getContext()).createFPMath(1));
      }));
  B.SetInsertPoint(I.getNextNode());
  B.SetCurrentDebugLocation(I.getDebugLoc());
  MaybeTerms Found = Linearizer(P, B).visit(I);
  if (!Found) {
    Opaque.push_back(&I);
    return {};
  }
  erase_if(*Found, [](const Term &T) { return isa<Constant>(T.Source); });
  if (!isPartial(I))
    Steps.flatten(B, I, *Found);
  for (Term &T : *Found)
    Units.convert(B, I, T);
  if (!Found->empty())
    AllTerms[&I] = std::move(*Found);
  if (P.mode().Shape.purpose == abi::Purpose::Rounding)
    Roundings[&I] = maybeEmitRoundingBound(B, I, Units.maybeEmitUnit(B, &I));
  return to_vector(make_pointer_range(make_range(std::next(I.getIterator()), B.GetInsertPoint())));
}

Linearization::Linearization(const Program &P) : Steps(P.module()), Units(P) {
  bool SecondOrder = P.mode().hasTangents() && P.mode().reverses();
  for (const Clone &C : P.clones())
    for (Instruction *I : to_vector(make_pointer_range(instructions(*C.Body)))) {
      SmallVector<Instruction *> Inserted = linearize(*I, P);
      if (!P.mode().hasTangents() && isa<CallInst>(I) && AllTerms.contains(I))
        shareCalls(Inserted, AllTerms[I]);
      // The slope of a bit trick is piecewise constant.
      if (!SecondOrder || none_of(termsOf(*I), [](const Term &T) {
            return T.isArithmetic() && planeOf(T.Source->getType());
          }))
        continue;
      Partials.insert(Inserted.begin(), Inserted.end());
      for (Instruction *Partial : Inserted)
        linearize(*Partial, P);
    }
}

} // namespace ebb
