//===- Requests.h - What the program asks for -----------------------------===//

#ifndef EBB_DRIVER_REQUESTS_H
#define EBB_DRIVER_REQUESTS_H

#include "core/program/Program.h"

namespace ebb {

/// A mode that the program asks for, and the functions that it passes to its requests.
struct Demand {
  Mode Wanted;
  llvm::SmallVector<Callback> Roots;
};
llvm::SmallVector<Demand, 0> findDemands(llvm::Module &M);
/// Needs only the module's declarations.
bool makesRequests(const llvm::Module &M);

llvm::SmallVector<llvm::Function *> findAddressTaken(llvm::Module &M);

/// Lets a request within differentiated code through to the runtime, which refuses it.
std::unique_ptr<CallHandler> createRequestHandler();

} // namespace ebb

#endif
