// Each rank holds a shared lock on the first byte of a shared log until its f has returned. So a
// log that nobody has locked is over, or is left from a job that died. A lock on the second byte
// keeps appends whole on network file systems.
#include "libraries/runtime/files/log.h"

#include "runtime/support/error.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace ebb::runtime::files {
namespace {

constexpr size_t BufferBytes = 4 << 20, ScanBytes = 16 << 10;
enum Lock : off_t { InUse, Appending };

/// A file system without locks grants every request that would wait, and no other.
bool lock(int descriptor, Lock which, short type, bool wait = true) {
  flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = which, .l_len = 1, .l_pid = 0};
  while (fcntl(descriptor, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range) != 0)
    if (errno != EINTR)
      return wait;
  return true;
}

struct stat statusOf(int descriptor) {
  struct stat status = {};
  fstat(descriptor, &status);
  return status;
}

/// Not /tmp, which is often memory.
std::string scratchDirectory() {
  const char *chosen = std::getenv("TMPDIR");
  return chosen && *chosen ? chosen : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

[[noreturn]] void failToKeep(const std::string &path) {
  fail("cannot keep the derivatives of what the function writes to files in '%s' (%s). Make room "
       "there%s.",
       (path.empty() ? scratchDirectory() : path).c_str(), std::strerror(errno),
       path.empty() ? ", or set TMPDIR to another directory" : "");
}

} // namespace

Log::Log(std::string directory) {
  if (access(directory.c_str(), W_OK) != 0)
    directory = scratchDirectory();
  path = directory + "/.ebb-derivatives-" + std::to_string(getuid());
}

Log::~Log() {
  if (descriptor >= 0)
    close(descriptor);
}

bool Log::attach(bool create) {
  while (descriptor < 0) {
    int flags = O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | (create ? O_CREAT : 0);
    int opened = open(path.c_str(), flags, S_IRUSR | S_IWUSR);
    if (opened < 0 && create)
      failToKeep(path);
    if (opened < 0)
      return false;
    bool isAbandoned = lock(opened, InUse, F_WRLCK, /*wait=*/false);
    if (struct stat status = statusOf(opened); isAbandoned && status.st_nlink && status.st_size)
      unlink(path.c_str());
    lock(opened, InUse, F_RDLCK);
    if (statusOf(opened).st_nlink)
      descriptor = opened;
    else
      close(opened);
  }
  return true;
}

void Log::finish(uint64_t author) {
  if (!isShared() || descriptor < 0)
    return;
  append({.kind = Notice::Finished, .author = author});
  lock(descriptor, InUse, F_UNLCK);
  if (lock(descriptor, InUse, F_WRLCK, /*wait=*/false) && statusOf(descriptor).st_nlink)
    unlink(path.c_str());
  lock(descriptor, InUse, F_UNLCK);
}

void Log::store(std::string_view bytes) {
  if (descriptor < 0) {
    std::string name = scratchDirectory() + "/ebb-XXXXXX";
    if ((descriptor = mkostemp(name.data(), O_CLOEXEC)) < 0)
      failToKeep(path);
    unlink(name.c_str());
  }
  while (!bytes.empty()) {
    ssize_t done = write(descriptor, bytes.data(), bytes.size());
    if (done < 0 && errno != EINTR)
      failToKeep(path);
    bytes.remove_prefix(std::max<ssize_t>(done, 0));
  }
}

/// Writes that follow each other and have no tangents make one notice.
bool Log::extendsLast(const Notice &notice) {
  if (last == SIZE_MAX || notice.kind > Notice::Appended || notice.payload)
    return false;
  Notice before;
  std::memcpy(&before, &buffer[last], sizeof before);
  if (before.kind != notice.kind || before.payload || before.file != notice.file ||
      before.offset + before.bytes != notice.offset ||
      before.position + before.bytes != notice.position || !summaries.contains(notice.file))
    return false;
  before.bytes += notice.bytes;
  std::memcpy(&buffer[last], &before, sizeof before);
  return true;
}

uint64_t Log::append(Notice notice, std::string_view payload) {
  notice.payload = payload.size();
  std::string_view header(reinterpret_cast<const char *>(&notice), sizeof notice);
  if (isShared()) {
    attach(/*create=*/true);
    lock(descriptor, Appending, F_WRLCK);
    store(std::string(header).append(payload));
    lock(descriptor, Appending, F_UNLCK);
    return 0;
  }
  if (extendsLast(notice))
    return 0;
  last = buffer.size();
  buffer += header;
  uint64_t address = stored + buffer.size();
  note(notice, address);
  if (buffer.size() + payload.size() <= BufferBytes) {
    buffer += payload;
    return address;
  }
  store(buffer);
  store(payload);
  stored = address + payload.size();
  buffer.clear();
  last = SIZE_MAX;
  return address;
}

void Log::read(uint64_t address, void *to, size_t bytes) {
  auto *next = static_cast<char *>(to);
  while (bytes && address < stored) {
    ssize_t done = pread(descriptor, next, std::min(bytes, stored - address), address);
    if (done <= 0)
      failToKeep(path);
    next += done, address += done, bytes -= done;
  }
  if (bytes)
    buffer.copy(next, bytes, address - stored);
}

void Log::discard(uint64_t address, size_t bytes) const {
  if (address + bytes <= stored)
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, address, bytes);
}

void Log::note(const Notice &notice, uint64_t address) {
  if (notice.kind == Notice::Finished)
    return void(finished.insert(notice.author));
  Summary &summary =
      summaries.try_emplace(notice.file, Summary{address - sizeof notice, 0}).first->second;
  summary.end = address + notice.payload;
  summary.wasRead |= notice.kind == Notice::Read;
}

void Log::walk(uint64_t &cursor, uint64_t end, const Visit &visit) {
  char window[ScanBytes];
  while (cursor < end) {
    const uint64_t begin = cursor, length = std::min(ScanBytes, end - begin);
    if (length < sizeof(Notice))
      fail("'%s' is damaged. Remove it.", path.c_str());
    read(begin, window, length);
    while (cursor + sizeof(Notice) <= begin + length) {
      Notice notice;
      std::memcpy(&notice, window + (cursor - begin), sizeof notice);
      visit(notice, cursor + sizeof notice);
      cursor += sizeof notice + notice.payload;
    }
  }
}

const Log::Summary *Log::summaryOf(uint64_t file) {
  if (isShared() && attach(/*create=*/false)) {
    lock(descriptor, Appending, F_RDLCK);
    uint64_t cursor = std::exchange(stored, statusOf(descriptor).st_size);
    lock(descriptor, Appending, F_UNLCK);
    walk(cursor, stored, [&](const Notice &notice, uint64_t address) { note(notice, address); });
  }
  auto found = summaries.find(file);
  return found == summaries.end() ? nullptr : &found->second;
}

void Log::scan(uint64_t file, uint64_t &cursor, const Visit &visit) {
  const Summary *summary = summaryOf(file);
  if (!summary || cursor >= summary->end)
    return;
  last = SIZE_MAX;
  cursor = std::max(cursor, summary->begin);
  walk(cursor, summary->end, [&](const Notice &notice, uint64_t address) {
    if (notice.file == file && notice.kind != Notice::Finished)
      visit(notice, address);
  });
}

} // namespace ebb::runtime::files
