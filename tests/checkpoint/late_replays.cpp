// Replays that come long after their first run: those of recordings, and those of a whole objective
// for further tangents. The first argument names a scenario.
#include "peak_memory.h"

#include <ebb/ebb.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <pthread.h>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>
#include <xmmintrin.h>

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0 : (printf("line %d failed: %s\n", __LINE__, #condition), exit(2)))

namespace {

constexpr int N = 11, Steps = 13;
constexpr size_t MiB = 1 << 20;
using Vector = std::array<double, N>;

/// What the steps read, in as many ways as they can.
struct Model {
  Vector x, y;
  int neighbour[N];
  char scheme[8];
  std::map<int, double> kicks;
  double *table;
  size_t entries;
  std::vector<double> u;
  FILE *log;
  int runs;
};

double simulate(void *context) {
  Model &m = *static_cast<Model *>(context);
  m.u = std::vector<double>(m.x.begin(), m.x.end());
  for (int step = 0; step < Steps; ++step) {
    ebb_checkpoint_binomial(2);
    double rate = (std::strcmp(m.scheme, "slow") ? 0.2 : 0.1) * (1 + rand() % 3), mean = 0;
    for (size_t i = 0; i < m.entries; ++i)
      mean += m.table[i] / m.entries;
    std::vector<double> next(N);
    for (int i = 0; i < N; ++i)
      next[i] = m.u[i] + rate * std::sin(mean * m.x[i] * m.u[m.neighbour[i]]);
    for (auto [i, kick] : m.kicks)
      next[i] *= kick;
    m.u = std::move(next);
    std::fputc('.', m.log);
  }
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += m.y[i] = m.u[i] * m.x[i];
  return ++m.runs, sum * sum;
}

/// Gives everything other values, and other memory where it can.
void arrange(Model &m, int version, size_t entries = 50) {
  std::srand(version);
  std::strcpy(m.scheme, version % 2 ? "slow" : "fast");
  m.kicks.clear();
  m.u = {};
  m.table = static_cast<double *>(std::realloc(m.table, (entries + 90 * version) * sizeof(double)));
  m.entries = entries;
  for (size_t i = 0; i < entries; ++i)
    m.table[i] = 1 + 0.1 * version + 1e-3 * (i % 7);
  for (int i = 0; i < N; ++i) {
    m.x[i] = 1 + 0.3 * std::sin(i + version);
    m.neighbour[i] = (i + version) % N;
    if (i % (2 + version) == 0)
      m.kicks[i] = 1 - 0.01 * i;
  }
  m.log = m.log ? m.log : std::tmpfile();
}

bool near(double got, double wanted) { return std::abs(got - wanted) <= 1e-12 * std::abs(wanted); }

/// The gradient of the value, or of an output.
Vector gradientOf(int version, int output = -1) {
  Model m{};
  arrange(m, version);
  Vector dx{}, dy{};
  const ebb_var vars[] = {ebb_wrt(m.x.data(), dx.data(), N), ebb_output(m.y.data(), dy.data(), N)};
  ebb_gradient(simulate, &m, vars, 2);
  if (output < 0)
    return dx;
  for (double &entry : dx)
    entry = -entry;
  arrange(m, version);
  dy[output] = 1;
  ebb_gradient(simulate, &m, vars, 2);
  return dx;
}

struct Recorded {
  Vector dx{}, dy{};
  ebb_recording *recording = nullptr;

  void record(Model &m) {
    const ebb_var vars[] = {ebb_wrt(m.x.data(), dx.data(), N),
                            ebb_output(m.y.data(), dy.data(), N)};
    recording = ebb_record(simulate, &m, vars, 2, nullptr);
  }

  void check(const Vector &gradient) {
    dx = dy = {};
    ebb_pull_back(recording, 2);
    for (int i = 0; i < N; ++i)
      CHECK(near(dx[i], 2 * gradient[i]));
    dx = {0, 0, 0, 3};
    CHECK(near(ebb_push_forward(recording), 3 * gradient[3]));
  }
};

/// Each recording is made in the memory of the others, and frees some of it.
void changedMemory() {
  const Vector wanted[] = {gradientOf(0), gradientOf(1), gradientOf(2)};
  Model m{};
  Recorded all[3];
  for (int version = 0; version < 3; ++version) {
    arrange(m, version);
    all[version].record(m);
  }
  arrange(m, 3);
  m.y = {};
  char before[sizeof m];
  std::memcpy(before, &m, sizeof m);
  for (int version : {1, 0, 2, 1})
    all[version].check(wanted[version]);
  CHECK(std::memcmp(before, &m, sizeof m) == 0 && m.table[0] == 1.3 && m.kicks.size() == 3);
  CHECK(std::ftell(m.log) == 3 * Steps && m.runs == 3);
  const int next = std::rand();
  std::srand(3);
  CHECK(next == std::rand());
  for (int version = 0; version < 3; ++version) {
    all[version].check(wanted[version]);
    ebb_release(all[version].recording);
  }
}

[[gnu::noinline]] void recordInFrame(Recorded &into, int depth) {
  volatile char padding[200] = {};
  Model m{};
  arrange(m, 1);
  depth ? recordInFrame(into, depth - 1) : into.record(m);
  std::free(m.table);
  CHECK(padding[0] == 0);
}

/// The frame lay where the replays would have theirs.
void endedFrames() {
  const Vector wanted = gradientOf(1);
  for (int depth = 0; depth < 8; ++depth) {
    Recorded recorded;
    recordInFrame(recorded, depth);
    recorded.check(wanted);
    ebb_release(recorded.recording);
  }
}

/// The table's adjoints take its size too, from the first gradient on.
void copies() {
  constexpr long TableBytes = 24 * MiB;
  count_in_small_pages();
  Model m{};
  arrange(m, 1, TableBytes / sizeof(double));
  Vector dx{};
  const ebb_var vars[] = {ebb_wrt(m.x.data(), dx.data(), N), ebb_const(m.table, m.entries)};
  const long start = peak_bytes();
  ebb_release(ebb_record(simulate, &m, vars, 2, nullptr));
  CHECK(peak_bytes() - start < TableBytes / 2);
  ebb_gradient(simulate, &m, vars, 1);
  CHECK(peak_bytes() - start < TableBytes + TableBytes / 2);
}

/// The number of lanes is unknown to the compiler, and takes three runs.
void manyLanes() {
  static volatile int count = 2 * N - 3;
  const int lanes = count;
  std::vector<double> dx(lanes * N), dy(lanes * N), slopes(lanes);
  for (int lane = 0; lane < lanes; ++lane)
    dx[lane * N + lane % N] = 1 + lane;
  Model m{}, plain{};
  arrange(plain, 1);
  const double value = simulate(&plain);
  arrange(m, 1);
  const ebb_var vars[] = {ebb_wrt(m.x.data(), dx.data(), N), ebb_output(m.y.data(), dy.data(), N)};
  CHECK(near(ebb_directionals(lanes, simulate, &m, vars, 2, slopes.data()), value));
  CHECK(std::ftell(m.log) == Steps && m.runs == 1 && near(m.u[4], plain.u[4]));
  const Vector gradient = gradientOf(1), ofOutput = gradientOf(1, 5);
  for (int lane = 0; lane < lanes; ++lane) {
    CHECK(near(slopes[lane], (1 + lane) * gradient[lane % N]));
    CHECK(std::abs(dy[lane * N + 5] - (1 + lane) * ofOutput[lane % N]) < 1e-9);
  }
}

void pushedOutputs() {
  const Vector wanted = gradientOf(1, 5);
  Model m{};
  arrange(m, 1);
  Recorded recorded;
  recorded.record(m);
  arrange(m, 2);
  for (int i = 0; i < N; ++i) {
    recorded.dx = {};
    recorded.dx[i] = 1;
    ebb_push_forward(recorded.recording);
    CHECK(std::abs(recorded.dy[5] - wanted[i]) < 1e-10);
  }
}

/// The first guess has converged, so the iterations say next to nothing about the derivatives.
double cubedRoot(void *context) {
  const double x = *static_cast<double *>(context);
  static volatile double guess = 2;
  double u = guess;
  for (int step = 0; step < 6; ++step) {
    ebb_fixed_point(1e-14);
    u += 0.01 * (x - u * u);
  }
  return u * u * u;
}

void warmStart() {
  double x = 4, direction = 1, product = 0;
  const ebb_var input = ebb_wrt(&x, &direction, 1), result = ebb_wrt(&x, &product, 1);
  ebb_hessian_vector(cubedRoot, &x, &input, 1, &result);
  CHECK(std::abs(product - 0.75 / std::sqrt(x)) < 1e-11);
}

/// The lanes differ in scale and in how fast they converge.
void lanesOfALimit() {
  static double x[2] = {3, 5}, u[2];
  auto settle = [](void *) {
    for (int step = 0; step < 6; ++step) {
      ebb_fixed_point(1e-13);
      u[0] += 0.9 * (x[0] - u[0]);
      u[1] += 0.01 * (x[1] - u[1]);
    }
    return 0.0;
  };
  double dx[4] = {}, du[4] = {1, 0, 0, 1e-20}, weights[2] = {};
  const ebb_var vars[] = {ebb_wrt(x, dx, 2), ebb_output(u, du, 2)};
  ebb_gradients(2, settle, nullptr, vars, 2, weights);
  CHECK(near(dx[0], 1) && near(dx[3], 1e-20));
}

/// The loop runs once. All modes add iterations of their own, of which the program sees nothing.
void oneIteration() {
  static double x = 4, u[2];
  static int count;
  static FILE *log = std::tmpfile();
  auto root = [](void *) {
    u[0] = 2, u[1] = -1, count = 0;
    do {
      ebb_fixed_point(1e-14);
      u[(count + 1) % 2] = u[count % 2] + 0.01 * (x - u[count % 2] * u[count % 2]);
      std::fputc('.', log);
    } while (++count < 100 && u[0] != u[1]);
    return u[count % 2];
  };
  static volatile int lanes = 9;
  double directions[9] = {1, 0, 0, 0, 0, 0, 0, 0, 1e-30}, slopes[9], dx = 0;
  const ebb_var many = ebb_wrt(&x, directions, 1), one = ebb_wrt(&x, &dx, 1);
  CHECK(ebb_directionals(lanes, root, nullptr, &many, 1, slopes) == 2);
  CHECK(near(slopes[0], 0.25) && slopes[1] == 0 && near(slopes[8], 0.25e-30));
  CHECK(count == 1 && u[0] == 2 && u[1] == 2 && std::ftell(log) == 1);
  ebb_recording *recording = ebb_record(root, nullptr, &one, 1, nullptr);
  x = 9;
  ebb_pull_back(recording, 1);
  CHECK(near(dx, 0.25) && near(ebb_push_forward(recording), 0.0625));
  CHECK(count == 1 && std::ftell(log) == 2);
  ebb_release(recording);
}

/// The caller changes the modes, and gets them back with its flags.
void floatEnvironment() {
  static double x[2] = {2, 3};
  static volatile double half = 0.5, tiny = 1e-310;
  auto pick = [](void *) {
    double y = 1;
    for (int step = 0; step < 5; ++step) {
      ebb_checkpoint_periodic(1);
      y *= x[std::lrint(half)] * (tiny * 2 > 0);
    }
    return y;
  };
  double dx[2] = {};
  const ebb_var input = ebb_wrt(x, dx, 2);
  ebb_recording *recording = ebb_record(pick, nullptr, &input, 1, nullptr);
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  const unsigned before = _mm_getcsr();
  ebb_pull_back(recording, 1);
  CHECK(dx[0] == 80 && dx[1] == 0 && ebb_push_forward(recording) == 6400);
  CHECK((_mm_getcsr() | _MM_EXCEPT_INEXACT) == (before | _MM_EXCEPT_INEXACT));
  CHECK(std::fegetround() == FE_UPWARD);
  ebb_release(recording);
}

/// The C library frees the table.
void freedElsewhere() {
  const Vector wanted = gradientOf(1);
  Model m{};
  arrange(m, 1);
  Recorded recorded;
  recorded.record(m);
  char *line = reinterpret_cast<char *>(m.table), text[2000] = "";
  size_t room = 1;
  std::memset(text, 'x', sizeof text);
  CHECK(getline(&line, &room, fmemopen(text, sizeof text, "r")) == sizeof text);
  CHECK(line != reinterpret_cast<char *>(m.table));
  std::vector<void *> blocks;
  for (size_t bytes = 16; bytes < 4000; bytes += 16)
    CHECK(blocks.emplace_back(std::malloc(bytes)) != m.table);
  recorded.check(wanted);
  ebb_release(recorded.recording);
}

void changedConstant() {
  Model m{};
  arrange(m, 1);
  Vector dx{};
  const ebb_var vars[] = {ebb_wrt(m.x.data(), dx.data(), N), ebb_const(m.table, m.entries)};
  ebb_recording *recording = ebb_record(simulate, &m, vars, 2, nullptr);
  m.table[7] += 1e-14;
  ebb_pull_back(recording, 1);
}

/// The other thread writes all the time, so sooner or later it does during a pull-back.
void usedMeanwhile() {
  static std::atomic<long> shared = 1;
  static double x = 1;
  auto grow = [](void *) {
    double y = x;
    for (int step = 0; step < 2000; ++step) {
      ebb_checkpoint_periodic(1);
      y = std::sin(y) + (shared > 0);
    }
    return y;
  };
  double dx = 0;
  const ebb_var input = ebb_wrt(&x, &dx, 1);
  ebb_recording *recording = ebb_record(grow, nullptr, &input, 1, nullptr);
  std::thread([] {
    for (;; usleep(100))
      ++shared;
  }).detach();
  for (int attempt = 0; attempt < 10000; ++attempt)
    ebb_pull_back(recording, 1);
}

void unmapped() {
  Model m{};
  arrange(m, 1);
  void *pages = mmap(nullptr, MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  m.table = static_cast<double *>(pages);
  Recorded recorded;
  recorded.record(m);
  munmap(pages, MiB);
  ebb_pull_back(recorded.recording, 1);
}

void otherThread() {
  Model m{};
  arrange(m, 1);
  Recorded recorded;
  recorded.record(m);
  auto pullBack = [](void *recording) -> void * {
    return ebb_pull_back(static_cast<ebb_recording *>(recording), 1), nullptr;
  };
  pthread_t thread;
  pthread_create(&thread, nullptr, pullBack, recorded.recording);
  pthread_join(thread, nullptr);
}

} // namespace

int main(int argc, char **argv) {
  const std::pair<const char *, void (*)()> scenarios[] = {{"copies", copies},
                                                           {"changed-memory", changedMemory},
                                                           {"ended-frames", endedFrames},
                                                           {"many-lanes", manyLanes},
                                                           {"pushed-outputs", pushedOutputs},
                                                           {"unmapped", unmapped},
                                                           {"one-iteration", oneIteration},
                                                           {"float-environment", floatEnvironment},
                                                           {"freed-elsewhere", freedElsewhere},
                                                           {"changed-constant", changedConstant},
                                                           {"used-meanwhile", usedMeanwhile},
                                                           {"other-thread", otherThread},
                                                           {"warm-start", warmStart},
                                                           {"lanes-of-a-limit", lanesOfALimit}};
  int found = 0;
  for (int i = 1; i < argc; ++i)
    for (auto [name, run] : scenarios)
      if (std::strcmp(argv[i], name) == 0)
        run(), ++found;
  CHECK(found > 0 && found == argc - 1);
}
