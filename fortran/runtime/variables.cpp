// Turns the arrays that the module `ebb` is given into the variables of ebb.h, and checks the
// sizes that only Fortran knows.
#include "ebb/ebb.h"
#include "fortran/runtime/descriptor.h"
#include "runtime/api/errors.h"

#include <span>

using namespace ebb::fortran;
using ebb::runtime::fail;
using ebb::runtime::passes;

namespace {

/// The module's ebb_var.
struct Variable {
  ebb_var plain;
  /// How many lanes the derivatives have room for. Zero stands for any number.
  size_t lanes;
};

void checkShape(const char *function, const Descriptor &array) {
  if (array.rank > 0 && array.dims[array.rank - 1].extent < 0)
    fail("%s: the size of an assumed-size array is unknown. Give a section such as x(1:n).",
         function);
  if (!array.isContiguous())
    fail("%s: the array is not contiguous. Give the whole array, or list its columns one by one.",
         function);
}

/// The size of the reals in an array. A complex number counts as two.
int realBytes(const char *function, const Descriptor &array) {
  if (array.type == TypeCode::Real4 || array.type == TypeCode::Complex4)
    return sizeof(float);
  if (array.type == TypeCode::Real8 || array.type == TypeCode::Complex8)
    return sizeof(double);
  fail("%s: the array is neither real nor complex of kind 4 or 8. Only those have derivatives.",
       function);
}

void describe(Variable *var, int role, const Descriptor *values, const Descriptor *derivatives) {
  const char *function = role == EBB_INPUT    ? "ebb_wrt"
                         : role == EBB_OUTPUT ? "ebb_output"
                                              : "ebb_const";
  checkShape(function, *values);
  const int bytes = role == EBB_CONSTANT ? 1 : realBytes(function, *values);
  const size_t size = values->size();
  *var = {{values->base, nullptr, size * values->elementBytes / bytes, bytes, role}, 0};
  if (!derivatives)
    return;
  checkShape(function, *derivatives);
  if (derivatives->type != values->type ||
      (size && (derivatives->size() % size || !derivatives->size())))
    fail("%s: the derivatives differ from the values in type, kind or size. Declare them alike.",
         function);
  var->plain.derivatives = derivatives->base;
  var->lanes = size ? derivatives->size() / size : 0;
}

void checkLanes(const Variable *vars, size_t count, size_t lanes) {
  for (size_t i = 0; i < count && lanes; ++i)
    if (vars[i].lanes && vars[i].lanes != lanes)
      fail("the derivatives of variable %zu are %zu times the size of its values, but the request "
           "has %zu lanes. Give them one last dimension of that extent.",
           i + 1, vars[i].lanes, lanes);
}

void checkMatrix(const Variable *vars, size_t count, size_t rows, size_t columns) {
  size_t outputs = 0, inputs = 0;
  for (const Variable &var : std::span(vars, count))
    if (var.plain.role != EBB_CONSTANT)
      (var.plain.role == EBB_INPUT ? inputs : outputs) += var.plain.count;
  if (rows != outputs || columns != inputs)
    fail("ebb_jacobian: the matrix is %zu by %zu. Make it %zu by %zu, for the outputs and the "
         "inputs.",
         rows, columns, outputs, inputs);
}

} // namespace

/// No request takes a variable without a role.
extern "C" void __ebb_fortran_variable(Variable *var, int role, const Descriptor *values,
                                       const Descriptor *derivatives) {
  if (!passes([=] { describe(var, role, values, derivatives); }))
    *var = {};
}

extern "C" void __ebb_fortran_check_lanes(const Variable *vars, size_t count, size_t lanes) {
  passes([&] { checkLanes(vars, count, lanes); });
}

extern "C" void __ebb_fortran_check_matrix(const Variable *vars, size_t count, size_t rows,
                                           size_t columns) {
  passes([&] { checkMatrix(vars, count, rows, columns); });
}
