//===- UpdateCache.h - Generated code's access to the update cache --------===//
//
// A thread sums its updates of shared adjoints in a cache (runtime/shadow/update_cache.cpp). An
// adjoint is then what the mirror holds plus what the cache does. So the reverse of a store must
// take both, or else the cache must have been flushed.
//
// All accesses are of one whole, aligned real. None of these functions splits a block: each calls a
// helper, which is inlined later.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_UPDATECACHE_H
#define EBB_CORE_ADJOINT_UPDATECACHE_H

#include "core/shadow/Mirror.h"

namespace ebb {

/// Adds to the cache if `Shared` holds, and otherwise to the mirror.
llvm::CallInst *emitCachedAdd(llvm::IRBuilderBase &B, const MirrorPlace &Place, llvm::Value *Primal,
                              llvm::Value *Shared, llvm::Value *Adjoint);

/// Returns what the cache holds for a place, as a real. With `Clears`, it leaves zero there.
llvm::CallInst *emitCachedRead(llvm::IRBuilderBase &B, const MirrorPlace &Place, bool Clears);

void emitCacheFlush(llvm::IRBuilderBase &B);

} // namespace ebb

#endif
