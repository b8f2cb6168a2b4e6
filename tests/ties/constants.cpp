// Inputs that the objective cannot read by their address are refused. Those that are merely reached
// through a reference to const, or through a view, are not.
#include <ebb/ebb.h>

#include <span>
#include <string_view>
#include <vector>

static const double gravity = 9.81, rates[] = {1, 2, 3};

static double slopeOfCube(const double &x) {
  double slope = 0;
  ebb::gradient([&] { return x * x * x; }, ebb::wrt(x, slope));
  return slope;
}

static double slopeOfProduct(const double *x) {
  double slopes[3] = {};
  ebb::gradient([=] { return x[0] * x[1] * x[2]; }, ebb::wrt(std::span(x, 3), slopes));
  return slopes[0];
}

int main(int count, char **arguments) {
  const std::string_view mistake = count > 1 ? arguments[1] : "";
  double x = 2, slopes[3] = {};
  const std::vector<double> held = {1, 2, 3};
  auto product = [&] { return held[0] * held[1] * held[2]; };
  if (mistake == "global")
    slopeOfCube(gravity);
  if (mistake == "table")
    slopeOfProduct(rates);
  if (mistake == "copy")
    ebb::gradient(product, ebb::wrt(std::vector(held), slopes));
#ifdef LOCAL
  const double stiffness = 2;
  ebb::gradient([&] { return stiffness * stiffness; }, ebb::wrt(stiffness, x));
#endif
  const double computed = count + 1;
  double slope = 0;
  ebb::gradient([&] { return computed * computed; }, ebb::wrt(computed, slope));
  ebb::gradient(product, ebb::wrt(held, slopes));
  return slopeOfCube(x) != 12 || slopeOfProduct(held.data()) != 6 || slope != 4 || slopes[1] != 3;
}
