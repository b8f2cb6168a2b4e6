// Gradients under the conditions that the arguments name. The exit status says whether they were
// right. Without arguments it runs those that need nothing of the machine.
#include "peak_memory.h"

#include <ebb/ebb.h>

#include <algorithm>
#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace {

constexpr long MiB = 1 << 20;

void expect(bool holds, const char *what) {
  if (holds)
    return;
  std::printf("wrong: %s\n", what);
  std::exit(2);
}

bool near(double got, double wanted) { return std::abs(got - wanted) <= 1e-11 * std::abs(wanted); }

double global;
/// Keeps the compiler from knowing a size, or from removing an array.
volatile size_t one = 1;
void *volatile escaped;

/// x^(steps + 1), by way of each kind of memory.
[[gnu::noinline]] double power(double x, size_t steps, size_t cells) {
  std::vector<double> field(cells * one, x);
  double local[4] = {x, x, x, x};
  escaped = local;
  for (size_t step = 0; step < steps; ++step) { // The tape's message names this line.
    global = local[step % 4];
    for (double &cell : field)
      cell *= global;
  }
  return field.front() / 2 + field.back() / 2;
}

double markedPower(double x, int steps) {
  std::vector<double> field(100 * one, x);
  for (int step = 0; step < steps; ++step) {
    ebb_checkpoint_binomial(3);
    for (double &cell : field)
      cell *= power(x, 0, 5);
  }
  return field[7];
}

void expectPower(size_t steps, size_t cells) {
  double x = 1 + 1.0 / steps, dx = 0;
  ebb::gradient([&] { return power(x, steps, cells); }, ebb::wrt(x, dx));
  expect(near(dx, (steps + 1) * std::pow(x, steps)), "the derivative of a power");
}

void plain() {
  for (size_t cells : {3, 20'000, 3})
    expectPower(10, cells);
  double x = 1.1, dx = 0;
  ebb::gradient([&] { return markedPower(x, 20); }, ebb::wrt(x, dx));
  expect(near(dx, 21 * std::pow(x, 20)), "the derivative of a marked loop");
}

void exception() {
  double x = 2, dx = 0;
  auto thrower = [&] {
    for (int step = 0; step < 9; ++step) {
      ebb_checkpoint_binomial(2);
      if (power(x, step, 10) > 50)
        throw std::range_error("too large");
    }
    return x;
  };
  try {
    ebb::gradient(thrower, ebb::wrt(x, dx));
    expect(false, "no exception");
  } catch (const std::range_error &error) {
    expect(error.what() == std::string_view("too large") && dx == 0, "the exception");
  }
  plain();
}

void forks() {
  plain();
  pid_t child = fork();
  plain();
  if (child == 0)
    _exit(0);
  int status = -1;
  expect(waitpid(child, &status, 0) == child && status == 0, "the child's gradient");
}

void jump() {
  static std::jmp_buf target;
  double x = 2, dx = 0;
  auto jumper = [&] {
    if (power(x, 3, 3) > 1)
      std::longjmp(target, 1);
    return x;
  };
  if (!setjmp(target))
    ebb::gradient(jumper, ebb::wrt(x, dx));
  plain();
}

/// Ten GiB in blocks of which only the ends are used.
void growingHeap() {
  plain();
  for (size_t blocks : {1, 10, 160}) {
    double x = 3, dx = 0;
    auto sparse = [&] {
      size_t length = 10240 * MiB / sizeof(double) / blocks;
      std::vector<double *> all(blocks);
      for (double *&block : all) {
        escaped = block = static_cast<double *>(std::malloc(length * sizeof(double)));
        block[0] = block[length - 1] = x;
      }
      double sum = 0;
      for (double *block : all) {
        sum += block[0] * block[length - 1];
        std::free(block);
      }
      return sum;
    };
    ebb::gradient(sparse, ebb::wrt(x, dx));
    expect(dx == 2 * x * blocks, "the derivative through a large heap");
  }
  expect(peak_bytes() < 2048 * MiB, "untouched pages took memory");
}

void manyGradients() {
  count_in_small_pages();
  long early = 0;
  for (int round = 0; round < 100'000; ++round) {
    expectPower(2, 1 + round % 50);
    if (round == 1000)
      early = peak_bytes();
  }
  expect(peak_bytes() <= early + MiB, "memory grew from gradient to gradient");
}

void manyRecordings() {
  count_in_small_pages();
  constexpr size_t Count = 5000;
  double x = 0, dx = 0;
  ebb_var input = ebb_wrt(&x, &dx, 1);
  auto cube = [](void *at) { return power(*static_cast<double *>(at), 2, 3); };
  std::vector<ebb_recording *> recordings(Count);
  for (ebb_recording *&each : recordings) {
    ++x;
    each = ebb_record(cube, &x, &input, 1, nullptr);
  }
  for (size_t i = 0; i < Count; i += 50) {
    dx = 0;
    ebb_pull_back(recordings[i], 1);
    expect(near(dx, 3.0 * (i + 1) * (i + 1)), "one of many recordings");
  }
  expect(peak_bytes() < 32 * MiB + Count * 8192, "small recordings took much memory");
  std::ranges::for_each(recordings, ebb_release);
}

void longLoop() { expectPower(1000, 10'000); }

/// Its frames alone would fill a TiB.
void endlessLoop() {
  double x = 1, dx = 0;
  auto endless = [&] {
    double y = x;
    for (size_t left = one << 37; left > 0; --left)
      y = std::sin(y);
    return y;
  };
  ebb::gradient(endless, ebb::wrt(x, dx));
}

void overflow() {
  std::vector<double> x(4, 1), dx(4);
  ebb::gradient([&] { return x[0] * x.data()[4 * one]; }, ebb::wrt(x, dx));
}

} // namespace

int main(int argc, char **argv) {
  const std::pair<std::string_view, void (*)()> all[] = {{"plain", plain},
                                                         {"exception", exception},
                                                         {"fork", forks},
                                                         {"longjmp", jump},
                                                         {"heap", growingHeap},
                                                         {"gradients", manyGradients},
                                                         {"recordings", manyRecordings},
                                                         {"long-loop", longLoop},
                                                         {"endless-loop", endlessLoop},
                                                         {"overflow", overflow}};
  std::vector<std::string_view> names(argv + 1, argv + argc);
  if (names.empty())
    names = {"plain", "exception", "fork"};
  for (std::string_view name : names) {
    const auto *found = std::ranges::find(all, name, [](auto &each) { return each.first; });
    expect(found != std::end(all), "no such condition");
    found->second();
  }
}
