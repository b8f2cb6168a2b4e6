// Where a transfer's bytes go or come from. Only a first run can find that out, and a replay takes
// it from the replay log.
//
// A recording may be replayed in another sweep than it was made in. So what is put in the replay
// log never depends on the sweep.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_PLACE_H
#define EBB_LIBRARIES_RUNTIME_FILES_PLACE_H

#include "libraries/runtime/effects.h"
#include "libraries/runtime/files/store.h"

namespace ebb::runtime::files {

struct Place {
  enum Kind : uint8_t {
    Nowhere,  ///< A terminal, a device, or input that the request cannot have written.
    File,     ///< A medium that other programs can read too.
    Buffer,   ///< A medium within a library.
    Memory,   ///< The program's own, at the address `offset`.
    Elsewhere ///< Beyond ebb's sight, from where it may come back (losses.h).
  };

  Kind kind = Nowhere;
  MediumId medium = 0;
  uint64_t offset = 0;
  /// The offset is where the file ended just before the call.
  bool isEnd = false;

  static Place inMemory(const void *address) {
    return {Memory, 0, reinterpret_cast<uintptr_t>(address)};
  }
  /// The start of a file that is open, or that has a name.
  static Place ofDescriptor(int descriptor, bool writing, struct stat &status);
  static Place ofPath(const char *path, bool writing, uint64_t part = 0);
  /// The start of what a library keeps for an object.
  static Place ofBuffer(const void *owner);

  bool isStored() const { return kind == File || kind == Buffer; }
  char *address() const { return reinterpret_cast<char *>(offset); }
  Place after(uint64_t bytes) const { return {kind, medium, offset + bytes, isEnd}; }
};

/// The bytes of one transfer.
struct Stretch {
  Place place;
  size_t bytes = 0;
};

void logOrReplay(Stretch &stretch);
using runtime::logOrReplay;

/// What `find` returned in the first run.
template <class Find> Stretch loggedStretch(Find find) {
  Stretch stretch = replaying() ? Stretch{} : find();
  logOrReplay(stretch);
  return stretch;
}

template <class Find> auto loggedList(Find find) {
  decltype(find()) list;
  if (!replaying())
    list = find();
  list.resize(loggedValue<uint32_t>(list.size()));
  if (!list.empty())
    logOrReplay(list.data(), list.size() * sizeof list[0]);
  return list;
}

/// A copy that an action may capture.
template <class T> std::span<const T> keepOnTape(const std::vector<T> &list) {
  if (list.empty() || sweep() != Sweep::Taping)
    return {};
  std::span<T> copy = allocateArrayOnTape<T>(list.size());
  std::ranges::copy(list, copy.begin());
  return copy;
}

/// A stream, like MPI, keeps the address of the memory that it was lent. If that is on the stack, a
/// replay has it elsewhere. So each run tells of the loan, and then `relocate` translates the first
/// run's addresses.
void noteLent(const void *memory, size_t bytes);
char *relocate(const void *address);

} // namespace ebb::runtime::files

#endif
