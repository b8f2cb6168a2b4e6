//===- Transfers.h - Calls that move bytes and text -----------------------===//
//
// The runtime follows reals through files, streams and text (libraries/runtime/files), if the calls
// that move them stand in brackets. That is only worth its cost where something can come back. So
// the finished clones are looked at as a whole: bytes are followed if they both write and read, and
// text if they both print and parse reals. A function that only logs pays nothing.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_LIBRARIES_PASS_TRANSFERS_H
#define EBB_LIBRARIES_PASS_TRANSFERS_H

#include "core/CallHandler.h"

namespace ebb {

/// Whether a call of this function may get a bracket. Its effects must then be spelled out after
/// `followTransfers`, so that replays skip the call but not the bracket.
bool isTransfer(llvm::StringRef Name);

/// Inserts the brackets. Doing so again changes nothing.
void followTransfers(llvm::ArrayRef<CloneInfo> Clones);

/// Where the clones both write and read arrays through HDF5 or NetCDF, tells the runtime of each.
void watchDatasets(llvm::ArrayRef<CloneInfo> Clones);

} // namespace ebb

#endif
