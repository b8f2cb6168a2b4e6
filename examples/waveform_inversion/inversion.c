#include "inversion.h"

#include <ebb/check.h>
#include <math.h>
#include <mpi.h>
#include <nlopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* L-BFGS starts with a step of the gradient's own length, so the unknowns need a fitting unit. */
static const double UNIT = 600; /* m/s, for a square of 100 cells a side */

/* The gradient is singular at the stations, so only the rock well within their ring is fitted. */
static const double FITTED_RADIUS = 0.32;

struct inversion {
  struct survey *survey;
  double *model, unit;
  int budget, evaluations;
  double *history, first_misfit, start_time;
};

static double misfit(void *survey) { return survey_misfit(survey); }

static size_t first_cell(const struct survey *s) { return (size_t)s->first_row * s->size; }

void set_model(struct survey *s, const double *model) {
  for (size_t cell = 0; cell < survey_cells(s); ++cell)
    s->speed[cell] = BACKGROUND_SPEED + model[first_cell(s) + cell];
}

bool check_gradient(struct survey *s) {
  const ebb_var speed = ebb_wrt(s->speed, NULL, survey_cells(s));
  return ebb_check_ranks(misfit, s, &speed, 1, MPI_COMM_WORLD);
}

/* The misfit of all ranks, and its derivative by the speed in every cell of the square. */
static double misfit_and_gradient(struct survey *s, double *gradient) {
  const int cells = s->size * s->size;
  memset(gradient, 0, cells * sizeof *gradient);
  const ebb_var variables[] = {ebb_wrt(s->speed, gradient + first_cell(s), survey_cells(s)),
                               ebb_const(s->sponge, survey_cells(s)),
                               ebb_const(s->observed, (size_t)s->steps * s->station_count)};
  double value = ebb_gradient(misfit, s, variables, 3);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, gradient, cells, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

static bool is_fitted(int size, unsigned cell) {
  const unsigned row = cell / size, column = cell % size;
  return hypot((column + 0.5) / size - 0.5, (row + 0.5) / size - 0.5) < FITTED_RADIUS;
}

/* L-BFGS always asks for the gradient. It may overrun its budget to finish a line search. */
static double objective(unsigned cells, const double *unknowns, double *gradient, void *data) {
  struct inversion *job = data;
  for (unsigned cell = 0; cell < cells; ++cell)
    job->model[cell] = job->unit * unknowns[cell];
  set_model(job->survey, job->model);
  const double value = misfit_and_gradient(job->survey, gradient);
  if (job->evaluations == 0)
    job->first_misfit = value > 0 ? value : 1;
  for (unsigned cell = 0; cell < cells; ++cell)
    gradient[cell] *= is_fitted(job->survey->size, cell) ? job->unit / job->first_misfit : 0;

  if (job->evaluations < job->budget) {
    job->history[job->evaluations++] = value / job->first_misfit;
    if (job->survey->first_row == 0)
      printf("%8d %12.3e %8.1f s\n", job->evaluations, value, MPI_Wtime() - job->start_time);
    fflush(stdout);
  }
  return value / job->first_misfit;
}

int invert(struct survey *s, double *model, int budget, double *history) {
  const unsigned cells = s->size * s->size;
  struct inversion job = {.survey = s,
                          .model = model,
                          .unit = UNIT * s->size / 100,
                          .budget = budget,
                          .history = history,
                          .start_time = MPI_Wtime()};
  double *unknowns = malloc(cells * sizeof *unknowns), least;
  for (unsigned cell = 0; cell < cells; ++cell)
    unknowns[cell] = model[cell] / job.unit;

  nlopt_opt optimiser = nlopt_create(NLOPT_LD_LBFGS, cells);
  nlopt_set_min_objective(optimiser, objective, &job);
  nlopt_set_lower_bounds1(optimiser, (BACKGROUND_SPEED - TOP_SPEED) / job.unit);
  nlopt_set_upper_bounds1(optimiser, (TOP_SPEED - BACKGROUND_SPEED) / job.unit);
  nlopt_set_vector_storage(optimiser, 20);
  nlopt_set_maxeval(optimiser, budget);
  if (s->first_row == 0)
    printf("%8s %12s %10s\n", "gradient", "misfit", "time");
  const nlopt_result result = nlopt_optimize(optimiser, unknowns, &least);
  if (result < 0 && s->first_row == 0)
    fprintf(stderr, "NLopt gave up: %s\n", nlopt_result_to_string(result));
  nlopt_destroy(optimiser);

  for (unsigned cell = 0; cell < cells; ++cell)
    model[cell] = job.unit * unknowns[cell];
  free(unknowns);
  return result < 0 ? 0 : job.evaluations;
}
