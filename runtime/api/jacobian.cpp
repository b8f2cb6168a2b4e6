// A dense Jacobian, as one lane for each column or for each row.
#include "runtime/api/arguments.h"
#include "runtime/requests/evaluation.h"
#include "runtime/support/error.h"

namespace ebb::runtime {
namespace {

/// The numbers of all variables of one role, as one vector.
class Side {
public:
  Side(Variables vars, ebb_role role) {
    for (const ebb_var &var : vars)
      if (var.role == role) {
        parts.push_back(var);
        length += var.count;
      }
  }

  size_t size() const { return length; }

  void seedUnit(size_t index, const Lane &lane) const {
    const ebb_var *var = parts.data();
    for (; index >= var->count; ++var)
      index -= var->count;
    if (var->element_size == sizeof(double))
      reinterpret_cast<double *>(mirrorOf(*var, lane))[index] = 1;
    else
      reinterpret_cast<float *>(mirrorOf(*var, lane))[index] = 1;
  }

  void read(const Lane &lane, double *to, size_t stride) const {
    for (const ebb_var &var : parts)
      for (size_t i = 0; i < var.count; ++i, to += stride)
        *to = var.element_size == sizeof(double)
                  ? reinterpret_cast<double *>(mirrorOf(var, lane))[i]
                  : reinterpret_cast<float *>(mirrorOf(var, lane))[i];
  }

private:
  std::vector<ebb_var> parts;
  size_t length = 0;
};

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

double ebb_jacobian(Objective f, void *context, const ebb_var *vars, size_t count, double *matrix) {
  Arguments given = checkArguments(__func__, f, context, vars, count, /*lanes=*/0);
  Side inputs(given.vars, EBB_INPUT), outputs(given.vars, EBB_OUTPUT);
  if (!inputs.size() || !outputs.size())
    fail("%s: the list has no %s. Name the rows with ebb_output and the columns with ebb_wrt.",
         __func__, inputs.size() ? "output" : "input");
  checkPointer(__func__, matrix, "the matrix", "room for outputs times inputs numbers");

  // A forward lane costs about as much as a reverse one, and needs no tape.
  bool forward = inputs.size() <= outputs.size();
  Evaluation evaluation(given,
                        forward ? ebb::abi::Purpose::Directionals : ebb::abi::Purpose::Gradients,
                        std::min(inputs.size(), outputs.size()));
  evaluation.request().solitary = true;
  if (forward)
    return evaluation.runForward(
        [&](size_t column, const Lane &lane) { inputs.seedUnit(column, lane); },
        [&](size_t column, const Lane &lane) {
          outputs.read(lane, matrix + column, inputs.size());
        });
  double value = evaluation.runForward();
  evaluation.runReverse(
      [&](size_t row, const Lane &lane) { outputs.seedUnit(row, lane); },
      [&](size_t row, const Lane &lane) { inputs.read(lane, matrix + row * inputs.size(), 1); });
  return value;
}
