// Tells when the list of the process's mappings is worth reading again. Reading it takes far longer
// than a small request, but the kernel gives the mappings' total size at once.
#ifndef EBB_RUNTIME_SHADOW_MAPPING_WATCH_H
#define EBB_RUNTIME_SHADOW_MAPPING_WATCH_H

#include <chrono>
#include <cstdint>
#include <optional>
#include <sys/types.h>

namespace ebb::runtime {

class MappingWatch {
public:
  using Clock = std::chrono::steady_clock;

  /// In bytes.
  struct Totals {
    intptr_t mapped = 0, writable = 0;
  };

  /// A change beyond the tolerance always calls for a look. Smaller ones do while looks take little
  /// of the time. The runtime's `own` mappings do not count.
  bool lookIsDue(Totals own, intptr_t tolerance);
  /// Notes the end of the look that was due.
  void looked();

private:
  bool open();
  std::optional<Totals> read(Totals own);

  /// The program may have closed the file, or forked, since it was opened.
  int file = -1;
  dev_t device = 0;
  ino_t inode = 0;
  pid_t process = 0;

  std::optional<Totals> seen;
  Clock::time_point lastLook, restUntil;
};

} // namespace ebb::runtime

#endif
