/* Molecular dynamics of a crystal: Lennard-Jones forces through cell lists, with a cutoff that
 * skips most pairs. Each cell owns a fixed number of slots in the atoms' arrays, and no atom leaves
 * its cell. The input is the initial positions, and the objective is the final kinetic energy. */
#include "kernel.h"

#include <string.h>

enum { CELL_SLOTS = 32, NEIGHBOURS = 14 };

typedef double Vec3[3];

typedef struct {
  int count;
  int *atoms, *neighbour_count;
  int (*neighbours)[NEIGHBOURS]; /* the cell itself, and those around it that come later */
} Cells;

typedef struct {
  Vec3 *initial, *r, *v, *f;
} Atoms;

typedef struct {
  double epsilon, sigma6, cutoff2;
} Potential;

typedef struct {
  int i, j;
} Pair;

typedef struct {
  int steps, slots;
  double dt;
  Cells *cells;
  Atoms *atoms;
  Potential *potential;
  Vec3 *history, *d_r; /* these three are for the hand-written adjoint */
  Pair *pairs;
} Simulation;

/* Returns whether the atoms are within the cutoff. */
static inline int interact(const Simulation *s, int i, int j) {
  Vec3 d;
  double r2 = 0;
  for (int m = 0; m < 3; m++) {
    d[m] = s->atoms->r[i][m] - s->atoms->r[j][m];
    r2 += d[m] * d[m];
  }
  if (r2 > s->potential->cutoff2)
    return 0;
  double inverse = 1 / r2, r6 = s->potential->sigma6 * inverse * inverse * inverse;
  double push = 24 * s->potential->epsilon * r6 * inverse * (2 * r6 - 1);
  for (int m = 0; m < 3; m++) {
    s->atoms->f[i][m] += push * d[m];
    s->atoms->f[j][m] -= push * d[m];
  }
  return 1;
}

/* Appends the pairs that interact to `list`, unless that is null, and returns its new end. */
__attribute__((always_inline)) static inline Pair *find_forces(const Simulation *s, Pair *list) {
  memset(s->atoms->f, 0, s->slots * sizeof(Vec3));
  for (int a = 0; a < s->cells->count; a++)
    for (int k = 0; k < s->cells->neighbour_count[a]; k++) {
      int b = s->cells->neighbours[a][k];
      for (int i = a * CELL_SLOTS; i < a * CELL_SLOTS + s->cells->atoms[a]; i++)
        for (int j = a == b ? i + 1 : b * CELL_SLOTS; j < b * CELL_SLOTS + s->cells->atoms[b]; j++)
          if (interact(s, i, j) && list)
            *list++ = (Pair){i, j};
    }
  return list;
}

static void start(const Simulation *s) {
  memcpy(s->atoms->r, s->atoms->initial, s->slots * sizeof(Vec3));
  memset(s->atoms->v, 0, s->slots * sizeof(Vec3));
}

static void advance(const Simulation *s, Vec3 *x, Vec3 *rate) {
  for (int a = 0; a < s->cells->count; a++)
    for (int i = a * CELL_SLOTS; i < a * CELL_SLOTS + s->cells->atoms[a]; i++)
      for (int m = 0; m < 3; m++)
        x[i][m] += s->dt * rate[i][m];
}

static double kinetic_energy(const Simulation *s) {
  double sum = 0;
  for (int i = 0; i < s->slots; i++)
    for (int m = 0; m < 3; m++)
      sum += s->atoms->v[i][m] * s->atoms->v[i][m];
  return sum / 2;
}

double objective(void *problem) {
  const Simulation *s = problem;
  start(s);
  for (int t = 0; t < s->steps; t++) {
    find_forces(s, NULL);
    advance(s, s->atoms->v, s->atoms->f);
    advance(s, s->atoms->r, s->atoms->v);
  }
  return kinetic_energy(s);
}

/* The hand-written adjoint. It stores each step's positions and the pairs within the cutoff, so
 * that it need not search again. */

