/* An error returns if all ranks meet it at the same point. Otherwise it ends the job. */
#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <string.h>

static int rank, ranks;
static double x = 0.5, dx;
/* The step of the loop in which this rank fails. */
static int bad_step;

/* It has no source, and so no derivative. */
double foreign_square(double);

/* Messages go one way round a ring, so a rank has not heard from all that it talks to. */
static double total(void *context) {
  double own = x, sum = 0;
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_periodic(2);
    MPI_Sendrecv_replace(&own, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (step == bad_step)
      sum = foreign_square(sum);
  }
  return sum * sum;
}

/* Rank 0 is a message ahead of the others when they all fail. */
static double unreceived(void *context) {
  if (rank == 0)
    MPI_Send(&x, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  return foreign_square(x);
}

static double pending(void *context) {
  MPI_Barrier(MPI_COMM_WORLD);
  double own = x;
  MPI_Request request;
  MPI_Ibcast(&own, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD, &request);
  return foreign_square(x);
}

static int has_failed(double value) { return isnan(value) && ebb_last_error(); }

int main(int count, char **words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ebb_set_errors(EBB_ERRORS_RETURN);
  const char *scenario = count > 1 ? words[1] : "";
  const ebb_var input = ebb_wrt(&x, &dx, 1);
  double slope;
  if (!strcmp(scenario, "unreceived"))
    ebb_gradient(unreceived, NULL, &input, 1);
  if (!strcmp(scenario, "pending"))
    ebb_gradient(pending, NULL, &input, 1);

  int right = 1;
  for (int step = 0; step < 4; ++step) {
    bad_step = -1;
    const int spared = !strcmp(scenario, "alone") && rank == 0;
    right &= has_failed(ebb_gradient(total, NULL, spared ? &input : NULL, 1));
    bad_step = !strcmp(scenario, "one-returns") && rank == 0 ? -1 : 3 - step;
    dx = 1;
    right &= has_failed(ebb_gradient(total, NULL, &input, 1)) && dx == 1;
    right &= has_failed(ebb_directional(total, NULL, &input, 1, &slope));
    bad_step = -1;
    ebb_directional(total, NULL, &input, 1, &slope);
    right &= !ebb_last_error() && slope == ranks * ranks;
    ebb_gradient(total, NULL, &input, 1);
    right &= !ebb_last_error() && dx == 1 + ranks * ranks;
  }
  MPI_Finalize();
  return !right;
}
