#include <ebb/ebb.h>

double model(const double *x, int n);

static double objective(void *x) { return model(x, 3); }

int main(void) {
  double x[3] = {1, 2, 3}, dx[3] = {0};
  ebb_var input = ebb_wrt(x, dx, 3);
  double value = ebb_gradient(objective, x, &input, 1);
  return !(value == 36 && dx[0] == 3 && dx[1] == 12 && dx[2] == 27);
}
