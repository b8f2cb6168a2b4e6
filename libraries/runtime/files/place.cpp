#include "libraries/runtime/files/place.h"

#include "libraries/runtime/files/bytes.h"
#include "libraries/runtime/files/losses.h"

#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace ebb::runtime::files {
namespace {

struct Loans : Extension {
  struct Moved {
    char *address;
    Moved after(uint64_t bytes) const { return {address + bytes}; }
  };
  void replayBegins() override { moved = {}; }
  void reverseBegins() override { moved = {}; }

  std::mutex mutex;
  /// By the first run's addresses.
  Intervals<Moved> moved;
};

template <class Name>
Place placeOfFile(const struct stat &status, bool writing, uint64_t part, Name name) {
  if (!S_ISREG(status.st_mode))
    return {S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ? Place::Elsewhere
                                                                 : Place::Nowhere};
  auto resolve = [&] {
    std::error_code ignored;
    return std::filesystem::canonical(name(), ignored).string();
  };
  MediumId medium = store().mediumOf(status, resolve, part);
  adoptEarlierMappings(status, medium);
  if (!writing && losses().mayComeFromProgram(medium, status.st_mtim))
    return {Place::Elsewhere};
  return {Place::File, medium};
}

} // namespace

Place Place::ofDescriptor(int descriptor, bool writing, struct stat &status) {
  if (fstat(descriptor, &status) != 0 || (descriptor <= STDERR_FILENO && !S_ISREG(status.st_mode)))
    return {};
  return placeOfFile(status, writing, 0,
                     [&] { return "/proc/self/fd/" + std::to_string(descriptor); });
}

Place Place::ofPath(const char *path, bool writing, uint64_t part) {
  struct stat status;
  return stat(path, &status) == 0 ? placeOfFile(status, writing, part, [&] { return path; })
                                  : Place{};
}

Place Place::ofBuffer(const void *owner) {
  return {Buffer, store().mediumOf(reinterpret_cast<uintptr_t>(owner))};
}

void logOrReplay(Stretch &stretch) {
  if (!stretch.bytes)
    stretch.place.kind = Place::Nowhere;
  logOrReplay(&stretch.place.kind, sizeof stretch.place.kind);
  if (stretch.place.kind == Place::Nowhere)
    return void(stretch = {});
  logOrReplay(&stretch, sizeof stretch);
  if (stretch.place.kind == Place::Memory)
    stretch.place = Place::inMemory(relocate(stretch.place.address()));
}

void noteLent(const void *memory, size_t bytes) {
  auto first = loggedValue(reinterpret_cast<uintptr_t>(memory));
  if (!replaying())
    return;
  Loans &loans = request().extension<Loans>();
  std::lock_guard lock(loans.mutex);
  if (first == reinterpret_cast<uintptr_t>(memory))
    loans.moved.erase(first, first + bytes);
  else
    loans.moved.assign(first, first + bytes, {static_cast<char *>(const_cast<void *>(memory))});
}

char *relocate(const void *address) {
  auto *result = static_cast<char *>(const_cast<void *>(address));
  if (!replaying())
    return result;
  Loans &loans = request().extension<Loans>();
  std::lock_guard lock(loans.mutex);
  auto first = reinterpret_cast<uintptr_t>(address);
  loans.moved.forEach(first, first + 1,
                      [&](uint64_t, uint64_t, Loans::Moved now) { result = now.address; });
  return result;
}

} // namespace ebb::runtime::files
