// A one-time initialisation is harmless while one thread runs. Among several it orders their work,
// and the reverse sweep would not know that order.
#include "libraries/runtime/standard.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

using namespace ebb::runtime;

void __ebb_require_one_thread(const char *function) noexcept {
  if (context().concurrent)
    fail("%s is called in a parallel region, and ebb cannot reverse the order that it gives the "
         "threads. Use `#pragma omp critical` or an omp_lock_t.",
         function);
}
