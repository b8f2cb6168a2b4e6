//===- ObjectCache.h - Objects that earlier links have made ---------------===//
//
// The cache is the folder ebb in $XDG_CACHE_HOME or ~/.cache. An entry's name is a hash of a module
// and of the backend, so none is ever stale. It holds the object and then a hash of that name and
// the object, so one that is damaged or misplaced is a miss. Entries appear whole, by renaming, and
// links need no lock. A cache that cannot be read or written only makes the link slower.
//
// LLVM's localCache would trust a damaged entry, and end the link when the disk is full.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_BACKEND_OBJECTCACHE_H
#define EBB_DRIVER_BACKEND_OBJECTCACHE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>
#include <string>

namespace ebb {

/// Threads may share one.
class ObjectCache {
public:
  /// `Backend` describes all that turns a module into an object.
  explicit ObjectCache(std::string Backend);

  std::string keyOf(llvm::StringRef Bitcode) const;
  std::optional<std::string> find(llvm::StringRef Key) const;
  void insert(llvm::StringRef Key, llvm::StringRef Object) const;
  /// Removes the entries that have been unused for longest, until the cache is within its bounds.
  void prune() const;

private:
  std::string pathOf(llvm::StringRef Key) const;

  std::string Backend;
  /// Empty if there is no cache.
  llvm::SmallString<128> Folder;
};

} // namespace ebb

#endif
