// How much more memory the process can take before the kernel kills it, or another.
#ifndef EBB_RUNTIME_SUPPORT_HEADROOM_H
#define EBB_RUNTIME_SUPPORT_HEADROOM_H

#include <cstddef>
#include <string>

namespace ebb::runtime {

/// The least that is free in the machine and in each control group around the process, less a
/// sixteenth of each, but at most 1 GiB, for everything else. Caches count as free, and so does the
/// machine's swap. What cannot be read sets no limit. `root` is put before /proc and /sys.
size_t memoryHeadroom(const std::string &root = "");

} // namespace ebb::runtime

#endif
