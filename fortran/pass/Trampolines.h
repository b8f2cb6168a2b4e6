//===- Trampolines.h - Internal procedures as arguments -------------------===//
//
// The address of such a procedure is that of a trampoline (fortran/runtime/trampoline.h), which is
// made at run time and so is in no table of derivatives. An indirect call therefore looks at its
// target first, and calls the procedure behind a trampoline directly.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_FORTRAN_TRAMPOLINES_H
#define EBB_FORTRAN_TRAMPOLINES_H

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace ebb::fortran {

/// Makes the trampolines of a source file executable. Returns whether it has any.
bool allowTrampolines(llvm::Module &M);

/// Guards an indirect call in a clone, once. Returns whether it changed the clone.
bool seeThroughTrampolines(llvm::CallBase &Call);

} // namespace ebb::fortran

#endif
