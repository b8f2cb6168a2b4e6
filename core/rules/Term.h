//===- Term.h - The linear maps that derivatives are made of --------------===//
//
// The derivative of an instruction without side effects is a sum of terms, each a linear map of the
// derivative of one source value. Forward mode applies the maps and reverse mode their transposes,
// so a rule that is written as terms serves both.
//
// Zero times infinity is zero. A zero derivative is always tested for. A zero factor is tested for
// only where the derivative may be infinite (see analysis/Infinities.h).
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_TERM_H
#define EBB_CORE_RULES_TERM_H

#include "core/shadow/Planes.h"

namespace llvm {
class Constant;
class Instruction;
} // namespace llvm

namespace ebb {

struct Term {
  enum Kind {
    // Arithmetic, from one plane to one plane.
    Plain,   ///< d
    Product, ///< d * Operand, where an Operand that is not finite makes the result so too
    Partial, ///< d * Operand, or (d * Inner) * Operand, for any factors

    // Moves, which treat all planes alike.
    Bytes,   ///< Mask & (d << Shift), reinterpreted or resized to the result's type
    Swapped, ///< d with its bytes reversed
    When,    ///< Operand ? d : 0
    Unless,  ///< Operand ? 0 : d
    Extract, ///< d[i], where i is the lane Operand, or the instruction's field
    Insert,  ///< zero, with d at i
    Erase,   ///< d, with zero at i
    Shuffle  ///< the lanes of d that a shufflevector takes from its operand number Shift
  };

  Kind What;
  llvm::Value *Source;
  llvm::Value *Operand = nullptr;
  bool Negated = false;
  int Shift = 0;
  llvm::Constant *Mask = nullptr;
  Plane From = abi::DoublePlane, To = abi::DoublePlane;
  /// The slope of 1/y leaves the range of reals long before y does, or any derivative. So a Partial
  /// may come in two factors that are never multiplied together. This one has the scale of
  /// 1/Source, and Operand that of the result.
  llvm::Value *Inner = nullptr;
  /// Whether the source's tangent, or the result's adjoint, may be infinite where a factor is zero.
  bool InfiniteTangent = false, InfiniteAdjoint = false;

  bool isArithmetic() const { return What <= Partial; }
  /// Whether it has a factor that is no constant.
  bool varies() const;
  /// Whether that factor is finite wherever the result is.
  bool isFiniteWithResult() const;
  /// Operand and Inner, if the term is arithmetic and has them.
  llvm::SmallVector<llvm::Value *, 2> factors() const;

  /// The planes of the result that these planes of the source reach, and the other way round.
  PlaneSet image(PlaneSet Planes) const { return through(Planes, From, To); }
  PlaneSet preimage(PlaneSet Planes) const { return through(Planes, To, From); }

private:
  PlaneSet through(PlaneSet Planes, Plane In, Plane Out) const {
    return !isArithmetic() ? Planes : Planes.contains(In) ? Out : PlaneSet();
  }
};

using Terms = llvm::SmallVector<Term, 2>;

/// An arithmetic term of an instruction whose source and result are reals.
Term arithmeticTerm(Term::Kind What, llvm::Value *Source, const llvm::Instruction &Result,
                    llvm::Value *Factor = nullptr, bool Negated = false);

/// A derivative with a strong zero pending: it is zero where `IsZero` holds, whatever `Sum` is. A
/// polynomial thus compares once, at its root, and selects once at each leaf, not at each product.
struct Guarded {
  llvm::Value *Sum = nullptr;
  llvm::Value *IsZero = nullptr;
  /// Sum is zero wherever IsZero holds, so no selection is needed.
  bool Exact = true;

  /// Gives a plain derivative the guard that all its multiples will share.
  static Guarded seed(llvm::IRBuilderBase &B, Guarded Derivative);
  static Guarded add(llvm::IRBuilderBase &B, Guarded X, Guarded Y, Plane P);
  llvm::Value *resolve(llvm::IRBuilderBase &B) const;
};

/// How a zero derivative is kept from being multiplied by an infinity or a NaN.
enum class StrongZeros {
  /// The product is selected away.
  ByGuards,
  /// The factor of a Product is made finite. That changes nothing where the result is finite.
  ByClamps
};

/// The tangent of `I`, from that of each term's source. `P` is the plane of what is returned.
llvm::Value *applyTerms(llvm::IRBuilderBase &B, llvm::Instruction &I,
                        llvm::ArrayRef<std::pair<const Term *, llvm::Value *>> Sources, Plane P,
                        StrongZeros How);

/// Applies the transpose of a term of `I` to its adjoint. The term's operands are values of the
/// function that is being emitted.
Guarded applyTransposed(llvm::IRBuilderBase &B, const Term &T, const llvm::Instruction &I,
                        Guarded D, Plane P, StrongZeros How);

} // namespace ebb

#endif
