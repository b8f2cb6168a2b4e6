#include "mpi/runtime/library.h"

#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <climits>
#include <cstdlib>
#include <numeric>
#include <sys/mman.h>
#include <thread>

namespace ebb::runtime::mpi {
namespace {

constinit std::mutex lock;
constinit std::atomic<bool> anyThreadMayCall = true;
constinit thread_local int guards = 0;
constinit thread_local bool holdsLock = false;

/// An atomic instruction waits until the last message has left the core, which a halo exchange
/// feels.
void enter() {
  if ((holdsLock = context().concurrent || anyThreadMayCall.load(std::memory_order_relaxed)))
    lock.lock();
}

void leave() {
  if (holdsLock)
    lock.unlock();
}

/// For each power of two, a list of idle buffers, linked through their first bytes.
constinit char *idleBuffers[64] = {};

char *allocateBuffer(size_t size) {
  void *memory = std::aligned_alloc(size < HugePage ? Buffer::CacheLine : HugePage, size);
  if (!memory)
    fail("out of memory: the derivatives of an MPI call need %zu MiB. Send less at a time.",
         size >> 20);
  if (size >= HugePage)
    madvise(memory, size, MADV_HUGEPAGE);
  return static_cast<char *>(memory);
}

} // namespace

void failInLibrary(int code) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(code, text, &length);
  fail("an MPI call failed within a derivative, which cannot go on after that: %s. Mend the call.",
       text);
}

int narrow(size_t count) {
  if (count > INT_MAX)
    fail("the derivatives of one MPI call need a count of %zu, which MPI cannot take. Split the "
         "data over several calls.",
         count);
  return static_cast<int>(count);
}

std::vector<int> ranksIn(MPI_Comm comm, MPI_Group group) {
  std::vector<int> members(ask<int>(MPI_Group_size, group)), ranks(members.size());
  std::iota(members.begin(), members.end(), 0);
  auto all = ask<MPI_Group>(MPI_Comm_group, comm);
  if (!members.empty())
    check(
        MPI_Group_translate_ranks(group, narrow(ranks.size()), members.data(), all, ranks.data()));
  MPI_Group_free(&all);
  return ranks;
}

std::vector<int> ranksOf(MPI_Comm other, bool remote, MPI_Comm in) {
  auto group = ask<MPI_Group>(remote ? MPI_Comm_remote_group : MPI_Comm_group, other);
  std::vector<int> ranks = ranksIn(in, group);
  MPI_Group_free(&group);
  return ranks;
}

void noteThreadLevel() { anyThreadMayCall = ask<int>(MPI_Query_thread) == MPI_THREAD_MULTIPLE; }

Guard::Guard() : beganInError(Attempt::isUnwinding()) {
  if (guards++ == 0)
    enter();
}

Guard::~Guard() {
  if (Attempt::isUnwinding() && !beganInError) [[unlikely]]
    ++cutShort;
  if (--guards == 0)
    leave();
}

Unguard::Unguard() : depth(std::exchange(guards, 0)) {
  if (depth)
    leave();
}

Unguard::~Unguard() {
  if ((guards = depth))
    enter();
}

bool Pause::operator()() {
  constexpr unsigned Brief = 256;
  if (++polls == Brief)
    start = std::chrono::steady_clock::now();
  Unguard unguard;
  if (polls > Brief || context().concurrent)
    std::this_thread::yield();
  return polls % Brief == 0;
}

bool Pause::becameSuspect() {
  return std::chrono::steady_clock::now() - start > Patience && !std::exchange(suspect, true);
}

Buffer Buffer::take(size_t bytes) {
  size_t sizeClass = classOf(bytes);
  char *&idle = idleBuffers[sizeClass];
  if (!idle)
    return {allocateBuffer(size_t{1} << sizeClass), sizeClass};
  return {std::exchange(idle, *reinterpret_cast<char **>(idle)), sizeClass};
}

void Buffer::release() {
  if (!data)
    return;
  *as<char *>() = idleBuffers[sizeClass];
  idleBuffers[sizeClass] = std::exchange(data, nullptr);
}

bool Outbox::Item::retire() {
  if (!test(request))
    return false;
  buffer.release();
  return true;
}

/// A short message is through at once. Releasing the older ones takes constant time on average.
void Outbox::add(MPI_Request request, Buffer buffer) {
  if (test(request))
    return buffer.release();
  while (!items.empty() && items.front().retire())
    items.pop_front();
  if (items.size() > crowded)
    collect();
  items.push_back({request, buffer});
}

bool Outbox::collect() {
  std::erase_if(items, [](Item &item) { return item.retire(); });
  crowded = 2 * items.size() + 16;
  return items.empty();
}

} // namespace ebb::runtime::mpi
