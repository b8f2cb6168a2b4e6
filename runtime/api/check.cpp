// The tests of <ebb/check.h>, on the public requests alone.
//
// What is tested is one number: the sum over the group of f's value and of its outputs, under
// random weights. The inputs move along one random direction. Every decision rests on sums over the
// group, so all of its processes make the same calls.
#include "ebb/check.h"

#include "runtime/api/arguments.h"
#include "runtime/api/detached.h"
#include "runtime/api/errors.h"
#include "runtime/requests/short_cuts.h"
#include "runtime/requests/variables.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace ebb::runtime {
namespace {

/// The steps and the tolerances that suit the least precise variable.
struct Precision {
  double epsilon, firstStep, stepRatio;
  /// The relative difference between two slopes that rounding may explain.
  double tolerance;
};
constexpr Precision Double = {DBL_EPSILON, 0x1p-7, 4, 1e-5},
                    Single = {FLT_EPSILON, 0x1p-4, 2, 1e-3};
constexpr int StepCount = 9;

/// In [-1, -1/2] or [1/2, 1]. It follows from its arguments alone, so the copies of an input that
/// several ranks hold stay equal as they move.
double randomFactor(size_t variable, size_t element, double value) {
  uint64_t bits = std::bit_cast<uint64_t>(value);
  for (uint64_t salt : {uint64_t{variable}, uint64_t{element}, uint64_t{0}}) {
    bits = (bits + salt + 1) * 0x9e3779b97f4a7c15;
    bits ^= bits >> 29;
  }
  return (bits >> 63 ? -1 : 1) * (0.5 + static_cast<double>(bits & 0xffffff) / 0x1p25);
}

/// An input or an output, with its values at the start and with derivatives of its own.
class Variable {
public:
  Variable(ebb_var given, size_t index) : var(given), storage(given.count) {
    var.derivatives = storage.data();
    double mean = 0;
    for (size_t i = 0; i < var.count; ++i)
      mean += std::abs(start.emplace_back(value(i))) / static_cast<double>(var.count);
    // An input moves in proportion to itself, and so keeps its sign. A zero moves upwards.
    for (size_t i = 0; i < var.count; ++i) {
      double factor = randomFactor(index, i, isInput() ? start[i] : 0);
      if (isInput())
        factor = start[i] != 0 ? factor * start[i] : std::abs(factor) * (mean > 0 ? mean : 1);
      seeds.push_back(var.element_size == sizeof(float) ? static_cast<float>(factor) : factor);
    }
  }

  bool isInput() const { return var.role == EBB_INPUT; }
  double value(size_t i) const { return load(var.values, i); }
  double derivative(size_t i) const { return load(var.derivatives, i); }

  void moveBy(double step) const {
    for (size_t i = 0; i < var.count; ++i)
      store(const_cast<void *>(var.values), i, step != 0 ? start[i] + step * seeds[i] : start[i]);
  }

  void seedIf(bool seeded) const {
    for (size_t i = 0; i < var.count; ++i)
      store(var.derivatives, i, seeded ? seeds[i] : 0);
  }

  ebb_var var;
  std::vector<double> start;
  /// An input's direction, or an output's weights.
  std::vector<double> seeds;

private:
  double load(const void *array, size_t i) const {
    return var.element_size == sizeof(float) ? static_cast<const float *>(array)[i]
                                             : static_cast<const double *>(array)[i];
  }

  void store(void *array, size_t i, double number) const {
    if (var.element_size == sizeof(float))
      static_cast<float *>(array)[i] = static_cast<float>(number);
    else
      static_cast<double *>(array)[i] = number;
  }

  std::vector<double> storage;
};

/// A sum, and the sum of its terms' sizes, against which rounding is judged.
struct Sum {
  double total = 0, size = 0;
};

/// The function under test.
class Subject {
public:
  Subject(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
          double (*sum)(double, void *), void *group)
      : f(f), context(context), vars(vars, vars + count), sum(sum), group(group) {
    for (size_t i = 0; i < count; ++i)
      if (vars[i].role != EBB_CONSTANT)
        this->vars[i] = variables.emplace_back(vars[i], i).var;
  }
  Subject(const Subject &) = delete;
  ~Subject() { moveBy(0); }

  Precision precision() const {
    auto isSingle = [](const Variable &v) { return v.var.element_size == sizeof(float); };
    return sum(std::ranges::any_of(variables, isSingle), group) > 0 ? Single : Double;
  }

