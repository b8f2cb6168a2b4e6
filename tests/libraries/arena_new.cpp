// A global operator new with an arena, which serves plain gradients and no marked loop.
#include "objectives.h"

#include <cstdlib>
#include <vector>

alignas(16) static char arena[1 << 24];
static size_t used;

void *operator new(size_t bytes) {
  used += (bytes + 15) & -16;
  if (used > sizeof arena)
    std::abort();
  return arena + sizeof arena - used;
}

void operator delete(void *) noexcept {} // NOLINT(misc-new-delete-overloads)

[[gnu::noinline]] static double product(const std::vector<double> &v) { return v[0] * v[3]; }

OBJECTIVE(plain) { return product({x, x + 4}) * product({x + 1, x + 9}); }

OBJECTIVE(in_steps, .by_name = true) {
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    x[step] += product({x, x + 5});
  }
  return x[3];
}
