// The entry points of the collectives that move data: each finds the blocks that leave and arrive.
// Arguments that MPI ignores on a rank are not looked at.
#include "mpi/runtime/interface.h"
#include "mpi/runtime/movement.h"

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

template <class Block> Blocks blocksOf(Collective &call, size_t peers, Block block) {
  Blocks blocks = call.array<Region>(peers);
  for (size_t i = 0; i < peers; ++i)
    blocks[i] = block(i);
  return blocks;
}

/// `peers` blocks of `count` elements each, one after the other.
Blocks equalBlocks(Collective &call, size_t peers, const void *buffer, size_t count,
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

Blocks oneBlock(Collective &call, bool present, const void *buffer, int count, MPI_Datatype type) {
  return equalBlocks(call, present, buffer, count, type);
}

/// The blocks of a `v` form, whose offsets count elements.
Blocks varyingBlocks(Collective &call, size_t peers, const void *buffer, const int *counts,
                     const int *offsets, MPI_Datatype type) {
  consult(counts, peers);
  consult(offsets, peers);
  return blocksOf(call, peers, [&](size_t i) {
    Region block = session().region(buffer, counts[i], type);
    block.base += counts[i] ? offsets[i] * block.layout->extent : 0;
    return block;
  });
}

/// The blocks of a `w` form, whose offsets count bytes. The types are replaced by a lasting copy,
/// which a recording remembers, since those that come from Fortran do not last.
template <class Offset>
Blocks typedBlocks(Collective &call, size_t peers, const void *buffer, const int *counts,
                   const Offset *offsets, const MPI_Datatype *&types) {
  MPI_Datatype *copy = call.array<MPI_Datatype>(peers + 1).data();
  types = std::copy_n(types, peers, copy) - peers;
  if (request().recorded)
    logOrReplay(copy, peers * sizeof *copy);
  consult(counts, peers);
  consult(offsets, peers);
  return blocksOf(call, peers, [&](size_t i) {
    Region block = session().region(buffer, counts[i], types[i]);
    block.base += offsets[i];
    return block;
  });
}

/// The block that a rank has for itself among `all`, if it works in place, or else in its buffer.
Blocks ownBlock(Collective &call, bool present, Blocks all, const void *buffer, int count,
                MPI_Datatype type) {
  if (present && buffer == MPI_IN_PLACE)
    return all.subspan(call.shadow().rank, 1);
  return oneBlock(call, present, buffer, count, type);
}

size_t peersOfRoot(Collective &call, Role role) { return role.isRoot ? call.shadow().peers : 0; }

Movement &move(Collective &call, Movement::Pattern pattern, Movement::Sizes sizes, Blocks out,
               Blocks in, int root = 0) {
  call.synchronises = (pattern == Movement::Allgather || pattern == Movement::Alltoall) &&
                      sizes == Movement::Equal && in[0].bytes && !call.shadow().inter;
  return call.make<Movement>(call.shadow(), pattern, sizes, out, in, root);
}

Movement &moveToNeighbours(Collective &call, Movement::Sizes sizes, Blocks out, Blocks in) {
  auto dropWalls = [](Blocks blocks, const std::vector<int> &ranks) {
    for (size_t i = 0; i < ranks.size(); ++i)
      if (ranks[i] == MPI_PROC_NULL)
        blocks[i].layout = nullptr;
  };
  dropWalls(out, call.shadow().destinations);
  dropWalls(in, call.shadow().sources);
  return move(call, Movement::Neighbours, sizes, out, in);
}

/// Such blocks need not be as large as those that arrive, and it is no matter which edge each
/// takes. So their derivatives travel as Varying.
Blocks sameForAllNeighbours(Collective &call, const void *buffer, int count, MPI_Datatype type) {
  return blocksOf(call, call.shadow().destinations.size(),
                  [&](size_t) { return session().region(buffer, count, type); });
}

class NoData final : public Protocol {
  void announce() const override {}
};

} // namespace

// The ways in which a collective names the data on either side.
#define EBB_EQUAL(x) int x##Count, MPI_Datatype x##Type
#define EBB_VARYING(x) const int x##Counts[], const int x##Offsets[], MPI_Datatype x##Type
#define EBB_TYPED(x, Offset)                                                                       \
  const int x##Counts[], const Offset x##Offsets[], const MPI_Datatype x##Types[]
#define EBB_EQUALS(x) x, x##Count, x##Type
#define EBB_VARYINGS(x) x, x##Counts, x##Offsets, x##Type
#define EBB_TYPEDS(x) x, x##Counts, x##Offsets, x##Types

int __ebb_MPI_Barrier(MPI_Comm comm) { return __ebb_MPI_Ibarrier(comm, nullptr); }

/// It has no adjoint: each rank's memory is only ever touched by that rank.
int __ebb_MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
  CollectiveCall call(comm, request);
  call->synchronises = !call->shadow().inter;
  return call.run(call->make<NoData>(), MPI_Barrier, MPI_Ibarrier);
}

