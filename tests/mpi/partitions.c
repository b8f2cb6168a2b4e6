/* The example solver's gradient does not depend on how its rows are split. One rank writes the
 * gradient to the file that the argument names, and any other number of ranks compares with that.
 */
#include "../../examples/waveform_inversion/wave.h"

#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

enum { SIDE = 64, CELLS = SIDE * SIDE, STEPS = 120, SNAPSHOTS = 16 };

static double gradient[CELLS], reference[CELLS];

static double misfit(void *survey) { return survey_misfit(survey); }

static void set_speeds(struct survey *survey, double contrast) {
  for (size_t cell = 0; cell < survey_cells(survey); ++cell)
    survey->speed[cell] = 2000 + contrast * sin(0.1 * (survey->first_row * SIDE + cell));
}

static void differentiate(void) {
  struct survey survey = survey_create(SIDE, STEPS, SNAPSHOTS);
  set_speeds(&survey, 100);
  survey_observe(&survey);
  set_speeds(&survey, 0);
  ebb_var speed = ebb_wrt(survey.speed, gradient + survey.first_row * SIDE, survey_cells(&survey));
  ebb_gradient(misfit, &survey, &speed, 1);
  MPI_Allreduce(MPI_IN_PLACE, gradient, CELLS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  survey_destroy(&survey);
}

static bool write_reference(const char *path) {
  FILE *file = fopen(path, "wb");
  return file && fwrite(gradient, sizeof gradient, 1, file) == 1 && fclose(file) == 0;
}

static bool matches_reference(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file || fread(reference, sizeof reference, 1, file) != 1 || fclose(file) != 0)
    return false;
  double error = 0, whole = 0;
  for (int cell = 0; cell < CELLS; ++cell) {
    error = hypot(error, gradient[cell] - reference[cell]);
    whole = hypot(whole, reference[cell]);
  }
  printf("relative difference from one rank: %.1e\n", error / whole);
  return error / whole <= 1e-12;
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  differentiate();
  MPI_Finalize();
  if (rank != 0)
    return 0;
  return argc == 2 && (size == 1 ? write_reference : matches_reference)(argv[1]) ? 0 : 1;
}
