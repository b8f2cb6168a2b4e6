// The storage of a variable, in the order in which an I/O statement transfers it.
#ifndef EBB_FORTRAN_RUNTIME_RUNS_H
#define EBB_FORTRAN_RUNTIME_RUNS_H

#include "fortran/runtime/descriptor.h"

namespace ebb::fortran {

struct Run {
  char *memory;
  size_t bytes;
  size_t realBytes = 0; ///< Zero if it holds no reals.
  bool isText = false;
};

/// Calls `visit` for each contiguous run, and `enter` with each derived type that it looks into. A
/// null array is an absent argument.
template <class Visit, class Enter>
void forEachRun(const Descriptor *array, Visit visit, Enter enter) {
  if (!array || !array->base)
    return;
  if (const DerivedType *type = array->derivedType()) {
    enter(*type);
    for (Index number = 0; number < array->size(); ++number)
      for (const Component &component : type->components) {
        LocalDescriptor part;
        component.describe(part, array->element(number));
        forEachRun(&part, visit, enter);
      }
    return;
  }
  const size_t bytes = array->elementBytes;
  const size_t realBytes = !holdsReals(array->type) ? 0
                           : isComplex(array->type) ? bytes / 2
                                                    : bytes;
  const bool isText = array->type == TypeCode::Character1;
  if (array->isContiguous())
    return visit(Run{array->base, array->size() * bytes, realBytes, isText});
  for (Index number = 0; number < array->size(); ++number)
    visit(Run{array->element(number), bytes, realBytes, isText});
}

} // namespace ebb::fortran

#endif
