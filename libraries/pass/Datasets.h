//===- Datasets.h - Arrays that pass through HDF5 and NetCDF --------------===//
//
// These libraries are inactive, so what they read is a constant. That is wrong for an array of
// reals that the request has written itself. Where the clones both write and read such arrays, the
// runtime is told of each (libraries/runtime/files/datasets.cpp).
//
//===----------------------------------------------------------------------===//

#ifndef EBB_LIBRARIES_DATASETS_H
#define EBB_LIBRARIES_DATASETS_H

#include "core/CallHandler.h"

namespace ebb {

void watchDatasets(llvm::ArrayRef<CloneInfo> Clones);

} // namespace ebb

#endif
