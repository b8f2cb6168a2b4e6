//===- Lowering.h - From the dialect to calls of <ebb/ebb.h> --------------===//
//
// A request becomes two functions. The *requester* packs the arguments into a context, lists the
// variables and calls the runtime. The *objective* unpacks them and calls the user's function. A
// checkpointed loop gets its marker. Nothing else is lowered, so the usual passes can follow.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_BINDINGS_MLIR_LOWERING_H
#define EBB_BINDINGS_MLIR_LOWERING_H

#include "mlir/Pass/Pass.h"

namespace mlir::ebb {

constexpr StringLiteral LoweringName = "lower-ebb";

std::unique_ptr<Pass> createLoweringPass();

} // namespace mlir::ebb

#endif
