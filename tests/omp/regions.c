/* Regions, worksharing and the data clauses. */
#include "common.h"

#include <stdlib.h>

static double u[CELLS], v[CELLS];

static void fill(const double *x) {
#pragma omp for
  for (int i = 0; i < CELLS; ++i)
    u[i] = input(x, i);
}

static double blend(long i) { return u[i] * u[(i + 1) % CELLS] / (1 + u[i % 3]); }

OBJECTIVE(schedules) {
  omp_set_schedule(omp_sched_dynamic, 5);
#pragma omp parallel
  {
    fill(x);
#pragma omp for schedule(static, 3) nowait
    for (unsigned i = 0; i < CELLS; ++i)
      v[i] = blend(i);
#pragma omp for schedule(static, 3)
    for (unsigned i = 0; i < CELLS; ++i)
      v[i] *= u[CELLS - 1 - i];
#pragma omp for schedule(dynamic, 7)
    for (long i = CELLS - 1; i >= 0; --i)
      v[i] += blend(i);
#pragma omp for schedule(guided)
    for (size_t i = 0; i < CELLS; i += 2)
      v[i] = sqrt(v[i] * v[i + 1]);
#pragma omp for schedule(runtime) collapse(2)
    for (int i = 0; i < 20; ++i)
      for (int j = 0; j < 30; ++j)
        u[30 * i + j] = v[20 * j + i] * x[i];
  }
  return weigh(u, CELLS);
}

OBJECTIVE(orphaned_and_alone) {
  fill(x);
#pragma omp barrier
#pragma omp for schedule(dynamic)
  for (int i = 0; i < CELLS; ++i)
    v[i] = blend(i);
  return weigh(v, CELLS);
}

/* Long enough for each share to be cut into pieces, between which values have to carry over. */
OBJECTIVE(stencils) {
  enum { WIDTH = 300, HEIGHT = 101, POINTS = WIDTH * HEIGHT };
  static double grid[POINTS], next[POINTS];
  double sum = 0, smoothed = x[0], last = 0;
  for (int i = 0; i < POINTS; ++i)
    grid[i] = next[i] = x[i % INPUTS];
#pragma omp parallel
  for (int step = 0; step < 2; ++step) {
#pragma omp for
    for (int row = 1; row < HEIGHT - 1; ++row)
      for (int i = row * WIDTH + 1; i < (row + 1) * WIDTH - 1; ++i)
        next[i] = 0.3 * (grid[i - 1] * grid[i + 1] + grid[i - WIDTH] / grid[i + WIDTH]) + 0.5;
#pragma omp for reduction(+ : sum) firstprivate(smoothed) lastprivate(last)
    for (int i = POINTS - 3; i > 1; --i) {
      smoothed = 0.9 * smoothed + 0.1 * next[i - 2];
      sum += smoothed * next[i + 2] / POINTS;
      grid[i] = last = 0.5 * (smoothed + next[i + 2]);
    }
  }
  return sum * last;
}

OBJECTIVE(changing_teams) {
  double total = x[0];
  for (int round = 0; round < 5; ++round) {
    double scale = x[round] / total, sum = 0;
#pragma omp parallel for if (round != 2) num_threads(1 + round * 3 % 5) reduction(+ : sum)
    for (int i = 0; i < CELLS; ++i)
      sum += sin(scale * input(x, i)) / CELLS;
    total += sum;
  }
  return total;
}

static void allow_nesting(void) { omp_set_max_active_levels(2); }

/* The inner teams borrow the same threads, and so the same stacks, one after another. */
OBJECTIVE(nested, .setup = allow_nesting) {
  double rows[12];
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < 12; ++row) {
    double sum = x[row];
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
      double window[8];
      for (int k = 0; k < 8; ++k)
        window[(k * 3 + row) % 8] = x[k + row] * x[omp_get_thread_num()];
      sum += weigh(window, 4 + row % 4);
    }
    rows[row] = sum;
  }
  return weigh(rows, 12);
}

