// A small request cleans only the derivatives that it has announced, and makes no system call. Each
// objective here leaves derivatives behind in its own way, in each kind of memory and each mode. A
// further request then looks for them. The exit status says whether all was right.
#include <ebb/ebb.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <pthread.h>
#include <sys/mman.h>
#include <vector>

/// A request that makes any system call also puts a handler in place.
static thread_local int handlersSet;
extern "C" int __real_sigaction(int, const struct sigaction *, struct sigaction *);
extern "C" int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  ++handlersSet;
  return __real_sigaction(number, action, old);
}

namespace {

constexpr int Inputs = 10, Lanes = 3, Cells = 600;

/// Memory that is no variable of the request.
struct Field {
  double reals[Cells];
  float singles[Cells];
};

struct Case {
  double x[Inputs];
  Field *field;
  /// Unknown to the compiler.
  int count = Inputs, stride = 57, places[Inputs] = {599, 3, 250, 77, 420, 0, 333, 130, 512, 190};
};

void expect(bool holds, const char *name, const char *what) {
  if (holds)
    return;
  std::printf("wrong: %s: %s\n", name, what);
  std::exit(2);
}

// Each objective reads reals before it writes them, which leaves adjoints, and writes reals, which
// leaves tangents.

[[gnu::noinline]] double exchange(double &cell, double with) {
  const double product = cell * std::sin(with);
  cell = with * with;
  return product;
}

double fixedPlaces(Case &c) {
  double *reals = c.field->reals;
  reals[7] = reals[300] * c.x[0];
  reals[599] = reals[40] * std::exp(c.x[1]);
  return reals[7] * reals[599];
}

double evenLoops(Case &c) {
  double *reals = c.field->reals, sum = 0;
  for (int i = 0; i < 20 * c.count; ++i)
    reals[i] = reals[i + 300] * c.x[0];
  for (int i = c.count - 1; i >= 0; --i)
    sum += reals[i * c.stride] *= c.x[i];
  return sum;
}

double triangle(Case &c) {
  double sum = 0;
  for (int i = 0; i < c.count; ++i)
    for (int j = i; j < c.count; ++j)
      sum += c.field->reals[i * c.stride + j] *= c.x[j];
  return sum;
}

double indirect(Case &c) {
  double sum = 0;
  for (int i = 0; i < c.count; ++i)
    sum += c.field->reals[c.places[i]] *= c.x[i];
  return sum;
}

double earlyExit(Case &c) {
  double sum = 0;
  for (double *cell = c.field->reals; sum < 100; cell += 3)
    sum += *cell *= c.x[2];
  return sum;
}

double calls(Case &c) {
  double sum = 0;
  for (int i = 0; i < c.count; ++i)
    if (c.places[i] % 2 == 0)
      sum += exchange(c.field->reals[c.places[i]], c.x[i]);
  return sum;
}

double copies(Case &c) {
  double *reals = c.field->reals;
  std::memcpy(reals + 500, c.x, c.count * sizeof(double));
  std::memmove(reals + 50, reals + 400, 15 * c.count * sizeof(double));
  return reals[60] * reals[152] * reals[509];
}

double singles(Case &c) {
  double sum = 0;
  for (int i = 0; i < c.count; ++i)
    sum += c.field->singles[c.places[i]] *= static_cast<float>(c.x[i]);
  return sum;
}

double blocks(Case &c) {
  std::vector<double> copy(c.field->reals, c.field->reals + 30 * c.count);
  for (int i = 0; i < c.count; ++i)
    c.field->reals[400 + i] = copy[i * 29] *= c.x[i];
  return std::accumulate(copy.begin(), copy.end(), 0.0);
}

[[gnu::noinline]] void writeAndThrow(Case &c) {
  for (size_t i = 0; i < SIZE_MAX; ++i)
    if ((c.field->reals[5 * i] *= c.x[0]) > 0 && i > 10U * c.count)
      throw 1;
}

double caught(Case &c) {
  try {
    writeAndThrow(c);
  } catch (int) {
    c.field->reals[1] *= c.x[1];
  }
  return c.field->reals[450] * c.field->reals[1];
}

// These outgrow the log on their way.

double manyTouches(Case &c) {
  double sum = 0;
  for (int i = 0; i < 500 * c.count; ++i)
    sum += c.field->reals[(c.places[i % Inputs] + i) % Cells] *= 1 + c.x[3] / 64;
  return sum;
}

double team(Case &c) {
  c.field->reals[0] *= c.x[1];
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < c.count; ++i)
    c.field->reals[i * c.stride] *= c.x[i];
  return c.field->reals[0] * c.field->reals[9L * c.stride];
}

