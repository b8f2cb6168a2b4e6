#include "fortran/runtime/descriptor.h"

#include "runtime/replay/replay.h"

#include <algorithm>
#include <utility>

namespace ebb::fortran {
namespace {

/// A replay asks the same questions, so a recording must keep what answers them.
void willRead(const Descriptor &array) { runtime::willRead(&array, array.ownBytes()); }

std::pair<const char *, const char *> accessRangeOf(const Descriptor &array) {
  const char *begin = array.base, *end = array.base + array.elementBytes;
  for (int d = 0; d < array.rank; ++d) {
    const Index span = (array.dims[d].extent - 1) * array.dims[d].stride;
    (span < 0 ? begin : end) += span;
  }
  return {begin, end};
}

} // namespace

Index Descriptor::size() const noexcept { return lines(-1); }

bool Descriptor::isContiguous() const noexcept {
  willRead(*this);
  Index expected = elementBytes;
  bool contiguous = true;
  for (int d = 0; d < rank; ++d) {
    contiguous &= dims[d].stride == expected || dims[d].extent == 1;
    expected *= dims[d].extent;
  }
  return contiguous || expected == 0;
}

bool Descriptor::hasExtentsOf(const Descriptor &other) const noexcept {
  willRead(*this);
  willRead(other);
  for (int d = 0; d < other.rank; ++d)
    if (dims[d].extent != other.dims[d].extent)
      return false;
  return true;
}

bool Descriptor::mayOverlap(const Descriptor &other) const noexcept {
  willRead(*this);
  willRead(other);
  if (!base || !other.base)
    return false;
  const auto [begin, end] = accessRangeOf(*this);
  const auto [otherBegin, otherEnd] = accessRangeOf(other);
  return begin < otherEnd && otherBegin < end;
}

Index Descriptor::lines(int along) const noexcept {
  willRead(*this);
  Index product = 1;
  for (int d = 0; d < rank; ++d)
    product *= d == along ? 1 : dims[d].extent;
  return product;
}

Index Descriptor::integerAt(Index number) const noexcept {
  const void *address = element(number);
  runtime::willRead(address, elementBytes);
  switch (elementBytes) {
  case 1:
    return *static_cast<const int8_t *>(address);
  case 2:
    return *static_cast<const int16_t *>(address);
  case 4:
    return *static_cast<const int32_t *>(address);
  default:
    return *static_cast<const int64_t *>(address);
  }
}

Index Descriptor::offset(int skipped, Index number) const noexcept {
  willRead(*this);
  Index bytes = 0;
  for (int d = 0; d < rank && number != 0; ++d) {
    if (d == skipped)
      continue;
    bytes += number % dims[d].extent * dims[d].stride;
    number /= dims[d].extent;
  }
  return bytes;
}

Index Component::extent(int dimension) const noexcept {
  const ConstantValue *pair = bounds.begin() + 2 * dimension;
  return std::max<Index>(pair[1].value - pair[0].value + 1, 0);
}

Index Component::elementBytes() const noexcept {
  const Index realBytes = kind == 3 ? 2 : kind == 10 ? 16 : kind;
  switch (category) {
  case Category::Complex:
    return 2 * realBytes;
  case Category::Character:
    return characterLength.genre == ConstantValue::Genre::Explicit ? kind * characterLength.value
                                                                   : 0;
  case Category::Derived:
    return derivedType() ? derivedType()->bytes : 0;
  default:
    return realBytes;
  }
}

TypeCode Component::typeCode() const noexcept {
  auto after = [](TypeCode first, int steps) { return TypeCode(static_cast<int>(first) + steps); };
  const int doublings = __builtin_ctz(kind | 32);
  const int realSteps = kind == 16 ? 6 : kind == 10 ? 4 : kind >= 4 ? doublings : kind - 2;
  switch (category) {
  case Category::Integer:
    return after(TypeCode::Integer1, doublings);
  case Category::Real:
    return after(TypeCode::Real2, realSteps);
  case Category::Complex:
    return after(TypeCode::Complex2, realSteps);
  case Category::Character:
    return kind == 1 ? TypeCode::Character1 : after(TypeCode::Character2, doublings - 1);
  case Category::Logical:
    return kind == 1 ? TypeCode::Logical1 : after(TypeCode::Logical2, doublings - 1);
  default:
    return derivedType() ? TypeCode::Derived : TypeCode::Unknown;
  }
}

Index Component::storageBytes() const noexcept {
  if (genre != Genre::Data)
    return static_cast<Index>(Descriptor::bytesFor(rank, category == Category::Derived));
  Index bytes = elementBytes();
  for (int d = 0; d < rank; ++d)
    bytes *= extent(d);
  return bytes;
}

const SpecialBinding *DerivedType::special(int role) const noexcept {
  for (const SpecialBinding &binding : specialBindings)
    if (binding.role == role)
      return &binding;
  return nullptr;
}

const SpecialBinding *DerivedType::definedAssignment(int rank) const noexcept {
  const SpecialBinding *scalar = special(SpecialBinding::ScalarAssignment);
  return scalar && rank == 0 ? scalar : special(SpecialBinding::ElementalAssignment);
}

/// The type of an allocatable component may be recursive or dynamic, so it is not looked into.
bool DerivedType::mayDefineAssignmentWithin() const noexcept {
  return std::any_of(components.begin(), components.end(), [](const Component &component) {
    if (!component.isNestedObject())
      return component.category == Component::Category::Derived &&
             component.genre == Component::Genre::Allocatable;
    return component.derivedType()->definedAssignment(component.rank) ||
           component.derivedType()->mayDefineAssignmentWithin();
  });
}

} // namespace ebb::fortran
