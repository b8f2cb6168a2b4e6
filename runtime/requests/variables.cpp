#include "runtime/requests/variables.h"

#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

#include <cstring>

namespace ebb::runtime {
namespace {

char *derivativesOf(const ebb_var &var, size_t index) {
  return static_cast<char *>(var.derivatives) + index * bytesOf(var);
}

} // namespace

void seed(Variables vars, ebb_role role, size_t index, const Lane &lane) {
  for (const ebb_var &var : vars)
    if (var.role == role && var.count)
      std::memcpy(mirrorOf(var, lane), derivativesOf(var, index), bytesOf(var));
}

void copyOutputs(Variables vars, size_t index, const Lane &lane) {
  for (const ebb_var &var : vars)
    if (var.role == EBB_OUTPUT && var.count)
      std::memcpy(derivativesOf(var, index), mirrorOf(var, lane), bytesOf(var));
}

void addToInputs(Variables vars, size_t index, const Lane &lane) {
  for (const ebb_var &var : vars)
    if (var.role == EBB_INPUT)
      addReals(var.element_size, derivativesOf(var, index), mirrorOf(var, lane), bytesOf(var));
}

} // namespace ebb::runtime

void ebb_require_same_size(size_t values, size_t derivatives) {
  if (values != derivatives)
    ebb::runtime::fail(
        "a variable has %zu values but room for %zu derivatives. Resize the derivatives to match.",
        values, derivatives);
}

void ebb_require_view(const void *data, const void *dataOfCopy) {
  if (data != dataOfCopy)
    ebb::runtime::fail("a variable is a temporary copy, which the objective cannot reach. Give the "
                       "container that the objective itself uses, or a view of it.");
}
