//===- Signature.h - The parameters of an exported function ---------------===//
//
// EBB_EXPORT gives the names, directions and shapes of a function's parameters, and the function's
// own type gives the rest. Hosts read the result as text (docs/internals/bindings.md).
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_SIGNATURE_H
#define EBB_DRIVER_SIGNATURE_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

namespace ebb {

struct Signature {
  /// Factor * Size + Offset, where Size names an integer parameter or is empty.
  struct Extent {
    int64_t Factor = 1;
    std::string Size;
    int64_t Offset = 0;
  };

  struct Parameter {
    std::string Name;
    /// "value", "in", "out" or "inout".
    std::string Role;
    /// A letter of Python's module `struct`.
    char Type;
    /// A value whose address the function takes, as in Fortran.
    bool ByReference = false;
    llvm::SmallVector<Extent, 2> Shape;
  };

  /// `FunctionType` is a pointer to the function as C++ spells it, and `Listed` the macro's text.
  static llvm::Expected<Signature> parse(llvm::StringRef FunctionType, llvm::StringRef Listed);
  std::string print() const;

  llvm::SmallVector<Parameter, 0> Parameters;
  /// 'x' for none.
  char Result;
};

} // namespace ebb

#endif
