// C++ as it is written in simulation codes.
#include "objectives.h"

#include <algorithm>
#include <any>
#include <atomic>
#include <bit>
#include <cmath>
#include <complex>
#include <coroutine>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <numeric>
#include <queue>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <typeindex>
#include <vector>

namespace {

template <class T> struct Dual {
  T value, slope;
  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator*(Dual a, Dual b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
};

template <class Derived> struct Equation {
  double root(double u) const {
    for (int step = 0; step < 7; ++step) {
      auto [value, slope] = static_cast<const Derived &>(*this)(Dual<double>{u, 1});
      u -= value / slope;
    }
    return u;
  }
};

struct Cubic : Equation<Cubic> {
  double p, q;
  Dual<double> operator()(Dual<double> u) const {
    return u * (u * u + Dual<double>{p, 0}) + Dual<double>{-q, 0};
  }
};

struct Generator {
  struct promise_type {
    double current;
    Generator get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(double value) { return current = value, std::suspend_always(); }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<promise_type> handle;
  ~Generator() { handle.destroy(); }
  bool advance() { return handle.resume(), !handle.done(); }
};

[[gnu::noinline]] Generator orbit(double u, const double *rates) {
  for (int i = 0; i < 6; ++i)
    co_yield u = rates[i] * std::sin(u);
}

struct Material {
  double modulus, density;
  virtual ~Material() = default;
  virtual double speed(double strain) const { return std::sqrt(modulus * strain / density); }
  double energy(double strain) const { return modulus * strain * strain; }
};

struct Node : std::enable_shared_from_this<Node> {
  std::vector<std::shared_ptr<Node>> inputs;
  virtual ~Node() = default;
  virtual double value() const = 0;
};

struct Leaf final : Node {
  double number = 0;
  double value() const override { return number; }
};

struct Product final : Node {
  double value() const override {
    return std::transform_reduce(inputs.begin(), inputs.end(), 1.0, std::multiplies(),
                                 std::mem_fn(&Node::value));
  }
};

template <class T> struct AlignedAllocator {
  using value_type = T;
  T *allocate(size_t n) {
    return static_cast<T *>(operator new(n * sizeof(T), std::align_val_t(64)));
  }
  void deallocate(T *block, size_t) { operator delete(block, std::align_val_t(64)); }
  bool operator==(const AlignedAllocator &) const = default;
};

} // namespace

OBJECTIVE(own_dual_numbers) { return Cubic{{}, x[0], x[1] * x[2]}.root(1); }

OBJECTIVE(coroutines) {
  Generator first = orbit(x[0], x + 1), second = orbit(x[7], x + 8);
  double sum = 0;
  while (first.advance() && second.advance())
    sum += first.handle.promise().current * second.handle.promise().current;
  return sum;
}

OBJECTIVE(range_pipelines) {
  std::vector<std::pair<int, double>> cells;
  for (int i : std::views::iota(0, 20) | std::views::filter([](int i) { return i % 3; }))
    cells.emplace_back(7 * i % 5, x[i] * x[i + 1]);
  std::ranges::stable_sort(cells, {}, &std::pair<int, double>::first);
  double sum = 0;
  for (double u : cells | std::views::values | std::views::reverse |
                      std::views::transform([&](double u) { return u * x[30]; }) |
                      std::views::take(9))
    sum = 0.8 * sum + u;
  return sum;
}

OBJECTIVE(any_parameters) {
  std::map<std::string, std::any> parameters{
      {"steps", 3}, {"rate", x[0] * x[1]}, {"profile", std::vector(x, x + 4)}};
  auto copy = parameters;
  double u = 1;
  for (int i = 0; i < std::any_cast<int>(copy["steps"]); ++i)
    u += std::any_cast<double>(copy["rate"]) *
         std::any_cast<std::vector<double> &>(copy["profile"])[i] / u;
  try {
    return std::any_cast<float>(copy["rate"]);
  } catch (const std::bad_any_cast &) {
    return u;
  }
}

OBJECTIVE(memory_resources) {
  std::byte buffer[128];
  std::pmr::monotonic_buffer_resource arena(buffer, sizeof buffer);
  std::pmr::vector<double> history(&arena), other(3, x[1]);
  for (int i = 0; i < INPUTS; ++i)
    history.push_back(x[i] * (i ? std::cos(history[i / 2]) : 1));
  return other[2] * std::reduce(history.begin(), history.end());
}

OBJECTIVE(shortest_paths) {
  using Entry = std::pair<double, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
  std::multimap<int, Entry> edges;
  std::set<int> reached;
  for (int i = 0; i < 24; ++i)
    edges.emplace(i % 8,
                  Entry{std::ldexp(1 + 0.01 * x[i], i % 3) + 0.37 * i, (3 * i + 1 + i / 8) % 8});
  double sum = 0;
  for (front.emplace(x[30], 0); !front.empty();) {
    auto [distance, node] = front.top();
    front.pop();
    if (!reached.insert(node).second)
      continue;
    sum += distance * distance;
    for (auto [edge, end] = edges.equal_range(node); edge != end; ++edge)
      front.emplace(distance + edge->second.first, edge->second.second);
  }
  return sum;
}

OBJECTIVE(pointers_to_members) {
  Material material;
  double Material::*fields[] = {&Material::modulus, &Material::density};
  std::vector<double (Material::*)(double) const> laws = {&Material::speed, &Material::energy};
  double sum = 0;
  for (int i = 0; i < 8; ++i) {
    material.*fields[i % 2] = x[i];
    if (i > 0)
      sum += std::bind(laws[i / 2 % 2], std::cref(material), std::placeholders::_1)(x[i + 8]);
  }
  return sum;
}

OBJECTIVE(parsed_formula) {
  const std::map<std::string, std::function<double(double, double)>> operations = {
      {"+", std::plus()},
      {"*", std::multiplies()},
      {"pow", static_cast<double (*)(double, double)>(std::pow)}};
  std::istringstream formula("x0 x11 * 2.5 + x3 pow");
  std::vector<double> stack;
  for (std::string token; std::getline(formula, token, ' ');) {
    if (auto found = operations.find(token); found != operations.end()) {
      stack.end()[-2] = found->second(stack.end()[-2], stack.back());
      stack.pop_back();
    } else {
      stack.push_back(token.starts_with('x') ? x[std::stoi(token.substr(1))] : std::stod(token));
    }
  }
  return stack.back();
}

OBJECTIVE(special_functions) {
  return std::legendre(4, 0.6 * x[0]) + std::sph_bessel(2, 3 * x[1]) * std::expint(x[2]) +
         std::beta(x[3], x[4]) + std::comp_ellint_1(0.6 * x[5]) + std::hermite(3, x[6]) +
         std::hypot(x[7], x[8], 2 + x[9]) * std::lerp(x[10], x[11], 0.3 * x[12]) +
         std::midpoint(x[13], x[14]);
}

OBJECTIVE(monte_carlo) {
  std::mt19937 engine(5);
  std::vector<double> walkers(x, x + 10);
  std::discrete_distribution<> kinds{1, 2, 3};
  for (int sweep = 0; sweep < 3; ++sweep) {
    std::shuffle(walkers.begin(), walkers.end(), engine);
    for (double &u : walkers)
      u += kinds(engine) ? 0.1 * std::lognormal_distribution(0.1 * u, 0.2 * x[11])(engine)
                         : std::weibull_distribution(2 + x[12], 0.2 * u)(engine);
  }
  return std::inner_product(walkers.begin(), walkers.end(), x + 13, 0.0);
}

OBJECTIVE(aligned_fields_and_masks) {
  std::vector<double, AlignedAllocator<double>> field(x, x + 16), sums(16);
  std::vector<bool> solid(16);
  solid[3] = solid[8] = true;
  std::inclusive_scan(field.begin(), field.end(), sums.begin(), std::multiplies());
  std::adjacent_difference(sums.begin(), sums.end(), field.begin());
  std::atomic<double> total = 0;
  for (size_t i = 0; double u : std::span(field).first<12>())
    total.fetch_add(solid[i++] ? std::bit_cast<double>(std::bit_cast<uint64_t>(u) ^ 1ULL << 63)
                               : u * u);
  return total;
}

OBJECTIVE(shared_graph) {
  thread_local std::vector<std::shared_ptr<Node>> nodes;
  nodes.clear();
  std::map<std::type_index, double> sums;
  for (int i = 0; i < 9; ++i) {
    nodes.push_back(i < 3 || i % 2 ? std::shared_ptr<Node>(new Leaf) : std::make_shared<Product>());
    if (auto leaf = std::dynamic_pointer_cast<Leaf>(nodes[i]))
      leaf->number = x[i];
    else
      nodes[i]->inputs = {nodes[i - 2]->shared_from_this(), nodes[i / 2]};
    const Node &node = *nodes[i];
    sums[typeid(node)] += node.value();
  }
  return sums[typeid(Leaf)] * sums[typeid(Product)];
}

OBJECTIVE(complex_in_three_precisions, .single = true) {
  std::complex<float> f(x[0], x[1]);
  std::complex<long double> l(x[2], x[3]);
  std::complex<double> d = std::complex<double>(std::log(f) / std::tanh(f)) *
                           std::complex<double>(std::pow(l, 1.5L) + std::asinh(l));
  return std::abs(std::pow(d, 3)) + std::imag(std::pow(2.0, d));
}

OBJECTIVE(nested_exceptions) {
  struct Undo {
    double &state, saved;
    ~Undo() {
      if (std::uncaught_exceptions())
        state = 0.5 * (state + saved);
    }
  };
  double state = x[0];
  try {
    try {
      Undo undo{state, state};
      state *= x[1];
      throw state * x[2];
    } catch (double) {
      std::throw_with_nested(std::invalid_argument("step"));
    }
  } catch (const std::exception &outer) {
    try {
      std::rethrow_if_nested(outer);
    } catch (double inner) {
      state *= inner;
    }
  }
  return state;
}
