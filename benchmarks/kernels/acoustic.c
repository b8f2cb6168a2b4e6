/* A pulse in a 3-D acoustic medium: leapfrog in time, and an eighth-order Laplacian of 25 points.
 * The input is the squared Courant number of each cell. */
#include "kernel.h"

#include <math.h>
#include <string.h>

enum { HALO = 4 };

typedef struct {
  int n, steps; /* n counts the halo, which stays zero */
  size_t cells;
  double *courant2, *pulse, *field[2];
  double *changes, *image; /* for the hand-written adjoint */
} Medium;

static inline double laplacian(const double *u, long sy, long sz) {
  static const double weight[] = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
  double sum = 3 * weight[0] * u[0];
  for (int r = 1; r <= HALO; r++)
    sum += weight[r] * (u[r] + u[-r] + u[r * sy] + u[-r * sy] + u[r * sz] + u[-r * sz]);
  return sum;
}

/* Turns the field before u into the one after it. */
static void step(long n, const double *restrict courant2, const double *restrict u,
                 double *restrict other) {
  for (long z = HALO; z < n - HALO; z++)
    for (long y = HALO; y < n - HALO; y++)
      for (long x = HALO; x < n - HALO; x++) {
        long i = (z * n + y) * n + x;
        other[i] = 2 * u[i] - other[i] + courant2[i] * laplacian(u + i, n, n * n);
      }
}

static void start(const Medium *m) {
  memcpy(m->field[0], m->pulse, m->cells * sizeof(double));
  memcpy(m->field[1], m->pulse, m->cells * sizeof(double));
}

static double energy(const double *u, size_t cells) {
  double sum = 0;
  for (size_t i = 0; i < cells; i++)
    sum += u[i] * u[i];
  return sum / 2;
}

double objective(void *problem) {
  const Medium *m = problem;
  start(m);
  double *u = m->field[0], *other = m->field[1];
  for (int t = 0; t < m->steps; t++) {
    step(m->n, m->courant2, u, other);
    double *next = other;
    other = u;
    u = next;
  }
  return energy(u, m->cells);
}

/* The hand-written adjoint. Scaled by courant2, the adjoint field obeys the primal's scheme. */

static void recording_step(long n, const double *restrict courant2, const double *restrict u,
                           double *restrict other, double *restrict record) {
  for (long z = HALO; z < n - HALO; z++)
    for (long y = HALO; y < n - HALO; y++)
      for (long x = HALO; x < n - HALO; x++) {
        long i = (z * n + y) * n + x;
        double change = courant2[i] * laplacian(u + i, n, n * n);
        other[i] = 2 * u[i] - other[i] + change;
        *record++ = change;
      }
}

static void adjoint_step(long n, const double *restrict courant2, const double *restrict a,
                         double *restrict other, const double *restrict record,
                         double *restrict image) {
  for (long z = HALO; z < n - HALO; z++)
    for (long y = HALO; y < n - HALO; y++)
      for (long x = HALO; x < n - HALO; x++) {
        long i = (z * n + y) * n + x;
        other[i] = 2 * a[i] - other[i] + courant2[i] * laplacian(a + i, n, n * n);
        image[i] += a[i] * *record++;
      }
}

static size_t inner_cells(const Medium *m) {
  size_t side = m->n - 2 * HALO;
  return side * side * side;
}

static double adjoint(void *problem, double *const *gradients) {
  const Medium *m = problem;
  start(m);
  for (int t = 0; t < m->steps; t++)
    recording_step(m->n, m->courant2, m->field[t % 2], m->field[1 - t % 2],
                   m->changes + t * inner_cells(m));

  double *last = m->field[m->steps % 2], *other = m->field[1 - m->steps % 2];
  double value = energy(last, m->cells);
  for (size_t i = 0; i < m->cells; i++) {
    last[i] *= m->courant2[i];
    other[i] = m->image[i] = 0;
  }
  for (int t = m->steps - 1; t >= 0; t--)
    adjoint_step(m->n, m->courant2, m->field[1 - t % 2], m->field[t % 2],
                 m->changes + t * inner_cells(m), m->image);
  for (size_t i = 0; i < m->cells; i++)
    gradients[0][i] += m->image[i] / (m->courant2[i] * m->courant2[i]);
  return value;
}

void *set_up(void) {
  Medium *m = allocate(1, sizeof *m);
  int n = m->n = hidden(64 + 2 * HALO);
  m->steps = hidden(24);
  m->cells = (size_t)n * n * n;
  m->courant2 = allocate(m->cells, sizeof(double));
  m->pulse = allocate(m->cells, sizeof(double));
  m->field[0] = allocate(m->cells, sizeof(double));
  m->field[1] = allocate(m->cells, sizeof(double));
  m->changes = allocate(m->steps * inner_cells(m), sizeof(double));
  m->image = allocate(m->cells, sizeof(double));
  for (size_t i = 0; i < m->cells; i++)
    m->courant2[i] = uniform(0.1, 0.15);
  for (int z = HALO; z < n - HALO; z++)
    for (int y = HALO; y < n - HALO; y++)
      for (int x = HALO; x < n - HALO; x++) {
        double r = hypot(hypot(x - 0.5 * n, y - 0.4 * n), z - 0.6 * n);
        m->pulse[(z * n + y) * n + x] = exp(-r * r / 50);
      }
  declare_input(m->courant2, m->cells);
  declare_hand_adjoint(adjoint);
  return m;
}
