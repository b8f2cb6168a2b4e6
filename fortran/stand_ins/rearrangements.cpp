// The intrinsics that move elements of any type into a new array.
#include "fortran/stand_ins/support.h"

#include <cstdlib>

namespace ebb::fortran {
namespace {

void moveElement(char *to, char *from, const Descriptor &array) {
  moveLine({to, 0, 1}, {from, 0, 1}, array);
}

/// Copies the first `count` elements of an array to contiguous storage.
[[gnu::noinline]] void flatten(char *to, const Descriptor &from, Index count) {
  const Index bytes = from.elementBytes;
  if (from.isContiguous())
    return moveLine({to, bytes, count}, {from.base, bytes, count}, from);
  for (Index done = 0, number = 0; done < count; ++number) {
    const Line line = from.line(0, number);
    const Index length = line.count < count - done ? line.count : count - done;
    moveLine({to + done * bytes, bytes, length}, line, from);
    done += length;
  }
}

/// A scalar shift, or one for each line.
struct Shifts {
  const Descriptor *each;
  Index all;

  Index operator[](Index number) const { return each ? each->integerAt(number) : all; }
};

[[gnu::noinline]] void rotate(Descriptor &result, const Descriptor &source, Shifts shifts,
                              int along) {
  allocateLike(result, source, source.rank, nullptr);
  if (result.size() == 0)
    return;
  for (Index number = 0, lines = source.lines(along); number < lines; ++number) {
    const Line to = result.line(along, number), from = source.line(along, number);
    const Index shift = (shifts[number] % to.count + to.count) % to.count, rest = to.count - shift;
    moveLine(to.part(0, rest), from.part(shift, rest), source);
    moveLine(to.part(rest, shift), from.part(0, shift), source);
  }
  unshareComponents(result);
}

[[gnu::noinline]] void shiftOff(Descriptor &result, const Descriptor &source, Shifts shifts,
                                const Descriptor *boundary, int along) {
  allocateLike(result, source, source.rank, nullptr);
  if (!boundary)
    fillWithBlanks(result.base, result.size() * result.elementBytes, result.type);
  for (Index number = 0, lines = source.lines(along); number < lines; ++number) {
    const Line to = result.line(along, number), from = source.line(along, number);
    const Index shift = shifts[number], distance = shift < 0 ? -shift : shift;
    const Index lost = distance < to.count ? distance : to.count, kept = to.count - lost;
    moveLine(to.part(shift < 0 ? lost : 0, kept), from.part(shift < 0 ? 0 : lost, kept), source);
    if (boundary)
      moveLine(to.part(shift < 0 ? 0 : kept, lost), {boundary->element(number), 0, 1}, source);
  }
  unshareComponents(result);
}

/// Fills an allocated result with the bytes of the source, as far as they go.
[[gnu::noinline]] void transfer(Descriptor &result, const Descriptor &source) {
  const Index wanted = result.size() * result.elementBytes;
  const Index size = source.size(), available = size * source.elementBytes;
  LocalDescriptor flat;
  allocateLike(flat, source, 1, &size);
  flatten(flat.base, source, size);
  __builtin_memcpy(result.base, flat.base, wanted < available ? wanted : available);
  if (wanted > available)
    __builtin_memset(result.base + available, 0, wanted - available);
  std::free(flat.base);
}

} // namespace

extern "C" {

[[gnu::noinline]] void STAND_IN(Reshape)(Descriptor &result, const Descriptor &source,
                                         const Descriptor &shape, const Descriptor *pad,
                                         const Descriptor *order, const char *file, int line) {
  const int rank = static_cast<int>(shape.size());
  Index extents[MaxRank];
  for (int d = 0; d < rank; ++d)
    extents[d] = shape.integerAt(d);
  allocateLike(result, source, rank, extents);

  // With ORDER=, the elements go in sequence to a view of the result that has permuted dimensions.
  LocalDescriptor view(result), filled(result);
  if (order) {
    for (int d = 0; d < rank; ++d)
      view.dims[d] = filled.dims[d] = result.dims[order->integerAt(d) - 1];
    allocate(filled);
  }
  const Descriptor *from = &source;
  for (Index done = 0, size = result.size(); done < size; from = pad) {
    require(from && (from == &source || from->size() > 0), "RESHAPE has too few elements", file,
            line);
    const Index count = from->size() < size - done ? from->size() : size - done;
    flatten(filled.base + done * result.elementBytes, *from, count);
    done += count;
  }
  if (order) {
    moveElements(view, filled);
    std::free(filled.base);
  }
  unshareComponents(result);
}

[[gnu::noinline]] void STAND_IN(Transpose)(Descriptor &result, const Descriptor &matrix,
                                           const char *, int) {
  LocalDescriptor view(matrix);
  view.dims[0] = {1, matrix.dims[1].extent, matrix.dims[1].stride};
  view.dims[1] = {1, matrix.dims[0].extent, matrix.dims[0].stride};
  clone(result, view);
}

[[gnu::noinline]] void STAND_IN(Spread)(Descriptor &result, const Descriptor &source, int dim,
                                        Index copies, const char *file, int line) {
  requireDimension(dim, source.rank + 1, file, line);
  LocalDescriptor view(source);
  ++view.rank;
  for (int d = 0; d < source.rank; ++d)
    view.dims[d + (d >= dim - 1)] = {1, source.dims[d].extent, source.dims[d].stride};
  view.dims[dim - 1] = {1, copies > 0 ? copies : 0, 0};
  if (source.hasAddendum)
    view.setDerivedType(source.derivedType());
  clone(result, view);
}

void STAND_IN(Cshift)(Descriptor &result, const Descriptor &source, const Descriptor &shifts,
                      int dim, const char *file, int line) {
  requireDimension(dim, source.rank, file, line);
  rotate(result, source, {&shifts, 0}, dim - 1);
}

void STAND_IN(CshiftVector)(Descriptor &result, const Descriptor &source, Index shift, const char *,
                            int) {
  rotate(result, source, {nullptr, shift}, 0);
}

void STAND_IN(Eoshift)(Descriptor &result, const Descriptor &source, const Descriptor &shifts,
                       const Descriptor *boundary, int dim, const char *file, int line) {
  requireDimension(dim, source.rank, file, line);
  shiftOff(result, source, {&shifts, 0}, boundary, dim - 1);
}

void STAND_IN(EoshiftVector)(Descriptor &result, const Descriptor &source, Index shift,
                             const Descriptor *boundary, const char *, int) {
  shiftOff(result, source, {nullptr, shift}, boundary, 0);
}

[[gnu::noinline]] void STAND_IN(Pack)(Descriptor &result, const Descriptor &source,
                                      const Descriptor &mask, const Descriptor *vector,
                                      const char *file, int line) {
  const Index size = source.size();
  Index chosen = 0;
  for (Index number = 0; number < size; ++number)
    chosen += isTrue(mask.element(number));
  require(!vector || vector->size() >= chosen, "PACK's VECTOR= is too short", file, line);
  const Index length = vector ? vector->size() : chosen;
  allocateLike(result, source, 1, &length);
  const Line to = result.line(0, 0);
  for (Index number = 0, next = 0; number < size; ++number)
    if (isTrue(mask.element(number)))
      moveElement(to.at(next++), source.element(number), source);
  if (vector)
    moveLine(to.part(chosen, to.count - chosen), vector->line(0, 0).part(chosen, 0), source);
  unshareComponents(result);
}

[[gnu::noinline]] void STAND_IN(Unpack)(Descriptor &result, const Descriptor &vector,
                                        const Descriptor &mask, const Descriptor &field,
                                        const char *file, int line) {
  Index extents[MaxRank];
  for (int d = 0; d < mask.rank; ++d)
    extents[d] = mask.dims[d].extent;
  allocateLike(result, vector, mask.rank, extents);
  moveElements(result, field);
  for (Index number = 0, size = mask.size(), next = 0; number < size; ++number) {
    if (!isTrue(mask.element(number)))
      continue;
    require(next < vector.size(), "UNPACK's VECTOR= is too short", file, line);
    moveElement(result.element(number), vector.element(next++), vector);
  }
  unshareComponents(result);
}

void STAND_IN(TransferSize)(Descriptor &result, const Descriptor &source, const Descriptor &mold,
                            const char *, int, Index size) {
  allocateLike(result, mold, 1, &size);
  transfer(result, source);
}

void STAND_IN(Transfer)(Descriptor &result, const Descriptor &source, const Descriptor &mold,
                        const char *, int) {
  const Index bytes = source.size() * source.elementBytes, each = mold.elementBytes;
  const Index size = each > 0 ? (bytes + each - 1) / each : 0;
  allocateLike(result, mold, mold.rank > 0, &size);
  transfer(result, source);
}
}

} // namespace ebb::fortran
