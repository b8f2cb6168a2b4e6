// Adjoints on their way from a read back to the write of the same bytes.
//
// Adding adjoints needs to know where each real starts, and a file may hold reals at any offset. So
// each byte travels with its role.
#ifndef EBB_RUNTIME_LIBRARIES_FILES_ADJOINTS_H
#define EBB_RUNTIME_LIBRARIES_FILES_ADJOINTS_H

#include <cstdint>
#include <string>
#include <string_view>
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

bool isZero(const void *bytes, size_t count);

/// Whether the current sweep's mirror of some memory is all zero.
bool hasNoDerivatives(const void *memory, size_t bytes);

} // namespace ebb::runtime::files

#endif
