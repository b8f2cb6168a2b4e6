// The entry points that read and write files. Their derivatives go the way of all files'
// (libraries/runtime/files/store.h), so this only finds out which bytes a call moves. A replay
// touches no file.
//
// What the program wants done in the background, or in two halves, is done at once.
#include "libraries/runtime/files/bytes.h"
#include "libraries/runtime/files/peers.h"
#include "mpi/runtime/image.h"
#include "mpi/runtime/interface.h"
#include "mpi/runtime/kinds.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

class OtherRanks final : public files::Peers {
  bool join() override {
    if (!ask<int>(MPI_Initialized) || ask<int>(MPI_Finalized))
      return false;
    session();
    return ask<int>(MPI_Comm_size, MPI_COMM_WORLD) > 1;
  }

  void await(const std::function<bool()> &done) override {
    Guard guard;
    const bool mayCall =
        ask<int>(MPI_Is_thread_main) || ask<int>(MPI_Query_thread) == MPI_THREAD_MULTIPLE;
    for (Pause pause; !done();) {
      int found;
      if (mayCall) {
        check(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
        serveWindows();
      }
      if (pause() && pause.becameSuspect())
        inform("waiting for the derivatives of a file that another rank has used. All ranks that "
               "share reals through files must ask for the same derivative.");
    }
  }
};

} // namespace

/// External, as installNetwork is.
[[gnu::constructor]] void installOtherRanks() {
  static constinit OtherRanks ranks;
  files::setPeers(ranks);
}

namespace {

/// MPI does not tell the name of an open file.
std::map<MPI_File, std::filesystem::path> &namesOfFiles() {
  static auto *instance = new std::map<MPI_File, std::filesystem::path>;
  return *instance;
}

std::filesystem::path nameOfFile(MPI_File file) {
  Guard guard;
  auto found = namesOfFiles().find(file);
  return found == namesOfFiles().end() ? "" : found->second;
}

/// What a rank sees of a file.
class FileView {
public:
  explicit FileView(MPI_File file) {
    MPI_Datatype types[2];
    char representation[MPI_MAX_DATAREP_STRING];
    check(MPI_File_get_view(file, &displacement, &types[0], &types[1], representation));
    unit = ask<int>(MPI_Type_size, types[0]);
    tile = Layout::of(types[1]);
    for (MPI_Datatype &type : types) {
      int integers, addresses, parts, combiner;
      check(MPI_Type_get_envelope(type, &integers, &addresses, &parts, &combiner));
      if (combiner != MPI_COMBINER_NAMED)
        check(MPI_Type_free(&type));
    }
  }

  /// The parts of the file that hold so many bytes from a position on.
  std::vector<Run> runs(MPI_Offset position, size_t bytes) const {
    std::vector<Run> found;
    if (!tile.size)
      return found;
    const size_t skipped = position * unit, head = skipped % tile.size;
    const intptr_t firstTile = displacement + skipped / tile.size * tile.extent;
    Region{firstTile, &tile, head + bytes}.forEachRun([&](char *offset, size_t at, size_t length) {
      if (size_t before = head - std::min(head, at); before < length)
        found.push_back(
            {reinterpret_cast<intptr_t>(offset) + static_cast<intptr_t>(before), length - before});
    });
    return found;
  }

  /// Positions count elements of this size.
  size_t unit;

private:
  MPI_Offset displacement;
  Layout tile;
};

/// One read or write.
class FileAccess {
public:
  enum Pointer { Explicit, Individual, Shared, Ordered };

  FileAccess(MPI_File file, Pointer pointer, MPI_Offset offset, bool writing)
      : file(file), pointer(pointer), position(offset), writing(writing) {}

