// The derivatives of reductions. A reduction is a *shape*, which says whose inputs go into which
// results, and an operator, which picks the protocol:
//
//   SUM                          is linear: the same collective, or the transposed one
//   MIN, MAX, MINLOC, MAXLOC     a result's derivative belongs to one input, of the lowest rank in
//   a tie PROD, the program's own      the inputs are gathered and combined again, with derivatives
//   integers                     the results depend on no input
#include "runtime/derivatives.h"
#include "runtime/mpi/image.h"
#include "runtime/mpi/interface.h"
#include "runtime/mpi/movement.h"
#include "runtime/mpi/operators.h"

#include <cstring>

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

/// A type, and a commutative operator on it whose neutral element is all zero bytes.
struct Monoid {
  MPI_Datatype type;
  MPI_Op op;
  size_t size;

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

struct Shape {
  enum Kind { Reduce, Allreduce, Scatter, Scan, Exscan } kind;
  Shadow *shadow;
  /// The elements that this rank gives and gets, and how many the reduction has.
  size_t inputs, results, length;
  int root = 0;
  /// For a scatter: each rank's part of the result.
  const int *counts = nullptr, *offsets = nullptr;

  size_t firstResult() const { return kind == Scatter ? offsets[shadow->rank] : 0; }
  void forward(const void *from, void *to, Monoid monoid, MPI_Request *request) const;
  /// Folds the results' `adjoints` into one for each input, at the start of the returned buffer.
  Buffer backward(const void *adjoints, Monoid monoid, MPI_Request *request) const;
};

void Shape::forward(const void *from, void *to, Monoid monoid, MPI_Request *request) const {
  auto reduce = [&](auto blocking, auto immediate, auto count, auto... root) {
    launch(request, blocking, immediate, from, to, count, monoid.type, monoid.op, root...,
           shadow->comm);
  };
  switch (kind) {
  case Reduce:
    return reduce(MPI_Reduce, MPI_Ireduce, narrow(length), root);
  case Allreduce:
    return reduce(MPI_Allreduce, MPI_Iallreduce, narrow(length));
  case Scatter:
    return reduce(MPI_Reduce_scatter, MPI_Ireduce_scatter, counts);
  case Scan:
    return reduce(MPI_Scan, MPI_Iscan, narrow(length));
  case Exscan:
    return reduce(MPI_Exscan, MPI_Iexscan, narrow(length));
  }
}

Buffer Shape::backward(const void *adjoints, Monoid monoid, MPI_Request *request) const {
  auto [type, op, size] = monoid;
  size_t bytes = length * size;
  int count = narrow(length);
  bool padded = kind == Scatter && shadow->inter;
  Buffer buffer = Buffer::take(padded ? 2 * bytes : bytes);
  auto place = [&](char *to) {
    std::copy_n(static_cast<const char *>(adjoints), results * size, to);
  };
  if (padded) {
    // Nobody knows the other group's parts.
    std::memset(buffer.data + bytes, 0, bytes);
    place(buffer.data + bytes + firstResult() * size);
    adjoints = buffer.data + bytes;
  }
  if (kind == Allreduce || padded) {
    launch(request, MPI_Allreduce, MPI_Iallreduce, adjoints, buffer.data, count, type, op,
           shadow->comm);
  } else if (kind == Reduce) {
    place(buffer.data);
    launch(request, MPI_Bcast, MPI_Ibcast, buffer.data, count, type, root, shadow->comm);
  } else if (kind == Scatter) {
    launch(request, MPI_Allgatherv, MPI_Iallgatherv, adjoints, narrow(results), type, buffer.data,
           counts, offsets, type, shadow->comm);
  } else {
    std::memset(buffer.data, 0, bytes);
    place(buffer.data);
    launch(request, kind == Scan ? MPI_Scan : MPI_Exscan, kind == Scan ? MPI_Iscan : MPI_Iexscan,
           MPI_IN_PLACE, buffer.data, count, type, op, shadow->reversed());
    if (kind == Exscan && shadow->rank == shadow->size - 1)
      std::memset(buffer.data, 0, bytes);
  }
  return buffer;
}

/// The arguments of a reduction.
struct Operands {
  Shape shape;
  const char *input;
  char *result;
  MPI_Datatype type;
  MPI_Op op;
  Region inputs, results;
  bool inPlace;
};

class Reduction : public Protocol, protected Operands {
public:
  explicit Reduction(const Operands &operands) : Operands(operands) {}
  void willWrite() const override { (inPlace ? inputs : results).willWrite(); }
};

class OfIntegers final : public Reduction {
public:
  using Reduction::Reduction;
  void end() override { noteOverwritten(results); }
};

class Sum final : public Reduction {
public:
  Sum(const Operands &operands, Number number)
      : Reduction(operands), plane(planeOf(number.derivativeSize())), size(number.extent()) {}

