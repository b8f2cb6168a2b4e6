/* The element kernel of a structural code: a St Venant-Kirchhoff solid relaxes under a load. Each
 * element works in scratch arrays, its counts of nodes and quadrature points are known only at run
 * time, and its geometry is a constant table. The input is each element's stiffness. */
#include "kernel.h"

#include <string.h>

enum { MAX_NODES = 27 };
static const double lambda = 1.2, mu = 0.8, dt = 0.05;

typedef double Vec3[3];
typedef double Tensor[3][3];

typedef struct {
  int nodes, elements, element_nodes, points, steps;
  int *connectivity;
  Vec3 *shape_gradients; /* by element, point and node */
  double *weights, *stiffness;
  Vec3 *load, *u, *force;
  Vec3 *history, *d_u; /* for the hand-written adjoint */
} Solid;

static inline void gather(const Solid *s, int e, Vec3 *global, Vec3 *local) {
  for (int a = 0; a < s->element_nodes; a++)
    for (int i = 0; i < 3; i++)
      local[a][i] = global[s->connectivity[e * s->element_nodes + a]][i];
}

static inline void scatter(const Solid *s, int e, Vec3 *local, Vec3 *global) {
  for (int a = 0; a < s->element_nodes; a++)
    for (int i = 0; i < 3; i++)
      global[s->connectivity[e * s->element_nodes + a]][i] += local[a][i];
}

static inline void add_gradient(int nodes, Vec3 *shape, Vec3 *values, Tensor sum) {
  for (int a = 0; a < nodes; a++)
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 3; j++)
        sum[i][j] += values[a][i] * shape[a][j];
}

static inline void add_divergence(int nodes, Vec3 *shape, double scale, Tensor t, Vec3 *sums) {
  for (int a = 0; a < nodes; a++)
    for (int i = 0; i < 3; i++)
      sums[a][i] += scale * (t[i][0] * shape[a][0] + t[i][1] * shape[a][1] + t[i][2] * shape[a][2]);
}

static inline void add_product(Tensor a, Tensor b, Tensor sum) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      sum[i][j] += a[i][0] * b[0][j] + a[i][1] * b[1][j] + a[i][2] * b[2][j];
}

/* Hooke's law for the strain that is the symmetric part of (a^T b - shift I) / 2. */
static inline void hooke(Tensor a, Tensor b, double shift, Tensor stress) {
  Tensor c;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      c[i][j] = a[0][i] * b[0][j] + a[1][i] * b[1][j] + a[2][i] * b[2][j] - (i == j ? shift : 0);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      stress[i][j] = mu / 2 * (c[i][j] + c[j][i]);
  for (int i = 0; i < 3; i++)
    stress[i][i] += lambda / 2 * (c[0][0] + c[1][1] + c[2][2]);
}

static void add_element_force(const Solid *s, int e) {
  int nodes = s->element_nodes;
  Vec3 u[MAX_NODES], force[MAX_NODES];
  gather(s, e, s->u, u);
  memset(force, 0, nodes * sizeof(Vec3));
  for (int q = e * s->points; q < (e + 1) * s->points; q++) {
    Vec3 *shape = s->shape_gradients + q * nodes;
    Tensor f = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, stress, piola = {{0}};
    add_gradient(nodes, shape, u, f);
    hooke(f, f, 1, stress);
    add_product(f, stress, piola);
    add_divergence(nodes, shape, -s->weights[q] * s->stiffness[e], piola, force);
  }
  scatter(s, e, force, s->force);
}

static void step(const Solid *s) {
  memcpy(s->force, s->load, s->nodes * sizeof(Vec3));
  for (int e = 0; e < s->elements; e++)
    add_element_force(s, e);
  for (int a = 0; a < s->nodes; a++)
    for (int i = 0; i < 3; i++)
      s->u[a][i] += dt * s->force[a][i];
}

static double compliance(const Solid *s) {
  double sum = 0;
  for (int a = 0; a < s->nodes; a++)
    for (int i = 0; i < 3; i++)
      sum += s->load[a][i] * s->u[a][i];
  return sum;
}

double objective(void *problem) {
  const Solid *s = problem;
  memset(s->u, 0, s->nodes * sizeof(Vec3));
  for (int t = 0; t < s->steps; t++)
    step(s);
  return compliance(s);
}

/* The hand-written adjoint. It stores each step's displacements, and applies each element's tangent
 * stiffness, which is symmetric. */

