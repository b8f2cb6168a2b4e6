/* Time against memory for one marker. Usage: burgers none|binomial|periodic|within ARGUMENT
 * Prints the gradient's CPU time in primals, and its peak memory in MiB above the primal's. */
#include <ebb/ebb.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { CELLS = 1 << 14, STEPS = 8000, REPEATS = 3 };
enum marker { NONE, BINOMIAL, PERIODIC, WITHIN, MARKERS };
static const char *const names[MARKERS] = {"none", "binomial", "periodic", "within"};

static enum marker marker;
static int argument;
static double start[CELLS], gradient[CELLS], u[CELLS], flux[CELLS];

static void advance(void) {
  for (int i = 0; i < CELLS - 1; ++i)
    flux[i] = 0.05 * (u[i] * u[i] + u[i + 1] * u[i + 1]) + 0.2 * (u[i] - u[i + 1]);
  for (int i = 1; i < CELLS - 1; ++i)
    u[i] += flux[i - 1] - flux[i];
}

static double marked(void *unused) {
  memcpy(u, start, sizeof u);
  for (int step = 0; step < STEPS; ++step) {
    if (marker == BINOMIAL)
      ebb_checkpoint_binomial(argument);
    else if (marker == PERIODIC)
      ebb_checkpoint_periodic(argument);
    else if (marker == WITHIN)
      ebb_checkpoint_within((size_t)argument << 20);
    advance();
  }
  return u[CELLS / 2];
}

static void run_primal(void) { marked(NULL); }

static void run_gradient(void) {
  ebb_var input = ebb_wrt(start, gradient, CELLS);
  ebb_gradient(marked, NULL, &input, 1);
}

static double best_time(void (*run)(void)) {
  double best = INFINITY;
  for (int repeat = 0; repeat < REPEATS; ++repeat) {
    clock_t before = clock();
    run();
    best = fmin(best, (double)(clock() - before));
  }
  return best;
}

static double peak_mebibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024.0;
}

int main(int argc, char **argv) {
  while (argc == 3 && marker < MARKERS && strcmp(argv[1], names[marker]) != 0)
    ++marker;
  if (argc != 3 || marker == MARKERS)
    return fprintf(stderr, "Usage: %s none|binomial|periodic|within ARGUMENT\n", argv[0]), 1;
  argument = atoi(argv[2]);
  for (int i = 0; i < CELLS; ++i)
    start[i] = 1 + 0.5 * sin(0.002 * i);
  double primal = best_time(run_primal), memory = peak_mebibytes();
  double ratio = best_time(run_gradient) / primal;
  printf("%s %d %.1f %.1f\n", argv[1], argument, ratio, peak_mebibytes() - memory);
}
