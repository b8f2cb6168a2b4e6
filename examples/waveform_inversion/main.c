/* The first step of a waveform inversion. Waves are recorded in rock that hides a fast and a slow
 * body. From a guess that has neither, ebb gives the gradient of the misfit by the wave speed in
 * every cell, and the two bodies show in it. */
#include "picture.h"
#include "wave.h"

#include <ebb/ebb.h>
#include <getopt.h>
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static int rank, ranks;

struct options {
  int size, steps, snapshots;
  const char *picture;
};

static bool parse_options(int argc, char **argv, struct options *options) {
  static const struct option known[] = {{"size", required_argument, NULL, 'n'},
                                        {"steps", required_argument, NULL, 't'},
                                        {"snapshots", required_argument, NULL, 's'},
                                        {"picture", required_argument, NULL, 'p'},
                                        {0}};
  opterr = rank == 0;
  for (int found; (found = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    if (found == 'n')
      options->size = atoi(optarg);
    else if (found == 't')
      options->steps = atoi(optarg);
    else if (found == 's')
      options->snapshots = atoi(optarg);
    else if (found == 'p')
      options->picture = optarg;
    else
      return false;
  }
  return optind == argc && options->size >= 16 && options->size <= 16384 &&
         options->size >= 2 * ranks && options->steps > 0 && options->snapshots > 0;
}

static double over_ranks(MPI_Op operation, double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}

/* What the hidden bodies add to the speed in a cell, in m/s. */
static double anomaly(const struct survey *s, size_t cell) {
  const size_t row = s->first_row + cell / s->size, column = cell % s->size;
  const double x = (column + 0.5) / s->size, y = (row + 0.5) / s->size;
  return 40 * exp(-pow(hypot(x - 0.40, y - 0.42) / 0.07, 4)) -
         40 * exp(-pow(hypot(x - 0.62, y - 0.60) / 0.06, 4));
}

/* A share of 1 gives the true rock, and 0 the guess. */
static void set_speed(struct survey *s, double share) {
  for (size_t cell = 0; cell < survey_cells(s); ++cell)
    s->speed[cell] = 2000 + share * anomaly(s, cell);
}

static double misfit(void *survey) { return survey_misfit(survey); }

/* The misfit's slope on the way from the guess to the truth, by a difference of fourth order. */
static double slope_by_differences(struct survey *s) {
  const double step = 1e-2, weights[] = {1, -8, 8, -1}, shares[] = {-2, -1, 1, 2};
  double sum = 0;
  for (int i = 0; i < 4; ++i) {
    set_speed(s, shares[i] * step);
    sum += weights[i] * misfit(s);
  }
  return over_ranks(MPI_SUM, sum) / (12 * step);
}

static bool check_gradient(struct survey *s, const double *gradient) {
  double slope = 0;
  for (size_t cell = 0; cell < survey_cells(s); ++cell)
    slope += gradient[cell] * anomaly(s, cell);
  slope = over_ranks(MPI_SUM, slope);
  const double wanted = slope_by_differences(s), error = fabs(slope / wanted - 1);
  const bool agrees = error < 1e-6;
  if (rank == 0)
    printf("\nslope towards the true rock\n  by ebb          %.10g\n  by differences  %.10g\n"
           "  %s, with a relative error of %.1e\n",
           slope, wanted, agrees ? "they agree" : "THEY DISAGREE", error);
  return agrees;
}

/* Prints a row of the table, and returns the seconds since the start. */
static double report(const char *name, double value, double start, double plain_seconds) {
  const double seconds = over_ranks(MPI_MAX, MPI_Wtime() - start);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const double mebibytes = over_ranks(MPI_MAX, usage.ru_maxrss / 1024.0);
  value = over_ranks(MPI_SUM, value);
  if (rank == 0)
    printf("%-14s %12.8g %9.2f s %6.1f %12.0f MiB\n", name, value, seconds,
           plain_seconds > 0 ? seconds / plain_seconds : 1, mebibytes);
  return seconds;
}

static bool draw(const struct survey *s, const double *gradient, const char *path) {
  const size_t cells = (size_t)s->size * s->size;
  double *whole = calloc(cells, sizeof(double));
  for (size_t cell = 0; cell < survey_cells(s); ++cell)
    whole[(size_t)s->first_row * s->size + cell] = gradient[cell];
  MPI_Reduce(rank == 0 ? MPI_IN_PLACE : whole, whole, (int)cells, MPI_DOUBLE, MPI_SUM, 0,
             MPI_COMM_WORLD);
  const bool written = rank != 0 || write_picture(path, whole, s->size);
  if (rank == 0 && written)
    printf("\n%s shows the gradient: red where the rock is faster than the guess, blue where it "
           "is slower.\n",
           path);
  if (!written)
    perror(path);
  free(whole);
  return written;
}

static bool run(const struct options *options) {
  struct survey survey = survey_create(options->size, options->steps, options->snapshots);
  double *gradient = calloc(survey_cells(&survey), sizeof(double));
  set_speed(&survey, 1);
  survey_observe(&survey);
  set_speed(&survey, 0);
  if (rank == 0)
    printf("%d x %d cells, %d steps, %d snapshots, %d ranks of %d threads\n\n"
           "%-14s %12s %11s %6s %16s\n",
           options->size, options->size, options->steps, options->snapshots, ranks,
           omp_get_max_threads(), "", "misfit", "time", "ratio", "peak per rank");

  double start = MPI_Wtime();
  const double plain_seconds = report("plain run", misfit(&survey), start, 0);

  start = MPI_Wtime();
  const ebb_var variables[] = {
      ebb_wrt(survey.speed, gradient, survey_cells(&survey)),
      ebb_const(survey.sponge, survey_cells(&survey)),
      ebb_const(survey.observed, (size_t)survey.steps * survey.station_count)};
  const double value = ebb_gradient(misfit, &survey, variables, 3);
  report("with gradient", value, start, plain_seconds);

  const bool agrees = check_gradient(&survey, gradient);
  const bool drawn = draw(&survey, gradient, options->picture);
  free(gradient);
  survey_destroy(&survey);
  return agrees && drawn;
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  struct options options = {.size = 320, .steps = 4000, .snapshots = 50, .picture = "gradient.png"};
  const bool understood = parse_options(argc, argv, &options);
  if (!understood && rank == 0)
    fprintf(stderr,
            "Usage: %s [--size CELLS] [--steps COUNT] [--snapshots COUNT] [--picture FILE]\n"
            "A side has 16 to 16384 cells, and at least two for each rank.\n",
            argv[0]);
  const bool succeeded = understood && run(&options);
  MPI_Finalize();
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
