//===- FortranHandler.h - The code that flang generates -------------------===//

#ifndef EBB_FORTRAN_PASS_FORTRANHANDLER_H
#define EBB_FORTRAN_PASS_FORTRANHANDLER_H

#include "core/CallHandler.h"

#include <memory>
#include <string_view>

namespace ebb {

std::unique_ptr<CallHandler> createFortranHandler();

/// The stand-ins of fortran/stand_ins.
std::string_view fortranBitcode();

namespace fortran {

/// Marks the arithmetic of subscripts as free of overflow. Returns whether it changed the module.
bool forbidOverflowInSubscripts(llvm::Module &M);

/// Tells LLVM which of a host's variables are apart in its internal procedures. Returns whether
/// there are any such procedures.
bool separateHostVariables(llvm::Module &M);

/// Makes the trampolines of a source file executable. Returns whether it has any.
bool allowTrampolines(llvm::Module &M);

/// Guards an indirect call in a clone, once. Returns whether it changed the clone.
bool seeThroughTrampolines(llvm::CallBase &Call);

} // namespace fortran
} // namespace ebb

#endif
