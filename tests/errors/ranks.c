/* An error returns if all ranks meet it before they talk. Otherwise it ends the job. */
#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <string.h>

static double x = 0.5, dx;

static double total(void *steps) {
  double sum;
  MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  for (long step = 0; step < *(long *)steps; ++step)
    sum = sin(sum);
  return sum * sum;
}

int main(int count, char **words) {
  int rank, ranks, right = 1;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ebb_set_errors(EBB_ERRORS_RETURN);
  const char *scenario = count > 1 ? words[1] : "";
  const ebb_var input = ebb_wrt(&x, &dx, 1);
  long none = 0, many = 10000000;

  for (int round = 0; round < 2; ++round) {
    const int spared = !strcmp(scenario, "alone") && rank == 0;
    right &= isnan(ebb_gradient(total, &none, spared ? &input : NULL, 1)) && ebb_last_error();
    if (ranks == 1 || !strcmp(scenario, "talking"))
      right &= isnan(ebb_gradient(total, &many, &input, 1)) && ebb_last_error();
    dx = 0;
    ebb_gradient(total, &none, &input, 1);
    right &= !ebb_last_error() && dx == ranks * ranks;
  }
  MPI_Finalize();
  return !right;
}
