/* A whole job: ebb sees its MPI_Init, and its ranks do not all do the same. Without an argument it
 * must succeed. The argument `count` only counts transfers, and any other names a mistake. */
#include "job.h"

#include <ebb/check.h>
#include <ebb/mpi.h>
#include <stdatomic.h>

static double x = 2, dx, slope;
static MPI_Comm team;

#define GRADIENT(f) (dx = 0, ebb_gradient(f, NULL, (ebb_var[]){ebb_wrt(&x, &dx, 1)}, 1))
#define DIRECTIONAL(f)                                                                             \
  (dx = 1, ebb_directional(f, NULL, (ebb_var[]){ebb_wrt(&x, &dx, 1)}, 1, &slope))

static double total_of(MPI_Comm comm) {
  double mine = (rank + 1) * x * x, total;
  MPI_Allreduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, comm);
  return total;
}

static double total(void *unused) { return total_of(WORLD); }
static double total_once(void *unused) { return ebb_count_once(total_of(WORLD), WORLD); }
static double once_and_own(void *unused) { return x * sqrt(total_once(NULL)) + x * x; }
static double team_total(void *unused) { return total_of(team); }

/* Ranks 0 and 1 only. */
static MPI_Comm between = WORLD;
static double swap(void *unused) {
  double other;
  MPI_Sendrecv(&x, 1, MPI_DOUBLE, 1 - rank, 0, &other, 1, MPI_DOUBLE, 1 - rank, 0, between,
               MPI_STATUS_IGNORE);
  return (rank + 1) * other * other;
}

static void helpers(void) {
  int weights = size * (size + 1) / 2;
  GRADIENT(total);
  expect(dx, size * (rank + 1) * 2 * x);
  expect(GRADIENT(total_once), weights * x * x);
  expect(dx, (rank + 1) * 2 * x);
  ebb_sum_shares(ebb_wrt(&x, &dx, 1), WORLD);
  expect(dx, weights * 2 * x);
  DIRECTIONAL(total_once);
  expect(slope, rank ? 0 : weights * 2 * x);
  expect(ebb_check_ranks(total_once, NULL, (ebb_var[]){ebb_wrt(&x, &dx, 1)}, 1, WORLD), 1);
  expect(ebb_check_ranks(once_and_own, NULL, (ebb_var[]){ebb_wrt(&x, &dx, 1)}, 1, WORLD), 1);
}

static int count_copy(MPI_Comm from, int key, void *copies, void *value, void *copy, int *keep) {
  ++*(int *)copies;
  *keep = 0;
  return MPI_SUCCESS;
}

/* Ranks 0 and 1 ask by themselves, also on copies of the communicator, of whose twins the program
 * sees nothing. Then the even ranks ask in one mode and the odd in the other. */
static void subsets(void) {
  MPI_Comm comms[3] = {WORLD};
  MPI_Request copying;
  int key, copies = 0;
  MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copies);
  MPI_Comm_set_attr(WORLD, key, NULL);
  MPI_Comm_dup(WORLD, &comms[1]);
  MPI_Comm_idup(WORLD, &comms[2], &copying);
  MPI_Wait(&copying, MPI_STATUS_IGNORE);
  for (int k = 0; rank < 2 && k < 3; ++k) {
    between = comms[k];
    GRADIENT(swap);
    expect(dx, (2 - rank) * 2 * x);
  }
  expect(copies, 2);
  MPI_Comm_delete_attr(WORLD, key);
  int members;
  MPI_Comm_split(WORLD, rank % 2, rank, &team);
  MPI_Comm_size(team, &members);
  if (rank % 2) {
    double value = DIRECTIONAL(team_total);
    expect(slope, 2 * value / x);
  } else {
    GRADIENT(team_total);
    expect(dx, members * (rank + 1) * 2 * x);
  }
}

enum { THREADS = 3 };

/* Each thread has a conversation of its own with the neighbours, all at once. */
static double talk_in_threads(void *unused) {
  double sum = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : sum)
  for (int tag = 0; tag < THREADS; ++tag) {
    double u = (tag + 1) * x;
    for (int hop = 0; hop < 8 * size; ++hop)
      MPI_Sendrecv_replace(&u, 1, MPI_DOUBLE, (rank + 1) % size, tag, MPI_ANY_SOURCE, tag, WORLD,
                           MPI_STATUS_IGNORE);
    sum += (rank + 1) * u * u;
  }
  return sum;
}

