//===- Effects.h - Calls that have effects but no derivative --------------===//
//
// Such a call matters to ebb in two ways. What it writes no longer depends on any input, and must
// be in a checkpoint's snapshot. And if it talks to the world, the replay of a step must not make
// it again, but take its results from the replay log. Both are spelled out around the call, which
// is then passive. StandardFunctions.cpp has the rules of the runtime functions that this inserts.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_LIBRARIES_PASS_EFFECTS_H
#define EBB_LIBRARIES_PASS_EFFECTS_H

#include "core/CallHandler.h"
#include "core/program/Calls.h"

namespace ebb {

/// The bytes that a call writes through one of its arguments, unless that is null.
struct Write {
  enum ExtentKind {
    Fixed,   ///< `Operand` bytes.
    Counted, ///< As many bytes as argument `Operand` says.
    UpTo,    ///< Up to the address in argument `Operand`.
    Referent ///< The object that the argument, a C++ reference, refers to.
  };
  /// As a Pointer, the last argument.
  static constexpr unsigned Last = ~0U;

  unsigned Pointer;
  ExtentKind Extent;
  unsigned Operand = 0;
};

struct Effects {
  /// The call is left out of replays.
  bool Once = false;
  llvm::SmallVector<Write, 2> Writes;
};

/// Surrounds a call in a clone with its effects. Returns false if that has been done or is
/// needless.
bool spellOut(llvm::CallBase &Call, const Effects &What, Mode Direction);

/// Whether a call's effects have been spelled out, or it stands in a bracket.
bool isSurrounded(const llvm::CallBase &Call);

/// Whether a call's arguments and result are pointers, integers, floats and doubles.
bool hasPlainSignature(const llvm::CallBase &Call);

/// Puts a call between the runtime functions `<Stem>_before` and `<Stem>_after`, which get its
/// arguments and give it a derivative (libraries/runtime/arguments.h). `Routine` is null or a
/// pointer that tells them which function it is. They are not shown vectors and structs. `Byte` is
/// the position of an integer that only passes on its lowest byte, which may be part of a real.
/// Returns false if that has been done.
bool bracket(llvm::CallBase &Call, const llvm::Twine &Stem, llvm::Constant *Routine,
             std::optional<unsigned> Byte = std::nullopt);

/// A constant in the program that holds a copy of a struct of bytes.
llvm::Constant *describe(llvm::Module &M, llvm::StringRef Bytes);
template <class T> llvm::Constant *describe(llvm::Module &M, const T &Struct) {
  static_assert(alignof(T) == 1);
  return describe(M, llvm::StringRef(reinterpret_cast<const char *>(&Struct), sizeof Struct));
}

/// The rules of the functions that `bracket` inserts.
std::optional<CallRule> ruleForBracket(llvm::StringRef Name, llvm::StringRef Stem);

/// Moves a builder to a place that is reached just when the call has returned.
void moveAfter(llvm::IRBuilderBase &B, llvm::CallBase &Call);

} // namespace ebb

#endif
