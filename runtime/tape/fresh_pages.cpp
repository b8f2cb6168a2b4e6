#include "runtime/tape/fresh_pages.h"

#include "runtime/support/mappings.h"

#include <atomic>
#include <csignal>
#include <pthread.h>
#include <sched.h>

namespace ebb::runtime {
namespace {

constinit std::atomic<bool> fetching;
/// Belongs to whoever has set the flag.
constinit std::span<char> wanted;

/// It is no std::thread, whose first use of the heap would map an arena.
void *touchPages(void * /*unused*/) {
  // The sweep is at the first page already. A read would get the shared page of zeros.
  for (size_t at = HugePage; at < wanted.size(); at += HugePage) {
    char zero = 0;
    std::atomic_ref(wanted[at]).compare_exchange_strong(zero, 0);
  }
  fetching = false;
  return nullptr;
}

bool mayUseSecondCore() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1;
}

} // namespace

void fetchPagesAhead(std::span<char> mapping) {
  if (!mayUseSecondCore() || fetching.exchange(true))
    return;
  wanted = mapping;
  // The thread inherits this mask, so the program's signals stay with its own threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t thread{}; pthread_create(&thread, nullptr, touchPages, nullptr) == 0)
    pthread_detach(thread);
  else
    fetching = false;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool isFetchingPages() { return fetching; }

} // namespace ebb::runtime
