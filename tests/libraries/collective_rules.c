/* Rules and solvers that communicate, where the ranks' derivatives differ in size or are zero. */
#include "foreign.h"
#include "objectives.h"

#include <ebb/rules.h>
#include <math.h>
#include <mpi.h>
#include <string.h>

enum { N = 6 };

static int rank_in(MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

static double total(double part, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, comm);
  return part;
}

/* The sum of all ranks' squares. */
static double energy(double u) { return total(u * u, MPI_COMM_WORLD); }

static void energy_forward(const double *u, const double *du, const double *e, double *de) {
  (void)e;
  *de = total(2 * *u * *du, MPI_COMM_WORLD);
}

static void energy_reverse(const double *u, double *du, const double *e, const double *de) {
  (void)e;
  *du = 2 * *u * total(*de, MPI_COMM_WORLD);
}

static void energy_second(const double *u, const double *tu, double *du, const double *e,
                          const double *te, const double *de) {
  (void)u, (void)te;
  energy_reverse(tu, du, e, de);
}

EBB_SECOND_ORDER_RULE(energy, NULL, energy_forward, energy_reverse, energy_second);

OBJECTIVE(rule_with_zeros_on_some_ranks) {
  int rank = rank_in(MPI_COMM_WORLD);
  double first = energy(rank == 0 ? x[0] : 2), second = energy(x[1]);
  return first * x[2] + (rank == 0 ? second * second : 0);
}

/* A diagonal, plus a multiple of the matrix of ones. The context is the communicator. */
static void multiply(void *context, const double *entries, const double *in, double *out) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += in[i];
  sum = total(sum, *(MPI_Comm *)context);
  for (int i = 0; i < N; ++i)
    out[i] = (2 + entries[i]) * in[i] + 0.1 * sum;
}

static double dot(const double *a, const double *b, void *context) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += a[i] * b[i];
  return total(sum, *(MPI_Comm *)context);
}

/* Conjugate gradients with an absolute tolerance. */
static void solve(void *context, const double *entries, const double *b, double *u) {
  double r[N], p[N], q[N], squares = dot(b, b, context);
  memcpy(r, b, sizeof r);
  memcpy(p, b, sizeof p);
  memset(u, 0, sizeof r);
  while (squares > 1e-32) {
    multiply(context, entries, p, q);
    double step = squares / dot(p, q, context), before = squares;
    for (int i = 0; i < N; ++i)
      u[i] += step * p[i], r[i] -= step * q[i];
    squares = dot(r, r, context);
    for (int i = 0; i < N; ++i)
      p[i] = r[i] + squares / before * p[i];
  }
}

/* For a diagonal alone, and with such a tolerance too. */
static void divide(void *context, const double *entries, const double *b, double *u) {
  (void)context;
  for (int i = 0; i < N; ++i)
    u[i] = fabs(b[i]) > 1e-18 ? b[i] / entries[i] : 0;
}

static MPI_Comm world, halves;
static const double fixed[N] = {1, 2, 3, 1, 2, 3};

static void make_communicators(void) {
  static bool made;
  world = MPI_COMM_WORLD;
  if (!made)
    MPI_Comm_split(world, rank_in(world) / 2, 0, &halves);
  made = true;
}

static double squares_of(const double *u) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += (1 + i) * u[i] * u[i];
  return sum;
}

OBJECTIVE(sizes_differ, .setup = make_communicators) {
  double b[N], u[N];
  for (int i = 0; i < N; ++i)
    b[i] = (1 + 20 * rank_in(world)) * x[8 + i];
  ebb_linear_solve(solve, solve, multiply, &world, x, N, b, u, N);
  return squares_of(u);
}

OBJECTIVE(one_rank_looks, .setup = make_communicators) {
  double u[N], v[N], unused[N];
  ebb_linear_solve(solve, solve, multiply, &world, x, N, x + 8, u, N);
  ebb_linear_solve(solve, solve, multiply, &world, x, N, u, unused, N);
  ebb_linear_solve(solve, solve, NULL, &world, fixed, N, u, v, N);
  return rank_in(world) == 0 ? squares_of(v) : 0;
}

/* The weight makes the adjoints of the solve tiny. */
static double tiny_adjoints(ebb_operator *solver, ebb_operator *product, MPI_Comm *comm,
                            double *x) {
  double u[N];
  ebb_linear_solve(solver, solver, product, comm, product ? x : fixed, N, x + 8, u, N);
  return 1e-30 * squares_of(u);
}

OBJECTIVE(tiny_adjoints_across_ranks, .setup = make_communicators) {
  return tiny_adjoints(solve, multiply, &world, x);
}

