// Functions whose derivatives are right, wrong or beyond checking, each in one way.
#include <ebb/check.h>
#include <ebb/rules.h>

#include <cmath>
#include <cstdio>
#include <cstring>

static double x[3] = {0.7, -1300, 0}, dx[3] = {5, 5, 5}, y[2], dy[2];
static float xf[2] = {0.7F, 1.3F}, dxf[2];
static int calls;

static double cancelling() { return std::exp(std::log(3 * x[0]) + 0.1) / x[0] / 7; }
static double smooth() { return std::exp(x[0] + x[2]) * std::sqrt(-x[1]); }

static double cube(double a) { return a * a * a; }
static void cubeForward(const double *a, const double *da, const double *, double *dz) {
  *dz = 3 * *a * *a * *da;
}
static void cubeReverseWrongly(const double *a, double *da, const double *, const double *dz) {
  *da += 2 * *a * *a * *dz;
}
EBB_RULE(cube, NULL, cubeForward, cubeReverseWrongly);

/// The state is input and output at once, and nothing is returned.
static double advance() {
  y[0] = x[0] * x[1];
  x[0] = std::sin(x[0]) * y[0];
  return 0;
}

static void checkRing(bool wrongOnOne) {
  int rank, ranks;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  double own = 1 + rank, unused = 0;
  auto f = [&] {
    double neighbour;
    MPI_Sendrecv(&own, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, &neighbour, 1, MPI_DOUBLE,
                 (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return own * own * (wrongOnOne && rank == 2 ? ebb_detach(neighbour) : neighbour);
  };
  int right = ebb::check_ranks(MPI_COMM_WORLD, f, ebb::wrt(own, unused)), votes;
  MPI_Allreduce(&right, &votes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0 && votes == (wrongOnOne ? 0 : ranks))
    std::puts("as expected");
}

template <class Function> static bool check(Function f) { return ebb::check(f, ebb::wrt(x, dx)); }

static bool checkCopy() {
  const double copy = x[0];
  return check([&] { return copy * copy; });
}

static bool checkWithNull(double (*f)(void *)) {
  ebb_var input = ebb_wrt(static_cast<double *>(nullptr), dx, 3);
  return ebb_check(f, nullptr, &input, 1);
}

static const struct {
  const char *name;
  bool right;
  bool (*run)();
} Cases[] = {
    {"smooth", true, [] { return check([] { return smooth(); }); }},
    {"single", true,
     [] { return ebb::check([] { return xf[0] * expf(xf[1]); }, ebb::wrt(xf, dxf)); }},
    {"single-inside", true,
     [] { return check([] { return expf(static_cast<float>(9 * x[0])); }); }},
    {"state", true,
     [] {
       return ebb::check([] { return advance(); }, ebb::wrt(x, dx), ebb::output(x, dx),
                         ebb::output(y, dy), ebb::constant(xf));
     }},
    {"linear", true, [] { return check([] { return 3 * x[0] - x[1]; }); }},
    {"nearly", true, [] { return check([] { return x[0] + 1e-6 * ebb_detach(x[0]); }); }},
    {"hidden", false, [] { return check([] { return smooth() + 1e-2 * ebb_detach(smooth()); }); }},
    {"lopsided", false, [] { return check([] { return cube(x[0]); }); }},
    {"singular", false, [] { return check([] { return std::sqrt(x[2]); }); }},
    {"overflowing", false, [] { return check([] { return std::exp(-x[1]); }); }},
    {"drifting", false, [] { return check([] { return x[0] * ++calls; }); }},
    {"rough", false, [] { return check([] { return std::fmod(std::floor(1e12 * x[0]), 97); }); }},
    {"cancelling", false, [] { return check(cancelling); }},
    {"copied", false, checkCopy},
    {"null-function", false, [] { return checkWithNull(nullptr); }},
    {"null-values", false, [] { return checkWithNull([](void *) { return x[0]; }); }}};

int main(int, char **argv) {
  if (std::strncmp(argv[1], "ring", 4) == 0)
    checkRing(/*wrongOnOne=*/argv[1][4] != 0);
  for (const auto &each : Cases)
    if (std::strcmp(argv[1], each.name) == 0 && each.run() == each.right)
      if (x[0] == 0.7 && x[1] == -1300 && y[0] == 0 && dx[0] == 5 && dx[2] == 5)
        std::puts("as expected");
}
