// The public interface: each kind of variable, from C++. With an argument, the mistake of that
// name.
#define min(a, b) ((a) < (b) ? (a) : (b))
#include <ebb/ebb.h>
static_assert(min(1, 2) == 1, "the header leaves a program's macros as they were");
#undef min

#include <array>
#include <cstdio>
#include <cstring>
#include <vector>

namespace {

int faults;

#define EXPECT(condition)                                                                          \
  (void)((condition) || (std::printf("line %d: not %s\n", __LINE__, #condition), ++faults))

void inputsOfEachShape() {
  double number = 2, dNumber = 1;
  float builtIn[2] = {3, 4}, dBuiltIn[2] = {0, 1};
  std::vector<double> container = {5}, dContainer = {0};
  auto f = [&] { return number * builtIn[0] + builtIn[1] * container[0]; };
  const ebb_var a = ebb::wrt(number, dNumber), b = ebb::wrt(builtIn, dBuiltIn),
                c = ebb::wrt(container, dContainer);
  auto [value, slope] = ebb::directional(f, a, b, c);
  EXPECT(value == 26 && slope == 3 + 5);
  EXPECT(ebb::gradient(f, a, b, c) == 26);
  EXPECT(dNumber == 1 + 3 && dBuiltIn[0] == 2 && dBuiltIn[1] == 1 + 5 && dContainer[0] == 4);
}

void outputsAndConstants() {
  std::array<double, 2> x = {2, 3}, dx = {1, 0}, scale = {10, 100};
  std::array<float, 2> y = {}, dy = {7, 7};
  auto f = [&] {
    y[0] = static_cast<float>(scale[0] * x[0] * x[1]);
    y[1] = static_cast<float>(scale[1] * x[1]);
    return x[0];
  };
  const ebb_var input = ebb::wrt(x, dx), output = ebb::output(y, dy), fixed = ebb::constant(scale);
  EXPECT(ebb::directional(f, input, output, fixed).slope == 1);
  EXPECT(dy[0] == 30 && dy[1] == 0);
  dx = {0, 0};
  dy = {1, 2};
  ebb::gradient(f, input, output, fixed);
  EXPECT(dx[0] == 30 + 1 && dx[1] == 20 + 200 && y[0] == 60 && y[1] == 300);
}

/// A small kernel. The floats that lie among an input's doubles are no inputs.
void recordsOfMixedReals() {
  struct Record {
    float weight, scale;
    double position;
  } record = {3, 5, 2};
  double sums[2] = {0, 1};
  ebb::gradient([&] { return record.weight * record.position * record.scale; },
                ebb_wrt(reinterpret_cast<double *>(&record), sums, 2));
  EXPECT(sums[0] == 0 && sums[1] == 1 + 15);
}

void anInputThatIsAlsoAnOutput() {
  double x = 3, dx = 0, weight = 10;
  ebb::gradient([&] { return x *= x; }, ebb::wrt(x, dx), ebb::output(x, weight));
  EXPECT(x == 9 && dx == 6 * 11 && weight == 10);
}

double x[4] = {1, 2, 3, 4}, dx[4];

double square(void *) { return x[0] * x[0]; }

double nest(void *) {
  ebb_var input = ebb_wrt(x, dx, 4);
  return ebb_gradient(square, nullptr, &input, 1);
}

void make(const char *mistake) {
  auto is = [&](const char *name) { return std::strcmp(mistake, name) == 0; };
  ebb_var vars[] = {ebb_wrt(x, dx, 2), ebb_wrt(x + 2, dx + 2, 2)};
  if (is("null-values"))
    vars[1].values = nullptr;
  if (is("null-derivatives"))
    vars[1].derivatives = nullptr;
  if (is("negative-count"))
    vars[1].count = -2;
  if (is("overlap"))
    vars[1].values = x + 1;
  if (is("constant-input"))
    vars[1] = ebb_const(x, 4);
  if (is("derivatives-on-values"))
    vars[1].derivatives = x;
  if (is("no-variable"))
    vars[1] = {};
  if (is("other-size"))
    ebb::wrt(x, dx[0]);
  if (is("null-slope"))
    ebb_directional(square, nullptr, vars, 2, nullptr);
  auto *f = is("nested") ? nest : is("null-function") ? nullptr : square;
  ebb_gradient(f, nullptr, is("null-list") ? nullptr : vars, 2);
}

} // namespace

int main(int argc, char **argv) {
  if (argc > 1)
    return make(argv[1]), 0;
  inputsOfEachShape();
  outputsAndConstants();
  recordsOfMixedReals();
  anInputThatIsAlsoAnOutput();
  return faults != 0;
}
