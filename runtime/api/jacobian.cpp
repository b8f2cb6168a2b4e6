// A dense Jacobian, as one lane for each column or for each row.
#include "runtime/api/arguments.h"
#include "runtime/api/errors.h"
#include "runtime/requests/evaluation.h"
#include "runtime/requests/side.h"
#include "runtime/support/error.h"

namespace ebb::runtime {
namespace {

void seedUnit(const Side &side, size_t index, const Lane &lane) {
  side.forParts([&](auto values, size_t first) {
    if (index - first < values.size())
      derivativesOf(values, lane)[index - first] = 1;
  });
}

void read(const Side &side, const Lane &lane, double *to, size_t stride) {
  side.forParts([&](auto values, size_t first) {
    const auto *derivatives = derivativesOf(values, lane);
    for (size_t i = 0; i < values.size(); ++i)
      to[(first + i) * stride] = derivatives[i];
  });
}

double fillJacobian(const Arguments &given, double *matrix) {
  Side inputs(given.vars, EBB_INPUT), outputs(given.vars, EBB_OUTPUT);
  if (!inputs.size() || !outputs.size())
    fail("%s: the list has no %s. Name the rows with ebb_output and the columns with ebb_wrt.",
         given.name, inputs.size() ? "output" : "input");
  checkPointer(given.name, matrix, "the matrix", "room for outputs times inputs numbers");

  // A forward lane costs about as much as a reverse one, and needs no tape.
  bool forward = inputs.size() <= outputs.size();
  Evaluation evaluation(given, forward ? abi::Purpose::Directionals : abi::Purpose::Gradients,
                        std::min(inputs.size(), outputs.size()));
  evaluation.request().solitary = true;
  if (forward)
    return evaluation.runForward(
        [&](size_t column, const Lane &lane) { seedUnit(inputs, column, lane); },
        [&](size_t column, const Lane &lane) {
          read(outputs, lane, matrix + column, inputs.size());
        });
  double value = evaluation.runForward();
  evaluation.runReverse(
      [&](size_t row, const Lane &lane) { seedUnit(outputs, row, lane); },
      [&](size_t row, const Lane &lane) { read(inputs, lane, matrix + row * inputs.size(), 1); });
  return value;
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

double ebb_jacobian(Objective f, void *context, const ebb_var *vars, size_t count, double *matrix) {
  return attempt([&] {
    return fillJacobian(checkArguments("ebb_jacobian", f, context, vars, count, /*lanes=*/0),
                        matrix);
  });
}