static void forces_adjoint(const Simulation *s, const Pair *pair, const Pair *end, Vec3 *restrict r,
                           Vec3 *restrict d_v, Vec3 *restrict d_r) {
  double scale = 24 * s->potential->epsilon * s->dt, sigma6 = s->potential->sigma6;
  for (; pair < end; pair++) {
    int i = pair->i, j = pair->j;
    Vec3 d, d_force;
    double r2 = 0, d_push = 0;
    for (int m = 0; m < 3; m++) {
      d[m] = r[i][m] - r[j][m];
      d_force[m] = d_v[i][m] - d_v[j][m];
      r2 += d[m] * d[m];
      d_push += d[m] * d_force[m];
    }
    double inverse = 1 / r2, r6 = sigma6 * inverse * inverse * inverse, r8 = scale * r6 * inverse;
    double push = r8 * (2 * r6 - 1), along = d_push * r8 * inverse * (8 - 28 * r6);
    for (int m = 0; m < 3; m++) {
      double d_d = push * d_force[m] + along * d[m];
      d_r[i][m] += d_d;
      d_r[j][m] -= d_d;
    }
  }
}

static double adjoint(void *problem, double *const *gradients) {
  const Simulation *s = problem;
  Pair *lists[s->steps + 1];
  lists[0] = s->pairs;
  start(s);
  for (int t = 0; t < s->steps; t++) {
    memcpy(s->history + t * s->slots, s->atoms->r, s->slots * sizeof(Vec3));
    lists[t + 1] = find_forces(s, lists[t]);
    advance(s, s->atoms->v, s->atoms->f);
    advance(s, s->atoms->r, s->atoms->v);
  }

  double value = kinetic_energy(s);
  Vec3 *d_v = s->atoms->v;
  memset(s->d_r, 0, s->slots * sizeof(Vec3));
  for (int t = s->steps - 1; t >= 0; t--) {
    advance(s, d_v, s->d_r);
    forces_adjoint(s, lists[t], lists[t + 1], s->history + t * s->slots, d_v, s->d_r);
  }
  for (int i = 0; i < s->slots; i++)
    for (int m = 0; m < 3; m++)
      gradients[0][3 * i + m] += s->d_r[i][m];
  return value;
}

static Cells *make_cells(int side) {
  Cells *cells = allocate(1, sizeof *cells);
  cells->count = side * side * side;
  cells->atoms = allocate(cells->count, sizeof(int));
  cells->neighbour_count = allocate(cells->count, sizeof(int));
  cells->neighbours = allocate(cells->count, sizeof *cells->neighbours);
  for (int a = 0; a < cells->count; a++)
    for (int k = 27 - NEIGHBOURS; k < 27; k++) {
      int x = a % side + k % 3 - 1, y = a / side % side + k / 3 % 3 - 1;
      int z = a / side / side + k / 9 - 1;
      if (x >= 0 && x < side && y >= 0 && y < side && z < side)
        cells->neighbours[a][cells->neighbour_count[a]++] = (z * side + y) * side + x;
    }
  return cells;
}

/* A jittered face-centred cubic lattice, with 3 x 3 x 3 of its grid's points in each cell. */
static void place_atoms(const Simulation *s, int side) {
  for (int z = 0; z < 3 * side; z++)
    for (int y = 0; y < 3 * side; y++)
      for (int x = (y + z) % 2; x < 3 * side; x += 2) {
        int a = (z / 3 * side + y / 3) * side + x / 3, point[3] = {x, y, z};
        int i = a * CELL_SLOTS + s->cells->atoms[a]++;
        for (int m = 0; m < 3; m++)
          s->atoms->initial[i][m] = 0.79 * point[m] + uniform(-0.03, 0.03);
      }
}

void *set_up(void) {
  Simulation *s = allocate(1, sizeof *s);
  int side = hidden(7);
  s->steps = hidden(15);
  s->dt = 0.004;
  s->cells = make_cells(side);
  s->slots = s->cells->count * CELL_SLOTS;
  s->potential = allocate(1, sizeof *s->potential);
  *s->potential = (Potential){.epsilon = 1, .sigma6 = 1, .cutoff2 = 2.3 * 2.3};
  s->atoms = allocate(1, sizeof *s->atoms);
  s->atoms->initial = allocate(s->slots, sizeof(Vec3));
  s->atoms->r = allocate(s->slots, sizeof(Vec3));
  s->atoms->v = allocate(s->slots, sizeof(Vec3));
  s->atoms->f = allocate(s->slots, sizeof(Vec3));
  s->history = allocate(s->steps * s->slots, sizeof(Vec3));
  s->d_r = allocate(s->slots, sizeof(Vec3));
  s->pairs = allocate(s->steps * s->slots * CELL_SLOTS, sizeof(Pair));
  place_atoms(s, side);
  declare_input(s->atoms->initial[0], 3 * s->slots);
  declare_hand_adjoint(adjoint);
  return s;
}
