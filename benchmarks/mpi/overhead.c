/* What derivatives add to communication: loops that do nothing but exchange halos or sum over the
 * ranks. Prints the time of one plain iteration, and the ratios of both modes to it. */
#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int count, iterations, left, right;
  double *u, *v;
} Problem;

/* Each iteration sends what the last one received, so that every derivative is needed. */
static double halos(void *context) {
  Problem *p = context;
  double *from = p->u, *to = p->v;
  for (int i = 0; i < p->iterations; ++i) {
    MPI_Request requests[4];
    MPI_Irecv(to, p->count, MPI_DOUBLE, p->left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(to + p->count, p->count, MPI_DOUBLE, p->right, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(from, p->count, MPI_DOUBLE, p->right, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(from + p->count, p->count, MPI_DOUBLE, p->left, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    double *received = to;
    to = from, from = received;
  }
  return from[0] + from[p->count];
}

static double sums(void *context) {
  Problem *p = context;
  double *from = p->u, *to = p->v;
  for (int i = 0; i < p->iterations; ++i) {
    MPI_Allreduce(from, to, p->count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    to[0] *= 0.5;
    double *received = to;
    to = from, from = received;
  }
  return from[0];
}

enum { PLAIN, REVERSE, FORWARD, MODES, ROUNDS = 7 };

static double time_once(double (*f)(void *), Problem *p, int mode, double *du) {
  size_t n = 2 * (size_t)p->count;
  for (size_t i = 0; i < n; ++i)
    p->u[i] = du[i] = 1;
  ebb_var input = ebb_wrt(p->u, du, n);
  double slope;
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  mode == PLAIN     ? f(p)
  : mode == REVERSE ? ebb_gradient(f, p, &input, 1)
                    : ebb_directional(f, p, &input, 1, &slope);
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static void measure(const char *name, double (*f)(void *), int count, int iterations) {
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double *memory = calloc(6 * (size_t)count, sizeof(double)),
         best[MODES] = {INFINITY, INFINITY, INFINITY};
  Problem p = {count,  iterations,        (rank + size - 1) % size, (rank + 1) % size,
               memory, memory + 2 * count};
  for (int turn = 0; turn < ROUNDS * MODES; ++turn)
    best[turn % MODES] =
        fmin(best[turn % MODES], time_once(f, &p, turn % MODES, memory + 4 * count));
  if (rank == 0)
    printf("%-10s %8zu %12.2f %9.2f %9.2f\n", name, count * sizeof(double),
           1e6 * best[PLAIN] / iterations, best[REVERSE] / best[PLAIN],
           best[FORWARD] / best[PLAIN]);
  free(memory);
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    printf("%-10s %8s %12s %9s %9s\n", "pattern", "bytes", "plain (us)", "reverse", "forward");
  measure("halo", halos, 1, 20000);
  measure("halo", halos, 1 << 20, 30);
  measure("allreduce", sums, 1, 20000);
  measure("allreduce", sums, 1 << 20, 30);
  return MPI_Finalize();
}
