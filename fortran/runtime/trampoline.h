// An internal procedure that is passed as an argument is a few instructions in its host's frame.
// They load the address of the host's variables and jump to the procedure.
#ifndef EBB_FORTRAN_RUNTIME_TRAMPOLINE_H
#define EBB_FORTRAN_RUNTIME_TRAMPOLINE_H

#include <cstdint>

namespace ebb::fortran {

/// The code that llvm.init.trampoline writes on x86-64.
struct [[gnu::packed]] Trampoline {
  uint16_t loadR11 = 0xBB49;
  const void *procedure;
  uint16_t loadR10 = 0xBA49;
  void *host;
  uint8_t jumpToR11[3] = {0x49, 0xFF, 0xE3};
};

} // namespace ebb::fortran

extern "C" {
/// Lets a trampoline run. lld gives no program an executable stack unless it is told to.
void __ebb_fortran_allow_trampoline(const void *trampoline);

/// If `code` is a trampoline to this procedure, returns the host's variables, and otherwise null.
void *__ebb_fortran_host(const void *code, const void *procedure);
}

#endif
