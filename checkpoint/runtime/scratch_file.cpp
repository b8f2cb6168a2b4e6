#include "checkpoint/runtime/scratch_file.h"

#include "runtime/support/error.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string_view>
#include <sys/statvfs.h>
#include <unistd.h>

namespace ebb::runtime {
namespace {

uint64_t checksumOf(std::span<const char> bytes) {
  return std::hash<std::string_view>()({bytes.data(), bytes.size()});
}

int openNameless(const std::string &directory) {
  int file = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (file >= 0)
    return file;
  // Network file systems may have no nameless files, but keep an open one that is removed.
  std::string path = directory + "/ebb-XXXXXX";
  file = mkostemp(path.data(), O_CLOEXEC);
  if (file >= 0)
    unlink(path.c_str());
  return file;
}

/// Calls pread or pwrite until all is done. Returns what went wrong, or null.
template <class Transfer, class Byte>
const char *transferAll(Transfer transfer, int file, std::span<Byte> bytes, size_t offset) {
  for (size_t done = 0; done < bytes.size();) {
    ssize_t count = transfer(file, bytes.data() + done, bytes.size() - done, offset + done);
    if (count > 0)
      done += count;
    else if (count == 0 || errno != EINTR)
      return count == 0 ? "the file is too short" : std::strerror(errno);
  }
  return nullptr;
}

} // namespace

ScratchFile::ScratchFile(std::string place)
    : directory(std::move(place)), file(openNameless(directory)) {
  if (file < 0)
    fail("cannot make a file for snapshots in '%s' (%s). Set EBB_CHECKPOINT_DIR to a directory "
         "that exists and is writable.",
         directory.c_str(), std::strerror(errno));
}

ScratchFile::~ScratchFile() { close(file); }

size_t ScratchFile::room() const {
  struct statvfs disk;
  return fstatvfs(file, &disk) == 0 ? end + disk.f_bavail * disk.f_frsize : SIZE_MAX;
}

ScratchFile::Extent ScratchFile::reserve(size_t bytes) {
  if (auto fitting = unused.lower_bound(bytes); fitting != unused.end()) {
    Extent extent = {fitting->second, fitting->first, 0};
    unused.erase(fitting);
    return extent;
  }
  end += bytes;
  return {end - bytes, bytes, 0};
}

void ScratchFile::write(Extent &extent, std::span<const char> bytes) const {
  extent.checksum = checksumOf(bytes);
  if (const char *cause = transferAll(pwrite, file, bytes, extent.offset))
    fail("cannot write a snapshot to '%s' (%s). If the disk is full, make room, or set "
         "EBB_CHECKPOINT_DIR to another one.",
         directory.c_str(), cause);
}

void ScratchFile::read(const Extent &extent, std::span<char> bytes) const {
  const char *cause = transferAll(pread, file, bytes, extent.offset);
  if (cause || checksumOf(bytes) != extent.checksum)
    fail("a snapshot in '%s' is damaged (%s). Check that disk, or set EBB_CHECKPOINT_DIR to "
         "another one.",
         directory.c_str(), cause ? cause : "its checksum has changed");
}

} // namespace ebb::runtime
