/* FFTW's complex, real and real-to-real transforms. */
#include "objectives.h"

#include <fftw3.h>
#include <math.h>

enum { SIZE = 160 };

static double first[SIZE], second[SIZE];
#define AS_COMPLEX(reals) ((fftw_complex *)(reals))

static void fill(const double *x) {
  for (int i = 0; i < SIZE; ++i) {
    first[i] = x[i % INPUTS] * sin(i + 1);
    second[i] = x[(i + 3) % INPUTS];
  }
}

static double digest(const double *reals) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i)
    sum += (1 + i % 7) * reals[i] * reals[i];
  return 1e-3 * sum;
}

/* Runs a plan that may destroy its input, and returns the digest of the output. */
static double run(const double *x, fftw_plan plan, const double *output) {
  fill(x);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return digest(output);
}

OBJECTIVE(complex_transforms) {
  int sizes[] = {3, 4}, embedding[] = {3, 5};
  fftw_complex *in = AS_COMPLEX(first), *out = AS_COMPLEX(second);
  double sum = run(x, fftw_plan_dft_1d(7, in, out, FFTW_FORWARD, FFTW_ESTIMATE), second);
  sum += run(x, fftw_plan_dft_3d(2, 3, 4, in, in, FFTW_BACKWARD, FFTW_ESTIMATE), first);
  return sum + run(x,
                   fftw_plan_many_dft(2, sizes, 2, in, embedding, 2, 1, out, NULL, 1, 13,
                                      FFTW_FORWARD, FFTW_ESTIMATE),
                   second);
}

OBJECTIVE(real_transforms) {
  double sum = 0;
  for (int n = 5; n <= 6; ++n) {
    int sizes[] = {3, n};
    sum += run(x, fftw_plan_dft_r2c_1d(n, first, AS_COMPLEX(second), FFTW_ESTIMATE), second);
    sum += run(x, fftw_plan_dft_c2r_1d(n, AS_COMPLEX(first), second, FFTW_ESTIMATE), second);
    sum += run(x, fftw_plan_dft_r2c_2d(4, n, first, AS_COMPLEX(first), FFTW_ESTIMATE), first);
    sum += run(x, fftw_plan_dft_c2r(2, sizes, AS_COMPLEX(first), second, FFTW_ESTIMATE), second);
    sum += run(x,
               fftw_plan_many_dft_r2c(1, &n, 3, first, NULL, 3, 1, AS_COMPLEX(second), NULL, 1, 4,
                                      FFTW_ESTIMATE),
               second);
  }
  return sum;
}

OBJECTIVE(real_to_real_transforms) {
  double sum = 0;
  for (fftw_r2r_kind kind = FFTW_R2HC; kind <= FFTW_RODFT11; ++kind) {
    sum += run(x, fftw_plan_r2r_1d(6, first, second, kind, FFTW_ESTIMATE), second);
    sum += run(x, fftw_plan_r2r_2d(5, 4, first, first, kind, FFTW_REDFT01, FFTW_ESTIMATE), first);
  }
  return sum;
}

static fftwf_plan prepared;
static float signal[16], spectrum[18];

static void plan_beforehand(void) {
  if (!prepared)
    prepared = fftwf_plan_dft_r2c_1d(16, signal, (fftwf_complex *)spectrum,
                                     FFTW_ESTIMATE | FFTW_UNALIGNED);
}

OBJECTIVE(single_on_new_arrays, .setup = plan_beforehand, .single = true) {
  float *in = fftwf_alloc_real(16);
  fftwf_complex *out = fftwf_alloc_complex(9);
  for (int i = 0; i < 16; ++i)
    in[i] = x[i] * x[i + 16];
  fftwf_execute_dft_r2c(prepared, in, out);
  double power = out[1][0] * out[1][0] + out[3][1] * out[0][0];
  fftwf_free(in);
  fftwf_free(out);
  return power;
}

OBJECTIVE(replayed) {
  fftw_plan plan = fftw_plan_r2r_1d(12, first, second, FFTW_DHT, FFTW_ESTIMATE);
  fill(x);
  for (int step = 0; step < 8; ++step) {
    ebb_checkpoint_periodic(3);
    fftw_execute(plan);
    for (int i = 0; i < 12; ++i)
      first[i] += 0.1 * sin(second[i]);
  }
  fftw_destroy_plan(plan);
  return digest(first);
}

/* Only FFTW reads x. */
OBJECTIVE(straight_from_the_input) {
  fftw_plan plan = fftw_plan_r2r_1d(12, x, second, FFTW_DHT, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return second[1] * second[4];
}

__attribute__((noinline)) static void filter(double *u) {
  double in[8], out[10];
  fftw_plan plan = fftw_plan_dft_r2c_1d(8, in, AS_COMPLEX(out), FFTW_ESTIMATE);
  for (int i = 0; i < 8; ++i)
    in[i] = sin(u[i]);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  for (int i = 0; i < 8; ++i)
    u[i] += 0.1 * out[i + 2];
}

OBJECTIVE(planned_on_the_stack_of_a_step) {
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    filter(x);
  }
  return x[0] * x[5];
}

OBJECTIVE(guru, .by_name = true) {
  fftw_iodim axis = {8, 1, 1};
  return run(x, fftw_plan_guru_dft_r2c(1, &axis, 0, NULL, first, AS_COMPLEX(second), FFTW_ESTIMATE),
             second);
}
