//===- RowTables.h - Arrays whose rows lie behind pointers ----------------===//
//
// Much C code reaches `u[k][j][i]` through tables of pointers. The rows may be anywhere, but they
// mostly lie side by side: in one block, or as malloc has handed them out. A nest can then treat
// all the rows of one table as one array, whose range its inspector measures in whole addresses.
// If that guess fails, the loops over single rows are versioned instead.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_ROWTABLES_H
#define EBB_CORE_ANALYSIS_ROWTABLES_H

#include "llvm/ADT/DenseMap.h"

#include <tuple>

namespace llvm {
class Instruction;
class Loop;
class ScalarEvolution;
class Value;
} // namespace llvm

namespace ebb {

class RowTables {
public:
  RowTables(const llvm::Loop &Nest, llvm::ScalarEvolution &SE) : Nest(Nest), SE(SE) {}

  /// One value for all the rows of a table, which is the load of some row's address in the nest.
  /// Null unless an access in the loop `Own` goes along such a row, or keeps to one place in each.
  llvm::Value *arrayOf(llvm::Instruction &Access, const llvm::Loop &Own);
  /// Whether any of those rows has just one dimension. Loops over whole blocks gain nothing.
  bool hasSimpleRows() const { return HasSimpleRows; }

private:
  const llvm::Loop &Nest;
  llvm::ScalarEvolution &SE;
  /// By the outermost table, the number of tables, and the field of the last one's entries.
  llvm::DenseMap<std::tuple<const llvm::Value *, unsigned, int64_t>, llvm::Value *> Arrays;
  bool HasSimpleRows = false;
};

} // namespace ebb

#endif