  void moveBy(double step) const {
    for (const Variable &v : variables)
      v.moveBy(0);
    for (const Variable &v : variables)
      if (v.isInput())
        v.moveBy(step);
  }

  Sum evaluate() const {
    return add(EBB_OUTPUT, detached.call(f, context),
               [](auto &v, size_t i) { return v.seeds[i] * v.value(i); });
  }

  Sum slopeByForwardMode() const {
    prepare(EBB_INPUT);
    double slope = 0;
    ebb_directional(f, context, vars.data(), vars.size(), &slope);
    return add(EBB_OUTPUT, slope, seedTimesDerivative);
  }

  /// Leaves the gradient in the inputs' derivatives.
  Sum slopeByReverseMode() const {
    prepare(EBB_OUTPUT);
    ebb_gradient(f, context, vars.data(), vars.size());
    return add(EBB_INPUT, 0, seedTimesDerivative);
  }

  /// The change that the gradient predicts for the inputs as they stand, rounded as they are.
  Sum predictChange() const {
    return add(EBB_INPUT, 0,
               [](auto &v, size_t i) { return v.derivative(i) * (v.value(i) - v.start[i]); });
  }

private:
  static double seedTimesDerivative(const Variable &v, size_t i) {
    return v.seeds[i] * v.derivative(i);
  }

  void prepare(ebb_role seeded) const {
    moveBy(0);
    for (const Variable &v : variables)
      v.seedIf(v.var.role == seeded);
  }

  template <class Term> Sum add(ebb_role role, double first, Term term) const {
    long double total = first, size = std::abs(first);
    for (const Variable &v : variables)
      for (size_t i = 0; v.var.role == role && i < v.var.count; ++i) {
        total += term(v, i);
        size += std::abs(term(v, i));
      }
    return {sum(static_cast<double>(total), group), sum(static_cast<double>(size), group)};
  }

  double (*f)(void *);
  void *context;
  std::vector<ebb_var> vars;
  double (*sum)(double, void *);
  void *group;
  std::vector<Variable> variables;
  mutable DetachedNumbers detached;
};

struct Step {
  double length, change, remainder;
  /// The power of the length with which the remainder has shrunk since the last step, or NaN if
  /// rounding hides it.
  double order;
};

struct Evidence {
  Precision precision;
  Sum value, forward, reverse;
  /// How far a second call's value lies from the first's, and how much of a change is rounding.
  double drift, noise;
  std::vector<Step> steps;
  /// The places at which this process has lost a slope in a short cut.
  std::vector<std::string> shortCuts;

