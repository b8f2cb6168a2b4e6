#include "mpi/runtime/movement.h"

#include "mpi/runtime/image.h"
#include "runtime/support/error.h"

namespace ebb::runtime::mpi {

void Movement::Stage::open(Blocks regions, size_t copies) {
  blocks = regions;
  size = blocks.size() * copies;
  auto wordsOf = [&](size_t i) {
    size_t bytes = blocks[i % blocks.size()].bytes;
    return bytes ? Image::capacity(bytes) : 0;
  };
  size_t total = 0;
  for (size_t i = 0; i < size; ++i)
    total += wordsOf(i);
  buffer = Buffer::take((size + narrow(total)) * sizeof(Image::Word));
  for (size_t i = 0, at = 0; i < size; at += counts()[i++]) {
    counts()[i] = narrow(wordsOf(i));
    offsets()[i] = narrow(at);
  }
}

void Movement::Stage::fill() const {
  for (size_t i = 0; i < size; ++i)
    if (counts()[i])
      Image(words() + offsets()[i]).fill(blocks[i % blocks.size()]);
}

void Movement::Stage::applyAndClose() {
  for (size_t i = 0; i < size; ++i) {
    const Region &block = blocks[i % blocks.size()];
    if (!block.bytes || !block.layout)
      continue;
    Image image(words() + offsets()[i]);
    if (image.bytes() != block.bytes)
      fail("the ranks of a collective disagree on the size of a block, which has %zu bytes here. "
           "Receive exactly what is sent, as MPI requires.",
           block.bytes);
    image.apply(block);
  }
  close();
}

void Movement::announce() const {
  for (const Region &block : out)
    block.willRead();
  // Only Alltoall writes a block that it has in place. A scatter's may be in constant memory.
  auto isOutgoing = [&](const Region &block) {
    return !std::less()(&block, out.data()) && std::less()(&block, out.data() + out.size());
  };
  for (const Region &block : in)
    if (pattern == Alltoall || !isOutgoing(block))
      block.willWrite();
}

void Movement::exchange(Pattern way, MPI_Comm comm, MPI_Request *request) {
  MPI_Datatype word = Image::wordType();
  const Stage &from = leaving, &to = arriving;
  auto equal = [&](auto blocking, auto immediate, auto... root) {
    launch(request, blocking, immediate, from.words(), from.count(), word, to.words(), to.count(),
           word, root..., comm);
  };
  auto intoVarying = [&](auto blocking, auto immediate, auto... root) {
    launch(request, blocking, immediate, from.words(), from.count(), word, to.words(), to.counts(),
           to.offsets(), word, root..., comm);
  };
  auto varying = [&](auto blocking, auto immediate) {
    launch(request, blocking, immediate, from.words(), from.counts(), from.offsets(), word,
           to.words(), to.counts(), to.offsets(), word, comm);
  };
  switch (way) {
  case Broadcast: {
    // Open MPI loses count of its collectives if the idle ranks of an inter-communicator skip one.
    const Stage &mine = out.empty() ? to : from;
    return launch(request, MPI_Bcast, MPI_Ibcast, mine.words(), std::max(mine.count(), 1), word,
                  root, comm);
  }
  case Gather:
    return sizes == Equal ? equal(MPI_Gather, MPI_Igather, root)
                          : intoVarying(MPI_Gatherv, MPI_Igatherv, root);
  case Scatter:
    return sizes == Equal
               ? equal(MPI_Scatter, MPI_Iscatter, root)
               : launch(request, MPI_Scatterv, MPI_Iscatterv, from.words(), from.counts(),
                        from.offsets(), word, to.words(), to.count(), word, root, comm);
  case Allgather:
    return sizes == Equal ? equal(MPI_Allgather, MPI_Iallgather)
                          : intoVarying(MPI_Allgatherv, MPI_Iallgatherv);
  case Alltoall:
    return sizes == Equal ? equal(MPI_Alltoall, MPI_Ialltoall)
                          : varying(MPI_Alltoallv, MPI_Ialltoallv);
  case Neighbours:
    // Each form has its own way to pair several edges between two ranks, so it must be the
    // program's. Open MPI wants the same count on both sides, even if one of them has no edges.
    if (sizes == Varying)
      return varying(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv);
    return launch(request, MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, from.words(),
                  (from.empty() ? to : from).count(), word, to.words(),
                  (to.empty() ? from : to).count(), word, comm);
  }
}

void Movement::begin(MPI_Request *request) {
  if (!carriesTangents())
    return;
  leaving.open(out);
  leaving.fill();
  arriving.open(in);
  exchange(pattern, shadow.comm, request);
}

void Movement::end() {
  if (carriesTangents())
    endAdjoint();
}

/// Ranks may see one message as different types, so what is summed is whole images. One word
/// stands for none.
void Movement::sumAtRoot(MPI_Request *request) {
  auto merge = [](void *from, void *to, int *count, MPI_Datatype *type) {
    if (*count && ask<MPI_Count>(MPI_Type_size_x, *type) > MPI_Count{sizeof(Image::Word)})
      Image(to).merge(Image(from));
  };
  static const auto sum = ask<MPI_Op>(MPI_Op_create, merge, /*commutes*/ 1);
  // The root gives zeros, since MPICH 4.0 crashes in a long reduction in place at a root but 0.
  bool isRoot = !out.empty();
  leaving.open(isRoot ? out : in);
  int words = leaving.count();
  if (words)
    Image(leaving.words()).fillAllPlanes(isRoot ? Region{.bytes = out[0].bytes} : in[0]);
  auto whole = ask<MPI_Datatype>(MPI_Type_contiguous, std::max(words, 1), Image::wordType());
  check(MPI_Type_commit(&whole));
  launch(request, MPI_Reduce, MPI_Ireduce, leaving.words(), arriving.words(), 1, whole, sum, root,
         shadow.comm);
  check(MPI_Type_free(&whole));
}

void Movement::beginAdjoint(MPI_Request *request) {
  arriving.open(out, pattern == Allgather ? shadow.peers : 1);
  if (pattern == Broadcast)
    return sumAtRoot(request);
  leaving.open(in);
  leaving.fill();
  if (pattern == Neighbours)
    return exchange(Neighbours, shadow.transposed(), request);
  exchange(pattern == Gather    ? Scatter
           : pattern == Scatter ? Gather
                                : Alltoall,
           shadow.comm, request);
}

void Movement::endAdjoint() {
  leaving.close();
  arriving.applyAndClose();
}

} // namespace ebb::runtime::mpi
