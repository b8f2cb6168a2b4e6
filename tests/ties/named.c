/* ebb_check names a short cut that ebb cannot leave out, and only if it loses a slope. */
#include <ebb/check.h>
#include <stdio.h>
#include <string.h>

int terms;
double weights[2];

static double counted(void *context) {
  const double *x = context;
  double sum = x[0] * x[0];
  for (int i = 0; i < 2; ++i) {
    double factor = weights[i] * x[1];
    if (factor != 0) {
      ++terms;
      sum += factor * x[0];
    }
  }
  return sum;
}

int main(int count, char **arguments) {
  (void)arguments;
  double x[] = {3, 0};
  ebb_var input = ebb_wrt(x, (double *)NULL, 2);
  if (count > 1) {
    weights[1] = 1;
    return !ebb_check(counted, x, &input, 1);
  }
  char report[4096] = "";
  stdout = fmemopen(report, sizeof report, "w");
  int right = ebb_check(counted, x, &input, 1);
  fputs(report, stderr);
  return !right || !strstr(report, "verdict") || strstr(report, "a branch in");
}
