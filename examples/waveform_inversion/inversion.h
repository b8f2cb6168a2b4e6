/* Fits the rock to the observations, with NLopt's L-BFGS and ebb's gradients.
 *
 * A model says for each cell of the whole square by how much it is faster than the background.
 * NLopt is serial, so all ranks hold the whole model and take the same steps. */
#ifndef INVERSION_H
#define INVERSION_H

#include "wave.h"

#include <stdbool.h>

#define BACKGROUND_SPEED 2000.0 /* m/s */

/* Gives the survey this rank's rows of the model. */
void set_model(struct survey *, const double *model);

/* Runs ebb's Taylor and dot-product tests on the misfit at the survey's present speeds. */
bool check_gradient(struct survey *);

/* Improves the model, with at most `budget` gradients. Leaves the misfit of each, as a part of the
 * first, in `history`. Returns how many there were, or 0 on a failure. */
int invert(struct survey *, double *model, int budget, double *history);

#endif
