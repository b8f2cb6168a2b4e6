// The entry points of the collectives that move data: each finds the blocks that leave and arrive.
// Arguments that MPI ignores on a rank are not looked at.
#include "mpi/runtime/interface.h"
#include "mpi/runtime/movement.h"
#include "runtime/support/error.h"

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

template <class Block> Blocks listBlocks(Collective &call, size_t peers, Block block) {
  Blocks blocks = call.array<Region>(peers);
  for (size_t i = 0; i < peers; ++i)
    blocks[i] = block(i);
  return blocks;
}

/// `peers` blocks of `count` elements each, one after the other.
Blocks findBlocks(Collective &call, size_t peers, const void *buffer, size_t count,
                  MPI_Datatype type) {
  Blocks blocks = call.array<Region>(peers);
  if (!peers)
    return blocks;
  Region block = session().region(buffer, count, type);
  for (Region &next : blocks) {
    next = block;
    block.base += count ? static_cast<intptr_t>(count) * block.layout->extent : 0;
  }
  return blocks;
}

/// The blocks of a `v` form, whose offsets count elements.
Blocks findBlocks(Collective &call, size_t peers, const void *buffer, const int *counts,
                  const int *offsets, MPI_Datatype type) {
  consult(counts, peers);
  consult(offsets, peers);
  return listBlocks(call, peers, [&](size_t i) {
    Region block = session().region(buffer, counts[i], type);
    block.base += counts[i] ? offsets[i] * block.layout->extent : 0;
    return block;
  });
}

/// The blocks of a `w` form, whose offsets count bytes. The types are replaced by a lasting copy,
/// which a recording remembers, since those that come from Fortran do not last.
template <class Offset>
Blocks findBlocks(Collective &call, size_t peers, const void *buffer, const int *counts,
                  const Offset *offsets, const MPI_Datatype *&types) {
  MPI_Datatype *copy = call.array<MPI_Datatype>(peers + 1).data();
  types = std::copy_n(types, peers, copy) - peers;
  if (request().recorded)
    logOrReplay(copy, peers * sizeof *copy);
  consult(counts, peers);
  consult(offsets, peers);
  return listBlocks(call, peers, [&](size_t i) {
    Region block = session().region(buffer, counts[i], types[i]);
    block.base += offsets[i];
    return block;
  });
}

// A *side* is a tuple of references to the arguments that describe one buffer, in any of these
// ways.

Blocks blocksOf(Collective &call, size_t peers, auto side) {
  return std::apply([&](auto &...each) { return findBlocks(call, peers, each...); }, side);
}

bool isInPlace(auto side) { return std::get<0>(side) == MPI_IN_PLACE; }

template <class Side> Movement::Sizes sizesOf(Side) {
  return std::tuple_size_v<Side> == 3 ? Movement::Equal : Movement::Varying;
}

/// The block that a rank has for itself among `all`, if it works in place, or else in its buffer.
Blocks ownBlock(Collective &call, bool present, Blocks all, auto side) {
  return present && isInPlace(side) ? all.subspan(call.shadow().rank, 1)
                                    : blocksOf(call, present, side);
}

Movement &move(Collective &call, Movement::Pattern pattern, Movement::Sizes sizes, Blocks out,
               Blocks in, int root = 0) {
  call.synchronises = (pattern == Movement::Allgather || pattern == Movement::Alltoall) &&
                      sizes == Movement::Equal && in[0].bytes && !call.shadow().inter;
  return call.make<Movement>(call.shadow(), pattern, sizes, out, in, root);
}

Movement &gather(Collective &call, auto out, auto in, int root) {
  Role role(call.shadow(), root);
  Blocks to = blocksOf(call, role.isRoot ? call.shadow().peers : 0, in);
  Blocks from = ownBlock(call, role.isMember, to, out);
  return move(call, Movement::Gather, sizesOf(in), from, to, root);
}

Movement &scatter(Collective &call, auto out, auto in, int root) {
  Role role(call.shadow(), root);
  Blocks from = blocksOf(call, role.isRoot ? call.shadow().peers : 0, out);
  Blocks to = ownBlock(call, role.isMember, from, in);
  return move(call, Movement::Scatter, sizesOf(out), from, to, root);
}

Movement &allgather(Collective &call, auto out, auto in) {
  Blocks to = blocksOf(call, call.shadow().peers, in);
  return move(call, Movement::Allgather, sizesOf(in), ownBlock(call, true, to, out), to);
}

Movement &alltoall(Collective &call, auto out, auto in) {
  Blocks to = blocksOf(call, call.shadow().peers, in);
  Blocks from = isInPlace(out) ? to : blocksOf(call, to.size(), out);
  return move(call, Movement::Alltoall, sizesOf(in), from, to);
}

Movement &toNeighbours(Collective &call, Movement::Sizes sizes, Blocks from, auto in) {
  Blocks to = blocksOf(call, call.shadow().sources.size(), in);
  auto dropWalls = [](Blocks blocks, const std::vector<int> &ranks) {
    for (size_t i = 0; i < ranks.size(); ++i)
      if (ranks[i] == MPI_PROC_NULL)
        blocks[i].layout = nullptr;
  };
  dropWalls(from, call.shadow().destinations);
  dropWalls(to, call.shadow().sources);
  return move(call, Movement::Neighbours, sizes, from, to);
}

