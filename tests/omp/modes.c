/* What lanes, recordings and second order ask of OpenMP: each way in which a real passes between
 * threads, in few objectives, since each is built for every mode. */
#include "common.h"

/* The product has to change together with its tangent, or the values that threads capture would get
 * the tangents of others. The wide number is updated by calls of libatomic. */
OBJECTIVE(atomics_and_sections) {
  double product = x[0], norm = x[1], steps = 0;
  long double wide = x[2];
#pragma omp parallel for schedule(dynamic, 3) reduction(+ : steps)
  for (int i = 0; i < 200; ++i) {
    double before, factor = 1 + x[i % INPUTS] * x[i % 5] / 200;
#pragma omp atomic capture
    {
      before = product;
      product *= factor;
    }
    steps += before * (factor - 1);
#pragma omp atomic
    wide /= factor;
#pragma omp critical
    norm = merge(norm, x[i % 13] / 10);
  }
  return wide * norm + steps * product;
}

OBJECTIVE(stencil_and_reductions) {
  enum { POINTS = 20000 };
  static double u[POINTS + 2];
  double sum = x[0], product = x[1], high = x[2], bins[3] = {x[3], x[4], x[5]};
#pragma omp parallel
  {
    double gain;
#pragma omp single copyprivate(gain)
    gain = x[6] * x[7];
#pragma omp for
    for (int i = 0; i < POINTS + 2; ++i)
      u[i] = gain * x[i % INPUTS];
#pragma omp for reduction(+ : sum) nowait
    for (int i = 0; i < POINTS; ++i)
      sum += u[i] * u[i + 2] / POINTS;
#pragma omp for reduction(* : product) reduction(max : high) reduction(+ : bins)
    for (int i = 0; i < INPUTS; ++i) {
      product *= 1 + u[i] / INPUTS;
      high = fmax(high, x[i] * x[i] + 3 * i);
      bins[i % 3] += u[i] * x[i] / INPUTS;
    }
  }
  return sum * product * high / 100 + weigh(bins, 3);
}

/* Reals travel in the descriptors of tasks, which a task loop copies. */
OBJECTIVE(task_frames) {
  double chained = x[0], sum = x[1];
#pragma omp parallel
#pragma omp single
  {
    for (int i = 0; i < 12; ++i) {
      double captured = x[i] * x[i + 1];
#pragma omp task depend(inout : chained)
      chained = sin(chained) + captured * captured;
    }
    double gain = x[2] / x[3];
#pragma omp taskloop num_tasks(5) reduction(+ : sum)
    for (int i = 0; i < INPUTS; ++i)
      sum += (gain *= 1 + x[i] / INPUTS) * x[i] / INPUTS;
  }
  return chained * sum;
}
