// Inactive functions that write what nobody has announced, or throw. Each array first holds numbers
// that depend on the inputs.
#include "foreign.h"
#include "objectives.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ebb/rules.h>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace {

constexpr int Small = 12, Large = 3000;

double field[Large];
int pick;

struct Model {
  std::vector<double> forcing = std::vector<double>(Large);
};
Model model;

struct Source {
  virtual ~Source() = default;
  virtual void fill(int step) const = 0;
};

struct Tide : Source {
  void fill(int step) const override {
    for (int i = 0; i < Small; ++i)
      model.forcing[i] = std::cos(step + i);
  }
};

struct OutOfTable {
  double nearest;
};

std::vector<double> history;
int lookUps;

void fillArgument(double *to, int n, int step) {
  for (int i = 0; i < n; ++i)
    to[i] = 0.5 + 0.01 * (step + i % 5);
}

void fillGlobals(int step) {
  std::memset(field, 0, Small / 2 * sizeof *field);
  fillArgument(field + Small / 2, Small / 2, step);
  pick = step % Small;
}

void fillThrough(const Source &source, int step) { source.fill(step); }

void fillOnThreads(Model &into, int step) {
#pragma omp parallel for
  for (int i = 0; i < Small; ++i) {
    double own[2];
    fillArgument(own, 2, step + i);
    into.forcing[i] = own[1];
  }
}

void fillByLibrary(Model &into) { foreign_fill(into.forcing.data(), Small); }

double *newTable(int step) {
  auto *table = static_cast<double *>(std::calloc(Small, sizeof(double)));
  fillArgument(table, Small - 1, step);
  return table;
}

void logState(const double *u) {
  auto line = std::make_unique<std::ostringstream>();
  std::vector<double> copy(u, u + Small);
  *line << "the state begins with " << copy[0] << " and ends with " << copy.back();
  // A snapshot of this block would write to it after it has been freed.
  double *scratch = foreign_create(Large);
  for (int i = 0; i < Small; ++i)
    scratch[i] = u[i];
  foreign_destroy(scratch);
  history.push_back(line->str().size());
}

double lookUp(int step, double *weight) {
  ++lookUps;
  *weight = 0.1 * step;
  if (step % 3 == 1)
    throw OutOfTable{0.25 * step};
  if (step == 5)
    throw std::range_error("late");
  return step;
}

[[gnu::noinline]] void activate(double *u, int n, const double *x) {
  for (int i = 0; i < n; ++i)
    u[i] = x[i % INPUTS] * x[(i + 1) % INPUTS];
}

[[gnu::noinline]] double couple(const double *u, int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += u[i] * std::sin(x[i % INPUTS] + i);
  return sum / n;
}

/// The array is active in every other step, and what a step leaves there is read in the next.
template <class Fill> double inSteps(double *x, double *u, int n, Fill fill) {
  activate(u, n, x);
  for (int step = 0; step < 7; ++step) {
    ebb_checkpoint_binomial(2);
    x[step] += couple(u, n, x);
    if (step % 2)
      activate(u, n, x);
    fill(step);
    x[step + 1] += couple(u, n, x);
  }
  return x[3] * x[7] + couple(u, n, x);
}

/// The library counts its calls.
void reset() {
  foreign_reset();
  history = std::vector<double>();
}

void checkLookUps() {
  if (lookUps % 7 != 0 || lookUps > 7)
    std::abort();
  lookUps = 0;
}

} // namespace

EBB_INACTIVE(fillArgument);
EBB_INACTIVE(fillGlobals);
EBB_INACTIVE(fillThrough);
EBB_INACTIVE(fillOnThreads);
EBB_INACTIVE(fillByLibrary);
EBB_INACTIVE(newTable);
EBB_INACTIVE(logState);
EBB_INACTIVE(lookUp);
EBB_INACTIVE(foreign_create);
EBB_INACTIVE(foreign_fill);
EBB_INACTIVE(foreign_fill_strided);
EBB_INACTIVE(foreign_fill_view);
EBB_INACTIVE(foreign_update_table);

