/* The tape grows as the work does. Each kernel would tape megabytes if it grew with the iterations
 * that are skipped, the ranges that are spanned, or the values that can be had again.
 *
 * Each mode's derivative is checked against central differences. With RECORDS the gradient is that
 * of a recording, for which no memory is constant. */
#include "checks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _OPENMP
#define SHARED_OUT _Pragma("omp parallel for reduction(+ : sum)")
#else
#define SHARED_OUT
#endif

static double x[SIZE];

/* Each level of a grid is weighted by a sum over the pairs of one column. */
enum { LEVELS = 100, WIDTH = 150 };
static double grid[LEVELS * WIDTH];
static volatile int levels = LEVELS, width = WIDTH;

__attribute__((noinline)) static double sum_over_pairs(const double *column, int count, int pitch) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    for (int j = 0; j < count; ++j)
      sum += column[i * pitch] * column[j * pitch] * column[j * pitch];
  return sum / (count * count);
}

static double columns(void *context) {
  for (int i = 0; i < LEVELS * WIDTH; ++i)
    grid[i] = x[i % 37];
  double sum = 0;
  for (int half = 0; half < 2; ++half) {
    SHARED_OUT
    for (int j = half; j < WIDTH; j += 2)
      sum += sum_over_pairs(grid + j, levels, width);
    for (int i = 0; i < LEVELS; ++i)
      grid[i * WIDTH + 1] += sum / WIDTH;
  }
  return sum;
}

/* One stencil, in the ways that solvers have of going over a grid. */
static double smoothed[LEVELS * WIDTH];

static double at(int i, int j, int n) { return grid[j * n + i]; }

static double smooth_with(void (*sweep)(int columns, int rows)) {
  for (int i = 0; i < LEVELS * WIDTH; ++i)
    grid[i] = x[i % 37];
  for (int turn = 0; turn < levels / 25; ++turn)
    sweep(width, levels);
  double sum = 0;
  for (int i = 0; i < LEVELS * WIDTH; ++i)
    sum += smoothed[i], grid[i] = 0;
  return sum / WIDTH;
}

static void sweep_with_edges(int n, int m) {
  for (int j = 0; j < m; ++j)
    for (int i = 0; i < n; ++i)
      if (i == 0 || j == 0 || i == n - 1 || j == m - 1)
        smoothed[j * n + i] = 0;
      else
        smoothed[j * n + i] = at(i - 1, j, n) * at(i + 1, j, n) + at(i, j - 1, n) * at(i, j + 1, n);
}

static void sweep_with_clamps(int n, int m) {
  for (int j = 1; j < m - 1; ++j)
    for (int i = 0; i < n; ++i)
      smoothed[j * n + i] = at(i > 0 ? i - 1 : 0, j, n) * at(i + 1 < n ? i + 1 : n - 1, j, n) +
                            at(i, j - 1, n) * at(i, j + 1, n);
}

static void sweep_with_warnings(int n, int m) {
  for (int j = 1; j < m - 1; ++j)
    for (int i = 1; i < n - 1; ++i) {
      double value = at(i - 1, j, n) * at(i + 1, j, n) + at(i, j - 1, n) * at(i, j + 1, n);
      if (value > 0 && i * j == 1) {
        fprintf(stderr, "%g is cut\n", value);
        value /= 2;
      }
      smoothed[j * n + i] = value;
    }
}

static void sweep_collapsed(int n, int m) {
  for (unsigned cell = 0; cell < (unsigned)((n - 2) * (m - 2)); ++cell) {
    int i = (int)(1 + cell % (n - 2)), j = (int)(1 + cell / (n - 2));
    smoothed[j * n + i] = at(i - 1, j, n) * at(i + 1, j, n) + at(i, j - 1, n) * at(i, j + 1, n);
  }
}

static double collapsed(void *context) { return smooth_with(sweep_collapsed); }
static double edges(void *context) { return smooth_with(sweep_with_edges); }
static double clamps(void *context) { return smooth_with(sweep_with_clamps); }
static double warnings(void *context) { return smooth_with(sweep_with_warnings); }