OBJECTIVE(tiny_adjoints_on_each_rank, .setup = make_communicators) {
  double u[N], sum = 0;
  for (int k = 0; k <= rank_in(world); ++k) {
    ebb_linear_solve(divide, divide, NULL, NULL, fixed, N, x + k, u, N);
    sum += 1e-30 * squares_of(u);
  }
  return sum;
}

/* Each half has its own number of steps. */
OBJECTIVE(halves_in_steps, .setup = make_communicators) {
  int steps = 4 + rank_in(world) / 2;
  for (int step = 0; step < steps; ++step) {
    ebb_checkpoint_binomial(2);
    double u[N];
    ebb_linear_solve(solve, solve, multiply, &halves, x, N, x + 8, u, N);
    for (int i = 0; i < N; ++i)
      x[8 + i] = 1 + sin(u[i]);
  }
  return squares_of(x + 8);
}

/* Only the solver shows who shares the system. */
OBJECTIVE(tiny_adjoints_without_a_product, .setup = make_communicators) {
  return tiny_adjoints(solve, NULL, &world, x);
}

OBJECTIVE(tiny_adjoints_without_source) {
  double a[] = {3, 1, 1, 2}, u[2], sum = 0;
  for (int k = 0; k <= rank_in(MPI_COMM_WORLD); ++k) {
    ebb_linear_solve(foreign_solve_roughly, foreign_solve_roughly, NULL, NULL, a, 4, x + k, u, 2);
    sum += 1e-30 * u[0] * u[1];
  }
  return sum;
}

static double from_neighbour(double u, int distance, bool named) {
  int rank = rank_in(MPI_COMM_WORLD), size;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Sendrecv_replace(&u, 1, MPI_DOUBLE, (rank + size + distance) % size, 0,
                       named ? (rank + size - distance) % size : MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  return u;
}

static double shift(double u, int named) { return from_neighbour(u, 1, named); }

static void shift_forward(const double *u, const double *du, int named, const double *v,
                          double *dv) {
  (void)u, (void)v;
  *dv = from_neighbour(*du, 1, named);
}

static void shift_reverse(const double *u, double *du, int named, const double *v,
                          const double *dv) {
  (void)u, (void)v;
  *du = from_neighbour(*dv, -1, named);
}

static void shift_second(const double *u, const double *tu, double *du, int named, const double *v,
                         const double *tv, const double *dv) {
  (void)u, (void)tu, (void)du, (void)named, (void)v, (void)tv, (void)dv;
}

EBB_SECOND_ORDER_RULE(shift, NULL, shift_forward, shift_reverse, shift_second);

enum link { COLLECTIVE, MESSAGES, WILDCARD, SOLVER };

/* Nothing else connects the ranks, and each would choose another schedule. */
static double in_steps(double *x, enum link link) {
  int snapshots = 2 + 3 * rank_in(world);
  for (int step = 0; step < 8; ++step) {
    ebb_checkpoint_binomial(snapshots);
    double u[N];
    if (link == SOLVER)
      ebb_linear_solve(solve, solve, NULL, &world, fixed, N, x, u, N);
    else
      u[0] = link == COLLECTIVE ? 0.1 * energy(x[0]) : shift(x[0], link == MESSAGES);
    x[0] = 0.9 * x[0] + 0.2 * x[1] * sin(u[0]);
  }
  return x[0];
}

OBJECTIVE(collective_in_steps, .setup = make_communicators) { return in_steps(x, COLLECTIVE); }
OBJECTIVE(messages_in_steps, .setup = make_communicators) { return in_steps(x, MESSAGES); }
OBJECTIVE(solver_in_steps, .setup = make_communicators) { return in_steps(x, SOLVER); }
OBJECTIVE(wildcard_in_steps, .setup = make_communicators, .by_name = true) {
  return in_steps(x, WILDCARD);
}

/* Its messages reach ranks that share no collective. */
static void divide_shifted(void *context, const double *entries, const double *b, double *u) {
  double shifted[N];
  for (int i = 0; i < N; ++i)
    shifted[i] = from_neighbour(b[i], *(int *)context, true);
  divide(NULL, entries, shifted, u);
}

/* The tolerance drops only some entries of the adjoint. */
OBJECTIVE(tolerance_without_a_scale, .by_name = true) {
  static int distance = 1;
  double u[N];
  ebb_linear_solve(divide_shifted, divide_shifted, NULL, &distance, fixed, N, x, u, N);
  return 1e-17 * u[0] + 1e-19 * u[1];
}
