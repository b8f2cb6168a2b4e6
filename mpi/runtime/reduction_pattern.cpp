#include "mpi/runtime/reduction_pattern.h"

#include "mpi/runtime/movement.h"

#include <cstring>
#include <numeric>

namespace ebb::runtime::mpi {

ReductionPattern ReductionPattern::rooted(Collective &call, size_t count, int root) {
  Role role(call.shadow(), root);
  return {Reduce, &call.shadow(), role.isMember ? count : 0, role.isRoot ? count : 0, count, root};
}

ReductionPattern ReductionPattern::sameForAll(Collective &call, Kind kind, size_t count) {
  bool getsNothing = kind == Exscan && call.shadow().rank == 0;
  return {kind, &call.shadow(), count, getsNothing ? 0 : count, count};
}

ReductionPattern ReductionPattern::scattered(Collective &call, const int *counts, int count) {
  Shadow &shadow = call.shadow();
  int *parts = call.array<int>(size_t{3} * shadow.size).data();
  size_t length = 0;
  for (int i = 0; i < shadow.size; length += parts[i++])
    parts[i] = counts ? consult(counts + i) : count;
  return {Scatter, &shadow, length, static_cast<size_t>(parts[shadow.rank]), length, 0, parts};
}

size_t ReductionPattern::firstResult() const {
  return kind == Scatter ? std::accumulate(parts, parts + shadow->rank, size_t{0}) : 0;
}

const int *ReductionPattern::layOut(size_t width) const {
  int *counts = parts + shadow->size, *offsets = counts + shadow->size;
  size_t at = 0;
  for (int i = 0; i < shadow->size; at += counts[i++]) {
    counts[i] = narrow(parts[i] * width);
    offsets[i] = narrow(at);
  }
  return counts;
}

void ReductionPattern::forward(const void *from, void *to, Monoid monoid, size_t width,
                               MPI_Request *request) const {
  auto reduce = [&](auto blocking, auto immediate, auto count, auto... root) {
    launch(request, blocking, immediate, from, to, count, monoid.type, monoid.op, root...,
           shadow->comm);
  };
  switch (kind) {
  case Reduce:
    return reduce(MPI_Reduce, MPI_Ireduce, narrow(length * width), root);
  case Allreduce:
    return reduce(MPI_Allreduce, MPI_Iallreduce, narrow(length * width));
  case Scatter:
    return reduce(MPI_Reduce_scatter, MPI_Ireduce_scatter, layOut(width));
  case Scan:
    return reduce(MPI_Scan, MPI_Iscan, narrow(length * width));
  case Exscan:
    return reduce(MPI_Exscan, MPI_Iexscan, narrow(length * width));
  }
}

Buffer ReductionPattern::backward(const void *adjoints, Monoid monoid, size_t width,
                                  MPI_Request *request) const {
  auto [type, op, itemSize] = monoid;
  size_t size = width * itemSize, bytes = length * size;
  int count = narrow(length * width);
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
    const int *counts = layOut(width);
    launch(request, MPI_Allgatherv, MPI_Iallgatherv, adjoints, counts[shadow->rank], type,
           buffer.data, counts, counts + shadow->size, type, shadow->comm);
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

} // namespace ebb::runtime::mpi
