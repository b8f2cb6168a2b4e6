/* Loops as production solvers have them, which each get a fast version in a way of their own. The
 * gradient and its lanes must agree with forward mode, which versions no loop, and with central
 * differences. */
#include "checks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#ifdef _OPENMP
#define SHARED_OUT _Pragma("omp parallel for")
#else
#define SHARED_OUT
#endif

enum { WIDTH = 48, CELLS = WIDTH * WIDTH, STEPS = 3 };
static volatile int width_at_run_time = WIDTH;
static double x[CELLS], u[CELLS], v[CELLS];

static double sum_of_squares(const double *values) {
  double sum = 0;
  for (int i = 0; i < CELLS; ++i)
    sum += values[i] * values[i];
  return sum;
}

static bool is_close(double found, double wanted, double tolerance) {
  if (fabs(found - wanted) <= tolerance * fabs(wanted))
    return true;
  printf("the gradient gives %.16g, not %.16g\n", found, wanted);
  return false;
}

static void move_inputs(const double *direction, double distance) {
  for (int i = 0; i < CELLS; ++i)
    x[i] = 1 + 0.4 * sin(0.37 * i + 0.1) + distance * direction[i];
}

static bool check_modes(double (*objective)(void *)) {
  static double dx[3][CELLS], direction[CELLS];
  const double step = 1e-7, weights[] = {1, 1};
  memset(dx, 0, sizeof dx);
  for (int i = 0; i < CELLS; ++i)
    direction[i] = 1.5 + cos(1.7 * i);
  move_inputs(direction, step);
  double above = objective(NULL);
  move_inputs(direction, -step);
  double below = objective(NULL), slope = 0;
  move_inputs(direction, 0);
  ebb_var input = ebb_wrt(x, dx[0], CELLS), lanes = ebb_wrt(x, dx[1], CELLS);
  ebb_var along = ebb_wrt(x, direction, CELLS);
  ebb_gradient(objective, NULL, &input, 1);
  ebb_gradients(2, objective, NULL, &lanes, 1, weights);
  ebb_directional(objective, NULL, &along, 1, &slope);
  bool passed = is_close(slope, (above - below) / (2 * step), 1e-6);
  for (int gradient = 0; gradient < 3; ++gradient) {
    double found = 0;
    for (int i = 0; i < CELLS; ++i)
      found += dx[gradient][i] * direction[i];
    passed &= is_close(found, slope, 1e-12);
  }
  return passed;
}

