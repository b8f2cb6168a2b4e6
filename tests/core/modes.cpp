// Lanes, Jacobians, recordings and Hessian products against closed forms, from C++. With an
// argument, the mistake of that name.
#include <ebb/ebb.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

using Vector = std::vector<double>;

int faults;

#define EXPECT_NEAR(got, wanted) expectNear(__LINE__, got, wanted)

void expectNear(int line, double got, double wanted) {
  if (std::abs(got - wanted) <= 1e-13 * (1 + std::abs(wanted)))
    return;
  std::printf("line %d: %.16g, not %.16g\n", line, got, wanted);
  ++faults;
}

Vector point(size_t n) {
  Vector x(n);
  for (size_t i = 0; i < n; ++i)
    x[i] = 0.3 + 0.1 * static_cast<double>(i);
  return x;
}

/// y_i = sum of sin((i + 1) x_j) x_(j+1), cyclically. Returns x_0^2, and counts its runs.
struct Map {
  Map(size_t inputs, size_t outputs) : x(point(inputs)), y(outputs) {}

  double operator()() {
    ++runs;
    for (size_t i = 0; i < y.size(); ++i) {
      y[i] = 0;
      for (size_t j = 0; j < x.size(); ++j)
        y[i] += std::sin(rate(i) * x[j]) * x[(j + 1) % x.size()];
    }
    return x[0] * x[0];
  }

  double derivative(size_t i, size_t j) const {
    return rate(i) * std::cos(rate(i) * x[j]) * x[(j + 1) % x.size()] +
           std::sin(rate(i) * x[(j + x.size() - 1) % x.size()]);
  }

  static double rate(size_t i) { return static_cast<double>(i + 1); }

  Vector x, y;
  int runs = 0;
};

void jacobians() {
  for (auto [inputs, outputs] :
       {std::pair<size_t, size_t>{3, 5}, {5, 3}, {8, 8}, {19, 11}, {11, 19}}) {
    Map map(inputs, outputs);
    Vector matrix = ebb::jacobian([&] { map(); }, ebb::wrt(map.x), ebb::output(map.y));
    for (size_t i = 0; i < outputs; ++i)
      for (size_t j = 0; j < inputs; ++j)
        EXPECT_NEAR(matrix[i * inputs + j], map.derivative(i, j));
    EXPECT_NEAR(map.runs, 1);
  }
}

void aJacobianOfSeveralVariables() {
  double a = 2, product = 0;
  std::array<float, 2> b = {3, 5}, scaled = {};
  Vector matrix = ebb::jacobian(
      [&] {
        product = a * b[0] * b[1];
        scaled = {7 * b[1], static_cast<float>(a)};
      },
      ebb::output(product), ebb::wrt(a), ebb::wrt(b), ebb::output(scaled));
  const Vector wanted = {15, 10, 6, 0, 0, 7, 1, 0, 0};
  for (size_t i = 0; i < wanted.size(); ++i)
    EXPECT_NEAR(matrix[i], wanted[i]);
}

/// Lane k picks input or output k mod 4, times k + 1.
void lanes(int count) {
  constexpr size_t N = 4;
  Map map(N, N);
  auto f = [&] { return map(); };
  ebb::Lanes many(count);
  Vector seeds(count * N), tangents(count * N, -1), gradients(count * N, 1), slopes(count),
      weights(count, 2);
  for (int k = 0; k < count; ++k)
    seeds[k * N + k % N] = k + 1;
  EXPECT_NEAR(many.directionals(f, slopes, many.wrt(map.x, seeds), many.output(map.y, tangents)),
              0.09);
  EXPECT_NEAR(many.gradients(f, weights, many.wrt(map.x, gradients), many.output(map.y, seeds)),
              0.09);
  for (int k = 0; k < count; ++k) {
    EXPECT_NEAR(slopes[k], k % N == 0 ? 0.6 * (k + 1) : 0);
    for (size_t i = 0; i < N; ++i) {
      EXPECT_NEAR(tangents[k * N + i], (k + 1) * map.derivative(i, k % N));
      EXPECT_NEAR(gradients[k * N + i],
                  1 + (k + 1) * map.derivative(k % N, i) + (i == 0 ? 1.2 : 0));
    }
  }
  EXPECT_NEAR(map.runs, 2);
}

