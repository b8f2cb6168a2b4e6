//===- Summaries.h - What flang's runtime does with pointers --------------===//

#ifndef EBB_FORTRAN_PASS_SUMMARIES_H
#define EBB_FORTRAN_PASS_SUMMARIES_H

#include "core/support/Summary.h"

#include "llvm/IR/InstrTypes.h"

#include <optional>

namespace ebb::fortran {

class RuntimeSummaries {
public:
  std::optional<Summary> find(llvm::StringRef Name, const llvm::CallBase &Call);
  /// Whether a function is a stand-in whose summary says more than the analysis would find.
  bool replacesSourceOf(const llvm::Function &F);

private:
  /// Whether the runtime can find no function or variable in the description of any type.
  bool areTypesPlain(const llvm::Module &M);

  std::optional<bool> TypesArePlain;
};

} // namespace ebb::fortran

#endif
