#include "runtime/requests/variables.h"

#include "runtime/shadow/derivatives.h"

#include <cstring>
#include <exception>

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

KeptDerivatives::KeptDerivatives(Variables vars, ebb_role role, size_t lanes)
    : exceptions(std::uncaught_exceptions()) {
  for (const ebb_var &var : vars)
    if (var.role == role && var.count)
      copies.emplace_back(var.derivatives,
                          std::string(derivativesOf(var, 0), derivativesOf(var, lanes)));
}

KeptDerivatives::~KeptDerivatives() {
  if (std::uncaught_exceptions() > exceptions)
    for (const auto &[derivatives, copy] : copies)
      copy.copy(static_cast<char *>(derivatives), copy.size());
}

} // namespace ebb::runtime
