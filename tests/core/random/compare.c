/* The main() of a file of random objectives. It evaluates each at several sizes, with its arrays
 * apart and overlapping.
 *
 * Built with REFERENCE, it writes the gradients to standard output. Otherwise it reads them from
 * standard input, and checks its own against them number by number, and against forward mode. */
#include "state.h"

#include <ebb/ebb.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DOUBLES = 7 * LENGTH, FLOATS = 2 * LENGTH, REALS = DOUBLES + FLOATS };

struct reals {
  double doubles[DOUBLES];
  float floats[FLOATS];
};

/* The bounds, and how far b and c lie from a, and g from f. */
static const struct shape {
  int n, m, b, c, g;
} shapes[] = {{39, 37, LENGTH, 2 * LENGTH, LENGTH},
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

static struct reals start, values, weights, gradient;
static int indices[LENGTH];

static double get(const struct reals *r, int i) {
  return i < DOUBLES ? r->doubles[i] : r->floats[i - DOUBLES];
}

static void randomize(struct reals *r) {
  for (int i = 0; i < DOUBLES; ++i)
    r->doubles[i] = 2 * drand48() - 1;
  for (int i = 0; i < FLOATS; ++i)
    r->floats[i] = (float)(2 * drand48() - 1);
}

static struct state reset(struct shape shape) {
  values = start;
  for (int i = 0; i < LENGTH; ++i)
    indices[i] = (i * i / 3 + 7 * i + shape.n) % (MOST + 1);
  double *a = values.doubles + MARGIN;
  float *f = values.floats + MARGIN;
  struct particle *p = (struct particle *)(values.doubles + 4 * LENGTH) + MARGIN;
  return (struct state){shape.n,        shape.m, a,           a + shape.b, a + shape.c,
                        a + 3 * LENGTH, f,       f + shape.g, p,           indices + MARGIN};
}

#define VARIABLES(dx, dy)                                                                          \
  {ebb_wrt(values.doubles, (dx).doubles, DOUBLES), ebb_wrt(values.floats, (dx).floats, FLOATS),    \
   ebb_output(values.doubles, (dy).doubles, DOUBLES),                                              \
   ebb_output(values.floats, (dy).floats, FLOATS)}

/* With an even n the returned value is the only result. */
static bool has_outputs(struct shape shape) { return shape.n % 2; }

static double reverse(const struct random_objective *f, struct shape shape) {
  struct state state = reset(shape);
  gradient = (struct reals){0};
  ebb_var vars[] = VARIABLES(gradient, weights);
  return ebb_gradient(f->function, &state, vars, has_outputs(shape) ? 4 : 2);
}

#ifdef REFERENCE

static bool check(const struct random_objective *f, struct shape shape) {
  reverse(f, shape);
  return fwrite(&gradient, sizeof gradient, 1, stdout) == 1;
}

#else

static bool agree(const char *what, double got, double wanted, double allowed) {
  if (fabs(got - wanted) <= allowed)
    return true;
  printf("%s is %.16g, not %.16g\n", what, got, wanted);
  return false;
}

static bool agree_everywhere(const char *what, const struct reals *got, const struct reals *wanted,
                             double tolerance) {
  for (int i = 0; i < REALS; ++i)
    if (!agree(what, get(got, i), get(wanted, i), tolerance * (1 + fabs(get(wanted, i)))))
      return printf("at element %d of array %d\n", i % LENGTH - MARGIN, i / LENGTH), false;
  return true;
}

static bool check(const struct random_objective *f, struct shape shape) {
  static struct reals reference, left, direction, tangents;
  if (fread(&reference, sizeof reference, 1, stdin) != 1)
    return puts("the reference has stopped"), false;
  const double tolerance = f->single ? 1e-4 : 1e-10;
  struct state state = reset(shape);
  const double value = f->function(&state), allowed = tolerance * (1 + fabs(value));
  left = values;

  bool passed = agree("the value in reverse mode", reverse(f, shape), value, allowed);
  passed &= agree_everywhere("what reverse mode leaves", &values, &left, tolerance);
  passed &=
      agree_everywhere("the gradient, against no analyses,", &gradient, &reference, tolerance);

  randomize(&direction);
  state = reset(shape);
  ebb_var vars[] = VARIABLES(direction, tangents);
  double forward, backward = 0, squares = 1;
  passed &= agree("the value in forward mode",
                  ebb_directional(f->function, &state, vars, 4, &forward), value, allowed);
  passed &= agree_everywhere("what forward mode leaves", &values, &left, tolerance);
  for (int i = 0; i < REALS; ++i) {
    forward += has_outputs(shape) * get(&weights, i) * get(&tangents, i);
    backward += get(&gradient, i) * get(&direction, i);
    squares += get(&gradient, i) * get(&gradient, i);
  }
  return passed &
         agree("the slope, against forward mode,", backward, forward, tolerance * sqrt(squares));
}

#endif

int main(void) {
  srand48(1);
  randomize(&start);
  randomize(&weights);
  int wrong = 0;
  for (const struct random_objective *f = random_objectives; f->function; ++f)
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; ++i)
      if (!check(f, shapes[i])) {
        fflush(stdout);
        fprintf(stderr, "WRONG seed %u, shape %zu\n", f->seed, i);
        ++wrong;
      }
  return wrong != 0;
}
