/* Times and checks the kernel that it is linked with. It prints one line: the seconds of the
 * primal, the gradient, the tangent and the hand-written adjoint (0 if there is none), the bytes
 * taped, the dot-product error, and the seconds of the process's first gradient. The four take
 * turns, so that a drift in speed hits them alike. With -DMODES it goes on with the seconds of 8
 * forward lanes, 8 reverse lanes, a pull-back and a Hessian-vector product. It leaves the gradient
 * by the first input in the file that its argument names, for peers to check theirs against. */
#include "kernel.h"
#include "measure.h"

#include <ebb/ebb.h>
#include <string.h>

enum { MAX_VARS = 8, LANES = 8 };

/* The same variables three times over, each time with derivatives of their own. */
static ebb_var reverse[MAX_VARS], forward[MAX_VARS], by_hand[MAX_VARS];
static size_t var_count;
static hand_adjoint *adjoint;

void declare_input(const double *values, size_t count) {
  if (var_count == MAX_VARS) {
    fprintf(stderr, "a kernel may declare at most %d inputs\n", MAX_VARS);
    exit(1);
  }
  double *direction = allocate(count, sizeof(double));
  for (size_t i = 0; i < count; i++)
    direction[i] = uniform(0.5, 1.5);
  size_t v = var_count++;
  forward[v] = ebb_wrt(values, direction, count);
  reverse[v] = ebb_wrt(values, allocate(count, sizeof(double)), count);
  by_hand[v] = ebb_wrt(values, allocate(count, sizeof(double)), count);
}

void declare_hand_adjoint(hand_adjoint *function) { adjoint = function; }

static void clear(const ebb_var *vars) {
  for (size_t v = 0; v < var_count; v++)
    memset(vars[v].derivatives, 0, vars[v].count * sizeof(double));
}

static double along_direction(const ebb_var *vars) {
  long double sum = 0;
  for (size_t v = 0; v < var_count; v++) {
    const double *gradient = vars[v].derivatives, *direction = forward[v].derivatives;
    for (size_t i = 0; i < vars[v].count; i++)
      sum += gradient[i] * direction[i];
  }
  return (double)sum;
}

static double run_hand_adjoint(void *problem) {
  double *gradients[MAX_VARS];
  for (size_t v = 0; v < var_count; v++)
    gradients[v] = by_hand[v].derivatives;
  return adjoint(problem, gradients);
}

static void save_gradient(const char *path) {
  FILE *file = fopen(path, "wb");
  size_t count = reverse[0].count;
  if (!file || fwrite(reverse[0].derivatives, sizeof(double), count, file) < count ||
      fclose(file)) {
    perror(path);
    exit(1);
  }
}

#ifdef MODES
/* The same variables, with a copy of the direction in each lane, times a factor. */
static void widen(ebb_var *wide, double factor) {
  for (size_t v = 0; v < var_count; v++) {
    wide[v] = forward[v];
    double *lanes = wide[v].derivatives = allocate(LANES * wide[v].count, sizeof(double));
    for (size_t i = 0; i < LANES * wide[v].count; i++)
      lanes[i] = factor * ((const double *)forward[v].derivatives)[i % wide[v].count];
  }
}

static void time_modes(void *problem, double slope) {
  ebb_var directions[MAX_VARS], gradients[MAX_VARS];
  widen(directions, 1);
  widen(gradients, 0);
  double weights[LANES] = {1, 2, 3, 4, 5, 6, 7, 8}, slopes[LANES];
  double forward_lanes = INFINITY, reverse_lanes = INFINITY, pull_back = INFINITY,
         hessian = INFINITY;
  ebb_recording *recording = ebb_record(objective, problem, reverse, var_count, NULL);
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    KEEP_BEST(forward_lanes,
              ebb_directionals(LANES, objective, problem, directions, var_count, slopes));
    check("a forward lane's slope", slopes[LANES - 1], slope);
    clear(gradients);
    KEEP_BEST(reverse_lanes,
              ebb_gradients(LANES, objective, problem, gradients, var_count, weights));
    check("a reverse lane's slope", along_direction(gradients), slope);
    clear(reverse);
    KEEP_BEST(pull_back, ebb_pull_back(recording, 1));
    check("a pull-back's slope", along_direction(reverse), slope);
    KEEP_BEST(hessian, ebb_hessian_vector(objective, problem, forward, var_count, reverse));
  }
  ebb_release(recording);
  printf(" %g %g %g %g", forward_lanes, reverse_lanes, pull_back, hessian);
}
#endif

int main(int argc, char **argv) {
  void *problem = set_up();
  double (*volatile plain_call)(void *) = objective;
  double primal = INFINITY, gradient = INFINITY, tangent = INFINITY, hand = adjoint ? INFINITY : 0;
  double first_gradient = 0, error = 0, slope = 0;
  size_t taped = 0;

  for (int repeat = 0; repeat < REPEATS; repeat++) {
    double expected, value;
    KEEP_BEST(primal, expected = plain_call(problem));

    /* The gradient goes before the tangent, which would map memory for it. */
    clear(reverse);
    KEEP_BEST(gradient, value = ebb_gradient(objective, problem, reverse, var_count));
    if (repeat == 0)
      first_gradient = gradient;
    taped = ebb_bytes_taped();
    check("reverse mode's value", value, expected);

    KEEP_BEST(tangent, value = ebb_directional(objective, problem, forward, var_count, &slope));
    check("forward mode's value", value, expected);
    error = fmax(error, check("reverse mode's slope", along_direction(reverse), slope));

    if (adjoint) {
      clear(by_hand);
      KEEP_BEST(hand, value = run_hand_adjoint(problem));
      check("the hand-written adjoint's value", value, expected);
      check("the hand-written adjoint's slope", along_direction(by_hand), slope);
      for (size_t v = 0; v < var_count; v++)
        check_each("the hand-written gradient", by_hand[v].derivatives, reverse[v].derivatives,
                   reverse[v].count);
    }
  }
  if (argc > 1)
    save_gradient(argv[1]);
  printf("%g %g %g %g %zu %g %g", primal, gradient, tangent, hand, taped, error, first_gradient);
#ifdef MODES
  time_modes(problem, slope);
#endif
  printf("\n");
  return 0;
}
