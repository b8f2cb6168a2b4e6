#include "runtime/support/read_only.h"

#include <algorithm>
#include <dlfcn.h>
#include <elf.h>
#include <span>

namespace ebb::runtime {

/// lld puts all that is never written, or only by the loader, before all that is.
Range readOnlyDataAround(const void *address) {
  Dl_info file;
  dladdr(address, &file);
  const auto *image = static_cast<const char *>(file.dli_fbase);
  const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(image);
  const std::span segments(reinterpret_cast<const Elf64_Phdr *>(image + header.e_phoff),
                           header.e_phnum);
  const Elf64_Addr start = std::ranges::find(segments, PT_LOAD, &Elf64_Phdr::p_type)->p_vaddr;
  Elf64_Addr end = start;
  for (const Elf64_Phdr &segment : segments)
    if (segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W)))
      end = std::max(end, segment.p_vaddr + segment.p_memsz);
  return rangeOf(image, end - start);
}

/// A constructor of the user's may make a request.
[[gnu::init_priority(101)]] const Range readOnlyData = readOnlyDataAround(&readOnlyData);

} // namespace ebb::runtime
