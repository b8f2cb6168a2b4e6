// The mirror: address space, reserved but not backed, at a fixed distance from all of the process's
// memory and from a wide margin around it. It is all zero between requests. Requests that run at
// the same time have different mirrors.
#ifndef EBB_RUNTIME_MIRROR_H
#define EBB_RUNTIME_MIRROR_H

#include "runtime/mappings.h"

#include <chrono>
#include <cstddef>

namespace ebb::runtime {

struct MirrorPlane;

/// The use of one plane, for the length of a request. The plane is cleaned when the lease ends, and
/// keeps its pages for the next one.
class PlaneLease {
public:
  PlaneLease();
  PlaneLease(const PlaneLease &) = delete;
  ~PlaneLease();

  intptr_t offset() const;

private:
  MirrorPlane *plane;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

/// Zeroes a part of a plane. Large parts cost no memory for the pages that have not been touched.
void zeroMirror(void *derivatives, size_t bytes);

/// Makes sure that new memory has a mirror, by extending it if need be, or stops the program.
void ensureMirrored(const void *memory, size_t bytes);

} // namespace ebb::runtime

#endif
