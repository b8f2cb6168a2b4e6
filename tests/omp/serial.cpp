// Locks and atomics in a program that is built and linked without OpenMP.
#include "objectives.h"

#include <atomic>
#include <mutex>

OBJECTIVE(locks_without_threads) {
  static std::mutex mutex;
  std::atomic<double> product = x[0];
  for (int i = 1; i < 4; ++i) {
    std::lock_guard<std::mutex> lock(mutex);
    product = product.exchange(0) * x[i];
  }
  return product;
}
