/* Loops that read only some of a cell's neighbours. Their derivatives treat them as whole stencils,
 * which must do no harm where the program would not have read. */
#include "objectives.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LENGTH = 4096, PAGE = 4096 };

/* The optimiser knows neither these bounds nor where the arrays lie. */
int length = 101, width = 20;
double pool[3 * LENGTH], *u = pool, *wind = pool + LENGTH, *flux = pool + 2 * LENGTH;

static void spread(const double *x) {
  for (int i = 0; i < LENGTH; ++i) {
    u[i] = x[i % INPUTS] * (1 + 0.001 * i);
    wind[i] = x[i * 7 % INPUTS] * (i % 5 < 2 ? -1 : 1);
    flux[i] = 0;
  }
}

static double gather(int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum += (1 + i % 7) * flux[i];
  return sum;
}

__attribute__((noinline)) static void donor_cell(const double *from, double *to, int count) {
  for (int i = 0; i < count; ++i)
    to[i] = wind[i] * wind[i] * from[wind[i] > 0 ? i : i + 1] * from[wind[i] > 0 ? i - 1 : i];
}

OBJECTIVE(limited_slopes) {
  spread(x);
  for (int i = 2; i < length; ++i) {
    int far = i - 2, donor = i - 1, near = i;
    if (wind[i] < 0)
      far = i + 1 < length ? i + 1 : length, donor = i, near = i - 1;
    double behind = u[donor] - u[far], ahead = u[near] - u[donor], slope = 0;
    if (behind * ahead > 0)
      slope = 2 * behind * ahead / (behind + ahead) * wind[far];
    flux[i] = wind[i] * (u[donor] + 0.5 * slope);
  }
  return gather(length);
}

OBJECTIVE(two_directions) {
  spread(x);
  for (int j = 1; j < length / 10; ++j)
    for (int i = j * width + 1; i < (j + 1) * width - 1; ++i) {
      int corner = i + (wind[i] > 0 ? -1 : 1) + (wind[i + 1] > 0 ? -width : width);
      flux[i] = u[i] * u[corner];
    }
  return gather(length * 2);
}

OBJECTIVE(a_choice_of_arrays) {
  spread(x);
  for (int i = 0; i < length; ++i) {
    const double *from = wind[i] > 0 ? u + i : wind + i + 1;
    flux[i] = *from * *from * u[i + 1];
  }
  return gather(length);
}

/* The wind blows outwards at both ends, so the program stays within the array. */
static void blow_outwards(int count) {
  wind[0] = -fabs(wind[0]);
  wind[count - 1] = fabs(wind[count - 1]);
}

OBJECTIVE(neighbours_that_are_no_numbers) {
  spread(x);
  blow_outwards(length);
  u[0] = NAN;
  u[length + 1] = INFINITY;
  donor_cell(u + 1, flux, length);
  return gather(length);
}

static double *island;

static void map_island(void) {
  char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE) != 0)
    abort();
  island = (double *)(pages + PAGE);
}

OBJECTIVE(neighbours_that_cannot_be_read, .setup = map_island) {
  const int count = PAGE / sizeof *island;
  spread(x);
  blow_outwards(count);
  for (int i = 0; i < count; ++i)
    island[i] = u[i];
  donor_cell(island, flux, count);
  return gather(count);
}

/* Here the program's own tests keep it within the array. */
OBJECTIVE(edges_that_are_tested_for, .setup = map_island) {
  const int count = PAGE / sizeof *island * length / 101;
  spread(x);
  for (int i = 0; i < count; ++i)
    island[i] = u[i];
  for (int i = 0; i < count; ++i) {
    double sum = 0;
    if (i > 1)
      sum += island[i - 2];
    if (i < count - 3)
      sum -= 2 * island[i + 3];
    flux[i] = island[i] * sum * sum;
  }
  return gather(count);
}

static double *downstream;

static void find_downstream(void) { downstream = flux + length; }

OBJECTIVE(a_neighbour_that_the_loop_writes, .setup = find_downstream) {
  spread(x);
  blow_outwards(length);
  for (int i = 0; i < length; ++i)
    flux[i] = u[i];
  donor_cell(flux, downstream, length);
  return gather(2 * length);
}

/* Adding zero to the neighbour's adjoint could undo what its owner has just done. */
OBJECTIVE(a_neighbour_that_another_thread_writes) {
  const int count = LENGTH - 8, rounds = 300;
  spread(x);
  blow_outwards(count);
  double total = 0;
#pragma omp parallel reduction(+ : total)
  for (int round = 0; round < rounds; ++round) {
#pragma omp for schedule(static)
    for (int share = 0; share < 2; ++share)
      if (share == 0) {
        donor_cell(u + 1, flux, count);
        total += flux[round] / rounds;
      } else {
        for (int turn = 0; turn < 2000; ++turn)
          *(volatile double *)(turn % 2 ? u : u + count + 1) *= turn % 4 < 2 ? -2 : 0.5;
      }
  }
  return total + u[0] * u[count + 1];
}
