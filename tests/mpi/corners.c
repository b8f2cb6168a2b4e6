/* What the standard allows and few programs do: empty sides, ignored arguments, late calls. */
#include "ring.h"

#include <ebb/ebb.h>

static const double TABLE[MOST_RANKS] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8};

/* The first rank only sends and the last only receives. Each link is doubled. */
static MPI_Comm make_chain(void) {
  MPI_Comm chain;
  int in = rank > 0 ? 2 : 0, out = rank + 1 < size ? 2 : 0;
  MPI_Dist_graph_create_adjacent(WORLD, in, (int[]){left, left}, MPI_UNWEIGHTED, out,
                                 (int[]){right, right}, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &chain);
  return chain;
}

RING_OBJECTIVE(one_way_chain) {
  MPI_Comm chain = make_chain(), copy;
  MPI_Request copying;
  MPI_Comm_idup(chain, &copy, &copying);
  MPI_Wait(&copying, MPI_STATUS_IGNORE);
  double sum = 0;
  for (int immediate = 0; immediate < 2; ++immediate) {
    fill(a, 2 * length + size, x);
    fill(b, 2 * (length + size), x);
    EITHER(Neighbor_alltoall, Ineighbor_alltoall, a, length, MPI_DOUBLE, b, length, MPI_DOUBLE,
           chain);
    sum += score(b, 2 * length);
    EITHER(Neighbor_allgather, Ineighbor_allgather, a, rank + 1, MPI_DOUBLE, b, left + 1,
           MPI_DOUBLE, copy);
    sum += score(b, 2 * size);
    int ones[] = {1, 1}, places[] = {0, 1};
    EITHER(Neighbor_alltoallv, Ineighbor_alltoallv, a, ones, places, MPI_DOUBLE, b, ones, places,
           MPI_DOUBLE, chain);
    sum += score(b, 2);
  }
  MPI_Comm_free(&copy);
  MPI_Comm_free(&chain);
  return sum;
}

/* MPICH 4.0 gets this wrong now and then, even in a plain call. See lopsided.c. */
#if !defined(MPICH) || MPICH_NUMVERSION / 100000 != 400
RING_OBJECTIVE(one_way_chain_with_types) {
  MPI_Comm chain = make_chain();
  int ones[] = {1, 1};
  MPI_Aint offsets[] = {0, sizeof(double)};
  MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE};
  double sum = 0;
  for (int immediate = 0; immediate < 2; ++immediate) {
    fill(a, 2, x);
    fill(b, 2, x);
    EITHER(Neighbor_alltoallw, Ineighbor_alltoallw, a, ones, offsets, types, b, ones, offsets,
           types, chain);
    sum += score(b, 2);
  }
  MPI_Comm_free(&chain);
  return sum;
}
#endif

/* The even ranks only send, and the odd ones only receive. */
RING_OBJECTIVE(one_way_between_groups) {
  if (size == 1)
    return x[0];
  MPI_Comm team, both;
  MPI_Comm_split(WORLD, rank % 2, rank, &team);
  MPI_Intercomm_create(team, 0, WORLD, 1 - rank % 2, 5, &both);
  int out = rank % 2 ? 0 : length, in = length - out;
  fill(a, size * length, x);
  fill(b, 2 * size * length, x);
  MPI_Allgather(a, out, MPI_DOUBLE, b, in, MPI_DOUBLE, both);
  MPI_Alltoall(a, out, MPI_DOUBLE, b + size * length, in, MPI_DOUBLE, both);
  MPI_Comm_free(&both);
  MPI_Comm_free(&team);
  return score(b, 2 * size * length);
}