static void threads(void) {
  double value = GRADIENT(talk_in_threads);
  expect(value, (rank + 1) * (1 + 4 + 9) * x * x);
  expect(dx, 2 * value / x);
  DIRECTIONAL(talk_in_threads);
  expect(slope, 2 * value / x);
}

extern _Atomic long transfers;
static int steps;

static double exchange_and_reduce(void *unused) {
  double u = x;
  for (int step = 0; step < steps; ++step) {
    MPI_Request request;
    double inflow, most;
    MPI_Isend(&u, 1, MPI_DOUBLE, (rank + 1) % size, 0, WORLD, &request);
    MPI_Recv(&inflow, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&inflow, &most, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    MPI_Allreduce(&most, &u, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  return u;
}

static long transfers_since_last(void) { return atomic_exchange(&transfers, 0); }

/* Each sweep makes the primal's transfers, however many lanes it has. There is also a greeting and
 * a farewell for each neighbour and for the communicator, a leave for the sender, and one more
 * greeting for a pull-back. */
static void count_transfers(void) {
  enum { LANES = 4, GREETINGS = 3, COURTESIES = 2 * GREETINGS + 1 };
  double lanes[LANES] = {1, 2, 3, 4}, numbers[LANES] = {1, 1, 1, 1};
  ebb_var input = ebb_wrt(&x, lanes, 1), product = ebb_wrt(&x, &dx, 1);
  for (steps = 1; steps <= 4; steps *= 4) {
    long plain = 3 * steps;
    transfers = 0;
    exchange_and_reduce(NULL);
    expect(transfers_since_last(), plain);
    GRADIENT(exchange_and_reduce);
    expect(transfers_since_last(), 2 * plain + COURTESIES);
    ebb_gradients(LANES, exchange_and_reduce, NULL, &input, 1, numbers);
    expect(transfers_since_last(), 2 * plain + COURTESIES);
    ebb_directionals(LANES, exchange_and_reduce, NULL, &input, 1, numbers);
    expect(transfers_since_last(), 2 * plain + COURTESIES);
    ebb_hessian_vector(exchange_and_reduce, NULL, &input, 1, &product);
    expect(transfers_since_last(), 3 * plain + COURTESIES);
    ebb_recording *recording = ebb_record(exchange_and_reduce, NULL, &input, 1, NULL);
    expect(transfers_since_last(), plain + COURTESIES);
    ebb_pull_back(recording, 1);
    expect(transfers_since_last(), plain + GREETINGS);
    ebb_release(recording);
  }
}

/* Forwards from rank 0 to rank 1. */
static double pass_on(void *unused) {
  if (rank == 0)
    MPI_Send(&x, 1, MPI_DOUBLE, 1, 0, WORLD);
  else
    MPI_Recv(&x, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
  return x;
}

static double leave_pending(void *unused) {
  static MPI_Request request;
  MPI_Irecv(&slope, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, &request);
  return x;
}

static double send_one_more(void *unused) {
  if (rank == 0)
    MPI_Send(&x, 1, MPI_DOUBLE, 1, 1, WORLD);
  return swap(NULL);
}

static double spawn(void *unused) {
  MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &team, MPI_ERRCODES_IGNORE);
  return x;
}

static double complete_own_request(void *unused) {
  MPI_Grequest_complete(MPI_REQUEST_NULL);
  return x;
}

static double cancel_send(void *unused) {
  MPI_Request request;
  MPI_Issend(&x, 1, MPI_DOUBLE, rank, 0, WORLD, &request);
  MPI_Cancel(&request);
  return x;
}

static double free_receive(void *unused) {
  MPI_Request request;
  MPI_Irecv(&x, 1, MPI_DOUBLE, rank, 0, WORLD, &request);
  MPI_Request_free(&request);
  return x;
}

static int by_collective;

/* Rank 0 makes its last exchange after the loop, and rank 1 within it. */
static double uneven_steps(void *unused) {
  double sum = 0;
  for (int step = 0; step < 4 + rank; ++step) {
    ebb_checkpoint_binomial(2);
    sum += by_collective ? total(NULL) : swap(NULL);
  }
  return rank ? sum : sum + (by_collective ? total(NULL) : swap(NULL));
}

static double late_message(void *unused) {
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    if (step == rank)
      pass_on(NULL);
  }
  return x;
}

/* Each step sends one message and receives one, but that is the one of the step before. */
static double send_a_step_ahead(void *unused) {
  double other;
  MPI_Send(&x, 1, MPI_DOUBLE, 1 - rank, 0, WORLD);
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    x = swap(NULL);
  }
  MPI_Recv(&other, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  return other;
}

/* Rank 0 cannot end a step before rank 1 has begun the next. */
static double wait_for_next_step(void *unused) {
  if (rank == 0)
    pass_on(NULL);
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    rank ? (void)pass_on(NULL) : (void)MPI_Ssend(&x, 1, MPI_DOUBLE, 1, 0, WORLD);
  }
  return rank ? pass_on(NULL) : x;
}

static double call_handler(void *unused) {
  MPI_Comm_call_errhandler(WORLD, MPI_ERR_OTHER);
  return x;
}

static double late_collective(void *unused) {
  MPI_Request request = MPI_REQUEST_NULL;
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibcast(&x, 1, MPI_DOUBLE, 0, WORLD, &request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return x;
}

static MPI_Win window;

static double lock_in_loop(void *unused) {
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    x *= 2;
    MPI_Win_unlock(rank, window);
  }
  return x;
}

static double fetch_a_step_ahead(void *unused) {
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Win_fence(0, window);
    MPI_Get(&x, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, window);
  }
  MPI_Win_fence(0, window);
  return x;
}

