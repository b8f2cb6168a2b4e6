/* The main() of a file of random objectives. It evaluates each at several sizes, with its arrays
 * apart and overlapping.
 *
 * Built with REFERENCE, it writes the gradients to standard output. Otherwise it reads them from
 * standard input, and checks its own against them number by number, and against forward mode, which
 * it checks against dual numbers. With TIES the inputs are at a few special values. With EVERY_MODE
 * the same goes for Hessian products, and recordings and lanes are checked too. */
#include "duals.h"

#include <ebb/ebb.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef EVERY_MODE
#define EVERY_MODE false
#endif
#ifndef LANES
#define LANES 3
#endif

/* The bounds, and how far b and c lie from a, and g from f. */
static const struct layout {
  int n, m, b, c, g;
} layouts[] = {{39, 37, LENGTH, 2 * LENGTH, LENGTH},
               {MOST, 14, LENGTH, 2 * LENGTH, LENGTH},
               {19, MOST, 2 * LENGTH, LENGTH, LENGTH},
               {0, 3, LENGTH, 2 * LENGTH, LENGTH},
               {1, 0, LENGTH, 2 * LENGTH, LENGTH},
               {3, 1, LENGTH, 2 * LENGTH, LENGTH},
               {6, 5, 7, 13, 6},
               {33, 18, 0, 0, 0},
               {35, 34, 1, LENGTH, 1},
               {17, 9, LENGTH, LENGTH + 2, 16},
               {21, 23, 21, 3, 3}};

static struct reals start, values, weights, directions[2], gradient, products[2];
static int indices[LENGTH];

static double get(const struct reals *r, int i) {
  if (i >= DOUBLES + FLOATS)
    return r->coefficients[i - DOUBLES - FLOATS];
  return i < DOUBLES ? r->doubles[i] : r->floats[i - DOUBLES];
}

static void randomize(struct reals *r) {
  for (int i = 0; i < DOUBLES; ++i)
    r->doubles[i] = 2 * drand48() - 1;
  for (int i = 0; i < FLOATS; ++i)
    r->floats[i] = (float)(2 * drand48() - 1);
  for (int i = 0; i < LENGTH; ++i)
    r->coefficients[i] = 2 * drand48() - 1;
}

static struct state reset(struct layout layout) {
  values = start;
  memcpy(coefficients_with_margin, start.coefficients, sizeof start.coefficients);
  for (int i = 0; i < LENGTH; ++i)
    indices[i] = (i * i / 3 + 7 * i + layout.n) % (MOST + 1);
  double *a = values.doubles + MARGIN;
  float *f = values.floats + MARGIN;
  struct particle *p = (struct particle *)(values.doubles + 4 * LENGTH) + MARGIN;
  return (struct state){layout.n, layout.m,     a, a + layout.b,    a + layout.c, a + 3 * LENGTH,
                        f,        f + layout.g, p, indices + MARGIN};
}

#define VARIABLES(dx, dy)                                                                          \
  {ebb_wrt(values.doubles, (dx).doubles, DOUBLES), ebb_wrt(values.floats, (dx).floats, FLOATS),    \
   ebb_wrt(coefficients_with_margin, (dx).coefficients, LENGTH),                                   \
   ebb_output(values.doubles, (dy).doubles, DOUBLES),                                              \
   ebb_output(values.floats, (dy).floats, FLOATS)}

/* With an even n the returned value is the only result. */
static bool has_outputs(struct layout layout) { return layout.n % 2; }
static size_t variables(struct layout layout) { return has_outputs(layout) ? 5 : 3; }

static double reverse(const struct random_objective *f, struct layout layout, struct reals *dx,
                      struct reals *dy) {
  struct state state = reset(layout);
  *dx = (struct reals){0};
  ebb_var vars[] = VARIABLES(*dx, *dy);
  return ebb_gradient(f->function, &state, vars, variables(layout));
}

/* Multiplies the Hessian by one of the two directions. */
static double multiply(const struct random_objective *f, struct layout layout, int which) {
  struct state state = reset(layout);
  products[which] = (struct reals){0};
  ebb_var vars[] = VARIABLES(directions[which], weights);
  ebb_var results[] = VARIABLES(products[which], weights);
  return ebb_hessian_vector(f->function, &state, vars, variables(layout), results);
}

#ifdef REFERENCE

static bool emit(const struct reals *r) { return fwrite(r, sizeof *r, 1, stdout) == 1; }