  template <class Transfer>
  int run(const void *buffer, int count, MPI_Datatype type, MPI_Status *place, Transfer transfer) {
    Guard guard;
    Region region = session().region(buffer, count, type);
    if (!replaying())
      findPosition(region.bytes);
    // Another rank may read the bytes as soon as they are in the file.
    writing ? follow(region) : region.willWrite();
    MPI_Status status = {};
    int code = logged([&] {
      Unguard unguard;
      return transfer(&status);
    });
    if (turn >= 0)
      close(turn);
    logOrReplay(&status, sizeof status);
    deliverStatus(place, status);
    if (writing || code != MPI_SUCCESS)
      return code;
    region.bytes =
        std::min<size_t>(region.bytes, ask<MPI_Count>(MPI_Get_elements_x, &status, MPI_BYTE));
    region.forEachRun([](char *run, size_t, size_t length) { logOrReplay(run, length); });
    noteOverwritten(region);
    follow(region);
    return code;
  }

private:
  void findPosition(size_t bytes) {
    if (pointer == Individual) {
      MPI_File_get_position(file, &position);
    } else if (pointer == Shared) {
      // Ranks take turns, so that each knows where the pointer stands.
      turn = open(nameOfFile(file).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
      Unguard unguard;
      flock(turn, LOCK_EX);
      MPI_File_get_position_shared(file, &position);
    } else if (pointer == Ordered) {
      findOrderedPosition(bytes);
    }
  }

  void findOrderedPosition(size_t bytes) {
    Unguard unguard;
    auto group = ask<MPI_Group>(MPI_File_get_group, file);
    auto comm = ask<MPI_Comm>(MPI_Comm_create_group, MPI_COMM_WORLD, group, 0);
    check(MPI_Barrier(comm));
    MPI_Offset count = bytes / FileView(file).unit, start = 0, end;
    if (ask<int>(MPI_Comm_rank, comm) == 0)
      check(MPI_File_get_position_shared(file, &start));
    start += count;
    check(MPI_Scan(&start, &end, 1, MPI_OFFSET, MPI_SUM, comm));
    position = end - count;
    check(MPI_Comm_free(&comm));
    check(MPI_Group_free(&group));
  }

  void follow(const Region &region) const {
    files::Stretch all = files::loggedStretch([&] {
      if (!writing && !files::store().mayHoldDeposits())
        return files::Stretch{};
      std::filesystem::path name = nameOfFile(file);
      files::Place start = files::Place::ofPath(name.c_str(), writing);
      return files::Stretch{start.isStored() ? start : files::Place{files::Place::Elsewhere},
                            region.bytes};
    });
    if (!all.bytes)
      return;
    std::vector<Run> runs =
        files::loggedList([&] { return FileView(file).runs(position, all.bytes); });
    const auto content = region.layout->size == 1 ? files::Content::Any : files::Content::Binary;
    auto next = runs.begin();
    region.forEachRun([&](char *memory, size_t, size_t length) {
      while (length && next != runs.end()) {
        const size_t bytes = std::min(length, next->bytes);
        (writing ? files::noteWritten : files::noteRead)({all.place.after(next->offset), bytes},
                                                         memory, content);
        memory += bytes, length -= bytes;
        *next = {next->offset + static_cast<intptr_t>(bytes), next->bytes - bytes};
        next += !next->bytes;
      }
    });
  }

  MPI_File file;
  Pointer pointer;
  MPI_Offset position;
  bool writing;
  int turn = -1;
};

/// What the first halves of split transfers leave for the second.
struct SplitTransfers : Extension {
  std::map<MPI_File, MPI_Status> statuses;
};

MPI_Status *statusOfSplit(MPI_File file) {
  Guard guard;
  return &request().extension<SplitTransfers>().statuses[file];
}

template <class Transfer> int beginSplit(MPI_File file, Transfer transfer) {
  MPI_Status status;
  int code = transfer(&status);
  *statusOfSplit(file) = status;
  return code;
}

} // namespace

int __ebb_MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file) {
  using namespace kinds;
  // Ranks that may read each other's reals belong to one request, even if they never talk.
  if (sweep() != Sweep::None && !(mode & MPI_MODE_WRONLY) && !request().solitary) {
    Guard guard;
    session().scope->count(session().channel(comm));
  }
  int code = Signature<Comm, Text, Int, Info, Out<File>>::once<MPI_File_open>(comm, name, mode,
                                                                              info, file);
  if (code != MPI_SUCCESS || replaying())
    return code;
  // A prefix such as "ufs:" names the kind of file system.
  std::error_code ignored;
  const char *colon = std::strchr(name, ':');
  const char *path = colon && !std::filesystem::exists(name, ignored) ? colon + 1 : name;
  Guard guard;
  namesOfFiles()[*file] = std::filesystem::absolute(path, ignored);
  return code;
}