/* Of all pairs of grains, few are in the same bin. */
enum { GRAINS = 1200 };
static double grains(void *context) {
  static double position[GRAINS];
  static int bin[GRAINS];
  for (int i = 0; i < GRAINS; ++i) {
    position[i] = i + 0.25 * x[i % SIZE];
    bin[i] = (int)position[i] / 3;
  }
  double sum = 0;
  SHARED_OUT
  for (int i = 0; i < GRAINS; ++i)
    for (int j = 0; j < GRAINS; ++j)
      if (bin[i] == bin[j])
        sum += cos(position[i] - position[j]) * x[i % SIZE] * x[j % SIZE];
  return sum;
}

/* Each cell lists those near it in a local array, and then goes over all pairs. */
enum { BOXES = 40, ATOMS = 50 };
static volatile int atoms = ATOMS, reach = 2;
static double boxes(void *context) {
  static double position[BOXES][ATOMS];
  for (int i = 0; i < BOXES * ATOMS; ++i)
    position[i / ATOMS][i % ATOMS] = x[i % 37];
  double sum = 0;
  int count = atoms, far = reach;
  SHARED_OUT
  for (int box = 0; box < BOXES; ++box) {
    int near[BOXES], found = 0;
    for (int other = box - far; other <= box + far; ++other)
      if (other >= 0 && other < BOXES)
        near[found++] = other;
    for (int k = 0; k < found; ++k)
      for (int i = 0; i < count; ++i)
        for (int j = 0; j < count; ++j)
          sum += position[box][i] * position[near[k]][j] * position[near[k]][j];
  }
  return sum;
}

#ifndef RECORDS
/* The compiler makes a memset of each particle's zeros, and then loads the array's address again.
 */
enum { PARTICLES = 1500, PARTNERS = 40 };
static struct cloud {
  struct particle {
    double place, force[2];
  } *all;
} cloud;
static int partners[PARTICLES][PARTNERS];
static volatile int partner_count = PARTNERS;

OPAQUE static void make_cloud(void) {
  cloud.all = malloc(PARTICLES * sizeof *cloud.all);
  for (int i = 0; i < PARTICLES; ++i)
    for (int k = 0; k < PARTNERS; ++k)
      partners[i][k] = (i + 7 * k) % PARTICLES;
}

static double forces(void *context) {
  for (int i = 0; i < PARTICLES; ++i)
    cloud.all[i].place = x[i % 37];
  int count = partner_count;
  for (struct particle *own = cloud.all, *end = own + PARTICLES; own != end; ++own) {
    own->force[0] = own->force[1] = 0;
    for (int k = 0; k < count; ++k) {
      double other = cloud.all[partners[PARTICLES - (end - own)][k]].place;
      own->force[0] += other * other, own->force[1] += other * own->place;
    }
  }
  double sum = 0;
  for (int i = 0; i < PARTICLES; ++i)
    sum += cloud.all[i].force[0] - 2 * cloud.all[i].force[1];
  return sum;
}
#endif

/* Many products with a sparse matrix, whose rows are allocated one by one. */
enum { ROWS = 500, ENTRIES = 24, PRODUCTS = 40 };
static struct row {
  int length, *columns;
  double *entries;
} matrix[ROWS];

OPAQUE static void assemble(void) {
  for (int i = 0; i < ROWS; ++i) {
    int length = ENTRIES - i % 3;
    matrix[i] = (struct row){length, malloc(length * sizeof(int)), malloc(length * sizeof(double))};
    for (int k = 0; k < length; ++k) {
      matrix[i].columns[k] = (i + 11 * k) % ROWS;
      matrix[i].entries[k] = 1.0 / length;
    }
  }
}

static double products(void *context) {
  static double vectors[2][ROWS];
  for (int i = 0; i < ROWS; ++i)
    vectors[0][i] = x[i % SIZE] * x[i % 7];
  double sum = 0;
  for (int turn = 0; turn < PRODUCTS; ++turn) {
    const double *in = vectors[turn % 2];
    double *out = vectors[1 - turn % 2];
    SHARED_OUT
    for (int i = 0; i < ROWS; ++i) {
      double product = 0;
      for (int k = 0; k < matrix[i].length; ++k)
        product += matrix[i].entries[k] * in[matrix[i].columns[k]];
      sum += out[i] = product;
    }
  }
  return sum;
}

