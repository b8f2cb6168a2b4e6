//===- Registration.h - Telling the runtime of the variants ---------------===//
//
// A request names the user's function, and the runtime has to find its variants. So each mode gets
// a table of its entries, which is registered before any constructor of the user's runs. The
// table's layout is that of abi::Program.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_REGISTRATION_H
#define EBB_CORE_ADJOINT_REGISTRATION_H

#include "core/adjoint/Variants.h"

namespace ebb {

/// Emits the table, and a constructor that hands it to the runtime.
void registerEntries(const Program &P, const VariantTable &Table);

} // namespace ebb

#endif
