/* Marked loops of every shape, and the ways in which they keep their state. */
#include "objectives.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N = INPUTS };

/* The compiler must not see the lengths of the loops. */
static volatile int zero;

static void mix(double *u, int n, int step) {
  for (int i = 0; i < n; ++i)
    u[i] += 0.04 * sin(u[(i + 1) % n] * u[i] + step);
}

static double weigh(const double *u, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += (1 + 0.1 * i) * u[i] * u[i];
  return sum;
}

__attribute__((noinline)) static void run_marked(double *u, int steps, int kind, int argument) {
  for (int step = 0; step < steps; ++step) {
    if (kind == 0)
      ebb_checkpoint_binomial(argument);
    else if (kind == 1)
      ebb_checkpoint_periodic(argument);
    else if (kind == 2)
      ebb_checkpoint_within((size_t)argument << 13);
    mix(u, N, step);
  }
}

OBJECTIVE(successive_loops_in_a_callee) {
  double sum = 0;
  for (int kind = 0; kind < 4; ++kind)
    for (int steps = 0; steps < 12; steps += 1 + steps / 2) {
      run_marked(x, steps + zero, kind, 1 + steps % 3);
      sum += x[steps] * x[kind];
    }
  return sum;
}

OBJECTIVE(counts_down_in_strides) {
  double scale = x[0], cost = 0;
  for (long left = 61 + zero; left >= 2; left -= 3) {
    ebb_checkpoint_binomial(3);
    mix(x, N, (int)left);
    scale = 0.9 * scale + 0.1 * x[left % N];
    cost += scale * x[3];
  }
  return cost * scale;
}

static int limit;

OBJECTIVE(bound_moves) {
  limit = 10 + zero;
  for (int step = 0; step < limit; ++step) {
    ebb_checkpoint_binomial(3);
    mix(x, N, step);
    limit += step == 4 ? 20 : step == 15 ? -9 : 0;
  }
  return weigh(x, N);
}

OBJECTIVE(unknown_length) {
  double time = 0;
  while (time < 4) {
    ebb_checkpoint_binomial(4);
    mix(x, N, 1);
    time += 0.1 / (1 + x[5] * x[5]);
  }
  return time * weigh(x, N);
}

__attribute__((noinline)) static double leave(double *u, int by) {
  double last = 0;
  for (int step = 0; step < 20; ++step) {
    ebb_checkpoint_periodic(3);
    double early = u[step] * u[0];
    mix(u, N, step);
    if (step % 4 == 1)
      continue;
    if (by == 0 && step == 7)
      return early * u[1];
    last = early + u[2];
    if (by == 1 && step == 10)
      break;
    if (by == 2 && step == 0)
      goto out;
    u[3] *= cos(0.1 * last);
  }
  last *= u[4];
out:
  return last * last;
}

OBJECTIVE(every_way_out) {
  double sum = 0;
  for (int by = zero; by < 4; ++by)
    sum += leave(x, by);
  return sum + weigh(x, N);
}

OBJECTIVE(three_deep) {
  double carried = x[0];
  for (int outer = 0; outer < 5 + zero; ++outer) {
    ebb_checkpoint_binomial(2);
    double local[4] = {carried, x[outer], x[7], x[8]};
    for (int middle = 0; middle < outer + zero; ++middle) {
      ebb_checkpoint_within(1 << 16);
      mix(local, 4, middle);
      run_marked(x, 5, middle % 2, 2);
      x[middle] += 0.1 * local[middle];
    }
    carried = sin(local[1] * local[0]);
  }
  return carried * weigh(x, N);
}

/* The frame is gone, and its stack in other use, long before the replays. */
__attribute__((noinline)) static double in_own_frame(const double *x, int n) {
  double fixed[N], sized[n];
  memcpy(fixed, x, sizeof fixed);
  memcpy(sized, x + 3, sizeof sized);
  run_marked(sized, 6, 0, 2);
  for (int step = 0; step < 9; ++step) {
    ebb_checkpoint_binomial(2);
    double scratch[1 + step];
    for (int i = 0; i <= step; ++i)
      scratch[i] = fixed[i] * sized[step];
    mix(scratch, 1 + step, step);
    if (step == 7 + zero)
      return scratch[3] * weigh(fixed, N);
    fixed[step] = scratch[step / 2];
  }
  return 0;
}

OBJECTIVE(frames_that_return) {
  double twice[2 * N];
  for (int i = 0; i < 2 * N; ++i)
    twice[i] = x[i % N];
  return in_own_frame(twice, N + zero) * in_own_frame(twice + 5, N + 1 + zero);
}

OBJECTIVE(state_that_grows_and_moves) {
  double *table = malloc(N * sizeof *table), *log = NULL, *u = calloc(N, sizeof *u);
  memcpy(table, x, N * sizeof *x);
  for (int step = 0; step < 40 + zero; ++step) {
    ebb_checkpoint_binomial(3);
    double *next = step % 3 ? calloc(N, sizeof *next) : aligned_alloc(128, N * sizeof *next);
    for (int i = 0; i < N; ++i)
      next[i] = 0.5 * sin(u[(i + 1) % N] + table[i]) + (step % 3 ? next[i] : 0);
    free(u);
    u = next;
    log = realloc(log, (step + 1) * sizeof *log);
    log[step] = u[step % N] * (step ? log[step / 2] : 1);
  }
  /* The replays still need the table, whose address is now used again. */
  free(table);
  double *reused = malloc(N * sizeof *reused);
  for (int i = 0; i < N; ++i)
    reused[i] = u[i] + log[i + 8];
  double sum = weigh(reused, N);
  free(reused), free(log), free(u);
  return sum;
}

static struct particle {
  char alive;
  double position, mass;
  float speed;
} particles[N];
static double grid[N][N];

OBJECTIVE(scattered_and_strided_writes, .single = true) {
  for (int i = 0; i < N; ++i)
    particles[i] = (struct particle){1, x[i], x[N - 1 - i], 0};
  memset(grid, 0, sizeof grid);
  for (int step = 0; step < 25 + zero; ++step) {
    ebb_checkpoint_binomial(3);
    for (int i = N - 1; i >= zero; --i)
      particles[i].position += 0.02 * particles[i].speed + 0.01 * grid[i][step / 2];
    for (int i = zero; i < N; ++i)
      if (particles[i].alive)
        particles[i * 7 % N].speed += (float)(0.1 * sin(particles[i].position * particles[i].mass));
    for (int row = zero; row < N; ++row)
      grid[row][step] = particles[row].position * x[step];
    particles[step * 5 % N].alive = 0;
  }
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += particles[i].position * grid[i][i];
  return sum;
}

OBJECTIVE(inputs_overwritten_afterwards) {
  double u[N] = {0};
  for (int step = 0; step < 10 + zero; ++step) {
    ebb_checkpoint_periodic(4);
    for (int i = 0; i < N; ++i)
      u[i] = sin(u[i] + x[i] * x[step]);
  }
  for (int i = 0; i < N; ++i)
    x[i] = x[i] * u[i] + 1;
  return weigh(x, N);
}

static void seed(void) { srand(11); }

OBJECTIVE(draws_random_numbers, .setup = seed) {
  for (int step = 0; step < 15 + zero; ++step) {
    ebb_checkpoint_binomial(2);
    mix(x, N, rand() % 100);
  }
  return weigh(x, N) * (1 + rand() % 10);
}
