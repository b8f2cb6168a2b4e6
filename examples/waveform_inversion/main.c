/* A waveform inversion. Waves are recorded in rock that hides a fast and a slow body and a thin
 * layer. From a guess that has none of them, L-BFGS fits the wave speed in every cell. */
#include "inversion.h"
#include "picture.h"

#include <getopt.h>
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static int rank, ranks;

struct options {
  int size, steps, snapshots, gradients;
  const char *picture;
};

static bool parse_options(int argc, char **argv, struct options *options) {
  static const struct option known[] = {
      {"size", required_argument, NULL, 'n'},      {"steps", required_argument, NULL, 't'},
      {"snapshots", required_argument, NULL, 's'}, {"gradients", required_argument, NULL, 'g'},
      {"picture", required_argument, NULL, 'p'},   {0}};
  opterr = rank == 0;
  for (int found; (found = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    if (found == 'n')
      options->size = atoi(optarg);
    else if (found == 't')
      options->steps = atoi(optarg);
    else if (found == 's')
      options->snapshots = atoi(optarg);
    else if (found == 'g')
      options->gradients = atoi(optarg);
    else if (found == 'p')
      options->picture = optarg;
    else
      return false;
  }
  return optind == argc && options->size >= 16 && options->size <= 16384 &&
         options->size >= 2 * ranks && options->steps > 0 && options->snapshots > 0 &&
         options->gradients > 0;
}

static const double CONTRAST = 80; /* m/s */

static double *true_model(int size) {
  double *model = malloc((size_t)size * size * sizeof *model);
  for (int row = 0; row < size; ++row)
    for (int column = 0; column < size; ++column) {
      const double x = (column + 0.5) / size, y = (row + 0.5) / size;
      const double fast = hypot(x - 0.42, y - 0.35) / 0.08, slow = hypot(x - 0.60, y - 0.66) / 0.06;
      const double layer = hypot((x - 0.5) / 0.22, (y - 0.53 + 0.45 * (x - 0.5)) / 0.025);
      model[row * size + column] =
          CONTRAST * (exp(-pow(fast, 6)) - exp(-pow(slow, 6)) + 0.8 * exp(-pow(layer, 6)));
    }
  return model;
}

/* The distance between the models, as a part of the first guess's distance from the truth. */
static double model_error(const struct picture *p) {
  double error = 0, whole = 0;
  for (int cell = 0; cell < p->size * p->size; ++cell) {
    error += pow(p->recovered[cell] - p->truth[cell], 2);
    whole += pow(p->truth[cell], 2);
  }
  return sqrt(error / whole);
}

static bool report(const struct picture *p, const char *path) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("\nThe model's error has fallen to %.0f%% of the guess's. The first rank took %ld MiB.\n",
         100 * model_error(p), usage.ru_maxrss / 1024);
  if (!draw_picture(p, path))
    return false;
  printf("%s shows the true rock, the recovered one and the misfit.\n", path);
  return true;
}

static bool run(const struct options *options) {
  const int size = options->size;
  struct survey survey = survey_create(size, options->steps, options->snapshots);
  double *truth = true_model(size), *model = calloc((size_t)size * size, sizeof *model);
  double *history = calloc(options->gradients, sizeof *history);
  if (rank == 0)
    printf("%d x %d cells, %d steps, %d snapshots, %d ranks of %d threads\n\n", size, size,
           options->steps, options->snapshots, ranks, omp_get_max_threads());
  set_model(&survey, truth);
  survey_observe(&survey);
  set_model(&survey, model);

  const bool checked = check_gradient(&survey);
  if (rank == 0)
    putchar('\n');
  const int evaluations = checked ? invert(&survey, model, options->gradients, history) : 0;
  const struct picture picture = {size, truth, model, CONTRAST, evaluations, history};
  const bool succeeded = evaluations > 0 && (rank != 0 || report(&picture, options->picture));

  free(history);
  free(model);
  free(truth);
  survey_destroy(&survey);
  return succeeded;
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  struct options options = {
      .size = 200, .steps = 2700, .snapshots = 80, .gradients = 25, .picture = "inversion.png"};
  const bool understood = parse_options(argc, argv, &options);
  if (!understood && rank == 0)
    fprintf(stderr,
            "Usage: %s [--size CELLS] [--steps COUNT] [--snapshots COUNT] [--gradients COUNT]\n"
            "       [--picture FILE.png or FILE.svg]\n"
            "A side has 16 to 16384 cells, and at least two for each rank.\n",
            argv[0]);
  const bool succeeded = understood && run(&options);
  MPI_Finalize();
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
