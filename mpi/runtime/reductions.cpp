// The derivatives of reductions. A reduction is a pattern and an operator, which picks the
// protocol:
//
//   Sum         SUM is linear: the same collective, or the transposed one
//   Selection   MIN, MAX and their LOC forms: a result's derivative belongs to one input, of the
//               lowest rank in a tie
//   Fold        PROD and the program's own: the inputs are gathered and combined again
//   OfIntegers  the results depend on no input
#include "mpi/runtime/image.h"
#include "mpi/runtime/interface.h"
#include "mpi/runtime/movement.h"
#include "mpi/runtime/numbers.h"
#include "mpi/runtime/reduction_pattern.h"
#include "mpi/runtime/session.h"
#include "runtime/shadow/derivatives.h"

#include <cstring>

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

size_t lanes() { return mirror().lanes.size(); }

/// The arguments of a reduction.
struct Operands {
  ReductionPattern pattern;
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
  void announce() const override {
    inputs.willRead();
    (inPlace ? inputs : results).willWrite();
  }
};

class OfIntegers final : public Reduction {
public:
  using Reduction::Reduction;
  void end() override { noteOverwritten(results); }
};

/// Real is the type of the derivatives. That of a long double is a double and eight bytes of zeros.
/// A single lane travels straight from the mirror, and several are interleaved.
template <class Real> class Sum final : public Reduction {
public:
  Sum(const Operands &operands, Number number) : Reduction(operands), number(number) {}

  void prepare() override {
    number.refuseExtremes(input, pattern.inputs);
    if (!tapesRounding())
      return;
    leaving = Buffer::take(pattern.inputs * sizeof(double));
    for (size_t i = 0; i < pattern.inputs; ++i)
      leaving.as<double>()[i] = magnitude(input, i);
  }

  void begin(MPI_Request *request) override {
    if (tapesRounding()) {
      arriving = Buffer::take(pattern.length * sizeof(double));
      pattern.forward(leaving.data, arriving.data, Monoid::sum<double>(), 1, request);
    } else if (carriesTangents() && lanes() == 1) {
      pattern.forward(inPlace ? MPI_IN_PLACE : plane(0).of(input), plane(0).of(result),
                      Monoid::sum<Real>(), width(), request);
    } else if (carriesTangents()) {
      arriving = Buffer::take(pattern.length * width() * sizeof(Real));
      pattern.forward(interleave(input, inputs.bytes), arriving.data, Monoid::sum<Real>(), width(),
                      request);
    }
  }

  void end() override {
    number.refuseExtremes(result, pattern.results);
    if (tapesRounding())
      noteRounding();
    if (carriesTangents())
      storeTangents();
    leaving.release();
    arriving.release();
  }

  void beginAdjoint(MPI_Request *request) override {
    arriving =
        pattern.backward(lanes() == 1 ? plane(0).of(result) : interleave(result, results.bytes),
                         Monoid::sum<Real>(), width(), request);
  }

  void endAdjoint() override {
    clearDerivatives(result, results.bytes);
    Buffer one = lanes() == 1 ? Buffer() : Buffer::take(inputs.bytes);
    for (size_t lane = 0; lane < lanes(); ++lane)
      addAdjoints(plane(lane), input,
                  one.data ? extract(lane, one.data, inputs.bytes) : arriving.data, inputs.bytes);
    one.release();
    leaving.release();
    arriving.release();
  }

private:
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = Real;

  static Plane plane(size_t lane) { return mirror().lanes[lane].plane(sizeof(Real)); }
  size_t width() const { return lanes() * number.extent() / sizeof(Real); }
  double magnitude(const char *row, size_t i) const {
    return std::abs(number.value(row + i * number.extent()));
  }

  char *interleave(const char *row, size_t bytes) {
    size_t count = lanes();
    leaving = Buffer::take(count * bytes);
    for (size_t lane = 0; lane < count; ++lane) {
      auto *from = reinterpret_cast<const Unaligned *>(plane(lane).of(row));
      for (size_t i = 0; i < bytes / sizeof(Real); ++i)
        leaving.as<Real>()[i * count + lane] = from[i];
    }
    return leaving.data;
  }

  char *extract(size_t lane, char *to, size_t bytes) const {
    for (size_t i = 0, count = lanes(); i < bytes / sizeof(Real); ++i)
      reinterpret_cast<Unaligned *>(to)[i] = arriving.as<Real>()[i * count + lane];
    return to;
  }

  void storeTangents() const {
    for (size_t lane = 0; arriving.data && lane < lanes(); ++lane)
      extract(lane, plane(lane).of(result), results.bytes);
    for (Plane other : mirror().planes)
      if (other.realSize != sizeof(Real))
        std::memset(other.of(result), 0, results.bytes);
  }

  /// The library adds in any order. The last addition gives the result, and no other gives more
  /// than the sum of the operands' magnitudes.
  void noteRounding() const {
    if (pattern.operands() < 2)
      return;
    number.noteRounded(result, pattern.results, [&](size_t i) {
      return magnitude(result, i) +
             static_cast<double>(pattern.operands() - 2) * arriving.as<double>()[i];
    });
  }

  Number number;
  Buffer leaving, arriving;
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

/// For a result that all ranks share, and that each may have won.
void keepLowestBid(const Prize &in, Prize &kept) {
  kept = {kept.adjoint + in.adjoint, isLower(in, kept) ? in.rank : kept.rank};
}

/// Each lane has a candidate or a prize of its own.
class Selection final : public Reduction {
public:
  Selection(const Operands &operands, Number number, Collective &call)
      : Reduction(operands), number(number),
        winners(call.array<int>(sweep() == Sweep::Taping ? pattern.results : 0)) {}

  void prepare() override {
    buffer = Buffer::take(((pattern.inputs + pattern.results) * width() + 1) * sizeof(Candidate));
    Candidate *next = buffer.as<Candidate>();
    for (size_t i = 0; i < pattern.inputs; ++i)
      for (size_t lane = 0; lane < width(); ++lane)
        *next++ = candidateAt(input + i * number.extent(), lane);
  }

  void begin(MPI_Request *request) override {
    if (comparesCandidates())
      pattern.forward(buffer.data, best(), Monoid::of<Candidate, keepBetter>(), width(), request);
  }

  void end() override {
    for (size_t i = 0; i < winners.size(); ++i)
      winners[i] = comparesCandidates() ? best()[i * width()].rank : bid(i);
    if (carriesTangents()) {
      clearDerivatives(results);
      const Candidate *next = best();
      for (size_t i = 0; i < pattern.results; ++i)
        for (const Lane &lane : mirror().lanes)
          number.setTangent(lane, result + i * number.extent(), next++->tangent);
    }
    buffer.release();
  }

  void beginAdjoint(MPI_Request *request) override {
    buffer = Buffer::take(pattern.results * lanes() * sizeof(Prize));
    Prize *next = buffer.as<Prize>();
    for (size_t i = 0; i < pattern.results; ++i)
      for (const Lane &lane : mirror().lanes)
        *next++ = {number.derivative(lane, result + i * number.extent()).real(), winners[i]};
    prizes = pattern.backward(buffer.data,
                              isShared() ? Monoid::of<Prize, keepLowestBid>()
                                         : Monoid::of<Prize, keepLowestWinner>(),
                              lanes(), request);
  }

  void endAdjoint() override {
    clearDerivatives(results);
    const Prize *next = prizes.as<Prize>();
    for (size_t i = 0; i < pattern.inputs; ++i)
      for (const Lane &lane : mirror().lanes)
        if (Prize prize = *next++; prize.rank == me())
          number.addAdjoint(lane, input + i * number.extent(), prize.adjoint);
    buffer.release();
    prizes.release();
  }

private:
  /// Each rank sees the results of its own inputs, so taping needs no message to find the winners.
  bool isShared() const {
    return pattern.kind == ReductionPattern::Allreduce && !pattern.shadow->inter;
  }
  bool comparesCandidates() const { return carriesTangents() || !isShared(); }
  static size_t width() { return carriesTangents() ? lanes() : 1; }
  int me() const { return pattern.shadow->rank + 1; }
  Candidate *best() const { return buffer.as<Candidate>() + pattern.inputs * width() + 1; }

  Candidate candidateAt(const char *element, size_t lane) const {
    auto [real, index] = number.key(element);
    return {static_cast<double>(selectionSign(op) * real),
            carriesTangents() ? number.derivative(mirror().lanes[lane], element).real() : 0,
            static_cast<int>(index), me()};
  }

  int bid(size_t i) const {
    Candidate mine = buffer.as<Candidate>()[i], won = candidateAt(result + i * number.extent(), 0);
    return mine.key == won.key && mine.index == won.index ? me() : 0;
  }

  Number number;
  std::span<int> winners;
  Buffer buffer, prizes;
};

/// The scratch memory has a row for each rank's inputs. The values arrive packed, in a buffer that
/// ends with a copy of this rank's, since the program's call may overwrite those.
class Fold final : public Reduction {
public:
  Fold(const Operands &operands, Collective &call) : Reduction(operands), call(&call) {}

  void prepare() override {
    Shadow &shadow = *pattern.shadow;
    bool toRoot = pattern.kind == ReductionPattern::Reduce;
    layOutRows(!toRoot || Role(shadow, pattern.root).isRoot ? shadow.peers : 0);
    packed = Buffer::take((rows.size() + 1) * rowBytes);
    inputs.pack(packedRow(rows.size()));
    gathering = &call->make<Movement>(shadow, toRoot ? Movement::Gather : Movement::Allgather,
                                      Movement::Equal, Blocks(&inputs, 1), rows, pattern.root);
  }

  void begin(MPI_Request *requests) override {
    auto gather = [&](auto blocking, auto immediate, auto... root) {
      launch(requests, blocking, immediate, packedRow(rows.size()), narrow(rowBytes), MPI_BYTE,
             packed.data, narrow(rowBytes), MPI_BYTE, root..., pattern.shadow->comm);
    };
    if (pattern.kind == ReductionPattern::Reduce)
      gather(MPI_Gather, MPI_Igather, pattern.root);
    else
      gather(MPI_Allgather, MPI_Iallgather);
    gathering->begin(requests ? requests + 1 : nullptr);
  }

  void end() override {
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i].unpack(packedRow(i));
    packed.release();
    gathering->end();
    if (pattern.results) {
      size_t last = pattern.operands() - 1;
      for (size_t i = last; i-- > 0;)
        combine(ownPart(i), ownPart(last), narrow(pattern.results), type, op);
      noteMoved(results, session().region(ownPart(last), pattern.results, type));
    }
    scratch.release();
  }

  void beginAdjoint(MPI_Request *request) override { gathering->beginAdjoint(request); }
  void endAdjoint() override { gathering->endAdjoint(); }

private:
  /// Elements may interleave or run backwards, so a row may be longer than its elements' extents.
  void layOutRows(size_t count) {
    constexpr intptr_t Alignment = alignof(std::max_align_t);
    const Layout &element = session().layout(type);
    MPI_Aint lowest, reach = ask<MPI_Aint>(MPI_Type_get_true_extent, type, &lowest);
    intptr_t toLast =
        pattern.length ? static_cast<intptr_t>(pattern.length - 1) * element.extent : 0;
    lowest += std::min<intptr_t>(toLast, 0);
    size_t pitch = (reach + std::abs(toLast) + Alignment - 1) & -Alignment;
    scratch = Scratch::take(count * pitch + Alignment);
    rowBytes = pattern.length * element.size;
    rows = call->array<Region>(count);
    for (size_t i = 0; i < count; ++i)
      rows[i] =
          session().region(scratch.data + i * pitch - (lowest & -Alignment), pattern.length, type);
  }

  char *packedRow(size_t i) const { return packed.data + i * rowBytes; }

  /// The elements of a row that go into this rank's results.
  char *ownPart(size_t i) const {
    return reinterpret_cast<char *>(rows[i].base + pattern.firstResult() * rows[i].layout->extent);
  }

  Collective *call;
  Scratch scratch;
  Blocks rows;
  Buffer packed;
  size_t rowBytes = 0;
  Movement *gathering = nullptr;
};

