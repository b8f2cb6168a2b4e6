/* MPI calls within regions. */
#include "common.h"

#include <mpi.h>

/* The harness asks for less. */
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  (void)required;
  return PMPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, provided);
}

static int neighbour(int distance) {
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return (rank + size + distance) % size;
}

static double shift(double value, int sendTag, int receiveTag) {
  double received;
  MPI_Sendrecv(&value, 1, MPI_DOUBLE, neighbour(1), sendTag, &received, 1, MPI_DOUBLE,
               neighbour(-1), receiveTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return received;
}

/* Whichever thread gets there first starts the exchange, and perhaps another ends it. */
OBJECTIVE(one_thread_at_a_time) {
  static double u[CELLS];
  double edge, halo, total = 0, sum = 0;
  MPI_Request requests[2];
#pragma omp parallel
  {
#pragma omp single
    {
      edge = x[0] * x[1];
      MPI_Irecv(&halo, 1, MPI_DOUBLE, neighbour(-1), 0, MPI_COMM_WORLD, &requests[0]);
      MPI_Isend(&edge, 1, MPI_DOUBLE, neighbour(1), 0, MPI_COMM_WORLD, &requests[1]);
    }
#pragma omp for schedule(dynamic, 50) reduction(+ : sum)
    for (int i = 0; i < CELLS; ++i)
      sum += u[i] = edge * input(x, i) / CELLS;
#pragma omp single
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#pragma omp master
    MPI_Allreduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#pragma omp barrier
#pragma omp for
    for (int i = 0; i < CELLS; ++i)
      u[i] *= CELLS * halo / total;
  }
  return weigh(u, CELLS);
}

/* Each thread talks to a thread of another number on the next rank. */
OBJECTIVE(all_threads_at_once) {
  double shares[MOST_THREADS] = {0};
#pragma omp parallel
  {
    int me = omp_get_thread_num(), other = (me + 1) % omp_get_num_threads();
    double value = x[me];
    for (int round = 0; round < 3; ++round)
      value = sin(shift(value, me, other)) * x[20 + round];
    shares[me] = value;
  }
  return weigh(shares, MOST_THREADS);
}
