#include "omp/runtime/wait.h"

#include <climits>
#include <cstdlib>
#include <iterator>
#include <linux/futex.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ebb::runtime::omp {

int spinsBeforeSleep() {
  static const int spins = [] {
    const char *policy = std::getenv("OMP_WAIT_POLICY");
    return policy && strcasecmp(policy, "passive") == 0 ? 20 : 1000;
  }();
  return spins;
}

static constinit Bell bells[127];

void Bell::ringAll() {
  for (Bell &bell : bells)
    bell.ring();
}

Bell &Bell::at(const void *key) {
  return bells[reinterpret_cast<uintptr_t>(key) % std::size(bells)];
}

void Bell::sleep(uint32_t heard) { syscall(SYS_futex, &rings, FUTEX_WAIT_PRIVATE, heard, nullptr); }

void Bell::ring() {
  if (sleepers == 0)
    return;
  ++rings;
  syscall(SYS_futex, &rings, FUTEX_WAKE_PRIVATE, INT_MAX);
}

} // namespace ebb::runtime::omp
