#include "runtime/tape/fresh_pages.h"

#include "runtime/abi/interface.h"
#include "runtime/support/mappings.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <pthread.h>
#include <sched.h>
#include <utility>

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

void fetchPagesInStep() {
  constexpr intptr_t Period = 12, MostAhead = 8 * HugePage;
  static constinit thread_local intptr_t meetings, filled;
  static constinit thread_local Range before = {};
  if (++meetings % Period != 0)
    return;
  Range room = rangeOf(__ebb_thread.tapeTop, __ebb_thread.tapeEnd - __ebb_thread.tapeTop);
  if (Range old = std::exchange(before, room); old.contains(room))
    filled = std::min(room.begin - old.begin, MostAhead);
  for (intptr_t page = (room.begin & -HugePage) + HugePage;
       page < std::min(room.begin + filled, room.end); page += HugePage)
    *reinterpret_cast<volatile char *>(page) = 0;
}

} // namespace ebb::runtime
