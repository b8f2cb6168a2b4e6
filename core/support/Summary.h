//===- Summary.h - What a function without source does with pointers ------===//
//
// The points-to analysis (core/memory/) must assume that such a function keeps each pointer that it
// is given, and may write through it at any time. A summary says that it does less. It lists all
// that the function does: through any other argument it only reads numbers or text.
//
// A missing summary costs speed. A wrong one costs a derivative.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_SUMMARY_H
#define EBB_CORE_SUPPORT_SUMMARY_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <vector>

namespace llvm {
class Value;
} // namespace llvm

namespace ebb {

/// Marks the source that a handler has supplied for a library, and holds the name that it had
/// there.
inline constexpr llvm::StringLiteral StandInAttribute = "ebb-stand-in";
/// Marks a stand-in that is so general that its source would confuse all its callers' arrays. It
/// stays a call, and its handler has a summary for it.
inline constexpr llvm::StringLiteral SummaryAttribute = "ebb-summary";

/// Some pointers of a call.
struct Pointers {
  static constexpr int Result = -1;

  Pointers(int Argument) : First(Argument), Last(Argument) {}
  /// An argument and all that follow it.
  static Pointers from(int Argument) {
    Pointers All(Argument);
    All.Last = 1 << 20;
    return All;
  }
  /// The address that an argument points at, as it does at the start of an array's descriptor.
  static Pointers behind(int Argument) {
    Pointers Held(Argument);
    Held.Indirect = true;
    return Held;
  }
  /// All addresses in an array that an argument points at.
  static Pointers within(int Argument) {
    Pointers Held = behind(Argument);
    Held.InArray = true;
    return Held;
  }
  /// These, and all that they lead to. If that includes a function, they escape.
  Pointers andBeyond() const {
    Pointers All = *this;
    All.Deep = true;
    return All;
  }

  int First, Last;
  bool Indirect = false, InArray = false, Deep = false;
};

struct PointerEffect {
  enum Kind {
    Changes,  ///< Frees the object, or writes what has no derivative and is no address.
    Writes,   ///< Writes numbers, which may have derivatives.
    Reads,    ///< Computes its result from the numbers.
    Sends,    ///< Hands on the bytes, and any addresses among them.
    Receives, ///< Writes any bytes.
    Keeps,    ///< May do anything with the pointer, at any time.
    Owns,     ///< The same for its first bytes alone, which are an object of the library's.
    Links,    ///< Relinks the nodes that its pointers lead to, whose first bytes are the links.
    IsInput,  ///< Makes the numbers an input of requests.
    IsResult, ///< Has requests leave their derivatives there.

    Allocates, ///< Sets the pointer to a new object.
    Aliases,   ///< Sets the pointer to the other one.
    Advances,  ///< Sets the pointer to somewhere in the other one's object.
    Copies,    ///< Copies bytes from anywhere in the other pointer's object.

    // The other pointers are the last arguments of the function that is called.
    Calls,
    CallsOnThreads,
    CallsAtExit,
    /// Calls the function's entry on the other pointer, which is its pack.
    CallsPacked,

    /// Makes a request. The objective's context follows it, then the variables and their count.
    Differentiates,
    /// The same, where an input needs no room for its derivatives.
    DifferentiatesAll
  };

  Kind What;
  Pointers Of;
  Pointers Other = Pointers::Result;
  /// How many bytes are owned or links, or are in each element of a message.
  int64_t Bytes = 0;
  /// A message's elements. Unless both are known, any part of the object is sent or received.
  const llvm::Value *Count = nullptr;
};

/// A pointer that is returned is unknown, unless an effect sets it.
using Summary = std::vector<PointerEffect>;

} // namespace ebb

#endif
