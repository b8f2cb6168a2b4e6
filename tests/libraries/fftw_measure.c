/* Planners that time transforms within a request, and so overwrite their arrays. */
#include "objectives.h"

#include <fftw3.h>
#include <math.h>

enum { N = 8 };

static double in[N], out[N];

static double transform(const double *x, fftw_plan plan) {
  for (int i = 0; i < N; ++i)
    in[i] = sin(x[i] + i);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return out[1] * out[2];
}

static fftw_plan measure(void) { return fftw_plan_r2r_1d(N, in, out, FFTW_REDFT10, FFTW_MEASURE); }

static void reset(void) {
  fftw_forget_wisdom();
  for (int i = 0; i < N; ++i)
    in[i] = 1 + i;
}

/* The first steps read what the planner later overwrites. */
OBJECTIVE(planned_in_a_late_step, .setup = reset) {
  for (int step = 0; step < 8; ++step) {
    ebb_checkpoint_binomial(2);
    x[step + 1] += 0.1 * in[step] * x[step] * x[step];
    if (step == 5)
      x[7] += 0.1 * transform(x, measure());
  }
  return x[8];
}

/* The first plan clears the input, and the second has wisdom and leaves it alone. */
OBJECTIVE(planned_twice, .setup = reset) {
  in[3] = x[0] * x[1];
  fftw_destroy_plan(measure());
  in[0] = x[2] * x[3];
  fftw_plan plan = measure();
  double sum = (in[0] + in[3]) * x[4];
  return sum + transform(x, plan);
}
