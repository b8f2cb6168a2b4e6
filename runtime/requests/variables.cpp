#include "runtime/requests/variables.h"

#include "runtime/shadow/derivatives.h"
#include "runtime/support/mappings.h"

#include <cerrno>
#include <cstring>
#include <exception>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

char *derivativesOf(const ebb_var &var, size_t index) {
  return static_cast<char *>(var.derivatives) + index * bytesOf(var);
}

/// A gradient is often fresh from calloc. To read such a page and then write it takes two faults,
/// and the second interrupts all the program's threads.
void prepareForWriting(Range range) {
  constexpr intptr_t Shortest = 256 << 10;
  if (Range pages = pagesWithin(range, Page); pages.size() >= Shortest) {
    const int error = errno;
    madvise(startOf(pages), pages.size(), MADV_POPULATE_WRITE);
    errno = error;
  }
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
    if (var.role == EBB_INPUT) {
      prepareForWriting(rangeOf(derivativesOf(var, index), bytesOf(var)));
      addReals(var.element_size, derivativesOf(var, index), mirrorOf(var, lane), bytesOf(var));
    }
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