/* Each rank starts its copy only once it has heard from the one before, which has not waited. */
RING_OBJECTIVE(staggered_duplicates) {
  double u = x[0] * x[1];
  for (int step = 0; step < 3; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Comm copy;
    MPI_Request copying;
    double mine = u * x[step], before = 1;
    MPI_Recv(&before, 1, MPI_DOUBLE, rank ? left : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_idup(WORLD, &copy, &copying);
    MPI_Send(&mine, 1, MPI_DOUBLE, right ? right : MPI_PROC_NULL, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Wait(&copying, MPI_STATUS_IGNORE);
    mine *= before / size;
    MPI_Allreduce(&mine, &u, 1, MPI_DOUBLE, MPI_SUM, copy);
    MPI_Comm_free(&copy);
    u /= 1 + u;
  }
  return u;
}

/* Buffers that MPI only reads are constant, and arguments that it ignores are null. */
RING_OBJECTIVE(ignored_arguments) {
  int root = size - 1, is_root = rank == root, ones[MOST_RANKS], places[MOST_RANKS];
  for (int p = 0; p < size; ++p)
    ones[p] = 1, places[p] = p;
  MPI_Datatype at_root = is_root ? MPI_DOUBLE : MPI_DATATYPE_NULL;
  MPI_Datatype elsewhere = is_root ? MPI_DATATYPE_NULL : MPI_DOUBLE;
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    int immediate = step % 2;
    double rates[2] = {x[0], x[1]};
    EITHER(Scatter, Iscatter, is_root ? TABLE : NULL, is_root, at_root,
           is_root ? MPI_IN_PLACE : &rates[0], !is_root, elsewhere, root, WORLD);
    EITHER(Scatterv, Iscatterv, is_root ? TABLE : NULL, is_root ? ones : NULL,
           is_root ? places : NULL, at_root, is_root ? MPI_IN_PLACE : &rates[1], !is_root,
           elsewhere, root, WORLD);
    fill(a, size + 3, x);
    EITHER(Gatherv, Igatherv, is_root ? MPI_IN_PLACE : x, !is_root, elsewhere, is_root ? a : NULL,
           is_root ? ones : NULL, is_root ? places : NULL, at_root, root, WORLD);
    for (int k = 0; k < 3; ++k) {
      MPI_Op op = k == 0 ? MPI_SUM : k == 1 ? MPI_PROD : MPI_MAX;
      EITHER(Reduce, Ireduce, x + k, is_root ? a + size + k : NULL, 1, MPI_DOUBLE, op, root, WORLD);
      EITHER(Allreduce, Iallreduce, TABLE, b, 0, MPI_DOUBLE, op, WORLD);
    }
    MPI_Recv((double *)TABLE, 1, MPI_DOUBLE, MPI_PROC_NULL, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(NULL, 0, MPI_DOUBLE, right, 0, NULL, 0, MPI_DOUBLE, left, 0, WORLD,
                 MPI_STATUS_IGNORE);
    x[step] = 0.5 + score(a, size + 3) / 10 + rates[0] * rates[1];
  }
  return score(x, INPUTS);
}

RING_OBJECTIVE(replace_at_bottom) {
  MPI_Aint address;
  MPI_Datatype absolute;
  MPI_Get_address(a, &address);
  MPI_Type_create_hindexed_block(1, length, &address, MPI_DOUBLE, &absolute);
  MPI_Type_commit(&absolute);
  fill(a, length, x);
  MPI_Sendrecv_replace(MPI_BOTTOM, 1, absolute, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Type_free(&absolute);
  return score(a, length);
}

/* The harness compares the value with a plain call's, so each error field must be the library's. */
RING_OBJECTIVE(error_fields) {
  enum { PRESET = 77 };
  double weight = 1;
  for (int way = 0; way < 7; ++way) {
    MPI_Status status = {.MPI_ERROR = PRESET};
    MPI_Request out, in = MPI_REQUEST_NULL;
    int done = 0, which;
    MPI_Isend(x + way, 1, MPI_DOUBLE, right, 0, WORLD, &out);
    way == 0 ? MPI_Recv(a, 1, MPI_DOUBLE, left, 0, WORLD, &status)
             : MPI_Irecv(a + way, 1, MPI_DOUBLE, left, 0, WORLD, &in);
    while (in != MPI_REQUEST_NULL)
      way == 1   ? MPI_Wait(&in, &status)
      : way == 2 ? MPI_Test(&in, &done, &status)
      : way == 3 ? MPI_Waitany(1, &in, &which, &status)
      : way == 4 ? MPI_Testany(1, &in, &which, &done, &status)
      : way == 5 ? MPI_Waitall(1, &in, &status)
                 : MPI_Waitsome(1, &in, &done, &which, &status);
    MPI_Wait(&out, MPI_STATUS_IGNORE);
    EXPECT(way > 4 || status.MPI_ERROR == PRESET);
    weight += status.MPI_ERROR == PRESET ? 0 : way;
  }
  return weight * score(a, 7);
}

/* The messages are sent in one order and received in the other. */
RING_OBJECTIVE(extreme_tags) {
  enum { TAGS = 6 };
  int *highest, found;
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &highest, &found);
  int top = *highest, tags[TAGS] = {0, 1, top / 2, top / 2 + 1, top - 1, top};
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Request requests[2 * TAGS];
    fill(a, TAGS, x);
    for (int k = 0, last = TAGS - 1; k < TAGS; ++k, --last) {
      MPI_Irecv(b + last, 1, MPI_DOUBLE, left, tags[last], WORLD, &requests[k]);
      MPI_Isend(a + k, 1, MPI_DOUBLE, right, tags[k], WORLD, &requests[TAGS + k]);
    }
    MPI_Waitall(2 * TAGS, requests, MPI_STATUSES_IGNORE);
    x[step] = 0.5 + score(b, TAGS) / 4;
  }
  return score(x, INPUTS);
}

/* Objects may be freed while requests that use them live on, here into the steps of a loop. */
RING_OBJECTIVE(freed_while_in_use) {
  MPI_Comm comm;
  MPI_Datatype pair;
  MPI_Request early, lasting[2];
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &pair);
  MPI_Type_commit(&pair);
  MPI_Send_init(a, 1, pair, right, 0, comm, &lasting[0]);
  MPI_Recv_init(b, 2, MPI_DOUBLE, left, 0, comm, &lasting[1]);
  MPI_Comm_free(&comm);
  fill(c, 3, x);
  MPI_Irecv(c, 1, pair, left, 1, WORLD, &early);
  MPI_Type_free(&pair);
  for (int step = 0; step < 5; ++step) {
    ebb_checkpoint_binomial(2);
    fill(a, 3, x);
    MPI_Startall(2, lasting);
    MPI_Waitall(2, lasting, MPI_STATUSES_IGNORE);
    if (step == 1) {
      MPI_Send(a, 2, MPI_DOUBLE, right, 1, WORLD);
      MPI_Wait(&early, MPI_STATUS_IGNORE);
    }
    x[step] = 0.5 + score(b, 2) / 4;
  }
  MPI_Request_free(&lasting[0]);
  MPI_Request_free(&lasting[1]);
  return score(c, 3) * score(x, INPUTS);
}
