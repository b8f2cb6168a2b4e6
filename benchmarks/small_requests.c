/* What a request on ten inputs costs beyond a plain call. Each objective calls libm and writes a
 * global. Run it through benchmarks/small-requests. */
#include "kernels/measure.h"

#include <ebb/ebb.h>
#include <pthread.h>

enum { INPUTS = 10, CALLS = 2000, MOST_THREADS = 64 };

_Thread_local double last_rate;

/* Arrhenius' law for four reactions, from the temperature and nine concentrations. */
static double heat_release(void *inputs) {
  const double *x = inputs;
  double sum = 0;
  for (int i = 0; i < 4; i++)
    sum += exp(-(i + 1) / x[9]) * x[2 * i] * x[2 * i + 1];
  last_rate = sum;
  return sum * log(1 + x[8]);
}

/* The same kind of law, with the reactions in tables and the rates in an array on the heap. */
int reaction_count = 12, reactants[12][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6},
                                             {6, 7}, {7, 8}, {8, 0}, {0, 4}, {2, 6}, {3, 8}};
double barriers[12] = {1, 2, 3, 4, 1.5, 2.5, 3.5, 4.5, 1.2, 2.2, 3.2, 4.2};

static double network(void *inputs) {
  const double *x = inputs;
  double *change = calloc((size_t)reaction_count, sizeof *change), sum = 0;
  for (int r = 0; r < reaction_count; r++) {
    last_rate = exp(-barriers[r] / x[9]) * x[reactants[r][0]] * x[reactants[r][1]];
    change[reactants[r][0]] -= last_rate;
    change[reactants[r][1]] += 2 * last_rate;
  }
  for (int i = 0; i < reaction_count; i++)
    sum += change[i] * change[i];
  free(change);
  return sum;
}

/* Seconds for each. */
struct times {
  double call, gradient, tangent;
};

#define DEFINE_MEASURE(f)                                                                          \
  static void *measure_##f(void *result) {                                                         \
    double x[INPUTS] = {1.0, 0.1, 0.2, 0.05, 0.7, 0.1, 0.2, 1.1, 0.3, 4};                          \
    double direction[INPUTS] = {0.7, 1.3, 0.9, 0.5, 1.1, 1.4, 0.6, 1.2, 0.8, 1.0};                 \
    double (*volatile plain)(void *) = f;                                                          \
    struct times best = {INFINITY, INFINITY, INFINITY};                                            \
    for (int repeat = 0; repeat < REPEATS; repeat++) {                                             \
      double dx[INPUTS] = {0}, slope, product = 0;                                                 \
      const ebb_var back = ebb_wrt(x, dx, INPUTS), forth = ebb_wrt(x, direction, INPUTS);          \
      KEEP_BEST(best.call, for (int i = 0; i < CALLS; i++) plain(x));                              \
      KEEP_BEST(best.gradient, for (int i = 0; i < CALLS; i++) ebb_gradient(f, x, &back, 1));      \
      KEEP_BEST(best.tangent,                                                                      \
                for (int i = 0; i < CALLS; i++) ebb_directional(f, x, &forth, 1, &slope));         \
      for (int i = 0; i < INPUTS; i++)                                                             \
        product += dx[i] * direction[i] / CALLS;                                                   \
      check("reverse mode's slope", product, slope);                                               \
    }                                                                                              \
    *(struct times *)result = best;                                                                \
    return NULL;                                                                                   \
  }
DEFINE_MEASURE(heat_release)
DEFINE_MEASURE(network)

/* All threads make requests at once. The row has the times of the slowest. */
static void print_row(const char *name, void *(*measure)(void *), int count) {
  pthread_t threads[MOST_THREADS];
  struct times each[MOST_THREADS], worst = {0, 0, 0};
  for (int i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, measure, &each[i]);
  for (int i = 0; i < count; i++) {
    pthread_join(threads[i], NULL);
    worst = (struct times){fmax(worst.call, each[i].call), fmax(worst.gradient, each[i].gradient),
                           fmax(worst.tangent, each[i].tangent)};
  }
  printf("%-13s %7d %8.0f %12.0f %11.0f\n", name, count, 1e9 * worst.call / CALLS,
         1e9 * worst.gradient / CALLS, 1e9 * worst.tangent / CALLS);
}

int main(int argc, char **argv) {
  printf("%-13s %7s %8s %12s %11s\n", "objective", "threads", "ns/call", "ns/gradient",
         "ns/tangent");
  for (int i = 1; i < argc; i++) {
    const int count = atoi(argv[i]) < MOST_THREADS ? atoi(argv[i]) : MOST_THREADS;
    print_row("heat release", measure_heat_release, count);
    print_row("network", measure_network, count);
  }
  return 0;
}
