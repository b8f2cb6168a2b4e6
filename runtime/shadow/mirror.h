// The mirror: address space, reserved but not backed, at a fixed distance from the process's
// memory. It is all zero between requests. Requests that run at the same time have different
// planes, and take turns if the address space has no room for them all.
//
// A plane covers all that is mapped when it is leased. It grows when the request announces new
// memory, or else when the derivatives of that memory are first touched (faults.h).
//
// A request is *small* if it ends with its touch log open (touch_log.h). A thread that has made
// some of those in a row keeps its planes, and needs no lock and no system call for the next.
#ifndef EBB_RUNTIME_SHADOW_MIRROR_H
#define EBB_RUNTIME_SHADOW_MIRROR_H

#include "runtime/shadow/faults.h"
#include "runtime/support/mappings.h"

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

namespace ebb::runtime {

/// One thread's use of some planes, for the length of a request. They are cleaned when it ends.
class PlaneLease {
public:
  explicit PlaneLease(size_t count = 1);
  PlaneLease(const PlaneLease &) = delete;
  ~PlaneLease();

  intptr_t offset(size_t plane = 0) const;

  /// Announces an access, as __ebb_will_touch does.
  void willTouch(uintptr_t one, uintptr_t other, size_t bytes);
  /// Makes ready for a request that may touch anything, and does not tell.
  void closeTouchLog();

private:
  struct Holding;
  struct Kept;

  void watchFaults();
  void addToLog(uintptr_t low, uintptr_t high, size_t bytes);

  std::unique_ptr<Holding> held;
  size_t count;
  /// Empty while the thread works in planes that it has kept.
  std::optional<FaultWatch> faults;
  std::chrono::steady_clock::time_point start;
};

/// Zeroes a part of a plane. Large parts cost no memory for the pages that have not been touched.
void zeroMirror(void *derivatives, size_t bytes);

/// Gives new memory a mirror in the planes of this thread's request, if there is room just now.
bool tryToMirror(const void *memory, size_t bytes);
/// The same, but this waits for room, or stops the program.
void ensureMirrored(const void *memory, size_t bytes);

/// Replaces a block whose mirror has no room by one at other addresses.
void *exchangeBlock(void *block, size_t bytes, const std::function<void *()> &allocate,
                    const std::function<void(void *)> &release);

/// Allocates a block that has a mirror. Returns null if `allocate` does.
template <class Allocate, class Release>
void *allocateMirrored(size_t bytes, Allocate allocate, Release release) {
  void *block = allocate();
  return tryToMirror(block, bytes) ? block : exchangeBlock(block, bytes, allocate, release);
}

/// Extends the mirror over an address that has faulted, if it is that of some memory's derivatives.
/// Returns whether the access can be tried again.
bool repairMirror(intptr_t address, bool unmapped);

/// Zeroed pages for a sparse table of the runtime's, or null. They lie apart from the program's
/// memory and have no mirror, so they take no room in each plane.
void *mapTable(size_t bytes);
void unmapTable(void *table, size_t bytes);

} // namespace ebb::runtime

#endif