EBB_COLLECTIVE(Bcast, Ibcast, (void *data, EBB_EQUAL(data), int root), (EBB_EQUALS(data), root)) {
  CollectiveCall call(comm, request);
  Role role(call->shadow(), root);
  Blocks from = oneBlock(*call, role.isRoot, EBB_EQUALS(data));
  Blocks to = oneBlock(*call, role.isMember && !role.isRoot, EBB_EQUALS(data));
  return call.run(move(*call, Movement::Broadcast, Movement::Equal, from, to, root), MPI_Bcast,
                  MPI_Ibcast, EBB_EQUALS(data), root);
}

EBB_COLLECTIVE(Gather, Igather,
               (const void *out, EBB_EQUAL(out), void *in, EBB_EQUAL(in), int root),
               (EBB_EQUALS(out), EBB_EQUALS(in), root)) {
  CollectiveCall call(comm, request);
  Role role(call->shadow(), root);
  Blocks to = equalBlocks(*call, peersOfRoot(*call, role), EBB_EQUALS(in));
  Blocks from = ownBlock(*call, role.isMember, to, EBB_EQUALS(out));
  return call.run(move(*call, Movement::Gather, Movement::Equal, from, to, root), MPI_Gather,
                  MPI_Igather, EBB_EQUALS(out), EBB_EQUALS(in), root);
}

EBB_COLLECTIVE(Gatherv, Igatherv,
               (const void *out, EBB_EQUAL(out), void *in, EBB_VARYING(in), int root),
               (EBB_EQUALS(out), EBB_VARYINGS(in), root)) {
  CollectiveCall call(comm, request);
  Role role(call->shadow(), root);
  Blocks to = varyingBlocks(*call, peersOfRoot(*call, role), EBB_VARYINGS(in));
  Blocks from = ownBlock(*call, role.isMember, to, EBB_EQUALS(out));
  return call.run(move(*call, Movement::Gather, Movement::Varying, from, to, root), MPI_Gatherv,
                  MPI_Igatherv, EBB_EQUALS(out), EBB_VARYINGS(in), root);
}

EBB_COLLECTIVE(Scatter, Iscatter,
               (const void *out, EBB_EQUAL(out), void *in, EBB_EQUAL(in), int root),
               (EBB_EQUALS(out), EBB_EQUALS(in), root)) {
  CollectiveCall call(comm, request);
  Role role(call->shadow(), root);
  Blocks from = equalBlocks(*call, peersOfRoot(*call, role), EBB_EQUALS(out));
  Blocks to = ownBlock(*call, role.isMember, from, EBB_EQUALS(in));
  return call.run(move(*call, Movement::Scatter, Movement::Equal, from, to, root), MPI_Scatter,
                  MPI_Iscatter, EBB_EQUALS(out), EBB_EQUALS(in), root);
}

EBB_COLLECTIVE(Scatterv, Iscatterv,
               (const void *out, EBB_VARYING(out), void *in, EBB_EQUAL(in), int root),
               (EBB_VARYINGS(out), EBB_EQUALS(in), root)) {
  CollectiveCall call(comm, request);
  Role role(call->shadow(), root);
  Blocks from = varyingBlocks(*call, peersOfRoot(*call, role), EBB_VARYINGS(out));
  Blocks to = ownBlock(*call, role.isMember, from, EBB_EQUALS(in));
  return call.run(move(*call, Movement::Scatter, Movement::Varying, from, to, root), MPI_Scatterv,
                  MPI_Iscatterv, EBB_VARYINGS(out), EBB_EQUALS(in), root);
}

EBB_COLLECTIVE(Allgather, Iallgather, (const void *out, EBB_EQUAL(out), void *in, EBB_EQUAL(in)),
               (EBB_EQUALS(out), EBB_EQUALS(in))) {
  CollectiveCall call(comm, request);
  Blocks to = equalBlocks(*call, call->shadow().peers, EBB_EQUALS(in));
  Blocks from = ownBlock(*call, true, to, EBB_EQUALS(out));
  return call.run(move(*call, Movement::Allgather, Movement::Equal, from, to), MPI_Allgather,
                  MPI_Iallgather, EBB_EQUALS(out), EBB_EQUALS(in));
}

EBB_COLLECTIVE(Allgatherv, Iallgatherv,
               (const void *out, EBB_EQUAL(out), void *in, EBB_VARYING(in)),
               (EBB_EQUALS(out), EBB_VARYINGS(in))) {
  CollectiveCall call(comm, request);
  Blocks to = varyingBlocks(*call, call->shadow().peers, EBB_VARYINGS(in));
  Blocks from = ownBlock(*call, true, to, EBB_EQUALS(out));
  return call.run(move(*call, Movement::Allgather, Movement::Varying, from, to), MPI_Allgatherv,
                  MPI_Iallgatherv, EBB_EQUALS(out), EBB_VARYINGS(in));
}

EBB_COLLECTIVE(Alltoall, Ialltoall, (const void *out, EBB_EQUAL(out), void *in, EBB_EQUAL(in)),
               (EBB_EQUALS(out), EBB_EQUALS(in))) {
  CollectiveCall call(comm, request);
  Blocks to = equalBlocks(*call, call->shadow().peers, EBB_EQUALS(in));
  Blocks from = out == MPI_IN_PLACE ? to : equalBlocks(*call, to.size(), EBB_EQUALS(out));
  return call.run(move(*call, Movement::Alltoall, Movement::Equal, from, to), MPI_Alltoall,
                  MPI_Ialltoall, EBB_EQUALS(out), EBB_EQUALS(in));
}

