// Times ADOL-C's gradient of a kernel that defines `evaluate`, and prints the seconds. The kernel's
// source is put in front of this file with -include, and ebb has no part in the build. The argument
// is a file with ebb's gradient, which ADOL-C's must match.
//
// ADOL-C has two ways to a gradient at a new point, and the faster one counts:
// - Tape the function, keeping its values, and sweep back. This counts the taping, because a tape
//   holds the branches of one point only, and these kernels branch on their data.
// - Play an old tape forward, and sweep back. This leaves the taping out. It is right only if no
//   branch has changed, so allowing it favours ADOL-C.
// Neither writes to disk, and the best of the repeats finds its memory mapped, as ebb's does.
#include "../kernels/kernel.h"
#include "../kernels/measure.h"

#include <adolc/adouble.h>
#include <adolc/drivers/drivers.h>
#include <adolc/interfaces.h>
#include <adolc/taping.h>
#include <algorithm>
#include <fstream>
#include <malloc.h>
#include <vector>

namespace peer {

constexpr short Tag = 1;
constexpr int Repeats = 2;
constexpr unsigned BufferLength = 1U << 30; // Only the pages in use take memory.

std::vector<double> point;

void require(bool condition, const char *complaint) {
  if (condition)
    return;
  fprintf(stderr, "%s\n", complaint);
  exit(1);
}

void tapeAndReverse(const void *problem, double *result) {
  trace_on(Tag, /*keepTaylors=*/1, BufferLength, BufferLength, BufferLength, BufferLength);
  {
    std::vector<adouble> input(point.size());
    for (size_t i = 0; i < point.size(); i++)
      input[i] <<= point[i];
    double value;
    evaluate(problem, input.data()) >>= value;
  }
  trace_off();
  double weight = 1;
  fos_reverse(Tag, 1, static_cast<int>(point.size()), &weight, result);
}

bool stayedInMemory() {
  size_t stats[STAT_SIZE];
  tapestats(Tag, stats);
  return std::max({stats[NUM_OPERATIONS], stats[NUM_LOCATIONS], stats[NUM_VALUES],
                   stats[TAY_STACK_SIZE]}) < BufferLength;
}

} // namespace peer

void declare_input(const double *values, size_t count) {
  peer::point.assign(values, values + count);
}

void declare_hand_adjoint(hand_adjoint *) {}

int main(int argc, char **argv) {
  using namespace peer;
  require(argc == 2, "usage: adolc FILE_WITH_EBBS_GRADIENT");
  // What ADOL-C frees between gradients stays mapped.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  const void *problem = set_up();
  int n = static_cast<int>(point.size());
  std::vector<double> expected(n), taped(n), replayed(n);
  std::ifstream file(argv[1], std::ios::binary);
  file.read(reinterpret_cast<char *>(expected.data()), n * sizeof(double));
  require(file.good(), "cannot read ebb's gradient");

  double taping = INFINITY, replaying = INFINITY;
  for (int repeat = 0; repeat < Repeats; repeat++) {
    KEEP_BEST(taping, tapeAndReverse(problem, taped.data()));
    require(stayedInMemory(), "ADOL-C's tape outgrew its buffers");
    check_each("ADOL-C's gradient", taped.data(), expected.data(), n);
    KEEP_BEST(replaying, gradient(Tag, n, point.data(), replayed.data()));
    check_each("ADOL-C's replayed gradient", replayed.data(), expected.data(), n);
  }
  printf("%g\n", std::min(taping, replaying));
}