  void begin(MPI_Request *request) override {
    if (sweep() == Sweep::Tangent)
      shape.forward(inPlace ? MPI_IN_PLACE : plane.of(input), plane.of(result), monoid(), request);
  }

  void end() override {
    for (Plane other : mirror().planes)
      if (sweep() == Sweep::Tangent && other.offset != plane.offset)
        std::memset(other.of(result), 0, results.bytes);
  }

  void beginAdjoint(MPI_Request *request) override {
    sums = shape.backward(plane.of(result), monoid(), request);
  }

  void endAdjoint() override {
    clearDerivatives(result, results.bytes);
    addAdjoints(plane, input, sums.data, inputs.bytes);
    sums.release();
  }

private:
  /// The derivative of a long double is a double and eight bytes of zeros.
  Monoid monoid() const {
    bool single = plane.realSize == sizeof(float);
    if (size == plane.realSize)
      return {single ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, size};
    return {single ? MPI_C_FLOAT_COMPLEX : MPI_C_DOUBLE_COMPLEX, MPI_SUM, size};
  }

  Plane plane;
  size_t size;
  Buffer sums;
};

/// An input that may be selected. Ranks count from one, so that zero is nobody.
struct Candidate {
  double key, tangent;
  int index, rank;
};

void keepBetter(const Candidate &in, Candidate &best) {
  if (std::tie(in.key, in.index, in.rank) < std::tie(best.key, best.index, best.rank))
    best = in;
}

/// An adjoint, and the rank that gets it.
struct Prize {
  double adjoint;
  int rank;
};

bool isLower(const Prize &a, const Prize &b) { return a.rank && (!b.rank || a.rank < b.rank); }

/// For results whose winners are known. In a scan they rise with the rank, so of all the results
/// that an input goes into, it can only have won those with the lowest winner.
void keepLowestWinner(const Prize &in, Prize &kept) {
  if (isLower(in, kept))
    kept = in;
  else if (in.rank == kept.rank)
    kept.adjoint += in.adjoint;
}

/// For a result that all ranks share, and that each may claim to have won.
void keepLowestClaim(const Prize &in, Prize &kept) {
  kept = {kept.adjoint + in.adjoint, isLower(in, kept) ? in.rank : kept.rank};
}

class Selection final : public Reduction {
public:
  Selection(const Operands &operands, Number number, Collective &call)
      : Reduction(operands), number(number),
        winners(call.array<int>(sweep() == Sweep::Taping ? shape.results : 0)) {}

  void prepare() override {
    buffer = Buffer::take((shape.inputs + shape.results + 1) * sizeof(Candidate));
    for (size_t i = 0; i < shape.inputs; ++i)
      buffer.as<Candidate>()[i] = candidateAt(input + i * number.extent());
  }

  void begin(MPI_Request *request) override {
    if (sweep() == Sweep::Tangent || !isShared())
      shape.forward(buffer.data, best(), Monoid::of<Candidate, keepBetter>(), request);
  }

  void end() override {
    if (sweep() == Sweep::Tangent)
      noteOverwritten(results);
    for (size_t i = 0; i < shape.results; ++i) {
      const char *element = result + i * number.extent();
      if (sweep() == Sweep::Tangent) {
        number.setTangent(element, best()[i].tangent);
      } else if (isShared()) {
        Candidate mine = buffer.as<Candidate>()[i], won = candidateAt(element);
        winners[i] = mine.key == won.key && mine.index == won.index ? me() : 0;
      } else {
        winners[i] = best()[i].rank;
      }
    }
    buffer.release();
  }

