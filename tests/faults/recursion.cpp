// Recursions that nearly fill the stack in a plain call. An argument names one that must overflow.
// The exit status says whether the derivatives were right.
#include "every_mode.h"

#include <pthread.h>
#include <string_view>
#include <ucontext.h>
#include <vector>

namespace {

enum Kind { Direct, Mutual, Indirect, Throwing, Marked, Parallel, WithBuffer, Endless };
Kind kind;
constexpr size_t StackBytes = 1 << 20;
#ifdef __OPTIMIZE__
constexpr long Depth = StackBytes / 40;
#else
constexpr long Depth = StackBytes / 100;
#endif
volatile size_t one = 1;

/// Each level adds x^2 to the result, by way of a local that needs the mirror.
[[gnu::noinline]] double square(const volatile double *x) { return *x * *x; }
[[gnu::noinline]] double step(double below, double x) { return below + square(&x); }

[[gnu::noinline]] double direct(double x, long levels) {
  return levels ? step(direct(x, levels - 1), x) : 0;
}

double odd(double x, long levels);
[[gnu::noinline]] double even(double x, long levels) {
  return levels ? step(odd(x, levels - 1), x) : 0;
}
[[gnu::noinline]] double odd(double x, long levels) {
  return levels ? x * x + even(x, levels - 1) : 0;
}

double indirect(double x, long levels);
double (*volatile next)(double, long) = indirect;
double indirect(double x, long levels) { return levels ? step(next(x, levels - 1), x) : 0; }

/// Throws at the bottom what it has summed on the way.
[[gnu::noinline]] double throwing(double sum, double x, long levels) {
  if (!levels)
    throw sum;
  return step(throwing(step(sum, x), x, levels - 1), x);
}

[[gnu::noinline]] double squareInBuffer(double x) {
  volatile double buffer[1000];
  buffer[one] = x * x;
  return buffer[one];
}
[[gnu::noinline]] double withBuffer(double x, long levels) {
  return levels ? withBuffer(x, levels - 1) + squareInBuffer(x) : 0;
}

double largeFrame(void *input) {
  const double x = *static_cast<double *>(input);
  auto *cells = static_cast<volatile double *>(__builtin_alloca(one * StackBytes));
  for (size_t i = StackBytes / sizeof x; i-- > 0;)
    cells[i] = x;
  return cells[0];
}

double fixedFrame(void *input) {
  volatile double cells[StackBytes / sizeof(double)];
  for (size_t i = std::size(cells); i-- > 0;)
    cells[i] = *static_cast<double *>(input);
  return cells[0];
}

/// Depth * x^2.
double sumOfSquares(double x) {
  double sum = 0;
  switch (kind) {
  case Direct:
    return direct(x, Depth);
  case Mutual:
    return even(x, Depth);
  case Indirect:
    return indirect(x, Depth);
  case Throwing:
    try {
      return throwing(0, x, Depth);
    } catch (double thrown) {
      return thrown;
    }
  case Marked:
    for (int pass = 0; pass < 4; ++pass) {
      ebb_checkpoint_binomial(2);
      sum += direct(x, Depth) / 4;
    }
    return sum;
  case Parallel:
#pragma omp parallel for reduction(+ : sum)
    for (int part = 0; part < 3; ++part)
      sum += direct(x, Depth) / 3;
    return sum;
  case Endless:
    return direct(x, -1);
  case WithBuffer:
    return withBuffer(x, Depth);
  }
  return 0;
}

void *checkEveryMode(void *) {
  for (int mode = 0; mode < MODES; ++mode)
    expect_derivative(mode, 1.5, 3.0 * Depth, 2.0 * Depth);
  return nullptr;
}

void *checkWithPlainCall(void *) {
  expect(near(sumOfSquares(1.5), 2.25 * Depth), "a plain call");
  return checkEveryMode(nullptr);
}

/// An exception leaves all the further stacks, and later requests use them again.
void *throwToCaller(void *) {
  double x = 1.5, dx = 0;
  ebb_var input = ebb_wrt(&x, &dx, 1);
  try {
    ebb_gradient([](void *at) { return throwing(0, *static_cast<double *>(at), Depth); }, &x,
                 &input, 1);
    expect(false, "no exception");
  } catch (double thrown) {
    expect(thrown == 2.25 * Depth, "the exception");
  }
  return checkEveryMode(nullptr);
}

/// After enough small requests, a thread keeps its planes and has no handler of faults in place.
template <double (*Objective)(void *), int SmallRequests> void *overflowAfter(void *) {
  double x = 1, dx = 0;
  ebb_var input = ebb_wrt(&x, &dx, 1);
  for (int i = 0; i < SmallRequests; ++i)
    ebb_gradient([](void *at) { return square(static_cast<double *>(at)); }, &x, &input, 1);
  ebb_gradient(Objective, &x, &input, 1);
  return nullptr;
}

void runOnThread(void *(*work)(void *)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, StackBytes);
  pthread_t thread;
  expect(pthread_create(&thread, &attributes, work, nullptr) == 0, "a thread");
  pthread_join(thread, nullptr);
}

/// A host's coroutine has a stack that the thread does not know of.
void runOnCoroutine() {
  std::vector<char> stack(StackBytes);
  ucontext_t host, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {stack.data(), 0, stack.size()};
  coroutine.uc_link = &host;
  makecontext(&coroutine, [] { checkWithPlainCall(nullptr); }, 0);
  swapcontext(&host, &coroutine);
}

} // namespace

static double objective(void *input) { return sumOfSquares(*static_cast<double *>(input)); }

int main(int argc, char **argv) {
  std::string_view name = argc > 1 ? argv[1] : "";
  if (!name.empty()) {
    kind = Endless;
    runOnThread(name == "endless"       ? checkEveryMode
                : name == "large-frame" ? overflowAfter<largeFrame, 0>
                : name == "late-array"  ? overflowAfter<largeFrame, 20>
                                        : overflowAfter<fixedFrame, 20>);
    return 0;
  }
  for (Kind each : {Direct, Mutual, Indirect, Throwing, Marked, Parallel, WithBuffer}) {
    kind = each;
    runOnThread(checkWithPlainCall);
  }
  kind = Direct;
  runOnThread(throwToCaller);
  runOnCoroutine();
}
