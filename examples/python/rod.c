/* Heat spreads along a rod whose conductivity is to be found. fit.py has the commands. */
#include <ebb/export.h>
#include <stdlib.h>
#include <string.h>

/* The temperatures after some time, with the left end held at 1 and the right at 0. */
void heat(const double *conductivity, double *u, int faces, int steps) {
  double *flux = malloc(faces * sizeof *flux);
  memset(u, 0, (faces + 1) * sizeof *u);
  u[0] = 1;
  for (int step = 0; step < steps; ++step) {
    ebb_checkpoint_binomial(20);
    for (int i = 0; i < faces; ++i)
      flux[i] = conductivity[i] * (u[i + 1] - u[i]);
    for (int i = 1; i < faces; ++i)
      u[i] += 0.2 * (flux[i] - flux[i - 1]);
  }
  free(flux);
}
EBB_EXPORT(heat, conductivity[faces], out u[faces + 1], faces, steps);

double misfit(const double *conductivity, const double *observed, int faces, int steps) {
  double *u = malloc((faces + 1) * sizeof *u), sum = 0;
  heat(conductivity, u, faces, steps);
  for (int i = 0; i <= faces; ++i)
    sum += (u[i] - observed[i]) * (u[i] - observed[i]);
  free(u);
  return sum;
}
EBB_EXPORT(misfit, conductivity[faces], observed[faces + 1], faces, steps);
