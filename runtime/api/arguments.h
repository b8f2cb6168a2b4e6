// The checks of a request's arguments. Each stops the program with a message if what it checks does
// not hold.
#ifndef EBB_RUNTIME_API_ARGUMENTS_H
#define EBB_RUNTIME_API_ARGUMENTS_H

#include "runtime/requests/loader.h"
#include "runtime/requests/variables.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime {

inline void checkVariable(const char *name, const ebb_var &var, size_t index, size_t lanes) {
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
  if (var.role == EBB_INPUT && var.count && holdsConstants(valuesOf(var)))
    fail("%s: variable %zu is an input, but it is a constant of the program, whose value the "
         "compiler may have put in its place. Declare it without const or constexpr.",
         name, index);
  if (lanes && var.count && !var.derivatives && var.role != EBB_CONSTANT)
    fail("%s: the derivatives of variable %zu are a null pointer. Give an array of %zu elements.",
         name, index, lanes * var.count);
}

inline void checkOverlaps(const char *name, Variables vars, size_t lanes) {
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

inline void checkOutsideRequest(const char *name) {
  if (context().request)
    fail("%s was called inside another request. Ask for one derivative at a time.", name);
}

/// Each dx and dy must hold `lanes` arrays. With no lanes they are not looked at.
inline Arguments checkArguments(const char *name, Objective f, void *context, const ebb_var *vars,
                                size_t count, size_t lanes = 1) {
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

inline void checkPointer(const char *name, const void *pointer, const char *what,
                         const char *advice) {
  if (!pointer)
    fail("%s: %s is a null pointer. Give %s.", name, what, advice);
}

} // namespace ebb::runtime

#endif
