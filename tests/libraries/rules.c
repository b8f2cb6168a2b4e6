/* The declarations of <ebb/rules.h>. */
#include "foreign.h"
#include "objectives.h"

#include <ebb/rules.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

EBB_INACTIVE(foreign_counter);
EBB_INACTIVE(foreign_look_up);
EBB_INACTIVE(foreign_fill);
EBB_INACTIVE(foreign_largest);
EBB_INPUT_OUTPUT("plot_");

static void power_forward(const double *base, const double *d_base, int order, const float *scale,
                          const float *d_scale, const double *power, double *d_power) {
  *d_power = *power * (order * *d_base / *base + (double)*d_scale / *scale);
}

static void power_reverse(const double *base, double *d_base, int order, const float *scale,
                          float *d_scale, const double *power, const double *d_power) {
  *d_base = *d_power * *power * order / *base;
  *d_scale = *d_power * *power / *scale;
}

static void power_second(const double *base, const double *t_base, double *d_base, int order,
                         const float *scale, const float *t_scale, float *d_scale,
                         const double *power, const double *t_power, const double *d_power) {
  *d_base = *d_power * order * (*t_power - *power * *t_base / *base) / *base;
  *d_scale = *d_power * (*t_power - *power * *t_scale / *scale) / *scale;
}

EBB_SECOND_ORDER_RULE(foreign_power, NULL, power_forward, power_reverse, power_second);

static void square_describe(double *in_place, const int *indices, int n, double *sum) {
  ebb_updates(in_place, INPUTS);
  ebb_keeps(indices, n * sizeof *indices);
  ebb_writes(sum, 1);
}

static void square_forward(const double *u, double *du, const int *indices, int n,
                           const double *sum, double *d_sum) {
  (void)sum;
  for (int i = 0; i < n; ++i)
    *d_sum += du[indices[i]] *= 2 * u[indices[i]];
}

static void square_reverse(const double *u, double *du, const int *indices, int n,
                           const double *sum, const double *d_sum) {
  (void)sum;
  for (int i = 0; i < n; ++i)
    du[indices[i]] = 2 * u[indices[i]] * (du[indices[i]] + *d_sum);
}

static void square_second(const double *u, const double *tu, double *du, const int *indices, int n,
                          const double *sum, const double *t_sum, const double *d_sum) {
  (void)u, (void)t_sum;
  double tangent[INPUTS] = {0};
  for (int i = 0; i < n; ++i)
    tangent[indices[i]] = du[indices[i]];
  square_reverse(tu, tangent, indices, n, sum, d_sum);
  memcpy(du, tangent, sizeof tangent);
}

EBB_SECOND_ORDER_RULE(foreign_square, square_describe, square_forward, square_reverse,
                      square_second);

static void product_describe(const double *a, const double *b, double *product, int n) {
  ebb_reads(a, n);
  ebb_reads(b, n);
  if (n > 1)
    ebb_writes(product, n);
}

static void product_reverse(const double *a, double *da, const double *b, double *db,
                            const double *product, const double *d_product, int n) {
  (void)product;
  foreign_product(b, d_product, da, n);
  foreign_product(a, d_product, db, n);
}

EBB_RULE(foreign_product, product_describe, NULL, product_reverse);

/* The rule wins over the source, which ebb would refuse. */
static double root(double value) {
  __asm__("sqrtsd %0, %0" : "+x"(value));
  return value;
}

static void root_forward(const double *v, const double *dv, const double *r, double *dr) {
  (void)v;
  *dr = *dv / (2 * *r);
}

static void root_reverse(const double *v, double *dv, const double *r, const double *dr) {
  root_forward(v, dr, r, dv);
}

static void root_second(const double *v, const double *tv, double *dv, const double *r,
                        const double *tr, const double *dr) {
  (void)tv, (void)r;
  *dv = -*dr * *tr / (2 * *v);
}

EBB_SECOND_ORDER_RULE(root, NULL, root_forward, root_reverse, root_second);

OBJECTIVE(reals_by_value, .single = true) { return foreign_power(x[0], 3, x[1]) * root(x[2]); }

OBJECTIVE(arrays) {
  double sum, total = 0;
  int indices[] = {4, 1, 6};
  for (int step = 0; step < 5; ++step) {
    ebb_checkpoint_binomial(2);
    foreign_square(x, indices, 3, &sum);
    total += sum * x[1];
    for (int i = 0; i < 3; ++i) {
      x[indices[i]] = 1 + 0.2 * sin(x[indices[i]]);
      ++indices[i];
    }
  }
  return total;
}

