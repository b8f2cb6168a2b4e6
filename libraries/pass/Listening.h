//===- Listening.h - Hearing the MPI calls of black boxes -----------------===//

#ifndef EBB_LIBRARIES_PASS_LISTENING_H
#define EBB_LIBRARIES_PASS_LISTENING_H

namespace llvm {
class Module;
} // namespace llvm

namespace ebb {

/// If the program uses MPI, lets the runtime hear the calls of it that any code makes.
void interposeMPI(llvm::Module &Program);

} // namespace ebb

#endif
