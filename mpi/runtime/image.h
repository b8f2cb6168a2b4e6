// The derivatives of a message, as they travel.
//
// An image describes itself, so that neither end needs to know the other's datatype. After a header
// it has, for each plane of each lane in which the message's derivatives are not all zero, their
// bytes in the message's order. Tangents are only copied. Adjoints are added, which needs to know
// where each real starts: at the multiples of its size, unless the plane is followed by *marks*,
// one bit per byte.
#ifndef EBB_MPI_RUNTIME_IMAGE_H
#define EBB_MPI_RUNTIME_IMAGE_H

#include "mpi/runtime/layout.h"
#include "runtime/shadow/derivatives.h"

namespace ebb::runtime::mpi {

/// A view of a buffer that is aligned to words.
class Image {
public:
  /// Images are sent as these.
  using Word = uint64_t;
  static MPI_Datatype wordType() { return MPI_UINT64_T; }

  /// The words that the current sweep's image of so many bytes can need.
  static size_t capacity(size_t bytes);

  explicit Image(void *buffer) : header(static_cast<Header *>(buffer)) {}

  /// Copies a region's tangents, or moves its adjoints, into the image.
  void fill(const Region &region);
  /// The same with all planes present, as `merge` needs them. A region without a layout gives
  /// zeros.
  void fillAllPlanes(const Region &region);
  /// Sets a region's tangents, or adds to its adjoints.
  void apply(const Region &region) const;
  /// Adds the adjoints of another image of the same message.
  void merge(Image other);

  size_t words() const;
  /// The length of the message.
  size_t bytes() const { return header->bytes; }
  /// A number for the sender and the receiver to check each other by.
  uint32_t &label() const { return header->label; }

private:
  /// With the library's own header and one real, it fits in a cache line.
  struct Header {
    uint64_t bytes : 63, marked : 1;
    uint32_t label;
    /// Sets of indices into Mirror::planes: those present, and those of them that hold floats.
    uint16_t present, floats;
  };
  static_assert(abi::MostLanes * abi::PlaneCount <= 16);
  struct Section;
  /// The position in the message and the size of each such real.
  using Misaligned = std::vector<std::pair<size_t, size_t>>;

  Section section(size_t plane) const;
  void fill(const Region &region, uint16_t present);
  void fillFromWords(char *start, size_t bytes);
  void addToWords(char *start, size_t bytes) const;
  void applyByRuns(const Region &region) const;
  void mark(const Region &region, const Misaligned &misaligned);

  Header *header;
};

using runtime::clearDerivatives;
void clearDerivatives(const Region &region);
/// Tells the current sweep that a region now depends on no input.
void noteOverwritten(const Region &region);
/// Tells the current sweep that a region is now a copy of another of the same length.
void noteMoved(const Region &to, const Region &from);

} // namespace ebb::runtime::mpi

#endif
