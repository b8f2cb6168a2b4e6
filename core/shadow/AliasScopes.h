//===- AliasScopes.h - The program's memory, the tape and the mirror ------===//
//
// These never overlap, and neither do two planes of the mirror. Generated code says so in scoped
// alias metadata, which is what lets its loops vectorise.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHADOW_ALIASSCOPES_H
#define EBB_CORE_SHADOW_ALIASSCOPES_H

#include "core/shadow/Planes.h"

namespace llvm {
class Function;
class Instruction;
class MDNode;
} // namespace llvm

namespace ebb {

/// Marks all loads and stores of a fresh copy of a clone's body.
void markProgramAccesses(llvm::Function &F);
void markProgramAccess(llvm::Instruction &Access);
void markTapeAccess(llvm::Instruction &Access);
/// The columns of a loop's tape are a run-time distance apart. The vectoriser would give up on
/// distances for the whole loop, and then take the fields of one struct for arrays that overlap.
void markColumnStore(llvm::Instruction &Store, unsigned Column, unsigned Count);
/// A stage is a stack object, but may have more uses than LLVM follows to see that it stays local.
void markStageAccess(llvm::Instruction &Access);
void markMirrorAccess(llvm::Instruction &Access, Plane P, Lane Of);

bool isTapeAccess(const llvm::Instruction &Access);
/// Whether the scopes of an access show that it is to the program's memory or to the tape.
bool isApartFromMirror(const llvm::Instruction &Access);

/// Adds to the scopes that an access is in, and to those that it is apart from. Either may be null.
void addScopes(llvm::Instruction &Access, llvm::MDNode *Within, llvm::MDNode *ApartFrom);

} // namespace ebb

#endif