/* Returns the derivative by the element's stiffness. */
static double element_adjoint(const Solid *s, int e, Vec3 *displacements, Vec3 *d_forces) {
  int nodes = s->element_nodes;
  Vec3 u[MAX_NODES], d_force[MAX_NODES], d_u[MAX_NODES];
  gather(s, e, displacements, u);
  gather(s, e, d_forces, d_force);
  memset(d_u, 0, nodes * sizeof(Vec3));
  double d_stiffness = 0;
  for (int q = e * s->points; q < (e + 1) * s->points; q++) {
    Vec3 *shape = s->shape_gradients + q * nodes;
    Tensor f = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, h = {{0}}, stress, change, d_f = {{0}};
    add_gradient(nodes, shape, u, f);
    add_gradient(nodes, shape, d_force, h);
    hooke(f, f, 1, stress);
    add_product(h, stress, d_f);
    Vec3 work;
    for (int i = 0; i < 3; i++) {
      work[i] = f[i][0] * d_f[i][0] + f[i][1] * d_f[i][1] + f[i][2] * d_f[i][2];
      for (int j = 0; j < 3; j++)
        h[i][j] *= 2;
    }
    d_stiffness -= s->weights[q] * (work[0] + work[1] + work[2]);
    hooke(f, h, 0, change);
    add_product(f, change, d_f);
    add_divergence(nodes, shape, -s->weights[q] * s->stiffness[e], d_f, d_u);
  }
  scatter(s, e, d_u, s->d_u);
  return d_stiffness;
}

static double adjoint(void *problem, double *const *gradients) {
  const Solid *s = problem;
  memset(s->u, 0, s->nodes * sizeof(Vec3));
  for (int t = 0; t < s->steps; t++) {
    memcpy(s->history + t * s->nodes, s->u, s->nodes * sizeof(Vec3));
    step(s);
  }
  memcpy(s->d_u, s->load, s->nodes * sizeof(Vec3));
  for (int t = s->steps - 1; t >= 0; t--) {
    for (int a = 0; a < s->nodes; a++)
      for (int i = 0; i < 3; i++)
        s->force[a][i] = dt * s->d_u[a][i];
    for (int e = 0; e < s->elements; e++)
      gradients[0][e] += element_adjoint(s, e, s->history + t * s->nodes, s->force);
  }
  return compliance(s);
}

/* A trilinear brick with 2 x 2 x 2 Gauss points. Bit i of a corner's number is its i-th coordinate.
 */
static void make_brick(const Solid *s, int e, int side) {
  int at[3] = {e % side, e / side % side, e / side / side};
  Vec3 size = {1 + 0.02 * at[0], 1 + 0.03 * at[1], 1 + 0.01 * at[2]};
  for (int a = 0; a < 8; a++) {
    int x = at[0] + (a & 1), y = at[1] + (a >> 1 & 1), z = at[2] + (a >> 2);
    s->connectivity[8 * e + a] = (z * (side + 1) + y) * (side + 1) + x;
    s->weights[8 * e + a] = size[0] * size[1] * size[2] / 8;
    for (int q = 0; q < 8; q++)
      for (int i = 0; i < 3; i++) {
        double slope = (a >> i & 1 ? 1 : -1) / size[i];
        for (int j = 0; j < 3; j++)
          if (j != i)
            slope *= (a ^ q) >> j & 1 ? 0.2113248654 : 0.7886751346;
        s->shape_gradients[(8 * e + q) * 8 + a][i] = slope;
      }
  }
}

void *set_up(void) {
  Solid *s = allocate(1, sizeof *s);
  int side = hidden(12);
  s->nodes = (side + 1) * (side + 1) * (side + 1);
  s->elements = side * side * side;
  s->element_nodes = hidden(8);
  s->points = hidden(8);
  s->steps = hidden(32);
  s->connectivity = allocate(s->elements * s->element_nodes, sizeof(int));
  s->shape_gradients = allocate(s->elements * s->points * s->element_nodes, sizeof(Vec3));
  s->weights = allocate(s->elements * s->points, sizeof(double));
  s->stiffness = allocate(s->elements, sizeof(double));
  s->load = allocate(s->nodes, sizeof(Vec3));
  s->u = allocate(s->nodes, sizeof(Vec3));
  s->force = allocate(s->nodes, sizeof(Vec3));
  s->history = allocate(s->steps * s->nodes, sizeof(Vec3));
  s->d_u = allocate(s->nodes, sizeof(Vec3));
  for (int e = 0; e < s->elements; e++) {
    make_brick(s, e, side);
    s->stiffness[e] = uniform(0.5, 1.5);
  }
  for (int a = 0; a < s->nodes; a++)
    for (int i = 0; i < 3; i++)
      s->load[a][i] = uniform(-0.1, 0.1);
  declare_input(s->stiffness, s->elements);
  declare_hand_adjoint(adjoint);
  return s;
}
