//===- ObjectCache.cpp - Objects that earlier links have made -------------===//

#include "driver/backend/ObjectCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace ebb {

/// LLVM's pruning looks only at files whose names start so. The number is the format's version.
static constexpr StringLiteral EntryPrefix = "llvmcache-ebb1-";
static constexpr uint64_t MostBytes = uint64_t{1} << 30;
static constexpr size_t HashDigits = 2 * size_t{LLVM_BLAKE3_OUT_LEN};

static std::string hashOf(StringRef Head, StringRef Body) {
  BLAKE3 Hasher;
  Hasher.update(utostr(Head.size()) + ":");
  Hasher.update(Head);
  Hasher.update(Body);
  return toHex(Hasher.final(), /*LowerCase=*/true);
}

ObjectCache::ObjectCache(std::string Backend) : Backend(std::move(Backend)) {
  sys::path::cache_directory(Folder);
  sys::path::append(Folder, "ebb");
  if (!sys::path::is_absolute(Folder) ||
      sys::fs::create_directories(Folder, /*IgnoreExisting=*/true, sys::fs::owner_all))
    Folder.clear();
}

std::string ObjectCache::keyOf(StringRef Bitcode) const { return hashOf(Backend, Bitcode); }

std::string ObjectCache::pathOf(StringRef Key) const {
  return (Folder + "/" + EntryPrefix + Key).str();
}

std::optional<std::string> ObjectCache::find(StringRef Key) const {
  if (Folder.empty())
    return std::nullopt;
  // It is read and not mapped, so that what has been checked cannot change.
  auto Entry = MemoryBuffer::getFileAsStream(pathOf(Key));
  if (!Entry || (*Entry)->getBufferSize() < HashDigits)
    return std::nullopt;
  StringRef Object = (*Entry)->getBuffer().drop_back(HashDigits);
  if (!(*Entry)->getBuffer().ends_with(hashOf(Key, Object)))
    return std::nullopt;
  return Object.str();
}

void ObjectCache::insert(StringRef Key, StringRef Object) const {
  if (Folder.empty())
    return;
  consumeError(writeToOutput(pathOf(Key), [&](raw_ostream &Out) {
    auto &File = static_cast<raw_fd_ostream &>(Out);
    File << Object << hashOf(Key, Object);
    File.flush();
    // A stream that ends with an error, as on a full disk, would end the process.
    std::error_code Failure = File.error();
    File.clear_error();
    return errorCodeToError(Failure);
  }));
}

void ObjectCache::prune() const {
  pruneCache(Folder, {.Interval = std::chrono::seconds(0), .MaxSizeBytes = MostBytes});
}

} // namespace ebb
