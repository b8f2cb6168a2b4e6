// The functions of <stdio.h> and <unistd.h> whose writes only their outcome tells. A short read
// leaves the rest of a buffer, and its derivatives, alone.
#include "libraries/runtime/effects.h"
#include "libraries/runtime/standard.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string>
#include <sys/uio.h>
#include <unistd.h>

namespace ebb::runtime {
namespace {

/// The places that a scanf format assigns to. The library allocates each string, so that its length
/// is known before the program's memory is written.
class Scan {
public:
  Scan(const char *original, va_list arguments) {
    for (const char *at = original; *at;) {
      format += *at;
      if (*at++ == '%')
        at = parseConversion(at, arguments);
    }
  }

  /// Calls `function(source, format, ...)`, unless this is a replay.
  template <class Function, class Source> int run(Function function, Source source) {
    std::array<void *, 2 * MostTargets> pointers{};
    int length = 0;
    for (void **next = pointers.data(); Target & target : targets) {
      *next++ = target.isString ? &target.text : target.memory;
      if (target.isReal || target.isString)
        *next++ = &length;
      willWrite(target.memory, target.bytes);
    }
    int assigned = once([&] {
      return std::apply([&](auto... all) { return function(source, format.c_str(), all...); },
                        pointers);
    });
    Scanned &scanned = lastScan();
    scanned.reals.clear();
    scanned.texts.clear();
    scanned.length = logged([&] { return length; });
    int left = assigned;
    for (Target &target : targets)
      if (target.isPosition || left-- > 0) {
        target.deliver();
        if (target.isReal)
          scanned.reals.emplace_back(static_cast<char *>(target.memory), target.bytes);
        else if (target.isString)
          scanned.texts.emplace_back(static_cast<char *>(target.memory), target.bytes - 1);
      }
    return assigned;
  }

private:
  static constexpr size_t MostTargets = 64;

  struct Target {
    void *memory;
    size_t bytes;
    bool isString, isPosition, isReal;
    char *text = nullptr;

    void deliver() {
      if (isString) {
        bytes = logged([&] { return std::strlen(text) + 1; });
        willWrite(memory, bytes);
        std::copy_n(text, text ? bytes : 0, static_cast<char *>(memory));
        std::free(text);
      }
      __ebb_after_input(memory, bytes);
    }
  };

  static size_t bytesOf(char conversion, std::string_view length, size_t width) {
    if (conversion == 's' || conversion == '[')
      return 0;
    if (conversion == 'c')
      return std::max<size_t>(width, 1);
    if (std::strchr("aefgAEFG", conversion))
      return length.empty() ? sizeof(float) : length == "l" ? sizeof(double) : sizeof(long double);
    if (length.starts_with('h'))
      return length == "h" ? sizeof(short) : sizeof(char);
    return length.empty() && conversion != 'p' ? sizeof(int) : sizeof(long);
  }

  /// Takes what follows a percent sign, and returns where it ends.
  const char *parseConversion(const char *begin, va_list arguments) {
    const char *modifiers = begin + std::strspn(begin, "*'0123456789");
    std::string_view length(modifiers, std::strspn(modifiers, "hljztLq"));
    const char *last = length.data() + length.size();
    char conversion = *last;
    bool isString = conversion == 's' || conversion == '[';
    if (conversion == '[')
      last = std::strchr(last + (last[1] == '^' ? 2 : 1) + 1, ']');
    bool isWide = (isString || conversion == 'c') && !length.empty();
    if (!conversion || !last || std::strchr("$mCS", conversion) || isWide ||
        targets.size() == MostTargets)
      fail("ebb cannot tell what the scanf conversion '%%%s' writes. Use at most %zu conversions, "
           "with no wide characters, `m` or `$`.",
           begin, MostTargets);

    bool assigns = *begin != '*' && conversion != '%';
    format.append(begin, modifiers).append(assigns && isString ? "m" : "");
    format.append(modifiers, last + 1);
    bool isReal = std::strchr("aefgAEFG", conversion);
    if (assigns)
      targets.push_back({va_arg(arguments, void *), bytesOf(conversion, length, std::atoi(begin)),
                         isString, conversion == 'n', isReal});
    if (assigns && (isReal || isString))
      format += "%n";
    return last + 1;
  }