double marked(Case &c) {
  for (int i = 0; i < c.count; ++i) {
    ebb_checkpoint_binomial(2);
    c.field->reals[c.places[i]] *= c.x[i] * c.field->reals[c.places[(i + 9) % Inputs]];
  }
  return c.field->reals[190];
}

void reset(Case &c) {
  for (int i = 0; i < Cells; ++i)
    c.field->singles[i] = static_cast<float>(c.field->reals[i] = 1 + i / 1024.0);
  for (int i = 0; i < Inputs; ++i)
    c.x[i] = 0.75 + i / 16.0;
}

double sumOfField(void *field) {
  const Field &f = *static_cast<Field *>(field);
  double sum = 0;
  for (int i = 0; i < Cells; ++i)
    sum += (f.reals[i] + f.singles[i]) * (i + 1);
  return sum;
}

/// Three lanes take as many planes as any mode here.
void expectClean(Field &field, const char *name) {
  double slopes[Lanes];
  ebb_directionals(Lanes, sumOfField, &field, nullptr, 0, slopes);
  expect(std::ranges::count(slopes, 0.0) == Lanes, name, "derivatives were left behind");
}

/// After so many small requests, a thread keeps its planes.
void formHabit(Field &field) {
  for (int i = 0; i < 10; ++i)
    expectClean(field, "an idle field");
}

template <double (*Body)(Case &)> double objective(void *c) {
  return Body(*static_cast<Case *>(c));
}

enum Size : bool { Large, Small };

/// The slope in the direction of all ones, in each mode.
template <double (*Body)(Case &)> void check(const char *name, Size size, Field &field) {
  constexpr auto f = objective<Body>;
  Case c = {.x = {}, .field = &field};
  auto moved = [&](double by) {
    reset(c);
    std::ranges::for_each(c.x, [=](double &x) { x += by; });
    return f(&c);
  };
  const double wanted = (moved(0x1p-12) - moved(-0x1p-12)) / 0x1p-11;

  std::array<double, size_t{Lanes} * Inputs> dx;
  const ebb_var input = ebb::wrt(c.x, dx.data(), Inputs);
  auto sumOfLane = [&] { return std::accumulate(dx.begin(), dx.begin() + Inputs, 0.0); };
  auto run = [&](double start, bool cheap, auto request) {
    formHabit(field);
    reset(c);
    dx.fill(start);
    const int before = handlersSet;
    const double slope = request();
    expect(!cheap || handlersSet == before, name, "a small request made system calls");
    expect(std::abs(slope - wanted) < 1e-3 * std::abs(wanted), name, "the derivative");
    expectClean(field, name);
  };
  double slope;
  run(0, size, [&] { return ebb_gradient(f, &c, &input, 1), sumOfLane(); });
  run(1, size, [&] { return ebb_directional(f, &c, &input, 1, &slope), slope; });
  if constexpr (Body == indirect) { // Lanes take long to compile.
    double slopes[Lanes], weights[Lanes] = {1, 2, 3};
    run(1, size, [&] { return ebb_directionals(Lanes, f, &c, &input, 1, slopes), slopes[2]; });
    run(0, size, [&] { return ebb_gradients(Lanes, f, &c, &input, 1, weights), sumOfLane(); });
  }
  run(0, false, [&] {
    ebb_recording *recording = ebb_record(f, &c, &input, 1, nullptr);
    ebb_pull_back(recording, 1);
    ebb_release(recording);
    return sumOfLane();
  });
}

void checkSmall(Field &field, Size size) {
  check<fixedPlaces>("fixed places", size, field);
  check<evenLoops>("even loops", size, field);
  check<triangle>("a triangle", size, field);
  check<indirect>("indirect", size, field);
  check<earlyExit>("an early exit", size, field);
  check<calls>("calls", size, field);
  check<copies>("copies", size, field);
  check<singles>("floats", size, field);
  check<blocks>("blocks", size, field);
  check<caught>("a caught exception", size, field);
}

void checkHessian(Field &field) {
  Case c = {.x = {}, .field = &field};
  double direction[Inputs] = {1}, product[Inputs] = {};
  const ebb_var input = ebb::wrt(c.x, direction, Inputs), result = ebb::wrt(c.x, product, Inputs);
  formHabit(field);
  reset(c);
  ebb_hessian_vector(objective<fixedPlaces>, &c, &input, 1, &result);
  const double wanted = field.reals[300] * field.reals[599];
  expect(std::abs(product[1] - wanted) < 1e-12, "a Hessian", "the product");
  expectClean(field, "a Hessian");
}

