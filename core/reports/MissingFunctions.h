//===- MissingFunctions.h - Callees with neither source nor a rule --------===//
//
// A user should learn of all such functions at once, and be told how to declare those inactive that
// can be. Declaring one that moves reals would silently lose derivatives. So the declaration is
// offered only where the calls show that no real can pass, within the function or by way of the
// library's own state.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_REPORTS_MISSINGFUNCTIONS_H
#define EBB_CORE_REPORTS_MISSINGFUNCTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/MapVector.h"

#include <string>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace ebb {

/// Whether reals that depend on the inputs may enter a call, and whether reals may leave it.
struct RealTraffic {
  bool In = false, Out = false;

  void operator|=(RealTraffic Other) { *this = {In || Other.In, Out || Other.Out}; }
};

class MissingFunctions {
public:
  /// Takes all calls of such functions that the requests of one mode may reach.
  explicit MissingFunctions(llvm::ArrayRef<llvm::CallBase *> Calls);

  /// The cause and the way out, for one of those calls.
  std::string explain(const llvm::CallBase &Call) const;

  /// Prints those that an earlier mode has not. It leaves out a function that is only called on the
  /// way to an abort or an exception, as a working program has many of these.
  void list() const;

private:
  struct Uses {
    RealTraffic Traffic;
    /// A call after which the program may go on, if there is any.
    const llvm::CallBase *Ordinary = nullptr;
  };

  /// The line that declares the callee inactive. Empty if it may move reals.
  std::string offerFor(const llvm::CallBase &Call) const;

  llvm::MapVector<llvm::Function *, Uses> Callees;
  RealTraffic OfOrdinaryCalls;
};

} // namespace ebb

#endif
