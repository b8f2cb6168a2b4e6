// Temporaries that grow: array constructors, and the stacks in which FORALL, WHERE and vector
// subscripts keep values and variables until all have been evaluated.
#include "fortran/stand_ins/support.h"

#include <cstdlib>

namespace ebb::fortran {
namespace {

/// Makes room for `needed` items in a block that holds `used`, at least doubling it if it must
/// move.
[[gnu::noinline]] void reserve(char *&block, Index &capacity, Index used, Index needed,
                               Index itemBytes) {
  if (block && needed <= capacity)
    return;
  capacity = needed > 2 * capacity ? needed : 2 * capacity;
  char *larger = static_cast<char *>(std::malloc(capacity * itemBytes + 1));
  require(larger, "ebb: there is no memory for a temporary", nullptr, 0);
  if (used > 0)
    __builtin_memcpy(larger, block, used * itemBytes);
  std::free(block);
  block = larger;
}

/// It lives in 40 bytes that the compiler provides.
struct ArrayConstructor {
  Descriptor *array;
  Index used, capacity;
  bool takesLengthOfFirstValue;

  /// Returns the place of `count` more elements. The extent may have been known beforehand.
  char *extend(Index count) {
    Dimension &dimension = array->dims[0];
    const Index extent = used + count > dimension.extent ? used + count : dimension.extent;
    reserve(array->base, capacity, used, extent, array->elementBytes);
    dimension = {1, extent, array->elementBytes};
    used += count;
    return array->base + (used - count) * array->elementBytes;
  }
};

struct Stack {
  char *items;
  Index size, capacity;

  Descriptor &operator[](Index i) const { return reinterpret_cast<LocalDescriptor *>(items)[i]; }
  Descriptor &push() {
    reserve(items, capacity, size, size + 1, sizeof(LocalDescriptor));
    return (*this)[size++];
  }
};

} // namespace

extern "C" {

void STAND_IN(InitArrayConstructorVector)(ArrayConstructor &constructor, Descriptor &array,
                                          bool takesLengthOfFirstValue, int, const char *, int) {
  constructor = {&array, 0, array.base ? array.size() : 0, takesLengthOfFirstValue};
}

[[gnu::noinline]] void STAND_IN(PushArrayConstructorValue)(ArrayConstructor &constructor,
                                                           const Descriptor &values) {
  Descriptor &array = *constructor.array;
  if (constructor.takesLengthOfFirstValue && !array.base)
    array.elementBytes = values.elementBytes;
  LocalDescriptor place;
  establishLike(place, array, 0, nullptr);
  place.rank = values.rank;
  Index stride = array.elementBytes;
  for (int d = 0; d < values.rank; ++d) {
    place.dims[d] = {1, values.dims[d].extent, stride};
    stride *= values.dims[d].extent;
  }
  place.setDerivedType(array.derivedType());
  place.base = constructor.extend(values.size());
  copyValues(place, values);
  unshareComponents(place);
}

void STAND_IN(PushArrayConstructorSimpleScalar)(ArrayConstructor &constructor, const char *value) {
  __builtin_memcpy(constructor.extend(1), value, constructor.array->elementBytes);
}

Stack *STAND_IN(CreateDescriptorStack)(const char *, int) {
  return static_cast<Stack *>(std::calloc(1, sizeof(Stack)));
}

void STAND_IN(PushDescriptor)(Stack &stack, const Descriptor &variable) {
  stack.push().copyFrom(variable);
}

void STAND_IN(DescriptorAt)(Stack &stack, Index i, Descriptor &result) {
  result.copyFrom(stack[i]);
}

void STAND_IN(DestroyDescriptorStack)(Stack *stack) {
  std::free(stack->items);
  std::free(stack);
}

Stack *STAND_IN(CreateValueStack)(const char *file, int line) {
  return STAND_IN(CreateDescriptorStack)(file, line);
}

void STAND_IN(PushValue)(Stack &stack, const Descriptor &value) { clone(stack.push(), value); }

void STAND_IN(ValueAt)(Stack &stack, Index i, Descriptor &result) { result.copyFrom(stack[i]); }

void STAND_IN(DestroyValueStack)(Stack *stack) {
  for (Index i = 0; i < stack->size; ++i)
    deallocate((*stack)[i]);
  STAND_IN(DestroyDescriptorStack)(stack);
}
}

} // namespace ebb::fortran
