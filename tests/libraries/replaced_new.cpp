// Every form of new and delete, in a program that is linked with offset_new.cpp.
#include "objectives.h"

#include <cmath>
#include <new>
#include <vector>

namespace {

[[gnu::noinline]] double mix(double *work, const double *x, int n) {
  for (int i = 0; i < n; ++i)
    work[i] = std::sin(x[i % INPUTS] + i);
  return work[0] * work[n - 1] + work[n / 2];
}

/// Has a header of its own, on top of the global one.
struct Cell {
  static void *operator new(size_t bytes) {
    return static_cast<char *>(::operator new(bytes + 16)) + 16;
  }
  static void operator delete(void *cell) { ::operator delete(static_cast<char *>(cell) - 16); }
  double values[5];
};

double everyForm(const double *x, int n) {
  auto *array = new double[n], *unchecked = new (std::nothrow) double[n];
  auto *cell = new Cell;
  std::vector<double> vector(n);
  double sum = mix(array, x, n) * mix(unchecked, x, n - 1) +
               mix(cell->values, x, 5) * mix(vector.data(), x, n);
  delete[] array;
  delete[] unchecked;
  delete cell;
  return sum;
}

} // namespace

OBJECTIVE(addresses_live_again) { return everyForm(x, 9) * everyForm(x, 9) + everyForm(x, 40); }

OBJECTIVE(in_steps) {
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    x[step] += 0.1 * everyForm(x, 7 + step % 2);
  }
  return x[0] * x[5];
}
