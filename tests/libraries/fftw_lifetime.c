/* A program that takes FFTW down between a recording and its pull-back. */
#include <ebb/ebb.h>
#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 48, ROOM = 1 << 17 };

static fftw_plan plan;
static double *in, *out;

static double smooth(void *context) {
  const double *x = context;
  for (int i = 0; i < N; ++i)
    in[i] = x[i];
  for (int step = 0; step < 8; ++step) {
    ebb_checkpoint_binomial(2);
    fftw_execute(plan);
    for (int i = 0; i < N; ++i)
      in[i] += 0.1 * sin(0.1 * out[i]);
  }
  return in[3] * in[20];
}

int main(void) {
  double x[N], expected[N] = {0}, found[N] = {0};
  for (int i = 0; i < N; ++i)
    x[i] = cos(i);
  /* Blocks of this size go back to the system when they are freed. */
  in = fftw_alloc_real(ROOM), out = fftw_alloc_real(ROOM);
  plan = fftw_plan_r2r_1d(N, in, out, FFTW_REDFT10, FFTW_ESTIMATE);
  ebb_var input = ebb_wrt(x, expected, N);
  ebb_gradient(smooth, x, &input, 1);

  input = ebb_wrt(x, found, N);
  double value;
  ebb_recording *recording = ebb_record(smooth, x, &input, 1, &value);
  fftw_destroy_plan(plan);
  fftw_free(in);
  fftw_free(out);
  fftw_cleanup();
  ebb_pull_back(recording, 1);
  ebb_release(recording);
  fftw_cleanup();

  for (int i = 0; i < N; ++i)
    if (!(fabs(found[i] - expected[i]) <= 1e-12 * fabs(expected[3]))) {
      printf("entry %d is %g, and should be %g\n", i, found[i], expected[i]);
      return EXIT_FAILURE;
    }
  return expected[3] != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
