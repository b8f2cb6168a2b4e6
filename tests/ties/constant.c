/* With const as its QUALIFIER, the compiler would put this input's value in the place of its uses.
 */
#include <ebb/ebb.h>

#ifndef QUALIFIER
#define QUALIFIER
#endif

static QUALIFIER double stiffness = 2;

static double energy(void *context) { return stiffness * *(double *)context; }

int main(void) {
  double stretch = 3, slope = 0;
  ebb_var input = ebb_wrt(&stiffness, &slope, 1);
  return ebb_gradient(energy, &stretch, &input, 1) != 6 || slope != 3;
}
