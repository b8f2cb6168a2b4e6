/* Explicit tasks. */
#include "common.h"

static double u[CELLS];

static double tree(const double *x, int node, int depth, double scale) {
  if (depth == 0)
    return sin(scale * input(x, node));
  double halves[2];
  for (int side = 0; side < 2; ++side) {
#pragma omp task shared(halves) if (node % 5 != 3) final(depth < 3)
    halves[side] = tree(x, 2 * node + side, depth - 1, scale);
    scale *= 0.5 + 0.5 * x[node % INPUTS];
  }
#pragma omp taskwait
  return merge(halves[0], 0.5 * halves[1]);
}

OBJECTIVE(recursion) {
  double result = 0;
#pragma omp parallel
#pragma omp single
  result = tree(x, 1, 7, x[0]);
  return result * tree(x, 1, 2, x[1]);
}

/* More tasks than a queue holds, left for the end of the region to finish. */
OBJECTIVE(flood) {
#pragma omp parallel
#pragma omp master
  for (int i = 0; i < CELLS; ++i) {
    double own = input(x, i);
#pragma omp task
    u[i] = own * x[i % 3];
  }
  return weigh(u, CELLS);
}

OBJECTIVE(groups_and_barriers) {
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < 20; ++i)
#pragma omp task untied
    {
      double half = input(x, i) * x[1];
#pragma omp taskyield
      u[i] = half * x[2];
    }
#pragma omp single
    {
#pragma omp taskgroup
      for (int i = 0; i < 20; ++i)
#pragma omp task
#pragma omp task
        u[20 + i] = u[i] * u[19 - i];
      u[0] = weigh(u, 40);
    }
  }
  return weigh(u, 40);
}

OBJECTIVE(dependences) {
  double cells[6] = {x[0], x[1], x[2], x[3], x[4], x[5]}, norm = x[6], early = 0;
#pragma omp parallel
#pragma omp single
  {
    omp_depend_t writes_first;
#pragma omp depobj(writes_first) depend(inout : cells[0])
    for (int i = 0; i < 60; ++i) {
      double *to = &cells[i * 5 % 6], *from = &cells[i / 3 % 6];
#pragma omp task depend(in : *from) depend(inout : *to) if (i % 11)
      *to = sqrt(*to * *from + x[i % INPUTS]);
#pragma omp task depend(in : *to) depend(mutexinoutset : norm)
      norm = merge(norm, *to);
    }
#pragma omp task depend(depobj : writes_first)
    cells[0] *= cells[0];
#pragma omp taskwait depend(in : cells[0])
    early = cells[0];
#pragma omp task depend(inout : omp_all_memory)
    cells[1] *= norm;
#pragma omp depobj(writes_first) destroy
  }
  return weigh(cells, 6) * early;
}

OBJECTIVE(task_loops) {
  double gain = x[0], last = 0, sum = x[1];
#pragma omp parallel
#pragma omp single
  {
#pragma omp taskloop grainsize(7) firstprivate(gain) lastprivate(last)
    for (int i = 0; i < 100; ++i)
      u[i] = last = gain = 0.9 * gain + 0.1 * input(x, i);
#pragma omp taskloop num_tasks(6) nogroup
    for (long i = 198; i >= 100; i -= 2)
      u[i] = u[i + 1] = u[i - 100] * last;
#pragma omp taskwait
#pragma omp taskloop reduction(+ : sum)
    for (int i = 0; i < 200; ++i)
      sum += u[i] * x[i % 3];
  }
  return sum * sum / 200;
}

OBJECTIVE(task_reductions) {
  double product = x[0], pair[2] = {x[1], x[2]}, sum = x[3];
#pragma omp parallel reduction(task, + : sum)
  {
#pragma omp task in_reduction(+ : sum)
    sum += x[4] * x[5 + omp_in_explicit_task()];
#pragma omp single
#pragma omp taskgroup task_reduction(* : product) task_reduction(+ : pair)
    for (int i = 0; i < 40; ++i)
#pragma omp task in_reduction(* : product) in_reduction(+ : pair)
    {
      pair[i % 2] += input(x, i) * x[7] / 40;
#pragma omp task in_reduction(* : product)
      product *= 1 + input(x, i) / 40;
    }
  }
  return product * sum + weigh(pair, 2);
}

OBJECTIVE(tasks_with_locks) {
  double norm = x[0];
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 100; ++i)
#pragma omp task
#pragma omp critical
    norm = merge(norm, input(x, i));
  return norm;
}

/* A number that tells the settings apart. */
static int settings(void) {
  omp_sched_t kind;
  int chunk;
  omp_get_schedule(&kind, &chunk);
  return omp_get_max_threads() + 10 * omp_get_dynamic() + 20 * omp_get_max_active_levels() +
         100 * chunk;
}

static void change_settings(int to) {
  omp_set_num_threads(to);
  omp_set_dynamic(to % 2);
  omp_set_max_active_levels(to);
  omp_set_schedule(omp_sched_dynamic, to);
}

/* A task has the settings of its parent at its making, and its changes reach only its children. */
static void set_in_tasks(int *seen) {
  for (int i = 0; i < 8; ++i) {
#pragma omp task
    {
      seen[3 * i] = settings();
      change_settings(2 + i % 3);
#pragma omp task if (i % 2)
      {
        seen[3 * i + 1] = settings();
        change_settings(7);
      }
#pragma omp taskwait
      seen[3 * i + 2] = settings();
    }
    if (i == 3 && omp_get_level())
      change_settings(5);
  }
#pragma omp taskwait
  seen[24] = settings();
}

OBJECTIVE(settings_belong_to_tasks) {
  int seen[51];
  set_in_tasks(seen);
#pragma omp parallel
#pragma omp single
  set_in_tasks(seen + 25);
  seen[50] = settings();
  double sum = 0;
  for (int i = 0; i < 51; ++i)
    sum += seen[i] * input(x, i) * x[1];
  return sum;
}

OBJECTIVE(detached, .by_name = true) {
  omp_event_handle_t event = 0;
#pragma omp parallel
#pragma omp single
  {
#pragma omp task detach(event)
    u[0] = x[0] * x[1];
    omp_fulfill_event(event);
  }
  return u[0];
}
