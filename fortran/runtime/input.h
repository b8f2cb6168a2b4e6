// What reads, clocks and random numbers write into the program's variables.
//
// Before such a call the handler opens a list and names the variables. Closing the list settles
// them: what was written no longer has a derivative, and in a replay it comes from the replay log.
// A read may leave a real alone, at a null value, an error or the end of a file, and that real
// keeps its derivative. Lists nest, as I/O statements do.
#ifndef EBB_FORTRAN_RUNTIME_INPUT_H
#define EBB_FORTRAN_RUNTIME_INPUT_H

#include "fortran/runtime/descriptor.h"

namespace ebb::fortran {

/// The user's procedures for derived-type I/O that are not bound to their types.
struct DefinedIoTable {
  size_t count;
};

struct Namelist {
  struct Item {
    const char *name;
    const Descriptor *variable;
  };
  const char *name;
  size_t count;
  const Item *items;
  const DefinedIoTable *definedIo;
};

} // namespace ebb::fortran

// A null address is an absent argument.
extern "C" {
void __ebb_fortran_open_input();
/// `realBytes` is zero for memory that holds no reals.
void __ebb_fortran_expect(char *memory, size_t bytes, size_t realBytes);
void __ebb_fortran_expect_array(const ebb::fortran::Descriptor *array);
void __ebb_fortran_expect_namelist(const ebb::fortran::Namelist *group);
void __ebb_fortran_expect_no_defined_input(const ebb::fortran::DefinedIoTable *table);
void __ebb_fortran_close_input();
}

#endif
