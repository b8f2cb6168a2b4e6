// Reduction operators, applied on one rank with their derivatives.
#ifndef EBB_RUNTIME_MPI_OPERATORS_H
#define EBB_RUNTIME_MPI_OPERATORS_H

#include "runtime/mpi/layout.h"

#include <optional>

namespace ebb::runtime::mpi {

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

  long double value(const char *real) const;
  double index(const char *element) const;
  double derivative(const char *real) const;
  void setTangent(const char *real, double tangent) const;
  void addAdjoint(const char *real, double adjoint) const;
};

/// The predefined type that a type is built of, taking the first if there are several.
MPI_Datatype elementOf(MPI_Datatype type);

bool isPredefined(MPI_Op op);
/// MIN, MAX, MINLOC and MAXLOC: 1 if the least wins, -1 if the greatest. Otherwise 0.
int selectionSign(MPI_Op op);

/// Notes the function of one of the program's operators. A Fortran function takes a Fortran handle.
void rememberOperator(MPI_Op op, MPI_User_function *function, bool fortran);
void forgetOperator(MPI_Op op);

/// MPI_Reduce_local in the current sweep.
void combine(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op);

/// Copies one region to another of the same length, without or with the derivatives.
void copyValues(const Region &to, const Region &from);
void copyAll(const Region &to, const Region &from);

/// Memory that has a mirror and lasts as long as the request, as snapshots need. Its adjoints must
/// be zero again where the reverse sweep gets back to `take`.
struct Scratch {
  char *data = nullptr;
  size_t size = 0;

  static Scratch take(size_t bytes);
  void release();
};

} // namespace ebb::runtime::mpi

#endif
