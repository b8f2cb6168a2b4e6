// The FILEs of fmemopen and open_memstream, which write the program's memory. Code compiled with
// ebb opens them here, outside requests too.
//
// Within a request the first kind is flushed after each write, so that one call changes one known
// stretch. The second kind grows in a block of the library's, and the program gets a copy from
// heap.h at each flush. A replay makes the same copy, and touches no FILE.
#include "libraries/runtime/files/cursor.h"

#include "runtime/replay/heap.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"
#include "runtime/support/lasting.h"

#include <cstdlib>
#include <cstring>

namespace ebb::runtime::files {
namespace {

struct MemoryStream {
  // Of fmemopen. Without a base the library has the memory.
  char *base = nullptr;
  size_t capacity = 0;
  // Of open_memstream: the program's variables.
  char **text = nullptr;
  size_t *length = nullptr;
  /// The request that opened it, and what the library sees in place of those variables.
  Request *owner = nullptr;
  char *ownText = nullptr;
  size_t ownLength = 0;
  /// The program's copy, and the first byte of it that is out of date.
  char *copy = nullptr;
  size_t changedFrom = 0;
};

/// An entry outlives a stream that is closed outside a request, until its address is used again.
class Registry {
public:
  MemoryStream *find(FILE *file) {
    std::lock_guard lock(mutex);
    auto found = streams.find(file);
    return found == streams.end() ? nullptr : found->second.get();
  }

  /// A null stream removes the entry.
  FILE *set(FILE *file, std::unique_ptr<MemoryStream> stream) {
    std::lock_guard lock(mutex);
    if (file && stream)
      streams[file] = std::move(stream);
    else
      streams.erase(file);
    return file;
  }

private:
  std::mutex mutex;
  std::unordered_map<FILE *, std::unique_ptr<MemoryStream>> streams;
};

Registry &registry() { return lasting<Registry>(); }

struct GrowingStreams : Extension {
  std::atomic<size_t> open = 0;

  void forwardDone() override {
    if (open)
      fail("a stream of open_memstream is still open when the function returns. Close it within "
           "the function.");
  }
};

/// The stream that this thread is flushing, in a first run.
thread_local MemoryStream *flushing;

FILE *emptied(FILE *file) {
  if (file)
    store().erase(Place::ofBuffer(file).medium, 0);
  return file;
}

template <class T> void assign(T *variable, T value) {
  auto *place = reinterpret_cast<T *>(relocate(variable));
  willWrite(place, sizeof value);
  *place = value;
  noteOverwritten(place, sizeof value);
}

void updateCopy(FILE *file, Content content) {
  MemoryStream stream = logged([] { return *flushing; });
  const size_t length = stream.ownLength, from = std::min(stream.changedFrom, length);
  auto *copy = static_cast<char *>(reallocate(stream.copy, length + 1));
  if (!copy)
    fail("there is no memory for the text of open_memstream. Write less to it.");
  willWrite(copy + from, length + 1 - from);
  if (!replaying()) {
    std::memcpy(copy + from, stream.ownText + from, length + 1 - from);
    flushing->copy = copy;
    flushing->changedFrom = length;
  }
  logOrReplay(copy + from, length + 1 - from);
  noteOverwritten(copy + from, length + 1 - from);
  noteRead(loggedStretch([&] { return Stretch{Place::ofBuffer(file).after(from), length - from}; }),
           copy + from, content);
  assign(stream.text, copy);
  assign(stream.length, length);
}

/// For a stream that is older than the request.
void updateInPlace(FILE *file, Content content) {
  if (anyMemoryIsTracked() && context().replayLog)
    fail("a step that may be replayed flushes a stream that open_memstream made before the "
         "request. Open it within the function, or flush it after the loop.");
  ensureMirrored(*flushing->text, *flushing->length);
  noteOverwritten(*flushing->text, *flushing->length);
  if (*flushing->length)
    noteRead({Place::ofBuffer(file), *flushing->length}, *flushing->text, content);
}

} // namespace

std::pair<Place, size_t> locateInMemory(FILE *file, bool writing) {
  MemoryStream *stream = registry().find(file);
  off_t offset = stream ? ftello(file) : -1;
  if (offset < 0)
    return {{Place::Elsewhere}, 0};
  if (stream->base)
    return {Place::inMemory(stream->base + offset), writing ? stream->capacity - offset : 0};
  if (writing)
    stream->changedFrom = std::min<size_t>(stream->changedFrom, offset);
  return {Place::ofBuffer(file).after(offset), 0};
}

void beforeFlush(FILE *file) {
  flushing = file && !replaying() && fileno_unlocked(file) < 0 ? registry().find(file) : nullptr;
}

void afterFlush(FILE *file, bool closed, Content content) {
  enum Kind : char { Other, Own, Older };
  Kind kind = logged([] {
    return !flushing || !flushing->text ? Other : flushing->owner == &request() ? Own : Older;
  });
  if (kind != Other)
    kind == Own ? updateCopy(file, content) : updateInPlace(file, content);
  if (!closed || !flushing)
    return;
  if (kind == Own) {
    std::free(flushing->ownText);
    --request().extension<GrowingStreams>().open;
  }
  registry().set(file, nullptr);
}

} // namespace ebb::runtime::files

using namespace ebb::runtime;
using namespace ebb::runtime::files;

extern "C" {

FILE *__ebb_fmemopen(void *memory, size_t bytes, const char *mode) {
  auto open = [&] {
    MemoryStream stream = {static_cast<char *>(memory), bytes};
    return registry().set(fmemopen(memory, bytes, mode), std::make_unique<MemoryStream>(stream));
  };
  if (sweep() == Sweep::None)
    return open();
  if (!memory)
    return once([&] { return emptied(open()); });
  noteLent(memory, bytes);
  // Opening may end the text at its start.
  size_t changed = logged([&] { return bytes && std::strncmp(mode, "w+", 2) == 0; });
  willWrite(memory, changed);
  FILE *file = once(open);
  logOrReplay(memory, changed);
  noteOverwritten(memory, changed);
  return file;
}

FILE *__ebb_open_memstream(char **text, size_t *length) {
  auto stream = std::make_unique<MemoryStream>(MemoryStream{.text = text, .length = length});
  if (sweep() == Sweep::None)
    return registry().set(open_memstream(text, length), std::move(stream));
  noteLent(text, sizeof *text);
  noteLent(length, sizeof *length);
  return once([&] {
    stream->owner = &request();
    FILE *file = open_memstream(&stream->ownText, &stream->ownLength);
    request().extension<GrowingStreams>().open += file != nullptr;
    return emptied(registry().set(file, std::move(stream)));
  });
}
}
