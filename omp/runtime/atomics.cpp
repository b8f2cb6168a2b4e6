// Atomic accesses are tiny ordered sections. Those too wide for an instruction arrive as calls of
// libatomic, and the section alone makes them atomic.
#include "omp/runtime/interface.h"
#include "omp/runtime/order.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <cstring>

using namespace ebb::runtime;
using namespace ebb::runtime::omp;

static void copy(void *to, const void *from, size_t bytes) {
  willRead(from, bytes);
  willWrite(to, bytes);
  std::memmove(to, from, bytes);
  noteMoved(to, from, bytes);
}

extern "C" {

void __ebb_omp_begin_atomic(const void *address) { enterSection(address); }
void __ebb_omp_end_atomic() { leaveSection(); }

void __ebb_omp_fence(const void *key) { noteReleased(key); }

void __ebb_kmpc_flush(Location *) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  noteReleased(nullptr);
}

void __ebb_omp_note_poll(const char *place, int32_t flushes) {
  if (Order::current && (!flushes || context().replayLog))
    fail("%s: a thread spins on a plain variable, %s. Read and write the flag with `omp atomic`.",
         place, flushes ? "which the replay of a checkpoint cannot repeat" : "with no flush");
  noteAcquired(nullptr);
}

void __ebb_atomic_load(size_t bytes, void *object, void *result, int) {
  enterSection(object);
  copy(result, object, bytes);
  leaveSection();
}

void __ebb_atomic_store(size_t bytes, void *object, void *value, int) {
  enterSection(object);
  copy(object, value, bytes);
  leaveSection();
}

void __ebb_atomic_exchange(size_t bytes, void *object, void *value, void *result, int) {
  enterSection(object);
  copy(result, object, bytes);
  copy(object, value, bytes);
  leaveSection();
}

bool __ebb_atomic_compare_exchange(size_t bytes, void *object, void *expected, void *value, int,
                                   int) {
  enterSection(object);
  willRead(object, bytes);
  willRead(expected, bytes);
  bool equal = std::memcmp(object, expected, bytes) == 0;
  equal ? copy(object, value, bytes) : copy(expected, object, bytes);
  leaveSection();
  return equal;
}
}
