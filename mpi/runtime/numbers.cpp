#include "mpi/runtime/numbers.h"

#include "mpi/runtime/session.h"
#include "runtime/api/rounding.h"
#include "runtime/support/error.h"

#include <cstring>

namespace ebb::runtime::mpi {
namespace {

template <class T> T load(const char *memory) {
  T value;
  std::memcpy(&value, memory, sizeof value);
  return value;
}

long double loadReal(const char *real, size_t size) {
  if (size == sizeof(float))
    return load<float>(real);
  return size == sizeof(double) ? load<double>(real) : load<long double>(real);
}

/// Calls visit(plane, address of a real, bytes of its derivative) for each part of a derivative.
template <class Visit>
void forEachPart(const Number &number, const Lane &lane, const char *element, Complex derivative,
                 Visit visit) {
  Plane plane = lane.plane(number.derivativeSize());
  for (size_t i = 0; i < number.reals(); ++i) {
    double part = i ? derivative.imag() : derivative.real();
    auto single = static_cast<float>(part);
    visit(plane, element + i * number.realSize,
          plane.realSize == sizeof single ? static_cast<void *>(&single) : &part);
  }
}

std::optional<Number> classify(MPI_Datatype type) {
  auto among = [&](std::initializer_list<MPI_Datatype> types) {
    return std::ranges::find(types, type) != types.end();
  };
  size_t size = ask<int>(MPI_Type_size, type);
  int combiner = Recipe(type).combiner;
  if (among({MPI_DOUBLE, MPI_FLOAT, MPI_LONG_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL, MPI_REAL4,
             MPI_REAL8}) ||
      (combiner == MPI_COMBINER_F90_REAL && size <= sizeof(double)))
    return Number{size, Number::Nothing};
  if (among({MPI_C_FLOAT_COMPLEX, MPI_C_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX,
             MPI_CXX_FLOAT_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX,
             MPI_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX8, MPI_COMPLEX16}) ||
      (combiner == MPI_COMBINER_F90_COMPLEX && size <= 2 * sizeof(double)))
    return Number{size / 2, Number::Imaginary};
  if (among({MPI_DOUBLE_INT, MPI_FLOAT_INT, MPI_LONG_DOUBLE_INT}))
    return Number{size - sizeof(int), Number::IntegerIndex};
  if (among({MPI_2REAL, MPI_2DOUBLE_PRECISION}))
    return Number{size / 2, Number::RealIndex};
  if (size >= 16)
    fail("a reduction works in quadruple precision, which has no derivatives. Use double "
         "precision.");
  return std::nullopt;
}

} // namespace

std::optional<Number> Number::of(MPI_Datatype type) {
  MPI_Datatype element = elementOf(type);
  std::optional<Number> number = classify(element);
  if (number && element != type && &session().layout(type) != &session().layout(element))
    fail("a predefined operator is applied to a derived datatype, which MPI does not allow. Reduce "
         "the elements, or make an operator with MPI_Op_create.");
  if (number && !std::ranges::count(mirror().planes, number->derivativeSize(), &Plane::realSize))
    return std::nullopt;
  return number;
}

Complex Number::value(const char *element) const {
  return {static_cast<double>(loadReal(element, realSize)),
          reals() == 2 ? static_cast<double>(loadReal(element + realSize, realSize)) : 0};
}

std::pair<long double, double> Number::key(const char *element) const {
  return {loadReal(element, realSize),
          second == IntegerIndex ? load<int>(element + realSize) : value(element).imag()};
}

void Number::refuseExtremes(const char *row, size_t count) const {
  for (size_t i = 0; realSize > sizeof(double) && i < count * reals(); ++i)
    if (long double size = std::abs(loadReal(row + i * realSize, realSize));
        std::isfinite(size) && size != 0 && (size > 0x1p500 || size < 0x1p-500))
      fail("a reduction adds or multiplies a long double that is not between 1e-150 and 1e150 in "
           "size. Scale the numbers, reduce their logarithms, or make an operator with "
           "MPI_Op_create.");
}

Complex Number::derivative(const Lane &lane, const char *element) const {
  const char *first = lane.plane(derivativeSize()).of(element);
  auto part = [&](const char *real) {
    return realSize == sizeof(float) ? load<float>(real) : load<double>(real);
  };
  return {part(first), reals() == 2 ? part(first + realSize) : 0};
}

void Number::setTangent(const Lane &lane, const char *element, Complex tangent) const {
  forEachPart(*this, lane, element, tangent, [](Plane plane, const char *real, const void *part) {
    std::memcpy(plane.of(real), part, plane.realSize);
  });
}

void Number::addAdjoint(const Lane &lane, const char *element, Complex adjoint) const {
  forEachPart(*this, lane, element, adjoint, [](Plane plane, const char *real, const void *part) {
    addAdjoints(plane, real, part, plane.realSize);
  });
}

void Number::noteRounded(const char *results, size_t count,
                         const std::function<double(size_t)> &error) const {
  double unit = realSize == sizeof(float)    ? UnitRoundoff<float>
                : realSize == sizeof(double) ? UnitRoundoff<double>
                                             : UnitRoundoff<long double>;
  std::span<double> errors = allocateArrayOnTape<double>(count);
  for (size_t i = 0; i < count; ++i)
    errors[i] = unit * error(i);
  onReverse([=, number = *this] {
    double bound = 0;
    for (size_t i = 0; i < count; ++i)
      if (Complex adjoint = number.derivative(mirror().lanes[0], results + i * number.extent());
          adjoint != 0.0)
        bound += std::abs(adjoint) * errors[i];
    addRounding(bound);
  });
}

bool tapesRounding() { return sweep() == Sweep::Taping && boundsRounding(); }

MPI_Datatype elementOf(MPI_Datatype type) {
  Recipe recipe(type);
  return recipe.types.empty() ? type : elementOf(recipe.types[0]);
}

} // namespace ebb::runtime::mpi
