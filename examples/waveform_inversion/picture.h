#ifndef PICTURE_H
#define PICTURE_H

#include <stdbool.h>

struct picture {
  int size;                        /* cells along a side */
  const double *truth, *recovered; /* by how much each cell is faster than the background, in m/s */
  double range;                    /* the difference that gets the full colour */
  int evaluations;
  const double *history; /* the misfit at each evaluation, as a part of the first */
};

/* Draws both models and the history, as SVG if the name ends in .svg and otherwise as PNG. */
bool draw_picture(const struct picture *, const char *path);

#endif
