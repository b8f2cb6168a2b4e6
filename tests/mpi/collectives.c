#include "ring.h"

/* Each turn of this loop is one of the four forms of a collective, with a root of its own. */
#define FOR_EACH_FORM                                                                              \
  for (int form = 0, immediate = 0, in_place = 0, root = 0; form < 4;                              \
       ++form, immediate = form % 2, in_place = form / 2, root = form % size)

static int counts[MOST_RANKS], offsets[MOST_RANKS], span;

/* Blocks in falling order, with gaps. The second is empty. */
static void lay_out(const double *x) {
  span = size * (length + 2);
  for (int p = 0; p < size; ++p) {
    counts[p] = p == 1 ? 0 : length + p % 2;
    offsets[p] = (size - 1 - p) * (length + 2);
  }
  fill(a, span, x);
  fill(b, span, x);
}

static double score_both(void) { return score(a, span) + score(b, span); }

RING_OBJECTIVE(rooted_collectives) {
  double sum = 0;
  FOR_EACH_FORM {
    void *own = in_place && rank == root ? MPI_IN_PLACE : a;
    lay_out(x);
    EITHER(Barrier, Ibarrier, WORLD);
    EITHER(Bcast, Ibcast, a, length, MPI_DOUBLE, root, WORLD);
    sum += score_both();
    lay_out(x);
    EITHER(Gather, Igather, own, length, MPI_DOUBLE, b, length, MPI_DOUBLE, root, WORLD);
    sum += score_both();
    EITHER(Scatterv, Iscatterv, b, counts, offsets, MPI_DOUBLE, own, counts[rank], MPI_DOUBLE, root,
           WORLD);
    sum += score_both();
    lay_out(x);
    EITHER(Gatherv, Igatherv, own, counts[rank], MPI_DOUBLE, b, counts, offsets, MPI_DOUBLE, root,
           WORLD);
    sum += score_both();
    EITHER(Scatter, Iscatter, b, length, MPI_DOUBLE, own, length, MPI_DOUBLE, root, WORLD);
    sum += score_both();
  }
  return sum;
}

