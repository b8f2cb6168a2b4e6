// What the code that the checkpoint handler generates shares with the runtime. The plugin includes
// this file too.
#ifndef EBB_RUNTIME_CHECKPOINT_ABI_H
#define EBB_RUNTIME_CHECKPOINT_ABI_H

#include <cstddef>
#include <cstdint>

namespace ebb::abi {

/// A set of bytes is a table of leaves, each null or a bitmap of 2^LeafBits addresses. Eight bytes
/// can be read from any byte of a leaf.
inline constexpr unsigned LeafBits = 26;
using ByteTable = const unsigned char *const *;

} // namespace ebb::abi

#endif
