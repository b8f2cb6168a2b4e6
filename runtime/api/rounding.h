// The bound on a result's rounding error. An operation that rounds its value z is off by at most
// u |z|, with u the unit roundoff, and the result feels that times the adjoint of z. Generated code
// sums these for its own operations. A runtime call that rounds adds its share in the reverse
// sweep.
#ifndef EBB_RUNTIME_API_ROUNDING_H
#define EBB_RUNTIME_API_ROUNDING_H

#include "runtime/requests/callback.h"

#include <limits>

namespace ebb::runtime {

inline bool boundsRounding() {
  return request().code && request().code->shape.purpose == abi::Purpose::Rounding;
}

template <class Real>
inline constexpr double UnitRoundoff = std::numeric_limits<Real>::epsilon() / 2;

/// Blames the runtime call that this thread is reversing.
void addRounding(double bound);

} // namespace ebb::runtime

#endif
