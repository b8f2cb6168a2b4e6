// The ground that all protocols stand on: calls into the MPI library, the lock, waits and buffers.
//
// One lock guards all state in this folder. Entry points and reverse actions take it, and it is let
// go wherever a thread blocks. Where no other thread may call MPI, nobody really takes it.
#ifndef EBB_MPI_RUNTIME_LIBRARY_H
#define EBB_MPI_RUNTIME_LIBRARY_H

#include "runtime/replay/replay.h"
#include "runtime/support/hash.h"
#include "runtime/support/lasting.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>
#include <deque>
#include <mpi.h>
#include <optional>
#include <span>
#include <string>

namespace ebb::runtime::mpi {

[[noreturn]] void failInLibrary(int code);

/// Stops the program unless an MPI call succeeded.
inline void check(int code) {
  if (code != MPI_SUCCESS)
    failInLibrary(code);
}

/// Calls a function whose last parameter receives a T, and returns that.
template <class T, class Function, class... Arguments>
T ask(Function function, Arguments... arguments) {
  T result{};
  check(function(arguments..., &result));
  return result;
}

/// A count as MPI takes it.
int narrow(size_t count);

/// The numbers that the ranks of a group have in a communicator, or MPI_UNDEFINED.
std::vector<int> ranksIn(MPI_Comm comm, MPI_Group group);
/// The same for the ranks of another communicator, or for its remote group.
std::vector<int> ranksOf(MPI_Comm other, bool remote, MPI_Comm in = MPI_COMM_WORLD);

/// Reads an argument from the program's memory.
template <class T> std::span<const T> consult(const T *array, size_t count) {
  willRead(array, count * sizeof(T));
  return {array, count};
}
template <class T> T consult(const T *place) { return consult(place, 1)[0]; }

/// Writes a result into the program's memory.
template <class T> void deliver(T *place, const T &value) {
  willWrite(place, sizeof value);
  *place = value;
}

/// The same for a result that may be left out, as `mpi_f08` lets a call's code be.
inline void report(int *place, int value) {
  if (place)
    deliver(place, value);
}

/// The error field is the program's: a call that succeeds leaves it alone.
inline void deliverStatus(MPI_Status *place, MPI_Status status) {
  if (place == MPI_STATUS_IGNORE)
    return;
  status.MPI_ERROR = consult(&place->MPI_ERROR);
  deliver(place, status);
}

/// Spares the lock from now on, if the library takes calls from one thread at a time only.
void noteThreadLevel();

/// Holds the lock. Guards nest.
class Guard {
public:
  Guard();
  Guard(const Guard &) = delete;
  ~Guard();

  /// How many have been left by an error so far. The calls that held those are half done.
  static inline constinit std::atomic<size_t> cutShort = 0;

private:
  bool beganInError;
};

/// Lets go of the lock, if this thread holds it.
class Unguard {
public:
  Unguard();
  Unguard(const Unguard &) = delete;
  ~Unguard();

private:
  int depth;
};

/// Calls the blocking form of a collective, or the other if there is a request to fill in.
template <class Blocking, class Immediate, class... Arguments>
void launch(MPI_Request *request, Blocking blocking, Immediate immediate, Arguments... arguments) {
  if (request)
    return check(immediate(arguments..., request));
  Unguard unguard;
  check(blocking(arguments...));
}

/// Whether a request is complete or null.
inline bool test(MPI_Request &request, MPI_Status *status = MPI_STATUS_IGNORE) {
  int done;
  check(MPI_Test(&request, &done, status));
  return done;
}

/// The status of the first message that matches, if one has come.
inline std::optional<MPI_Status> findMessage(int source, int tag, MPI_Comm comm) {
  int found;
  auto status = ask<MPI_Status>(MPI_Iprobe, source, tag, comm, &found);
  return found ? std::optional(status) : std::nullopt;
}

/// The time between two polls, in which other threads may use MPI.
class Pause {
public:
  /// Returns whether it is time for the checks that only a long wait can afford.
  bool operator()();
  /// True once, when the wait has become so long that it is probably a mistake.
  bool becameSuspect();

  static constexpr std::chrono::seconds Patience{10};

private:
  unsigned polls = 0;
  bool suspect = false;
  std::chrono::steady_clock::time_point start;
};

/// Polls, but no longer than until the wait becomes suspect.
template <class Done> bool comesSoon(Done done) {
  for (Pause pause; !done();)
    if (pause() && pause.becameSuspect())
      return false;
  return true;
}

/// Memory from a pool whose pages stay mapped. It can live on the tape, so nothing releases it
/// implicitly.
struct Buffer {
  static constexpr size_t CacheLine = 64;

  char *data = nullptr;
  size_t sizeClass = 0;

  static size_t classOf(size_t bytes) { return std::bit_width(std::max(bytes, CacheLine) - 1); }
  static Buffer take(size_t bytes);
  void release();
  template <class T> T *as() const { return reinterpret_cast<T *>(data); }
};

/// Sends that nobody waits for, with the buffers to release when they are through.
class Outbox {
public:
  void add(MPI_Request request, Buffer buffer = {});
  void send(Buffer buffer, size_t count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
    add(ask<MPI_Request>(MPI_Isend, buffer.data, narrow(count), type, peer, tag, comm), buffer);
  }
  /// Releases what has been sent, and returns whether that was everything.
  bool collect();

private:
  struct Item {
    MPI_Request request;
    Buffer buffer;
    bool retire();
  };
  std::deque<Item> items;
  size_t crowded = 16;
};

} // namespace ebb::runtime::mpi

#endif
