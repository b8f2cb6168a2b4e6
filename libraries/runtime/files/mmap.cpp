// Mappings, which have the duties that heap.h lists for blocks. There is no pool for them: where a
// replay or another thread could still need the addresses, a mapping lasts as long as the request.
#include "libraries/runtime/effects.h"
#include "libraries/runtime/files/bytes.h"
#include "runtime/replay/state.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/tape/sweep.h"

#include <sys/mman.h>

namespace ebb::runtime {
namespace {

class DeadMappings : public Extension {
public:
  ~DeadMappings() override {
    for (auto [address, bytes] : mappings)
      munmap(address, bytes);
  }

  void add(void *address, size_t bytes) {
    std::lock_guard lock(mutex);
    mappings.emplace_back(address, bytes);
  }

private:
  std::mutex mutex;
  std::vector<std::pair<void *, size_t>> mappings;
};

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

extern "C" void *__ebb_mmap(void *hint, size_t bytes, int access, int flags, int file,
                            off_t offset) {
  void *address = once([&] { return mmap(hint, bytes, access, flags, file, offset); });
  if (address == MAP_FAILED)
    return address;
  KeepErrno keep;
  ensureMirrored(address, bytes);
  noteOverwritten(address, bytes);
  files::noteMapped(address, bytes, access, flags, file, offset);
  return address;
}

extern "C" int __ebb_msync(void *address, size_t bytes, int flags) {
  files::noteSynchronised(address, bytes);
  return once([&] { return msync(address, bytes, flags); });
}

extern "C" int __ebb_munmap(void *address, size_t bytes) {
  const bool stays = State::find() || (sweep() != Sweep::Tangent && context().concurrent);
  files::noteUnmapped(address, bytes, stays);
  noteFreed(address, bytes);
  if (!stays)
    return munmap(address, bytes);
  if (!replaying())
    request().extension<DeadMappings>().add(address, bytes);
  return 0;
}
