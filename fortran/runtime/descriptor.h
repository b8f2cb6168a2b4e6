// The data that flang 19 passes to its runtime library: array descriptors, and the tables that
// describe derived types. Both the stand-ins and ebb's own runtime read them.
//
// A descriptor is only as long as its rank needs, and the description of its type, if it has one,
// follows the last dimension. So a Descriptor is only ever a reference: a LocalDescriptor has room.
#ifndef EBB_FORTRAN_RUNTIME_DESCRIPTOR_H
#define EBB_FORTRAN_RUNTIME_DESCRIPTOR_H

#include <cstddef>
#include <cstdint>

/// Declares a question that reads no real. descriptor.cpp answers it, under a name that makes the
/// call passive, so a stand-in that asks it has less to differentiate and nothing to tape.
#define QUERY(Result, name, parameters)                                                            \
  [[gnu::pure]] Result name parameters const noexcept __asm__("__ebb_fortran_" #name)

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

  QUERY(Index, size, ());
  QUERY(bool, isContiguous, ());
  /// The same as those of `other`, which may be a scalar.
  QUERY(bool, hasExtentsOf, (const Descriptor &other));
  QUERY(bool, mayOverlap, (const Descriptor &other));

  /// The number of lines along a dimension, counted from zero. A scalar is one line.
  QUERY(Index, lines, (int along));

  /// One of those lines. They are numbered in the order of the elements of the other dimensions. A
  /// scalar's line has no stride, so it conforms with any other.
  Line line(int along, Index number) const {
    if (rank == 0)
      return {base, 0, 1};
    return {base + offset(along, number), dims[along].stride, dims[along].extent};
  }

  /// An element, by its place in array element order. A scalar is at every place.
  char *element(Index number) const { return base + offset(-1, number); }

  /// The same for an array of integers of any kind.
  QUERY(Index, integerAt, (Index number));

private:
  QUERY(Index, offset, (int skipped, Index number));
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
  QUERY(Index, extent, (int dimension));
  QUERY(Index, elementBytes, ());
  QUERY(TypeCode, typeCode, ());
  /// The bytes that the component takes up in its object.
  QUERY(Index, storageBytes, ());
  /// The descriptor that a pointer or an allocatable component is.
  Descriptor &descriptorIn(char *object) const {
    return *reinterpret_cast<Descriptor *>(object + offset);
  }
  /// Describes a component of an object. A pointer or allocatable one is described as empty.
  void describe(Descriptor &result, char *object) const {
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

  QUERY(const SpecialBinding *, special, (int role));
  /// The assignment that the type defines for components of this rank, if any.
  QUERY(const SpecialBinding *, definedAssignment, (int rank));
  /// Whether a component, at any depth, may have one.
  QUERY(bool, mayDefineAssignmentWithin, ());
};

} // namespace ebb::fortran

#undef QUERY

#endif