OBJECTIVE(simd_loops) {
  double sum = 0, last = 0;
  int twice = 0;
#pragma omp parallel for simd linear(twice : 2) lastprivate(last)
  for (int i = 0; i < CELLS; ++i) {
    u[i] = last = input(x, twice) * x[1];
    twice += 2;
  }
#pragma omp simd reduction(+ : sum)
  for (int i = 1; i < CELLS; ++i)
    sum += u[i - 1] / u[i];
  return sum * last / CELLS;
}

OBJECTIVE(one_thread_each) {
  double a, b, c, d, shares[MOST_THREADS] = {0};
#pragma omp parallel
  {
#pragma omp sections nowait
    {
#pragma omp section
      a = x[0] * x[1];
#pragma omp section
      b = exp(x[1]);
    }
#pragma omp master
    c = x[1] / x[2];
#pragma omp masked filter(omp_get_num_threads() - 1)
    d = x[2] * x[3];
#pragma omp barrier
    double handed[2];
#pragma omp single copyprivate(handed)
    handed[0] = a * b, handed[1] = c + d;
    shares[omp_get_thread_num()] = handed[0] * sin(handed[1] + omp_get_thread_num());
  }
  return weigh(shares, MOST_THREADS);
}

OBJECTIVE(private_copies) {
  double gain = x[0] * x[1], table[2] = {x[2], x[3] * x[4]}, last = 0;
#pragma omp parallel for firstprivate(gain, table) lastprivate(last)
  for (int i = 0; i < 40; ++i) {
    gain = 0.9 * gain + 0.1 * table[i % 2] * input(x, i);
    table[i % 2] *= 0.99;
    u[i] = last = gain * x[6];
  }
  return weigh(u, 40) + last * gain * table[1];
}

OBJECTIVE(float_captures, .single = true) {
  float gain = x[0] * x[1], offset = x[2], sum = 0;
#pragma omp parallel for firstprivate(gain) reduction(+ : sum)
  for (int i = 0; i < INPUTS; ++i)
    sum += gain * (float)x[i] * (offset + (float)x[i]);
  return sum;
}

static double carried;
#pragma omp threadprivate(carried)

OBJECTIVE(thread_private) {
  double shares[MOST_THREADS] = {0};
  carried = x[0] * x[1];
#pragma omp parallel copyin(carried)
  carried *= x[2 + omp_get_thread_num()];
#pragma omp parallel
  shares[omp_get_thread_num()] = sin(carried);
  return weigh(shares, MOST_THREADS) * carried;
}

OBJECTIVE(scratch_memory) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < 60; ++i) {
    double *scratch = malloc(8 * sizeof *scratch), kept[2];
#pragma omp allocate(kept) allocator(omp_default_mem_alloc)
    for (int k = 0; k < 8; ++k)
      scratch[k] = input(x, i + k) * x[k];
    kept[i % 2] = weigh(scratch, 3 + i % 5);
    free(scratch);
    u[i] = kept[i % 2];
  }
  return weigh(u, 60);
}

/* Each block is freed by another thread than made it, and that thread's next block may reuse it. */
OBJECTIVE(blocks_change_hands) {
  double *blocks[MOST_THREADS], shares[MOST_THREADS] = {0};
#pragma omp parallel
  for (int round = 0; round < 4; ++round) {
    int me = omp_get_thread_num();
    blocks[me] = malloc(4 * sizeof(double));
    for (int k = 0; k < 4; ++k)
      blocks[me][k] = x[me + k + round] * cos(shares[me]);
#pragma omp barrier
    double *taken = blocks[(me + 1) % omp_get_num_threads()];
#pragma omp barrier
    shares[me] += weigh(taken, 4) / 10;
    free(taken);
  }
  return weigh(shares, MOST_THREADS);
}

OBJECTIVE(target_on_host) {
  double sum = 0;
#pragma omp target parallel for map(to : x[0 : INPUTS]) reduction(+ : sum)
  for (int i = 0; i < INPUTS; ++i)
    sum += x[i] * x[(i + 1) % INPUTS];
  return sum;
}