static bool check(const struct random_objective *f, struct layout layout) {
  reverse(f, layout, &gradient, &weights);
  if (EVERY_MODE)
    multiply(f, layout, 0);
  return emit(&gradient) && (!EVERY_MODE || emit(&products[0]));
}

#else

/* Of the objective and the layout in hand: what a plain call returns and leaves. */
static double tolerance, plain_value;
static struct reals plain_left;

static bool agree_within(const char *what, double got, double wanted, double size) {
  if (fabs(got - wanted) <= tolerance * size)
    return true;
  printf("%s is %.16g, not %.16g\n", what, got, wanted);
  return false;
}

static bool agree(const char *what, double got, double wanted) {
  return agree_within(what, got, wanted, 1 + fabs(wanted));
}

/* Whether `got` is `factor` times `wanted`. */
static bool agree_everywhere(const char *what, const struct reals *got, double factor,
                             const struct reals *wanted) {
  for (int i = 0; i < REALS; ++i)
    if (!agree(what, get(got, i) / factor, get(wanted, i)))
      return printf("at element %d of array %d\n", i % LENGTH - MARGIN, i / LENGTH), false;
  return true;
}

static bool is_as_plain(const char *mode, double value) {
  if (agree("the value", value, plain_value) &&
      agree_everywhere("what is left in memory", &values, 1, &plain_left))
    return true;
  return printf("in %s\n", mode), false;
}

static bool is_as_reference(const char *what, const struct reals *got) {
  static struct reals reference;
  if (fread(&reference, sizeof reference, 1, stdin) != 1)
    return puts("the reference has stopped"), false;
  return agree_everywhere(what, got, 1, &reference);
}

static double dot(const struct reals *a, const struct reals *b) {
  double sum = 0;
  for (int i = 0; i < REALS; ++i)
    sum += get(a, i) * get(b, i);
  return sum;
}

static double forward(const struct random_objective *f, struct layout layout, struct reals *dx,
                      struct reals *dy, double *slope) {
  struct state state = reset(layout);
  ebb_var vars[] = VARIABLES(*dx, *dy);
  return ebb_directional(f->function, &state, vars, 5, slope);
}

static bool check_both_modes(const struct random_objective *f, struct layout layout) {
  static struct reals direction, tangents, by_duals;
  bool passed = is_as_plain("reverse mode", reverse(f, layout, &gradient, &weights));
  passed &= is_as_reference("the gradient, against no analyses,", &gradient);
  randomize(&direction);
  struct state state = reset(layout);
  double slope,
      wanted = slope_by_duals((int)(f - random_objectives), &state, &values, &direction, &by_duals);
  passed &= is_as_plain("forward mode", forward(f, layout, &direction, &tangents, &slope));
  passed &= agree("the slope, against dual numbers,", slope, wanted) &
            agree_everywhere("a tangent, against dual numbers,", &tangents, 1, &by_duals);
  slope += has_outputs(layout) * dot(&weights, &tangents);
  return passed & agree_within("the slope, against forward mode,", dot(&gradient, &direction),
                               slope, sqrt(1 + dot(&gradient, &gradient)));
}

/* Pulls back twice, when all that the objective read has changed. */
static bool check_recording(const struct random_objective *f, struct layout layout) {
  static struct reals sum, spoilt;
  struct state state = reset(layout);
  sum = (struct reals){0};
  ebb_var vars[] = VARIABLES(sum, weights);
  double value;
  ebb_recording *recording = ebb_record(f->function, &state, vars, variables(layout), &value);
  bool passed = is_as_plain("a recording", value);
  randomize(&spoilt);
  values = spoilt;
  state = (struct state){0};
  memset(indices, -1, sizeof indices);
  memset(coefficients_with_margin, -1, sizeof coefficients_with_margin);
  ebb_pull_back(recording, 1);
  ebb_pull_back(recording, 1);
  ebb_release(recording);
  return passed & agree_everywhere("what a pull-back leaves", &values, 1, &spoilt) &
         agree_everywhere("a pull-back, against the gradient,", &sum, 2, &gradient);
}

struct lanes {
  double doubles[LANES * DOUBLES];
  float floats[LANES * FLOATS];
  double coefficients[LANES * LENGTH];
};

static struct reals *copy_lane(const struct lanes *from, int lane, struct reals *to) {
  memcpy(to->doubles, from->doubles + lane * DOUBLES, sizeof to->doubles);
  memcpy(to->floats, from->floats + lane * FLOATS, sizeof to->floats);
  memcpy(to->coefficients, from->coefficients + lane * LENGTH, sizeof to->coefficients);
  return to;
}

