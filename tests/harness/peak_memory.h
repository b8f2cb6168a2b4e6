/* The most memory that the process has had, for tests of bounds. */
#ifndef EBB_TESTS_HARNESS_PEAK_MEMORY_H
#define EBB_TESTS_HARNESS_PEAK_MEMORY_H

#include <sys/prctl.h>
#include <sys/resource.h>

/* How many huge pages a mirror touches depends on where the kernel happens to put the heap. */
static inline void count_in_small_pages(void) { prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); }

static inline long peak_bytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * usage.ru_maxrss;
}

#endif