  double disagreement() const {
    double size = std::max(forward.size, reverse.size);
    return size == 0 ? 0 : std::abs(forward.total - reverse.total) / size;
  }
};

Evidence gatherEvidence(const Subject &subject) {
  Evidence e{};
  e.precision = subject.precision();
  e.value = subject.evaluate();
  e.shortCuts = shortCutsTakenBy([&] { e.forward = subject.slopeByForwardMode(); });
  e.reverse = subject.slopeByReverseMode();
  subject.moveBy(0);
  e.drift = std::abs(subject.evaluate().total - e.value.total);
  e.noise = 4 * (e.drift + e.precision.epsilon * (e.value.size + e.reverse.size));

  double before = NAN;
  for (int i = 0; i < StepCount; ++i) {
    double length = e.precision.firstStep / std::pow(e.precision.stepRatio, i);
    subject.moveBy(length);
    double predicted = subject.predictChange().total;
    double change = subject.evaluate().total - e.value.total, remainder = change - predicted;
    double visible = std::abs(remainder) > e.noise && change != 0 ? remainder : NAN;
    // A remainder that changes its sign has no order either.
    double ratio = before / visible;
    double order = ratio > 0 ? std::log(ratio) / std::log(e.precision.stepRatio) : NAN;
    e.steps.push_back({length, change, remainder, order});
    before = visible;
  }
  return e;
}

struct Verdict {
  bool right;
  const char *text;
};

/// A right gradient leaves a remainder of second order, and a wrong one of first. Two steps in a
/// row must show an order, and the shortest such steps count.
Verdict judgeTaylorTest(const Evidence &e) {
  auto isSecond = [](const Step &s) { return s.order > 1.8; };
  auto isFirst = [](const Step &s) { return std::abs(s.order - 1) < 0.15; };
  for (size_t i = e.steps.size() - 1; i > 0; --i) {
    const Step &step = e.steps[i], &longer = e.steps[i - 1];
    if (isSecond(step) && isSecond(longer))
      return {true, "the derivatives are right. The remainder shrinks with the square of the step, "
                    "and the two modes agree."};
    if (!isFirst(step) || !isFirst(longer))
      continue;
    if (std::abs(step.remainder) < e.precision.tolerance * std::abs(step.change))
      return {true, "the derivatives are nearly exact. What is left of the first order is as small "
                    "as an iteration's tolerance may leave, and the two modes agree."};
    return {false, "the gradient is WRONG, or f has a kink at this point. The remainder shrinks "
                   "only as fast as the step. Look for a rule of your own, an inactive function or "
                   "an ebb_const that hides a dependence, and at any branch that is named below. "
                   "If f communicates, check with ebb_check_ranks."};
  }
  auto isExplained = [&](const Step &s) {
    return std::abs(s.remainder) <= e.noise && std::abs(s.change) > 100 * e.noise;
  };
  if (std::ranges::any_of(e.steps, isExplained))
    return {true, "the derivatives are right. The gradient predicts the change down to rounding, "
                  "and the two modes agree."};
  if (std::ranges::all_of(e.steps, [&](const Step &s) { return std::abs(s.change) <= e.noise; }))
    return {false, "undecided, for f does not change with its inputs. Name the arrays that f "
                   "reads, and not copies of them."};
  return {false, "undecided, for the remainder shows no steady order. f may jump near this point, "
                 "or round heavily. Tighten its tolerances, or try another point."};
}

Verdict judge(const Evidence &e) {
  if (!std::isfinite(e.value.size))
    return {false, "undecided, for the value of f is not finite. Try another point."};
  if (!(e.drift <= std::sqrt(e.precision.epsilon) * e.value.size))
    return {false, "undecided, for two calls of f on the same inputs give different values. Let f "
                   "reset the state that it changes, or name that state with ebb_wrt."};
  if (!std::isfinite(e.forward.size + e.reverse.size))
    return {false, "a derivative is NOT FINITE. f may take a root, a norm or a quotient at zero."};
  // Where the true slope is zero, both modes give rounding errors, which need not agree.
  const double predicted = std::max(e.forward.size, e.reverse.size) * e.steps.front().length;
  if (e.disagreement() > e.precision.tolerance && predicted > e.noise)
    return {false, "a derivative is WRONG, for the two modes disagree. Look for a rule of your own "
                   "whose two directions do not match. If f communicates, check with "
                   "ebb_check_ranks."};
  return judgeTaylorTest(e);
}

void print(const Evidence &e, const Verdict &verdict) {
  std::printf("ebb: Taylor test, at the value %.12g\n%12s %12s %12s %7s\n", e.value.total, "step",
              "change", "remainder", "order");
  for (const Step &s : e.steps) {
    std::printf("%12.2e %12.2e %12.2e", s.length, s.change, s.remainder);
    std::printf(std::isnan(s.order) ? "\n" : " %7.2f\n", s.order);
  }
  std::printf("ebb: dot-product test: forward %.12g, reverse %.12g, relative difference %.1e\n"
              "ebb: verdict: %s\n",
              e.forward.total, e.reverse.total, e.disagreement(), verdict.text);
  std::fflush(stdout);
}

void printShortCuts(const Evidence &e) {
  for (const std::string &place : e.shortCuts)
    std::printf("ebb: note: a branch %s is taken because two numbers are equal at just this point. "
                "If it is a short cut, it loses a slope. Remove it, or try another point.\n",
                place.c_str());
  std::fflush(stdout);
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

int __ebb_check_group(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                      double (*sum)(double, void *), void *group, int prints) {
  return attempt(0, [&] {
    checkArguments("ebb_check", f, context, vars, count, /*lanes=*/0);
    Evidence evidence = gatherEvidence(Subject(f, context, vars, count, sum, group));
    Verdict verdict = judge(evidence);
    if (prints)
      print(evidence, verdict);
    printShortCuts(evidence);
    return verdict.right;
  });
}

int ebb_check(double (*f)(void *), void *context, const ebb_var *vars, size_t count) {
  auto alone = [](double share, void *) { return share; };
  return __ebb_check_group(f, context, vars, count, alone, nullptr, /*prints=*/1);
}
