// Where a derivative cannot be followed, the reverse sweep need only stop if an input depends on
// it. So it *poisons* the adjoint with a NaN and goes on. A constant takes the poison nowhere.
#ifndef EBB_RUNTIME_REQUESTS_POISON_H
#define EBB_RUNTIME_REQUESTS_POISON_H

#include "runtime/requests/variables.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <cmath>

namespace ebb::runtime {

/// The message for the poison of the sweep that has just ended, if there was any. It is set by an
/// Extension's reverseDone.
inline constinit thread_local const char *causeOfPoison = nullptr;

/// Ends a reverse sweep.
inline void stopIfPoisoned(Variables vars) {
  const char *cause = std::exchange(causeOfPoison, nullptr);
  if (!cause)
    return;
  auto holdsNaN = [](const auto *reals, size_t count) {
    return std::any_of(reals, reals + count, [](auto real) { return std::isnan(real); });
  };
  for (const Lane &lane : mirror().lanes)
    for (const ebb_var &var : vars)
      if (var.role == EBB_INPUT &&
          (var.element_size == sizeof(double)
               ? holdsNaN(reinterpret_cast<double *>(mirrorOf(var, lane)), var.count)
               : holdsNaN(reinterpret_cast<float *>(mirrorOf(var, lane)), var.count)))
        fail("%s", cause);
}

} // namespace ebb::runtime

#endif