/* The derivative of the detached term is zero, as it truly is for the difference. */
OBJECTIVE(detached) {
  double shift = ebb_detach(x[0]);
  return log(exp(x[0] - shift) + exp(x[1] - shift)) + shift;
}

static void check_plots(void) {
  if (plot_count() != 0 && plot_count() != 8)
    abort();
  foreign_reset();
}

OBJECTIVE(inactive_in_replays, .setup = check_plots) {
  double *forcing = malloc(3 * sizeof *forcing), coefficient;
  for (int step = 0; step < 8; ++step) {
    ebb_checkpoint_binomial(2);
    coefficient = forcing[0] = forcing[2] = x[0];
    foreign_look_up(step, &coefficient);
    ebb_will_overwrite(forcing, 2 * sizeof *forcing);
    step % 2 ? foreign_fill(forcing, 2) : (void)nc_get_var_double(H5open(), 2, forcing);
    x[0] += 0.01 * foreign_counter(x[0]) * sin(coefficient * x[1] + forcing[0] * forcing[2]);
    plot_values(x, 2);
  }
  free(forcing);
  return x[0];
}

static void multiply(void *context, const double *a, const double *in, double *out) {
  (void)context;
  out[0] = a[0] * in[0] + a[1] * in[1];
  out[1] = a[2] * in[0] + a[3] * in[1];
}

OBJECTIVE(black_box_solves) {
  double a[4], u[] = {x[4], x[5]};
  for (int step = 0; step < 4; ++step) {
    for (int i = 0; i < 4; ++i)
      a[i] = x[i] * (i % 3 ? 0.2 * i : 2) + 0.1 * u[0];
    ebb_linear_solve(foreign_solve, foreign_solve_transposed, multiply, NULL, a, 4, u, u, 2);
  }
  static const double fixed[] = {2, 1, 0, 3};
  ebb_linear_solve(foreign_solve, foreign_solve_transposed, NULL, NULL, fixed, 4, u, x, 2);
  return x[0] * x[1];
}

/* In these two, only foreign code reads most of x, which a recording must still keep. */
OBJECTIVE(inactive_reader) { return x[10 + foreign_largest(x, 9)] * x[20]; }

static double first_root(const double *values) { return root(*values); }
static void first_root_describe(const double *values) { ebb_reads(values, 1); }
EBB_SECOND_ORDER_RULE(first_root, first_root_describe, root_forward, root_reverse, root_second);

OBJECTIVE(rule_on_the_input) { return first_root(x); }

OBJECTIVE(missing_direction, .by_name = true) {
  foreign_product(x, x, x, 2);
  return x[0];
}

static void cube_rule(const double *v, double *dv, const double *cube, double *d_cube) {
  (void)cube;
  *dv = *d_cube = 3 * *v * *v * (*dv + *d_cube);
}

static double cube(double value) { return value * value * value; }
EBB_RULE(cube, NULL, cube_rule, cube_rule);

OBJECTIVE(missing_second_order, .by_name = true) { return cube(x[0]); }

static double identity[] = {1, 0, 0, 1};

OBJECTIVE(context_in_a_recording, .by_name = true) {
  ebb_linear_solve(foreign_solve, foreign_solve, NULL, identity, identity, 4, x, x, 2);
  return x[0];
}

OBJECTIVE(undescribed_pointer, .by_name = true) {
  foreign_product(x, x, x, 1);
  return x[0];
}

static void ignore_describe(int *key) { ebb_reads((char *)key, 1); }
static void ignore(int *key) { foreign_counter(*key); }
EBB_RULE(ignore, ignore_describe, ignore, ignore);

OBJECTIVE(derivatives_of_integers, .by_name = true) {
  ignore(&(int){0});
  return x[0];
}

static long double wide(long double value) { return foreign_counter(0) * value; }
EBB_RULE(wide, NULL, ignore, ignore);

OBJECTIVE(unusual_signature, .by_name = true) { return wide(x[0]); }

OBJECTIVE(unannounced_read, .by_name = true) { return nc_get_var_double(0, 1, x) + x[0]; }

OBJECTIVE(no_transposed_solver, .by_name = true) {
  ebb_linear_solve(foreign_solve, NULL, NULL, NULL, (double[]){1, 0, 0, 1}, 4, x, x, 2);
  return x[0];
}

EXTERNAL_OBJECTIVE(rules_in_fortran, .setup = foreign_reset)
