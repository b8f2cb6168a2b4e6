
#include "libraries/runtime/files/bytes.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

#include <cinttypes>
#include <cstring>
#include <fstream>
#include <sys/mman.h>
#include <sys/stat.h>

namespace ebb::runtime::files {
namespace {

struct Mapping {
  char *address;
  Stretch file;
  uint64_t fileSize;
  bool shared, writable, retired = false;

  bool writesThrough() const { return shared && writable && !retired; }

  void announce(Notice::Kind kind) const {
    if (shared && !retired)
      store().announce(file.place.medium, kind, file.place.offset, file.bytes, writable);
  }

  /// The part that shows a stretch of the file, as far as the file goes.
  Mapping showing(Stretch other) const {
    uint64_t begin = std::max(file.place.offset, other.place.offset);
    uint64_t end =
        std::min({file.place.offset + file.bytes, other.place.offset + other.bytes, fileSize});
    Mapping part = *this;
    part.address += begin - file.place.offset;
    part.file.place.offset = begin;
    part.file.bytes = file.place.medium == other.place.medium && begin < end ? end - begin : 0;
    return part;
  }

  /// The part within some memory.
  Mapping within(Range range) const {
    Range own = rangeOf(address, file.bytes);
    intptr_t begin = std::max(own.begin, range.begin), end = std::min(own.end, range.end);
    Mapping part = *this;
    part.address += begin - own.begin;
    part.file = {file.place.after(begin - own.begin),
                 static_cast<size_t>(std::max<intptr_t>(end - begin, 0))};
    return part;
  }
};

/// Two mappings of the same bytes. A write through one would reach the other unseen.
struct Alias {
  std::string_view bytes;
  char *other;
  size_t hash = std::hash<std::string_view>()(bytes);
};

struct Mappings : Extension {
  /// The parts that `select` leaves of the mappings.
  template <class Select> std::vector<Mapping> parts(Select select) {
    std::vector<Mapping> found;
    std::lock_guard lock(mutex);
    for (const Mapping &each : all)
      if (Mapping part = select(each); part.file.bytes)
        found.push_back(part);
    return found;
  }

  void checkAliases(Range ending) {
    std::lock_guard lock(mutex);
    std::erase_if(aliases, [&](const Alias &each) {
      if (!ending.overlaps(rangeOf(each.bytes.data(), each.bytes.size())) &&
          !ending.overlaps(rangeOf(each.other, each.bytes.size())))
        return false;
      if (each.hash != std::hash<std::string_view>()(each.bytes))
        fail("a file changes while it is mapped twice, so one real has two addresses. Unmap one "
             "view before writing through the other.");
      return true;
    });
  }

  void forwardDone() override { checkAliases({0, AddressLimit}); }

  std::mutex mutex;
  std::vector<Mapping> all;
  std::vector<Alias> aliases;
  /// Those from before the request, by inode, until their files are used.
  std::optional<std::multimap<uint64_t, Mapping>> earlier;
};

Mappings &mappings() { return request().extension<Mappings>(); }

std::multimap<uint64_t, Mapping> readSharedMappings() {
  std::multimap<uint64_t, Mapping> found;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uint64_t begin, end, offset, inode;
    char access[5];
    if (line.find("s ") != line.find(' ') + 4 ||
        std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64, &begin,
                    &end, access, &offset, &inode) != 5)
      continue;
    found.emplace(inode, Mapping{reinterpret_cast<char *>(begin),
                                 {{Place::File, 0, offset}, end - begin},
                                 0,
                                 true,
                                 access[1] == 'w'});
  }
  return found;
}

template <class Select> void writeBack(Select select) {
  auto written = [&](const Mapping &each) {
    return each.writesThrough() ? select(each) : Mapping{};
  };
  for (const Mapping &part : loggedList([&] { return mappings().parts(written); }))
    depositFrom(part.file, part.address);
}

Range pagesOf(void *address, size_t bytes) { return rangeOf(address, (bytes + Page - 1) & -Page); }

/// Puts anonymous memory with the same contents in the place of a mapping.
void detach(const Mapping &mapping) {
  const size_t bytes = mapping.file.bytes;
  void *copy = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy != MAP_FAILED)
    std::memcpy(copy, mapping.address, mapping.showing(mapping.file).file.bytes);
  if (copy == MAP_FAILED ||
      mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, mapping.address) == MAP_FAILED)
    fail("there is no memory to keep a mapped file for replays. Map less of it.");
}

