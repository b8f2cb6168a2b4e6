// The elements of MPI's predefined types of reals, the operators on them, and their derivatives.
#ifndef EBB_MPI_RUNTIME_NUMBERS_H
#define EBB_MPI_RUNTIME_NUMBERS_H

#include "mpi/runtime/library.h"
#include "runtime/tape/request.h"

#include <complex>
#include <functional>
#include <optional>

namespace ebb::runtime::mpi {

/// An element's reals as one number. A real index stands in the imaginary part.
using Complex = std::complex<double>;

/// An element of a predefined type that holds reals.
struct Number {
  /// What follows the first real.
  enum Second { Nothing, Imaginary, IntegerIndex, RealIndex };
  size_t realSize;
  Second second;

  /// Empty for what can have no derivative in this request, such as integers.
  static std::optional<Number> of(MPI_Datatype type);

  size_t reals() const { return second == Imaginary || second == RealIndex ? 2 : 1; }
  size_t extent() const { return second == Nothing ? realSize : 2 * realSize; }
  /// A long double has a double for its derivative.
  size_t derivativeSize() const { return std::min(realSize, sizeof(double)); }

  Complex value(const char *element) const;
  /// The first real in its full precision, and the index that goes with it or zero.
  std::pair<long double, double> key(const char *element) const;

  /// Stops at a long double whose derivative is counted in a unit other than 1 (see
  /// core/rules/LongDoubles.h), and so cannot be added or multiplied as it stands.
  void refuseExtremes(const char *row, size_t count) const;

  Complex derivative(const Lane &lane, const char *element) const;
  void setTangent(const Lane &lane, const char *element, Complex tangent) const;
  void addAdjoint(const Lane &lane, const char *element, Complex adjoint) const;

  /// Tapes the rounding of a row of sums or products, each of which is off by at most so many unit
  /// roundoffs.
  void noteRounded(const char *results, size_t count,
                   const std::function<double(size_t)> &error) const;
};

/// Whether results are to be reported to Number::noteRounded.
bool tapesRounding();

/// The predefined type that a type is built of, taking the first if there are several.
MPI_Datatype elementOf(MPI_Datatype type);

bool isPredefined(MPI_Op op);
/// MIN, MAX, MINLOC and MAXLOC: 1 if the least wins, -1 if the greatest. Otherwise 0.
int selectionSign(MPI_Op op);

/// Makes an operator with a function like MPI_Op_create, and notes what it calls. A Fortran
/// function takes a Fortran handle.
int createOperator(MPI_User_function *function, int commutes, MPI_Op *op, bool fortran,
                   int (*create)(MPI_User_function *, int, MPI_Op *));

/// MPI_Reduce_local in the current sweep.
void combine(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op);

} // namespace ebb::runtime::mpi

#endif