static double leave_epoch_open(void *unused) {
  MPI_Win_fence(0, window);
  MPI_Put(&x, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
  return x;
}

static void make_mistake(const char *name) {
  double *memory;
  ON(modes) rank ? GRADIENT(swap) : DIRECTIONAL(swap);
  ON(modes_in_collective) rank ? GRADIENT(total) : DIRECTIONAL(total);
  ON(receiver_does_not_ask) rank ? pass_on(NULL) : GRADIENT(pass_on);
  ON(one_does_not_ask) rank ? total(NULL) : GRADIENT(total);
  ON(sender_does_not_ask) rank ? GRADIENT(pass_on) : pass_on(NULL), MPI_Barrier(WORLD);
  ON(pending_receive) GRADIENT(leave_pending);
  ON(unreceived_message) GRADIENT(send_one_more);
  ON(spawn) GRADIENT(spawn);
  ON(unknown_function) GRADIENT(complete_own_request);
  ON(cancelled_send) GRADIENT(cancel_send);
  ON(freed_receive) GRADIENT(free_receive);
  ON(uneven_steps) GRADIENT(uneven_steps);
  ON(uneven_collectives) by_collective = 1, GRADIENT(uneven_steps);
  ON(late_message) GRADIENT(late_message);
  ON(sent_a_step_ahead) GRADIENT(send_a_step_ahead);
  ON(sent_a_request_ahead) MPI_Send(&x, 1, MPI_DOUBLE, 1 - rank, 0, WORLD), DIRECTIONAL(swap);
  ON(waits_for_next_step) GRADIENT(wait_for_next_step);
  ON(fetched_a_step_ahead)
  MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, &memory, &window), GRADIENT(fetch_a_step_ahead);
  ON(called_handler) GRADIENT(call_handler);
  ON(late_collective) GRADIENT(late_collective);
  ON(shared_window)
  MPI_Win_allocate_shared(8, 8, MPI_INFO_NULL, WORLD, &memory, &window), GRADIENT(swap);
  ON(lock_in_loop)
  MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, &memory, &window), GRADIENT(lock_in_loop);
  ON(open_epoch)
  MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, &memory, &window), GRADIENT(leave_epoch_open);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  if (argc > 1 && strcmp(argv[1], "count") == 0) {
    count_transfers();
  } else if (argc > 1) {
    make_mistake(argv[1]);
  } else {
    helpers();
    subsets();
    count_transfers();
    threads();
  }
  return MPI_Finalize();
}
