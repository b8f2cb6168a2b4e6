#include "runtime/support/read_only.h"

#include <algorithm>
#include <elf.h>
#include <span>

/// The linker defines this as the start of the file's image.
extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace ebb::runtime {

/// lld puts all that is never written, or only by the loader, before all that is.
static Range findReadOnlyData() {
  const auto *image = reinterpret_cast<const char *>(&__ehdr_start);
  const std::span segments(reinterpret_cast<const Elf64_Phdr *>(image + __ehdr_start.e_phoff),
                           __ehdr_start.e_phnum);
  const Elf64_Addr start = std::ranges::find(segments, PT_LOAD, &Elf64_Phdr::p_type)->p_vaddr;
  Elf64_Addr end = start;
  for (const Elf64_Phdr &segment : segments)
    if (segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W)))
      end = std::max(end, segment.p_vaddr + segment.p_memsz);
  return rangeOf(image, end - start);
}

/// A constructor of the user's may make a request.
[[gnu::init_priority(101)]] const Range readOnlyData = findReadOnlyData();

} // namespace ebb::runtime
