//===- InnerArrays.h - Arrays within the containers of libstdc++ ----------===//
//
// A short std::string has its text within itself, and an empty unordered_map its only bucket. To
// the points-to analysis, an index into such an array might reach any field of the struct that the
// container is a member of, and text that is printed would let all of that struct escape. So each
// counts as an object of its own, which mirrors its few bytes of the struct.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_MEMORY_INNERARRAYS_H
#define EBB_CORE_MEMORY_INNERARRAYS_H

#include "llvm/ADT/DenseMap.h"

namespace llvm {
class Function;
class Use;
class Value;
} // namespace llvm

namespace ebb {

/// The instructions that give the address of such an array, each with its size in bytes.
llvm::DenseMap<const llvm::Value *, int64_t> findInnerArrays(const llvm::Function &F);

/// Whether a use reaches known bytes from a pointer. Those may lie beyond an inner array.
bool hasFixedReach(const llvm::Use &Pointer);

} // namespace ebb

#endif
