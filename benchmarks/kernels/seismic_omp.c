/* The propagator of a seismic inversion, under OpenMP: pressure and velocity on a staggered 2-D
 * grid, with differences of fourth order. Buoyancy and the absorbing layer's damping are constant
 * arrays. The input is each cell's bulk modulus. */
#include "kernel.h"

#include <math.h>
#include <string.h>

enum { HALO = 2, LAYER = 20 };

typedef struct {
  int n, cells, steps; /* n counts the halo, which stays zero */
  double *modulus, *buoyancy, *damping, *pulse;
  double *p, *vx, *vz;
  double *divergences, *image; /* for the hand-written adjoint */
} Model;

/* The derivative halfway between i and i + stride. */
static inline double difference(const double *f, int i, int stride) {
  return 9.0 / 8 * (f[i + stride] - f[i]) - 1.0 / 24 * (f[i + 2 * stride] - f[i - stride]);
}

static inline double divergence(const double *vx, const double *vz, int i, int n) {
  return difference(vx, i - 1, 1) + difference(vz, i - n, n);
}

static void update_velocity(const Model *m) {
  int n = m->n;
  const double *p = m->p, *buoyancy = m->buoyancy, *damping = m->damping;
  double *vx = m->vx, *vz = m->vz;
#pragma omp parallel for
  for (int z = HALO; z < n - HALO; z++)
#pragma omp simd
    for (int x = HALO; x < n - HALO; x++) {
      int i = z * n + x;
      vx[i] = damping[i] * (vx[i] + buoyancy[i] * difference(p, i, 1));
      vz[i] = damping[i] * (vz[i] + buoyancy[i] * difference(p, i, n));
    }
}

static void update_pressure(const Model *m) {
  int n = m->n;
  const double *vx = m->vx, *vz = m->vz, *modulus = m->modulus, *damping = m->damping;
  double *p = m->p;
#pragma omp parallel for
  for (int z = HALO; z < n - HALO; z++)
#pragma omp simd
    for (int x = HALO; x < n - HALO; x++) {
      int i = z * n + x;
      p[i] = damping[i] * (p[i] + modulus[i] * divergence(vx, vz, i, n));
    }
}

static void come_to_rest(const Model *m) {
  memset(m->vx, 0, m->cells * sizeof(double));
  memset(m->vz, 0, m->cells * sizeof(double));
}

static double energy(const Model *m) {
  double sum = 0;
  for (int i = 0; i < m->cells; i++)
    sum += m->p[i] * m->p[i];
  return sum / 2;
}

double objective(void *problem) {
  const Model *m = problem;
  memcpy(m->p, m->pulse, m->cells * sizeof(double));
  come_to_rest(m);
  for (int t = 0; t < m->steps; t++) {
    update_velocity(m);
    update_pressure(m);
  }
  return energy(m);
}

/* The hand-written adjoint. It stores each step's divergence. Scaled by the coefficients, the
 * adjoint fields obey the primal's scheme. */

static void record_pressure(const Model *m, double *record) {
  int n = m->n;
  const double *vx = m->vx, *vz = m->vz, *modulus = m->modulus, *damping = m->damping;
  double *p = m->p;
#pragma omp parallel for
  for (int z = HALO; z < n - HALO; z++)
#pragma omp simd
    for (int i = z * n + HALO; i < (z + 1) * n - HALO; i++) {
      record[i] = divergence(vx, vz, i, n);
      p[i] = damping[i] * (p[i] + modulus[i] * record[i]);
    }
}

static void image_pressure(const Model *m, const double *record) {
  int n = m->n;
  const double *vx = m->vx, *vz = m->vz, *modulus = m->modulus, *damping = m->damping;
  double *p = m->p, *image = m->image;
#pragma omp parallel for
  for (int z = HALO; z < n - HALO; z++)
#pragma omp simd
    for (int i = z * n + HALO; i < (z + 1) * n - HALO; i++) {
      image[i] += p[i] * record[i];
      p[i] = damping[i] * (p[i] + modulus[i] * divergence(vx, vz, i, n));
    }
}

static double adjoint(void *problem, double *const *gradients) {
  const Model *m = problem;
  memcpy(m->p, m->pulse, m->cells * sizeof(double));
  come_to_rest(m);
  for (int t = 0; t < m->steps; t++) {
    update_velocity(m);
    record_pressure(m, m->divergences + t * m->cells);
  }

  double value = energy(m);
  come_to_rest(m);
  for (int i = 0; i < m->cells; i++) {
    m->p[i] *= m->modulus[i] * m->damping[i];
    m->image[i] = 0;
  }
  for (int t = m->steps - 1; t >= 0; t--) {
    update_velocity(m);
    image_pressure(m, m->divergences + t * m->cells);
  }
  for (int i = 0; i < m->cells; i++)
    gradients[0][i] += m->image[i] / m->modulus[i];
  return value;
}

void *set_up(void) {
  Model *m = allocate(1, sizeof *m);
  int n = m->n = hidden(400 + 2 * HALO);
  m->cells = n * n;
  m->steps = hidden(100);
  m->modulus = allocate(m->cells, sizeof(double));
  m->buoyancy = allocate(m->cells, sizeof(double));
  m->damping = allocate(m->cells, sizeof(double));
  m->pulse = allocate(m->cells, sizeof(double));
  m->p = allocate(m->cells, sizeof(double));
  m->vx = allocate(m->cells, sizeof(double));
  m->vz = allocate(m->cells, sizeof(double));
  m->divergences = allocate(m->steps * m->cells, sizeof(double));
  m->image = allocate(m->cells, sizeof(double));
  for (int z = 0; z < n; z++)
    for (int x = 0; x < n; x++) {
      int i = z * n + x;
      double inside = fmin(fmin(x, n - 1 - x), fmin(z, n - 1 - z)), depth = fmax(LAYER - inside, 0);
      m->modulus[i] = uniform(0.4, 0.45);
      m->buoyancy[i] = uniform(0.4, 0.45);
      m->damping[i] = exp(-2e-4 * depth * depth);
      m->pulse[i] = inside < HALO ? 0 : exp(-pow(hypot(x - 0.5 * n, z - 0.3 * n), 2) / 2000);
    }
  declare_input(m->modulus, m->cells);
  declare_hand_adjoint(adjoint);
  return m;
}
