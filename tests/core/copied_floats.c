/* An objective that copies floats, with no instruction that shows their type. */
#include <ebb/ebb.h>
#include <string.h>

static float from[3] = {1, 2, 3}, to[3];

static double copy(void *bytes) {
  memcpy(to, from, *(size_t *)bytes);
  return 0;
}

int main(void) {
  size_t bytes = sizeof to;
  float of_from[3] = {4, 5, 6}, of_to[3] = {0};
  ebb_var vars[] = {ebb_wrt(from, of_from, 3), ebb_output(to, of_to, 3)};
  double slope;
  ebb_directional(copy, &bytes, vars, 2, &slope);
  ebb_gradient(copy, &bytes, vars, 2);
  return of_from[0] != 8 || of_from[2] != 12;
}