Protocol &chooseProtocol(Collective &call, const ReductionPattern &pattern, const void *input,
                         void *result, MPI_Datatype type, MPI_Op op) {
  bool inPlace = input == MPI_IN_PLACE;
  if (inPlace)
    input = result;
  call.synchronises =
      pattern.kind == ReductionPattern::Allreduce && pattern.length && !pattern.shadow->inter;
  Operands operands = {pattern,
                       static_cast<const char *>(input),
                       static_cast<char *>(result),
                       type,
                       op,
                       session().region(input, pattern.inputs, type),
                       session().region(result, pattern.results, type),
                       inPlace};
  hold(op);
  if (!isPredefined(op))
    return call.make<Fold>(operands, call);
  std::optional<Number> number = Number::of(type);
  if (!number)
    return call.make<OfIntegers>(operands);
  // Turning the ranks round is itself a collective, which blocks.
  bool transposable = call.blocking || !pattern.isScan();
  if (transposable && op == MPI_SUM && number->realSize == sizeof(float))
    return call.make<Sum<float>>(operands, *number);
  if (transposable && op == MPI_SUM)
    return call.make<Sum<double>>(operands, *number);
  if (transposable && selectionSign(op) && number->realSize <= sizeof(double) &&
      number->second != Number::RealIndex)
    return call.make<Selection>(operands, *number, call);
  return call.make<Fold>(operands, call);
}

} // namespace

