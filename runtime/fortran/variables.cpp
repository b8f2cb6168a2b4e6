// Turns the arrays that the module `ebb` is given into the variables of ebb.h.
#include "ebb/ebb.h"
#include "runtime/error.h"
#include "runtime/fortran/descriptor.h"

using namespace ebb::fortran;
using ebb::runtime::fail;

namespace {

/// The size of the reals in an array. A complex number counts as two.
int realBytes(const char *function, const Descriptor &array) {
  if (array.rank > 0 && array.dims[array.rank - 1].extent < 0)
    fail("%s: the size of an assumed-size array is unknown. Give a section such as x(1:n).",
         function);
  if (!array.isContiguous())
    fail("%s: the array is not contiguous. Give the whole array, or list its columns one by one.",
         function);
  if (array.type == TypeCode::Real4 || array.type == TypeCode::Complex4)
    return sizeof(float);
  if (array.type == TypeCode::Real8 || array.type == TypeCode::Complex8)
    return sizeof(double);
  fail("%s: the array is neither real nor complex of kind 4 or 8. Only those have derivatives.",
       function);
}

} // namespace

extern "C" void __ebb_fortran_variable(ebb_var *var, int role, const Descriptor *values,
                                       const Descriptor *derivatives) {
  const char *function = role == EBB_INPUT    ? "ebb_wrt"
                         : role == EBB_OUTPUT ? "ebb_output"
                                              : "ebb_const";
  const int bytes = realBytes(function, *values);
  if (realBytes(function, *derivatives) != bytes || derivatives->type != values->type ||
      derivatives->size() != values->size())
    fail("%s: the derivatives differ from the values in type, kind or size. Declare them alike.",
         function);
  *var = {values->base, role == EBB_CONSTANT ? nullptr : derivatives->base,
          static_cast<size_t>(values->size() * values->elementBytes / bytes), bytes, role};
}
