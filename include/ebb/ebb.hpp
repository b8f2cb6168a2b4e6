// ebb for C++: requests on lambdas, with containers and single numbers as variables.
//
//   double cost = ebb::gradient([&] { return simulate(domain); }, ebb::wrt(domain.energy, slopes));
#include "ebb.h" // which includes this file in turn

#ifndef EBB_EBB_HPP
#define EBB_EBB_HPP

#if __cplusplus >= 201103L
// Solvers that began in C often have such macros, which break the standard headers.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>
#pragma pop_macro("min")
#pragma pop_macro("max")

extern "C" int ebb_require_same_size(size_t values, size_t derivatives);
extern "C" int ebb_require_view(const void *data, const void *data_of_copy);

namespace ebb {

/// What a request throws, once ebb_set_errors has made this thread's errors return.
class Error : public std::runtime_error {
public:
  explicit Error(const char *message) : std::runtime_error(message) {}
};

namespace detail {

inline void throw_if_failed() {
#ifdef __cpp_exceptions
  if (const char *message = ebb_last_error())
    throw Error(message);
#endif
}

template <class Result> Result checked(Result result) {
  throw_if_failed();
  return result;
}

/// No request takes a variable without a role.
inline ebb_var valid_if(bool valid, ebb_var var) {
  if (!valid)
    var.role = 0;
  return var;
}

inline ebb_var as_output(ebb_var var) {
  var.role = var.role ? EBB_OUTPUT : 0;
  return var;
}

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

/// A temporary may be a view of the objective's numbers, whose copies share them, but no owner.
template <class Values> bool require_view(Values &x, std::true_type /*is a temporary*/) {
  typename std::remove_const<Values>::type copy(x);
  return !array(x).size || ebb_require_view(array(x).data, array(copy).data);
}
template <class Values> bool require_view(Values &, std::false_type) { return true; }

template <class Values>
using IsTemporary = std::integral_constant<bool, !std::is_reference<Values>::value &&
                                                     std::is_copy_constructible<Values>::value>;

/// What EBB_UNLESS_KNOWN tests. Only single numbers are put in place by the front end.
constexpr double number(const double &x) { return x; }
constexpr float number(const float &x) { return x; }
template <class Values> constexpr double number(const Values &) { return __builtin_inf(); }

template <class Function> double call(void *function) {
  return (*static_cast<Function *>(function))();
}

template <class Function> double run(void *function) {
  (*static_cast<Function *>(function))();
  return 0;
}

} // namespace detail

/// An input: a number, a built-in array or a contiguous container, with its derivatives in another.
template <class Values, class Derivatives>
ebb_var wrt(Values &&x, Derivatives &&dx) EBB_UNLESS_KNOWN(detail::number(x)) {
  static_assert(std::is_lvalue_reference<Values>::value || !std::is_arithmetic<Values>::value,
                "ebb: variables are bound by address, so a temporary cannot be one");
  const bool valid = detail::require_view(x, detail::IsTemporary<Values>()) &&
                     ebb_require_same_size(detail::array(x).size, detail::array(dx).size);
  return detail::valid_if(
      valid, ebb_wrt(detail::array(x).data, detail::array(dx).data, detail::array(x).size));
}

template <class Real> ebb_var wrt(const Real *x, Real *dx, size_t count) EBB_UNLESS_KNOWN(*x) {
  return ebb_wrt(x, dx, count);
}

/// A result left in memory.
template <class Values, class Derivatives> ebb_var output(Values &&y, Derivatives &&dy) {
  return detail::as_output(wrt(static_cast<Values &&>(y), dy));
}

/// Variables of a Jacobian, which need no derivatives of their own.
template <class Values> ebb_var wrt(Values &x) EBB_UNLESS_KNOWN(detail::number(x)) {
  return ebb_wrt(detail::array(x).data, nullptr, detail::array(x).size);
}

template <class Values> ebb_var output(Values &y) {
  return ebb_output(detail::array(y).data, nullptr, detail::array(y).size);
}

/// Data that never depends on an input.
template <class Values> ebb_var constant(Values &&values) {
  return ebb_const(detail::array(values).data, detail::array(values).size);
}

/// Returns f(), and adds its gradient to the derivatives of the inputs.
template <class Function, class... Vars> double gradient(Function f, ebb_var first, Vars... rest) {
  const ebb_var vars[] = {first, rest...};
  return detail::checked(ebb_gradient(detail::call<Function>, &f, vars, 1 + sizeof...(rest)));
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
  return detail::checked(result);
}

/// Several derivatives from one run. Each dx and dy holds one array for each lane.
///
///   ebb::Lanes three(3);
///   three.directionals(f, slopes, three.wrt(x, directions));
class Lanes {
public:
  /// A variable whose size has been checked against the number of lanes.
  struct Variable {
    ebb_var var;
  };

