// The log of what requests have written: a list of notices that only grows. Writing costs one
// notice, and nothing is looked up until somebody reads. So output that is never read back takes no
// memory beyond a buffer.
//
// A private log spills into a scratch file with no name. The ranks of a job share one log for each
// directory that they write in, a hidden file there that the last of them removes as f returns.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_LOG_H
#define EBB_LIBRARIES_RUNTIME_FILES_LOG_H

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace ebb::runtime::files {

struct Notice {
  enum Kind : uint16_t {
    Written,  ///< The bytes at `offset` are the author's deposit at `position`.
    Appended, ///< The same, at what the author took for the end of the file.
    Erased,   ///< The bytes at `offset` depend on no input.
    Mapped,   ///< The author sees the bytes in its memory, and may write them if `number` is set.
    Unmapped,
    Rewritten, ///< A replay has new tangents for the deposit.
    Read,      ///< The author has read the deposit of the author `offset`.
    Returned,  ///< Here are the adjoints of that read.
    Finished   ///< The author's f has returned.
  };

  Kind kind;
  /// The planes that the payload has tangents of, one after the other.
  uint16_t planes = 0;
  /// Counts the author's replays of all of f, or names one of its reads.
  uint32_t number = 0;
  uint64_t author = 0, file = 0, offset = 0, position = 0, bytes = 0;
  /// So many bytes follow.
  uint64_t payload = 0;
};

class Log {
public:
  /// Where the notices of one file lie.
  struct Summary {
    uint64_t begin, end;
    bool wasRead = false;
  };

  Log() = default;
  /// A log that ranks share.
  explicit Log(std::string directory);
  Log(const Log &) = delete;
  ~Log();

  bool isShared() const { return !path.empty(); }

  /// Returns where the payload lies in a private log.
  uint64_t append(Notice notice, std::string_view payload = {});
  void read(uint64_t address, void *to, size_t bytes);
  /// Gives back the room of a payload in a private log that will not be read again.
  void discard(uint64_t address, size_t bytes) const;

  /// Null if nothing is known of the file.
  const Summary *summaryOf(uint64_t file);
  /// Visits a file's notices from a cursor on, each with the address of its payload.
  using Visit = std::function<void(const Notice &, uint64_t)>;
  void scan(uint64_t file, uint64_t &cursor, const Visit &visit);
  /// Makes a private log pass over a file's notices so far.
  void forget(uint64_t file) { summaries.erase(file); }

  bool hasFinished(uint64_t author) const { return finished.contains(author); }
  /// The author will write and read no new file. It can still use what it knows.
  void finish(uint64_t author);

private:
  bool attach(bool create);
  bool extendsLast(const Notice &notice);
  void note(const Notice &notice, uint64_t address);
  void walk(uint64_t &cursor, uint64_t end, const Visit &visit);
  void store(std::string_view bytes);

  std::string path;
  int descriptor = -1;
  /// The bytes of the file that are known, and those that follow them in a private log.
  uint64_t stored = 0;
  std::string buffer;
  /// Where the last notice lies in the buffer, as long as nobody has seen it.
  size_t last = SIZE_MAX;
  std::unordered_map<uint64_t, Summary> summaries;
  std::unordered_set<uint64_t> finished;
};

} // namespace ebb::runtime::files

#endif
