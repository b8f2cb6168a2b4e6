// What a request knows of the bytes that have left its memory.
//
// A *medium* is a file or a string stream. Each write to one makes a *deposit*: the writer numbers
// the bytes that it writes, and those positions are never used again. A read finds, in its first
// run, the *pieces* of deposits that it covers. Tangents go from the log to the reader, and
// adjoints back to the position, so neither a replay nor the reverse sweep cares what the file
// holds by then.
//
// Between ranks, the reverse of a write waits for the adjoints of all reads of it. That follows the
// order that the program itself must have set up, and so cannot deadlock.
//
// Any thread may call these functions. They keep nothing in the replay log: that is up to the
// caller.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_STORE_H
#define EBB_LIBRARIES_RUNTIME_FILES_STORE_H

#include "libraries/runtime/files/adjoints.h"
#include "libraries/runtime/files/intervals.h"
#include "libraries/runtime/files/log.h"
#include "runtime/tape/sweep.h"

#include <deque>
#include <optional>
#include <set>

struct stat;

namespace ebb::runtime::files {

using MediumId = uint32_t;

struct Piece {
  uint64_t author, position;
  /// Where it lies in what was read.
  size_t at, bytes;
  /// Names the read to another rank.
  uint32_t number;
};

class Store : public Extension {
public:
  static constexpr uint64_t NoDeposit = UINT64_MAX;

  Store();
  ~Store() override;

  /// Whether anything that is read could have been written within the request.
  bool mayHoldDeposits() const { return hasPeers || written; }
  void noteWritten() { written = true; }
  const bool hasPeers;

  /// The medium of a regular file. `path` is asked only if other ranks could read it.
  MediumId mediumOf(const struct stat &file, const std::function<std::string()> &path,
                    uint64_t part = 0);
  /// The medium of something that only this process can reach.
  MediumId mediumOf(uint64_t identity);
  void swapIdentities(uint64_t first, uint64_t second);

  // In first runs.
  /// Returns the position. Without tangents in forward mode there is no need for one.
  uint64_t deposit(MediumId id, uint64_t offset, size_t bytes, uint16_t planes,
                   std::string_view tangents, bool appends = false);
  void erase(MediumId id, uint64_t offset, uint64_t end = UINT64_MAX);
  bool hasDeposits(MediumId id);
  /// Tells other ranks that a shared mapping begins or ends.
  void announce(MediumId id, Notice::Kind kind, uint64_t offset, size_t bytes, bool writable);
  std::vector<Piece> find(MediumId id, uint64_t offset, size_t bytes);

  // In replays with tangents.
  void redeposit(MediumId id, uint64_t position, size_t bytes, uint16_t planes,
                 std::string_view tangents);

  /// Copies those tangents of a piece that are not all zero to `destination(plane) + piece.at`.
  void copyTangents(MediumId id, const Piece &piece,
                    const std::function<char *(size_t)> &destination);

  // In the reverse sweep. Each piece must be given back, even with no adjoints.
  void giveBack(MediumId id, const Piece &piece, std::optional<Parcel> adjoints);
  std::optional<Parcel> collect(MediumId id, uint64_t position, size_t bytes);

  void forwardDone() override;
  void replayBegins() override;
  void reverseDone() override;

private:
  struct Origin {
    uint64_t author, position;
    bool isAppended;
    Origin after(uint64_t bytes) const { return {author, position + bytes, isAppended}; }
  };
  struct Tangents {
    /// Where those of the first plane lie in the log, and how far apart the planes are.
    uint64_t address, stride;
    uint16_t planes;
    Tangents after(uint64_t bytes) const { return {address + bytes, stride, planes}; }
  };
  /// Another rank's read of this one's deposit.
  struct Loan {
    uint64_t reader, bytes;
    uint32_t number;
    /// What has not been collected of the last adjoints that came back.
    uint64_t left = 0;
    std::deque<uint64_t> returns = {};
  };
  struct Medium {
    Log *log;
    uint64_t file;
    /// No deposit of this process reaches beyond it.
    uint64_t extent = 0;
    bool wasRead = false;
    /// The addresses and sizes of large payloads that no replay needs, by offset and length.
    std::map<std::pair<uint64_t, uint64_t>, std::pair<uint64_t, uint64_t>> disposable = {};

    // What the notices up to the cursor say.
    uint64_t cursor = 0;
    Intervals<Origin> contents = {};
    /// The notices of mappings that have not ended.
    std::vector<Notice> views = {};
    /// Pairs of authors that have used the same bytes in an order that the log does not tell.
    std::set<std::pair<uint64_t, uint64_t>> rivals = {};
    /// By position, for each round and author.
    std::map<std::pair<uint32_t, uint64_t>, Intervals<Tangents>> tangents = {};
    std::multimap<uint64_t, Loan> loans = {};
    uint64_t longestLoan = 0;
  };

  MediumId mediumIn(Log &log, uint64_t identity, uint64_t file);
  void catchUp(Medium &medium);
  static void findRivals(Medium &medium, const Notice &notice);
  static void checkRivals(const Medium &medium);
  void learn(Medium &medium, const Notice &notice, uint64_t address) const;
  static void dispose(Medium &medium, uint64_t offset, uint64_t end);
  void awaitLoans(std::unique_lock<std::mutex> &lock, Medium &medium, uint64_t position,
                  size_t bytes);
  void await(std::unique_lock<std::mutex> &lock, Medium &medium, const std::function<bool()> &done);

  std::mutex mutex;
  const uint64_t self;
  std::atomic<bool> written = false;
  bool finished = false;
  uint32_t round = 0, foreignReads = 0;
  uint64_t nextPosition = 0;
  Log privateLog;
  std::map<std::string, Log> sharedLogs;
  std::deque<Medium> media;
  std::unordered_map<uint64_t, MediumId> byIdentity;
  AdjointStore adjoints;
};

inline Store &store() { return request().extension<Store>(); }

} // namespace ebb::runtime::files

#endif
