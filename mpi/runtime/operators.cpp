// Reduction operators, applied on one rank with their derivatives.

#include "mpi/runtime/image.h"
#include "mpi/runtime/interface.h"
#include "mpi/runtime/numbers.h"
#include "mpi/runtime/session.h"
#include "runtime/requests/callback.h"
#include "runtime/support/error.h"

namespace ebb::runtime::mpi {
namespace {

struct UserOperator {
  MPI_User_function *function;
  bool fortran;
};

auto &userOperators() { return lasting<std::unordered_map<MPI_Op, UserOperator>>(); }

void callUserOperator(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op) {
  hold(op);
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

/// inOut = in op inOut, for a predefined operator on a row of elements. All but the product are
/// linear, at least piecewise.
struct Combination {
  Number number;
  MPI_Op op;
  const char *in, *inOut;
  size_t count;

  size_t bytes() const { return count * number.extent(); }

  Partials partialsAt(size_t at) const {
    if (op == MPI_PROD)
      return {number.value(inOut + at), number.value(in + at)};
    auto key = [&](const char *element) {
      auto [real, index] = number.key(element);
      return std::pair(selectionSign(op) * real, index);
    };
    return key(in + at) <= key(inOut + at) ? Partials{1, 0} : Partials{0, 1};
  }

  void pushForward(const Lane &lane) const {
    if (Plane plane = lane.plane(number.derivativeSize()); op == MPI_SUM)
      return addAdjoints(plane, inOut, plane.of(in), bytes());
    for (size_t at = 0; at < bytes(); at += number.extent()) {
      auto [ofIn, ofInOut] = partialsAt(at);
      number.setTangent(lane, inOut + at,
                        times(ofIn, number.derivative(lane, in + at)) +
                            times(ofInOut, number.derivative(lane, inOut + at)));
    }
  }

  void tape() const {
    if (op == MPI_SUM)
      return onReverse([*this] {
        for (const Lane &lane : mirror().lanes) {
          Plane plane = lane.plane(number.derivativeSize());
          addAdjoints(plane, in, plane.of(inOut), bytes());
        }
      });
    bool curved = op == MPI_PROD && request().secondOrder();
    std::span<Partials> partials = allocateArrayOnTape<Partials>(count),
                        tangents = allocateArrayOnTape<Partials>(curved ? count : 0);
    for (size_t i = 0, at = 0; i < count; ++i, at += number.extent()) {
      partials[i] = partialsAt(at);
      if (const Lane &lane = mirror().lanes[0]; curved)
        tangents[i] = {number.derivative(lane, inOut + at), number.derivative(lane, in + at)};
    }
    onReverse([=, *this] {
      for (size_t i = 0; i < count; ++i)
        pullBack(i * number.extent(), partials[i], curved ? &tangents[i] : nullptr);
    });
  }

  void pullBack(size_t at, Partials partials, const Partials *theirTangents) const {
    const std::vector<Lane> &lanes = mirror().lanes;
    std::array<Complex, abi::MostLanes> adjoints;
    for (size_t i = 0; i < lanes.size(); ++i)
      adjoints[i] = number.derivative(lanes[i], inOut + at);
    clearDerivatives(inOut + at, number.reals() * number.realSize);
    auto share = [&](const Lane &lane, Partials by, Complex adjoint) {
      number.addAdjoint(lane, in + at, times(std::conj(by.ofIn), adjoint));
      number.addAdjoint(lane, inOut + at, times(std::conj(by.ofInOut), adjoint));
    };
    for (size_t i = 0; i < lanes.size(); ++i)
      share(lanes[i], partials, adjoints[i]);
    if (theirTangents)
      share(lanes[1], *theirTangents, adjoints[0]);
  }

  /// A complex product is off by at most the root of five unit roundoffs.
  void noteRounding() const {
    if (op != MPI_SUM && op != MPI_PROD)
      return;
    double roundoffs = op == MPI_PROD && number.reals() == 2 ? std::sqrt(5.0) : 1;
    number.noteRounded(inOut, count, [&](size_t i) {
      return roundoffs * std::abs(number.value(inOut + i * number.extent()));
    });
  }
};

} // namespace

int selectionSign(MPI_Op op) {
  return (op == MPI_MIN || op == MPI_MINLOC) - (op == MPI_MAX || op == MPI_MAXLOC);
}

bool isPredefined(MPI_Op op) {
  auto others = {MPI_SUM, MPI_PROD, MPI_LAND, MPI_BAND,    MPI_LOR,
                 MPI_BOR, MPI_LXOR, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
  return std::ranges::find(others, op) != others.end() || selectionSign(op);
}

int createOperator(MPI_User_function *function, int commutes, MPI_Op *op, bool fortran,
                   int (*create)(MPI_User_function *, int, MPI_Op *)) {
  MPI_Op made = MPI_OP_NULL;
  if (!replaying()) {
    if (int code = create(function, commutes, &made))
      return code;
    Guard guard;
    userOperators()[made] = {function, fortran};
  }
  deliver(op, loggedValue(made));
  return MPI_SUCCESS;
}

void combine(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op) {
  if (!isPredefined(op))
    return callUserOperator(in, inOut, count, type, op);
  Region result = session().region(inOut, count, type);
  std::optional<Number> number = Number::of(type);
  session().region(in, count, type).willRead();
  result.willWrite();
  if (!number) {
    noteOverwritten(result);
    return check(MPI_Reduce_local(in, inOut, count, type, op));
  }
  Combination row = {*number, op, static_cast<const char *>(in), static_cast<char *>(inOut),
                     static_cast<size_t>(count)};
  size_t computed = selectionSign(op) ? 0 : row.count;
  number->refuseExtremes(row.in, computed);
  number->refuseExtremes(row.inOut, computed);
  if (sweep() == Sweep::Taping)
    row.tape();
  if (carriesTangents())
    for (const Lane &lane : mirror().lanes)
      row.pushForward(lane);
  check(MPI_Reduce_local(in, inOut, count, type, op));
  number->refuseExtremes(row.inOut, computed);
  if (tapesRounding())
    row.noteRounding();
}

} // namespace ebb::runtime::mpi

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

int __ebb_MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op) {
  return createOperator(function, commutes, op, /*fortran=*/false, MPI_Op_create);
}

int __ebb_MPI_Op_free(MPI_Op *op) {
  return retire(op, MPI_OP_NULL, [](MPI_Op handle) {
    Guard guard;
    userOperators().erase(handle);
    return MPI_Op_free(&handle);
  });
}
