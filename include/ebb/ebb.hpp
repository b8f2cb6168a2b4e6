// ebb for C++: requests on lambdas, with containers and single numbers as variables.
//
//   double cost = ebb::gradient([&] { return simulate(domain); }, ebb::wrt(domain.energy, slopes));
#ifndef EBB_EBB_HPP
#define EBB_EBB_HPP

#include "ebb.h"

#if __cplusplus >= 201103L
#include <type_traits>

extern "C" void ebb_require_same_size(size_t values, size_t derivatives);

namespace ebb {
namespace detail {

template <class Real> struct Array {
  Real *data;
  size_t size;
};

template <class Real>
using IfReal = typename std::enable_if<std::is_floating_point<Real>::value, Array<Real>>::type;

template <class Real> IfReal<Real> array(Real &number) { return {&number, 1}; }

template <class Real, size_t Size> IfReal<Real> array(Real (&numbers)[Size]) {
  return {numbers, Size};
}

template <class Container>
auto array(Container &c) -> IfReal<typename std::remove_pointer<decltype(c.data())>::type> {
  return {c.data(), static_cast<size_t>(c.size())};
}

template <class Function> double call(void *function) {
  return (*static_cast<Function *>(function))();
}

} // namespace detail

/// An input: a number, a built-in array or a contiguous container, with its derivatives in another.
template <class Values, class Derivatives> ebb_var wrt(Values &&x, Derivatives &&dx) {
  static_assert(std::is_lvalue_reference<Values>::value || !std::is_arithmetic<Values>::value,
                "ebb: variables are bound by address, so a temporary cannot be one");
  ebb_require_same_size(detail::array(x).size, detail::array(dx).size);
  return ebb_wrt(detail::array(x).data, detail::array(dx).data, detail::array(x).size);
}

template <class Real> ebb_var wrt(const Real *x, Real *dx, size_t count) {
  return ebb_wrt(x, dx, count);
}

/// A result left in memory.
template <class Values, class Derivatives> ebb_var output(Values &&y, Derivatives &&dy) {
  ebb_var var = wrt(static_cast<Values &&>(y), dy);
  var.role = EBB_OUTPUT;
  return var;
}

/// Data that never depends on an input.
template <class Values> ebb_var constant(Values &&values) {
  return ebb_const(detail::array(values).data, detail::array(values).size);
}

/// Returns f(), and adds its gradient to the derivatives of the inputs.
template <class Function, class... Vars> double gradient(Function f, ebb_var first, Vars... rest) {
  const ebb_var vars[] = {first, rest...};
  return ebb_gradient(detail::call<Function>, &f, vars, 1 + sizeof...(rest));
}

struct ValueAndSlope {
  double value, slope;
};

/// Returns f() and its derivative in the direction given by the derivatives of the inputs.
template <class Function, class... Vars>
ValueAndSlope directional(Function f, ebb_var first, Vars... rest) {
  const ebb_var vars[] = {first, rest...};
  ValueAndSlope result = {0, 0};
  result.value =
      ebb_directional(detail::call<Function>, &f, vars, 1 + sizeof...(rest), &result.slope);
  return result;
}

} // namespace ebb

#endif
#endif
