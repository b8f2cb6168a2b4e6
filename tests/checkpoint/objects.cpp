// Marked loops with containers and exceptions.
#include "objectives.h"

#include <cmath>
#include <map>
#include <stdexcept>
#include <vector>

namespace {

using Field = std::vector<double>;

struct Blowup {
  double size;
};

[[gnu::noinline]] Field advance(const Field &u, int step, int blowupAt) {
  Field next(u.size() + (step % 3 == 0));
  for (size_t i = 0; i < next.size(); ++i)
    next[i] = u[i % u.size()] + 0.1 * std::sin(u[(i + step) % u.size()] * u[0]);
  if (step == blowupAt)
    throw Blowup{next[2] * next[3]};
  return next;
}

[[gnu::noinline]] void runUntil(Field &u, int blowupAt) {
  for (int step = 0; step < 100; ++step) {
    ebb_checkpoint_binomial(3);
    u = advance(u, step, blowupAt);
  }
}

} // namespace

OBJECTIVE(containers) {
  Field u(x, x + INPUTS);
  std::map<int, double> probes;
  for (int step = 0; step < 20; ++step) {
    ebb_checkpoint_binomial(3);
    Field next = advance(u, step, -1);
    probes[step * 7 % 11] += next[step] * u[1];
    probes.erase(step % 5);
    u.swap(next);
  }
  double sum = u.back();
  for (auto [key, value] : probes)
    sum += key * value * value;
  return sum;
}

OBJECTIVE(thrown_out_of_a_callee) {
  Field u(x, x + INPUTS);
  double sum = 0;
  for (int blowupAt : {0, 11}) {
    try {
      runUntil(u, blowupAt);
    } catch (const Blowup &blowup) {
      sum += blowup.size * u[5];
    }
  }
  return sum;
}

OBJECTIVE(thrown_to_a_handler_around_the_loop) {
  Field u(x, x + INPUTS);
  double cost = 0;
  try {
    for (int step = 0; step < 100; ++step) {
      ebb_checkpoint_periodic(4);
      Field before = u;
      cost += u[step] * u[1];
      u = advance(before, step, 9);
    }
  } catch (const std::exception &) {
    return 0;
  } catch (const Blowup &blowup) {
    return blowup.size * cost;
  }
  return 0;
}

OBJECTIVE(caught_within_a_step) {
  Field u(x, x + INPUTS);
  for (int step = 0; step < 12; ++step) {
    ebb_checkpoint_binomial(2);
    try {
      step % 2 ? runUntil(u, 3) : void(u = advance(u, step, 4));
    } catch (const Blowup &blowup) {
      u[step] = std::sin(blowup.size);
    }
  }
  return u[1] * u[4] * u[11];
}
