/* Marked loops that communicate, that open parallel regions, and that stand in one. */
#include "objectives.h"

#include <math.h>
#include <mpi.h>
#include <omp.h>

enum { N = INPUTS };

static int neighbour(int distance) {
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return (rank + size + distance) % size;
}

static double pass_on(double value) {
  double got;
  MPI_Sendrecv(&value, 1, MPI_DOUBLE, neighbour(1), 0, &got, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return got;
}

static double weigh(const double *u) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += (1 + neighbour(0) + 0.1 * i) * u[i] * u[i];
  return sum;
}

/* Ranks get different shares of the work. Binds to the region around it, if there is one. */
static void advance(double *u, double *flux, double inflow) {
  const int cells = N - 7 * (neighbour(0) % 4);
#pragma omp for schedule(dynamic, 3)
  for (int i = 0; i < cells; ++i)
    flux[i] = 0.05 * sin(u[i] * (i ? u[i - 1] : inflow));
#pragma omp for
  for (int i = 0; i < cells; ++i)
    u[i] += flux[i] - flux[(i + 1) % cells];
}

OBJECTIVE(regions_in_steps) {
  double flux[N], time = 0;
  while (time < 3) {
    ebb_checkpoint_binomial(2 + neighbour(0));
    double inflow = pass_on(x[5]), allowed = 0.3 / (1 + x[2] * x[2]), dt;
#pragma omp parallel
    advance(x, flux, inflow);
    MPI_Allreduce(&allowed, &dt, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    time += dt;
  }
  return time * weigh(x);
}

OBJECTIVE(budgets_that_differ) {
  double flux[N];
  for (int step = 0; step < 60; ++step) {
    ebb_checkpoint_within((size_t)(2 + neighbour(0)) << 14);
    advance(x, flux, pass_on(x[5]));
  }
  return weigh(x);
}

OBJECTIVE(ranks_on_their_own) {
  double flux[N];
  for (int step = 0; step < 9 + 4 * neighbour(0); ++step) {
    ebb_checkpoint_binomial(2);
    advance(x, flux, x[9]);
  }
  return weigh(x) * pass_on(x[1]);
}

OBJECTIVE(receive_posted_a_step_ahead) {
  double flux[N], inflow, outflow;
  MPI_Request request;
  MPI_Irecv(&inflow, 1, MPI_DOUBLE, neighbour(-1), 1, MPI_COMM_WORLD, &request);
  for (int step = 0; step < 11; ++step) {
    ebb_checkpoint_binomial(3);
    outflow = x[4];
    MPI_Send(&outflow, 1, MPI_DOUBLE, neighbour(1), 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    advance(x, flux, inflow);
    if (step < 10)
      MPI_Irecv(&inflow, 1, MPI_DOUBLE, neighbour(-1), 1, MPI_COMM_WORLD, &request);
  }
  return weigh(x);
}

static double drift;
#pragma omp threadprivate(drift)

OBJECTIVE(loop_in_a_region) {
  double flux[N], inflow, cost = 0;
#pragma omp parallel reduction(+ : cost)
  {
    const int thread = omp_get_thread_num();
    drift = x[thread];
#pragma omp barrier
    for (int step = 0; step < 14; ++step) {
      ebb_checkpoint_binomial(3);
#pragma omp master
      inflow = pass_on(x[5]);
#pragma omp barrier
      for (int substep = 0; substep < step % 4; ++substep) {
        ebb_checkpoint_periodic(1);
        advance(x, flux, inflow);
      }
      drift = sin(drift + x[thread + step]);
      cost += drift * drift;
#pragma omp barrier
    }
  }
  return cost + weigh(x);
}

OBJECTIVE(loop_for_each_thread) {
#pragma omp parallel for
  for (int i = 0; i < N; ++i)
    for (int step = 0; step < 3 + i % 5; ++step) {
      ebb_checkpoint_binomial(2);
      x[i] += 0.1 * sin(x[i] * step);
    }
  return weigh(x);
}

OBJECTIVE(steady_on_all_ranks, .iterative = true) {
  double u[N] = {0}, change = 1;
  while (change > 1e-15) {
    ebb_fixed_point(1e-13);
    double inflow = pass_on(u[N - 1]);
    change = 0;
    for (int i = N - 1; i >= 0; --i) {
      double value = 0.3 * sin(i ? u[i - 1] : inflow) + 0.2 * u[i] + 0.3 * x[i];
      change = fmax(change, fabs(value - u[i]));
      u[i] = value;
    }
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  return weigh(u);
}

/* Each message is received, but not in the step that sent it. */
OBJECTIVE(different_lengths, .by_name = true) {
  const int exchanges = 1 + neighbour(0) % 2;
  for (int step = 0; step < 12 / exchanges; ++step) {
    ebb_checkpoint_binomial(2);
    for (int i = 0; i < exchanges; ++i)
      x[0] = sin(x[0] + pass_on(x[0]));
  }
  return x[0];
}

/* As when EBB_CHECKPOINT_BUDGET reaches only some of the ranks. */
OBJECTIVE(different_markers, .by_name = true) {
  const int odd = neighbour(0) % 2;
  for (int step = 0; step < 12; ++step) {
    if (odd)
      ebb_checkpoint_binomial(3);
    else
      ebb_checkpoint_within(1 << 20);
    x[0] = sin(x[0] + pass_on(x[0]));
  }
  return x[0];
}
