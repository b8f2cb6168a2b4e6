/* One gradient of the example's wave solver. Usage: long_run CELLS_ALONG_A_SIDE STEPS
 * Prints its time in primals, and its peak memory above the primal's on the rank that took most. */
#include "../../examples/waveform_inversion/wave.h"

#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static double misfit(void *survey) { return survey_misfit(survey); }

static void set_speed(struct survey *s, double speed) {
  for (size_t cell = 0; cell < survey_cells(s); ++cell)
    s->speed[cell] = speed;
}

static double over_ranks(double own, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return own;
}

static double now(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime();
}

static double peak_mebibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024.0;
}

int main(int argc, char **argv) {
  if (argc != 3 || atoi(argv[1]) < 16 || atoi(argv[2]) < 1)
    return fprintf(stderr, "Usage: %s CELLS_ALONG_A_SIDE STEPS\n", argv[0]), 1;
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  struct survey s = survey_create(atoi(argv[1]), atoi(argv[2]), /*snapshots=*/100);
  const size_t cells = survey_cells(&s);
  double *gradient = calloc(cells, sizeof *gradient);
  set_speed(&s, 0.85 * TOP_SPEED);
  survey_observe(&s);
  set_speed(&s, 0.8 * TOP_SPEED);

  const double start = now();
  survey_misfit(&s);
  const double memory = peak_mebibytes(), middle = now();
  const ebb_var variables[] = {ebb_wrt(s.speed, gradient, cells), ebb_const(s.sponge, cells),
                               ebb_const(s.observed, (size_t)s.steps * s.station_count)};
  ebb_gradient(misfit, &s, variables, 3);
  const double end = now(), more = over_ranks(peak_mebibytes() - memory, MPI_MAX);

  double squares = 0;
  for (size_t cell = 0; cell < cells; ++cell)
    squares += gradient[cell] * gradient[cell];
  const double norm = sqrt(over_ranks(squares, MPI_SUM));
  if (rank == 0)
    printf("primal %.2f s, gradient %.1f primals, %.0f MiB above the primal, norm %.12g\n",
           middle - start, (end - middle) / (middle - start), more, norm);
  free(gradient);
  survey_destroy(&s);
  MPI_Finalize();
}
