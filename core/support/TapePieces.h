//===- TapePieces.h - Loops that read short pieces of the tape ------------===//
//
// Such are the columns of a slab, and copies of single rows. The reverse sweep marks those loops,
// and tuning/Prefetch.h finds them again once they run in vectors.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_TAPEPIECES_H
#define EBB_CORE_SUPPORT_TAPEPIECES_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/Metadata.h"

namespace ebb {

/// A loop property: whether the pieces that the sweep gets to later lie above these.
constexpr llvm::StringLiteral PiecesAscend = "ebb.pieces.ascend";

inline llvm::MDNode *describeTapePieces(llvm::LLVMContext &Context, bool Ascend) {
  return llvm::MDNode::get(
      Context, {llvm::MDString::get(Context, PiecesAscend),
                llvm::ConstantAsMetadata::get(llvm::ConstantInt::getBool(Context, Ascend))});
}

} // namespace ebb

#endif
