#include "ring.h"

/* A window on `c`, which holds three rows. */
static MPI_Win expose(const double *x) {
  MPI_Win window;
  MPI_Win_create(c, 3 * length * (MPI_Aint)sizeof(double), sizeof(double), MPI_INFO_NULL, WORLD,
                 &window);
  fill(c, 3 * length, x);
  fill(a, length, x);
  return window;
}

static double close_window(MPI_Win *window) {
  MPI_Win_free(window);
  return score(c, 3 * length) + score(b, length);
}

/* Writes the first row on the right, and reads the second on the left. */
static void put_and_get(MPI_Win window) {
  MPI_Put(a, length, MPI_DOUBLE, right, 0, length, MPI_DOUBLE, window);
  MPI_Get(b, length, MPI_DOUBLE, left, length, length, MPI_DOUBLE, window);
}

double access_between_fences(const double *x) {
  MPI_Win window = expose(x);
  MPI_Datatype alternate;
  MPI_Type_vector(length / 2, 1, 2, MPI_DOUBLE, &alternate);
  MPI_Type_commit(&alternate);
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  put_and_get(window);
  MPI_Accumulate(a, length, MPI_DOUBLE, 0, 2 * length, length, MPI_DOUBLE, MPI_SUM, window);
  double sum = score(c + length, length); /* reads what a neighbour is getting */
  MPI_Win_fence(0, window);
  MPI_Accumulate(b, length / 2, MPI_DOUBLE, size - 1, 1, 1, alternate, MPI_PROD, window);
  MPI_Put(a, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, 1, MPI_DOUBLE, window);
  MPI_Type_free(&alternate);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  return sum + close_window(&window);
}

RING_OBJECTIVE(fences) { return access_between_fences(x); }

double access_after_post(const double *x) {
  MPI_Win window = expose(x);
  MPI_Group all, neighbours;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, left == right ? 1 : 2, (int[]){left, right}, &neighbours);
  double sum = 0;
  for (int turn = 0; turn < 2; ++turn) {
    MPI_Win_post(neighbours, 0, window);
    MPI_Win_start(neighbours, 0, window);
    put_and_get(window);
    MPI_Win_complete(window);
    for (int done = turn; !done;)
      MPI_Win_test(window, &done);
    if (turn)
      MPI_Win_wait(window);
    sum += score(c, length) + score(b, length);
    fill(a, length, x);
    fill(c + length, length, x);
  }
  MPI_Group_free(&neighbours);
  MPI_Group_free(&all);
  return sum + close_window(&window);
}

RING_OBJECTIVE(post_and_start) { return access_after_post(x); }

/* No replay can repeat the order of locks. */
enum { MODES_WITHOUT_REPLAYS = (MORE_MODES) & ~OBJECTIVE_PUSH_FORWARD };
#undef MORE_MODES
#define MORE_MODES MODES_WITHOUT_REPLAYS

