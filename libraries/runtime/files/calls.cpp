// The brackets of the calls of libc and libstdc++ that move bytes or text. The first half finds
// where the handle stands, and the second what has been moved. Neither touches the handle in a
// replay, which leaves the call out.
#include "libraries/runtime/files/abi.h"
#include "libraries/runtime/files/bytes.h"
#include "libraries/runtime/files/cursor.h"
#include "libraries/runtime/files/text.h"
#include "runtime/replay/heap.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

#include "libraries/runtime/standard.h"
#include "runtime/shadow/mirror.h"

#include <cstring>
#include <sstream>
#include <sys/stat.h>
#include <sys/uio.h>

namespace ebb::runtime::files {
namespace {

bool writes(Verb verb) {
  return verb <= Verb::Drain || (verb >= Verb::Format && verb <= Verb::Print);
}

/// The characters of the real that a text starts with, and perhaps a few more.
size_t lengthOfReal(const char *text, size_t limit) {
  size_t at = 0;
  while (at < limit && text[at] && std::strchr(" \t\n\r+-", text[at]))
    ++at;
  while (at < limit && text[at] && std::strchr("0123456789.xX", text[at]))
    ++at;
  return at;
}

bool isPlainText(std::string_view bytes) {
  return std::ranges::all_of(
      bytes, [](unsigned char each) { return std::isprint(each) || std::isspace(each); });
}

/// The last bytes of a stretch.
Stretch endOf(Stretch all, size_t bytes) {
  if (!bytes || all.place.kind == Place::Elsewhere)
    return {bytes ? all.place : Place{}, bytes};
  bytes = std::min(bytes, all.bytes);
  return {all.place.after(all.bytes - bytes), bytes};
}

/// From a fetch until its text is taken.
thread_local Stretch fetched;
thread_local Content fetchedContent;

class Call {
public:
  Call(const Transfer &how, const char *kinds, void **words)
      : how(how), kinds(kinds), words(words), resultIndex(std::strlen(kinds) - 1) {}

  void before() {
    if (how.followsText && how.verb == Verb::Format)
      printing.addArguments(data(), words + how.data + 1, resultIndex - how.data - 1);
    else if (how.followsText && how.verb == Verb::FormatList)
      printing.addArguments(data(), *pointer<va_list>(how.data + 1));
    else if (auto [real, all] = sizesOf(how.datum); how.followsText && how.verb == Verb::Print)
      printing.addReals(data(), all, real);
    else if (how.verb == Verb::Flush || how.verb == Verb::Close)
      beforeFlush(file());
    else if (how.verb == Verb::Run)
      noteCommand();
    else if (struct stat status; how.verb == Verb::Open && !replaying() && statusOfFile(status))
      sizeBefore = status.st_size;
    if (how.verb > Verb::Parse || how.handleKind == Handle::Memory)
      return;
    if (!replaying() && how.verb != Verb::FetchContents && how.verb != Verb::Peek)
      locate();
    if (!writes(how.verb))
      return;
    window = loggedStretch([&] { return Stretch{cursor.start, cursor.room}; });
    willWrite(window.place.address(), window.bytes);
  }

  void after() {
    const bool first = !replaying();
    switch (how.verb) {
    case Verb::Write:
      writeBlock();
      break;
    case Verb::WriteString:
      write(data(), first && data() ? std::strlen(data()) : 0);
      break;
    case Verb::WriteObject:
      willRead(data(), sizeof(std::string));
      write(pointer<std::string>(how.data)->data(), pointer<std::string>(how.data)->size());
      break;
    case Verb::WritePadded:
      write(data(), integer(how.count));
      break;
    case Verb::Put:
      write(data(), 1);
      break;
    case Verb::WriteVector:
    case Verb::ReadVector:
      transferVector();
      break;
    case Verb::Fill:
      noteFilled(moved(std::nullopt));
      break;
    case Verb::Copy:
    case Verb::Drain:
      copyRest();
      break;
    case Verb::Read:
      noteRead(moved(first ? bytesMoved() : 0), data(), content());
      break;
    case Verb::ReadLine: {
      bool succeeded = first && (file() ? result<char *>() != nullptr : stream().gcount() > 0);
      size_t length = logged([&] { return succeeded ? std::strlen(data()) : 0; });
      noteRead({moved(std::nullopt).place, length}, data(), line());
      break;
    }
    case Verb::Get:
    case Verb::Peek: {
      bool got = first && (how.data == Transfer::Absent ? result<int>() != EOF : !stream().fail());
      // snextc has moved on first.
      auto next = [&] { return Stretch{Cursor(buffer(how.handle), /*writing=*/false).start, got}; };
      noteRead(how.verb == Verb::Get ? moved(got) : loggedStretch(next), data(), content());
      break;
    }
    case Verb::Extract:
      extract();
      break;
    case Verb::Expose:
      expose();
      break;
    case Verb::FetchLine:
    case Verb::FetchWord:
    case Verb::FetchContents:
      fetch();
      break;
    case Verb::Take:
      noteRead(std::exchange(fetched, {}), data(), fetchedContent);
      break;
    case Verb::Format:
    case Verb::FormatList:
    case Verb::Print:
      printing.finish(printed());
      break;
    case Verb::Scan:
    case Verb::Parse:
      parse();
      break;
    default:
      changeAsAWhole();
    }
    if (locked)
      funlockfile(locked);
    turn = {};
  }

private:
  template <class T = char> T *pointer(int index) const { return static_cast<T *>(words[index]); }
  int64_t integer(int index) const { return *pointer<int64_t>(index); }
  template <class T> T result() const { return *static_cast<T *>(words[resultIndex]); }
  char *data() const { return pointer(how.data == Transfer::Absent ? resultIndex : how.data); }
  /// Of `data`, if it is given as a length or as an end.
  size_t capacity() const {
    return kinds[how.count] == PointerArgument ? pointer(how.count) - data() : integer(how.count);
  }
  Content content() const { return how.followsText ? Content::Any : Content::Binary; }
  Content line() const { return how.followsText ? Content::Line : Content::Binary; }