/* Makes a lane a multiple of new random numbers. */
static void randomize_lane(struct lanes *to, int lane, double factor, struct reals *numbers) {
  randomize(numbers);
  for (int i = 0; i < DOUBLES; ++i)
    to->doubles[lane * DOUBLES + i] = factor * numbers->doubles[i];
  for (int i = 0; i < FLOATS; ++i)
    to->floats[lane * FLOATS + i] = (float)factor * numbers->floats[i];
  for (int i = 0; i < LENGTH; ++i)
    to->coefficients[lane * LENGTH + i] = factor * numbers->coefficients[i];
}

static bool check_reverse_lanes(const struct random_objective *f, struct layout layout) {
  static struct lanes dx, dy;
  static struct reals given[LANES], got, wanted;
  memset(&dx, 0, sizeof dx);
  /* A single sweep gives the value the weight 1, so each lane is a multiple of one. */
  double factors[LANES];
  for (int lane = 0; lane < LANES; ++lane) {
    factors[lane] = ldexp(lane % 2 ? -1 : 1, lane % 3);
    randomize_lane(&dy, lane, factors[lane], &given[lane]);
  }
  struct state state = reset(layout);
  ebb_var vars[] = VARIABLES(dx, dy);
  bool passed = is_as_plain(
      "reverse lanes", ebb_gradients(LANES, f->function, &state, vars, variables(layout), factors));
  for (int lane = 0; lane < LANES; ++lane) {
    reverse(f, layout, &wanted, &given[lane]);
    passed &= agree_everywhere("a lane, against a single gradient,", copy_lane(&dx, lane, &got),
                               factors[lane], &wanted);
  }
  return passed;
}

static bool check_forward_lanes(const struct random_objective *f, struct layout layout) {
  static struct lanes dx, dy;
  static struct reals given[LANES], got, wanted;
  for (int lane = 0; lane < LANES; ++lane)
    randomize_lane(&dx, lane, 1, &given[lane]);
  struct state state = reset(layout);
  ebb_var vars[] = VARIABLES(dx, dy);
  double slopes[LANES], slope;
  bool passed =
      is_as_plain("forward lanes", ebb_directionals(LANES, f->function, &state, vars, 5, slopes));
  for (int lane = 0; lane < LANES; ++lane) {
    wanted = (struct reals){0};
    forward(f, layout, &given[lane], &wanted, &slope);
    passed &= agree("a lane's slope, against a single one,", slopes[lane], slope) &
              agree_everywhere("a lane, against a single tangent,", copy_lane(&dy, lane, &got), 1,
                               &wanted);
  }
  return passed;
}

static bool check_hessian(const struct random_objective *f, struct layout layout) {
  bool passed = is_as_plain("second order", multiply(f, layout, 0));
  passed &= is_as_reference("the Hessian's product, against no analyses,", &products[0]);
  multiply(f, layout, 1);
  return passed & agree_within("the second derivative, against its transpose,",
                               dot(&products[0], &directions[1]), dot(&products[1], &directions[0]),
                               sqrt(1 + dot(&products[0], &products[0])));
}

static bool check(const struct random_objective *f, struct layout layout) {
  tolerance = f->single ? 1e-4 : 1e-10;
  struct state state = reset(layout);
  plain_value = f->function(&state);
  plain_left = values;
  bool passed = check_both_modes(f, layout);
  if (EVERY_MODE)
    passed &= check_recording(f, layout) & check_reverse_lanes(f, layout) &
              check_forward_lanes(f, layout) & check_hessian(f, layout);
  return passed;
}

#endif

int main(void) {
  srand48(1);
  randomize(&start);
#ifdef TIES
  for (int i = 0; i < DOUBLES; ++i)
    start.doubles[i] = (double[]){0, 0, 1, 1, 0.5, -1}[lrand48() % 6];
#endif
  randomize(&weights);
  randomize(&directions[0]);
  randomize(&directions[1]);
  int wrong = 0;
  for (const struct random_objective *f = random_objectives; f->function; ++f)
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; ++i)
      if (!check(f, layouts[i])) {
        fflush(stdout);
        fprintf(stderr, "WRONG seed %u, layout %zu\n", f->seed, i);
        ++wrong;
      }
  return wrong != 0;
}
