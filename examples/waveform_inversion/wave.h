/* Acoustic waves in a square of rock, whose rows are split over the ranks.
 *
 * Sources on a ring around the middle fire in turn, and receivers on the same ring listen. A sponge
 * along the edges absorbs the waves. */
#ifndef WAVE_H
#define WAVE_H

#include <stddef.h>

#define TOP_SPEED 2400.0 /* m/s: the time step is stable up to this */

struct station {
  int cell;   /* in the rank's arrays */
  int number; /* along the ring */
};

struct survey {
  int size;            /* cells along a side */
  int first_row, rows; /* this rank's share */
  int above, below;    /* the neighbouring ranks */
  int steps, snapshots;

  double *speed; /* rows * size */
  double *sponge;
  int station_count;
  struct station *stations;
  double *observed; /* steps * station_count */
};

struct survey survey_create(int size, int steps, int snapshots);
void survey_destroy(struct survey *);

static inline size_t survey_cells(const struct survey *s) { return (size_t)s->rows * s->size; }

/* Takes what the receivers hear with the present speeds as the observations. */
void survey_observe(struct survey *);

/* This rank's share of half the squared distance between what they hear and the observations. */
double survey_misfit(struct survey *);

#endif
