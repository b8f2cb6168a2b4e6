// Which bytes a datatype covers, in the order in which they travel. A layout does not say what the
// bytes mean: any of them may be part of a real, whatever type the program gave MPI.
#ifndef EBB_MPI_RUNTIME_LAYOUT_H
#define EBB_MPI_RUNTIME_LAYOUT_H

#include "mpi/runtime/library.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace ebb::runtime::mpi {

struct Run {
  intptr_t offset;
  size_t bytes;
  auto operator<=>(const Run &) const = default;
};

/// One element of a datatype. It outlives the datatype.
struct Layout {
  std::vector<Run> runs;
  intptr_t extent = 0;
  /// The sum of the runs.
  size_t size = 0;

  static Layout of(MPI_Datatype type);
  static const Layout &ofBytes();

  /// Elements follow each other without a gap.
  bool dense() const { return runs.size() == 1 && static_cast<intptr_t>(size) == extent; }
  auto operator<=>(const Layout &) const = default;
};

/// Predefined types are made of no others, and are never freed.
bool isBasic(MPI_Datatype type);

/// How a datatype was made.
class Recipe {
public:
  explicit Recipe(MPI_Datatype type);
  Recipe(const Recipe &) = delete;
  ~Recipe();

  int combiner;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Datatype> types;
};

/// The memory of a message: the first `bytes` bytes of a row of elements.
struct Region {
  intptr_t base = 0;
  const Layout *layout = nullptr;
  size_t bytes = 0;

  static Region ofBytes(const void *memory, size_t bytes) {
    return {reinterpret_cast<intptr_t>(memory), &Layout::ofBytes(), bytes};
  }

  /// Calls visit(address, position in the message, length) for each contiguous stretch.
  template <class Visit> void forEachRun(Visit visit) const {
    if (!bytes || !layout)
      return;
    if (layout->dense())
      return visit(reinterpret_cast<char *>(base + layout->runs[0].offset), size_t{0}, bytes);
    size_t at = 0;
    for (intptr_t element = base;; element += layout->extent)
      for (Run run : layout->runs) {
        size_t length = std::min(run.bytes, bytes - at);
        visit(reinterpret_cast<char *>(element + run.offset), at, length);
        if ((at += length) == bytes)
          return;
      }
  }

  /// Copy the bytes, but no derivatives, to and from a buffer in the message's order.
  void pack(char *to) const {
    forEachRun([&](char *run, size_t at, size_t length) { std::memcpy(to + at, run, length); });
  }
  void unpack(const char *from) const {
    forEachRun([&](char *run, size_t at, size_t length) { std::memcpy(run, from + at, length); });
  }

  void willRead() const {
    if (anyMemoryIsTracked())
      forEachRun([](char *memory, size_t, size_t length) { runtime::willRead(memory, length); });
  }
  void willWrite() const {
    if (anyMemoryIsTracked())
      forEachRun([](char *memory, size_t, size_t length) { runtime::willWrite(memory, length); });
  }
};

} // namespace ebb::runtime::mpi

#endif
