//===- Transit.h - Which stores may move a real in disguise ---------------===//
//
// A program may pack reals into a buffer of int, of pointers or of other reals with memcpy, and
// then copy the buffer by its declared type. So type metadata alone says nothing about what a store
// moves. It is believed only where the code bears it out: the value has just been computed as that
// type, or is used as one, as an index is by an access to an array.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_TRANSIT_H
#define EBB_CORE_ANALYSIS_TRANSIT_H

#include "core/shadow/Planes.h"

namespace llvm {
class StoreInst;
} // namespace llvm

namespace ebb {

/// The planes of the reals that may later be read from the bytes that a store writes.
PlaneSet planesInTransit(const llvm::StoreInst &Store);

} // namespace ebb

#endif
