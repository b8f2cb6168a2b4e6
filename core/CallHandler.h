//===- CallHandler.h - How libraries plug into the engine -----------------===//
//
// The engine differentiates LLVM IR and knows no library. A handler tells it what a foreign call
// means, in one of three ways:
//
//  - by rewriting the call into other IR (`prepare`);
//  - by giving it source, which is differentiated like the user's (`standIn`);
//  - by a rule: the call is passive, is refused, or is swapped for a runtime function (`rule`).
//
// Handlers work on *clones*: private copies of the functions that a request reaches. Each mode has
// its own. The user's functions are never changed, and a function's address always means the
// original.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_CALLHANDLER_H
#define EBB_CORE_CALLHANDLER_H

#include "core/support/Summary.h"
#include "runtime/abi/abi.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>

namespace llvm {
class CallBase;
class Function;
class FunctionType;
class Instruction;
class Module;
} // namespace llvm

namespace ebb {

/// What is generated from one set of clones.
struct Mode {
  abi::Shape Shape;
  /// The program records, so the caller may change what a replay reads.
  bool KeepsReads = false;
  /// The runtime may replay the whole objective, for further tangents.
  bool Repeats = false;
  /// The program checks its derivatives, and is told of the short cuts that lose a slope.
  bool NamesShortCuts = false;

  bool hasTangents() const { return Shape.tangents != 0; }
  bool reverses() const { return Shape.adjoints != 0; }
  /// Whether code may run more than once, so that its effects must not.
  bool mayReplay() const { return reverses() || Repeats; }
};

/// A function that a runtime function calls back, through runtime/requests/callback.h.
struct Callback {
  /// The function, if it is known. Otherwise each function of `Type` whose address is taken.
  llvm::Function *Target = nullptr;
  llvm::FunctionType *Type = nullptr;
  /// Several threads may run it, and all that it calls, at once.
  bool Concurrent = false;
  /// The runtime also runs it in the Untaped sweep.
  bool Untaped = false;
};

/// What to do with a call that has no source. Its scalar arguments and its result have no
/// derivative: derivatives pass through memory only.
struct CallRule {
  /// The runtime function, of the same signature, to call instead. Empty to keep the call.
  std::string Replacement;
  /// The call records actions for the reverse sweep (runtime/tape/sweep.h).
  bool HasReverse = false;
  llvm::SmallVector<Callback, 0> Callbacks;
  /// Why the call cannot be differentiated, and the way out. The engine adds the callee's name and
  /// the place. The program stops if it reaches the call.
  std::string Refusal;

  /// The call runs as it is, in every sweep but the reverse, and writes no real.
  static CallRule passive() { return {}; }

  static CallRule swapFor(const llvm::Twine &RuntimeFunction, bool HasReverse) {
    CallRule Rule;
    Rule.Replacement = RuntimeFunction.str();
    Rule.HasReverse = HasReverse;
    return Rule;
  }

  static CallRule refuse(const llvm::Twine &Why) {
    CallRule Rule;
    Rule.Refusal = Why.str();
    return Rule;
  }
};

/// A clone, as the whole-program hooks see it.
struct CloneInfo {
  llvm::Function *Body;
  /// It is reachable from a concurrent callback.
  bool Concurrent;
  /// The clones that it calls, directly or through callbacks.
  llvm::SmallVector<llvm::Function *, 4> Callees;
};

/// The hooks, in the order in which they run. Handlers are asked in the order of their
/// registration, and the first answer counts. A fresh set of handlers serves each mode of each
/// link.
class CallHandler {
public:
  virtual ~CallHandler() = default;

  /// When a file is compiled, before the optimiser: shields what must survive until the link.
  /// Returns whether it changed the module.
  virtual bool protect(llvm::Module &) { return false; }

  /// Rewrites a clone whose stack slots have been promoted to registers. It runs again after each
  /// round of inlining and simplification, so it must leave its own output alone. Functions that it
  /// adds to the module are treated like the user's. Returns whether it changed more of the
  /// clone than the names that it calls.
  virtual bool prepare(llvm::Function &, Mode) { return false; }

  /// A function of the same type to differentiate in place of a declaration that has no rule.
  virtual llvm::Function *standIn(llvm::Function &) { return nullptr; }

  /// The rule for a direct call. It wins over the callee's source, if there is any. The engine may
  /// ask at any time, so this must not change the IR.
  virtual std::optional<CallRule> rule(const llvm::CallBase &) const { return std::nullopt; }

  /// What a function without source does with the pointers of a call, which may be an indirect
  /// one, and anywhere in the program.
  virtual std::optional<Summary> summary(const llvm::Function &, const llvm::CallBase &) const {
    return std::nullopt;
  }

  /// Rewrites the finished clones with the whole program in view. It may add calls that have rules
  /// without callbacks, and calls of thunks (program/Thunks.h), but no others.
  virtual void lower(llvm::ArrayRef<CloneInfo>, Mode) {}

  /// Instruments a generated function that runs the primal, taping or not, before it is optimised.
  /// See isProgramAccess.
  virtual void finish(llvm::Function &) {}
};

/// In a generated function: whether a load, store or memory intrinsic is the user's, and not one of
/// the tape or the mirror.
bool isProgramAccess(const llvm::Instruction &Access);

} // namespace ebb

#endif
