/* Finds the conductivity along a rod from its temperatures, by Gauss-Newton steps under MPI.
 *
 * Each step solves J'J step = -J'r by conjugate gradients, where r is the misfit of the readings
 * and J its Jacobian. J is never formed: ebb gives its products. */
#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 24, READINGS = 3, STEPS_PER_READING = 15 };

/* A rank's piece of the rod. Each cell has the logarithm of the conductivity to its right. */
typedef struct {
  int first, cells, left, right;
  double model[CELLS], observed[READINGS * CELLS], misfit[READINGS * CELLS];
} Rod;

static void shift(const double *out, int to, double *in, int from) {
  MPI_Sendrecv(out, 1, MPI_DOUBLE, to, 0, in, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

/* The solver knows nothing of ebb. Heat flows in at the left end, and the right end stays cold. */
static double simulate(void *context) {
  Rod *rod = context;
  int n = rod->cells;
  double u[CELLS + 1] = {0}, flux[CELLS + 1] = {1};
  for (int i = 0; i < n; ++i)
    u[i] = CELLS - rod->first - i;
  for (int reading = 0; reading < READINGS; ++reading) {
    for (int step = 0; step < STEPS_PER_READING; ++step) {
      shift(&u[0], rod->left, &u[n], rod->right);
      for (int i = 0; i < n; ++i)
        flux[i + 1] = exp(rod->model[i]) * (u[i] - u[i + 1]);
      shift(&flux[n], rod->right, &flux[0], rod->left);
      for (int i = 0; i < n; ++i)
        u[i] += 0.15 * (flux[i] - flux[i + 1]);
    }
    for (int i = 0; i < n; ++i)
      rod->misfit[reading * n + i] = u[i] - rod->observed[reading * n + i];
  }
  return 0;
}

static double dot(const double *a, const double *b, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += a[i] * b[i];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/* The Jacobian at one model. Its products read and write the two arrays. */
typedef struct {
  double by_model[CELLS], by_misfit[READINGS * CELLS];
  ebb_recording *recording;
} Jacobian;

static void linearise(Jacobian *j, Rod *rod) {
  ebb_var vars[] = {ebb_wrt(rod->model, j->by_model, rod->cells),
                    ebb_output(rod->misfit, j->by_misfit, READINGS * rod->cells)};
  j->recording = ebb_record(simulate, rod, vars, 2, NULL);
}

/* by_model = J' by_misfit */
static void multiply_transposed(Jacobian *j) {
  for (int i = 0; i < CELLS; ++i)
    j->by_model[i] = 0;
  ebb_pull_back(j->recording, 0);
}

/* by_model = J'J direction */
static void multiply_twice(Jacobian *j, const double *direction) {
  for (int i = 0; i < CELLS; ++i)
    j->by_model[i] = direction[i];
  ebb_push_forward(j->recording);
  multiply_transposed(j);
}

/* Improves the model, and returns the number of products that it took. */
static int gauss_newton_step(Rod *rod) {
  int n = rod->cells, products = 0;
  double step[CELLS] = {0}, residual[CELLS], direction[CELLS] = {0};
  Jacobian j;
  linearise(&j, rod);
  for (int i = 0; i < READINGS * n; ++i)
    j.by_misfit[i] = -rod->misfit[i];
  multiply_transposed(&j);
  for (int i = 0; i < n; ++i)
    residual[i] = direction[i] = j.by_model[i];

  double norm = dot(residual, residual, n), goal = 1e-6 * norm;
  for (; norm > goal && products < 2 * CELLS; ++products) {
    multiply_twice(&j, direction);
    double length = norm / dot(direction, j.by_model, n), before = norm;
    for (int i = 0; i < n; ++i) {
      step[i] += length * direction[i];
      residual[i] -= length * j.by_model[i];
    }
    norm = dot(residual, residual, n);
    for (int i = 0; i < n; ++i)
      direction[i] = residual[i] + norm / before * direction[i];
  }
  ebb_release(j.recording);
  for (int i = 0; i < n; ++i)
    rod->model[i] += step[i];
  return products;
}

static double true_model(int cell) { return 0.5 * sin(0.4 * cell) - (cell / 4 == 3 ? 0.4 : 0); }

/* Takes the readings on the true rod, and starts from a uniform one. */
static Rod make_rod(int rank, int ranks) {
  Rod rod = {.first = CELLS * rank / ranks,
             .cells = CELLS * (rank + 1) / ranks - CELLS * rank / ranks,
             .left = rank > 0 ? rank - 1 : MPI_PROC_NULL,
             .right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
  for (int i = 0; i < rod.cells; ++i)
    rod.model[i] = true_model(rod.first + i);
  simulate(&rod);
  for (int i = 0; i < READINGS * rod.cells; ++i)
    rod.observed[i] = rod.misfit[i];
  for (int i = 0; i < rod.cells; ++i)
    rod.model[i] = 0;
  return rod;
}

static double distance_from_truth(const Rod *rod) {
  double error[CELLS];
  for (int i = 0; i < rod->cells; ++i)
    error[i] = rod->model[i] - true_model(rod->first + i);
  return sqrt(dot(error, error, rod->cells));
}

static int invert(int rank, int ranks) {
  Rod rod = make_rod(rank, ranks);
  if (rank == 0)
    printf("step  products  error of the model\n");
  for (int step = 1; step <= 10; ++step) {
    int products = gauss_newton_step(&rod);
    double error = distance_from_truth(&rod);
    if (rank == 0)
      printf("%4d %9d  %.1e\n", step, products, error);
    if (error < 1e-9)
      return 0;
  }
  return 1;
}

int main(int argc, char **argv) {
  int rank, ranks, status = 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks <= CELLS)
    status = invert(rank, ranks);
  else if (rank == 0)
    fprintf(stderr, "The rod has %d cells. Use at most as many ranks.\n", CELLS);
  MPI_Finalize();
  return status;
}
