/* An ordinary leapfrog solver. All that it knows of ebb is the marker in its time loop. */
#include "wave.h"

#include <ebb/ebb.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

enum { STATIONS = 64, SHOTS = 8 };

static const double PI = 3.14159265358979323846;
static const double COURANT_NUMBER = 0.6;                    /* at the top speed */
static const double RING_RADIUS = 0.36, SPONGE_WIDTH = 0.12; /* as parts of a side */
static const double PULSE_STEPS = 36;

static void lay_sponge(struct survey *s) {
  for (int row = 0; row < s->rows; ++row)
    for (int column = 0; column < s->size; ++column) {
      double y = (s->first_row + row + 0.5) / s->size, x = (column + 0.5) / s->size;
      double depth = fmax(0, 1 - fmin(fmin(x, 1 - x), fmin(y, 1 - y)) / SPONGE_WIDTH);
      s->sponge[row * s->size + column] = 0.2 * depth * depth;
    }
}

static void place_stations(struct survey *s) {
  for (int number = 0; number < STATIONS; ++number) {
    double angle = 2 * PI * number / STATIONS;
    int row = (int)(s->size * (0.5 + RING_RADIUS * sin(angle))) - s->first_row;
    int column = (int)(s->size * (0.5 + RING_RADIUS * cos(angle)));
    if (row >= 0 && row < s->rows)
      s->stations[s->station_count++] = (struct station){row * s->size + column, number};
  }
}

struct survey survey_create(int size, int steps, int snapshots) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  struct survey s = {.size = size, .steps = steps, .snapshots = snapshots};
  s.first_row = size * rank / ranks;
  s.rows = size * (rank + 1) / ranks - s.first_row;
  s.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  s.below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  s.speed = calloc(survey_cells(&s), sizeof(double));
  s.sponge = calloc(survey_cells(&s), sizeof(double));
  s.stations = calloc(STATIONS, sizeof(struct station));
  lay_sponge(&s);
  place_stations(&s);
  s.observed = calloc((size_t)steps * s.station_count, sizeof(double));
  return s;
}

void survey_destroy(struct survey *s) {
  free(s->speed);
  free(s->sponge);
  free(s->stations);
  free(s->observed);
}

/* Replaces the last step's pressure in a row by the next step's. The side walls stay at zero. */
static void advance_row(const struct survey *s, int row, const double *now, double *other) {
  const int n = s->size;
  for (int i = row * n + 1; i < (row + 1) * n - 1; ++i) {
    double courant = s->speed[i] * (COURANT_NUMBER / TOP_SPEED);
    double laplacian = now[i - 1] + now[i + 1] + now[i - n] + now[i + n] - 4 * now[i];
    other[i] = now[i] + (1 - s->sponge[i]) * (now[i] - other[i] + courant * courant * laplacian);
  }
}

/* The inner rows advance while the halo rows travel. */
static void advance(const struct survey *s, double *now, double *other) {
  const int n = s->size, last = s->rows - 1;
  MPI_Request halo[4];
  MPI_Irecv(now - n, n, MPI_DOUBLE, s->above, 0, MPI_COMM_WORLD, &halo[0]);
  MPI_Irecv(now + (last + 1) * n, n, MPI_DOUBLE, s->below, 1, MPI_COMM_WORLD, &halo[1]);
  MPI_Isend(now + last * n, n, MPI_DOUBLE, s->below, 0, MPI_COMM_WORLD, &halo[2]);
  MPI_Isend(now, n, MPI_DOUBLE, s->above, 1, MPI_COMM_WORLD, &halo[3]);
#pragma omp parallel for
  for (int row = 1; row < last; ++row)
    advance_row(s, row, now, other);
  MPI_Waitall(4, halo, MPI_STATUSES_IGNORE);
  advance_row(s, 0, now, other);
  advance_row(s, last, now, other);
}

/* What a station emits: a Ricker wavelet when its turn has come, if it is one of the sources. */
static double emission(const struct survey *s, int station, int step) {
  if (station % (STATIONS / SHOTS) != 0)
    return 0;
  int start = s->steps / (SHOTS + 1) * (station / (STATIONS / SHOTS));
  double phase = PI * ((step - start) / PULSE_STEPS - 1.2);
  return fabs(phase) < 5 ? (1 - 2 * phase * phase) * exp(-phase * phase) : 0;
}

static double simulate(struct survey *s, bool observe) {
  const size_t with_halo = survey_cells(s) + 2 * (size_t)s->size;
  double *pressure = calloc(2 * with_halo, sizeof(double));
  double *now = pressure + s->size, *other = now + with_halo;
  double misfit = 0;
  for (int step = 0; step < s->steps; ++step) {
    ebb_checkpoint_binomial(s->snapshots);
    advance(s, now, other);
    double *next = other;
    other = now;
    now = next;

    double *observed = s->observed + (size_t)step * s->station_count;
    for (int i = 0; i < s->station_count; ++i) {
      double *heard = &now[s->stations[i].cell];
      *heard += emission(s, s->stations[i].number, step);
      if (observe)
        observed[i] = *heard;
      misfit += (*heard - observed[i]) * (*heard - observed[i]) / 2;
    }
  }
  free(pressure);
  return misfit;
}

void survey_observe(struct survey *s) { simulate(s, true); }

double survey_misfit(struct survey *s) { return simulate(s, false); }