  void beginAdjoint(MPI_Request *request) override {
    buffer = Buffer::take(shape.results * sizeof(Prize));
    for (size_t i = 0; i < shape.results; ++i)
      buffer.as<Prize>()[i] = {number.derivative(result + i * number.extent()), winners[i]};
    prizes = shape.backward(buffer.data,
                            isShared() ? Monoid::of<Prize, keepLowestClaim>()
                                       : Monoid::of<Prize, keepLowestWinner>(),
                            request);
  }

  void endAdjoint() override {
    results.forEachRun([](char *run, size_t, size_t length) { clearDerivatives(run, length); });
    for (size_t i = 0; i < shape.inputs; ++i)
      if (Prize prize = prizes.as<Prize>()[i]; prize.rank == me())
        number.addAdjoint(input + i * number.extent(), prize.adjoint);
    buffer.release();
    prizes.release();
  }

private:
  /// Each rank sees the results of its own inputs, so taping needs no message to find the winners.
  bool isShared() const { return shape.kind == Shape::Allreduce && !shape.shadow->inter; }
  int me() const { return shape.shadow->rank + 1; }
  Candidate *best() const { return buffer.as<Candidate>() + shape.inputs + 1; }

  Candidate candidateAt(const char *element) const {
    return {static_cast<double>(selectionSign(op) * number.value(element)),
            sweep() == Sweep::Tangent ? number.derivative(element) : 0,
            static_cast<int>(number.index(element)), me()};
  }

  Number number;
  std::span<int> winners;
  Buffer buffer, prizes;
};

/// The scratch memory has a row for each rank's inputs, and a last one for a copy of this rank's.
class Fold final : public Reduction {
public:
  Fold(const Operands &operands, Collective &call) : Reduction(operands), call(&call) {}

  void prepare() override {
    Shadow &shadow = *shape.shadow;
    rows = shape.kind != Shape::Reduce || Role(shadow, shape.root).isRoot ? shadow.peers : 0;
    MPI_Aint lowest, reach = ask<MPI_Aint>(MPI_Type_get_true_extent, type, &lowest);
    extent = session().layout(type).extent;
    scratch = Scratch::take((rows + 1) * shape.length * extent + reach + Alignment);
    base = scratch.data - (lowest & -Alignment);
    copyValues(session().region(row(rows), shape.inputs, type), inputs);
    gathering = &call->make<Movement>(
        shadow, shape.kind == Shape::Reduce ? Movement::Gather : Movement::Allgather,
        Movement::Equal, Blocks(&inputs, 1), equalBlocks(*call, rows, base, shape.length, type),
        shape.root);
  }

  void begin(MPI_Request *requests) override {
    int count = narrow(shape.length);
    if (shape.kind == Shape::Reduce)
      launch(requests, MPI_Gather, MPI_Igather, row(rows), count, type, base, count, type,
             shape.root, shape.shadow->comm);
    else
      launch(requests, MPI_Allgather, MPI_Iallgather, row(rows), count, type, base, count, type,
             shape.shadow->comm);
    gathering->begin(requests ? requests + 1 : nullptr);
  }

  void end() override {
    gathering->end();
    if (shape.results) {
      size_t last = rows - 1, skipped = shape.firstResult() * extent;
      if (shape.kind == Shape::Scan || shape.kind == Shape::Exscan)
        last = shape.shadow->rank - (shape.kind == Shape::Exscan);
      for (size_t i = last; i-- > 0;)
        combine(row(i) + skipped, row(last) + skipped, narrow(shape.results), type, op);
      noteMoved(results, session().region(row(last) + skipped, shape.results, type));
    }
    scratch.release();
  }

  void beginAdjoint(MPI_Request *request) override { gathering->beginAdjoint(request); }
  void endAdjoint() override { gathering->endAdjoint(); }

private:
  static constexpr intptr_t Alignment = alignof(std::max_align_t);
  char *row(size_t i) const { return base + i * shape.length * extent; }

