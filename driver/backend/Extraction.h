//===- Extraction.h - Moving partitions out of the module -----------------===//
//
// A partition becomes a module that holds only what its functions refer to, so its bitcode is the
// same for as long as they are. Local symbols that cross between modules become hidden global ones.
// No variable, and no function whose address is taken, is ever defined twice.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_BACKEND_EXTRACTION_H
#define EBB_DRIVER_BACKEND_EXTRACTION_H

#include "driver/backend/Partition.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfoMetadata.h"

namespace ebb {

/// Whether a module is a partition, and not a whole program.
bool isPartition(const llvm::Module &M);

class Extractor {
public:
  /// The module's symbols must have their stable names.
  Extractor(llvm::Module &M, const Partitioning &Plan);

  /// Returns a partition as bitcode.
  std::string extract(const Partition &Wanted);
  /// Takes the roots of all partitions out of the module, and exports what they need from it.
  void finish();

private:
  class PartitionBuilder;

  std::string exportedNameOf(llvm::GlobalValue &Symbol) const;

  llvm::Module &M;
  const Partitioning &Plan;
  llvm::SmallPtrSet<llvm::GlobalValue *, 8> KeepName;
  llvm::SetVector<llvm::GlobalValue *> Exported;
  /// Each compile unit, and a copy that keeps its lists of variables and types from the partitions.
  llvm::SmallVector<std::pair<llvm::DICompileUnit *, llvm::TempDICompileUnit>> Units;
};

} // namespace ebb

#endif
