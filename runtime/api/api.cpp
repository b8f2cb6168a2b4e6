// The requests of ebb.h that give derivatives at once: check the arguments, and run the
// sweeps.
#include "runtime/api/arguments.h"
#include "runtime/api/errors.h"
#include "runtime/requests/evaluation.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace ebb::runtime {
namespace {

size_t checkLanes(const char *name, int lanes) {
  if (lanes < 1)
    fail("%s: the number of lanes is %d. Ask for 1 or more.", name, lanes);
  return lanes;
}

/// The list of products may hold the inputs alone, or repeat the other variables too.
std::vector<ebb_var> matchProducts(const Arguments &given, const ebb_var *products) {
  std::vector<ebb_var> inputs, matched;
  std::ranges::copy_if(given.vars, std::back_inserter(inputs),
                       [](const ebb_var &var) { return var.role == EBB_INPUT; });
  if (!inputs.empty())
    checkPointer(given.name, products, "the list of products", "one ebb_wrt for each input");
  for (size_t i = 0; !inputs.empty(); ++i) {
    if (i == given.vars.size())
      fail("%s: the list of products lacks an input. Give one ebb_wrt for each.", given.name);
    const ebb_var &product = products[i];
    if (product.role == EBB_CONSTANT || product.role == EBB_OUTPUT)
      continue;
    auto input = std::ranges::find_if(inputs, [&](const ebb_var &var) {
      return product.role == EBB_INPUT && var.values == product.values &&
             var.count == product.count && var.element_size == product.element_size;
    });
    if (input == inputs.end())
      fail("%s: product %zu does not match any input. Give one ebb_wrt for each input, with the "
           "same values and length.",
           given.name, i);
    inputs.erase(input);
    matched.push_back(product);
  }
  checkArguments("ebb_hessian_vector's products", given.f, nullptr, matched.data(), matched.size());
  return matched;
}

double multiplyByHessian(const Arguments &given, const ebb_var *products) {
  std::vector<ebb_var> results = matchProducts(given, products);
  Evaluation evaluation(given, abi::Purpose::Hessian);
  double value = evaluation.runForward(
      [&](size_t, const Lane &lane) { seed(given.vars, EBB_INPUT, 0, lane); });
  evaluation.runReverse(
      [&](size_t index, const Lane &lane) {
        if (index == 0) {
          seed(given.vars, EBB_OUTPUT, 0, lane);
          evaluation.derivativeOfValue(lane) = 1;
        }
      },
      [&](size_t index, const Lane &lane) {
        if (index == 1)
          addToInputs(results, 0, lane);
      });
  return value;
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;
using ebb::abi::Purpose;

double ebb_gradient(Objective f, void *context, const ebb_var *vars, size_t count) {
  return attempt([&] {
    Evaluation evaluation(checkArguments("ebb_gradient", f, context, vars, count),
                          Purpose::Gradient);
    const double value = evaluation.runForward(), weight = 1;
    evaluation.pullBack(&weight);
    return value;
  });
}

double ebb_gradients(int lanes, Objective f, void *context, const ebb_var *vars, size_t count,
                     const double *weights) {
  return attempt([&, name = __func__] {
    Arguments given = checkArguments(name, f, context, vars, count, checkLanes(name, lanes));
    checkPointer(name, weights, "weights", "one number for each lane");
    Evaluation evaluation(given, Purpose::Gradients, lanes);
    double value = evaluation.runForward();
    evaluation.pullBack(weights);
    return value;
  });
}

double ebb_directional(Objective f, void *context, const ebb_var *vars, size_t count,
                       double *slope) {
  double value = attempt([&, name = __func__] {
    Arguments given = checkArguments(name, f, context, vars, count);
    checkPointer(name, slope, "slope", "the address of a double");
    return Evaluation(given, Purpose::Directional).pushForward(slope);
  });
  if (lastRequestFailed && slope)
    *slope = NAN;
  return value;
}

double ebb_directionals(int lanes, Objective f, void *context, const ebb_var *vars, size_t count,
                        double *slopes) {
  double value = attempt([&, name = __func__] {
    Arguments given = checkArguments(name, f, context, vars, count, checkLanes(name, lanes));
    checkPointer(name, slopes, "slopes", "room for one number for each lane");
    return Evaluation(given, Purpose::Directionals, lanes).pushForward(slopes);
  });
  if (lastRequestFailed && slopes)
    std::fill_n(slopes, lanes, NAN);
  return value;
}

double ebb_hessian_vector(Objective f, void *context, const ebb_var *vars, size_t count,
                          const ebb_var *products) {
  return attempt([&, name = __func__] {
    return multiplyByHessian(checkArguments(name, f, context, vars, count), products);
  });
}

size_t ebb_bytes_taped() { return lastTapeSize; }
