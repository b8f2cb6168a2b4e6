// What the functions of libc that replays repeat will read, where only they can tell how much. A
// recording keeps those bytes.
#include "runtime/replay/replay.h"

#include <cstring>
#include <cwchar>

using namespace ebb::runtime;

namespace {

void willReadWide(const wchar_t *text, size_t length) { willRead(text, length * sizeof *text); }

} // namespace

extern "C" {

/// The limit may lie beyond the object, if the byte is sure to come first.
const void *__ebb_memchr(const char *memory, int byte, size_t limit) {
  const auto *found = static_cast<const char *>(std::memchr(memory, byte, limit));
  willRead(memory, found ? found + 1 - memory : limit);
  return found;
}

const void *__ebb_rawmemchr(const void *memory, int byte) {
  const auto *found = static_cast<const char *>(rawmemchr(memory, byte));
  willRead(memory, found + 1 - static_cast<const char *>(memory));
  return found;
}

const void *__ebb_memmem(const void *memory, size_t bytes, const void *pattern, size_t length) {
  willRead(memory, bytes);
  willRead(pattern, length);
  return memmem(memory, bytes, pattern, length);
}

size_t __ebb_wcslen(const wchar_t *text) {
  size_t length = std::wcslen(text);
  willReadWide(text, length + 1);
  return length;
}

int __ebb_wcscmp(const wchar_t *first, const wchar_t *second) {
  __ebb_wcslen(first);
  __ebb_wcslen(second);
  return std::wcscmp(first, second);
}

int __ebb_wmemcmp(const wchar_t *first, const wchar_t *second, size_t length) {
  willReadWide(first, length);
  willReadWide(second, length);
  return std::wmemcmp(first, second, length);
}

const wchar_t *__ebb_wmemchr(const wchar_t *text, wchar_t wanted, size_t length) {
  const wchar_t *found = std::wmemchr(text, wanted, length);
  willReadWide(text, found ? found + 1 - text : length);
  return found;
}
}
