#include "runtime/mpi/library.h"

#include "runtime/error.h"
#include "runtime/sweep.h"

#include <bit>
#include <climits>
#include <cstdlib>
#include <sys/mman.h>
#include <thread>

namespace ebb::runtime::mpi {
namespace {

constinit std::mutex lock;
constinit thread_local int guards = 0;

/// For each power of two, a list of idle buffers, linked through their first bytes.
constinit char *idleBuffers[64] = {};

} // namespace

void check(int code) {
  if (code == MPI_SUCCESS)
    return;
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

Guard::Guard() {
  if (guards++ == 0)
    lock.lock();
}

Guard::~Guard() {
  if (--guards == 0)
    lock.unlock();
}

Unguard::Unguard() : depth(std::exchange(guards, 0)) {
  if (depth)
    lock.unlock();
}

Unguard::~Unguard() {
  if ((guards = depth))
    lock.lock();
}

bool test(MPI_Request &request, MPI_Status *status) {
  int done;
  check(MPI_Test(&request, &done, status));
  return done;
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
  constexpr size_t CacheLine = 64, HugePage = size_t{2} << 20;
  size_t size = std::bit_ceil(std::max(bytes, CacheLine));
  Buffer buffer{.sizeClass = std::countr_zero(size)};
  if ((buffer.data = idleBuffers[buffer.sizeClass])) {
    idleBuffers[buffer.sizeClass] = *buffer.as<char *>();
    return buffer;
  }
  buffer.data =
      static_cast<char *>(std::aligned_alloc(size < HugePage ? CacheLine : HugePage, size));
  if (!buffer.data)
    fail("out of memory: the derivatives of an MPI call need %zu MiB. Send less at a time.",
         size >> 20);
  if (size >= HugePage)
    madvise(buffer.data, size, MADV_HUGEPAGE);
  return buffer;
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

void Outbox::add(MPI_Request request, Buffer buffer) { items.push_back({request, buffer}); }

bool Outbox::collect() {
  std::erase_if(items, [](Item &item) { return item.retire(); });
  crowded = 2 * items.size() + 16;
  return items.empty();
}

void Outbox::tidy() {
  while (!items.empty() && items.front().retire())
    items.pop_front();
  if (items.size() > crowded)
    collect();
}

} // namespace ebb::runtime::mpi
