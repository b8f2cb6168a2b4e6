/* Reads half a GiB within a function that is replayed for its further lanes. */
#include <ebb/ebb.h>
#include <stdio.h>

static double objective(void *x) {
  static char block[1 << 20];
  FILE *zeros = fopen("/dev/zero", "rb");
  size_t bytes = 0;
  for (int i = 0; i < 512; ++i)
    bytes += fread(block, 1, sizeof block, zeros);
  fclose(zeros);
  return (double)bytes * *(double *)x;
}

int main(void) {
  enum { LANES = 9 };
  double x = 1, directions[LANES] = {1}, slopes[LANES];
  ebb_var input = ebb_wrt(&x, directions, 1);
  ebb_directionals(LANES, objective, &x, &input, 1, slopes);
  return slopes[0] != 1 << 29;
}
