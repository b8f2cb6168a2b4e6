/* Recordings that live on while the job does other things, and ranks that disagree about the wider
 * modes. Without an argument the job must succeed. An argument names a mistake to make. */
#include "job.h"

#include <ebb/mpi.h>
#include <math.h>
#include <string.h>

static double x, dx, slope;
static MPI_Comm comm;
static MPI_Datatype type;
static MPI_Op op;
static MPI_Win window;

#define INPUT (ebb_var[]){ebb_wrt(&x, &dx, 1)}, 1
#define RECORD(f, at) (x = (at), ebb_record(f, NULL, INPUT, NULL))

static double pull_back(ebb_recording *recording, double weight) {
  dx = 0;
  ebb_pull_back(recording, weight);
  return dx;
}

static double pass_round(void *unused) {
  double u = x * x;
  MPI_Sendrecv_replace(&u, 1, MPI_DOUBLE, (rank + 1) % size, 0, (rank + size - 1) % size, 0, WORLD,
                       MPI_STATUS_IGNORE);
  return (rank + 1) * u;
}

static double product(void *unused) {
  double all;
  MPI_Allreduce(&x, &all, 1, MPI_DOUBLE, MPI_PROD, WORLD);
  return all;
}

static void interleave(void) {
  double weight = (rank + 1) % size + 1;
  ebb_recording *first = RECORD(pass_round, 2), *second = RECORD(pass_round, 3),
                *third = RECORD(product, 1.5);
  for (int turn = 1; turn <= 2; ++turn) {
    expect(pull_back(second, turn), turn * weight * 2 * 3);
    expect(pull_back(third, 1), size * pow(1.5, size - 1));
    x = 5, dx = 0;
    ebb_gradient(pass_round, NULL, INPUT);
    expect(dx, weight * 2 * 5);
    expect(pull_back(first, -turn), -turn * weight * 2 * 2);
  }
  ebb_release(rank % 2 ? first : second);
  ebb_release(rank % 2 ? second : first);
  ebb_release(third);
}

/* More lanes than one sweep takes, in both directions. */
static void repeat_sweeps(void) {
  enum { LANES = 19 };
  double lanes[LANES], numbers[LANES];
  ebb_var input = ebb_wrt(&x, lanes, 1);
  x = 3;
  for (int i = 0; i < LANES; ++i)
    lanes[i] = i;
  ebb_directionals(LANES, pass_round, NULL, &input, 1, numbers);
  for (int i = 0; i < LANES; ++i) {
    expect(numbers[i], i * (rank + 1) * 2 * x);
    numbers[i] = i, lanes[i] = 0;
  }
  ebb_gradients(LANES, product, NULL, &input, 1, numbers);
  for (int i = 0; i < LANES; ++i)
    expect(lanes[i], i * size * pow(x, size - 1));
}

static void add(void *in, void *in_out, int *count, MPI_Datatype *unused) {
  *(double *)in_out += *(double *)in;
}

enum { STEPS = 4 };

/* With the same x on all ranks, each step squares it. */
static double march(void *unused) {
  double u = x, sum;
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    int members;
    MPI_Status status;
    MPI_Comm_size(comm, &members);
    MPI_Allreduce(&u, &sum, 1, type, op, comm);
    MPI_Sendrecv_replace(&u, 1, type, (rank + 1) % size, 7, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                         &status);
    u *= sum / members * status.MPI_TAG / 7;
  }
  return u;
}

/* The replays need objects that the program has freed, and meet messages that are not theirs. */
static void replay_later(void) {
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_dup(MPI_DOUBLE, &type);
  MPI_Op_create(add, /*commute=*/1, &op);
  ebb_recording *recording = RECORD(march, 1.125);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);

  double out = 1e3, in = 0, wanted = (1 << STEPS) * pow(1.125, (1 << STEPS) - 1);
  MPI_Request request;
  MPI_Isend(&out, 1, MPI_DOUBLE, (rank + 1) % size, 7, WORLD, &request);
  expect(pull_back(recording, 1), wanted);
  MPI_Recv(&in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 7, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect(in, out);
  dx = 1;
  expect(ebb_push_forward(recording), wanted);
  expect(pull_back(recording, 2), 2 * wanted);
  ebb_release(recording);
}

#define TEXT_OF(number) #number
#define PLACE(line) "recordings.c:" TEXT_OF(line)
static const char *line_of_sum;

static double total(void *unused) {
  double sum;
  MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD), line_of_sum = PLACE(__LINE__);
  return ebb_count_once(sum, WORLD);
}