/// The steps of x <- x^2 are recorded one by one, and pulled back in a chain.
void recordingsInAChain() {
  double x = 1.01, dx = 0, dy = 0;
  std::vector<ebb::Recording> steps;
  for (int step = 0; step < 5; ++step)
    steps.emplace_back([&] { return x *= x; }, ebb::wrt(x, dx), ebb::output(x, dy));
  EXPECT_NEAR(steps.back().value(), std::pow(1.01, 32));
  x = -7;
  for (int round = 1; round <= 2; ++round) {
    dx = round;
    for (size_t step = steps.size(); step-- > 0;) {
      dy = std::exchange(dx, 0);
      steps[step].pull_back(0);
    }
    EXPECT_NEAR(dx, round * 32 * std::pow(1.01, 31));
  }
  EXPECT_NEAR(x, -7);
}

void aRecordingOutlivesItsData() {
  auto *map = new Map(3, 2);
  const Map copy = *map;
  Vector dx(3), dy = {0, 1};
  ebb::Recording recording([map] { return (*map)(); }, ebb::wrt(map->x, dx),
                           ebb::output(map->y, dy));
  delete map;
  recording.pull_back(0);
  for (size_t j = 0; j < dx.size(); ++j)
    EXPECT_NEAR(dx[j], copy.derivative(1, j));
}

void hessianOfRosenbrock() {
  constexpr size_t N = 70;
  Vector x = point(N);
  auto f = [&] {
    double sum = 0;
    for (size_t i = 0; i + 1 < x.size(); ++i)
      sum += 100 * std::pow(x[i + 1] - x[i] * x[i], 2) + (1 - x[i]) * (1 - x[i]);
    return sum;
  };
  for (size_t j = 0; j < N; ++j) {
    Vector direction(N), column(N), wanted(N);
    direction[j] = 1;
    EXPECT_NEAR(ebb::hessian_vector(f, {ebb::wrt(x, direction)}, {ebb::wrt(x, column)}), f());
    if (j + 1 < N) {
      wanted[j] = 1200 * x[j] * x[j] - 400 * x[j + 1] + 2;
      wanted[j + 1] = -400 * x[j];
    }
    if (j > 0) {
      wanted[j] += 200;
      wanted[j - 1] = -400 * x[j - 1];
    }
    for (size_t i = 0; i < N; ++i)
      EXPECT_NEAR(column[i], wanted[i]);
  }
}

/// Of a^2 b c + 3 y with y = a b^2. The products may come in any order.
void hessianWithOutputsAndConstants() {
  double a = 2, c = 10, y = 0, da = 1, dy = 3, ha = 1;
  float b = 5, db = -2, hb = 0;
  ebb::hessian_vector(
      [&] {
        y = a * (b * b);
        return a * a * b * c;
      },
      {ebb::constant(c), ebb::wrt(a, da), ebb::output(y, dy), ebb::wrt(b, db)},
      {ebb::wrt(b, hb), ebb::wrt(a, ha)});
  EXPECT_NEAR(ha, 1 + 100 - 2 * 70);
  EXPECT_NEAR(hb, 70 - 2 * 12);
  EXPECT_NEAR(da, 1);
}

void make(std::string_view mistake) {
  Vector x = point(3), dx(3), other(3), one(1);
  auto f = [&] { return x[0] * other[0]; };
  auto *plain = ebb::detail::call<decltype(f)>;
  const ebb_var input = ebb::wrt(x, dx);
  if (mistake == "no-lanes")
    ebb_gradients(0, plain, &f, &input, 1, one.data());
  if (mistake == "negative-lanes")
    ebb_directionals(-3, plain, &f, &input, 1, one.data());
  if (mistake == "short-lanes")
    ebb::Lanes(2).wrt(x, dx);
  if (mistake == "null-weights")
    ebb_gradients(1, plain, &f, &input, 1, nullptr);
  if (mistake == "other-product")
    ebb::hessian_vector(f, {input}, {ebb::wrt(other, dx)});
  if (mistake == "missing-product")
    ebb::hessian_vector(f, {input, ebb::wrt(other, dx)}, {input});
  if (mistake == "no-rows")
    ebb::jacobian(f, input);
  ebb_recording *recording = ebb_record(plain, &f, &input, 1, nullptr);
  if (mistake == "nested-pull-back")
    ebb::gradient([&] { return ebb_pull_back(recording, 1), x[0]; }, input);
  ebb_release(nullptr);
  ebb_release(recording);
  ebb_pull_back(mistake == "null-recording" ? nullptr : recording, 1);
}

} // namespace

int main(int argc, char **argv) {
  if (argc > 1)
    return make(argv[1]), 0;
  jacobians();
  aJacobianOfSeveralVariables();
  for (int count : {1, 2, 4, 5, 8, 9, 33})
    lanes(count);
  recordingsInAChain();
  aRecordingOutlivesItsData();
  hessianOfRosenbrock();
  hessianWithOutputsAndConstants();
  return faults != 0;
}
