#include "fortran/runtime/trampoline.h"

#include "runtime/replay/replay.h"
#include "runtime/support/error.h"

#include <cerrno>
#include <cstring>
#include <sys/mman.h>

using ebb::fortran::Trampoline;

void __ebb_fortran_allow_trampoline(const void *trampoline) {
  // A host that is called in a loop has its frame in the same place each time.
  static thread_local const void *allowed = nullptr;
  if (trampoline == allowed)
    return;
  constexpr uintptr_t PageBytes = 4096;
  const auto begin = reinterpret_cast<uintptr_t>(trampoline), page = begin & -PageBytes;
  if (mprotect(reinterpret_cast<void *>(page), begin + sizeof(Trampoline) - page,
               PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    ebb::runtime::fail("an internal procedure is passed as an argument, which needs code on the "
                       "stack, and the system forbids that (%s). Make it a module procedure.",
                       std::strerror(errno));
  allowed = trampoline;
}

void *__ebb_fortran_host(const void *code, const void *procedure) {
  const auto &found = *static_cast<const Trampoline *>(code);
  const Trampoline expected{};
  const bool matches = found.loadR11 == expected.loadR11 && found.procedure == procedure &&
                       found.loadR10 == expected.loadR10;
  if (!matches)
    return nullptr;
  ebb::runtime::willRead(&found, sizeof found);
  return found.host;
}