#define EBB_LIST(...) __VA_ARGS__
#define EBB_BUFFER(Buffer) Buffer buffer, int count, MPI_Datatype type

/// The blocking call of a name. `At` are the parameters before the data, and `at` their names.
#define EBB_BLOCKING(Name, Buffer, writing, pointer, At, at, offset)                               \
  int __ebb_MPI_File_##Name(EBB_LIST At, EBB_BUFFER(Buffer), MPI_Status *place) {                  \
    return FileAccess(file, FileAccess::pointer, offset, writing)                                  \
        .run(buffer, count, type, place, [&](MPI_Status *status) {                                 \
          return MPI_File_##Name(EBB_LIST at, buffer, count, type, status);                        \
        });                                                                                        \
  }
#define EBB_IMMEDIATE(Name, Blocking, Buffer, At, at)                                              \
  int __ebb_MPI_File_##Name(EBB_LIST At, EBB_BUFFER(Buffer), MPI_Request *request) {               \
    return completeNow(request, [&](MPI_Status *status) {                                          \
      return __ebb_MPI_File_##Blocking(EBB_LIST at, buffer, count, type, status);                  \
    });                                                                                            \
  }
#define EBB_SPLIT(Name, Blocking, Buffer, At, at)                                                  \
  int __ebb_MPI_File_##Name##_begin(EBB_LIST At, EBB_BUFFER(Buffer)) {                             \
    return beginSplit(file, [&](MPI_Status *status) {                                              \
      return __ebb_MPI_File_##Blocking(EBB_LIST at, buffer, count, type, status);                  \
    });                                                                                            \
  }                                                                                                \
  int __ebb_MPI_File_##Name##_end(MPI_File file, Buffer, MPI_Status *place) {                      \
    deliverStatus(place, *statusOfSplit(file));                                                    \
    return MPI_SUCCESS;                                                                            \
  }

#define EBB_FILE (MPI_File file), (file)
#define EBB_OFFSET (MPI_File file, MPI_Offset offset), (file, offset)
#define EBB_WITH(Macro, ...) Macro(__VA_ARGS__)
#define EBB_DIRECTION(verb, Buffer, writing)                                                       \
  EBB_WITH(EBB_BLOCKING, verb, Buffer, writing, Individual, EBB_FILE, 0)                           \
  EBB_WITH(EBB_BLOCKING, verb##_all, Buffer, writing, Individual, EBB_FILE, 0)                     \
  EBB_WITH(EBB_BLOCKING, verb##_shared, Buffer, writing, Shared, EBB_FILE, 0)                      \
  EBB_WITH(EBB_BLOCKING, verb##_ordered, Buffer, writing, Ordered, EBB_FILE, 0)                    \
  EBB_WITH(EBB_BLOCKING, verb##_at, Buffer, writing, Explicit, EBB_OFFSET, offset)                 \
  EBB_WITH(EBB_BLOCKING, verb##_at_all, Buffer, writing, Explicit, EBB_OFFSET, offset)             \
  EBB_WITH(EBB_IMMEDIATE, i##verb, verb, Buffer, EBB_FILE)                                         \
  EBB_WITH(EBB_IMMEDIATE, i##verb##_all, verb, Buffer, EBB_FILE)                                   \
  EBB_WITH(EBB_IMMEDIATE, i##verb##_shared, verb##_shared, Buffer, EBB_FILE)                       \
  EBB_WITH(EBB_IMMEDIATE, i##verb##_at, verb##_at, Buffer, EBB_OFFSET)                             \
  EBB_WITH(EBB_IMMEDIATE, i##verb##_at_all, verb##_at, Buffer, EBB_OFFSET)                         \
  EBB_WITH(EBB_SPLIT, verb##_all, verb##_all, Buffer, EBB_FILE)                                    \
  EBB_WITH(EBB_SPLIT, verb##_ordered, verb##_ordered, Buffer, EBB_FILE)                            \
  EBB_WITH(EBB_SPLIT, verb##_at_all, verb##_at_all, Buffer, EBB_OFFSET)

EBB_DIRECTION(read, void *, false)
EBB_DIRECTION(write, const void *, true)