  FILE *file() const {
    return how.handleKind == Handle::File             ? pointer<FILE>(how.handle)
           : how.handleKind == Handle::StandardInput  ? stdin
           : how.handleKind == Handle::StandardOutput ? stdout
                                                      : nullptr;
  }

  // Both kinds of stream find their common base in the same way.
  std::istream &stream() const { return *pointer<std::istream>(how.handle); }

  std::streambuf *buffer(int index) const {
    return how.handleKind == Handle::Stream ? pointer<std::istream>(index)->rdbuf()
                                            : pointer<std::streambuf>(index);
  }

  std::stringbuf *stringBuffer(int index) const {
    return dynamic_cast<std::stringbuf *>(buffer(index));
  }

  bool statusOfFile(struct stat &status, Place *place = nullptr) const {
    if (how.handleKind == Handle::Descriptor) {
      if (place)
        *place = Place::ofDescriptor(integer(how.handle), /*writing=*/true, status);
      return fstat(integer(how.handle), &status) == 0;
    }
    const char *path = how.handleKind == Handle::Path ? pointer(how.handle)
                                                      : pointer<std::string>(how.handle)->c_str();
    if (path && place)
      *place = Place::ofPath(path, /*writing=*/true);
    return path && stat(path, &status) == 0;
  }

  void locate() {
    const bool writing = writes(how.verb);
    if (how.verb == Verb::Drain) {
      cursor = {pointer<std::streambuf>(how.data), writing};
      source = {buffer(how.handle), /*writing=*/false};
    } else if (how.handleKind == Handle::Descriptor) {
      bool hasOffset = how.offset != Transfer::Absent && integer(how.offset) >= 0;
      static std::mutex descriptors;
      if (context().concurrent && !hasOffset)
        turn = std::unique_lock(descriptors);
      cursor = {static_cast<int>(integer(how.handle)), writing,
                hasOffset ? std::optional<uint64_t>(integer(how.offset)) : std::nullopt};
      // A pipe may block.
      if (cursor.start.kind != Place::File)
        turn = {};
    } else if (FILE *own = file()) {
      if (context().concurrent)
        flockfile(locked = own);
      cursor = {own, writing};
    } else if (how.handleKind == Handle::Stream || how.handleKind == Handle::StreamBuffer) {
      cursor = {buffer(how.handle), writing};
    }
    if (how.verb == Verb::Copy)
      source = {pointer<std::streambuf>(how.data), /*writing=*/false};
  }

  /// For the verbs that take a count.
  size_t bytesMoved() const {
    if (how.handleKind == Handle::File)
      return result<size_t>() * integer(how.count);
    if (how.handleKind != Handle::Stream)
      return std::max<ssize_t>(result<ssize_t>(), 0);
    return writes(how.verb) ? stream().good() * integer(how.count) : stream().gcount();
  }

  /// What the call has moved. `bytes` counts in a first run only, and is none if the handle must
  /// tell.
  Stretch moved(std::optional<size_t> bytes) {
    Stretch stretch = loggedStretch([&] { return bytes ? cursor.moved(*bytes) : cursor.moved(); });
    if (!window.bytes)
      return stretch;
    // fmemopen ends the text, and a stream buffer that ran over may have changed all of its memory.
    const bool fits = stretch.place.kind == Place::Memory;
    if (fits)
      stretch.bytes = std::min(stretch.bytes, window.bytes);
    logOrReplay(window.place.address(),
                fits ? std::min(stretch.bytes + 1, window.bytes) : window.bytes);
    noteOverwritten(window.place.address(), fits ? stretch.bytes : window.bytes);
    return stretch;
  }