EBB_COLLECTIVE(Alltoallv, Ialltoallv,
               (const void *out, EBB_VARYING(out), void *in, EBB_VARYING(in)),
               (EBB_VARYINGS(out), EBB_VARYINGS(in))) {
  CollectiveCall call(comm, request);
  Blocks to = varyingBlocks(*call, call->shadow().peers, EBB_VARYINGS(in));
  Blocks from = out == MPI_IN_PLACE ? to : varyingBlocks(*call, to.size(), EBB_VARYINGS(out));
  return call.run(move(*call, Movement::Alltoall, Movement::Varying, from, to), MPI_Alltoallv,
                  MPI_Ialltoallv, EBB_VARYINGS(out), EBB_VARYINGS(in));
}

EBB_COLLECTIVE(Alltoallw, Ialltoallw,
               (const void *out, EBB_TYPED(out, int), void *in, EBB_TYPED(in, int)),
               (EBB_TYPEDS(out), EBB_TYPEDS(in))) {
  CollectiveCall call(comm, request);
  Blocks to = typedBlocks(*call, call->shadow().peers, EBB_TYPEDS(in));
  Blocks from = out == MPI_IN_PLACE ? to : typedBlocks(*call, to.size(), EBB_TYPEDS(out));
  return call.run(move(*call, Movement::Alltoall, Movement::Varying, from, to), MPI_Alltoallw,
                  MPI_Ialltoallw, EBB_TYPEDS(out), EBB_TYPEDS(in));
}

EBB_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather,
               (const void *out, EBB_EQUAL(out), void *in, EBB_EQUAL(in)),
               (EBB_EQUALS(out), EBB_EQUALS(in))) {
  CollectiveCall call(comm, request);
  Blocks from = sameForAllNeighbours(*call, EBB_EQUALS(out));
  Blocks to = equalBlocks(*call, call->shadow().sources.size(), EBB_EQUALS(in));
  return call.run(moveToNeighbours(*call, Movement::Varying, from, to), MPI_Neighbor_allgather,
                  MPI_Ineighbor_allgather, EBB_EQUALS(out), EBB_EQUALS(in));
}

EBB_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv,
               (const void *out, EBB_EQUAL(out), void *in, EBB_VARYING(in)),
               (EBB_EQUALS(out), EBB_VARYINGS(in))) {
  CollectiveCall call(comm, request);
  Blocks from = sameForAllNeighbours(*call, EBB_EQUALS(out));
  Blocks to = varyingBlocks(*call, call->shadow().sources.size(), EBB_VARYINGS(in));
  return call.run(moveToNeighbours(*call, Movement::Varying, from, to), MPI_Neighbor_allgatherv,
                  MPI_Ineighbor_allgatherv, EBB_EQUALS(out), EBB_VARYINGS(in));
}

EBB_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall,
               (const void *out, EBB_EQUAL(out), void *in, EBB_EQUAL(in)),
               (EBB_EQUALS(out), EBB_EQUALS(in))) {
  CollectiveCall call(comm, request);
  Blocks from = equalBlocks(*call, call->shadow().destinations.size(), EBB_EQUALS(out));
  Blocks to = equalBlocks(*call, call->shadow().sources.size(), EBB_EQUALS(in));
  return call.run(moveToNeighbours(*call, Movement::Equal, from, to), MPI_Neighbor_alltoall,
                  MPI_Ineighbor_alltoall, EBB_EQUALS(out), EBB_EQUALS(in));
}

EBB_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv,
               (const void *out, EBB_VARYING(out), void *in, EBB_VARYING(in)),
               (EBB_VARYINGS(out), EBB_VARYINGS(in))) {
  CollectiveCall call(comm, request);
  Blocks from = varyingBlocks(*call, call->shadow().destinations.size(), EBB_VARYINGS(out));
  Blocks to = varyingBlocks(*call, call->shadow().sources.size(), EBB_VARYINGS(in));
  return call.run(moveToNeighbours(*call, Movement::Varying, from, to), MPI_Neighbor_alltoallv,
                  MPI_Ineighbor_alltoallv, EBB_VARYINGS(out), EBB_VARYINGS(in));
}

EBB_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw,
               (const void *out, EBB_TYPED(out, MPI_Aint), void *in, EBB_TYPED(in, MPI_Aint)),
               (EBB_TYPEDS(out), EBB_TYPEDS(in))) {
  CollectiveCall call(comm, request);
  Blocks from = typedBlocks(*call, call->shadow().destinations.size(), EBB_TYPEDS(out));
  Blocks to = typedBlocks(*call, call->shadow().sources.size(), EBB_TYPEDS(in));
  return call.run(moveToNeighbours(*call, Movement::Varying, from, to), MPI_Neighbor_alltoallw,
                  MPI_Ineighbor_alltoallw, EBB_TYPEDS(out), EBB_TYPEDS(in));
}