[[noreturn]] void failAsChanged() {
  fail("a file is changed while it is mapped, or after a step that may be replayed has mapped it. "
       "Write it through the mapping, or read it instead of mapping it.");
}

} // namespace

void noteMapped(void *address, size_t bytes, int access, int flags, int descriptor, off_t offset) {
  if (flags & MAP_ANONYMOUS)
    return;
  struct stat status;
  Mapping mapping = logged([&] {
    Place place = Place::ofDescriptor(descriptor, /*writing=*/false, status);
    return Mapping{static_cast<char *>(address),
                   {place.after(offset), bytes},
                   static_cast<uint64_t>(status.st_size),
                   (flags & MAP_TYPE) != MAP_PRIVATE,
                   (access & PROT_WRITE) != 0};
  });
  if (mapping.file.place.kind == Place::Elsewhere)
    noteRead(mapping.file, address);
  if (mapping.file.place.kind != Place::File)
    return;
  Mappings &known = mappings();
  if (!replaying()) {
    std::lock_guard lock(known.mutex);
    std::erase_if(known.all, [&](const Mapping &each) { return each.address == address; });
    mapping.announce(Notice::Mapped);
  }
  if (Stretch shown = mapping.showing(mapping.file).file; shown.bytes)
    noteRead(shown, address, access & PROT_READ ? Content::Any : Content::Binary);
  if (replaying())
    return;
  std::lock_guard lock(known.mutex);
  for (const Mapping &each : known.all)
    if (Mapping common = each.showing(mapping.file);
        common.file.bytes && !each.retired && (each.writesThrough() || mapping.writesThrough()))
      known.aliases.push_back(
          {{common.address, common.file.bytes}, mapping.showing(common.file).address});
  known.all.push_back(mapping);
}

void noteSynchronised(void *address, size_t bytes) {
  writeBack(
      [&](const Mapping &each) { return each.within(pagesOf(address, bytes)).showing(each.file); });
}

void noteUnmapped(void *address, size_t bytes, bool stays) {
  noteSynchronised(address, bytes);
  if (replaying())
    return;
  const Range gone = pagesOf(address, bytes);
  Mappings &known = mappings();
  known.checkAliases(gone);
  std::lock_guard lock(known.mutex);
  std::vector<Mapping> left;
  for (const Mapping &each : known.all) {
    for (Range beside : {Range{0, gone.begin}, Range{gone.end, AddressLimit}})
      if (Mapping rest = each.within(beside); rest.file.bytes)
        left.push_back(rest);
    Mapping part = each.within(gone);
    if (part.file.bytes)
      part.announce(Notice::Unmapped);
    if (!stays || !part.file.bytes || !anyMemoryIsTracked())
      continue;
    if (part.writesThrough() || store().hasDeposits(part.file.place.medium))
      detach(part);
    else
      left.emplace_back(part).retired = true;
  }
  known.all = std::move(left);
}

void writeBackMappings(Stretch from) {
  if (from.place.kind == Place::File)
    writeBack([&](const Mapping &each) { return each.showing(from); });
}

void refreshMappings(Stretch to) {
  if (to.place.kind != Place::File || replaying())
    return;
  auto changed = [&](Mapping each) {
    each.fileSize = UINT64_MAX;
    return each.showing(to);
  };
  for (const Mapping &part : mappings().parts(changed)) {
    if (anyMemoryIsTracked())
      failAsChanged();
    if (!part.shared && part.writable)
      continue;
    noteOverwritten(part.address, part.file.bytes);
    withdrawTo(part.file, part.address);
  }
}

void noteResized(MediumId medium, uint64_t size) {
  Mappings &known = mappings();
  std::lock_guard lock(known.mutex);
  for (Mapping &each : known.all) {
    if (each.file.place.medium != medium)
      continue;
    if (each.retired && size < each.fileSize)
      failAsChanged();
    each.fileSize = size;
  }
}

void adoptEarlierMappings(const struct stat &file, MediumId medium) {
  Mappings &known = mappings();
  std::lock_guard lock(known.mutex);
  if (!known.earlier)
    known.earlier = readSharedMappings();
  while (auto node = known.earlier->extract(file.st_ino)) {
    node.mapped().file.place.medium = medium;
    known.all.push_back(node.mapped());
  }
  for (Mapping &each : known.all)
    if (each.file.place.medium == medium && !each.retired)
      each.fileSize = file.st_size;
}

} // namespace ebb::runtime::files