  Stretch printed() {
    if (how.handleKind == Handle::Stream)
      return moved(std::nullopt);
    if (how.handleKind != Handle::Memory)
      return moved(std::max(result<int>(), 0));
    const char *text = pointer(how.handle);
    size_t room = how.count == Transfer::Absent         ? SIZE_MAX
                  : kinds[how.count] == PointerArgument ? pointer(how.count) - text
                                                        : integer(how.count);
    size_t length = how.verb == Verb::Print ? lengthOfReal(text, room) : std::max(result<int>(), 0);
    length = std::min(length, room - (room && how.verb != Verb::Print));
    return length ? Stretch{Place::inMemory(text), length} : Stretch{};
  }

  /// For a call that may pad the bytes, or end them with a new line.
  void write(const char *from, size_t bytes) {
    bytes = logged([&] { return bytes; });
    const bool isStream = how.handleKind == Handle::Stream;
    Stretch to = moved(isStream ? std::nullopt
                                : std::optional(bytes + (how.handleKind == Handle::StandardOutput &&
                                                         how.verb == Verb::WriteString)));
    if (to.place.kind == Place::Elsewhere)
      to.bytes = bytes;
    if (to.bytes > bytes) {
      noteFilled(to);
      if (logged([&] { return isStream && !(stream().flags() & std::ios::left); }))
        to.place.offset += to.bytes - bytes;
    }
    if (bytes)
      noteWritten({to.place, std::min(to.bytes, bytes)}, from, content());
  }

  /// The library calls the program's own stream buffer as it is, and that may put the bytes
  /// anywhere.
  void writeBlock() {
    Stretch to = moved(replaying() ? 0 : bytesMoved());
    if (to.place.kind == Place::Elsewhere &&
        logged([&] { return cursor.isCustom && !isPlainText({data(), to.bytes}); }))
      return noteLost(data(), to.bytes);
    noteWritten(to, data(), content());
  }

  void transferVector() {
    Stretch rest = moved(std::max<ssize_t>(result<ssize_t>(), 0));
    for (const iovec *part = pointer<iovec>(how.data); rest.bytes; ++part) {
      willRead(part, sizeof *part);
      Stretch own = {rest.place, std::min(rest.bytes, part->iov_len)};
      if (own.bytes)
        (writes(how.verb) ? noteWritten : noteRead)(own, part->iov_base, content());
      rest = {rest.place.after(own.bytes), rest.bytes - own.bytes};
    }
  }

  /// The derivatives pass through the mirror of a block that holds nothing.
  void copyRest() {
    Stretch from = loggedStretch([&] { return source.moved(); }), to = moved(std::nullopt);
    if (from.place.kind == Place::Nowhere)
      return noteFilled(to);
    from.bytes = to.bytes = std::max(from.bytes, to.bytes);
    void *block = allocate(to.bytes);
    if (!block)
      fail("there is no memory for the derivatives of a stream that is copied. Copy it in parts.");
    noteOverwritten(block, to.bytes);
    noteRead(from, block);
    noteWritten(to, block);
    deallocate(block);
  }

  void extract() {
    size_t bytes = logged([&]() -> size_t {
      return stream().fail() ? 0 : how.count == Transfer::Absent ? 1 : std::strlen(data());
    });
    noteRead(endOf(moved(std::nullopt), bytes), data(), line());
  }

  void expose() {
    if (logged([&] { return cursor.start.kind == Place::Memory; }))
      return;
    if (context().replayLog)
      fail("a step that may be replayed reads a stream's buffer in place, as std::copy of an "
           "istreambuf_iterator does. Use the stream's read.");
    const size_t bytes = unreadBytes(*buffer(how.handle));
    ensureMirrored(result<char *>(), bytes);
    noteOverwritten(result<char *>(), bytes);
    if (bytes)
      noteRead({cursor.start, bytes}, result<char *>(), content());
  }

  void fetch() {
    const size_t length = std::max<ptrdiff_t>(result<ptrdiff_t>(), 0);
    fetchedContent = how.verb == Verb::FetchContents ? content() : line();
    if (how.verb == Verb::FetchContents) {
      fetched = loggedStretch(
          [&] { return Stretch{startOfContents(*stringBuffer(how.handle)), length}; });
      return;
    }
    fetched = moved(file() ? std::optional(length) : std::nullopt);
    if (how.verb == Verb::FetchWord || fetched.place.kind == Place::Elsewhere || !length)
      fetched = endOf(fetched, length);
    fetched.bytes = length;
  }

