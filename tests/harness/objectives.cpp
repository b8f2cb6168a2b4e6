// The main() of a program of objectives.
//
// At each of two points, an objective is evaluated plainly, in reverse mode, in forward mode and by
// differences. The second point shows what the first requests left behind. Every comparison is of
// sums over all ranks, so all ranks reach the same verdict.
#include "objectives.h"
#include "world.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <string_view>
#include <vector>

namespace {

using Vector = std::array<double, INPUTS>;

struct Tolerances {
  double step;        // of the differences
  double value;       // between a request's value and a plain call's
  double modes;       // between reverse and forward mode
  double differences; // between either mode and differences
};

Tolerances tolerancesFor(const objective &f) {
  if (f.single)
    return {1e-2, 1e-5, 1e-5, 1e-3};
  return {1e-4, 1e-12, f.iterative ? 1e-8 : 1e-12, 1e-7};
}

std::vector<const objective *> &registry() {
  static std::vector<const objective *> objectives;
  return objectives;
}

Vector randomVector(std::mt19937_64 &generator, double low, double high) {
  Vector v;
  for (double &entry : v)
    entry = low + (high - low) * std::ldexp(static_cast<double>(generator() >> 11), -53);
  return v;
}

double dot(const Vector &a, const Vector &b) {
  double sum = 0;
  for (int i = 0; i < INPUTS; ++i)
    sum += a[i] * b[i];
  return world::sum(sum);
}

/// What one evaluation returns and leaves behind.
struct Outcome {
  Vector x, dx;
  double value = 0, slope = 0;
};

Outcome evaluate(const objective &f, objective_mode mode, const Vector &x, const Vector &dx) {
  Outcome out{x, dx};
  if (f.setup)
    f.setup();
  out.value = world::sum(f.evaluate(mode, out.x.data(), out.dx.data(), &out.slope));
  out.slope = world::sum(out.slope);
  return out;
}

/// The central difference of fourth order.
double difference(const objective &f, const Vector &x, const Vector &direction, double step) {
  auto at = [&](double distance) {
    Vector moved;
    for (int i = 0; i < INPUTS; ++i)
      moved[i] = x[i] + distance * direction[i];
    return evaluate(f, OBJECTIVE_PLAIN, moved, {}).value;
  };
  double sum = 0;
  for (auto [multiple, weight] : {std::pair{-2, 1}, {-1, -8}, {1, 8}, {2, -1}})
    sum += weight * at(multiple * step);
  return sum / (12 * step);
}

bool checkAtRandomPoint(const objective &f, std::mt19937_64 &generator) {
  const Tolerances tolerance = tolerancesFor(f);
  const Vector x = randomVector(generator, 0.5, 1.5);
  const Vector direction = randomVector(generator, -0.25, 1);
  bool passed = true;
  auto expect = [&](const char *what, double got, double wanted, double allowed) {
    if (std::abs(got - wanted) <= allowed && std::isfinite(allowed))
      return;
    passed = false;
    if (world::rank() == 0)
      std::printf("%s: %s is %.16g, not %.16g\n", f.name, what, got, wanted);
  };

  const Outcome plain = evaluate(f, OBJECTIVE_PLAIN, x, {});
  const Outcome forward = evaluate(f, OBJECTIVE_FORWARD, x, direction);
  // The gradient is added to numbers of about its own size, which do not round it away.
  const double size = std::abs(forward.slope) / INPUTS;
  const Vector start = randomVector(generator, size / 2, size);
  const Outcome reverse = evaluate(f, OBJECTIVE_REVERSE, x, start);
  const double differenced = difference(f, x, direction, tolerance.step);

  // A slope is a sum whose terms may cancel, so its error is relative to their sizes.
  double slope = 0, scale = 0;
  for (int i = 0; i < INPUTS; ++i) {
    double term = (reverse.dx[i] - start[i]) * direction[i];
    slope += term;
    scale += std::abs(term);
  }
  slope = world::sum(slope);
  scale = world::sum(scale);

  const double left = dot(plain.x, x);
  for (const Outcome *request : {&forward, &reverse}) {
    bool isForward = request == &forward;
    expect(isForward ? "the value in forward mode" : "the value in reverse mode", request->value,
           plain.value, tolerance.value * std::abs(plain.value));
    expect(isForward ? "what forward mode leaves in x" : "what reverse mode leaves in x",
           dot(request->x, x), left, tolerance.value * std::abs(left));
  }
  expect("the reverse slope, against differences,", slope, differenced,
         tolerance.differences * scale);
  expect("the forward slope, against differences,", forward.slope, differenced,
         tolerance.differences * scale);
  expect("the reverse slope, against the forward one,", slope, forward.slope,
         tolerance.modes * scale);
  expect("the number of slopes that are zero and so test nothing", differenced == 0, 0, 0);
  return passed;
}

bool check(const objective &f) {
  std::mt19937_64 generator(1 + world::rank());
  bool passed = true;
  for (int point = 0; point < 2 && passed; ++point)
    passed = checkAtRandomPoint(f, generator);
  if (world::rank() == 0)
    std::printf("%-6s %s\n", passed ? "ok" : "WRONG", f.name);
  std::fflush(stdout);
  return passed;
}

} // namespace

void register_objective(const objective *f) { registry().push_back(f); }

int main(int argc, char **argv) {
  world::start(argc, argv);
  const std::vector<std::string_view> names(argv + 1, argv + argc);
  size_t checked = 0, wrong = 0;
  for (const objective *f : registry()) {
    if (names.empty() ? f->by_name : std::ranges::count(names, f->name) == 0)
      continue;
    ++checked;
    wrong += !check(*f);
  }
  bool foundAll = checked >= std::max<size_t>(names.size(), 1);
  if (!foundAll)
    std::puts("no such objective");
  world::stop();
  return wrong == 0 && foundAll ? 0 : 1;
}
