//===- Diagnostics.h - Messages for the user ------------------------------===//
//
// Every message starts with "ebb:", names the function and, under -g, the line, and gives the way
// out.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_DIAGNOSTICS_H
#define EBB_CORE_SUPPORT_DIAGNOSTICS_H

#include "llvm/ADT/Twine.h"

#include <string>

namespace llvm {
class CallBase;
class DILocation;
class Function;
class Instruction;
class LLVMContext;
} // namespace llvm

namespace ebb {

/// The name that the user knows a function or its clone by.
std::string displayName(const llvm::Function &F);

/// "in 'step' at solver.c:12", or as much of it as is known.
std::string describePlace(const llvm::Instruction &I);
std::string describePlace(const llvm::DILocation &Line);

/// Labels the calls of a function with its name, for describePlace to use once they are inlined.
void rememberPlaces(llvm::Function &F);
void copyPlace(const llvm::CallBase &From, llvm::CallBase &To);

/// Fails the build. The compiler goes on, so that it reports all causes at once.
void reportError(llvm::LLVMContext &Context, const llvm::Twine &Message);
void reportError(const llvm::Instruction &Cause, const llvm::Twine &Message);

void reportWarning(const llvm::Instruction &Cause, const llvm::Twine &Message);

/// Makes the program stop with this message, and the place, if it gets to an instruction of a
/// clone.
void emitStop(llvm::Instruction &Before, const llvm::Twine &Message);

/// Ends the build for a fault of ebb's own.
[[noreturn]] void failInternally(const llvm::Function &F, const llvm::Twine &What);
void verifyOrFail(const llvm::Function &F);

} // namespace ebb

#endif