/* Each of many cells fills a scratch array from one number, and reduces it. */
enum { CELLS = 8000, LAYERS = 40 };
static volatile int layers = LAYERS;

__attribute__((noinline)) static double absorbed(double density) {
  double depth[LAYERS], sum = 0;
  int count = layers;
  for (int k = 0; k < count; ++k)
    depth[k] = density * k;
  for (int k = 1; k < count; ++k)
    sum += depth[k - 1] * depth[k];
  return sum;
}

static double scratch(void *context) {
  double sum = 0;
  SHARED_OUT
  for (int cell = 0; cell < CELLS; ++cell)
    sum += absorbed(x[cell % SIZE]);
  return sum;
}

/* Each product with a stencil reads its coefficients row by row, and they change once. */
enum { SIDE = 60, PITCH = SIDE + 4, SWEEPS = 30 };
static volatile int side = SIDE;
static double rows_of_stencil(void *context) {
  static double weight[SIDE + 2][PITCH], field[SIDE + 2][PITCH], flux[PITCH];
  int n = side;
  double sum = 0;
  for (int sweep = 0; sweep < SWEEPS; ++sweep) {
    if (sweep % (SWEEPS / 2) == 0)
      for (int j = 0; j < SIDE + 2; ++j)
        for (int i = 0; i < PITCH; ++i)
          weight[j][i] = x[(i + j) % SIZE], field[j][i] = x[(i + sweep) % SIZE];
    for (int j = 1; j <= n; ++j) {
      for (int i = 1; i <= n; ++i)
        flux[i] = weight[j][i] * (field[j + 1][i] - field[j - 1][i]);
      for (int i = 1; i <= n; ++i)
        sum += flux[i] + field[j][i] * weight[j - 1][i];
    }
  }
  return sum;
}

static double direction[2][SIZE], results[2][SIZE];

static double along_direction(const double *gradient) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i)
    sum += gradient[i] * direction[0][i];
  return sum;
}

/* Puts the inputs so far along the direction, and clears the results. */
static void move(double distance) {
  start_inputs(x, results[0]);
  for (int i = 0; i < SIZE; ++i) {
    direction[0][i] = direction[1][i] = 1 + i % 4;
    x[i] += distance * direction[0][i];
    results[1][i] = 0;
  }
}

static bool agrees(const char *mode, double got, double wanted) {
  if (!(fabs(got - wanted) <= 1e-7 * fabs(wanted)))
    return printf("%s gives %.16g, not %.16g\n", mode, got, wanted), false;
  return true;
}

static double slope_by_gradient(double (*f)(void *), double distance) {
  move(distance);
  ebb_var input = ebb_wrt(x, results[0], SIZE);
#ifdef RECORDS
  ebb_recording *recording = ebb_record(f, NULL, &input, 1, NULL);
  ebb_pull_back(recording, 1);
  ebb_release(recording);
#else
  ebb_gradient(f, NULL, &input, 1);
#endif
  return along_direction(results[0]);
}

static bool check_modes(double (*f)(void *), size_t bytes, size_t second_order_bytes) {
  const double step = 1e-5;
  move(step);
  double slope = f(NULL);
  move(-step);
  slope = (slope - f(NULL)) / (2 * step);
  bool passed = agrees("the gradient", slope_by_gradient(f, 0), slope) && taped_at_most(bytes);
#ifndef RECORDS
  double got[2], weights[] = {1, -2};
  ebb_var input = ebb_wrt(x, results[0], SIZE), directed = ebb_wrt(x, direction[0], SIZE);
  move(0);
  ebb_directional(f, NULL, &directed, 1, got);
  passed &= agrees("forward mode", got[0], slope);
  ebb_directionals(2, f, NULL, &directed, 1, got);
  passed &= agrees("a forward lane", got[1], slope);
  ebb_gradients(2, f, NULL, &input, 1, weights);
  passed &=
      agrees("a reverse lane", along_direction(results[1]), -2 * slope) && taped_at_most(bytes);
  double curvature = (slope_by_gradient(f, step) - slope_by_gradient(f, -step)) / (2 * step);
  move(0);
  ebb_hessian_vector(f, NULL, &directed, 1, &input);
  passed &= agrees("second order", along_direction(results[0]), curvature) &&
            taped_at_most(second_order_bytes);
#endif
  return passed;
}

