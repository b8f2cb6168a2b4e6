/* A layered model that works within its arrays. Pressure is summed from layer to layer, a leapfrog
 * step rotates three time levels of one array, and each column is mixed by a tridiagonal solve that
 * runs across the rows. The input is the initial density. */
#include "kernel.h"

#include <string.h>

typedef struct {
  long side, layers, steps;
  double *initial, *levels, *pressure, *upper;
} Ocean;

static void integrate(long area, long layers, const double *density, double *pressure) {
  for (long p = 0; p < area; p++)
    pressure[p] = density[p];
  for (long k = 1; k < layers; k++)
    for (long p = 0; p < area; p++)
      pressure[k * area + p] = pressure[(k - 1) * area + p] * (1 + 0.01 * density[k * area + p]);
}

static void mix(long n, long layers, double *density, double *upper) {
  long area = n * n;
  for (long j = 0; j < n; j++) {
    for (long p = j * n; p < j * n + n; p++)
      upper[p] = 0;
    for (long k = 1; k < layers; k++)
      for (long p = k * area + j * n; p < k * area + j * n + n; p++) {
        double rate = 0.05 * density[p], pivot = 1 / (1 + rate * (2 + upper[p - area]));
        upper[p] = -rate * pivot;
        density[p] = (density[p] + rate * density[p - area]) * pivot;
      }
    for (long k = layers - 2; k >= 0; k--)
      for (long p = k * area + j * n; p < k * area + j * n + n; p++)
        density[p] -= upper[p] * density[p + area];
  }
}

double objective(void *problem) {
  const Ocean *o = problem;
  long n = o->side, size = n * n * o->layers;
  double *u = o->levels;
  const double *q = o->pressure;
  for (long level = 0; level < 3; level++)
    memcpy(u + level * size, o->initial, size * sizeof(double));
  for (long step = 0; step < o->steps; step++) {
    long old = step % 3 * size, now = (step + 1) % 3 * size, next = (step + 2) % 3 * size;
    integrate(n * n, o->layers, u + now, o->pressure);
    for (long row = 1; row < n * o->layers - 1; row++)
      for (long p = row * n + 1; p < row * n + n - 1; p++)
        u[next + p] =
            u[old + p] + 0.02 * ((q[p + n] - q[p - n]) * (u[now + p + 1] - u[now + p - 1]) -
                                 (q[p + 1] - q[p - 1]) * (u[now + p + n] - u[now + p - n]));
    mix(n, o->layers, u + next, o->upper);
  }
  double sum = 0;
  for (long p = 0; p < 3 * size; p++)
    sum += u[p] * u[p];
  return sum;
}

void *set_up(void) {
  Ocean *o = allocate(1, sizeof *o);
  o->side = hidden(96);
  o->layers = hidden(12);
  o->steps = hidden(30);
  long size = o->side * o->side * o->layers;
  o->initial = allocate(size, sizeof(double));
  o->levels = allocate(3 * size, sizeof(double));
  o->pressure = allocate(size, sizeof(double));
  o->upper = allocate(size, sizeof(double));
  for (long p = 0; p < size; p++)
    o->initial[p] = uniform(0.9, 1.1);
  declare_input(o->initial, size);
  return o;
}
