//===- Summaries.h - What MPI does with pointers --------------------------===//

#ifndef EBB_MPI_PASS_SUMMARIES_H
#define EBB_MPI_PASS_SUMMARIES_H

#include "core/support/Summary.h"

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace llvm {
class CallBase;
} // namespace llvm

namespace ebb {

/// Takes a name in lower case, such as mpi_send, for C and Fortran alike.
std::optional<Summary> summarizeMPIFunction(llvm::StringRef Name, const llvm::CallBase &Call);

} // namespace ebb

#endif