  std::string format;
  std::vector<Target> targets;
};

size_t formattedBytes(const char *format, va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  int length = std::vsnprintf(nullptr, 0, format, copy);
  va_end(copy);
  return std::max(length, 0) + 1;
}

/// Text that is printed counts as input. The strings that went into it may be gone by a replay.
template <class Call>
int print(char *text, size_t capacity, const char *format, va_list arguments, Call call) {
  size_t bytes = logged([&] { return std::min(capacity, formattedBytes(format, arguments)); });
  __ebb_before_write(text, bytes);
  int length = once(call);
  __ebb_after_input(text, bytes);
  return length;
}

template <class Call> ssize_t receiveParts(const iovec *parts, int count, Call call) {
  const std::span all(parts, std::max(count, 0));
  willRead(parts, all.size_bytes());
  for (const iovec &part : all)
    willWrite(part.iov_base, part.iov_len);
  ssize_t bytes = once(call);
  size_t left = std::max<ssize_t>(bytes, 0);
  for (const iovec &part : all) {
    __ebb_after_input(part.iov_base, std::min(left, part.iov_len));
    left -= std::min(left, part.iov_len);
  }
  return bytes;
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

/// The body of a variadic function that hands its arguments to `call`, as `arguments`.
#define FORWARD_VARIADIC(call)                                                                     \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  int result = call;                                                                               \
  va_end(arguments);                                                                               \
  return result

extern "C" {

size_t __ebb_fread(void *buffer, size_t size, size_t count, FILE *file) {
  size_t bytes = size * count;
  return bytes ? receive(buffer, bytes, [&] { return std::fread(buffer, 1, bytes, file); }) / size
               : 0;
}

ssize_t __ebb_read(int file, void *buffer, size_t bytes) {
  return receive(buffer, bytes, [&] { return read(file, buffer, bytes); });
}

ssize_t __ebb_pread(int file, void *buffer, size_t bytes, off_t offset) {
  return receive(buffer, bytes, [&] { return pread(file, buffer, bytes, offset); });
}

ssize_t __ebb_readv(int file, const iovec *parts, int count) {
  return receiveParts(parts, count, [&] { return readv(file, parts, count); });
}

ssize_t __ebb_preadv(int file, const iovec *parts, int count, off_t offset) {
  return receiveParts(parts, count, [&] { return preadv(file, parts, count, offset); });
}

int __ebb_mkstemp(char *name) {
  size_t length = logged([&] { return std::strlen(name); });
  willWrite(name, length);
  int file = once([&] { return mkstemp(name); });
  __ebb_after_input(name, length);
  return file;
}

// A buffer in the program's memory would be part of the snapshots, and change behind their back.
// So the library keeps its own.
int __ebb_setvbuf(FILE *file, char *, int mode, size_t bytes) {
  return once([&] { return std::setvbuf(file, nullptr, mode, bytes); });
}

void __ebb_setbuf(FILE *file, char *buffer) {
  __ebb_setvbuf(file, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

int __ebb_vsnprintf(char *text, size_t capacity, const char *format, va_list arguments) {
  return print(text, capacity, format, arguments,
               [&] { return std::vsnprintf(text, capacity, format, arguments); });
}

// Not by vsnprintf, which empties the text first: programs append with sprintf(s, "%s...", s).
int __ebb_vsprintf(char *text, const char *format, va_list arguments) {
  return print(text, SIZE_MAX, format, arguments,
               [&] { return std::vsprintf(text, format, arguments); });
}

int __ebb_vsscanf(const char *text, const char *format, va_list arguments) {
  return Scan(format, arguments).run(std::sscanf, text);
}

int __ebb_vfscanf(FILE *file, const char *format, va_list arguments) {
  return Scan(format, arguments).run(std::fscanf, file);
}

int __ebb_snprintf(char *text, size_t capacity, const char *format, ...) {
  FORWARD_VARIADIC(__ebb_vsnprintf(text, capacity, format, arguments));
}

int __ebb_sprintf(char *text, const char *format, ...) {
  FORWARD_VARIADIC(__ebb_vsprintf(text, format, arguments));
}

int __ebb_sscanf(const char *text, const char *format, ...) {
  FORWARD_VARIADIC(__ebb_vsscanf(text, format, arguments));
}

int __ebb_fscanf(FILE *file, const char *format, ...) {
  FORWARD_VARIADIC(__ebb_vfscanf(file, format, arguments));
}

int __ebb_scanf(const char *format, ...) {
  FORWARD_VARIADIC(__ebb_vfscanf(stdin, format, arguments));
}
}
