// How much address space the system allows the process. Pages count even if they are never touched.
#ifndef EBB_RUNTIME_SHADOW_ALLOWANCE_H
#define EBB_RUNTIME_SHADOW_ALLOWANCE_H

#include <cstdint>

namespace ebb::runtime {

struct Allowance {
  /// All mappings, in bytes: `ulimit -v`.
  intptr_t mapped;
  /// The writable ones: `ulimit -d`, or a part of the machine if the kernel does not overcommit.
  intptr_t writable;
  /// Their number: vm.max_map_count.
  intptr_t mappings;
};

Allowance findAllowance();

} // namespace ebb::runtime

#endif
