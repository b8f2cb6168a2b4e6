/* Critical sections, locks, ordered loops, atomics and flushes. */
#include "common.h"

#include <complex.h>
#include <pthread.h>
#include <sched.h>

static double u[CELLS];

OBJECTIVE(critical_sections) {
  double norm = x[0], product = x[1];
#pragma omp parallel for schedule(dynamic, 3)
  for (int i = 0; i < CELLS; ++i) {
#pragma omp critical(first)
    {
      norm = merge(norm, input(x, i));
#pragma omp critical(second) hint(omp_sync_hint_contended)
      product *= 1 + x[i % 7] / CELLS;
    }
#pragma omp critical(second) hint(omp_sync_hint_contended)
    product /= 1 + x[i % 5] / CELLS;
  }
  return norm * product;
}

OBJECTIVE(locks) {
  double cells[3] = {x[0], x[1], x[2]};
  omp_lock_t plain[2];
  omp_nest_lock_t nesting;
  omp_init_lock(&plain[0]);
  omp_init_lock_with_hint(&plain[1], omp_sync_hint_uncontended);
  omp_init_nest_lock(&nesting);
#pragma omp parallel for
  for (int i = 0; i < CELLS; ++i) {
    if (!omp_test_lock(&plain[i % 2]))
      omp_set_lock(&plain[i % 2]);
    cells[i % 2] = merge(cells[i % 2], input(x, i));
    omp_unset_lock(&plain[i % 2]);

    omp_set_nest_lock(&nesting);
    int depth = omp_test_nest_lock(&nesting);
    omp_unset_nest_lock(&nesting);
    cells[2] = merge(cells[2], depth * x[i % 9]);
    omp_unset_nest_lock(&nesting);
  }
  omp_destroy_lock(&plain[0]);
  omp_destroy_lock(&plain[1]);
  omp_destroy_nest_lock(&nesting);
  return weigh(cells, 3);
}

OBJECTIVE(ordered_recurrence) {
  double state = x[0];
#pragma omp parallel for ordered schedule(dynamic, 2)
  for (int i = 0; i < 60; ++i) {
    double forcing = sin(input(x, i));
#pragma omp ordered
    u[i] = state = 0.9 * state + forcing / (1 + state * state);
  }
  return weigh(u, 60);
}

OBJECTIVE(doacross_wavefront) {
  enum { SIDE = 8 };
  for (int i = 0; i < SIDE * SIDE; ++i)
    u[i] = input(x, i);
#pragma omp parallel for ordered(2) schedule(static, 1)
  for (int i = 1; i < SIDE; ++i)
    for (int j = 1; j < SIDE; ++j) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
      u[SIDE * i + j] = sqrt(u[SIDE * i + j] * u[SIDE * (i - 1) + j] + u[SIDE * i + j - 1]);
#pragma omp ordered depend(source)
    }
  return weigh(u, SIDE * SIDE);
}

OBJECTIVE(atomic_updates) {
  double sum = x[0], product = x[1], peak = x[2];
  long double wide = x[3];
  double complex turn = x[4] + x[5] * I;
#pragma omp parallel for
  for (int i = 0; i < 200; ++i) {
    double small = input(x, i) / 200, candidate = x[i % INPUTS] + 2 * i;
#pragma omp atomic
    sum -= small * x[6];
#pragma omp atomic
    product = product * (1 + small);
#pragma omp atomic compare
    peak = peak < candidate ? candidate : peak;
#pragma omp atomic
    wide *= 1 + small;
#pragma omp atomic
    turn *= 1 + small;
  }
  return sum * product + peak * (double)wide / 400 + creal(turn) * cimag(turn);
}