/* The first and last ranks' terms cancel, and take the digits of those between with them. */
static void bound_rounding(void) {
  double worst = 0, bound = 0;
  for (int trial = 0; trial < 20; ++trial) {
    double small = 1 / (3.0 + trial), large = 1e9 + trial;
    x = rank == 0 ? large : rank == size - 1 ? -large : small;
    ebb_rounding error;
    double off = fabs(ebb_rounding_error(total, NULL, NULL, 0, &error) - (size - 2) * small);
    MPI_Allreduce(&error.bound, &bound, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    expect(off <= bound, 1);
    expect(rank > 0 || strstr(error.places[0].where, line_of_sum), 1);
    worst = fmax(worst, off);
  }
  MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  expect(bound <= 100 * worst, 1);

  ebb_rounding error;
  x = 1.1;
  double value = ebb_rounding_error(product, NULL, NULL, 0, &error);
  expect(error.bound, (size - 1) * value * 0x1p-53);
}

/* A persistent request and a window on local variables, which a replay has in another place. */
static double talk_from_stack(void *unused) {
  double out = x * x, in = 0, exposed = 0;
  MPI_Request requests[2];
  MPI_Win local;
  MPI_Send_init(&out, 1, MPI_DOUBLE, (rank + 1) % size, 0, WORLD, &requests[0]);
  MPI_Recv_init(&in, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, WORLD, &requests[1]);
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &local);
  MPI_Win_fence(0, local);
  MPI_Put(&in, 1, MPI_DOUBLE, (rank + 1) % size, 0, 1, MPI_DOUBLE, local);
  MPI_Win_fence(0, local);
  MPI_Win_free(&local);
  return exposed * exposed;
}

static void replay_elsewhere(void) {
  ebb_recording *recording = RECORD(talk_from_stack, 3);
  dx = 1;
  expect(ebb_push_forward(recording), 4 * 27);
  ebb_release(recording);
}

static double describe_stack(void *unused) {
  double local = x;
  MPI_Aint address;
  MPI_Get_address(&local, &address);
  MPI_Type_create_hindexed_block(1, 1, &address, MPI_DOUBLE, &type);
  return local;
}

static double fence_in_loop(void *unused) {
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Win_fence(0, window);
    x *= x;
  }
  return x;
}

static double lock(void *unused) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
  MPI_Win_unlock(rank, window);
  return x;
}

static void pull_back_either(double (*one)(void *), double (*other)(void *)) {
  ebb_recording *first = RECORD(one, 2), *second = RECORD(other, 3);
  pull_back(rank ? first : second, 1);
}

/* ebb does not watch the PMPI names, just as it does not watch a library built without it. */
static void pull_back_after_unseen_free(int of_type) {
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_dup(MPI_DOUBLE, &type);
  MPI_Op_create(add, /*commute=*/1, &op);
  ebb_recording *recording = RECORD(march, 1);
  of_type ? PMPI_Type_free(&type) : PMPI_Comm_free(&comm);
  pull_back(recording, 1);
}

static void make_mistake(const char *name) {
  double *memory, many[20] = {0}, numbers[20] = {0};
  ebb_var lanes = ebb_wrt(&x, many, 1);
  ebb_recording *recording;
  MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, &memory, &window);
  ON(other_recording) pull_back_either(pass_round, pass_round);
  ON(other_recording_in_collective) pull_back_either(product, product);
  ON(other_kind_of_recording) pull_back_either(product, pass_round);
  ON(no_pull_back) {
    recording = RECORD(pass_round, 2);
    rank ? pull_back(recording, 1) : ebb_gradient(pass_round, NULL, INPUT);
  }
  ON(other_way) {
    recording = RECORD(product, 2);
    rank ? pull_back(recording, 1) : ebb_push_forward(recording);
  }
  ON(one_records) rank ? (void)RECORD(product, 2) : (void)ebb_gradient(product, NULL, INPUT);
  ON(other_lanes) ebb_directionals(9 + rank, pass_round, NULL, &lanes, 1, numbers);
  ON(jacobian)
  ebb_jacobian(product, NULL, (ebb_var[]){lanes, ebb_output(&slope, NULL, 1)}, 2, numbers);
  ON(lock_in_replay) ebb_directionals(20, lock, NULL, &lanes, 1, numbers);
  ON(stack_addresses) ebb_push_forward(RECORD(describe_stack, 1));
  ON(freed_window)
  recording = RECORD(fence_in_loop, 1), MPI_Win_free(&window), pull_back(recording, 1);
  ON(unseen_free_of_comm) pull_back_after_unseen_free(/*of_type=*/0);
  ON(unseen_free_of_type) pull_back_after_unseen_free(/*of_type=*/1);
  ON(after_finalize)
  recording = RECORD(product, 2), MPI_Win_free(&window), MPI_Finalize(), pull_back(recording, 1);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  if (argc > 1) {
    make_mistake(argv[1]);
    return MPI_Finalize();
  }
  interleave();
  repeat_sweeps();
  replay_later();
  replay_elsewhere();
  bound_rounding();
  MPI_Comm_dup(WORLD, &comm);
  MPI_Op_create(add, /*commute=*/1, &op);
  type = MPI_DOUBLE;
  ebb_recording *survivor = RECORD(march, 1);
  MPI_Comm_free(&comm);
  MPI_Finalize();
  ebb_release(survivor);
  return 0;
}