#define EBB_REDUCTION(Blocking, Immediate, Count, pattern, ...)                                    \
  int __ebb_MPI_##Immediate(const void *input, void *result, Count count, MPI_Datatype type,       \
                            MPI_Op op, __VA_OPT__(int __VA_ARGS__, ) MPI_Comm comm,                \
                            MPI_Request *request) {                                                \
    CollectiveCall call(comm, request);                                                            \
    return call.run(chooseProtocol(*call, ReductionPattern::pattern, input, result, type, op),     \
                    MPI_##Blocking, MPI_##Immediate, input, result, count, type,                   \
                    op __VA_OPT__(, __VA_ARGS__));                                                 \
  }

EBB_REDUCTION(Reduce, Ireduce, int, rooted(*call, count, root), root)
EBB_REDUCTION(Allreduce, Iallreduce, int, sameForAll(*call, ReductionPattern::Allreduce, count))
EBB_REDUCTION(Scan, Iscan, int, sameForAll(*call, ReductionPattern::Scan, count))
EBB_REDUCTION(Exscan, Iexscan, int, sameForAll(*call, ReductionPattern::Exscan, count))
EBB_REDUCTION(Reduce_scatter, Ireduce_scatter, const int *, scattered(*call, count, 0))
EBB_REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, int, scattered(*call, nullptr, count))

int __ebb_MPI_Reduce_local(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op) {
  Guard guard;
  combine(in, inOut, count, type, op);
  return MPI_SUCCESS;
}
