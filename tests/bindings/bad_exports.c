#include <ebb/export.h>

typedef struct pair {
  double a, b;
} pair;

double too_few(const double *, int), undirected(double *, int), unknown(const double *, int),
    multiplied(const double *, int), typed(const double *, int), shaped(void *, int),
    constant(const double *, int), by_value(pair);

EBB_EXPORT(too_few, x[3]);
EBB_EXPORT(undirected, x[n], n);
EBB_EXPORT(unknown, x[m], n);
EBB_EXPORT(multiplied, x[n * n], n);
EBB_EXPORT(typed, const double x[n], int n);
EBB_EXPORT(shaped, x[n], n);
EBB_EXPORT(constant, out x[n], n);
EBB_EXPORT(by_value, p);
