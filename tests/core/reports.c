/* Lines that EBB_EXPLAIN and EBB_FIND_NAN must name. The test's patterns hold their numbers. */
#include <ebb/ebb.h>
#include <math.h>
long double wide; /* The update cache holds none, so its adjoint takes a lock. */
enum { N = 1000 };
int n = N, zero_at = 7;
double pool[2 * N], *u = pool, *v = pool + N, gradient[2 * N], shared_sum;
static double cube(const double *x) { return *x * *x * *x; } /* Its caller is named. */
static double objective(void *unused) {
  double state = 1;
  for (int i = 0; i < n; ++i)
    v[i] = cube(&u[i]);
  for (int i = 0; i < n; ++i)
    wide = state = sin(state + v[i]);
#pragma omp parallel
#pragma omp critical
  shared_sum = shared_sum * 0.5 + (double)wide;
  double singular = sqrt(u[zero_at]);
  return (void)unused, state + shared_sum + 3 * singular;
}

int main(void) {
  for (int i = 0; i < N; ++i)
    u[i] = i == zero_at ? 0 : 0.001 * i;
  ebb_var input = ebb_wrt(u, gradient, N);
  double slope;
  ebb_gradient(objective, 0, &input, 1);
  gradient[zero_at] = 1;
  ebb_directional(objective, 0, &input, 1, &slope);
  return isfinite(slope);
}
