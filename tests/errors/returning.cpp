// Each kind of error under EBB_ERRORS_RETURN. It must leave the derivatives alone, and a right
// gradient must follow. The tape is limited to 8 MiB.
#include <ebb/check.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <thread>

extern "C" double foreign_square(double);

namespace {

constexpr int N = 64, Lanes = 12, Long = 100'000;
constexpr double Untouched = 7;
double x[N], y[N], dx[Lanes * N], dy[Lanes * N], numbers[Lanes];
const ebb_var input = ebb_wrt(x, dx, N), both[] = {input, ebb_output(y, dy, N)};

void expect(bool holds, const char *what) {
  if (holds)
    return;
  std::printf("wrong: %s. The last error: %s\n", what, ebb_last_error());
  std::exit(1);
}

double iterate(double value, int steps) {
  for (int step = 0; step < steps; ++step)
    value = std::sin(value) + value * value / 4;
  return value;
}

double squares(void *) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < N; ++i)
    sum += y[i] = x[i] * x[i];
  return sum;
}

void reset() {
  for (int i = 0; i < N; ++i)
    x[i] = 0.01 * (i + 1);
  std::ranges::fill(dx, Untouched);
  std::ranges::fill(dy, Untouched);
  std::ranges::fill(numbers, 1);
}

template <class Request> void expectError(const char *cause, Request request) {
  reset();
  expect(std::isnan(request()), cause);
  expect(ebb_last_error() && std::string_view(ebb_last_error()).starts_with("ebb: ") &&
             std::strstr(ebb_last_error(), cause),
         cause);
  auto isUntouched = [](double derivative) { return derivative == Untouched; };
  expect(std::ranges::all_of(dx, isUntouched) && std::ranges::all_of(dy, isUntouched),
         "a derivative has changed");
  reset();
  ebb_gradient(squares, nullptr, &input, 1);
  expect(!ebb_last_error(), "the next request");
  for (int i = 0; i < N; ++i)
    expect(std::abs(dx[i] - Untouched - 2 * x[i]) < 1e-14, "the next gradient");
}

template <double (*F)(void *)> void expectFailingGradient(const char *cause) {
  expectError(cause, [] { return ebb_gradient(F, nullptr, &input, 1); });
}

void badArguments() {
  expectError("null pointer", [] { return ebb_gradient(squares, nullptr, nullptr, 1); });
  expectError("overlap", [] {
    const ebb_var twice[] = {input, input};
    return ebb_gradient(squares, nullptr, twice, 2);
  });
  expectError("number of lanes",
              [] { return ebb_gradients(0, squares, nullptr, both, 2, numbers); });
  expectError("no output", [] { return ebb_jacobian(squares, nullptr, &input, 1, numbers); });
  expectError("products", [] { return ebb_hessian_vector(squares, nullptr, &input, 1, nullptr); });
  expectError("null pointer", [] { return ebb_check(squares, nullptr, nullptr, 1) ? 0 : NAN; });
  expectError("null pointer", [] { return ebb_push_forward(nullptr); });
}

/// Its handler and its destructor must not run.
double withoutSource(void *) {
  struct Witness {
    ~Witness() { std::abort(); }
  };
  try {
    Witness witness;
    std::vector<double> copy(x, x + N);
    return foreign_square(copy[3]);
  } catch (...) {
    std::abort();
  }
}

double endless(void *) { return iterate(x[0], 100 * Long); }

double nested(void *) { return x[0] * ebb_gradient(squares, nullptr, &input, 1); }

double endlessOnOneThread(void *) {
  double sum = 0;
#pragma omp parallel
  for (int round = 0; round < 2; ++round) {
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < N; ++i)
      sum += iterate(x[i], i == N - 1 ? 100 * Long : 1);
  }
  return sum;
}

double badMarker(void *) {
  double value = x[0];
  for (int step = 0; step < 10; ++step) {
    ebb_checkpoint_binomial(step - 1);
    value = std::sin(value);
  }
  return value;
}

/// Only the reverse sweep tapes the long step.
double endlessStep(void *) {
  for (int step = 0; step < 200; ++step) {
    ebb_checkpoint_binomial(2);
    y[0] = iterate(x[0] + (step ? y[0] / 8 : 0), step == 100 ? 100 * Long : 1);
  }
  return y[0];
}

