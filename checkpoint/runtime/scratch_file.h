// A file for snapshots. It has no name, so it goes with the process however that ends, and ranks
// that share a directory cannot meet.
#ifndef EBB_CHECKPOINT_RUNTIME_SCRATCH_FILE_H
#define EBB_CHECKPOINT_RUNTIME_SCRATCH_FILE_H

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace ebb::runtime {

class ScratchFile {
public:
  struct Extent {
    size_t offset, capacity;
    uint64_t checksum;
  };

  /// Stops the program if it cannot make a file there.
  explicit ScratchFile(std::string directory);
  ScratchFile(const ScratchFile &) = delete;
  ~ScratchFile();

  /// The bytes that the file could grow to just now.
  size_t room() const;
  size_t size() const { return end; }
  int descriptor() const { return file; }

  Extent reserve(size_t bytes);
  void release(const Extent &extent) { unused.emplace(extent.capacity, extent.offset); }

  /// Any thread may call these. They stop the program if they fail.
  void write(Extent &extent, std::span<const char> bytes) const;
  void read(const Extent &extent, std::span<char> bytes) const;

private:
  std::string directory;
  int file;
  size_t end = 0;
  /// Offsets, by capacity.
  std::multimap<size_t, size_t> unused;
};

} // namespace ebb::runtime

#endif
