// Calls the functions of vendor.h. With an argument, it also calls those that move reals.
#include "vendor.h"

#include <ebb/ebb.h>

namespace {

bool movesReals;

double objective(void *context) {
  auto *x = static_cast<double *>(context);
  Timer timer(3);
  note(1);
  note("text");
  note(std::string("string"));
  tally<long, 2>(4);
  if (*x < 0)
    giveUp(*x);
  if (movesReals) {
    copy(x, x + 1, sizeof *x);
    setGain(Field(x, 1).values[0]);
    *x *= gain();
  }
  return vendor_version() * timer.lap() * *x * *x;
}

} // namespace

int main(int argc, char **) {
  movesReals = argc > 1;
  double x[] = {2, 5}, dx[] = {0, 0}, slope = 0;
  ebb_var input = ebb_wrt(x, dx, 2);
  ebb_gradient(objective, x, &input, 1);
  ebb_directional(objective, x, &input, 1, &slope);
  return dx[0] == 12 && slope == 144 ? 0 : 1;
}