OBJECTIVE(globals) { return inSteps(x, field, Small, fillGlobals) * x[pick]; }

OBJECTIVE(heap_behind_a_virtual_call) {
  return inSteps(x, model.forcing.data(), Small, [](int step) { fillThrough(Tide(), step); });
}

OBJECTIVE(region_within) {
  return inSteps(x, model.forcing.data(), Small, [](int step) { fillOnThreads(model, step); });
}

OBJECTIVE(within_a_region) {
  activate(field, 4 * Small, x);
#pragma omp parallel for
  for (int i = 0; i < 4; ++i)
    fillArgument(field + i * Small, Small / 2, i);
  return couple(field, 4 * Small, x);
}

OBJECTIVE(large_locals_of_a_step, .setup = reset) {
  for (int step = 0; step < 5; ++step) {
    ebb_checkpoint_binomial(2);
    double first[Large], second[Large];
    activate(first, Large, x);
    activate(second, Large, x);
    fillArgument(first + 5, Large - 9, step);
    foreign_fill(second + 1, Large - 2);
    x[step] += 1e-2 * couple(first, Large, x) * couple(second, Large, x);
  }
  return x[0] * x[4];
}

OBJECTIVE(global_without_source, .setup = reset) {
  return inSteps(x, field, Large, [](int) { foreign_fill(field, Large); });
}

OBJECTIVE(heap_without_source, .setup = reset) {
  return inSteps(x, model.forcing.data(), Small, [](int step) {
    if (step > 0)
      fillByLibrary(model);
  });
}

OBJECTIVE(long_block_without_source, .setup = reset) {
  activate(model.forcing.data(), Large, x);
  foreign_fill(model.forcing.data(), Large - 3);
  return couple(model.forcing.data(), Large, x);
}

OBJECTIVE(column_without_source) {
  double *u = model.forcing.data();
  activate(u, Large, x);
  foreign_fill_strided(u, 10, 100, 250);
  foreign_fill_strided(u + 1, 10, 50, 250);
  return couple(u, Large, x);
}

OBJECTIVE(pointer_in_a_struct) {
  return inSteps(x, model.forcing.data(), 10 * Small, [](int step) {
    foreign_view view = {Small, 9, 10, model.forcing.data()};
    if (step > 0)
      foreign_fill_view(&view);
  });
}

OBJECTIVE(variable_of_a_library) { return inSteps(x, foreign_table, 4, foreign_update_table); }

OBJECTIVE(returned_block) {
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    double *table = newTable(step);
    x[step] += couple(table, Small, x);
    activate(table, Small, x);
    x[step + 1] += couple(table, Small, x);
    std::free(table);
  }
  return x[2] * x[6];
}

OBJECTIVE(block_of_a_library, .setup = reset) {
  double sum = 0;
  for (int round = 0; round < 3; ++round) {
    double *table = foreign_create(Large);
    sum += couple(table, Large, x);
    activate(table, Large, x);
    sum += couple(table, Large, x);
    std::free(table);
  }
  return sum;
}

OBJECTIVE(logging_changes_nothing, .setup = reset) {
  return inSteps(x, field, Small, [](int) { logState(field); });
}

OBJECTIVE(exceptions_in_replays, .setup = checkLookUps) {
  for (int step = 0; step < 7; ++step) {
    ebb_checkpoint_binomial(2);
    double weight = x[9], value;
    try {
      value = lookUp(step, &weight);
    } catch (const OutOfTable &miss) {
      value = miss.nearest * x[step];
    } catch (const std::exception &) {
      value = x[2];
    }
    x[step + 1] += std::sin(value * x[step] + weight);
  }
  return x[7];
}

OBJECTIVE(unknown_block_in_steps, .setup = reset, .by_name = true) {
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    foreign_fill(model.forcing.data(), Small);
    x[step] += couple(model.forcing.data(), Small, x);
  }
  return x[3];
}

OBJECTIVE(foreign_write_among_threads, .setup = reset, .by_name = true) {
  activate(field, Small, x);
#pragma omp parallel
#pragma omp single
  foreign_fill(field, Small);
  return couple(field, Small, x);
}
