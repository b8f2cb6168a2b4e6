// C++ objects in data clauses, and the standard library's locks and atomics.
#include "common.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace {

using Field = std::vector<double>;

void accumulate(Field &to, const Field &from) {
  for (size_t i = 0; i < to.size(); ++i)
    to[i] += from[i];
}
#pragma omp declare reduction(+ : Field : accumulate(omp_out, omp_in))                             \
    initializer(omp_priv = Field(omp_orig.size()))

double weigh(const Field &field) { return ::weigh(field.data(), field.size()); }

} // namespace

OBJECTIVE(private_objects) {
  Field seed(x, x + 4), last, bins(x + 4, x + 7);
#pragma omp parallel
  {
    Field handed;
#pragma omp single copyprivate(handed)
    handed = {x[8] * x[9], x[10]};
#pragma omp for firstprivate(seed) lastprivate(last) reduction(+ : bins)
    for (int i = 0; i < 40; ++i) {
      seed[i % 4] *= 1 + input(x, i) / 40;
      bins[i % 3] += seed[i % 4] * handed[i % 2];
      last = seed;
    }
  }
  return weigh(last) * weigh(bins);
}

OBJECTIVE(objects_in_tasks) {
  Field results(40), own(x, x + 3);
  auto common = std::make_shared<double>(x[3] * x[4]);
#pragma omp parallel
#pragma omp single
  {
    for (int i = 0; i < 20; ++i) {
      own[i % 3] *= 0.5 + 0.5 * x[i];
#pragma omp task firstprivate(own, common)
      results[i] = weigh(own) * *common;
    }
#pragma omp taskloop firstprivate(own) num_tasks(4)
    for (int i = 20; i < 40; ++i)
      results[i] = own[i % 3] *= 0.5 + 0.5 * x[i - 20];
  }
  return weigh(results);
}

OBJECTIVE(standard_locks) {
  std::mutex mutex;
  std::shared_mutex readers;
  std::atomic<double> product = x[0];
  Field found;
  double norm = x[1];
#pragma omp parallel for schedule(dynamic, 4)
  for (int i = 0; i < 200; ++i) {
    {
      std::lock_guard<std::mutex> lock(mutex);
      found.push_back(input(x, i) * x[2]);
    }
    {
      std::unique_lock<std::shared_mutex> lock(readers);
      norm = merge(norm, x[i % 13]);
    }
    double old = product;
    while (!product.compare_exchange_weak(old, old * (1 + x[i % 17] / 200))) {
    }
  }
  for (double value : found)
    norm = merge(norm, value);
  return norm * product;
}

OBJECTIVE(regions_in_threads) {
  double sums[2] = {};
  auto work = [&](int k) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < CELLS; ++i)
      sum += std::sin(input(x, i) * x[k]);
    sums[k] = sum;
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  return sums[0] * sums[1];
}

OBJECTIVE(thread_in_region, .by_name = true) {
#pragma omp parallel
#pragma omp single
  std::thread([x] { x[0] *= x[1]; }).join();
  return x[0];
}
