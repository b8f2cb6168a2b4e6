/* Forced flow through a periodic porous medium: D2Q9 lattice Boltzmann, with BGK collisions and
 * pull streaming. The input is each node's drag, and the objective is the kinetic energy. */
#include "kernel.h"

enum { Q = 9 };
static const int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const double weight[Q] = {4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                                 1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};

typedef struct {
  int nx, ny, steps;
  double omega, force;
  double *drag, *populations[2];
} Lattice;

static double equilibrium(int q, double density, double ux, double uy) {
  double cu = cx[q] * ux + cy[q] * uy;
  return weight[q] * density * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
}

static void stream_and_collide(const Lattice *l, const double *from, double *to) {
  int nx = l->nx, ny = l->ny, nodes = nx * ny;
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++) {
      int column[3] = {x + 1 < nx ? x + 1 : 0, x, x > 0 ? x - 1 : nx - 1};
      int row[3] = {y + 1 < ny ? y + 1 : 0, y, y > 0 ? y - 1 : ny - 1};
      double f[Q], density = 0, jx = 0, jy = 0;
      for (int q = 0; q < Q; q++) {
        f[q] = from[q * nodes + row[1 + cy[q]] * nx + column[1 + cx[q]]];
        density += f[q];
        jx += cx[q] * f[q];
        jy += cy[q] * f[q];
      }
      int node = y * nx + x;
      double scale = (1 - l->drag[node]) / density;
      double ux = scale * jx + l->force, uy = scale * jy;
      for (int q = 0; q < Q; q++)
        to[q * nodes + node] = f[q] + l->omega * (equilibrium(q, density, ux, uy) - f[q]);
    }
}

double objective(void *problem) {
  const Lattice *l = problem;
  int nodes = l->nx * l->ny;
  double *f = l->populations[0], *next = l->populations[1];
  for (int q = 0; q < Q; q++)
    for (int node = 0; node < nodes; node++)
      f[q * nodes + node] = equilibrium(q, 1, 0.05, 0.01);

  for (int t = 0; t < l->steps; t++) {
    stream_and_collide(l, f, next);
    double *old = f;
    f = next;
    next = old;
  }

  double energy = 0;
  for (int node = 0; node < nodes; node++) {
    double density = 0, jx = 0, jy = 0;
    for (int q = 0; q < Q; q++) {
      density += f[q * nodes + node];
      jx += cx[q] * f[q * nodes + node];
      jy += cy[q] * f[q * nodes + node];
    }
    energy += (jx * jx + jy * jy) / (2 * density);
  }
  return energy;
}

void *set_up(void) {
  Lattice *l = allocate(1, sizeof *l);
  l->nx = hidden(150);
  l->ny = hidden(100);
  l->steps = hidden(60);
  l->omega = uniform(1.2, 1.3);
  l->force = uniform(1e-4, 2e-4);
  size_t nodes = (size_t)l->nx * l->ny;
  l->drag = allocate(nodes, sizeof(double));
  l->populations[0] = allocate(Q * nodes, sizeof(double));
  l->populations[1] = allocate(Q * nodes, sizeof(double));
  for (size_t node = 0; node < nodes; node++)
    l->drag[node] = uniform(0, 0.02);
  declare_input(l->drag, nodes);
  return l;
}
