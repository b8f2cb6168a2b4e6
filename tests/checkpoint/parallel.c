/* Marked loops that communicate, that open parallel regions, and that stand in one. */
#include "objectives.h"

#include <fenv.h>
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

/* Ranks get different shares of the work. Binds to the region around it, if there is one. The
 * plain calls run this loop very often, and must avoid the race in libomp's work stealing too. */
static void advance(double *u, double *flux, double inflow) {
  const int cells = N - 7 * (neighbour(0) % 4);
#pragma omp for schedule(monotonic : dynamic, 3)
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

/* Binds to the region around it, if there is one. */
static void relax(double *next, const double *u, const double *x, double inflow) {
#pragma omp for
  for (int i = 0; i < N; ++i)
    next[i] = 0.3 * sin(i ? u[i - 1] : inflow) + 0.3 * u[i] + 0.3 * x[i];
}

/* An integer has no derivative. */
static double frozen(double value) { return (double)(long long)(value * 0x1p52) * 0x1p-52; }

static void solve_beforehand(double *u, const double *x) {
  double next[N];
  for (int i = 0; i < N; ++i)
    u[i] = 0;
  for (int count = 0; count < 70; ++count) {
    relax(next, u, x, pass_on(u[N - 1]));
    for (int i = 0; i < N; ++i)
      u[i] = frozen(next[i]);
  }
}

/* Ranks tape different steps of the loop around it. */
OBJECTIVE(warm_on_all_ranks, .iterative = true) {
  double a[N], b[N], *u = a, *next = b, sum = 0;
  for (int step = 0; step < 3; ++step) {
    ebb_checkpoint_periodic(1 + neighbour(0));
    solve_beforehand(u, x);
    for (double change = 1; change > 1e-12;) {
      ebb_fixed_point(1e-13);
      double inflow = pass_on(u[N - 1]), *old = u;
#pragma omp parallel
      relax(next, u, x, inflow);
      change = fabs(next[3] - u[3]);
      u = next, next = old;
      MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    sum += x[step] = weigh(u) / N;
  }
  return sum;
}

OBJECTIVE(warm_in_a_region, .iterative = true) {
  double u[N], next[N], inflow, change;
  solve_beforehand(u, x);
#pragma omp parallel
  do {
    ebb_fixed_point(1e-13);
#pragma omp master
    inflow = pass_on(u[N - 1]);
#pragma omp barrier
    relax(next, u, x, inflow);
#pragma omp master
    {
      change = fabs(next[3] - u[3]);
      MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
      for (int i = 0; i < N; ++i)
        u[i] = next[i];
    }
#pragma omp barrier
  } while (change > 1e-12);
  return weigh(u);
}

OBJECTIVE(warm_on_each_thread, .iterative = true) {
  double u[N];
#pragma omp parallel for schedule(dynamic, 2)
  for (int i = 0; i < N; ++i)
    for (u[i] = i % 2 ? frozen(sqrt(x[i])) : 1;;) {
      ebb_fixed_point(1e-13);
      double residual = x[i] - u[i] * u[i];
      if (fabs(residual) < 1e-14)
        break;
      u[i] += 0.3 * residual;
    }
  return weigh(u);
}

OBJECTIVE(counted_by_all_threads, .by_name = true) {
  static int iterations;
#pragma omp parallel for
  for (int i = 0; i < N; ++i)
    for (int count = 0; count < 9; ++count) {
      ebb_fixed_point(1e-13);
      x[i] = 0.5 * cos(x[i]);
#pragma omp atomic
      ++iterations;
    }
  return weigh(x) + iterations;
}

/* The order of the additions varies, and that is no fault of a replay. */
OBJECTIVE(atomic_sums_in_steps) {
  for (int step = 0; step < 12; ++step) {
    ebb_checkpoint_binomial(3);
    double mean = 0;
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < N; ++i)
#pragma omp atomic
      mean += x[i] / N;
    for (int i = 0; i < N; ++i)
      x[i] += 0.1 * sin(mean - x[i]);
  }
  return weigh(x);
}

OBJECTIVE(each_thread_rounds_its_way) {
  static volatile double speed = 0.37;
  double cost = 0;
#pragma omp parallel reduction(+ : cost)
  {
    for (int step = 0; step < 14; ++step) {
      ebb_checkpoint_binomial(2);
      if (step == 4 + omp_get_thread_num())
        fesetround(FE_UPWARD);
      cost = 0.9 * cost + x[0] * x[lrint(speed * step + 0.1)];
#pragma omp barrier
    }
    fesetround(FE_TONEAREST);
  }
  return cost;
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