/* Whoever comes first, the old values and the last one together are the same numbers. */
OBJECTIVE(atomic_captures) {
  double held = x[0], total = x[1], sum = 0;
  int next = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 200; ++i) {
    double old, before, step = x[2] / 200;
    int slot;
#pragma omp atomic capture
    {
      old = held;
      held = input(x, i);
    }
#pragma omp atomic capture
    {
      before = total;
      total += step;
    }
#pragma omp atomic capture
    slot = next++;
    u[slot] = x[i % 11] * x[i % 7];
    sum += sin(old) + before * before;
  }
  for (int i = 0; i < 200; ++i)
    sum += u[i] * u[i];
  return (sum + sin(held)) / 200;
}

static void merge_into(double *total, double value) {
  union {
    double real;
    long bits;
  } old, merged;
  do {
    old.real = *total;
    merged.real = merge(old.real, value);
  } while (!__sync_bool_compare_and_swap((long *)total, old.bits, merged.bits));
}

OBJECTIVE(compare_and_swap) {
  double norm = x[0];
#pragma omp parallel for
  for (int i = 0; i < 5 * CELLS; ++i)
    merge_into(&norm, x[i % INPUTS]);
  return norm;
}

static void advance(const double *x, int stage) {
  u[stage] = (stage ? sin(u[stage - 1]) : x[20]) * x[stage];
}

OBJECTIVE(atomic_flags) {
  int stage = 0;
#pragma omp parallel
  {
    int me = omp_get_thread_num();
    for (int seen = -1; seen != me; sched_yield()) {
#pragma omp atomic read acquire
      seen = stage;
    }
    advance(x, me);
#pragma omp atomic update release
    ++stage;
  }
  return weigh(u, stage);
}

OBJECTIVE(flushed_flags) {
  int stage = 0;
#pragma omp parallel
  {
    int me = omp_get_thread_num();
    while (stage != me) {
      sched_yield();
#pragma omp flush
    }
    advance(x, me);
#pragma omp flush
    stage = me + 1;
  }
  return weigh(u, stage);
}

/* Only the thread that waits flushes, which is how a wavefront is often written. */
OBJECTIVE(flags_set_without_flush) {
  static int done[MOST_THREADS];
  for (int k = 0; k < MOST_THREADS; ++k)
    done[k] = 0;
  for (int i = 0; i < CELLS; ++i)
    u[i] = input(x, i);
#pragma omp parallel
  {
    int me = omp_get_thread_num();
    while (me > 0 && !done[me - 1]) {
      sched_yield();
#pragma omp flush
    }
    for (int sweep = 0; sweep < 2000; ++sweep)
      u[sweep % CELLS] = 0.9 * u[sweep % CELLS] + 0.1 * sin(u[(sweep + 1) % CELLS] + input(x, me));
    done[me] = 1;
  }
  return weigh(u, CELLS);
}

static double drag;

static __attribute__((noinline)) void set_gain(double *gain, double from) { *gain = exp(-from); }

/* Scalars that nobody has made private. All threads store the same value, so the race is harmless.
 */
OBJECTIVE(same_value_from_all_threads) {
  double rate, gain;
  for (int i = 0; i < CELLS; ++i)
    u[i] = input(x, i);
#pragma omp parallel
  for (int step = 0; step < 60; ++step) {
    rate = sin(u[0]);
    drag = cos(u[1]);
    set_gain(&gain, u[2]);
#pragma omp barrier
#pragma omp for
    for (int i = 0; i < CELLS; ++i)
      u[i] += 0.01 * rate * drag * gain;
  }
  return weigh(u, CELLS);
}

OBJECTIVE(volatile_flags) {
  static volatile int stage;
  stage = 0;
#pragma omp parallel
  {
    int me = omp_get_thread_num();
    while (stage != me)
      sched_yield();
    advance(x, me);
    stage = me + 1;
  }
  return weigh(u, stage);
}

OBJECTIVE(bare_flag, .by_name = true) {
  int stage = 0;
#pragma omp parallel
  {
    while (stage != omp_get_thread_num())
      sched_yield();
    advance(x, stage);
    ++stage;
  }
  return weigh(u, stage);
}
