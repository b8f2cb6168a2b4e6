/* Checkpointed steps whose threads race for their work. */
#include "common.h"

enum { STEPS = 7, WIDTH = 60 };

static double u[WIDTH], v[WIDTH];

static void start(const double *x) {
  for (int i = 0; i < WIDTH; ++i)
    u[i] = input(x, i);
}

static double relaxed(int i) { return 0.5 * u[i] + 0.5 * sqrt(u[(i + 1) % WIDTH] * u[i / 2]); }

OBJECTIVE(shared_work) {
  double drag = 0.1 * x[0];
  start(x);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    double energy = 0;
    omp_set_num_threads(omp_get_max_threads());
#pragma omp parallel if (step != 3)
    {
#pragma omp for schedule(dynamic, 4) reduction(+ : energy)
      for (int i = 0; i < WIDTH; ++i)
        energy += v[i] = relaxed(i);
#pragma omp single
      drag = 0.5 * drag + 0.05 * energy / WIDTH;
#pragma omp for ordered schedule(guided)
      for (int i = 0; i < WIDTH; ++i) {
#pragma omp ordered
        u[i] = v[i] - drag * u[i ? i - 1 : 0];
      }
    }
  }
  return weigh(u, WIDTH);
}

/* The lock is gone by the time of the replays. The slots depend on who came first. */
OBJECTIVE(guarded_state) {
  omp_lock_t lock;
  omp_init_lock(&lock);
  double norm = x[0];
  start(x);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_periodic(3);
    int next = 0;
    double before = norm;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < WIDTH; ++i) {
      int slot;
#pragma omp atomic capture
      slot = next++;
      v[slot] = u[i] * (1 + 0.1 * sin(before * u[i]));
      omp_set_lock(&lock);
      norm = merge(norm, 0.1 * u[i]);
      omp_unset_lock(&lock);
    }
    for (int i = 0; i < WIDTH; ++i)
      u[i] = v[i];
  }
  omp_destroy_lock(&lock);
  return norm;
}

/* This program has no other atomic on a double, so these need no order. */
OBJECTIVE(unordered_sums) {
  start(x);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    double bins[3] = {x[0], x[1], x[2]};
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < 50 * WIDTH; ++i) {
#pragma omp atomic
      bins[i % 3] += relaxed(i % WIDTH) / (50 * WIDTH);
    }
    for (int i = 0; i < WIDTH; ++i)
      u[i] = sqrt(u[i] * bins[i % 3]);
  }
  return weigh(u, WIDTH);
}

OBJECTIVE(task_steps) {
  double norm = x[0];
  start(x);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(3);
#pragma omp parallel
#pragma omp single
    {
      for (int i = 0; i < WIDTH; ++i) {
#pragma omp task depend(out : v[i])
        v[i] = relaxed(i);
#pragma omp task depend(in : v[i])
#pragma omp critical
        norm = merge(norm, 0.1 * v[i]);
      }
#pragma omp taskwait
#pragma omp taskloop num_tasks(6)
      for (int i = 0; i < WIDTH; ++i)
        u[i] = v[i] * (1 + 0.01 * norm);
    }
  }
  return weigh(u, WIDTH);
}

/* Each step reads the settings that the one before has left. */
OBJECTIVE(changing_settings) {
  double product = x[0];
  omp_set_schedule(omp_sched_dynamic, 1);
  omp_set_max_active_levels(1);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    omp_sched_t kind;
    int chunk, levels = omp_get_max_active_levels();
    omp_get_schedule(&kind, &chunk);
    product *= 1 + x[chunk] / levels;
    omp_set_schedule(kind, chunk + 1);
    omp_set_max_active_levels(levels + 1);
  }
  return product;
}

OBJECTIVE(flushed_flag, .by_name = true) {
  start(x);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_periodic(2);
    int stage = 0;
#pragma omp parallel
    {
      while (stage != omp_get_thread_num()) {
#pragma omp flush
      }
      u[stage] = relaxed(stage);
#pragma omp flush
      ++stage;
    }
  }
  return weigh(u, WIDTH);
}

static double memory;
#pragma omp threadprivate(memory)

OBJECTIVE(state_of_threads) {
  double shares[MOST_THREADS] = {0};
#pragma omp parallel
  memory = x[omp_get_thread_num()];
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
#pragma omp parallel
    memory = sin(memory) * x[20 + step];
  }
#pragma omp parallel
  shares[omp_get_thread_num()] = memory;
  return weigh(shares, MOST_THREADS);
}
