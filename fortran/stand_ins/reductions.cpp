// SUM, PRODUCT, MAXVAL, MINVAL and NORM2 of reals and complex numbers.
//
// Each is a fold: a struct that takes values in array element order and gives a result.
#include "fortran/runtime/repeated.h"
#include "fortran/stand_ins/numbers.h"

#include <cmath>
#include <limits>

namespace ebb::fortran {
namespace {

template <class T> struct SumOf {
  Sum<T> sum = 0;
  void add(T value) { sum += value; }
  T result() const { return sum; }
};

template <class T> struct ProductOf {
  Sum<T> product = 1;
  void add(T value) { product *= value; }
  T result() const { return product; }
};

/// Of equal values the first counts, and a NaN only if there is nothing else.
template <class T, bool IsMax> struct ExtremumOf {
  T best = IsMax ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  bool empty = true;
  void add(T value) {
    best = empty || __builtin_isnan(best) || (IsMax ? value > best : value < best) ? value : best;
    empty = false;
  }
  T result() const { return best; }
};
template <class T> using MaxvalOf = ExtremumOf<T, true>;
template <class T> using MinvalOf = ExtremumOf<T, false>;

/// Values whose squares would overflow or vanish are summed apart, at another scale.
template <class T> struct Norm2Of {
  static constexpr Sum<T> Limit = 0x1p450, Scale = 0x1p600;
  Sum<T> small = 0, middling = 0, large = 0;
  void add(Sum<T> value) {
    if (std::abs(value) > Limit)
      large += (value / Scale) * (value / Scale);
    else if (std::abs(value) < 1 / Limit)
      small += (value * Scale) * (value * Scale);
    else
      middling += value * value;
  }
  T result() const {
    if (large != 0)
      return std::sqrt(large + middling / Scale / Scale) * Scale;
    if (middling != 0)
      return std::sqrt(middling + small / Scale / Scale);
    // At the tip of the cone the derivative is taken to be zero.
    return small != 0 ? std::sqrt(small) / Scale : 0;
  }
};

template <class T, class Fold>
void addLine(Fold &fold, const Descriptor &array, const Descriptor *mask, int along, Index number) {
  const Line values = array.line(along, number);
  if (!mask) {
    for (Index i = 0; i < values.count; ++i)
      fold.add(as<T>(values.at(i)));
    return;
  }
  const Line chosen = mask->line(along, number);
  for (Index i = 0; i < values.count; ++i)
    if (isTrue(chosen.at(i)))
      fold.add(as<T>(values.at(i)));
}

template <template <class> class Fold, class T>
[[gnu::noinline]] T reduce(const Descriptor &array, const Descriptor *mask) {
  Fold<T> fold;
  for (Index number = 0, lines = array.lines(0); number < lines; ++number)
    addLine<T>(fold, array, mask, 0, number);
  return fold.result();
}

template <template <class> class Fold, class T>
void reduceLines(const Descriptor &result, const Descriptor &array, const Descriptor *mask,
                 int along) {
  for (Index number = 0, lines = array.lines(along); number < lines; ++number) {
    Fold<T> fold;
    addLine<T>(fold, array, mask, along, number);
    reinterpret_cast<T *>(result.base)[number] = fold.result();
  }
}

/// Reduces an array whose elements have one of these types.
template <template <class> class Fold, class... Types>
[[gnu::noinline]] void reduceAlong(Descriptor &result, const Descriptor &array, int dim,
                                   const char *file, int line, const Descriptor *mask) {
  requireDimension(dim, array.rank, file, line);
  Index extents[MaxRank];
  for (int d = 0; d + 1 < array.rank; ++d)
    extents[d] = array.dims[d + (d >= dim - 1)].extent;
  allocateLike(result, array, array.rank - 1, extents);
  if (!((array.type == CodeOf<Types> &&
         (reduceLines<Fold, Types>(result, array, mask, dim - 1), true)) ||
        ...))
    refuseKind();
}

} // namespace

// A DIM= of a vector says nothing, so the whole reductions ignore it.
#define DEFINE_WHOLE(Name, Type)                                                                   \
  Type STAND_IN(Name##Type)(const Descriptor &array, const char *, int, int,                       \
                            const Descriptor *mask) {                                              \
    return reduce<Name##Of, Type>(array, mask);                                                    \
  }

#define DEFINE_WHOLE_COMPLEX(Name, Type)                                                           \
  void STAND_IN(Cpp##Name##Type)(Type & result, const Descriptor &array, const char *, int, int,   \
                                 const Descriptor *mask) {                                         \
    result = reduce<Name##Of, Type>(array, mask);                                                  \
  }

#define DEFINE_REDUCTION(Name, ...)                                                                \
  DEFINE_WHOLE(Name, Real4)                                                                        \
  DEFINE_WHOLE(Name, Real8)                                                                        \
  DEFINE_WHOLE(Name, Real10)                                                                       \
  void ORIGINAL(Name##Dim)(Descriptor &, const Descriptor &, int, const char *, int,               \
                           const Descriptor *);                                                    \
  void STAND_IN(Name##Dim)(Descriptor & result, const Descriptor &array, int dim,                  \
                           const char *file, int line, const Descriptor *mask) {                   \
    if (holdsReals(array.type))                                                                    \
      return reduceAlong<Name##Of, Real8, Real4, Real10 __VA_OPT__(, ) __VA_ARGS__>(               \
          result, array, dim, file, line, mask);                                                   \
    __ebb_fortran_will_read_array(&array);                                                         \
    __ebb_fortran_will_read_array(mask);                                                           \
    ORIGINAL(Name##Dim)(result, array, dim, file, line, mask);                                     \
    ebb_fortran_adopt_result(result);                                                              \
  }

#define DEFINE_NORM2(kind)                                                                         \
  Real##kind STAND_IN(Norm2_##kind)(const Descriptor &array, const char *, int, int) {             \
    return reduce<Norm2Of, Real##kind>(array, nullptr);                                            \
  }

extern "C" {
DEFINE_REDUCTION(Sum, Complex4, Complex8)
DEFINE_REDUCTION(Product, Complex4, Complex8)
DEFINE_REDUCTION(Maxval)
DEFINE_REDUCTION(Minval)
DEFINE_WHOLE_COMPLEX(Sum, Complex4)
DEFINE_WHOLE_COMPLEX(Sum, Complex8)
DEFINE_WHOLE_COMPLEX(Product, Complex4)
DEFINE_WHOLE_COMPLEX(Product, Complex8)
DEFINE_NORM2(4)
DEFINE_NORM2(8)
DEFINE_NORM2(10)

void STAND_IN(Norm2Dim)(Descriptor &result, const Descriptor &array, int dim, const char *file,
                        int line) {
  reduceAlong<Norm2Of, Real8, Real4, Real10>(result, array, dim, file, line, nullptr);
}
}

} // namespace ebb::fortran
