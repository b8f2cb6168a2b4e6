//===- Models.h - From requests to models ---------------------------------===//

#ifndef EBB_CORE_NORMALIZE_MODELS_H
#define EBB_CORE_NORMALIZE_MODELS_H

#include "core/Program.h"

namespace ebb {

class Optimizer;

/// Fills the program with the models of all that the roots reach, and links them into a call graph.
/// `AddressTaken` lists the possible targets of indirect calls.
void buildModels(Program &P, llvm::ArrayRef<Callback> Roots,
                 llvm::ArrayRef<llvm::Function *> AddressTaken, Optimizer &Opt);

} // namespace ebb

#endif