RING_OBJECTIVE(unrooted_collectives) {
  double sum = 0;
  FOR_EACH_FORM {
    void *own = in_place ? MPI_IN_PLACE : a;
    lay_out(x);
    EITHER(Allgather, Iallgather, own, length, MPI_DOUBLE, b, length, MPI_DOUBLE, WORLD);
    sum += score_both();
    lay_out(x);
    EITHER(Allgatherv, Iallgatherv, own, counts[rank], MPI_DOUBLE, b, counts, offsets, MPI_DOUBLE,
           WORLD);
    sum += score_both();
    lay_out(x);
    EITHER(Alltoall, Ialltoall, own, length, MPI_DOUBLE, b, length, MPI_DOUBLE, WORLD);
    sum += score_both();

    int bytes[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    lay_out(x);
    /* Open MPI 4.1 itself mixes up the blocks of this form if some are empty. */
    int some_empty = !(immediate && in_place);
    for (int p = 0; p < size; ++p) {
      counts[p] = some_empty && (p + rank + root) % 3 == 1 ? 0 : length + (p + rank) % 2;
      bytes[p] = offsets[p] * (int)sizeof(double);
      types[p] = MPI_DOUBLE;
    }
    EITHER(Alltoallv, Ialltoallv, own, counts, offsets, MPI_DOUBLE, b, counts, offsets, MPI_DOUBLE,
           WORLD);
    sum += score_both();
    fill(a, span, x);
    EITHER(Alltoallw, Ialltoallw, own, counts, bytes, types, b, counts, bytes, types, WORLD);
    sum += score_both();
  }
  return sum;
}

/* All five forms, with blocks for at most four neighbours. */
static double talk_to_neighbours(const double *x, MPI_Comm comm) {
  enum { MOST = 4 };
  int sizes[MOST], starts[MOST], all = MOST * (length + 1);
  MPI_Aint bytes[MOST];
  MPI_Datatype types[MOST];
  for (int k = 0; k < MOST; ++k) {
    sizes[k] = length;
    starts[k] = (MOST - 1 - k) * (length + 1);
    bytes[k] = starts[k] * (int)sizeof(double);
    types[k] = MPI_DOUBLE;
  }
  double sum = 0;
  for (int turn = 0; turn < 10; ++turn) {
    int immediate = turn % 2;
    fill(a, all, x);
    fill(b, all, x);
    if (turn / 2 == 0)
      EITHER(Neighbor_allgather, Ineighbor_allgather, a, length, MPI_DOUBLE, b, length, MPI_DOUBLE,
             comm);
    if (turn / 2 == 1)
      EITHER(Neighbor_allgatherv, Ineighbor_allgatherv, a, length, MPI_DOUBLE, b, sizes, starts,
             MPI_DOUBLE, comm);
    if (turn / 2 == 2)
      EITHER(Neighbor_alltoall, Ineighbor_alltoall, a, length, MPI_DOUBLE, b, length, MPI_DOUBLE,
             comm);
    if (turn / 2 == 3)
      EITHER(Neighbor_alltoallv, Ineighbor_alltoallv, a, sizes, starts, MPI_DOUBLE, b, sizes,
             starts, MPI_DOUBLE, comm);
    if (turn / 2 == 4)
      EITHER(Neighbor_alltoallw, Ineighbor_alltoallw, a, sizes, bytes, types, b, sizes, bytes,
             types, comm);
    sum += score(b, all);
  }
  MPI_Comm_free(&comm);
  return sum;
}

RING_OBJECTIVE(cartesian_neighbours) {
  MPI_Comm grid;
  int shape[2] = {0, 0};
  MPI_Dims_create(size, 2, shape);
  MPI_Cart_create(WORLD, 2, shape, (int[]){1, 0}, 0, &grid);
  return talk_to_neighbours(x, grid);
}

RING_OBJECTIVE(graph_neighbours) {
  MPI_Comm ring, one_way;
  int ends[MOST_RANKS], edges[2 * MOST_RANKS];
  for (int p = 0; p < size; ++p) {
    ends[p] = 2 * p + 2;
    edges[2 * p] = (p + size - 1) % size;
    edges[2 * p + 1] = (p + 1) % size;
  }
  MPI_Graph_create(WORLD, size, ends, edges, 0, &ring);
  int from[2] = {left, (left + size - 1) % size}, to[2] = {right, (right + 1) % size};
  MPI_Dist_graph_create_adjacent(WORLD, 2, from, MPI_UNWEIGHTED, 2, to, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &one_way);
  return talk_to_neighbours(x, ring) + talk_to_neighbours(x, one_way);
}

/* The ranks wait in different orders, with a blocking collective and a message in between. */
RING_OBJECTIVE(overlapping_collectives) {
  MPI_Request requests[3];
  double *from = a, *to = b, passed;
  fill(from, 3 * length, x);
  fill(to, (3 + size) * length, x);
  if (rank == 1)
    MPI_Recv(&passed, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Iallreduce(from, to, length, MPI_DOUBLE, MPI_SUM, WORLD, &requests[0]);
  if (rank == 0 && size > 1)
    MPI_Ssend(x, 1, MPI_DOUBLE, 1, 0, WORLD);
  MPI_Iallreduce(from + length, to + length, length, MPI_DOUBLE, MPI_PROD, WORLD, &requests[1]);
  if (rank % 2)
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  MPI_Bcast(to + 2 * length, length, MPI_DOUBLE, size - 1, WORLD);
  MPI_Iallgather(from + 2 * length, length, MPI_DOUBLE, to + 3 * length, length, MPI_DOUBLE, WORLD,
                 &requests[2]);
  for (int k = 0; k < 3; ++k)
    MPI_Wait(&requests[(k + rank) % 3], MPI_STATUS_IGNORE);
  return score(to, (3 + size) * length) * (rank == 1 ? passed : 1);
}

/* Even ranks against odd ones. */
RING_OBJECTIVE(inter_communicator) {
  if (size == 1)
    return x[0];
  MPI_Comm team, both, merged;
  int member, members, others;
  MPI_Comm_split(WORLD, rank % 2, -rank, &team);
  MPI_Comm_rank(team, &member);
  MPI_Comm_size(team, &members);
  MPI_Intercomm_create(team, 0, WORLD, size - 1 - (size - 1 + rank + 1) % 2, 5, &both);
  MPI_Group remote;
  MPI_Comm_remote_group(both, &remote);
  MPI_Group_size(remote, &others);
  EXPECT(others == size - members);
  MPI_Group_free(&remote);
  MPI_Comm_remote_size(both, &others);
  int root = rank % 2 ? 0 : member ? MPI_PROC_NULL : MPI_ROOT;
  double sum = 0;
  for (int immediate = 0; immediate < 2; ++immediate) {
    lay_out(x);
    EITHER(Bcast, Ibcast, a, length, MPI_DOUBLE, root, both);
    EITHER(Allgather, Iallgather, a, length, MPI_DOUBLE, b, length, MPI_DOUBLE, both);
    sum += score_both();
    lay_out(x);
    EITHER(Gather, Igather, a, length, MPI_DOUBLE, b, length, MPI_DOUBLE, root, both);
    EITHER(Alltoall, Ialltoall, b, length, MPI_DOUBLE, a, length, MPI_DOUBLE, both);
    sum += score_both();
    for (int k = 0; k < 3; ++k) {
      MPI_Op op = k == 0 ? MPI_SUM : k == 1 ? MPI_PROD : MPI_MAX;
      lay_out(x);
      for (int i = 0; i < span; ++i)
        a[i] += (member + i) % members;
      EITHER(Reduce, Ireduce, a, b, length, MPI_DOUBLE, op, root, both);
      EITHER(Allreduce, Iallreduce, a, b + length, 2, MPI_DOUBLE, op, both);
      sum += score_both();
      MPI_Reduce_scatter_block(a, b, others, MPI_DOUBLE, op, both);
      sum += score_both();
    }
  }
  if (member == 0)
    MPI_Sendrecv_replace(a, length, MPI_DOUBLE, 0, 0, 0, 0, both, MPI_STATUS_IGNORE);
  MPI_Intercomm_merge(both, rank % 2, &merged);
  MPI_Scan(a, b, length, MPI_DOUBLE, MPI_SUM, merged);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&both);
  MPI_Comm_free(&team);
  return sum + score_both();
}

/* The same tag between the same ranks, on communicators that differ only in their identity. */
RING_OBJECTIVE(twin_communicators) {
  enum { TWINS = 6 };
  MPI_Comm twins[TWINS];
  MPI_Group all;
  MPI_Request requests[TWINS];
  MPI_Comm_group(WORLD, &all);
  MPI_Comm_dup(WORLD, &twins[0]);
  MPI_Comm_create(WORLD, all, &twins[1]);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &twins[2]);
  MPI_Comm_idup(WORLD, &twins[3], requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &twins[4]);
  MPI_Comm_create_group(WORLD, all, 7, &twins[5]);
  MPI_Group_free(&all);
  fill(a, TWINS * length, x);
  for (int k = 0; k < TWINS; ++k)
    MPI_Isend(a + k * length, length, MPI_DOUBLE, right, 0, twins[k], &requests[k]);
  for (int k = TWINS; k-- > 0;)
    MPI_Recv(b + k * length, length, MPI_DOUBLE, left, 0, twins[k], MPI_STATUS_IGNORE);
  MPI_Waitall(TWINS, requests, MPI_STATUSES_IGNORE);
  for (int k = 0; k < TWINS; ++k)
    MPI_Comm_free(&twins[k]);
  return score(b, TWINS * length);
}
