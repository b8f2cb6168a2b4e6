//===- Effects.h - Calls that have effects but no derivative --------------===//
//
// Such a call matters to ebb in two ways. What it writes no longer depends on any input, and must
// be in a checkpoint's snapshot. And if it talks to the world, the replay of a step must not make
// it again, but take its results from the journal. Both are spelled out around the call, which is
// then passive.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_LIBRARIES_EFFECTS_H
#define EBB_LIBRARIES_EFFECTS_H

#include "core/CallHandler.h"

namespace ebb {

/// The bytes that a call writes through one of its arguments, unless that is null.
struct Write {
  enum ExtentKind {
    Fixed,   ///< `Operand` bytes.
    Counted, ///< As many bytes as argument `Operand` says.
    UpTo,    ///< Up to the address in argument `Operand`.
    Referent ///< The object that the argument, a C++ reference, refers to.
  };
  unsigned Pointer;
  ExtentKind Extent;
  unsigned Operand = 0;
};

struct Effects {
  /// The call is left out of replays.
  bool Once = false;
  llvm::SmallVector<Write, 2> Writes;
};

/// Surrounds a call in a model with its effects. Returns false if that has been done or is
/// needless.
bool spellOut(llvm::CallBase &Call, const Effects &What, Mode Direction);

/// The rules of the runtime functions that spellOut inserts.
std::optional<CallRule> ruleForEffect(llvm::StringRef Name);

/// The calls of a function, as a list that stays valid while the function changes.
llvm::SmallVector<llvm::CallBase *> callsIn(llvm::Function &F);

/// The function that a call names, even if it calls it by another type. Null if it is indirect.
llvm::Function *calleeOf(const llvm::CallBase &Call);

} // namespace ebb

#endif
