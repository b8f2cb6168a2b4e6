// Finding a file's identity and position takes three system calls, which a loop of fputc cannot
// afford. So each thread remembers where its last few handles were left.
#include "libraries/runtime/files/cursor.h"

#include <ext/stdio_sync_filebuf.h>
#include <fcntl.h>
#include <fstream>
#include <sstream>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ebb::runtime::files {
namespace {

// These reach the protected members of libstdc++'s stream buffers.
struct Areas : std::streambuf {
  static char *first(std::streambuf &of, bool writing) {
    return (of.*(writing ? &Areas::pbase : &Areas::eback))();
  }
  static char *next(std::streambuf &of, bool writing) {
    return (of.*(writing ? &Areas::pptr : &Areas::gptr))();
  }
  static char *end(std::streambuf &of, bool writing) {
    return (of.*(writing ? &Areas::epptr : &Areas::egptr))();
  }
};
struct FileBuffer : std::filebuf {
  static int descriptor(std::filebuf &of) {
    return of.is_open() ? (of.*&FileBuffer::_M_file).fd() : -1;
  }
};
struct StringBuffer : std::stringbuf {
  /// Null unless the program has lent it memory.
  static char *borrowed(std::stringbuf &of) {
    char *first = Areas::first(of, /*writing=*/Areas::first(of, true) != nullptr);
    return first == (of.*&StringBuffer::_M_string).data() ? nullptr : first;
  }
};

/// Differs between requests, and after each call that opens a file.
struct Generation : Extension {
  static inline std::atomic<uint64_t> latest = 0;
  std::atomic<uint64_t> number = ++latest;
};

} // namespace

struct Cursor::LastPlace {
  const void *handle;
  uint64_t generation;
  Fingerprint fingerprint;
  bool writing;
  Place place;

  static LastPlace &of(const void *handle) {
    static thread_local std::array<LastPlace, 8> all;
    static thread_local size_t oldest;
    auto found = std::ranges::find(all, handle, &LastPlace::handle);
    return found != all.end() ? *found : all[oldest++ % all.size()];
  }
};

void Cursor::forgetAll() { request().extension<Generation>().number = ++Generation::latest; }

std::optional<Cursor::Fingerprint> Cursor::fingerprint() const {
  const char *first = !file     ? Areas::first(*buffer, writing)
                      : writing ? file->_IO_write_base
                                : file->_IO_read_base;
  const char *next = !file     ? Areas::next(*buffer, writing)
                     : writing ? file->_IO_write_ptr
                               : file->_IO_read_ptr;
  if (next == first)
    return std::nullopt;
  return Fingerprint{first, next, file ? reinterpret_cast<void *>(file->_offset) : nullptr};
}

bool Cursor::recall() {
  const LastPlace &last = LastPlace::of(handle());
  if (last.handle != handle() || last.writing != writing || fingerprint() != last.fingerprint ||
      last.generation != request().extension<Generation>().number)
    return false;
  start = last.place;
  return true;
}

Cursor::Cursor(int descriptor, bool writing, std::optional<uint64_t> offset) : writing(writing) {
  struct stat status;
  start = Place::ofDescriptor(descriptor, writing, status);
  if (start.kind == Place::File && !findEnd(descriptor, status.st_size))
    start.offset = offset ? *offset : lseek(descriptor, 0, SEEK_CUR);
}

Cursor::Cursor(FILE *file, bool writing) : file(file), writing(writing) {
  if (!recall())
    locateFile();
}

Cursor::Cursor(std::streambuf *buffer, bool writing) : buffer(buffer), writing(writing) {
  if (auto *standard = dynamic_cast<__gnu_cxx::stdio_sync_filebuf<char> *>(buffer))
    *this = Cursor(standard->file(), writing);
  else if (buffer && !recall())
    locateBuffer();
}

/// Starts at the end of the file, if the call appends.
bool Cursor::findEnd(int descriptor, uint64_t end) {
  start.offset = end;
  return start.isEnd = writing && fcntl(descriptor, F_GETFL) & O_APPEND;
}

void Cursor::locateFile() {
  int descriptor = fileno_unlocked(file);
  if (descriptor < 0) {
    std::tie(start, room) = locateInMemory(file, writing);
    return;
  }
  struct stat status;
  start = Place::ofDescriptor(descriptor, writing, status);
  if (start.kind == Place::File && !findEnd(descriptor, status.st_size + __fpending(file)))
    start.offset = ftello(file);
}

void Cursor::locateBuffer() {
  auto tell = [&] {
    return buffer->pubseekoff(0, std::ios::cur, writing ? std::ios::out : std::ios::in);
  };
  auto *ofString = dynamic_cast<std::stringbuf *>(buffer);
  if (auto *ofFile = dynamic_cast<std::filebuf *>(buffer)) {
    struct stat status;
    int descriptor = FileBuffer::descriptor(*ofFile);
    start = Place::ofDescriptor(descriptor, writing, status);
    size_t pending = Areas::next(*buffer, true) - Areas::first(*buffer, true);
    if (start.kind == Place::File && !findEnd(descriptor, status.st_size + pending))
      start.offset = tell();
  } else if (ofString && !StringBuffer::borrowed(*ofString)) {
    if (off_t offset = tell(); offset >= 0)
      start = Place::ofBuffer(ofString).after(offset);
  } else {
    isCustom = !ofString;
    area = Areas::first(*buffer, writing);
    start = area ? Place::inMemory(Areas::next(*buffer, writing)) : Place{Place::Elsewhere};
    room = writing && area ? Areas::end(*buffer, true) - start.address() : 0;
  }
}

Stretch Cursor::moved(size_t bytes) {
  if (start.kind == Place::Memory && buffer &&
      (Areas::first(*buffer, writing) != area ||
       Areas::next(*buffer, writing) != start.address() + bytes))
    return {{Place::Elsewhere}, bytes};
  if (start.kind == Place::Memory && file && writing)
    std::fflush(file);
  if (start.kind == Place::Memory || start.kind == Place::Buffer || isCustom || !handle())
    return {start, bytes};
  if (std::optional<Fingerprint> now = fingerprint())
    LastPlace::of(handle()) = {handle(), request().extension<Generation>().number, *now, writing,
                               start.after(bytes)};
  return {start, bytes};
}

Stretch Cursor::moved() {
  if (start.kind == Place::Nowhere || start.kind == Place::Elsewhere)
    return moved(1);
  Cursor now = *this;
  file ? now.locateFile() : now.locateBuffer();
  if (now.start.kind != start.kind ||
      (start.kind == Place::Memory && now.start.offset < start.offset))
    return {{Place::Elsewhere}, 1};
  return moved(now.start.offset - std::min(now.start.offset, start.offset));
}

Place startOfContents(std::stringbuf &buffer) {
  char *borrowed = StringBuffer::borrowed(buffer);
  return borrowed ? Place::inMemory(borrowed) : Place::ofBuffer(&buffer);
}

size_t unreadBytes(std::streambuf &buffer) {
  return Areas::end(buffer, false) - Areas::next(buffer, false);
}

} // namespace ebb::runtime::files
