/* Compile this file without ebb. */
#include "vendor.h"

#include <math.h>
#include <stdio.h>

double vendor_conductivity(double fraction, double *slope) {
  if (slope)
    *slope = 2 * exp(2 * fraction);
  return exp(2 * fraction);
}

void vendor_solve(int n, const double *conductances, const double *heat, double *temperatures) {
  /* The flux grows by each node's heat, from the value that makes both ends equally cold. */
  double resistance = 0, drop = 0, added = 0;
  for (int i = 0; i <= n; ++i) {
    resistance += 1 / conductances[i];
    drop += added / conductances[i];
    added += i < n ? heat[i] : 0;
  }
  double flux = -drop / resistance;
  for (int i = 0; i < n; ++i) {
    temperatures[i] = (i ? temperatures[i - 1] : 0) - flux / conductances[i];
    flux += heat[i];
  }
}

void vendor_log_message(const char *text, double value) { printf("%s %.6f\n", text, value); }