  Collective *call;
  Scratch scratch;
  char *base = nullptr;
  size_t rows = 0, extent = 0;
  Movement *gathering = nullptr;
};

Protocol &chooseProtocol(Collective &call, const Shape &shape, const void *input, void *result,
                         MPI_Datatype type, MPI_Op op) {
  bool inPlace = input == MPI_IN_PLACE;
  if (inPlace)
    input = result;
  call.synchronises = shape.kind == Shape::Allreduce && shape.length && !shape.shadow->inter;
  Operands operands = {shape,
                       static_cast<const char *>(input),
                       static_cast<char *>(result),
                       type,
                       op,
                       session().region(input, shape.inputs, type),
                       session().region(result, shape.results, type),
                       inPlace};
  if (!isPredefined(op))
    return call.make<Fold>(operands, call);
  std::optional<Number> number = Number::of(type);
  if (!number)
    return call.make<OfIntegers>(operands);
  // Turning the ranks round is itself a collective, which blocks.
  bool transposable = call.blocking || (shape.kind != Shape::Scan && shape.kind != Shape::Exscan);
  if (transposable && op == MPI_SUM && number->extent() <= 2 * sizeof(double))
    return call.make<Sum>(operands, *number);
  if (transposable && selectionSign(op) && number->realSize <= sizeof(double) &&
      number->second != Number::RealIndex)
    return call.make<Selection>(operands, *number, call);
  return call.make<Fold>(operands, call);
}

Shape sameLengthForAll(Collective &call, Shape::Kind kind, size_t count) {
  bool getsNothing = kind == Shape::Exscan && call.shadow().rank == 0;
  return {kind, &call.shadow(), count, getsNothing ? 0 : count, count};
}

template <class Count> Shape scattered(Collective &call, Count countOf) {
  Shadow &shadow = call.shadow();
  std::span<int> counts = call.array<int>(shadow.size), offsets = call.array<int>(shadow.size);
  size_t length = 0;
  for (int i = 0; i < shadow.size; length += counts[i++]) {
    counts[i] = countOf(i);
    offsets[i] = narrow(length);
  }
  size_t mine = counts[shadow.rank];
  return {Shape::Scatter, &shadow, length, mine, length, 0, counts.data(), offsets.data()};
}

} // namespace

#define EBB_REDUCTION(Blocking, Immediate, Count, shape)                                           \
  EBB_COLLECTIVE(Blocking, Immediate,                                                              \
                 (const void *input, void *result, Count count, MPI_Datatype type, MPI_Op op),     \
                 (input, result, count, type, op)) {                                               \
    CollectiveCall call(comm, request);                                                            \
    return call.run(chooseProtocol(*call, shape, input, result, type, op), MPI_##Blocking,         \
                    MPI_##Immediate, input, result, count, type, op);                              \
  }
EBB_REDUCTION(Allreduce, Iallreduce, int, sameLengthForAll(*call, Shape::Allreduce, count))
EBB_REDUCTION(Scan, Iscan, int, sameLengthForAll(*call, Shape::Scan, count))
EBB_REDUCTION(Exscan, Iexscan, int, sameLengthForAll(*call, Shape::Exscan, count))
EBB_REDUCTION(Reduce_scatter, Ireduce_scatter, const int *,
              scattered(*call, [&](int rank) { return count[rank]; }))
EBB_REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, int,
              scattered(*call, [&](int) { return count; }))

EBB_COLLECTIVE(Reduce, Ireduce,
               (const void *input, void *result, int count, MPI_Datatype type, MPI_Op op, int root),
               (input, result, count, type, op, root)) {
  CollectiveCall call(comm, request);
  Role role(call->shadow(), root);
  size_t length = count;
  Shape shape = {
      Shape::Reduce, &call->shadow(), role.isMember ? length : 0, role.isRoot ? length : 0, length,
      root};
  return call.run(chooseProtocol(*call, shape, input, result, type, op), MPI_Reduce, MPI_Ireduce,
                  input, result, count, type, op, root);
}

int __ebb_MPI_Reduce_local(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op) {
  Guard guard;
  combine(in, inOut, count, type, op);
  return MPI_SUCCESS;
}
