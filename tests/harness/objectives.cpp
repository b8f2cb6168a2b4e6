// The main() of a program of objectives.
//
// At each of two points, an objective is evaluated plainly, in reverse mode, in forward mode and by
// differences, and then in the further modes that its program asks for. The second point shows what
// the first requests left behind. Every comparison is of sums over all ranks, so all ranks reach
// the same verdict.
#include "objectives.h"
#include "world.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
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

/// What one evaluation returns and leaves behind. dx and more have room for all lanes.
struct Outcome {
  Vector x;
  std::array<Vector, std::max<int>(REVERSE_LANES, FORWARD_LANES)> dx;
  Vector more{};
  double value = 0;
};

Outcome evaluate(const objective &f, objective_mode mode, Outcome start) {
  if (f.setup)
    f.setup();
  start.value = world::sum(f.evaluate(mode, start.x.data(), start.dx[0].data(), start.more.data()));
  return start;
}

/// The central difference of fourth order.
template <class Function>
double difference(Function f, const Vector &x, const Vector &direction, double step) {
  double sum = 0;
  for (auto [multiple, weight] : {std::pair{-2, 1}, {-1, -8}, {1, 8}, {2, -1}}) {
    Vector moved;
    for (int i = 0; i < INPUTS; ++i)
      moved[i] = x[i] + multiple * step * direction[i];
    sum += weight * f(moved);
  }
  return sum / (12 * step);
}

/// A slope is a sum whose terms may cancel, so its error is relative to their sizes.
double sizeOfTerms(Vector a, const Vector &b) {
  for (int i = 0; i < INPUTS; ++i)
    a[i] = std::copysign(a[i], b[i]);
  return dot(a, b);
}

/// The checks of one objective at one random point.
class Trial {
public:
  Trial(const objective &f, std::mt19937_64 &generator)
      : f(f), generator(generator), x(randomVector(generator, 0.5, 1.5)),
        direction(randomVector(generator, -0.25, 1)), plain(evaluate(f, OBJECTIVE_PLAIN, {x, {}})) {
  }

  bool run() {
    checkBothModes();
    if (f.more_modes & OBJECTIVE_RECORD)
      expectSlope("the recording's slope",
                  dot(request("a recording", OBJECTIVE_RECORD, {x, {}}).dx[0], direction));
    if (f.more_modes & OBJECTIVE_PUSH_FORWARD)
      expectSlope(
          "the replay's slope",
          world::sum(request("a replay", OBJECTIVE_PUSH_FORWARD, {x, {direction}}).more[0]));
    if (f.more_modes & OBJECTIVE_REVERSE_LANES)
      checkReverseLanes();
    if (f.more_modes & OBJECTIVE_FORWARD_LANES)
      checkForwardLanes();
    if (f.more_modes & OBJECTIVE_HESSIAN)
      checkHessian();
    return passed;
  }

private:
  void expect(const std::string &what, double got, double wanted, double allowed) {
    if (std::abs(got - wanted) <= allowed && std::isfinite(allowed))
      return;
    passed = false;
    if (world::rank() == 0)
      std::printf("%s: %s is %.16g, not %.16g\n", f.name, what.c_str(), got, wanted);
  }

  void expectSlope(const std::string &what, double got) {
    expect(what + ", against the forward one,", got, slope, tolerance.modes * scale);
  }

  Outcome request(const std::string &name, objective_mode mode, const Outcome &start) {
    const Outcome out = evaluate(f, mode, start);
    const double left = dot(plain.x, x);
    expect("the value in " + name, out.value, plain.value, tolerance.value * std::abs(plain.value));
    expect("what " + name + " leaves in x", dot(out.x, x), left, tolerance.value * std::abs(left));
    return out;
  }

  void checkBothModes() {
    slope = world::sum(request("forward mode", OBJECTIVE_FORWARD, {x, {direction}}).more[0]);
    // The gradient is added to numbers of about its own size, which do not round it away.
    const double size = std::abs(slope) / INPUTS;
    const Vector start = randomVector(generator, size / 2, size);
    gradient = request("reverse mode", OBJECTIVE_REVERSE, {x, {start}}).dx[0];
    for (int i = 0; i < INPUTS; ++i)
      gradient[i] -= start[i];
    scale = sizeOfTerms(gradient, direction);
    const double differenced =
        difference([&](const Vector &at) { return evaluate(f, OBJECTIVE_PLAIN, {at, {}}).value; },
                   x, direction, tolerance.step);
    expect("the reverse slope, against differences,", dot(gradient, direction), differenced,
           tolerance.differences * scale);
    expect("the forward slope, against differences,", slope, differenced,
           tolerance.differences * scale);
    expectSlope("the reverse slope", dot(gradient, direction));
    expect("the number of slopes that are zero and so test nothing", differenced == 0, 0, 0);
  }

  void checkReverseLanes() {
    const Vector weights = {2, 0, -1, 0.5, -4};
    const Outcome out = request("reverse lanes", OBJECTIVE_REVERSE_LANES, {x, {}, weights});
    for (int lane = 0; lane < REVERSE_LANES; ++lane)
      expect("the slope of reverse lane " + std::to_string(lane), dot(out.dx[lane], direction),
             weights[lane] * slope, std::abs(weights[lane]) * tolerance.modes * scale);
  }

  void checkForwardLanes() {
    Outcome start = {x, {}};
    for (Vector &lane : start.dx)
      lane = randomVector(generator, -0.25, 1);
    const Outcome out = request("forward lanes", OBJECTIVE_FORWARD_LANES, start);
    for (int lane = 0; lane < FORWARD_LANES; ++lane)
      expect("the slope of forward lane " + std::to_string(lane), world::sum(out.more[lane]),
             dot(gradient, start.dx[lane]),
             tolerance.modes * sizeOfTerms(gradient, start.dx[lane]));
  }

  void checkHessian() {
    const Vector other = randomVector(generator, -0.25, 1);
    const Vector product = request("second order", OBJECTIVE_HESSIAN, {x, {direction}}).more;
    const double size = sizeOfTerms(product, other) + scale;
    auto slopeAt = [&](const Vector &at) {
      return dot(evaluate(f, OBJECTIVE_REVERSE, {at, {}}).dx[0], other);
    };
    expect("the second derivative, against differences of gradients,", dot(product, other),
           difference(slopeAt, x, direction, tolerance.step), tolerance.differences * size);
    expect("the second derivative, against its transpose,", dot(product, other),
           dot(request("second order", OBJECTIVE_HESSIAN, {x, {other}}).more, direction),
           tolerance.modes * size);
  }

  const objective &f;
  std::mt19937_64 &generator;
  const Tolerances tolerance = tolerancesFor(f);
  const Vector x, direction;
  const Outcome plain;
  Vector gradient{};
  double slope = 0, scale = 0;
  bool passed = true;
};

bool check(const objective &f) {
  std::mt19937_64 generator(1 + world::rank());
  bool passed = true;
  for (int point = 0; point < 2 && passed; ++point)
    passed = Trial(f, generator).run();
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
    if (names.empty() ? f->by_name : std::count(names.begin(), names.end(), f->name) == 0)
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
