// Intrinsic assignment, and the copies that the compiler makes of its own accord.
//
// An assignment takes up to four steps: a right-hand side that overlaps the left is cloned; the
// left is finalized; an allocatable is made to fit; the values are copied. Objects are copied as
// bytes, and then given allocatable components of their own, unless some component may have a
// defined assignment.
#include "fortran/stand_ins/support.h"

#include <cstdlib>

namespace ebb::fortran {
namespace {

enum Option {
  /// It is a statement of the program, which finalizes and calls defined assignments.
  Statement = 1,
  /// An allocatable takes the dynamic type of the right-hand side.
  Polymorphic = 2,
  /// An allocatable string keeps its length.
  FixedLength = 4
};

bool takesTypeOf(const Descriptor &to, int options) {
  return options & Polymorphic || (to.type != TypeCode::Derived && !(options & FixedLength));
}

bool fits(const Descriptor &to, const Descriptor &from, int options) {
  if (!to.base || !to.hasExtentsOf(from))
    return false;
  return !takesTypeOf(to, options) ||
         (to.type == from.type && to.elementBytes == from.elementBytes &&
          to.derivedType() == from.derivedType());
}

void reallocate(Descriptor &to, const Descriptor &from, int options) {
  deallocate(to);
  if (takesTypeOf(to, options)) {
    to.type = from.type;
    to.elementBytes = from.elementBytes;
    if (to.hasAddendum)
      to.setDerivedType(from.derivedType());
  }
  for (int d = 0; d < from.rank; ++d)
    to.dims[d] = {from.dims[d].extent > 0 ? from.dims[d].lower : 1, from.dims[d].extent, 0};
  allocate(to);
  initialize(to);
}

void assignValues(const Descriptor &to, const Descriptor &from, int options);

void assignComponent(const Descriptor &to, const Descriptor &from) {
  const DerivedType *type = to.derivedType();
  const SpecialBinding *defined = type ? type->definedAssignment(to.rank) : nullptr;
  if (!defined)
    return assignValues(to, from, Statement);
  LocalDescriptor left, right;
  establishLike(left, to, 0, nullptr);
  establishLike(right, from, 0, nullptr);
  left.attribute = right.attribute = Attribute::Pointer;
  for (Index number = 0, size = to.size(); number < size; ++number) {
    left.base = to.element(number);
    right.base = from.element(number);
    reinterpret_cast<void (*)(void *, void *)>(defined->procedure)(defined->argument(0, left),
                                                                   defined->argument(1, right));
  }
}

/// The allocatable components of `to` are unallocated.
void assignByComponents(char *to, char *from, const DerivedType &type) {
  for (const Component &component : type.components) {
    if (component.isNestedObject()) {
      LocalDescriptor left, right;
      component.describe(left, to);
      component.describe(right, from);
      assignComponent(left, right);
    } else if (component.genre != Component::Genre::Allocatable) {
      __builtin_memmove(to + component.offset, from + component.offset, component.storageBytes());
    } else if (const Descriptor &right = component.descriptorIn(from); right.base) {
      reallocate(component.descriptorIn(to), right, Polymorphic);
      assignComponent(component.descriptorIn(to), right);
    }
  }
  for (const ProcedurePointerComponent &component : type.procedurePointers)
    as<void *>(to + component.offset) = as<void *>(from + component.offset);
}

[[gnu::noinline]] void assignValues(const Descriptor &to, const Descriptor &from, int options) {
  const DerivedType *type = to.derivedType();
  if (!type)
    return copyValues(to, from);
  deallocateComponents(to);
  if (options & Statement && type->mayDefineAssignmentWithin()) {
    for (Index number = 0, size = to.size(); number < size; ++number)
      assignByComponents(to.element(number), from.element(number), *type);
    return;
  }
  copyValues(to, from);
  unshareComponents(to);
}

void assignWithoutOverlap(Descriptor &to, const Descriptor &from, int options, const char *file,
                          int line) {
  if (options & Statement && to.hasAddendum)
    finalize(to);
  if (to.attribute == Attribute::Allocatable && !fits(to, from, options)) {
    require(to.base || to.rank == from.rank, "a scalar is assigned to an unallocated array", file,
            line);
    reallocate(to, from, options);
  }
  require(to.hasExtentsOf(from), "the sides of an assignment differ in shape", file, line);
  assignValues(to, from, options);
}

[[gnu::noinline]] void assign(Descriptor &to, const Descriptor &from, int options, const char *file,
                              int line) {
  // An object may also lie in an allocation that the left-hand side owns.
  const DerivedType *type = to.derivedType();
  const bool mayBeOwned = to.base && type && !type->noDestruction;
  LocalDescriptor copy;
  const bool cloned = mayBeOwned || to.mayOverlap(from);
  if (cloned)
    clone(copy, from);
  assignWithoutOverlap(to, cloned ? copy : from, options, file, line);
  if (cloned)
    deallocate(copy);
}

} // namespace

extern "C" {

void STAND_IN(Assign)(Descriptor &to, const Descriptor &from, const char *file, int line) {
  assign(to, from, Statement, file, line);
}

void STAND_IN(AssignPolymorphic)(Descriptor &to, const Descriptor &from, const char *file,
                                 int line) {
  assign(to, from, Statement | Polymorphic, file, line);
}

void STAND_IN(AssignExplicitLengthCharacter)(Descriptor &to, const Descriptor &from,
                                             const char *file, int line) {
  assign(to, from, Statement | FixedLength, file, line);
}

/// The temporary is undefined, so it has no components to free.
void STAND_IN(AssignTemporary)(Descriptor &to, const Descriptor &from, const char *file, int line) {
  initialize(to);
  assign(to, from, Polymorphic, file, line);
}

// A contiguous copy of an actual argument borrows its components, and gives them back.
void STAND_IN(CopyInAssign)(Descriptor &copy, const Descriptor &actual, const char *, int) {
  copy.copyFrom(actual);
  copy.attribute = Attribute::Allocatable;
  allocate(copy);
  moveElements(copy, actual);
}

void STAND_IN(CopyOutAssign)(const Descriptor *actual, Descriptor &copy, const char *, int) {
  if (actual)
    moveElements(*actual, copy);
  std::free(copy.base);
  copy.base = nullptr;
}
}

} // namespace ebb::fortran