void checkUncaught(Field &field) {
  Case c = {.x = {}, .field = &field};
  double direction[Inputs] = {1}, slope = 0;
  const ebb_var input = ebb::wrt(c.x, direction, Inputs);
  formHabit(field);
  reset(c);
  try {
    ebb_directional([](void *c) { return writeAndThrow(*static_cast<Case *>(c)), 0.0; }, &c, &input,
                    1, &slope);
    expect(false, "an exception", "there was none");
  } catch (int) {
    expectClean(field, "an exception");
  }
}

void checkAll(Field &field) {
  checkSmall(field, Small);
  check<manyTouches>("many touches", Large, field);
  check<team>("a team", Large, field);
  check<marked>("a marked loop", Large, field);
  checkHessian(field);
  checkUncaught(field);
}

/// The planes that a thread keeps do not reach memory that is mapped later, and far away.
void checkLateMemory(Field &near) {
  constexpr size_t Gap = size_t{40} << 30;
  for (bool isInput : {false, true}) {
    formHabit(near);
    void *far = mmap(nullptr, Gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    expect(mprotect(far, sizeof(Field), PROT_READ | PROT_WRITE) == 0, "late memory", "the mapping");
    auto &field = *static_cast<Field *>(far);
    Case c = {.x = {}, .field = &field};
    reset(c);
    double dx[Inputs] = {1}, slope;
    const ebb_var input = isInput ? ebb::wrt(field.reals + 599, dx, 1) : ebb::wrt(c.x, dx, Inputs);
    const double wanted = isInput ? c.x[0] : field.reals[599];
    ebb_directional(objective<indirect>, &c, &input, 1, &slope);
    expect(slope == wanted, "late memory", "the derivative");
    expectClean(field, "late memory");
  }
}

template <void (*Work)(Field &)> void inThreads(size_t count, Field &field) {
  std::vector<pthread_t> threads(count);
  auto start = [](void *shared) -> void * { return Work(*static_cast<Field *>(shared)), nullptr; };
  for (pthread_t &thread : threads)
    expect(pthread_create(&thread, nullptr, start, &field) == 0, "a thread", "its start");
  for (pthread_t thread : threads)
    pthread_join(thread, nullptr);
}

/// The threads of a crowd take planes from each other, and all read one field.
void joinCrowd(Field &shared) {
  Field own = {};
  for (int round = 0; round < 20; ++round) {
    checkSmall(own, Large);
    double x = round, dx = 0;
    ebb::gradient([&] { return x * sumOfField(&shared); }, ebb::wrt(x, dx));
    expect(std::abs(dx / sumOfField(&shared) - 1) < 1e-12, "a crowd", "the derivative");
    expectClean(shared, "a crowd");
    sched_yield();
  }
}

/// Scratch space that is far longer than what each of its many lives uses.
void checkScratch() {
  constexpr size_t Length = 1 << 18, Lives = 600;
  auto f = [](void *context) {
    const Case &c = *static_cast<Case *>(context);
    double sum = 0;
    for (size_t life = 0; life < Lives; ++life) {
      auto *scratch = static_cast<double *>(std::calloc(Length, sizeof(double)));
      for (int i = 0; i < c.count; ++i)
        sum += scratch[(life + i) % 7 * Length / 7] += c.x[0];
      std::free(scratch);
    }
    return sum;
  };
  Case c = {.x = {1}, .field = nullptr, .count = 7};
  double dx = 0, one = 1, slope;
  const ebb_var back = ebb::wrt(c.x, &dx, 1), forth = ebb::wrt(c.x, &one, 1);
  ebb_gradient(f, &c, &back, 1);
  ebb_directional(f, &c, &forth, 1, &slope);
  expect(dx == 7 * Lives && slope == dx, "scratch space", "the derivative");
}

/// Requests that outgrow the log at once, and leave the planes through each size of page.
void checkPageSizes() {
  std::vector<double> table(1 << 21, 1.0);
  for (int round = 0; round < 20; ++round) {
    double x = 2, dx = 0;
    ebb::gradient([&] { return x * std::reduce(table.begin(), table.end()); }, ebb::wrt(x, dx));
    expect(dx == static_cast<double>(table.size()), "page sizes", "the derivative");
    double one = 1, slope;
    const ebb_var none = ebb::wrt(&x, &one, 1);
    auto sum = [](void *reals) {
      const auto &all = *static_cast<std::vector<double> *>(reals);
      return std::reduce(all.begin(), all.end());
    };
    ebb_directional(sum, &table, &none, 1, &slope);
    expect(slope == 0, "page sizes", "derivatives were left behind");
  }
}

Field global;

} // namespace

int main() {
  Field local = {};
  const auto onHeap = std::make_unique<Field>();
  for (Field *field : {&global, &local, onHeap.get()})
    checkAll(*field);
  inThreads<checkAll>(1, local);
  checkLateMemory(local);
  inThreads<joinCrowd>(6, global);
  checkScratch();
  checkPageSizes();
}
