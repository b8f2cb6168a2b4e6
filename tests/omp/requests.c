/* Properties of whole requests. Each argument names a check. */
#include <ebb/ebb.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { INPUTS = 16, CELLS = 3000 };

static double table[INPUTS];

struct problem {
  double scale;
};

/* All threads read all inputs, directly and through a gather, in phases. */
static double cost(void *context) {
  const struct problem *problem = context;
  double u[CELLS], sum = 0;
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < CELLS; ++i)
      u[i] = sin(problem->scale * table[i % INPUTS] * (1 + 1e-3 * i));
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < CELLS; ++i)
      sum += u[i] * u[i * 7 % 100] * table[0];
  }
  return sum;
}

static void differentiate(double (*f)(void *), double scale, double *gradient) {
  struct problem problem = {scale};
  memset(gradient, 0, sizeof table);
  ebb_var input = ebb_wrt(table, gradient, INPUTS);
  ebb_gradient(f, &problem, &input, 1);
}

static bool matches_forward_mode(double scale, const double *gradient) {
  struct problem problem = {scale};
  double direction[INPUTS], slope, along = 0, size = 0;
  for (int i = 0; i < INPUTS; ++i) {
    direction[i] = 1 + i % 3;
    along += direction[i] * gradient[i];
    size += fabs(direction[i] * gradient[i]);
  }
  ebb_var input = ebb_wrt(table, direction, INPUTS);
  ebb_directional(cost, &problem, &input, 1, &slope);
  return size > 0 && fabs(along - slope) <= 1e-12 * size;
}

static bool from_threads(void) {
  bool right = true;
  for (int levels = 1; levels <= 2; ++levels) {
    omp_set_max_active_levels(levels);
#pragma omp parallel for num_threads(3) reduction(&& : right)
    for (int k = 0; k < 6; ++k) {
      double gradient[INPUTS];
      differentiate(cost, 1 + 0.1 * k, gradient);
      right = right && matches_forward_mode(1 + 0.1 * k, gradient);
    }
  }
  return right;
}

static bool same_bits(void) {
  double first[INPUTS], again[INPUTS];
  differentiate(cost, 1, first);
  for (int run = 0; run < 30; ++run) {
    differentiate(cost, 1, again);
    if (memcmp(first, again, sizeof first) != 0)
      return false;
  }
  return matches_forward_mode(1, first);
}

/* Small whole numbers at every stage, so that no order of additions rounds and one lost update
 * shows. All threads keep hitting the same few adjoints. */
static double whole_numbers(void *context) {
  (void)context;
  double u[CELLS], bins[4] = {0}, guarded = 0, tasked = 0, sum = 0;
#pragma omp parallel
  {
#pragma omp for schedule(static, 1)
    for (int i = 0; i < CELLS; ++i)
      u[i] = table[i % 3] * table[i % INPUTS];
#pragma omp for schedule(dynamic, 7) reduction(+ : sum) nowait
    for (int i = 1; i < CELLS; ++i) {
      sum += u[i] * u[i - 1] + u[i * i % 5];
#pragma omp atomic
      bins[i % 4] += u[i % 2];
#pragma omp critical
      guarded += u[i] * table[0];
    }
#pragma omp single
#pragma omp taskloop num_tasks(40) reduction(+ : tasked)
    for (int i = 0; i < CELLS; ++i)
      tasked += u[i] * u[i % 3];
  }
  return sum + guarded + tasked + bins[0] * table[1] + bins[1] + 2 * bins[2] - bins[3];
}

/* The same over ranges that are long enough to be claimed. They lie apart, meet at their edges, or
 * cover all, and no barrier keeps one kind of loop from meeting another. */
static double long_ranges(void *context) {
  (void)context;
  enum { LONG = 40000 };
  static double u[LONG + 2];
  double sum = 0;
  for (int i = 0; i < LONG + 2; ++i)
    u[i] = table[i % 13] + table[i % 3];
#pragma omp parallel reduction(+ : sum)
  for (int round = 0; round < 3; ++round) {
#pragma omp for nowait
    for (int i = 0; i < LONG; ++i)
      sum += u[i] * u[i];
#pragma omp for nowait
    for (int i = 0; i < LONG; ++i)
      sum += u[i] * u[i + 2] + u[i + 1];
#pragma omp for schedule(dynamic) nowait
    for (int row = 0; row < 4; ++row)
      for (int i = row; i < LONG; ++i)
        sum += u[i] * u[row];
#pragma omp for nowait
    for (int i = 0; i < LONG; ++i)
      sum += u[i] * u[(int)u[i] * 3001 + i % 7];
  }
  return sum;
}

static double contended(void *context) { return whole_numbers(context) + long_ranges(context); }

static void use_whole_numbers(void) {
  for (int i = 0; i < INPUTS; ++i)
    table[i] = 1 + i % 5;
}

/* Whether teams of 2, 3 and 8 threads keep getting the bits that one thread gets. */
static bool is_exact(void (*derive)(double *), int runs) {
  use_whole_numbers();
  double alone[4 * INPUTS] = {0};
  omp_set_num_threads(1);
  derive(alone);
  for (int run = 0; run < runs; ++run) {
    double together[4 * INPUTS] = {0};
    omp_set_num_threads(run % 3 == 2 ? 8 : 2 + run % 3);
    derive(together);
    if (memcmp(alone, together, sizeof alone) != 0)
      return false;
  }
  return alone[0] != 0;
}

static void derive_gradient(double *results) { differentiate(contended, 1, results); }

