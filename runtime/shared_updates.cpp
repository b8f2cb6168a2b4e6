#include "runtime/shared_updates.h"

#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <cstring>
#include <thread>

namespace ebb::runtime {
namespace {

class alignas(64) SpinLock {
public:
  void lock() {
    while (held.exchange(true, std::memory_order_acquire))
      for (int spins = 0; held.load(std::memory_order_relaxed); ++spins)
        spins < 200 ? __builtin_ia32_pause() : std::this_thread::yield();
  }
  void unlock() { held.store(false, std::memory_order_release); }

private:
  std::atomic<bool> held;
};

SpinLock &lockFor(const void *primal) {
  static SpinLock locks[1021];
  return locks[reinterpret_cast<uintptr_t>(primal) / LockedBytes % std::size(locks)];
}

/// A thread's private buffers. They are all zero while idle.
class Buffers {
public:
  /// Memory for the mirror of `bytes` at `primal`, aligned like it.
  char *open(intptr_t primal, size_t bytes) {
    if (used == buffers.size())
      buffers.emplace_back();
    std::vector<char> &buffer = buffers[used++];
    if (buffer.size() < bytes + Alignment)
      buffer.assign(bytes + bytes / 8 + Alignment, 0);
    return buffer.data() + ((primal - reinterpret_cast<intptr_t>(buffer.data())) & (Alignment - 1));
  }
  /// A nest closes all its buffers before the next opens any, so a count is enough.
  void close() { --used; }

private:
  static constexpr size_t Alignment = 64;
  std::vector<std::vector<char>> buffers;
  size_t used = 0;
};

thread_local Buffers buffers;

} // namespace

constinit thread_local void (*beforeSharedUpdate)();

bool reproducible() {
  static const bool asked = [] {
    const char *value = std::getenv("EBB_REPRODUCIBLE");
    std::string_view text = value ? value : "";
    if (!text.empty() && text != "0" && text != "1")
      fail("EBB_REPRODUCIBLE is '%s'. Set it to 1 or 0.", value);
    return text == "1";
  }();
  return asked;
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_lock_adjoint(const void *primal) {
  if (!context().concurrent)
    return;
  if (beforeSharedUpdate)
    beforeSharedUpdate();
  lockFor(primal).lock();
}

void __ebb_unlock_adjoint(const void *primal) {
  if (context().concurrent)
    lockFor(primal).unlock();
}

intptr_t __ebb_open_updates(intptr_t begin, intptr_t end, int channel) {
  if (!context().concurrent || begin >= end)
    return planeAt(channel).offset;
  return reinterpret_cast<intptr_t>(buffers.open(begin, end - begin)) - begin;
}

void __ebb_close_updates(intptr_t begin, intptr_t end, int channel, intptr_t offset) {
  if (offset == planeAt(channel).offset)
    return;
  constexpr intptr_t Stretch = 4 * LockedBytes;
  for (intptr_t at = begin; at < end; at += Stretch) {
    auto *sums = reinterpret_cast<char *>(at + offset);
    size_t bytes = std::min(Stretch, end - at);
    // A hull may reach where the nest did not, and there may be no mirror there.
    if (sums[0] == 0 && std::memcmp(sums, sums + 1, bytes - 1) == 0)
      continue;
    addAdjoints(planeAt(channel), reinterpret_cast<void *>(at), sums, bytes);
    std::memset(sums, 0, bytes);
  }
  buffers.close();
}
