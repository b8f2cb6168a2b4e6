// The functions of ISO_Fortran_binding.h, by which C works on Fortran's descriptors. flang's own
// functions check the arguments and fill a copy, so that ebb sees the descriptor being written.
#include "fortran/stand_ins/support.h"

#include <cstdlib>

namespace ebb::fortran {

extern "C" {
int ebb_original_CFI_establish(Descriptor *, void *, uint8_t, int8_t, size_t, uint8_t,
                               const Index *);
int ebb_original_CFI_section(Descriptor *, const Descriptor *, const Index *, const Index *,
                             const Index *);
int ebb_original_CFI_select_part(Descriptor *, const Descriptor *, size_t, size_t);
int ebb_original_CFI_setpointer(Descriptor *, const Descriptor *, const Index *);
int ebb_original_CFI_allocate(Descriptor *, const Index *, const Index *, size_t);
int ebb_original_CFI_deallocate(Descriptor *);
int ebb_original_CFI_is_contiguous(const Descriptor *);
bool ebb_original_ValidatePointerPayload(const Descriptor &);
}

namespace {

// Arguments are copied too, which shows a recording what is read. Null stands for an absent one.

struct Given {
  explicit Given(const Descriptor *original) : pointer(original ? &copy : nullptr) {
    if (original)
      copy.copyFrom(*original);
  }
  LocalDescriptor copy;
  Descriptor *pointer;
};

struct Subscripts {
  Subscripts(const Index *original, int rank) : pointer(original ? copy : nullptr) {
    if (original && rank <= MaxRank)
      __builtin_memcpy(copy, original, rank * sizeof(Index));
  }
  Index copy[MaxRank];
  const Index *pointer;
};

int rankOf(const Descriptor *array) { return array ? array->rank : 0; }

template <class Call> int update(Descriptor *result, Call call) {
  Given given(result);
  const int status = call(given.pointer);
  if (status == 0)
    result->copyFrom(given.copy);
  return status;
}

} // namespace

extern "C" {

void *CFI_address(const Descriptor *array, const Index *subscripts) {
  char *element = array->base;
  for (int d = 0; d < array->rank; ++d)
    element += (subscripts[d] - array->dims[d].lower) * array->dims[d].stride;
  return element;
}

int CFI_is_contiguous(const Descriptor *array) {
  return ebb_original_CFI_is_contiguous(Given(array).pointer);
}

int CFI_establish(Descriptor *result, void *base, uint8_t attribute, int8_t type, size_t bytes,
                  uint8_t rank, const Index *extents) {
  LocalDescriptor copy;
  const int status = ebb_original_CFI_establish(result ? &copy : nullptr, base, attribute, type,
                                                bytes, rank, Subscripts(extents, rank).pointer);
  if (status == 0)
    result->copyFrom(copy);
  return status;
}

int CFI_section(Descriptor *result, const Descriptor *source, const Index *lower,
                const Index *upper, const Index *strides) {
  return update(result, [=, rank = rankOf(source)](Descriptor *copy) {
    return ebb_original_CFI_section(copy, Given(source).pointer, Subscripts(lower, rank).pointer,
                                    Subscripts(upper, rank).pointer,
                                    Subscripts(strides, rank).pointer);
  });
}

int CFI_select_part(Descriptor *result, const Descriptor *source, size_t offset, size_t bytes) {
  return update(result, [=](Descriptor *copy) {
    return ebb_original_CFI_select_part(copy, Given(source).pointer, offset, bytes);
  });
}

int CFI_setpointer(Descriptor *result, const Descriptor *source, const Index *lower) {
  return update(result, [=](Descriptor *copy) {
    return ebb_original_CFI_setpointer(copy, Given(source).pointer,
                                       Subscripts(lower, rankOf(source)).pointer);
  });
}

/// The block that flang's function allocates gives way to one that ebb knows of. A pointer's ends
/// in a word by which DEALLOCATE knows it.
int CFI_allocate(Descriptor *result, const Index *lower, const Index *upper, size_t length) {
  return update(result, [=, rank = rankOf(result)](Descriptor *copy) {
    constexpr int NoMemory = 19;
    if (int status = ebb_original_CFI_allocate(copy, Subscripts(lower, rank).pointer,
                                               Subscripts(upper, rank).pointer, length))
      return status;
    ebb_original_CFI_deallocate(Given(copy).pointer);
    const Index bytes = (copy->size() * copy->elementBytes + 7) & -8;
    copy->base = static_cast<char *>(std::malloc(bytes + sizeof(uintptr_t)));
    if (!copy->base)
      return NoMemory;
    as<uintptr_t>(copy->base + bytes) = ~reinterpret_cast<uintptr_t>(copy->base);
    return 0;
  });
}

/// A call that cannot be carried out goes to flang's function, which says why.
int CFI_deallocate(Descriptor *array) {
  if (!array || !array->base || array->attribute == Attribute::Other ||
      (array->attribute == Attribute::Pointer && !ebb_original_ValidatePointerPayload(*array)))
    return ebb_original_CFI_deallocate(array);
  std::free(array->base);
  array->base = nullptr;
  return 0;
}
}

} // namespace ebb::fortran