  explicit Lanes(int count) : count(count) {}

  template <class Values, class Derivatives>
  Variable wrt(Values &x, Derivatives &&dx) const EBB_UNLESS_KNOWN(detail::number(x)) {
    const size_t size = detail::array(x).size;
    const bool valid = count <= 0 || ebb_require_same_size(count * size, detail::array(dx).size);
    return {detail::valid_if(valid, ebb_wrt(detail::array(x).data, detail::array(dx).data, size))};
  }

  template <class Values, class Derivatives> Variable output(Values &y, Derivatives &&dy) const {
    return {detail::as_output(wrt(y, dy).var)};
  }

  template <class Values> Variable constant(Values &values) const {
    return {ebb::constant(values)};
  }

  /// Returns f(). `weights` holds the weight of that value in each lane.
  template <class Function, class Weights, class... Vars>
  double gradients(Function f, Weights &&weights, Variable first, Vars... rest) const {
    const ebb_var vars[] = {first.var, rest.var...};
    return detail::checked(ebb_gradients(count, detail::call<Function>, &f, vars,
                                         1 + sizeof...(rest), perLane(weights)));
  }

  /// Returns f(). `slopes` gets the derivative of that value in each lane.
  template <class Function, class Slopes, class... Vars>
  double directionals(Function f, Slopes &&slopes, Variable first, Vars... rest) const {
    const ebb_var vars[] = {first.var, rest.var...};
    return detail::checked(ebb_directionals(count, detail::call<Function>, &f, vars,
                                            1 + sizeof...(rest), perLane(slopes)));
  }

private:
  template <class Numbers>
  auto perLane(Numbers &numbers) const -> decltype(detail::array(numbers).data) {
    const bool valid = count <= 0 || ebb_require_same_size(count, detail::array(numbers).size);
    return valid ? detail::array(numbers).data : nullptr;
  }

  int count;
};

/// Runs f(), and returns the derivative of each output by each input, row after row.
template <class Function, class... Vars>
std::vector<double> jacobian(Function f, ebb_var first, Vars... rest) {
  const ebb_var vars[] = {first, rest...};
  size_t rows = 0, columns = 0;
  for (const ebb_var &var : vars) {
    rows += var.role == EBB_OUTPUT ? var.count : 0;
    columns += var.role == EBB_INPUT ? var.count : 0;
  }
  std::vector<double> matrix(rows * columns);
  ebb_jacobian(detail::run<Function>, &f, vars, 1 + sizeof...(rest), matrix.data());
  detail::throw_if_failed();
  return matrix;
}

/// Returns f(), and adds the Hessian times the direction in `vars` to `products`.
template <class Function>
double hessian_vector(Function f, std::initializer_list<ebb_var> vars,
                      std::initializer_list<ebb_var> products) {
  // A list that is too short then fails to match.
  std::vector<ebb_var> padded(products);
  padded.resize(vars.size());
  return detail::checked(
      ebb_hessian_vector(detail::call<Function>, &f, vars.begin(), vars.size(), padded.data()));
}

/// One run of f(), for any number of sweeps later. It keeps f, and releases itself.
class Recording {
public:
  template <class Function, class... Vars>
  Recording(Function f, ebb_var first, Vars... rest)
      : function(std::make_shared<Function>(std::move(f))), recording(nullptr, ebb_release) {
    const ebb_var vars[] = {first, rest...};
    recording.reset(
        ebb_record(detail::call<Function>, function.get(), vars, 1 + sizeof...(rest), &result));
    detail::throw_if_failed();
  }

  double value() const { return result; }
  /// Weights the value, reads each dy and adds to each dx.
  void pull_back(double weight = 1) const {
    ebb_pull_back(recording.get(), weight);
    detail::throw_if_failed();
  }
  /// Returns the value's slope along the dx, and gives each dy its tangent.
  double push_forward() const { return detail::checked(ebb_push_forward(recording.get())); }

private:
  double result = 0;
  std::shared_ptr<void> function;
  std::unique_ptr<ebb_recording, void (*)(ebb_recording *)> recording;
};

struct ValueAndRounding {
  double value;
  ebb_rounding error;
};

/// Returns f() and a bound on its rounding error.
template <class Function, class... Vars> ValueAndRounding rounding_error(Function f, Vars... vars) {
  const std::initializer_list<ebb_var> all = {vars...};
  ValueAndRounding result = {};
  result.value =
      ebb_rounding_error(detail::call<Function>, &f, all.begin(), all.size(), &result.error);
  return detail::checked(result);
}

} // namespace ebb

#endif
#endif
