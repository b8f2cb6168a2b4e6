// The net under all replays: a checksum of the replayed state must match that of the first run.
//
// A checksum of bytes would not do. Padding, dead variables, handles and addresses on the stack all
// differ between correct runs. So this one is a sum over the reals, each times its derivative in
// the current sweep. In the reverse sweep that leaves out exactly what the result does not depend
// on, and the difference of two sums estimates the harm done.
//
// Adjoints are known only long after the first run, so its values are kept until then. Of a large
// state that is a sample, and the sums of its blocks, which show a fault between the samples.
#ifndef EBB_RUNTIME_REPLAY_CHECKSUM_H
#define EBB_RUNTIME_REPLAY_CHECKSUM_H

#include "runtime/support/mappings.h"

#include <span>

namespace ebb::runtime {

/// Stops the program if two copies of the ranges differ by more than rounding.
void checkReplay(std::span<const Range> ranges, const char *first, const char *replayed);

/// Whether the request has added reals in an order that may vary. Its replays then round
/// differently.
bool hasUnorderedSums();

class Sample {
public:
  /// Copies the ranges, or about so many bytes from all over them.
  Sample(std::span<const Range> ranges, size_t bytes);
  /// Adds a sum for each block of the same ranges. That reads all of them.
  void addBlockSums(std::span<const Range> ranges, size_t bytes);

  /// Compares it with what memory holds now.
  void check() const;

private:
  /// A stretch of memory, summed as either kind of real.
  struct Block {
    Range range;
    double ofDoubles, ofFloats;
  };

  void checkBlocks() const;

  std::vector<Block> blocks;
  std::vector<Range> places;
  std::vector<char> values;
};

} // namespace ebb::runtime

/// For generated code. The checkpoint handler inserts the calls.
extern "C" void __ebb_note_unordered_sums();

#endif
