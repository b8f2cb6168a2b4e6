// The data that flang 19 passes to its runtime library: array descriptors, and the tables that
// describe derived types. Both the stand-ins and ebb's own runtime read them.
//
// A descriptor is only as long as its rank needs, and the description of its type, if it has one,
// follows the last dimension. So a Descriptor is only ever a reference: a LocalDescriptor has room.
#ifndef EBB_RUNTIME_FORTRAN_DESCRIPTOR_H
#define EBB_RUNTIME_FORTRAN_DESCRIPTOR_H

#include <cstddef>
#include <cstdint>

namespace ebb::fortran {

using Index = std::ptrdiff_t;
inline constexpr int MaxRank = 15;

/// The values of CFI_type_t that ebb tells apart.
enum class TypeCode : int8_t {
  Unknown = -1,
  Integer1 = 7,
  Integer2,
  Integer4,
  Integer8,
  Integer16,
  Logical2 = 13,
  Logical4,
  Logical8,
  Real2 = 25,
  Real3,
  Real4,
  Real8,
  Real10,
  Real16 = 31,
  Complex2,
  Complex3,
  Complex4,
  Complex8,
  Complex10,
  Complex16 = 38,
  Logical1,
  Character1,
  Derived = 42,
  Character2,
  Character4
};

inline bool isComplex(TypeCode type) {
  return type >= TypeCode::Complex2 && type <= TypeCode::Complex16;
}

inline bool holdsReals(TypeCode type) {
  return type >= TypeCode::Real2 && type <= TypeCode::Complex16;
}

enum class Attribute : uint8_t { Other, Pointer, Allocatable };

struct Dimension {
  Index lower, extent;
  Index stride; ///< In bytes.
};

/// Elements at equal distances.
struct Line {
  char *first;
  Index stride, count;

  char *at(Index i) const { return first + i * stride; }
  Line part(Index start, Index length) const { return {at(start), stride, length}; }
};

struct DerivedType;

struct Addendum {
  const DerivedType *type;
  Index firstLengthParameter;
};

struct Descriptor {
  char *base;
  Index elementBytes;
  int version;
  uint8_t rank;
  TypeCode type;
  Attribute attribute;
  bool hasAddendum;
  Dimension dims[0];

  Descriptor() = default;
  Descriptor(const Descriptor &) = delete;
  void operator=(const Descriptor &) = delete;

  static size_t bytesFor(int rank, bool hasAddendum) {
    return sizeof(Descriptor) + rank * sizeof(Dimension) + hasAddendum * sizeof(Addendum);
  }
  size_t ownBytes() const { return bytesFor(rank, hasAddendum); }
  void copyFrom(const Descriptor &other) {
    __builtin_memmove(static_cast<void *>(this), &other, other.ownBytes());
  }

  /// Describes nothing yet. The dimensions are left to the caller.
  void establish(TypeCode code, Index bytes, int newRank, Attribute newAttribute) {
    base = nullptr;
    elementBytes = bytes;
    version = 20180515;
    rank = static_cast<uint8_t>(newRank);
    type = code;
    attribute = newAttribute;
    hasAddendum = false;
  }

  const DerivedType *derivedType() const {
    const DerivedType *found = nullptr;
    if (hasAddendum)
      __builtin_memcpy(&found, &dims[rank], sizeof found);
    return found;
  }

  void setDerivedType(const DerivedType *newType) {
    const Addendum addendum{newType, 0};
    hasAddendum = true;
    __builtin_memcpy(&dims[rank], &addendum, sizeof addendum);
  }

  Index size() const {
    Index product = 1;
    for (int d = 0; d < rank; ++d)
      product *= dims[d].extent;
    return product;
  }

  bool isContiguous() const {
    Index expected = elementBytes;
    bool contiguous = true;
    for (int d = 0; d < rank; ++d) {
      contiguous &= dims[d].stride == expected || dims[d].extent == 1;
      expected *= dims[d].extent;
    }
    return contiguous || expected == 0;
  }

  /// The number of lines along a dimension, counted from zero. A scalar is one line.
  Index lines(int along) const {
    Index product = 1;
    for (int d = 0; d < rank; ++d)
      product *= d == along ? 1 : dims[d].extent;
    return product;
  }

  /// One of those lines. They are numbered in the order of the elements of the other dimensions. A
  /// scalar's line has no stride, so it conforms with any other.
  Line line(int along, Index number) const {
    if (rank == 0)
      return {base, 0, 1};
    return {offset(along, number), dims[along].stride, dims[along].extent};
  }

