#include "runtime/mpi/operators.h"

#include "runtime/callback.h"
#include "runtime/error.h"
#include "runtime/mirror.h"
#include "runtime/mpi/image.h"
#include "runtime/mpi/session.h"

#include <bit>
#include <complex>

namespace ebb::runtime::mpi {
namespace {

using Complex = std::complex<double>;

template <class T> T load(const char *memory) {
  T value;
  std::memcpy(&value, memory, sizeof value);
  return value;
}

struct UserOperator {
  MPI_User_function *function;
  bool fortran;
};

std::unordered_map<MPI_Op, UserOperator> &userOperators() {
  static auto *table = new std::unordered_map<MPI_Op, UserOperator>;
  return *table;
}

void callUserOperator(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op) {
  auto found = userOperators().find(op);
  if (found == userOperators().end())
    fail("a reduction uses an operator that ebb did not see being made. Compile the file that "
         "calls MPI_Op_create with ebb.");
  auto [function, fortran] = found->second;
  MPI_Fint handle = fortran ? MPI_Type_c2f(type) : 0;
  Unguard unguard;
  call(function, const_cast<void *>(in), inOut, &count,
       fortran ? reinterpret_cast<MPI_Datatype *>(&handle) : &type);
}

/// The derivative of an element, as one complex number. A real index stands in the imaginary part.
Complex derivativeOfElement(const Number &number, const char *element) {
  return {number.derivative(element),
          number.reals() == 2 ? number.derivative(element + number.realSize) : 0};
}

/// A zero annihilates an infinity.
Complex times(Complex a, Complex b) {
  if (a == 0.0 || b == 0.0)
    return 0;
  return a.imag() == 0 ? a.real() * b : a * b;
}

/// d result = ofIn * d in + ofInOut * d inOut
struct Partials {
  Complex ofIn, ofInOut;
};

Partials partialsOf(const Number &number, MPI_Op op, const char *in, const char *inOut) {
  if (op == MPI_PROD) {
    auto value = [&](const char *element) {
      return Complex(number.value(element),
                     number.reals() == 2 ? number.value(element + number.realSize) : 0);
    };
    return {value(inOut), value(in)};
  }
  auto key = [&](const char *element) {
    return std::pair(selectionSign(op) * number.value(element), number.index(element));
  };
  return key(in) <= key(inOut) ? Partials{1, 0} : Partials{0, 1};
}

void pushForward(const Number &number, Partials partials, const char *in, const char *inOut) {
  Complex tangent = times(partials.ofIn, derivativeOfElement(number, in)) +
                    times(partials.ofInOut, derivativeOfElement(number, inOut));
  number.setTangent(inOut, tangent.real());
  if (number.reals() == 2)
    number.setTangent(inOut + number.realSize, tangent.imag());
}

void pullBack(const Number &number, Partials partials, const char *in, const char *inOut) {
  Complex adjoint = derivativeOfElement(number, inOut);
  clearDerivatives(inOut, number.reals() * number.realSize);
  for (auto [element, partial] : {std::pair(in, partials.ofIn), {inOut, partials.ofInOut}}) {
    Complex share = times(std::conj(partial), adjoint);
    number.addAdjoint(element, share.real());
    if (number.reals() == 2)
      number.addAdjoint(element + number.realSize, share.imag());
  }
}

void differentiate(Number number, MPI_Op op, const char *in, const char *inOut, size_t count) {
  size_t step = number.extent();
  Plane plane = planeOf(number.derivativeSize());
  if (op == MPI_SUM && sweep() == Sweep::Tangent) {
    addAdjoints(plane, inOut, plane.of(in), count * step);
  } else if (op == MPI_SUM) {
    onReverse([=] { addAdjoints(plane, in, plane.of(inOut), count * step); });
  } else if (sweep() == Sweep::Tangent) {
    for (size_t at = 0; at < count * step; at += step)
      pushForward(number, partialsOf(number, op, in + at, inOut + at), in + at, inOut + at);
  } else {
    std::span<Partials> partials = allocateArrayOnTape<Partials>(count);
    for (size_t i = 0; i < count; ++i)
      partials[i] = partialsOf(number, op, in + i * step, inOut + i * step);
    onReverse([=] {
      for (size_t i = 0; i < count; ++i)
        pullBack(number, partials[i], in + i * step, inOut + i * step);
    });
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

class Scratches : public Extension {
public:
  std::vector<std::unique_ptr<char[]>> all;
  std::multimap<size_t, char *> idle;
};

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

long double Number::value(const char *real) const {
  if (realSize == sizeof(float))
    return load<float>(real);
  return realSize == sizeof(double) ? load<double>(real) : load<long double>(real);
}

double Number::index(const char *element) const {
  if (second == IntegerIndex)
    return load<int>(element + realSize);
  return second == RealIndex ? static_cast<double>(value(element + realSize)) : 0;
}

double Number::derivative(const char *real) const {
  const char *mirror = planeOf(derivativeSize()).of(real);
  return realSize == sizeof(float) ? load<float>(mirror) : load<double>(mirror);
}

void Number::setTangent(const char *real, double tangent) const {
  auto single = static_cast<float>(tangent);
  std::memcpy(planeOf(derivativeSize()).of(real),
              realSize == sizeof(float) ? static_cast<void *>(&single) : &tangent,
              derivativeSize());
}

void Number::addAdjoint(const char *real, double adjoint) const {
  auto single = static_cast<float>(adjoint);
  addAdjoints(planeOf(derivativeSize()), real,
              realSize == sizeof(float) ? static_cast<void *>(&single) : &adjoint,
              derivativeSize());
}

MPI_Datatype elementOf(MPI_Datatype type) {
  Recipe recipe(type);
  return recipe.types.empty() ? type : elementOf(recipe.types[0]);
}

int selectionSign(MPI_Op op) {
  return (op == MPI_MIN || op == MPI_MINLOC) - (op == MPI_MAX || op == MPI_MAXLOC);
}

bool isPredefined(MPI_Op op) {
  auto others = {MPI_SUM, MPI_PROD, MPI_LAND, MPI_BAND,    MPI_LOR,
                 MPI_BOR, MPI_LXOR, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
  return std::ranges::find(others, op) != others.end() || selectionSign(op);
}

void rememberOperator(MPI_Op op, MPI_User_function *function, bool fortran) {
  Guard guard;
  userOperators()[op] = {function, fortran};
}

void forgetOperator(MPI_Op op) {
  Guard guard;
  userOperators().erase(op);
}

void combine(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op) {
  if (!isPredefined(op))
    return callUserOperator(in, inOut, count, type, op);
  Region result = session().region(inOut, count, type);
  std::optional<Number> number = Number::of(type);
  if (!number)
    noteOverwritten(result);
  else if (sweep() != Sweep::Untaped && count)
    differentiate(*number, op, static_cast<const char *>(in), static_cast<char *>(inOut), count);
  result.willWrite();
  check(MPI_Reduce_local(in, inOut, count, type, op));
}

void copyValues(const Region &to, const Region &from) {
  Buffer packed = Buffer::take(from.bytes);
  from.forEachRun([&](char *run, size_t at, size_t n) { std::memcpy(packed.data + at, run, n); });
  to.forEachRun([&](char *run, size_t at, size_t n) { std::memcpy(run, packed.data + at, n); });
  packed.release();
}

void copyAll(const Region &to, const Region &from) {
  to.willWrite();
  copyValues(to, from);
  noteMoved(to, from);
}

Scratch Scratch::take(size_t bytes) {
  auto &pool = request().extension<Scratches>();
  size_t size = std::bit_ceil(bytes + 1);
  if (auto node = pool.idle.extract(size))
    return {node.mapped(), size};
  char *data = pool.all.emplace_back(new char[size]).get();
  ensureMirrored(data, size);
  return {data, size};
}

/// Two threads' uses of one address could overlap in the reverse sweep.
void Scratch::release() {
  if (!context().concurrent || sweep() != Sweep::Taping)
    request().extension<Scratches>().idle.emplace(size, data);
}

} // namespace ebb::runtime::mpi