  void parse() {
    Parsing parsing;
    const bool scans = how.verb == Verb::Scan, inMemory = how.handleKind == Handle::Memory;
    if (scans) {
      for (std::span<char> real : lastScan().reals)
        parsing.addReals(real.data(), real.size());
      for (std::span<char> text : lastScan().texts)
        parsing.addText(text.data(), text.size());
    } else {
      parsing.addReals(data(), sizesOf(how.datum).second);
    }
    if (!inMemory) {
      Stretch from = moved(std::nullopt);
      if (scans && from.place.kind != Place::Elsewhere)
        from.bytes = std::min(from.bytes, lastScan().length);
      return parsing.finish(from);
    }
    const char *text = pointer(how.handle);
    size_t length = logged([&] {
      size_t limit = how.count == Transfer::Absent ? SIZE_MAX : pointer(how.count) - text;
      return scans ? lastScan().length : lengthOfReal(text, limit);
    });
    parsing.finish({Place::inMemory(text), length});
  }

  /// A new file may have the number of one that has been removed.
  void noteOpened() {
    Cursor::forgetAll();
    struct stat status;
    Place place;
    if (how.verb == Verb::Create) {
      bool isFile = kinds[resultIndex] == PointerArgument;
      int descriptor = !isFile ? result<int>() : result<FILE *>() ? fileno(result<FILE *>()) : -1;
      place = Place::ofDescriptor(descriptor, /*writing=*/true, status);
      sizeBefore = status.st_size ? status.st_size : -1;
    } else if (!statusOfFile(status) || status.st_size == sizeBefore ||
               !statusOfFile(status, &place)) {
      return;
    }
    if (place.kind != Place::File)
      return;
    noteResized(place.medium, status.st_size);
    // Another rank may have made the file just now, and have written to it since.
    if (status.st_size < sizeBefore || (sizeBefore < 0 && !store().hasPeers))
      store().erase(place.medium, sizeBefore < 0 ? 0 : status.st_size);
  }

  void assign() {
    const char *text =
        how.data == Transfer::Absent ? nullptr : pointer<std::string>(how.data)->data();
    Stretch all = loggedStretch([&] {
      std::stringbuf *own = stringBuffer(how.handle);
      if (!own)
        return Stretch{};
      Place start = Place::ofBuffer(own);
      store().erase(start.medium, 0);
      return Stretch{start, text ? pointer<std::string>(how.data)->size() : 0};
    });
    if (text)
      willRead(pointer(how.data), sizeof(std::string));
    noteWritten(all, text, content());
  }

  void noteCommand() {
    if (how.followsText && how.data != Transfer::Absent) {
      printing.addText(data(), data() && !replaying() ? std::strlen(data()) : 0);
      printing.finish({{Place::Elsewhere}, 1});
    }
    losses().noteProgramStarts();
  }

  void exportVariable() {
    Stretch copy = loggedStretch([&] {
      const char *value = std::getenv(pointer(how.handle));
      bool isCopy = value && std::strcmp(value, data()) == 0;
      return Stretch{Place::inMemory(value), isCopy ? std::strlen(value) : 0};
    });
    ensureMirrored(copy.place.address(), copy.bytes);
    noteWritten(copy, data());
  }

  void changeAsAWhole() {
    if (how.verb == Verb::Flush || how.verb == Verb::Close)
      afterFlush(file(), how.verb == Verb::Close, content());
    else if (how.verb == Verb::Assign)
      assign();
    else if (how.verb == Verb::Export)
      exportVariable();
    else if (how.verb == Verb::Lend)
      noteLent(data(), capacity());
    else if (how.verb == Verb::Exchange && !replaying())
      store().swapIdentities(reinterpret_cast<uintptr_t>(stringBuffer(how.handle)),
                             reinterpret_cast<uintptr_t>(stringBuffer(how.data)));
    else if ((how.verb == Verb::Open || how.verb == Verb::Create) && !replaying())
      noteOpened();
  }

  const Transfer &how;
  const char *kinds;
  void **words;
  size_t resultIndex;
  Cursor cursor, source;
  /// Threads that share a position take turns, so that each knows where it stood.
  FILE *locked = nullptr;
  std::unique_lock<std::mutex> turn;
  /// The program's memory that the stream may write.
  Stretch window;
  Printing printing;
  off_t sizeBefore = -1;
};

/// Brackets do not nest, since the library runs no differentiated code.
thread_local std::optional<Call> current;

} // namespace
} // namespace ebb::runtime::files

using namespace ebb::runtime;
using namespace ebb::runtime::files;

void *__ebb_transfer_before(const void *routine, const char *kinds, void **words) {
  KeepErrno keep;
  current.emplace(*static_cast<const Transfer *>(routine), kinds, words).before();
  return nullptr;
}

void __ebb_transfer_after(void *, void **) {
  KeepErrno keep;
  current->after();
}
