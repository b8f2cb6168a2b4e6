// Adjoints on their way from a read back to the write of the same bytes.
//
// Adding adjoints needs to know where each real starts, and a file may hold reals at any offset. So
// each byte travels with its role.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_ADJOINTS_H
#define EBB_LIBRARIES_RUNTIME_FILES_ADJOINTS_H

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <unordered_map>

namespace ebb::runtime::files {

/// The adjoints of a stretch of bytes, in all planes of the sweep.
class Parcel {
public:
  /// All zero.
  explicit Parcel(size_t bytes);
  /// Moves them out of the mirror of some memory.
  static Parcel takeFrom(const char *memory, size_t bytes);

  /// Adds the numbers to the mirror of some memory.
  void addTo(const char *memory) const;
  void add(const Parcel &other);
  /// Says of some bytes of text that a real with an adjoint was parsed from them.
  void setParsed(size_t begin, size_t bytes);
  /// For text, whose mirror holds marks and no numbers.
  void turnIntoParsedText();

  size_t size() const { return length; }
  bool isZero() const;
  bool isParsed(size_t begin, size_t bytes) const;

  /// As another rank of the same sweep can take it over.
  std::string &image() { return data; }

private:
  friend class AdjointStore;
  enum Role : char { Piece, StartOfReal, Parsed };

  /// Each plane has a row of bytes, and then one of their roles.
  size_t rows() const { return length ? data.size() / length : 0; }
  char *row(size_t index) { return data.data() + index * length; }
  const char *row(size_t index) const { return data.data() + index * length; }

  size_t length;
  std::string data;
};

/// The adjoints of a request's deposits, by position. Only what has been read takes memory.
class AdjointStore {
public:
  void add(uint64_t position, const Parcel &parcel);
  bool touches(uint64_t position, size_t bytes) const;
  Parcel take(uint64_t position, size_t bytes);
  bool empty() const { return pages.empty(); }

private:
  static constexpr size_t PageBytes = 512;

  template <class Visit> static void forEachPage(uint64_t position, size_t bytes, Visit visit);
  void put(uint64_t position, const Parcel &parcel);

  /// None is all zero.
  std::unordered_map<uint64_t, Parcel> pages;
};

// These two work at any alignment, and serve MPI's messages too.

inline bool isZero(const void *memory, size_t bytes) {
  const auto *begin = static_cast<const char *>(memory);
  uint64_t first = 0;
  if (bytes < sizeof first)
    return std::all_of(begin, begin + bytes, [](char each) { return !each; });
  std::memcpy(&first, begin, sizeof first);
  return !first && std::memcmp(begin, begin + sizeof first, bytes - sizeof first) == 0;
}

template <class Real> void addReals(char *to, const char *from, size_t bytes) {
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = Real;
  for (size_t i = 0; i < bytes / sizeof(Real); ++i)
    reinterpret_cast<Unaligned *>(to)[i] += reinterpret_cast<const Unaligned *>(from)[i];
}

/// Whether the current sweep's mirror of some memory is all zero.
bool hasNoDerivatives(const void *memory, size_t bytes);

} // namespace ebb::runtime::files

#endif
