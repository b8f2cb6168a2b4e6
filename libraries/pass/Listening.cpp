//===- Listening.cpp - Hearing the MPI calls of black boxes ---------------===//
//
// The program gets a weak definition of each function by which ranks wait for each other, which
// jumps to mpi/runtime/listening.cpp. The runtime's archive cannot hold those, since the linker
// would then put them in every program. They are assembly, so that to all passes the functions
// remain the library's.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Listening.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ebb {

constexpr StringLiteral Talking[] = {
#define EBB_COLLECTIVE(Name, ...) #Name,
#define EBB_MESSAGES(Name, ...) #Name,
#define EBB_ANONYMOUS(Name) #Name,
#define EBB_ENDING(Name) #Name,
#include "libraries/runtime/talking.def"
};

/// The MPI handler has renamed MPI_Init, unless a library makes that call. A serial stub has
/// source.
static bool isOfMPI(const Function &F) {
  StringRef Name = F.getName();
  return F.isDeclaration() && !F.hasExternalWeakLinkage() &&
         (Name.starts_with("__ebb_MPI_") || Name.starts_with("__ebb_fortran_MPI_") ||
          Name == "MPI_Comm_rank");
}

void interposeMPI(Module &Program) {
  if (StringRef(Program.getModuleInlineAsm()).contains("__ebb_relay_") || none_of(Program, isOfMPI))
    return;
  std::string Text = ".pushsection .text\n";
  for (StringRef Name : Talking)
    for (StringRef Prefix : {"MPI_", "PMPI_"})
      for (StringRef Suffix : {"", "_c"}) {
        std::string Symbol = (Prefix + Name + Suffix).str();
        // A profiling wrapper goes on to the name that starts with P.
        if (const GlobalValue *Own = Program.getNamedValue(Symbol); !Own || Own->isDeclaration())
          Text +=
              formatv(".weak {0}\n.type {0}, @function\n{0}: jmp __ebb_relay_{0}@PLT\n", Symbol);
      }
  Program.appendModuleInlineAsm(Text + ".popsection");
}

} // namespace ebb
