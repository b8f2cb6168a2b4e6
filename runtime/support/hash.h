// Hashes of a few words, which are taken in one at a time.
#ifndef EBB_RUNTIME_SUPPORT_HASH_H
#define EBB_RUNTIME_SUPPORT_HASH_H

#include <cstdint>

namespace ebb::runtime {

/// One multiplication, so only the top bits are fit to index a table.
constexpr uint64_t stir(uint64_t hash, uint64_t word) {
  constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
  return (hash + word) * GoldenRatio;
}

/// For fingerprints, in which each bit counts.
constexpr uint64_t mix(uint64_t hash, uint64_t word) {
  uint64_t x = stir(0, hash ^ (hash >> 29)) + word + 1;
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
  return x ^ (x >> 32);
}

} // namespace ebb::runtime

#endif
