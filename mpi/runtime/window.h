// A window, as origin and as target. See windows.cpp for the model.
#ifndef EBB_MPI_RUNTIME_WINDOW_H
#define EBB_MPI_RUNTIME_WINDOW_H

#include "mpi/runtime/messages.h"

namespace ebb::runtime::mpi {

/// A Put, a Get or an Accumulate. Each is a special case of the last.
struct Access {
  int target;
  MPI_Aint displacement;
  int count;
  MPI_Datatype type;
  MPI_Op op;
  /// The origin's data, and where the target's old data goes. Only the buffers and types count.
  std::optional<Transfer> given, fetched;
  /// For a compare-and-swap.
  const void *expected = nullptr;
};

class Window {
public:
  enum Lock : int64_t { Unlocked, Shared, Exclusive };

  /// Collective.
  Window(MPI_Comm parent, void *base, size_t bytes, int unit);
  Window(const Window &) = delete;
  ~Window();

  void access(const Access &access);

  void fence();

  void post(MPI_Group group);
  void start(MPI_Group group);
  void complete();
  bool isExposed() const;

  /// A lock on another rank is only taken along with the first accesses.
  void lock(int target, Lock kind);
  void lockAll();
  /// Completes the accesses to a rank, or with AllRanks to each. Returns whether that is, or was,
  /// in an epoch that was opened within the derivative.
  bool flush(int target, bool unlock);
  static constexpr int AllRanks = MPI_UNDEFINED;

  void serve();
  bool isQuiet() const;

  MPI_Comm comm;
  /// A replay that makes the window again may have its memory elsewhere on the stack.
  char *base;
  const size_t bytes;

private:
  /// What an origin sends to a target: a header, then for each access a description and its runs.
  using Words = std::vector<int64_t>;
  struct Header {
    Lock take, release;
  };
  struct Description;
  enum Tag { Given, Fetched, Locked, Done, Completed, EvenFence, OddFence };

  struct Target {
    Words visit = Words(sizeof(Header) / sizeof(int64_t));
    std::vector<std::unique_ptr<Operation>> transfers;
    Lock wanted = Unlocked, held = Unlocked;
  };
  struct Visit {
    int origin;
    Words words;
  };

  void send(int rank, Target &target, Tag tag);
  static void finishTransfers(Target &target);
  std::optional<Visit> receive(int origin, Tag tag) const;
  void carryOut(const Visit &visit) const;
  void carryOut(int origin, const Description &access, const Region &memory) const;
  bool admit(const Visit &visit);

  int unit, rank;
  std::map<int, Target> targets;
  bool lockedAll = false, oddFence = false;
  /// The groups of MPI_Win_start and of MPI_Win_post, less the origins that have completed.
  std::vector<int> accessed, exposedTo;
  uint64_t accessedIn = 0, exposedIn = 0;
  /// The locks on this rank, and the visits that wait for one.
  int readers = 0;
  bool writer = false;
  std::deque<Visit> waiting;
};

} // namespace ebb::runtime::mpi

#endif
