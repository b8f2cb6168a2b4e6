// Where a derivative cannot be followed, the reverse sweep need only stop if an input depends on
// it. So it *poisons* the adjoint with a NaN and goes on. A constant takes the poison nowhere.
// Forward mode does the same with a tangent that has no limit.
#ifndef EBB_RUNTIME_REQUESTS_POISON_H
#define EBB_RUNTIME_REQUESTS_POISON_H

#include "runtime/replay/access_set.h"
#include "runtime/requests/variables.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <bit>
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

/// The tangent of a sum over the iterations of a fixed point. Arithmetic passes on the payload of a
/// NaN, to other ranks too, and conversions keep this part of it.
inline constexpr uint64_t Unsettled = 0x7ffd'ebb0'0000'0000;

/// Ends a sweep of tangents.
inline void stopIfUnsettled(std::span<const Range> results) {
  for (Plane plane : mirror().planes) {
    auto look = [&](const auto *real) {
      if (std::bit_cast<uint64_t>(std::abs(double{*plane.of(real)})) == Unsettled)
        fail("the result depends on a sum over the iterations of ebb_fixed_point, which is no part "
             "of the loop's limit. Compute it from the converged state, or use a checkpoint "
             "marker.");
    };
    plane.realSize == sizeof(float) ? forEach<float>(results, look)
                                    : forEach<double>(results, look);
  }
}

} // namespace ebb::runtime

#endif
