/* Steps that are replayed with real communication. */
#include "ring.h"

double complete_in_any_order(const double *x, int way),
    collect_by_probing(const double *x, int way), reduce_by_own_operator(const double *x),
    send_every_type(const double *x), write_and_read(const double *x),
    access_between_fences(const double *x), access_after_post(const double *x),
    play_program(const double *x, int seed), ask_about_everything(const double *x);

static void absorb(double *x, int step, double value) {
  x[step % INPUTS] = 0.5 * x[step % INPUTS] + 0.3 + 0.3 * value / (1 + value);
}

RING_OBJECTIVE(replayed_timing) {
  for (int step = 0; step < 7; ++step) {
    ebb_checkpoint_binomial(2);
    /* The barriers keep each part's messages from another's wildcards. */
    absorb(x, step, complete_in_any_order(x, step));
    MPI_Barrier(WORLD);
    absorb(x, step + 1, collect_by_probing(x, step % 4));
    absorb(x, step + 2, play_program(x, step));
    MPI_Barrier(WORLD);
  }
  return score(x, INPUTS);
}

RING_OBJECTIVE(replayed_objects) {
  for (int step = 0; step < 7; ++step) {
    ebb_checkpoint_periodic(2);
    absorb(x, step,
           step == 0   ? reduce_by_own_operator(x)
           : step == 1 ? write_and_read(x)
           : step == 2 ? access_between_fences(x)
           : step == 3 ? access_after_post(x)
           : step == 4 ? ask_about_everything(x)
                       : send_every_type(x));
  }
  return score(x, INPUTS);
}

/* Each step waits for the send of the one before, and posts the receive of the one after. The
 * communicator is gone before the replays. */
RING_OBJECTIVE(requests_across_steps) {
  enum { STEPS = 9 };
  MPI_Comm comm;
  MPI_Request send = MPI_REQUEST_NULL, receive;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Irecv(b, length, MPI_DOUBLE, left, 0, comm, &receive);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    fill(a, length, x);
    MPI_Isend(a, length, MPI_DOUBLE, right, 0, comm, &send);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    absorb(x, step, score(b, length));
    MPI_Irecv(b, length, MPI_DOUBLE, MPI_ANY_SOURCE, 0, comm, &receive);
  }
  MPI_Cancel(&receive);
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  return score(x, INPUTS);
}

static void start_exchange(const double *x, MPI_Request *requests) {
  fill(a, length, x);
  MPI_Irecv(b, length, MPI_DOUBLE, left, 0, WORLD, &requests[0]);
  MPI_Isend(a, length, MPI_DOUBLE, right, 0, WORLD, &requests[1]);
}

static void send_ahead(double *x, int steps) {
  MPI_Request requests[2];
  start_exchange(x, requests);
  for (int step = 0; step < steps; ++step) {
    ebb_checkpoint_binomial(2);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    absorb(x, step, score(b, length));
    MPI_Sendrecv_replace(x + 7, 1, MPI_DOUBLE, left, 0, right, 0, WORLD, MPI_STATUS_IGNORE);
    start_exchange(x, requests);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  absorb(x, steps, score(b, length));
}

/* Each step starts the exchange that the next completes, also in the steps of another loop. */
RING_OBJECTIVE(halo_sent_ahead) {
  send_ahead(x, 9);
  for (int outer = 0; outer < 4; ++outer) {
    ebb_checkpoint_binomial(2);
    send_ahead(x, 4 + outer);
  }
  return score(x, INPUTS);
}

/* Only neighbours in a line talk, and each rank has another budget. One message passes the loop by.
 */
RING_OBJECTIVE(schedule_agreed_by_neighbours) {
  int before = rank ? rank - 1 : MPI_PROC_NULL, after = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  double early = x[0] * x[1], late;
  MPI_Request request;
  MPI_Isend(&early, 1, MPI_DOUBLE, right, 1, WORLD, &request);
  for (int step = 0; step < 40; ++step) {
    ebb_checkpoint_within((size_t)(rank + 1) << 21);
    fill(a, length, x);
    MPI_Sendrecv_replace(a, length, MPI_DOUBLE, after, 0, before, 0, WORLD, MPI_STATUS_IGNORE);
    absorb(x, step, score(a, length));
  }
  MPI_Recv(&late, 1, MPI_DOUBLE, left, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return late * score(x, INPUTS);
}

RING_OBJECTIVE(nested_loops) {
  for (int outer = 0; outer < 4; ++outer) {
    ebb_checkpoint_binomial(2);
    for (int inner = 0; inner < 3 + outer; ++inner) {
      ebb_checkpoint_periodic(2);
      absorb(x, inner, complete_in_any_order(x, 0));
    }
    double mine = score(x, INPUTS), total;
    MPI_Allreduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    absorb(x, outer, total);
  }
  return score(x, INPUTS);
}