#define AGREES(objective)                                                                          \
  CHECK(objective##_agrees) { return check_modes(objective); }

/* Reads and writes one array, in two colours. */
static double red_black(void *context) {
  int n = width_at_run_time;
  memset(u, 0, sizeof u);
  for (int sweep = 0; sweep < 2 * STEPS; ++sweep) {
    SHARED_OUT
    for (int j = 1; j < n - 1; ++j)
      for (int i = 1 + (j + sweep) % 2; i < n - 1; i += 2) {
        int c = j * n + i;
        u[c] = 0.2 * (u[c - 1] + u[c + 1] + u[c - n] + u[c + n] + x[c]) - 0.01 * u[c] * u[c];
      }
  }
  return sum_of_squares(u);
}
AGREES(red_black)

/* The state decides where it is read, so threads meet at places that no inspector can foresee. */
static double departure_points(void *context) {
  int n = width_at_run_time;
  memcpy(u, x, sizeof u);
  memcpy(v, x, sizeof v);
  for (int step = 0; step < STEPS; ++step) {
    SHARED_OUT
    for (int j = 3; j < n - 3; ++j)
      for (int i = 3; i < n - 3; ++i) {
        double from = i - 1.3 * u[j * n + i];
        const double *near = u + (j - i % 3) * n + (int)from;
        double share = from - (int)from;
        v[j * n + i] = (1 - share) * near[0] + share * near[1];
      }
    memcpy(u, v, sizeof u);
  }
  return sum_of_squares(u);
}
AGREES(departure_points)

/* Each iteration writes its own element, between two reads at places that the state decides. */
static double reads_own_result(void *context) {
  int n = width_at_run_time;
  memcpy(u, x, sizeof u);
  SHARED_OUT
  for (int j = 0; j < n; ++j) {
    double *row = u + j * n;
    for (int i = 0; i < n; ++i)
      row[i] = sqrt(row[i] * row[(int)(x[j * n + i] * 29) % n]);
  }
  return sum_of_squares(u);
}
AGREES(reads_own_result)

/* The sign of the flow chooses the neighbours. */
static double upwind(void *context) {
  int n = width_at_run_time;
  memcpy(u, x, sizeof u);
  memset(v, 0, sizeof v);
  for (int step = 0; step < STEPS; ++step) {
    SHARED_OUT
    for (int c = 2; c < n * n - 2; ++c) {
      double flow = 0.5 * (u[c] + u[c - 1]) - 1;
      int donor = flow > 0 ? c - 1 : c, behind = flow > 0 ? c - 2 : c + 1;
      v[c] = flow * (1.5 * u[donor] - 0.5 * u[behind]);
    }
    SHARED_OUT
    for (int c = 2; c < n * n - 3; ++c)
      u[c] += 0.2 * (v[c] - v[c + 1]);
  }
  return sum_of_squares(u);
}
AGREES(upwind)

/* One field of a struct is written, and the others are read at both neighbours. */
static double fields(void *context) {
  static struct {
    double depth, flow, change;
  } cells[CELLS];
  int count = width_at_run_time * WIDTH;
  for (int c = 0; c < count; ++c)
    cells[c].depth = x[c], cells[c].flow = x[c] * x[c], cells[c].change = 0;
  for (int step = 0; step < STEPS; ++step) {
    SHARED_OUT
    for (int c = 1; c < count - 1; ++c)
      cells[c].change =
          cells[c + 1].flow / cells[c - 1].depth - cells[c - 1].flow * cells[c + 1].depth;
    SHARED_OUT
    for (int c = 0; c < count; ++c) {
      cells[c].depth += 0.01 * cells[c].change;
      cells[c].flow *= cells[c].depth;
    }
  }
  for (int c = 0; c < count; ++c)
    u[c] = cells[c].flow;
  return sum_of_squares(u);
}
AGREES(fields)

/* The call is never made in the first pass, and changes what the loop reads in the second. */
OPAQUE static void repair(int c) { u[c] = u[c] * u[c]; }
static double seldom_call(void *context) {
  static char broken[CELLS];
  int count = width_at_run_time * WIDTH;
  memcpy(u, x, sizeof u);
  for (int pass = 0; pass < 2; ++pass) {
    for (int c = 0; c < count; ++c)
      broken[c] = (char)(pass == 1 && c % 500 == 7);
    SHARED_OUT
    for (int c = 0; c < count; ++c) {
      double before = u[c];
      if (broken[c])
        repair(c);
      v[c] = before * u[c];
    }
    memcpy(u, v, sizeof u);
  }
  return sum_of_squares(u);
}
AGREES(seldom_call)

/* The derivative of a power is had from the power itself, unless the base is zero. */
static double powers(void *context) {
  static volatile double exponent_at_run_time = 2.5;
  double exponent = exponent_at_run_time;
  SHARED_OUT
  for (int c = 0; c < CELLS; ++c)
    u[c] = pow(x[c] * (c % 4), exponent) + x[c];
  return sum_of_squares(u);
}
AGREES(powers)

/* The sum so far is used within an expression that lanes multiply out, so it is no mere sum. */
static double running_sum(void *context) {
  int count = width_at_run_time * WIDTH;
  double sum = 0;
  for (int c = 0; c < count; ++c) {
    u[c] = sum * x[c] * x[c];
    sum += x[c];
  }
  return sum + 1e-6 * sum_of_squares(u);
}
AGREES(running_sum)

/* An expression begins with what could run before its branch, and ends with what cannot. */
static double product_under_branch(void *context) {
  int count = width_at_run_time * WIDTH;
  memcpy(v, x, sizeof v);
  memset(u, 0, sizeof u);
  SHARED_OUT
  for (int c = 0; c < count; ++c) {
    double square = x[c] * x[c];
    if (x[c] > 1)
      u[c] = square * x[c] * v[c];
  }
  return sum_of_squares(u);
}
AGREES(product_under_branch)

/* One cell decides the time step, and another the largest speed. */
static double time_step(void *context) {
  int count = width_at_run_time * WIDTH;
  double shortest = 1e9, fastest = 0;
  for (int c = 1; c < count; ++c) {
    double speed = sqrt(x[c] * x[c - 1]) + 1e-3 * c, step = x[c] / speed;
    shortest = step < shortest ? step : shortest;
    fastest = fmax(fastest, speed);
  }
  return shortest * fastest;
}
AGREES(time_step)

/* Elements add their forces to shared nodes, or keep them apart, as a fixed switch says. */
static double assembly(void *context) {
  static int nodes[CELLS][2];
  static double kept[CELLS][2];
  static volatile int keeps_apart;
  int count = width_at_run_time * WIDTH;
  for (int c = 0; c < count; ++c)
    nodes[c][0] = c / 3, nodes[c][1] = c * 7 % 11 ? c * 5 % CELLS : c / 3;
  memcpy(u, x, sizeof u);
  for (int pass = 0; pass < 2; ++pass) {
    keeps_apart = pass;
    int apart = keeps_apart;
    for (int c = 0; c < count; ++c) {
      double left = x[nodes[c][0]], right = x[nodes[c][1]];
      double force = left / sqrt(1 + right * right) + right / (left + right);
      if (apart)
        kept[c][0] = force, kept[c][1] = force * left;
      else
        u[nodes[c][0]] += force, u[nodes[c][1]] -= force * left;
    }
  }
  for (int c = 0; c < count; ++c)
    u[c] *= kept[c][0] + kept[c][1];
  return sum_of_squares(u);
}
AGREES(assembly)

/* Only cells above a threshold have a partner. The others' indices lead nowhere. */
static double optional_partner(void *context) {
  static int partner[CELLS];
  int count = width_at_run_time * WIDTH;
  for (int c = 0; c < count; ++c)
    partner[c] = c % 3 ? c * 5 % CELLS : 1 << 30;
  SHARED_OUT
  for (int c = 0; c < count; ++c) {
    double value = sqrt(x[c]) / (1 + x[c]);
    if (partner[c] < count)
      value /= x[partner[c]];
    u[c] = value;
  }
  return sum_of_squares(u);
}
AGREES(optional_partner)

/* A test of a real keeps the loop from reading beyond a page, after which there is nothing. */
static double guarded_by_real(void *context) {
  enum { PAGE = 4096, HELD = PAGE / sizeof(double) };
  static double *page;
  if (!page) {
    page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(page + HELD, PAGE);
  }
  int count = width_at_run_time / WIDTH * (HELD + 40);
  for (int c = 0; c < HELD; ++c)
    page[c] = x[c];
  for (int c = 0; c < count; ++c)
    v[c] = c < HELD ? x[c] : -1;
  for (int c = 0; c < count; ++c)
    u[c] = v[c] > 0 ? v[c] * page[c] * page[c] : 0;
  return sum_of_squares(u);
}
CHECK(guarded_by_real_agrees) { return memset(u, 0, sizeof u), check_modes(guarded_by_real); }

/* Each element is multiplied in place, by rows that ascend, descend, or are all the same. */
static double in_place(void *context) {
  static volatile int pitches[] = {WIDTH, -WIDTH, 0};
  int n = width_at_run_time;
  memcpy(u, x, sizeof u);
  for (int pass = 0; pass < 3; ++pass) {
    int pitch = pitches[pass];
    double *first = pitch < 0 ? u + CELLS - WIDTH : u;
    for (int j = 0; j < n; ++j)
      for (int i = 0; i < n; ++i)
        first[j * pitch + i] *= 0.9 + 0.1 * x[j * n + i];
  }
  return sum_of_squares(u);
}
AGREES(in_place)

/* A tridiagonal solve in local arrays. Most loads find what is still there at the return, but those
 * of `right` are overwritten, and the routine may leave before its last loops. */
__attribute__((noinline)) static void solve_column(const double *load, double *result, int n) {
  double lower[WIDTH], diagonal[WIDTH], upper[WIDTH], right[WIDTH];
  for (int i = 0; i < n; ++i) {
    upper[i] = lower[i] = -exp(-load[i]);
    diagonal[i] = 3 + cos(load[i]);
    right[i] = load[i];
  }
  for (int i = 1; i < n; ++i) {
    double factor = lower[i] / diagonal[i - 1];
    diagonal[i] -= factor * upper[i - 1];
    right[i] -= factor * right[i - 1];
  }
  result[0] = right[n - 1] * upper[n - 1];
  if (n % 5 == 0)
    return;
  for (int i = n - 2; i >= 0; --i)
    right[i] = (right[i] - upper[i] * right[i + 1]) / diagonal[i];
  for (int i = 1; i < n; ++i)
    result[i] = right[i] * upper[i - 1];
}

static double tridiagonal(void *context) {
  memset(u, 0, sizeof u);
  SHARED_OUT
  for (int j = 0; j < WIDTH; ++j)
    solve_column(x + j * WIDTH, u + j * WIDTH, width_at_run_time - j);
  return sum_of_squares(u);
}
AGREES(tridiagonal)

/* Each cell lists its neighbours, so only the loops over those are versioned. They compare what
 * they read with its copy just once in a step, unless the listing may change that too. */
#define CELL_LISTS(name, meanwhile)                                                                \
  static double name##_places[CELLS], name##_forces[CELLS];                                        \
  __attribute__((noinline)) static int name##_list(double *places, int cell, int reach,            \
                                                   int *near) {                                    \
    int count = 0;                                                                                 \
    for (int other = cell; other < cell + reach && other < WIDTH / 4; ++other)                     \
      near[count++] = other;                                                                       \
    meanwhile;                                                                                     \
    return count;                                                                                  \
  }                                                                                                \
  static double name(void *context) {                                                              \
    double *places = name##_places, *forces = name##_forces;                                       \
    int size = 4 * width_at_run_time, near[WIDTH];                                                 \
    memcpy(places, x, sizeof x);                                                                   \
    for (int step = 0; step < STEPS; ++step) {                                                     \
      memset(forces, 0, sizeof x);                                                                 \
      for (int cell = 0; cell < CELLS / size; ++cell)                                              \
        for (int k = 0, count = name##_list(places, cell, size / 64, near); k < count; ++k)        \
          for (int i = 0; i < size; ++i)                                                           \
            for (int j = 0; j < size / 8; ++j)                                                     \
              forces[cell * size + i] +=                                                           \
                  0.1 * places[cell * size + i] / places[near[k] * size + j];                      \
      for (int i = 0; i < CELLS; ++i)                                                              \
        places[i] += 0.1 * forces[i];                                                              \
    }                                                                                              \
    return sum_of_squares(places);                                                                 \
  }                                                                                                \
  AGREES(name)

CELL_LISTS(steady_places, (void)places)
CELL_LISTS(places_move_while_listed, places[4 * WIDTH * cell + 5] *= 1.5)
CELL_LISTS(places_are_copied_while_listed, memmove(places + 4 * WIDTH * cell, x, 80))

/* Each face's flux serves the next cell too, and so do the values of the last two cells. */
static double handed_on(void *context) {
  int cells = width_at_run_time * WIDTH;
  memcpy(u, x, sizeof u);
  for (int step = 0; step < STEPS; ++step) {
    double left = u[0];
    for (int i = 0; i < cells - 1; ++i) {
      double right = u[i] * u[i + 1];
      v[i] = u[i] + 0.1 * (right - left);
      left = right;
    }
    v[cells - 1] = left;
    double before = v[0], here = v[1];
    for (int i = 1; i < cells - 1; ++i) {
      double after = v[i + 1];
      u[i] = here + 0.1 * here * (before - 2 * here + after);
      before = here, here = after;
    }
    u[cells - 1] = before * here;
  }
  return sum_of_squares(u);
}
AGREES(handed_on)

/* A kernel keeps its temporaries in memory. They may be read after the loop, or by a place that the
 * state decides, and may lie in the array that the loop reads. */
OPAQUE static void use_temporaries(int count, const double *from, double *to, double *kept,
                                   const double *table) {
  for (int i = 0; i < count - 1; ++i) {
    kept[0] = from[i] * from[i + 1];
    if (from[i] > 1)
      kept[1] = from[i];
    to[i] = 0.5 * from[i];
    kept[1] = 0.5 * (kept[1] + kept[0]);
    to[i] += 0.1 * kept[0] * kept[1];
  }
  for (int i = 0; i < count - 1; ++i) {
    kept[0] = from[i] * from[i + 1];
    to[i] += 0.1 * table[(int)(29 * from[i]) % 3];
  }
}
static double temporaries(void *context) {
  static double kept[3];
  int count = width_at_run_time * WIDTH;
  kept[0] = kept[1] = kept[2] = x[5];
  use_temporaries(count, x, u, kept, kept);
  u[count - 1] = kept[0] * kept[1];
  use_temporaries(count, u, v, u + 100, x);
  v[count - 1] = 0;
  return sum_of_squares(v) + sum_of_squares(u);
}
AGREES(temporaries)

/* Particles read a field at their places, and then change it. It is steady while they read. */
static double particles(void *context) {
  static double field[WIDTH + 1], places[CELLS];
  int count = width_at_run_time * WIDTH;
  memcpy(places, x, sizeof x);
  memcpy(field, x, sizeof field);
  for (int step = 0; step < STEPS; ++step) {
    SHARED_OUT
    for (int i = 0; i < count; ++i) {
      int cell = (int)(20 * places[i]);
      double share = 20 * places[i] - cell;
      double force = (1 - share) * field[cell] + share * field[cell + 1];
      places[i] += 0.02 * force / sqrt(1 + force * force);
    }
    for (int cell = 0; cell <= WIDTH; ++cell)
      field[cell] *= places[7 * cell];
  }
  return sum_of_squares(places);
}
AGREES(particles)

/* The loop gives each particle its place just before it uses it. What was there is no index. */
OPAQUE static void deposit(int count, double *placed, const double *places, const int *cells) {
  for (int i = 0; i < count; ++i) {
    placed[i] = 19.3 * x[i];
    v[(int)places[i]] += 0.01 * places[i] * x[cells[(int)places[i]]];
  }
}
static double deposits(void *context) {
  static int cells[WIDTH];
  int count = width_at_run_time * WIDTH;
  for (int c = 0; c < WIDTH; ++c)
    cells[c] = 7 * c;
  for (int i = 0; i < count; ++i)
    u[i] = i % 2 ? 1e9 : NAN, v[i] = 0;
  deposit(count, u, u, cells);
  deposit(count / 2, u + count / 2, u, cells);
  return sum_of_squares(v);
}
AGREES(deposits)

/* A list of neighbours in a periodic box. The pairs that are out of reach have a kind whose charge
 * lies in no memory at all. */
static double neighbour_list(void *context) {
  static int near[CELLS], kinds[CELLS];
  static double charges[CELLS];
  int count = width_at_run_time * WIDTH, each = width_at_run_time;
  double box = 0.01 * each, energy = 0;
  for (int k = 0; k < count; ++k) {
    near[k] = (37 * k + 1) % count;
    charges[k] = 1 + k % 3;
    u[k] = k % 5 ? x[k] : 100;
    v[k] = 0;
  }
  for (int k = 0; k < count; ++k)
    kinds[k] = near[k] % 5 ? near[k] : 1 << 30;
  for (int i = 1; i < count / each; ++i)
    for (int k = i * each; k < (i + 1) * each - i % 7; ++k) {
      double distance = x[i] - u[near[k]];
      if (distance > box / 2)
        distance -= box;
      else if (distance < -box / 2)
        distance += box;
      if (distance * distance < 0.04) {
        double force = charges[kinds[k]] * distance / (1 + distance * distance);
        energy += force * distance;
        v[i] += force;
        v[near[k]] -= force;
      }
    }
  return energy + sum_of_squares(v);
}
AGREES(neighbour_list)

/* A real chooses the neighbour from which an index comes. The last cell's other neighbour lies in
 * no memory, and the program never reads it. */
enum { PAGE = 4096, PLACES = PAGE / sizeof(double) };
static double *last_page;
__attribute__((constructor)) static void map_last_page(void) {
  last_page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(last_page + PLACES, PAGE, PROT_NONE);
}
static double index_from_neighbour(void *context) {
  double *places = last_page;
  int count = width_at_run_time / WIDTH * PLACES;
  memcpy(u, x, sizeof u);
  memset(v, 0, sizeof v);
  for (int i = 0; i < count; ++i)
    places[i] = 19.3 * x[i];
  u[count - 1] = 0;
  for (int i = 0; i < count; ++i)
    v[i] = places[i] * x[i] * u[(int)places[u[i] > 1 ? i + 1 : i]];
  return sum_of_squares(v);
}
AGREES(index_from_neighbour)

/* The places are reached by an index that wraps round, which the loop's test finds out too late for
 * its inspector. */
static double index_from_wrapped_place(void *context) {
  static volatile unsigned half = 1U << 31;
  unsigned first = half, second = half;
  int count = width_at_run_time * WIDTH;
  memcpy(u, x, sizeof u);
  for (int i = 0; i < count; ++i)
    v[i] = x[i] * u[(int)(19.3 * x[(int)(i + first + second)])];
  return sum_of_squares(v);
}
AGREES(index_from_wrapped_place)

/* Each level of a column exchanges heat with all others, and so reads the same scratch again. The
 * column is replayed, and gathers that scratch once. */
static double exchange_between_levels(void *context) {
  int n = width_at_run_time;
  SHARED_OUT
  for (int j = 0; j < n; ++j) {
    double emitted[WIDTH], flux = 1;
    for (int k = 0; k < n; ++k)
      emitted[k] = flux = 0.5 * flux * x[j * n + k] + 0.4;
    for (int k = 0; k < n; ++k) {
      double absorbed = 0;
      for (int other = 0; other < n; ++other)
        absorbed = 0.5 * absorbed * emitted[other] + 0.3 * x[j * n + k];
      v[j * n + k] = absorbed;
    }
  }
  return sum_of_squares(v);
}
AGREES(exchange_between_levels)