/* Each rank in turn multiplies the first rank's row, by reading and writing it under a lock. */
RING_OBJECTIVE(exclusive_locks) {
  MPI_Win window = expose(x);
  MPI_Barrier(WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Get(b, length, MPI_DOUBLE, 0, 0, length, MPI_DOUBLE, window);
  MPI_Win_flush(0, window);
  for (int i = 0; i < length; ++i)
    b[i] *= 0.5 + a[i];
  MPI_Put(b, length, MPI_DOUBLE, 0, 0, length, MPI_DOUBLE, window);
  MPI_Win_unlock(0, window);
  fill(b, length, x);
  return close_window(&window);
}

RING_OBJECTIVE(atomic_accesses) {
  MPI_Win window = expose(x);
  MPI_Request request;
  double larger = 2 + x[0], old, swapped;
  MPI_Barrier(WORLD);
  MPI_Win_lock_all(0, window);
  MPI_Get_accumulate(a, length, MPI_DOUBLE, b, length, MPI_DOUBLE, right, 0, length, MPI_DOUBLE,
                     MPI_SUM, window);
  MPI_Fetch_and_op(&larger, &old, MPI_DOUBLE, left, length, MPI_MAX, window);
  MPI_Rget_accumulate(x, 1, MPI_DOUBLE, &swapped, 1, MPI_DOUBLE, left, length + 1, 1, MPI_DOUBLE,
                      MPI_REPLACE, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Raccumulate(a, length, MPI_DOUBLE, 0, 2 * length, length, MPI_DOUBLE, MPI_SUM, window,
                  &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_flush_local_all(window);
  MPI_Win_unlock_all(window);
  return old * swapped + close_window(&window);
}

/* Displacements are addresses here, and each access has a request. */
RING_OBJECTIVE(dynamic_window) {
  MPI_Win window;
  MPI_Group owners;
  MPI_Aint mine, theirs[MOST_RANKS], row = length * (MPI_Aint)sizeof(double);
  MPI_Request requests[2];
  int members;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  MPI_Win_get_group(window, &owners);
  MPI_Group_size(owners, &members);
  EXPECT(members == size);
  MPI_Group_free(&owners);
  MPI_Win_attach(window, c, 3 * row);
  fill(c, 3 * length, x);
  fill(a, length, x);
  MPI_Get_address(c, &mine);
  MPI_Allgather(&mine, 1, MPI_AINT, theirs, 1, MPI_AINT, WORLD);
  MPI_Win_lock_all(0, window);
  MPI_Rput(a, length, MPI_DOUBLE, right, theirs[right], length, MPI_DOUBLE, window, &requests[0]);
  MPI_Rget(b, length, MPI_DOUBLE, left, theirs[left] + row, length, MPI_DOUBLE, window,
           &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Win_flush_local(right, window);
  MPI_Win_unlock_all(window);
  MPI_Barrier(WORLD);
  MPI_Win_detach(window, c);
  return close_window(&window);
}

static MPI_Win counter_window = MPI_WIN_NULL;
static int *counter;

static int free_counter(MPI_Comm comm, int key, void *value, void *extra) {
  MPI_Win_unlock_all(counter_window);
  return MPI_Win_free(&counter_window);
}

static void reset_counter(void) {
  find_ring();
  if (counter_window == MPI_WIN_NULL) {
    MPI_Win_allocate(2 * sizeof *counter, sizeof *counter, MPI_INFO_NULL, WORLD, &counter,
                     &counter_window);
    MPI_Win_lock_all(0, counter_window);
    int key; /* MPI_Finalize deletes this attribute. */
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_counter, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  }
  counter[0] = counter[1] = 0;
  MPI_Win_sync(counter_window);
  MPI_Barrier(WORLD);
}

/* Ranks draw jobs from a counter, in an epoch that is older than the derivative. */
OBJECTIVE(shared_counter, .setup = reset_counter) {
  int one = 1, zero = 0, job, old;
  double sum = 0;
  MPI_Bcast(x, INPUTS, MPI_DOUBLE, 0, WORLD);
  for (;;) {
    MPI_Fetch_and_op(&one, &job, MPI_INT, 0, 0, MPI_SUM, counter_window);
    MPI_Win_flush(0, counter_window);
    if (job >= INPUTS - 1)
      break;
    sum += (job + 1) * x[job] * x[job + 1];
  }
  MPI_Compare_and_swap(&one, &zero, &old, MPI_INT, size - 1, 1, counter_window);
  MPI_Win_flush_all(counter_window);
  MPI_Allreduce(MPI_IN_PLACE, &old, 1, MPI_INT, MPI_SUM, WORLD);
  EXPECT(old == size - 1);
  return sum;
}

/* Ranks write their own parts and each other's, and all read one number. They meet in fences, in a
 * barrier and in a sum. */
RING_OBJECTIVE(shared_memory) {
  double *mine, *next, *first, sum = 0;
  MPI_Aint bytes;
  int unit;
  MPI_Win window;
  MPI_Win_allocate_shared(4 * sizeof *mine, sizeof *mine, MPI_INFO_NULL, WORLD, &mine, &window);
  MPI_Win_shared_query(window, right, &bytes, &unit, &next);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &first);
  for (int i = 0; i < 4; ++i)
    mine[i] = x[i] * x[i + 1];
  MPI_Win_fence(0, window);
  next[3] = next[3] * first[0] + mine[1];
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  for (int step = 0; step < 3; ++step) {
    double value = next[step] * mine[3] + first[0] * x[step];
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    mine[step] = value / (1 + sum * sum) + mine[step];
    MPI_Win_sync(window);
    MPI_Barrier(WORLD);
    MPI_Win_sync(window);
  }
  sum *= next[2] + first[1];
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return sum;
}
