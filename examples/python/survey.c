/* Offers the MPI solver of ../waveform_inversion to Python. closure.py has the commands. */
#include "../waveform_inversion/wave.h"

#include <ebb/export.h>
#include <string.h>

static struct survey survey;

/* Returns how many of the square's rows are this rank's, and gives the first of them. */
int begin(int size, int steps, int *first_row) {
  survey = survey_create(size, steps, /*snapshots=*/30);
  *first_row = survey.first_row;
  return survey.rows;
}

void observe(const double *speed) {
  memcpy(survey.speed, speed, survey_cells(&survey) * sizeof *speed);
  survey_observe(&survey);
}

double misfit(const double *speed, size_t rows, size_t columns) {
  memcpy(survey.speed, speed, rows * columns * sizeof *speed);
  return survey_misfit(&survey);
}
EBB_EXPORT(misfit, speed[rows][columns], rows, columns);
