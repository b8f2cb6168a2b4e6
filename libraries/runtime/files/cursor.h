// Where a descriptor, a FILE or a stream buffer stands, and how far a call moves it. For first runs
// only.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_CURSOR_H
#define EBB_LIBRARIES_RUNTIME_FILES_CURSOR_H

#include "libraries/runtime/files/bytes.h"

#include <cstdio>
#include <iosfwd>

namespace ebb::runtime::files {

class Cursor {
public:
  Cursor() = default;
  /// Without an offset, at the descriptor's own.
  Cursor(int descriptor, bool writing, std::optional<uint64_t> offset);
  Cursor(FILE *file, bool writing);
  Cursor(std::streambuf *buffer, bool writing);

  /// Where the call begins.
  Place start;
  /// For a place in memory: the bytes from there on that the library may write.
  size_t room = 0;
  /// The stream buffer is of the program's own making.
  bool isCustom = false;

  /// After the call: what it has transferred, if that is so many bytes.
  Stretch moved(size_t bytes);
  /// The same if only the handle can tell.
  Stretch moved();

  /// What the cursors remember of handles is no longer true.
  static void forgetAll();

private:
  /// Differs if the handle has been used, unless its buffer is empty.
  using Fingerprint = std::array<const void *, 3>;
  struct LastPlace;

  std::optional<Fingerprint> fingerprint() const;
  bool recall();
  bool findEnd(int descriptor, uint64_t end);
  void locateFile();
  void locateBuffer();
  const void *handle() const { return file ? static_cast<void *>(file) : buffer; }

  FILE *file = nullptr;
  std::streambuf *buffer = nullptr;
  bool writing = false;
  /// The start of a stream buffer's area.
  const char *area = nullptr;
};

/// The first of the bytes that a string stream holds.
Place startOfContents(std::stringbuf &buffer);
size_t unreadBytes(std::streambuf &buffer);

// The FILEs of memory_streams.cpp.

/// Where a FILE without a descriptor stands, and the room from there on (see Cursor).
std::pair<Place, size_t> locateInMemory(FILE *file, bool writing);

/// Around fflush and fclose of any FILE.
void beforeFlush(FILE *file);
void afterFlush(FILE *file, bool closed, Content content);

} // namespace ebb::runtime::files

#endif
