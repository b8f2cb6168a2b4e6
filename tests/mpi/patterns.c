/* Random programs. All ranks draw the same list of events and play their own parts in its order, so
 * no program deadlocks. $PROGRAMS says how many there are. */
#include "ring.h"

#include <stdint.h>

enum { EVENTS = 24, SHORT = 5, LONG = 600, SLOT = MOST_RANKS * LONG, SLOTS = 12 };

static uint64_t state;
static int draw(int bound) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (int)((state >> 33) % bound);
}

/* Slot k has the k-th stretch of `a` to send from and of `b` to receive into. */
static MPI_Request requests[SLOTS];
static int used[SLOTS];

/* Folds what a slot has received into x, so that later messages depend on it. */
static void retire(double *x, int slot) {
  if (slot % 2)
    MPI_Wait(&requests[slot], MPI_STATUS_IGNORE);
  for (int done = 0; !done;)
    MPI_Test(&requests[slot], &done, MPI_STATUS_IGNORE);
  if (used[slot])
    x[slot] = 0.7 * x[slot] + 0.3 * (0.5 + 0.2 * score(b + slot * SLOT, used[slot]));
  used[slot] = 0;
}

static void claim(double *x, int slot, int n) {
  retire(x, slot);
  fill(a + slot * SLOT, n, x);
  fill(b + slot * SLOT, used[slot] = n, x);
}

static void play_message(double *x, int event, int n) {
  int from = draw(size), to = draw(size), out = draw(SLOTS),
      in = (out + 1 + draw(SLOTS - 1)) % SLOTS;
  int style = draw(4), wildcard = draw(4), blocks = draw(3) == 0 && from != to;
  /* A receive from any source needs a tag that nobody else uses. */
  int tag = wildcard == 0 ? 2 + event : draw(2);
  if (rank == to)
    claim(x, in, n + 1);
  if (rank == from)
    claim(x, out, n);
  if (rank == to) {
    MPI_Irecv(b + in * SLOT, n + 1, MPI_DOUBLE, wildcard == 0 ? MPI_ANY_SOURCE : from,
              wildcard == 1 ? MPI_ANY_TAG : tag, WORLD, &requests[in]);
    if (blocks)
      retire(x, in);
  }
  if (rank != from)
    return;
  double *data = a + out * SLOT;
  style == 0   ? MPI_Send(data, n, MPI_DOUBLE, to, tag, WORLD)
  : style == 1 ? MPI_Ssend(data, n, MPI_DOUBLE, to, tag, WORLD)
  : style == 2 ? MPI_Isend(data, n, MPI_DOUBLE, to, tag, WORLD, &requests[out])
               : MPI_Issend(data, n, MPI_DOUBLE, to, tag, WORLD, &requests[out]);
}

static void play_collective(double *x, int n) {
  int slot = draw(SLOTS), root = draw(size), kind = draw(8);
  double *from = a + slot * SLOT, *to = b + slot * SLOT;
  MPI_Request *request = &requests[slot];
  claim(x, slot, size * n);
  kind == 0   ? MPI_Bcast(to, n, MPI_DOUBLE, root, WORLD)
  : kind == 1 ? MPI_Scan(from, to, n, MPI_DOUBLE, MPI_SUM, WORLD)
  : kind == 2 ? MPI_Ibcast(to, n, MPI_DOUBLE, root, WORLD, request)
  : kind == 3 ? MPI_Iallreduce(from, to, n, MPI_DOUBLE, MPI_SUM, WORLD, request)
  : kind == 4 ? MPI_Ireduce(from, to, n, MPI_DOUBLE, MPI_PROD, root, WORLD, request)
  : kind == 5 ? MPI_Ialltoall(from, n, MPI_DOUBLE, to, n, MPI_DOUBLE, WORLD, request)
  : kind == 6 ? MPI_Igather(from, n, MPI_DOUBLE, to, n, MPI_DOUBLE, root, WORLD, request)
              : MPI_Ibarrier(WORLD, request);
}

double play_program(const double *inputs, int seed) {
  double x[INPUTS];
  for (int i = 0; i < INPUTS; ++i)
    x[i] = inputs[i];
  for (int slot = 0; slot < SLOTS; ++slot)
    requests[slot] = MPI_REQUEST_NULL;
  state = seed;
  for (int event = 0; event < EVENTS; ++event) {
    int kind = draw(6), n = draw(5) ? draw(SHORT) : LONG - 1;
    if (kind < 4)
      play_message(x, seed % 1000 * EVENTS + event, n);
    else if (kind == 4)
      play_collective(x, n);
    else
      retire(x, (draw(SLOTS) + rank) % SLOTS);
  }
  for (int k = 0; k < SLOTS; ++k)
    retire(x, (5 * k + rank) % SLOTS);
  return score(x, SLOTS);
}

static int programs;

static void count_programs(void) {
  find_ring();
  programs = getenv("PROGRAMS") ? atoi(getenv("PROGRAMS")) : 20;
}

OBJECTIVE(random_programs, .setup = count_programs) {
  double sum = 0;
  MPI_Barrier(WORLD);
  for (int seed = 0; seed < programs; ++seed)
    sum += play_program(x, seed);
  return sum;
}
