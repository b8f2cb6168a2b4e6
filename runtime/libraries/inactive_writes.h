// The bytes that one call of an inactive function writes.
//
// Stores in its source report themselves. For code without source there is only a comparison of
// memory before and after, which misses a write that changes no bit.
//
// Snapshots may only cover memory that no library will free behind ebb's back. Such bytes are
// *lasting*: variables, what the snapshots cover already, and new blocks with reals in them. So are
// the targets of other stores, unless they may be the characters of a string, or an unknown library
// may have handed them out.
#ifndef EBB_RUNTIME_LIBRARIES_INACTIVE_WRITES_H
#define EBB_RUNTIME_LIBRARIES_INACTIVE_WRITES_H

#include "runtime/libraries/inactive.h"
#include "runtime/mappings.h"

#include <map>
#include <memory>
#include <unordered_map>

namespace ebb::runtime {

class State;

struct Written {
  Range range;
  bool lasting;
  /// A comparison found it, so it may be only that half of a double which has changed.
  bool compared;
};

class WriteLog {
public:
  /// `state` is null if nothing takes snapshots. `shared` tells that other threads run meanwhile.
  WriteLog(const char *function, State *state, bool shared)
      : function(function), state(state), shared(shared) {}

  /// Comes before the store.
  void store(Range range, Stored what, bool inVariable);
  void noteUnknownCall() { metUnknownCall = true; }
  void allocated(Range block) { fresh[block.begin] = {block.end}; }
  /// Forgets what was written there.
  void discard(Range range);

  /// Copies what a call at this site may write. The object is empty if it is not known.
  void watch(const void *site, intptr_t pointer, Range object);
  void compareWatched();

  void merge(const WriteLog &other);
  /// In ascending order.
  std::vector<Written> finish();

private:
  static constexpr intptr_t LineBytes = 64;
  /// One bit for each byte.
  struct Line {
    uint64_t written = 0, lasting = 0, compared = 0;
  };
  struct Block {
    intptr_t end;
    bool holdsReals = false;
  };
  struct Site;
  struct Image {
    Site *site;
    intptr_t pointer;
    Range object, window;
    std::unique_ptr<char[]> before;
    /// The object, or readable memory, may go on beyond the window.
    bool clipped;
  };

  template <class Visit> static void forEachLine(Range range, Visit visit);
  void add(Written written);
  Block *freshBlockAt(intptr_t address);
  bool isInSnapshots(Range range) const;
  void compare(const Image &image);
  void addChange(const Image &image, Range change, bool isPrivate);

  const char *function;
  State *state;
  bool shared, metUnknownCall = false;
  std::unordered_map<intptr_t, Line> lines;
  std::map<intptr_t, Block> fresh;
  std::vector<Image> images;
};

/// Stops the program, because a write of an inactive function cannot be followed.
[[noreturn]] void failToFollow(const char *function);

} // namespace ebb::runtime

#endif
