// What an external unit is connected to, and where it stands. The answers come from INQUIRE
// statements, so no other statement may be under way on the unit.
#ifndef EBB_FORTRAN_RUNTIME_UNITS_H
#define EBB_FORTRAN_RUNTIME_UNITS_H

#include "libraries/runtime/files/place.h"

namespace ebb::fortran {

struct Connection {
  bool isOpen = false, isSequential = true;
  /// Empty for a scratch file and for the standard units.
  std::string name;
  /// Zero unless access is direct.
  uint64_t recordLength = 0;
  /// In bytes.
  uint64_t position = 0;

  static Connection of(int unit);
  /// The start of the file, once a statement has opened it.
  runtime::files::Place place(int unit, bool writing) const;
};

} // namespace ebb::fortran

#endif
