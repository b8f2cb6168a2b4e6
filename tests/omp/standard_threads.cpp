// The threads of C++, and their means of meeting.
#include "objectives.h"

#include <barrier>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <future>
#include <latch>
#include <thread>
#include <vector>

namespace {

class Pool {
public:
  explicit Pool(int size) {
    for (int i = 0; i < size; ++i)
      workers.emplace_back([this] { serve(); });
  }

  ~Pool() {
    for (size_t i = 0; i < workers.size(); ++i)
      push({});
  }

  template <class Work> std::future<double> submit(Work work) {
    std::packaged_task<double()> task(work);
    std::future<double> result = task.get_future();
    push(std::move(task));
    return result;
  }

private:
  void push(std::packaged_task<double()> task) {
    std::lock_guard lock(mutex);
    tasks.push_back(std::move(task));
    changed.notify_one();
  }

  void serve() {
    while (true) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [this] { return !tasks.empty(); });
      std::packaged_task<double()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      if (!task.valid())
        return;
      task();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::packaged_task<double()>> tasks;
  std::vector<std::jthread> workers;
};

double advance(Pool &pool, const double *x, double state) {
  std::future<double> parts[5];
  for (int i = 0; i < 5; ++i)
    parts[i] = pool.submit([=] { return std::sin(state * x[i]); });
  for (std::future<double> &part : parts)
    state += 0.1 * part.get();
  return state;
}

double total;
std::mutex totalMutex;

/// Adds to the total as its thread ends.
struct Share {
  ~Share() {
    std::lock_guard lock(totalMutex);
    total = std::hypot(total, terms.back());
  }
  std::vector<double> terms;
};

Pool *older;

} // namespace

OBJECTIVE(pool_in_steps) {
  double state = x[9];
  for (int step = 0; step < 5; ++step) {
    ebb_checkpoint_binomial(2);
    Pool pool(3);
    state = advance(pool, x + step, advance(pool, x, state));
  }
  return state;
}

OBJECTIVE(pool_around_steps) {
  Pool pool(2);
  double state = x[9];
  for (int step = 0; step < 5; ++step) {
    ebb_checkpoint_binomial(2);
    state = advance(pool, x + step, state);
  }
  return state;
}

// The loop in sleep_for looks like one that waits for another thread.
OBJECTIVE(sleeper) {
  double product = 0;
  std::thread worker([&] {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    product = x[0] * x[1];
  });
  worker.join();
  return product;
}

OBJECTIVE(futures) {
  std::promise<double> promise;
  auto product = std::async(std::launch::async, [&] { return promise.get_future().get() * x[1]; });
  auto failure = std::async(std::launch::async, [&]() -> double { throw x[2] * x[3]; });
  promise.set_value(std::exp(x[0]));
  while (product.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
  try {
    return failure.get();
  } catch (double thrown) {
    return thrown * product.get();
  }
}

OBJECTIVE(phases) {
  std::barrier meeting(2);
  std::latch done(2);
  std::once_flag flag;
  double u[2] = {x[0], x[1]}, scale = 0;
  total = x[5];
  auto work = [&](int k) {
    thread_local Share share;
    std::call_once(flag, [&] { scale = x[2] * x[3]; });
    for (int step = 0; step < 3; ++step) {
      share.terms.push_back(std::sin(u[1 - k]) * scale + u[k]);
      meeting.arrive_and_wait();
      u[k] = share.terms.back();
      meeting.arrive_and_wait();
    }
    done.count_down();
  };
  std::thread first(work, 0), second(work, 1);
  done.wait();
  double product = u[0] * u[1];
  first.join();
  second.join();
  return product * total;
}

OBJECTIVE(older_pool, .setup = [] { older = new Pool(2); }, .by_name = true) {
  return advance(*older, x, x[9]);
}
