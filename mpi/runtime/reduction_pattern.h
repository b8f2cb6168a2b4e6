// Whose inputs go into which results of a reduction, and the collectives that carry derivatives
// along that way and against it.
#ifndef EBB_MPI_RUNTIME_REDUCTION_PATTERN_H
#define EBB_MPI_RUNTIME_REDUCTION_PATTERN_H

#include "mpi/runtime/collective.h"

namespace ebb::runtime::mpi {

/// A type, and a commutative operator on it. Going backward, its neutral element is all zero bytes.
struct Monoid {
  MPI_Datatype type;
  MPI_Op op;
  size_t size;

  template <class Real> static Monoid sum() {
    return {sizeof(Real) == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, sizeof(Real)};
  }

  template <class T, void (*Fold)(const T &, T &)> static Monoid of() {
    static const Monoid made = [] {
      auto fold = [](void *in, void *inOut, int *count, MPI_Datatype *) {
        for (int i = 0; i < *count; ++i)
          Fold(static_cast<T *>(in)[i], static_cast<T *>(inOut)[i]);
      };
      auto type = ask<MPI_Datatype>(MPI_Type_contiguous, sizeof(T), MPI_BYTE);
      check(MPI_Type_commit(&type));
      return Monoid{type, ask<MPI_Op>(MPI_Op_create, fold, /*commutes*/ 1), sizeof(T)};
    }();
    return made;
  }
};

/// Each element of the program's stands for `width` items of a monoid, side by side. That is how
/// all lanes travel in one collective.
struct ReductionPattern {
  enum Kind { Reduce, Allreduce, Scatter, Scan, Exscan } kind;
  Shadow *shadow;
  /// The elements that this rank gives and gets, and how many the reduction has.
  size_t inputs, results, length;
  int root = 0;
  /// For a scatter: each rank's part of the result, and room for MPI's counts and offsets.
  int *parts = nullptr;

  static ReductionPattern rooted(Collective &call, size_t count, int root);
  static ReductionPattern sameForAll(Collective &call, Kind kind, size_t count);
  /// Without `counts`, each rank gets `count` results.
  static ReductionPattern scattered(Collective &call, const int *counts, int count);

  bool isScan() const { return kind == Scan || kind == Exscan; }
  /// How many ranks' inputs go into each of this rank's results.
  size_t operands() const { return isScan() ? shadow->rank + (kind == Scan) : shadow->peers; }
  size_t firstResult() const;

  void forward(const void *from, void *to, Monoid monoid, size_t width, MPI_Request *request) const;
  /// Folds the results' `adjoints` into those of the inputs, at the start of the returned buffer.
  Buffer backward(const void *adjoints, Monoid monoid, size_t width, MPI_Request *request) const;

  /// The counts of a scatter's items, followed by their offsets.
  const int *layOut(size_t width) const;
};

} // namespace ebb::runtime::mpi

#endif
