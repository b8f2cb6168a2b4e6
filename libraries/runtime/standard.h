// The runtime functions that the stand-ins for libc and libstdc++ call.
#ifndef EBB_LIBRARIES_RUNTIME_STANDARD_H
#define EBB_LIBRARIES_RUNTIME_STANDARD_H

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <iosfwd>
#include <span>
#include <vector>

namespace ebb::runtime {

/// The room that libstdc++ needs before a thrown object.
inline constexpr size_t ExceptionHeaderBytes = 128;

/// The reals and strings that a scanf has assigned, and how much text it had read by the end of the
/// last.
struct Scanned {
  std::vector<std::span<char>> reals, texts;
  size_t length;
};
/// Of this thread.
inline Scanned &lastScan() {
  thread_local Scanned scanned;
  return scanned;
}

} // namespace ebb::runtime

extern "C" {
// Text of unknown length is read in two steps, so that the program allocates its room in between. A
// fetch returns the length, or -1 if the destination is to be left alone.
ptrdiff_t __ebb_fetch_line(std::istream &in, char delimiter);
ptrdiff_t __ebb_fetch_word(std::istream &in);
ptrdiff_t __ebb_fetch_contents(std::stringbuf &buffer, bool clear);
ptrdiff_t __ebb_fetch_file_line(FILE *file, int delimiter);
/// The same for the path that a function of std::filesystem returns. It takes up to three pointers.
ptrdiff_t __ebb_fetch_path(const void *function, const void *, const void *, const void *);
/// The same for what a member function would make of a path, given up to two words.
ptrdiff_t __ebb_fetch_changed_path(const void *function, const void *path, uintptr_t, uintptr_t);
void __ebb_take_text(char *destination, size_t length) noexcept;

// The runtime keeps a reference to each exception that the program makes, so that libstdc++ never
// frees one behind its back.
void __ebb_end_catch();
void __ebb_release_exception(void *object) noexcept;
/// Destroys an exception that has no other reference left. Returns its memory, or null if none.
void *__ebb_destroy_dead_exception();

/// Takes the place of setjmp: a jump to the buffer stops the program.
void __ebb_set_jump_trap(void *buffer) noexcept;

/// Two bytes of AddressSanitizer's shadow, which serve for an access of up to 16.
uint16_t __ebb_read_shadow(uintptr_t address) noexcept;
}

#endif
