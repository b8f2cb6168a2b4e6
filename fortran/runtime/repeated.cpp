#include "fortran/runtime/repeated.h"

#include "runtime/replay/replay.h"
#include "runtime/tape/sweep.h"

#include <cstdlib>
#include <cstring>

using namespace ebb::fortran;
using namespace ebb::runtime;

void __ebb_fortran_will_read_descriptor(const Descriptor *descriptor) noexcept {
  if (descriptor)
    willRead(descriptor, descriptor->ownBytes());
}

void __ebb_fortran_will_read_array(const Descriptor *array) noexcept {
  __ebb_fortran_will_read_descriptor(array);
  if (!array || !array->base || !request().recorded)
    return;
  if (array->isContiguous())
    return willRead(array->base, array->size() * array->elementBytes);
  for (Index number = 0, size = array->size(); number < size; ++number)
    willRead(array->element(number), array->elementBytes);
}

void __ebb_fortran_take_elements(const Descriptor &array, void *block) noexcept {
  const size_t bytes = array.size() * array.elementBytes;
  willWrite(array.base, bytes);
  std::memcpy(array.base, block, bytes);
  std::free(block);
}