/// The blocks that leave need not be as large as those that arrive, and it is no matter which edge
/// each takes. So their derivatives travel as Varying.
Movement &neighbourAllgather(Collective &call, auto out, auto in) {
  Blocks from = listBlocks(call, call.shadow().destinations.size(), [&](size_t) {
    return session().region(std::get<0>(out), std::get<1>(out), std::get<2>(out));
  });
  return toNeighbours(call, Movement::Varying, from, in);
}

Movement &neighbourAlltoall(Collective &call, auto out, auto in) {
  return toNeighbours(call, sizesOf(in), blocksOf(call, call.shadow().destinations.size(), out),
                      in);
}

Movement &neighbourAlltoallw(Collective &call, auto out, auto in) {
#if defined(MPICH) && MPICH_NUMVERSION / 100000 == 400
  // It takes the further counts from memory that it never set (MPICH's issue 6233).
  if (call.shadow().sources.size() > call.shadow().destinations.size())
    fail("MPICH 4.0 loses blocks in MPI_Neighbor_alltoallw on a rank that has more sources than "
         "destinations. Use MPI_Neighbor_alltoallv, or MPICH 4.1.");
#endif
  return neighbourAlltoall(call, out, in);
}

class NoData final : public Protocol {
  void announce() const override {}
};

} // namespace

/// It has no adjoint: each rank's memory is only ever touched by that rank.
int __ebb_MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
  CollectiveCall call(comm, request);
  call->synchronises = !call->shadow().inter;
  return call.run(call->make<NoData>(), MPI_Barrier, MPI_Ibarrier);
}

int __ebb_MPI_Ibcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm,
                     MPI_Request *request) {
  CollectiveCall call(comm, request);
  Role role(call->shadow(), root);
  Blocks from = findBlocks(*call, role.isRoot, data, count, type);
  Blocks to = findBlocks(*call, role.isMember && !role.isRoot, data, count, type);
  return call.run(move(*call, Movement::Broadcast, Movement::Equal, from, to, root), MPI_Bcast,
                  MPI_Ibcast, data, count, type, root);
}

// The parameters of a side, each passed through P(type, name).
#define EBB_EQUAL(P, x) P(int, x##Count), P(MPI_Datatype, x##Type)
#define EBB_VARYING(P, x)                                                                          \
  P(const int *, x##Counts), P(const int *, x##Offsets), P(MPI_Datatype, x##Type)
#define EBB_TYPED(P, x)                                                                            \
  P(const int *, x##Counts), P(const int *, x##Offsets), P(const MPI_Datatype *, x##Types)
#define EBB_TYPED_WIDE(P, x)                                                                       \
  P(const int *, x##Counts), P(const MPI_Aint *, x##Offsets), P(const MPI_Datatype *, x##Types)
#define EBB_DECLARED(Type, name) Type name
#define EBB_PASSED(Type, name) name

/// Defines a collective with two sides. A last argument names its root.
#define EBB_MOVES(Blocking, Immediate, how, Out, In, ...)                                          \
  int __ebb_MPI_##Immediate(const void *out, Out(EBB_DECLARED, out), void *in,                     \
                            In(EBB_DECLARED, in), __VA_OPT__(int __VA_ARGS__, ) MPI_Comm comm,     \
                            MPI_Request *request) {                                                \
    CollectiveCall call(comm, request);                                                            \
    Movement &way = how(*call, std::tie(out, Out(EBB_PASSED, out)),                                \
                        std::tie(in, In(EBB_PASSED, in)) __VA_OPT__(, __VA_ARGS__));               \
    return call.run(way, MPI_##Blocking, MPI_##Immediate, out, Out(EBB_PASSED, out), in,           \
                    In(EBB_PASSED, in) __VA_OPT__(, __VA_ARGS__));                                 \
  }

EBB_MOVES(Gather, Igather, gather, EBB_EQUAL, EBB_EQUAL, root)
EBB_MOVES(Gatherv, Igatherv, gather, EBB_EQUAL, EBB_VARYING, root)
EBB_MOVES(Scatter, Iscatter, scatter, EBB_EQUAL, EBB_EQUAL, root)
EBB_MOVES(Scatterv, Iscatterv, scatter, EBB_VARYING, EBB_EQUAL, root)
EBB_MOVES(Allgather, Iallgather, allgather, EBB_EQUAL, EBB_EQUAL)
EBB_MOVES(Allgatherv, Iallgatherv, allgather, EBB_EQUAL, EBB_VARYING)
EBB_MOVES(Alltoall, Ialltoall, alltoall, EBB_EQUAL, EBB_EQUAL)
EBB_MOVES(Alltoallv, Ialltoallv, alltoall, EBB_VARYING, EBB_VARYING)
EBB_MOVES(Alltoallw, Ialltoallw, alltoall, EBB_TYPED, EBB_TYPED)
EBB_MOVES(Neighbor_allgather, Ineighbor_allgather, neighbourAllgather, EBB_EQUAL, EBB_EQUAL)
EBB_MOVES(Neighbor_allgatherv, Ineighbor_allgatherv, neighbourAllgather, EBB_EQUAL, EBB_VARYING)
EBB_MOVES(Neighbor_alltoall, Ineighbor_alltoall, neighbourAlltoall, EBB_EQUAL, EBB_EQUAL)
EBB_MOVES(Neighbor_alltoallv, Ineighbor_alltoallv, neighbourAlltoall, EBB_VARYING, EBB_VARYING)
EBB_MOVES(Neighbor_alltoallw, Ineighbor_alltoallw, neighbourAlltoallw, EBB_TYPED_WIDE,
          EBB_TYPED_WIDE)