static void derive_in_lanes(double *results) {
  enum { TANGENTS = 3 };
  double directions[TANGENTS * INPUTS], weights[] = {1, -2};
  for (int i = 0; i < TANGENTS * INPUTS; ++i)
    directions[i] = i % 7 - 3;
  ebb_var along = ebb_wrt(table, directions, INPUTS), gradients = ebb_wrt(table, results, INPUTS),
          product = ebb_wrt(table, results + 2 * INPUTS, INPUTS);
  ebb_gradients(2, contended, NULL, &gradients, 1, weights);
  ebb_hessian_vector(contended, NULL, &along, 1, &product);
  ebb_directionals(TANGENTS, contended, NULL, &along, 1, results + 3 * INPUTS);
}

static bool exact_under_stress(void) { return is_exact(derive_gradient, 30); }
static bool exact_in_lanes(void) { return is_exact(derive_in_lanes, 6); }

static void *pull_back_once(void *recording) { return ebb_pull_back(recording, 1), NULL; }

/* Recordings go from thread to thread, while others are pulled back next to them. */
static bool recordings_travel(void) {
  enum { KEPT = 3 };
  double wanted[INPUTS], sums[KEPT][INPUTS] = {0};
  ebb_recording *kept[KEPT];
  use_whole_numbers();
  for (int k = 0; k < KEPT; ++k) {
    omp_set_num_threads(2 + k);
    ebb_var input = ebb_wrt(table, sums[k], INPUTS);
    kept[k] = ebb_record(contended, NULL, &input, 1, NULL);
  }
  derive_gradient(wanted);
  memset(table, 0, sizeof table);
  for (int k = 0; k < KEPT; ++k) {
    pthread_t thread;
    pthread_create(&thread, NULL, pull_back_once, kept[k]);
    pthread_join(thread, NULL);
  }
#pragma omp parallel num_threads(KEPT)
  for (int round = 0; round < 2; ++round) {
    ebb_pull_back(kept[(omp_get_thread_num() + round) % KEPT], 2);
#pragma omp barrier
  }
  bool right = wanted[0] != 0;
  for (int k = 0; k < KEPT; ++k) {
    ebb_release(kept[k]);
    for (int i = 0; i < INPUTS; ++i)
      right &= sums[k][i] == 5 * wanted[i];
  }
  return right;
}

/* Has no region of its own. Alone, each step multiplies the state by the sum of the inputs. */
static double orphaned_steps(void *context) {
  (void)context;
  double state = 1, terms[INPUTS] = {0};
  for (int step = 0; step < 3; ++step) {
    ebb_checkpoint_binomial(2);
#pragma omp for nowait
    for (int i = 0; i < INPUTS; ++i)
      terms[i] = state * table[i] * omp_get_num_threads();
    state = omp_in_parallel() + omp_get_level() + omp_get_active_level();
    for (int i = 0; i < INPUTS; ++i)
      state += terms[i];
#pragma omp barrier
  }
  return state;
}

/* The replays must not share their loops with a team that the first run was not in. */
static bool replays_in_another_team(void) {
  double gradient[INPUTS] = {0}, sum = 0;
  use_whole_numbers();
  ebb_var input = ebb_wrt(table, gradient, INPUTS);
  ebb_recording *recording = ebb_record(orphaned_steps, NULL, &input, 1, NULL);
#pragma omp parallel num_threads(2)
#pragma omp master
  ebb_pull_back(recording, 1);
  ebb_release(recording);
  for (int i = 0; i < INPUTS; ++i)
    sum += table[i];
  bool right = true;
  for (int i = 0; i < INPUTS; ++i)
    right &= gradient[i] == 3 * sum * sum;
  return right;
}

static double numbered_steps(void *context) {
  (void)context;
  double state = table[0];
  for (int step = 0; step < 3; ++step) {
    ebb_checkpoint_binomial(1);
    state *= 1 + omp_get_thread_num();
#pragma omp master
    state *= 10;
  }
  return state;
}

/* Thread 1 is the master of the region in which it pulls back. */
static bool replays_under_another_number(void) {
  double gradient[INPUTS] = {0};
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    ebb_var input = ebb_wrt(table, gradient, INPUTS);
    ebb_recording *recording = ebb_record(numbered_steps, NULL, &input, 1, NULL);
#pragma omp parallel num_threads(1)
    ebb_pull_back(recording, 1);
    ebb_release(recording);
  }
  return gradient[0] == 8;
}

/* Binds to the caller's region, where each thread has a request of its own. */
static double orphaned(void *context) {
  (void)context;
#pragma omp barrier
  return table[0] * table[1];
}

static bool across_requests(void) {
#pragma omp parallel num_threads(2)
  {
    double gradient[INPUTS];
    differentiate(orphaned, 1, gradient);
  }
  return true;
}

int main(int argc, char **argv) {
  for (int i = 0; i < INPUTS; ++i)
    table[i] = 0.5 + 0.06 * i;
  static const struct {
    const char *name;
    bool (*holds)(void);
  } checks[] = {{"from_threads", from_threads},
                {"same_bits", same_bits},
                {"exact_under_stress", exact_under_stress},
                {"exact_in_lanes", exact_in_lanes},
                {"recordings_travel", recordings_travel},
                {"replays_under_another_number", replays_under_another_number},
                {"replays_in_another_team", replays_in_another_team},
                {"across_requests", across_requests}};
  int passed = 0;
  for (int i = 1; i < argc; ++i)
    for (size_t k = 0; k < sizeof checks / sizeof *checks; ++k)
      if (strcmp(argv[i], checks[k].name) == 0)
        passed += checks[k].holds();
  printf("%d of %d checks hold\n", passed, argc - 1);
  return passed > 0 && passed == argc - 1 ? 0 : 1;
}
