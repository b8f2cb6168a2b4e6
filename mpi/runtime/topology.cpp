#include "mpi/runtime/topology.h"

#include "mpi/runtime/library.h"

namespace ebb::runtime::mpi {
namespace {

/// MPI refuses null arrays, even empty ones.
int *dataOf(std::vector<int> &array) {
  array.reserve(1);
  return array.data();
}

MPI_Comm copyGrid(MPI_Comm comm) {
  int axes = ask<int>(MPI_Cartdim_get, comm);
  std::vector<int> lengths(axes), periodic(axes), place(axes);
  check(MPI_Cart_get(comm, axes, dataOf(lengths), dataOf(periodic), dataOf(place)));
  return ask<MPI_Comm>(MPI_Cart_create, comm, axes, lengths.data(), periodic.data(), /*reorder*/ 0);
}

MPI_Comm copyGraph(MPI_Comm comm) {
  int nodes, edges = ask<int>(MPI_Graphdims_get, comm, &nodes);
  std::vector<int> ends(nodes), targets(edges);
  check(MPI_Graph_get(comm, nodes, edges, dataOf(ends), dataOf(targets)));
  return ask<MPI_Comm>(MPI_Graph_create, comm, nodes, ends.data(), targets.data(), /*reorder*/ 0);
}

MPI_Comm connect(MPI_Comm comm, std::vector<int> &from, std::vector<int> &to) {
  return ask<MPI_Comm>(MPI_Dist_graph_create_adjacent, comm, narrow(from.size()), dataOf(from),
                       MPI_UNWEIGHTED, narrow(to.size()), dataOf(to), MPI_UNWEIGHTED, MPI_INFO_NULL,
                       /*reorder*/ 0);
}

} // namespace

Neighbours::Neighbours(MPI_Comm comm) {
  int topology = ask<int>(MPI_Topo_test, comm);
  if (topology == MPI_CART) {
    sources.resize(size_t{2} * ask<int>(MPI_Cartdim_get, comm));
    for (size_t i = 0; i < sources.size(); i += 2)
      check(MPI_Cart_shift(comm, narrow(i / 2), 1, &sources[i], &sources[i + 1]));
    destinations = sources;
  } else if (topology == MPI_GRAPH) {
    int rank = ask<int>(MPI_Comm_rank, comm);
    sources.resize(ask<int>(MPI_Graph_neighbors_count, comm, rank));
    check(MPI_Graph_neighbors(comm, rank, narrow(sources.size()), dataOf(sources)));
    destinations = sources;
  } else if (topology == MPI_DIST_GRAPH) {
    int in, out, weighted;
    check(MPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted));
    sources.resize(in);
    destinations.resize(out);
    std::vector<int> weights(in + out + 1);
    check(MPI_Dist_graph_neighbors(comm, in, dataOf(sources), weights.data(), out,
                                   dataOf(destinations), weights.data() + in));
  }
}

MPI_Comm copyRanks(MPI_Comm comm) {
  auto group = ask<MPI_Group>(MPI_Comm_group, comm);
  auto copy = ask<MPI_Comm>(MPI_Comm_create, comm, group);
  MPI_Group_free(&group);
  return copy;
}

void Twins::free() const {
  for (MPI_Comm owned : {comm, turned})
    if (owned != MPI_COMM_NULL && !ask<int>(MPI_Finalized))
      MPI_Comm_free(&owned);
}

Twins Twins::of(MPI_Comm comm) {
  int topology = ask<int>(MPI_Topo_test, comm);
  if (topology == MPI_CART)
    return {copyGrid(comm)};
  if (topology == MPI_GRAPH)
    return {copyGraph(comm)};
  if (topology != MPI_DIST_GRAPH)
    return {copyRanks(comm)};
  auto [sources, destinations] = Neighbours(comm);
  return {connect(comm, sources, destinations), connect(comm, destinations, sources)};
}

} // namespace ebb::runtime::mpi