  /// An element, by its place in array element order. A scalar is at every place.
  char *element(Index number) const { return offset(-1, number); }

private:
  char *offset(int skipped, Index number) const {
    Index bytes = 0;
    for (int d = 0; d < rank && number != 0; ++d) {
      if (d == skipped)
        continue;
      bytes += number % dims[d].extent * dims[d].stride;
      number /= dims[d].extent;
    }
    return base + bytes;
  }
};

struct LocalDescriptor : Descriptor {
  LocalDescriptor() = default;
  explicit LocalDescriptor(const Descriptor &other) { copyFrom(other); }

private:
  [[maybe_unused]] char room[MaxRank * sizeof(Dimension) + sizeof(Addendum)];
};

/// A contiguous pointer component of one of the tables below.
template <class T, int Rank = 1, bool OfDerivedType = true> struct Table : Descriptor {
  char room[Rank * sizeof(Dimension) + OfDerivedType * sizeof(Addendum)];

  const T *begin() const { return reinterpret_cast<const T *>(base); }
  const T *end() const { return begin() + (base ? dims[0].extent : 0); }
};
using Name = Table<char, 0, false>;

struct ConstantValue {
  enum class Genre : uint8_t { Deferred = 1, Explicit } genre;
  Index value;
};

struct Component {
  enum class Genre : uint8_t { Data = 1, Pointer, Allocatable, Automatic };
  enum class Category : uint8_t { Integer, Real, Complex, Character, Logical, Derived };

  Name name;
  Genre genre;
  Category category;
  uint8_t kind, rank;
  Index offset;
  ConstantValue characterLength;
  Table<DerivedType, 0> derived;
  Table<ConstantValue> lengthValues;
  Table<ConstantValue, 2> bounds;
  const char *initialValue;

  /// Null for an intrinsic type and for CLASS(*).
  const DerivedType *derivedType() const { return derived.begin(); }
  bool isNestedObject() const { return genre == Genre::Data && category == Category::Derived; }
  Index extent(int d) const {
    Index extent = bounds.begin()[2 * d + 1].value - bounds.begin()[2 * d].value + 1;
    return extent > 0 ? extent : 0;
  }

  inline Index elementBytes() const;
  inline TypeCode typeCode() const;
  /// The bytes that the component takes up in its object.
  inline Index storageBytes() const;
  /// The descriptor that a pointer or an allocatable component is.
  Descriptor &descriptorIn(char *object) const {
    return *reinterpret_cast<Descriptor *>(object + offset);
  }
  /// Describes a component of an object. A pointer or allocatable one is described as empty.
  inline void describe(Descriptor &result, char *object) const;
};

struct ProcedurePointerComponent {
  Name name;
  Index offset;
  void *initialValue;
};

/// A procedure that the runtime calls on objects of a type.
struct SpecialBinding {
  enum Role : uint8_t {
    ScalarAssignment = 1,
    ElementalAssignment,
    ReadFormatted,
    ReadUnformatted,
    WriteFormatted,
    WriteUnformatted,
    ElementalFinal,
    AssumedRankFinal,
    ScalarFinal ///< Those for arrays follow, by rank.
  };

  Role role;
  uint8_t descriptorArguments, isTypeBound,
      contiguousArguments; ///< The first and last are bit sets.
  void *procedure;

  /// What to pass for the argument at this position.
  void *argument(int position, const Descriptor &actual) const {
    return descriptorArguments >> position & 1 ? const_cast<Descriptor *>(&actual)
                                               : static_cast<void *>(actual.base);
  }
};

struct DerivedType {
  Table<char> bindings;
  Name name;
  Index bytes;
  Table<DerivedType, 0> uninstantiated;
  Table<int64_t, 1, false> kindParameters;
  Table<int8_t, 1, false> lengthParameterKinds;
  Table<Component> components; ///< The parent comes first.
  Table<ProcedurePointerComponent> procedurePointers;
  Table<SpecialBinding> specialBindings;
  uint32_t specialRoles;
  bool hasParent, noInitialization, noDestruction, noFinalization;

  const SpecialBinding *special(int role) const {
    for (const SpecialBinding &binding : specialBindings)
      if (binding.role == role)
        return &binding;
    return nullptr;
  }
};

Index Component::elementBytes() const {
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

TypeCode Component::typeCode() const {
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

Index Component::storageBytes() const {
  if (genre != Genre::Data)
    return static_cast<Index>(Descriptor::bytesFor(rank, category == Category::Derived));
  Index bytes = elementBytes();
  for (int d = 0; d < rank; ++d)
    bytes *= extent(d);
  return bytes;
}

void Component::describe(Descriptor &result, char *object) const {
  const bool isData = genre == Genre::Data;
  result.establish(typeCode(), elementBytes(), rank,
                   genre == Genre::Allocatable ? Attribute::Allocatable : Attribute::Pointer);
  if (isData)
    result.base = object + offset;
  Index stride = result.elementBytes;
  for (int d = 0; d < rank; ++d) {
    result.dims[d] = {1, isData ? extent(d) : 0, stride};
    stride *= result.dims[d].extent;
  }
  if (category == Category::Derived)
    result.setDerivedType(derivedType());
}

} // namespace ebb::fortran

#endif
