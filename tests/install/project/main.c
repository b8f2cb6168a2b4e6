#include <ebb/ebb.h>
#include <mpi.h>

#ifndef _OPENMP
#error "the build has lost OpenMP"
#endif

double model(const double *x, int n);

static double objective(void *x) { return model(x, 3); }

int main(int argc, char **argv) {
  int provided, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  double x[3] = {1, 2, 3}, dx[3] = {0};
  ebb_var input = ebb_wrt(x, dx, 3);
  ebb_gradient(objective, x, &input, 1);
  MPI_Finalize();
  const double factor = ranks * 2 * (14 * ranks) * 2;
  return !(dx[0] == factor && dx[1] == 2 * factor && dx[2] == 3 * factor);
}