/* The components of a state lie one after the other, so each thread reads a slice of each. */
enum { COMPONENTS = 4 };
static double state[COMPONENTS * LEVELS * WIDTH], fluxes[2 * LEVELS * WIDTH];

static double components(void *context) {
  const int rows = levels, n = width, cells = rows * n;
  double sum = 0;
  for (int i = 0; i < COMPONENTS * cells; ++i)
    state[i] = x[i % 37];
  SHARED_OUT
  for (int j = 1; j < rows; ++j)
    for (int i = j * n; i < j * n + n; ++i) {
      fluxes[i] = state[i] * state[i + cells] * state[i - n + 2 * cells];
      fluxes[i + cells] = state[i + 3 * cells] * state[i + cells] * state[i - n];
    }
  for (int i = 0; i < 2 * cells; ++i)
    sum += fluxes[i];
  return sum / cells;
}

enum { KIB = 1024 };

CHECK(column_of_grid) { return check_modes(columns, 400 * KIB, 800 * KIB); }
CHECK(collapsed_stencil) { return check_modes(collapsed, 600 * KIB, 1200 * KIB); }
CHECK(stencil_with_edges) { return check_modes(edges, 600 * KIB, 1200 * KIB); }
CHECK(stencil_with_clamps) { return check_modes(clamps, 600 * KIB, 1200 * KIB); }
CHECK(stencil_with_warnings) { return check_modes(warnings, 600 * KIB, 1200 * KIB); }
CHECK(slices_of_state) { return check_modes(components, 600 * KIB, 1200 * KIB); }
CHECK(few_pairs) { return check_modes(grains, 400 * KIB, 800 * KIB); }
CHECK(listed_neighbours) { return check_modes(boxes, 400 * KIB, 800 * KIB); }
CHECK(stencil_by_rows) { return check_modes(rows_of_stencil, 400 * KIB, 800 * KIB); }
#ifdef RECORDS
/* A recording tapes the matrix's entries for each product. */
CHECK(rows_by_pointer) {
  return assemble(), check_modes(products, 9 * PRODUCTS * ROWS * ENTRIES, 0);
}
#else
CHECK(rows_by_pointer) { return assemble(), check_modes(products, 400 * KIB, 800 * KIB); }
CHECK(forces_from_zero) { return make_cloud(), check_modes(forces, 200 * KIB, 400 * KIB); }
#endif
/* Second order replays no iteration that has a scratch array, and tapes four reals a layer. */
CHECK(scratch_of_cell) { return check_modes(scratch, 80 * CELLS, 36 * CELLS * LAYERS); }

/* A block of particles is held in a local array, while all the others pass by. */
static double block_against_all(void *context) {
  enum { BLOCK = 2 * SIZE };
  static volatile int others = LARGE;
  double *inputs = context, block[BLOCK], sums[BLOCK] = {0}, total = 0;
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < BLOCK; ++i)
      block[i] = inputs[i % SIZE];
    for (int other = 0, count = others; other < count; ++other)
      for (int i = 0; i < BLOCK; ++i)
        sums[i] += (block[i] + other % 2) * (block[i] - other % 2);
  }
  for (int i = 0; i < BLOCK; ++i)
    total += sums[i];
  return total;
}

CHECK(local_row_is_copied_once) {
  static double inputs[SIZE], slopes[SIZE];
  start_inputs(inputs, slopes);
  ebb_var input = ebb_wrt(inputs, slopes, SIZE);
  ebb_gradient(block_against_all, inputs, &input, 1);
  return is_power(slopes, 8.0 * LARGE, 1) && taped_at_most(LARGE * sizeof(double));
}
