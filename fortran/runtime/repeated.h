// The calls of flang's runtime that a replay makes again. A recording must keep what they read, and
// nothing that they allocate.
#ifndef EBB_FORTRAN_RUNTIME_REPEATED_H
#define EBB_FORTRAN_RUNTIME_REPEATED_H

#include "fortran/runtime/descriptor.h"

extern "C" {
// A null address is an absent argument. An array is a descriptor and the elements.
void __ebb_fortran_will_read_descriptor(const ebb::fortran::Descriptor *descriptor) noexcept;
void __ebb_fortran_will_read_array(const ebb::fortran::Descriptor *array) noexcept;

/// Fills an array from a block that flang's runtime has allocated, and frees that.
void __ebb_fortran_take_elements(const ebb::fortran::Descriptor &array, void *block) noexcept;
}

#endif
