// What the module ebb_rules passes for a variable of any type and rank: the start of the standard's
// C descriptor, as flang lays it out.
#ifndef EBB_LIBRARIES_RUNTIME_DESCRIPTOR_H
#define EBB_LIBRARIES_RUNTIME_DESCRIPTOR_H

#include "runtime/support/error.h"

#include <cstddef>

namespace ebb::runtime {

struct DescribedVariable {
  void *data;
  size_t elementSize;
  int version;
  unsigned char rank, rest[3];
  struct {
    ptrdiff_t lowerBound, extent, byteStride;
  } axes[15];

  size_t count() const {
    size_t product = 1;
    for (int i = 0; i < rank && product; ++i) {
      if (axes[i].extent < 0 ||
          (axes[i].extent > 1 && size_t(axes[i].byteStride) != product * elementSize))
        fail("a variable given to ebb_rules must be contiguous and of known size. Declare it with "
             "an explicit shape.");
      product *= axes[i].extent;
    }
    return product;
  }
};

} // namespace ebb::runtime

#endif
