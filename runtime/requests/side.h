// The numbers of all variables of one role, as one vector: a Jacobian's rows, or its columns.
#ifndef EBB_RUNTIME_REQUESTS_SIDE_H
#define EBB_RUNTIME_REQUESTS_SIDE_H

#include "runtime/requests/variables.h"

namespace ebb::runtime {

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

  /// Calls visit(values, first) for each variable, with a span of its floats or doubles, and the
  /// index of the first of them.
  template <class Visit> void forParts(Visit visit) const {
    size_t first = 0;
    for (const ebb_var &var : parts) {
      if (var.element_size == sizeof(double))
        visit(std::span(static_cast<const double *>(var.values), var.count), first);
      else
        visit(std::span(static_cast<const float *>(var.values), var.count), first);
      first += var.count;
    }
  }

private:
  std::vector<ebb_var> parts;
  size_t length = 0;
};

template <class Real> Real *derivativesOf(std::span<const Real> values, const Lane &lane) {
  return lane.plane(sizeof(Real)).of(values.data(), values.size_bytes());
}

/// The same for each of some lanes.
template <class Real>
std::array<Real *, abi::MostLanes> derivativesOf(std::span<const Real> values,
                                                 std::span<const Lane> lanes) {
  std::array<Real *, abi::MostLanes> all{};
  for (size_t i = 0; i < lanes.size(); ++i)
    all[i] = derivativesOf(values, lanes[i]);
  return all;
}

} // namespace ebb::runtime

#endif
