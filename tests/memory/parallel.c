/* Ways in which MPI and OpenMP make memory active, or overwrite it. All ranks have the same inputs,
 * and return the same value. */
#include "checks.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>

#define COPY(to, from)                                                                             \
  for (int i = 0; i < SIZE; ++i)                                                                   \
  (to)[i] = (from)[i]

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF

/* The rank that lies so many places further round the ring. */
static int neighbour(int places) {
  int rank, size;
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  return (rank + size + places) % size;
}

ROUTE(exchange) {
  MPI_Sendrecv(values, SIZE, MPI_DOUBLE, neighbour(1), 0, table, SIZE, MPI_DOUBLE, neighbour(-1), 0,
               WORLD, MPI_STATUS_IGNORE);
}

ROUTE(blocking_receive) {
  MPI_Request request;
  MPI_Isend(values, SIZE, MPI_DOUBLE, neighbour(1), 0, WORLD, &request);
  MPI_Recv(table, SIZE, MPI_DOUBLE, neighbour(-1), 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Request persistent;
ROUTE_TO(persistent_receive,
         (MPI_Recv_init(storage, SIZE, MPI_DOUBLE, neighbour(-1), 1, WORLD, &persistent),
          storage)) {
  MPI_Start(&persistent);
  MPI_Send(values, SIZE, MPI_DOUBLE, neighbour(1), 1, WORLD);
  MPI_Wait(&persistent, MPI_STATUS_IGNORE);
}

ROUTE(reduction) { MPI_Allreduce(values, table, SIZE, MPI_DOUBLE, MPI_SUM, SELF); }
ROUTE(gather) { MPI_Gather(values, SIZE, MPI_DOUBLE, table, SIZE, MPI_DOUBLE, 0, SELF); }

ROUTE(scatter_by_counts) {
  int count = SIZE, start = 0;
  MPI_Scatterv(values, &count, &start, MPI_DOUBLE, table, SIZE, MPI_DOUBLE, 0, SELF);
}

/* A datatype leads from the buffer to another array. */
static double anchor[1];
static MPI_Datatype distant;
OPAQUE static double *describe_from_anchor(double *table) {
  int count = SIZE;
  MPI_Aint distance = (char *)table - (char *)anchor;
  MPI_Type_create_hindexed(1, &count, &distance, MPI_DOUBLE, &distant);
  MPI_Type_commit(&distant);
  return table;
}
ROUTE_TO(datatype_into_other_array, describe_from_anchor(storage)) {
  MPI_Sendrecv(values, SIZE, MPI_DOUBLE, 0, 0, anchor, 1, distant, 0, 0, SELF, MPI_STATUS_IGNORE);
}

ALIAS(address_in_message) {
  double *copy;
  MPI_Sendrecv(&table, sizeof table, MPI_BYTE, 0, 0, &copy, sizeof copy, MPI_BYTE, 0, 0, SELF,
               MPI_STATUS_IGNORE);
  return copy;
}

ALIAS(address_in_reduction) {
  double *copy;
  MPI_Allreduce(&table, &copy, 1, MPI_AINT, MPI_MAX, SELF);
  return copy;
}

ALIAS(address_as_two_ints) {
  double *copy;
  MPI_Allreduce(&table, &copy, 2, MPI_INT, MPI_MAX, SELF);
  return copy;
}

/* The wrapper's first message would not reach the address. */
__attribute__((noinline)) static void pass_ints(const void *from, void *to, int count) {
  MPI_Allreduce(from, to, count, MPI_INT, MPI_MAX, SELF);
  if (count == 1)
    pass_ints(from, to, 4);
}
ALIAS(address_through_recursive_wrapper) {
  struct {
    long first;
    double *address;
  } given = {0, table}, copy = {0, NULL};
  pass_ints(&given, &copy, 1);
  return copy.address;
}

ROUTE(parallel_loop) {
#pragma omp parallel for schedule(dynamic, 4)
  COPY(table, values);
}

ROUTE(private_copy_of_real) {
  for (int i = 0; i < SIZE; ++i) {
    double value = values[i];
#pragma omp parallel firstprivate(value, i)
#pragma omp master
    table[i] = value;
  }
}

ROUTE(tasks) {
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(8)
  COPY(table, values);
}

ROUTE(array_reduction) {
  for (int i = 0; i < SIZE; ++i)
    table[i] = 0;
#pragma omp parallel for reduction(+ : table[ : SIZE])
  for (int i = 0; i < SIZE; ++i)
    table[i] += values[i];
}

static double *own_pointer;
#pragma omp threadprivate(own_pointer)
ROUTE(copied_in_pointer) {
  own_pointer = table;
#pragma omp parallel for copyin(own_pointer)
  COPY(own_pointer, values);
}

ALIAS(broadcast_to_team) {
  double *copy = NULL;
#pragma omp parallel
  {
    double *own;
#pragma omp single copyprivate(own)
    own = table;
#pragma omp master
    copy = own;
  }
  return copy;
}

static double *shared_table;
OPAQUE static void fill_and_broadcast(void) {
  shared_table = malloc(LARGE * sizeof *shared_table);
#pragma omp parallel for
  for (int i = 0; i < LARGE; ++i)
    shared_table[i] = 0.5;
  MPI_Bcast(shared_table, LARGE, MPI_DOUBLE, 0, WORLD);
}
PROVED(proved_broadcast, fill_and_broadcast(), shared_table[i])

/* Numbers that are exchanged say nothing about the arrays in the same struct. */
static struct domain {
  int cells;
  double own_volume, volume, *weights, *state;
} domain;
__attribute__((noinline)) static void add_up(const void *own, void *all, int count) {
  MPI_Allreduce(own, all, count, MPI_DOUBLE, MPI_SUM, WORLD);
}
OPAQUE static void make_domain(void) {
  static double pair[2];
  add_up(MPI_IN_PLACE, pair, 2);
  domain = (struct domain){LARGE, 1, 0, malloc(LARGE * sizeof(double)), NULL};
  MPI_Bcast(&domain.cells, 1, MPI_INT, 0, WORLD);
  MPI_Allreduce(&domain.own_volume, &domain.volume, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  add_up(&domain.own_volume, &domain.volume, 1);
  for (int i = 0; i < domain.cells; ++i)
    domain.weights[i] = 0.5;
}
PROVED(proved_beside_messages, make_domain(), domain.weights[i])
ROUTE_TO(state_beside_messages, domain.state = storage) { COPY(domain.state, values); }

/* A test that leads to MPI_Abort leaves the loop its fast version, which copies `heights` once. */
static double heights[LARGE + 2];
static double aborts_if_dry(void *context) {
  double *x = context, sum = 0;
  for (int i = 0; i < LARGE + 2; ++i)
    heights[i] = x[i % SIZE];
  for (int i = 1; i <= LARGE; ++i) {
    if (heights[i] < 0)
      MPI_Abort(WORLD, 1);
    sum += heights[i - 1] * heights[i] * heights[i + 1];
  }
  return sum;
}
CHECK(abort_in_loop) {
  static double x[SIZE], dx[SIZE];
  start_inputs(x, dx);
  ebb_var input = ebb_wrt(x, dx, SIZE);
  double value = ebb_gradient(aborts_if_dry, x, &input, 1), along_x = 0;
  for (int i = 0; i < SIZE; ++i)
    along_x += dx[i] * x[i];
  /* The objective is of the third degree. */
  return fabs(along_x - 3 * value) < 1e-10 * value && taped_at_most(sizeof heights * 5 / 4);
}
