// Input from C++ streams whose writes only its outcome tells. A real that is not read keeps its
// value and its derivative.
#include "libraries/runtime/effects.h"
#include "libraries/runtime/standard.h"

#include <charconv>
#include <complex>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace ebb::runtime {
namespace {

/// From a fetch until it is taken. Not used in replays.
thread_local std::string fetched;

/// `read` fills `fetched`, and says whether the destination is to be assigned.
template <class Read> ptrdiff_t fetch(Read read) {
  return once([&] { return read() ? static_cast<ptrdiff_t>(fetched.size()) : -1; });
}

/// For the functions that assign their string only if the stream is in order. They never leave the
/// separator in it.
template <class Read> ptrdiff_t fetchUpTo(char separator, Read read) {
  return fetch([&] {
    fetched = separator;
    read();
    return fetched != std::string_view(&separator, 1);
  });
}

template <class Number> std::istream &extract(std::istream &in, Number &number) {
  willWrite(&number, sizeof number);
  bool assigned = once([&] {
    // These bytes are a NaN, which a stream never reads.
    std::array<unsigned char, sizeof number> untouched;
    untouched.fill(0xff);
    Number read;
    std::memcpy(static_cast<void *>(&read), untouched.data(), sizeof read);
    in >> read;
    bool changed = std::memcmp(&read, untouched.data(), sizeof read) != 0;
    if (changed)
      number = read;
    return changed;
  });
  if (assigned)
    __ebb_after_input(&number, sizeof number);
  return in;
}

template <class Real>
std::from_chars_result parse(const char *begin, const char *end, Real &real,
                             std::chars_format how) {
  willWrite(&real, sizeof real);
  // The text may be on the stack, and then a replay has it at another address.
  auto [length, error] = once([&] {
    std::from_chars_result result = std::from_chars(begin, end, real, how);
    return std::pair(result.ptr - begin, result.ec);
  });
  if (error == std::errc())
    __ebb_after_input(&real, sizeof real);
  return {begin + length, error};
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

ptrdiff_t __ebb_fetch_line(std::istream &in, char delimiter) {
  return fetchUpTo(delimiter, [&] { std::getline(in, fetched, delimiter); });
}

ptrdiff_t __ebb_fetch_word(std::istream &in) {
  return fetchUpTo(' ', [&] { in >> fetched; });
}

ptrdiff_t __ebb_fetch_contents(std::stringbuf &buffer, bool clear) {
  return fetch([&] {
    fetched = clear ? std::move(buffer).str() : buffer.str();
    return true;
  });
}

ptrdiff_t __ebb_fetch_file_line(FILE *file, int delimiter) {
  return fetch([&] {
    char *line = nullptr;
    size_t capacity = 0;
    ssize_t length = getdelim(&line, &capacity, delimiter, file);
    if (length >= 0)
      fetched.assign(line, length);
    std::free(line);
    return length >= 0;
  });
}

ptrdiff_t __ebb_fetch_path(const void *function, const void *first, const void *second,
                           const void *third) {
  using Function = std::filesystem::path(const void *, const void *, const void *);
  return fetch([&] {
    fetched = reinterpret_cast<Function *>(const_cast<void *>(function))(first, second, third);
    return true;
  });
}

ptrdiff_t __ebb_fetch_changed_path(const void *function, const void *path, uintptr_t first,
                                   uintptr_t second) {
  using Function = void(std::filesystem::path *, uintptr_t, uintptr_t);
  return fetch([&] {
    std::filesystem::path copy = *static_cast<const std::filesystem::path *>(path);
    reinterpret_cast<Function *>(const_cast<void *>(function))(&copy, first, second);
    fetched = copy;
    return true;
  });
}

void __ebb_take_text(char *destination, size_t length) noexcept {
  willWrite(destination, length);
  if (!replaying())
    fetched.copy(destination, length);
  __ebb_after_input(destination, length);
}

// These take the place of C++ functions, and have their signatures.
#pragma GCC diagnostic ignored "-Wreturn-type-c-linkage"
extern "C" {

#define DEFINE_EXTRACTION(name, Number)                                                            \
  std::istream &__ebb_extract_##name(std::istream &in, Number &number) {                           \
    return extract(in, number);                                                                    \
  }
DEFINE_EXTRACTION(float, float)
DEFINE_EXTRACTION(double, double)
DEFINE_EXTRACTION(long_double, long double)
DEFINE_EXTRACTION(complex_float, std::complex<float>)
DEFINE_EXTRACTION(complex_double, std::complex<double>)

std::istream &__ebb_stream_read(std::istream &in, char *buffer, std::streamsize bytes) {
  receive(buffer, bytes, [&] { return in.read(buffer, bytes).gcount(); });
  return in;
}

std::streamsize __ebb_stream_readsome(std::istream &in, char *buffer, std::streamsize bytes) {
  return receive(buffer, bytes, [&] { return in.readsome(buffer, bytes); });
}

std::streamsize __ebb_stream_sgetn(std::streambuf &in, char *buffer, std::streamsize bytes) {
  return receive(buffer, bytes, [&] { return in.sgetn(buffer, bytes); });
}

/// A file's buffer stays the library's, as with setvbuf.
std::streambuf *__ebb_stream_setbuf(std::streambuf &stream, char *memory, std::streamsize bytes) {
  bool accepted = once([&] {
    return (memory && dynamic_cast<std::filebuf *>(&stream)) || stream.pubsetbuf(memory, bytes);
  });
  return accepted ? &stream : nullptr;
}

std::from_chars_result __ebb_parse_float(const char *begin, const char *end, float &real,
                                         std::chars_format how) {
  return parse(begin, end, real, how);
}

std::from_chars_result __ebb_parse_double(const char *begin, const char *end, double &real,
                                          std::chars_format how) {
  return parse(begin, end, real, how);
}
}