double descend(double value, long depth) {
  volatile char frame[1 << 16];
  frame[depth % sizeof frame] = 0;
  return depth ? std::sin(descend(value, depth - 1)) + frame[depth % sizeof frame] : value;
}

double bottomless(void *) { return descend(x[0], 1L << 40); }

double throughText(void *) {
  char text[32];
  std::snprintf(text, sizeof text, "%.17g", x[N - 1]);
  y[0] = x[0] * x[1];
  y[1] = std::strtod(text, nullptr);
  return 0;
}

void errorsOfTheRun() {
  expectFailingGradient<withoutSource>("foreign_square");
  expectError("foreign_square",
              [] { return ebb_directional(withoutSource, {}, both, 2, numbers); });
  expectFailingGradient<endless>("EBB_TAPE_LIMIT");
  expectFailingGradient<nested>("inside another request");
  expectFailingGradient<endlessOnOneThread>("EBB_TAPE_LIMIT");
  expectFailingGradient<badMarker>("snapshots");
  expectFailingGradient<endlessStep>("EBB_TAPE_LIMIT");
  expectFailingGradient<bottomless>("stack overflow");
}

/// Earlier sweeps have added to dx by the time that the last lane fails.
void errorInALateLane() {
  expectError("pars", [] {
    static double weights[Lanes * N];
    for (int lane = 0; lane < Lanes; ++lane)
      weights[lane * N + (lane == Lanes - 1)] = 1;
    const ebb_var vars[] = {input, ebb_output(y, weights, N)};
    return ebb_gradients(Lanes, throughText, nullptr, vars, 2, numbers);
  });
}

void recordings() {
  expectError("EBB_TAPE_LIMIT", [] {
    double value = 0;
    return ebb_record(endless, nullptr, &input, 1, &value) ? 0 : value;
  });
  ebb_recording *recording = ebb_record(endlessStep, nullptr, &input, 1, nullptr);
  expect(recording, "a recording");
  expectError("EBB_TAPE_LIMIT", [&] {
    x[0] = y[0] = 5;
    ebb_pull_back(recording, 1);
    expect(x[0] == 5 && y[0] == 5, "a failed replay has kept the caller's memory");
    return NAN;
  });
  expectError("earlier sweep", [&] { return ebb_pull_back(recording, 1), NAN; });
  ebb_release(recording);
  expectError("released", [&] { return ebb_release(recording), NAN; });
}

template <class Request> void expectThrow(const char *cause, Request request) {
  expectError(cause, [&]() -> double {
    try {
      request();
    } catch (const ebb::Error &error) {
      return std::strstr(error.what(), cause) ? NAN : 0;
    }
    return 0;
  });
}

void exceptions() {
  static double few[2];
  expectThrow("Resize", [] { ebb::gradient([] { return x[0]; }, ebb::wrt(x, few)); });
  expectThrow("EBB_TAPE_LIMIT", [] { ebb::gradient([] { return endless({}); }, input); });
}

double underLock(void *) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  return endless(nullptr);
}

double inDynamicLoop(void *) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < N; ++i)
    y[i] = iterate(x[i], 10 * Long);
  return y[0];
}

double onOwnThread(void *) {
  std::thread([] { y[0] = endless(nullptr); }).join();
  return y[0];
}

double inStatic(void *) {
  static const double first = endless(nullptr);
  return first;
}

} // namespace

int main(int count, char **words) {
  ebb_set_errors(EBB_ERRORS_RETURN);
  if (count > 1) {
    const std::string_view name = words[1];
    reset();
    if (name == "lock")
      ebb_gradient(underLock, nullptr, &input, 1);
    if (name == "dynamic")
      ebb_gradient(inDynamicLoop, nullptr, &input, 1);
    if (name == "thread")
      ebb_gradient(onOwnThread, nullptr, &input, 1);
    if (name == "static")
      ebb_gradient(inStatic, nullptr, &input, 1);
    return 0;
  }
  badArguments();
  errorsOfTheRun();
  errorInALateLane();
  recordings();
  exceptions();
}
