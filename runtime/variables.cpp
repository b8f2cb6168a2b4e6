#include "runtime/variables.h"

#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/sweep.h"

#include <cstring>

namespace ebb::runtime {
namespace {

char *derivativesOf(const ebb_var &var, size_t index) {
  return static_cast<char *>(var.derivatives) + index * bytesOf(var);
}

void checkVariable(const char *name, const ebb_var &var, size_t index, size_t lanes) {
  bool real = var.element_size == sizeof(double) || var.element_size == sizeof(float);
  if (var.role != EBB_CONSTANT && !((var.role == EBB_INPUT || var.role == EBB_OUTPUT) && real))
    fail("%s: variable %zu was not made by ebb_wrt, ebb_const or ebb_output. Check the count of "
         "variables.",
         name, index);
  if (var.count > static_cast<size_t>(AddressLimit) / sizeof(double))
    fail("%s: variable %zu has %zd elements. Give the length of its array.", name, index,
         var.count);
  if (var.count && !var.values)
    fail("%s: the values of variable %zu are a null pointer. Allocate them first.", name, index);
  if (lanes && var.count && !var.derivatives && var.role != EBB_CONSTANT)
    fail("%s: the derivatives of variable %zu are a null pointer. Give an array of %zu elements.",
         name, index, lanes * var.count);
}

void checkOverlaps(const char *name, Variables vars, size_t lanes) {
  for (size_t i = 0; i < vars.size(); ++i)
    for (size_t j = 0; j < vars.size(); ++j) {
      const ebb_var &a = vars[i], &b = vars[j];
      if (!a.count || !b.count || a.role == EBB_CONSTANT)
        continue;
      if (i != j && (a.role == b.role || b.role == EBB_CONSTANT) &&
          valuesOf(a).overlaps(valuesOf(b)))
        fail("%s: variables %zu and %zu overlap. List each number once.", name, i, j);
      if (lanes && rangeOf(a.derivatives, lanes * bytesOf(a)).overlaps(valuesOf(b)))
        fail("%s: the derivatives of variable %zu overlap the values of variable %zu. Give them an "
             "array of their own, of %zu elements.",
             name, i, j, lanes * a.count);
    }
}

} // namespace

void checkOutsideRequest(const char *name) {
  if (context().request)
    fail("%s was called inside another request. Ask for one derivative at a time.", name);
}

Arguments checkArguments(const char *name, Objective f, void *context, const ebb_var *vars,
                         size_t count, size_t lanes) {
  checkOutsideRequest(name);
  if (!f)
    fail("%s: the function is a null pointer.", name);
  if (count && !vars)
    fail("%s: the list of variables is a null pointer, but its count is %zu.", name, count);
  for (size_t i = 0; i < count; ++i)
    checkVariable(name, vars[i], i, lanes);
  checkOverlaps(name, {vars, count}, lanes);
  return {name, f, context, {vars, count}};
}

void checkPointer(const char *name, const void *pointer, const char *what, const char *advice) {
  if (!pointer)
    fail("%s: %s is a null pointer. Give %s.", name, what, advice);
}

void seed(Variables vars, ebb_role role, size_t index, const Lane &lane) {
  for (const ebb_var &var : vars)
    if (var.role == role && var.count)
      std::memcpy(mirrorOf(var, lane), derivativesOf(var, index), bytesOf(var));
}

void copyOutputs(Variables vars, size_t index, const Lane &lane) {
  for (const ebb_var &var : vars)
    if (var.role == EBB_OUTPUT && var.count)
      std::memcpy(derivativesOf(var, index), mirrorOf(var, lane), bytesOf(var));
}

void addToInputs(Variables vars, size_t index, const Lane &lane) {
  for (const ebb_var &var : vars)
    if (var.role == EBB_INPUT)
      addAdjoints({0, static_cast<size_t>(var.element_size)}, derivativesOf(var, index),
                  mirrorOf(var, lane), bytesOf(var));
}

} // namespace ebb::runtime

void ebb_require_same_size(size_t values, size_t derivatives) {
  if (values != derivatives)
    ebb::runtime::fail(
        "a variable has %zu values but room for %zu derivatives. Resize the derivatives to match.",
        values, derivatives);
}