typedef struct {
  double value, weight;
} Mean;
#pragma omp declare reduction(merged:double : omp_out = merge(omp_out, omp_in))
#pragma omp declare reduction(pooled:Mean : omp_out.value += omp_in.value,                         \
                                  omp_out.weight += omp_in.weight) initializer(omp_priv = {0, 0})

OBJECTIVE(reductions) {
  double sum = x[0], product = x[1], low = 9 * x[2], high = x[3], norm = x[4], bins[7];
  Mean mean = {x[5], x[6]};
  int count = 3 + (x[0] > 0);
  for (int b = 0; b < 7; ++b)
    bins[b] = x[7 + b];
#pragma omp parallel
  {
#pragma omp for reduction(+ : sum, bins[2 : count]) reduction(* : product) nowait
    for (int i = 0; i < CELLS; ++i) {
      sum += input(x, i) * x[i % 5] / CELLS;
      product *= 1 + input(x, i) / CELLS;
      bins[2 + i % count] += x[i % 11] * x[i % 13] / CELLS;
    }
#pragma omp for reduction(min : low) reduction(max : high) reduction(merged : norm)                \
    reduction(pooled : mean)
    for (int i = 0; i < INPUTS; ++i) {
      low = fmin(low, x[i] + 2 * i);
      high = x[i] + 2 * i > high ? x[i] + 2 * i : high;
      norm = merge(norm, x[i]);
      mean.value += x[i] * x[i], mean.weight += x[i];
    }
  }
  return sum * product + low * high / 60 + norm * mean.value / mean.weight + weigh(bins, 7);
}

OBJECTIVE(prefix_sums) {
  double running = 0;
#pragma omp parallel for reduction(inscan, + : running)
  for (int i = 0; i < 100; ++i) {
    running += x[i % INPUTS] * x[i % 3];
#pragma omp scan inclusive(running)
    u[i] = running;
  }
  return weigh(u, 100);
}

/* Cancellation is off by default, and then it changes nothing. */
OBJECTIVE(cancellable) {
#pragma omp parallel
  {
    fill(x);
#pragma omp for
    for (int i = 0; i < CELLS; ++i) {
      v[i] = blend(i);
#pragma omp cancel for if (i == 100)
    }
#pragma omp cancellation point parallel
  }
  return weigh(v, CELLS);
}

static double *older_block;
static void allocate_early(void) {
  older_block = omp_calloc(4, sizeof(double), omp_default_mem_alloc);
}

OBJECTIVE(own_allocator, .setup = allocate_early) {
  const omp_alloctrait_t trait = {omp_atk_alignment, 256};
  omp_allocator_handle_t aligned = omp_init_allocator(omp_default_mem_space, 1, &trait);
  older_block[0] = x[0];
  for (int step = 1; step < 9; ++step) {
    ebb_checkpoint_binomial(2);
    double *block = omp_calloc(2, sizeof *block, aligned);
    block[1] += older_block[0] * x[step] + (size_t)block % 256;
    block = omp_realloc(block, 40 * sizeof *block, aligned, aligned);
    older_block[0] = sin(block[0] + block[1]) + x[step];
    omp_free(block, aligned);
  }
  double result = older_block[0];
  omp_free(older_block, omp_default_mem_alloc);
  omp_destroy_allocator(aligned);
  return result;
}

OBJECTIVE(league) {
  double sum = 0;
  fill(x);
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
#pragma omp target teams distribute parallel for num_teams(1 + step % 2) reduction(+ : sum)
    for (int i = 0; i < CELLS; ++i)
      sum += v[i] = blend(i) * x[step];
#pragma omp teams distribute num_teams(2)
    for (int i = 0; i < CELLS; ++i)
      u[i] = sin(v[i] + v[CELLS - 1 - i]) * x[5];
  }
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < CELLS; ++i)
    sum += blend(i);
  return sum * weigh(u, CELLS);
}

OBJECTIVE(deferred_target) {
  double a = x[0];
  for (int i = 1; i < 4; ++i) {
#pragma omp target nowait map(tofrom : a) map(to : x[0 : 4]) depend(inout : a)
    a = sin(a) * x[i];
  }
#pragma omp taskwait
  return a;
}
