// Storage for arrays, and the moving of their elements.
#include "fortran/stand_ins/support.h"
#include "fortran/runtime/repeated.h"
#include "fortran/runtime/trampoline.h"

#include <cstdlib>

namespace ebb::fortran {
namespace {

/// The bits of a float or of anything else of its size.
using Word [[gnu::may_alias]] = uint32_t;

template <class T> void moveAs(Line to, Line from) {
  if (from.stride == 0 && to.stride == sizeof(T)) {
    const T value = *reinterpret_cast<const T *>(from.first);
    for (Index i = 0; i < to.count; ++i)
      reinterpret_cast<T *>(to.first)[i] = value;
    return;
  }
  for (Index i = 0; i < to.count; ++i)
    as<T>(to.at(i)) = as<T>(from.at(i));
}

} // namespace

void fillWithBlanks(char *first, Index bytes, TypeCode type) {
  const Index width = type == TypeCode::Character1 ? 1 : type == TypeCode::Character2 ? 2 : 4;
  __builtin_memset(first, type == TypeCode::Character1 ? ' ' : 0, bytes);
  if (type == TypeCode::Character2 || type == TypeCode::Character4)
    for (Index i = 0; i < bytes; i += width)
      first[i] = ' ';
}

[[gnu::noinline]] bool tryAllocate(Descriptor &array, Index spareBytes) {
  Index bytes = array.elementBytes;
  for (int d = 0; d < array.rank; ++d) {
    array.dims[d].stride = bytes;
    bytes *= array.dims[d].extent;
  }
  bytes += spareBytes;
  array.base = static_cast<char *>(std::malloc(bytes > 0 ? bytes : 1));
  return array.base;
}

void allocate(Descriptor &array) {
  require(tryAllocate(array), "ebb: there is no memory for an array", nullptr, 0);
}

[[gnu::noinline]] void establishLike(Descriptor &result, const Descriptor &mold, int rank,
                                     const Index *extents) {
  result.establish(mold.type, mold.elementBytes, rank, Attribute::Allocatable);
  for (int d = 0; d < rank; ++d)
    result.dims[d] = {1, extents ? extents[d] : mold.dims[d].extent, 0};
  if (mold.hasAddendum)
    result.setDerivedType(mold.derivedType());
}

void allocateLike(Descriptor &result, const Descriptor &mold, int rank, const Index *extents) {
  establishLike(result, mold, rank, extents);
  allocate(result);
}

[[gnu::noinline]] void moveLine(Line to, Line from, const Descriptor &array) {
  const Index bytes = array.elementBytes;
  if (to.count <= 0)
    return;
  if (to.stride == bytes && from.stride == bytes)
    __builtin_memmove(to.first, from.first, to.count * bytes);
  else if (array.type == TypeCode::Real8)
    moveAs<double>(to, from);
  else if (bytes == sizeof(Word) && array.type < TypeCode::Logical1)
    moveAs<Word>(to, from);
  else
    for (Index i = 0; i < to.count; ++i)
      __builtin_memmove(to.at(i), from.at(i), bytes);
}

[[gnu::noinline]] void moveElements(const Descriptor &to, const Descriptor &from) {
  const Index bytes = to.elementBytes;
  if (to.isContiguous() && from.isContiguous()) {
    moveLine({to.base, bytes, to.size()}, {from.base, from.rank ? bytes : 0, 0}, to);
    return;
  }
  for (Index number = 0, lines = to.lines(0); number < lines; ++number)
    moveLine(to.line(0, number), from.line(0, number), to);
}

[[gnu::noinline]] void copyValues(const Descriptor &to, const Descriptor &from) {
  if (to.elementBytes == from.elementBytes)
    return moveElements(to, from);
  const Index kept = to.elementBytes < from.elementBytes ? to.elementBytes : from.elementBytes;
  for (Index number = 0, size = to.size(); number < size; ++number) {
    __builtin_memmove(to.element(number), from.element(number), kept);
    fillWithBlanks(to.element(number) + kept, to.elementBytes - kept, to.type);
  }
}

[[gnu::noinline]] void clone(Descriptor &copy, const Descriptor &original) {
  copy.copyFrom(original);
  copy.attribute = Attribute::Allocatable;
  allocate(copy);
  moveElements(copy, original);
  unshareComponents(copy);
}

// The handler calls these, so that what flang's own functions and LLVM's intrinsics do to memory
// passes through code that ebb sees, and is repeated exactly when a checkpointed step is replayed.
extern "C" {

void ebb_fortran_copy_descriptor(Descriptor &to, const Descriptor &from) { to.copyFrom(from); }

[[gnu::noinline]] void ebb_fortran_adopt_result(Descriptor &result) {
  char *original = result.base;
  allocate(result);
  __ebb_fortran_take_elements(result, original);
}

void ebb_fortran_init_trampoline(Trampoline &trampoline, const void *procedure, void *host) {
  trampoline = {.procedure = procedure, .host = host};
}
}

} // namespace ebb::fortran
