// Operations that are under way, and the handles by which the program knows them.
//
// MPI's own handles cannot serve: several pending requests may share one, and a replay would get
// other ones than the snapshots hold. So the program gets a *proxy*, a finished generalized request
// that is unique among the pending ones and the same in each replay. A persistent request is its
// own proxy, and is never really started.
//
// In a marked loop an operation may be *carried* from one step into another. A replayed step
// finishes its sends as it ends, and a receive is replayed by the step that completes it. If
// messages themselves cross from step to step (scope.h), so is a send.
#ifndef EBB_MPI_RUNTIME_REQUESTS_H
#define EBB_MPI_RUNTIME_REQUESTS_H

#include "mpi/runtime/scope.h"

#include <functional>
#include <optional>
#include <set>

namespace ebb::runtime::mpi {

class Operation;

/// How a replay starts again what an earlier step left pending.
struct Restart {
  uint64_t order;
  MPI_Request handle;
  std::function<std::unique_ptr<Operation>()> start;
};

/// By the step of a loop that completes them.
using CarriedReceives = std::map<uint64_t, std::vector<Restart>>;

class Operation {
public:
  Operation();
  Operation(const Operation &) = delete;
  virtual ~Operation() = default;

  /// Operations come and go too often for the heap.
  static void *operator new(size_t bytes) { return Buffer::take(bytes).data; }
  static void operator delete(void *memory, size_t bytes) {
    Buffer{static_cast<char *>(memory), Buffer::classOf(bytes)}.release();
  }

  /// Whether `wait` would return without the help of other ranks.
  virtual bool test();
  /// Completes the operation, derivatives included.
  void wait();

  virtual void cancel();
  /// Whether the derivative needs no completion, as with a send.
  virtual bool mayBeAbandoned() const { return true; }
  /// For an operation that completes in another step than it began in.
  virtual std::function<std::unique_ptr<Operation>()> carry() { return nullptr; }

  MPI_Status status;
  Moment started;

protected:
  /// Called now and then in a long wait.
  virtual void checkCanComplete() {}
  virtual void finish() {}
  MPI_Request real = MPI_REQUEST_NULL;
  /// The program's tag, for the status of a message that travels under another.
  std::optional<int> shownTag;
};

/// An operation with nothing left to do.
class Finished final : public Operation {
public:
  Finished() = default;
  explicit Finished(const MPI_Status &outcome) { status = outcome; }
  void cancel() override {}
};

class Requests {
public:
  /// Gives the program a proxy for an operation.
  void hand(std::unique_ptr<Operation> operation, MPI_Request *proxy);
  /// Enters an operation under a handle, such as that of a persistent request.
  void insert(std::unique_ptr<Operation> operation, MPI_Request handle, bool isProxy);

  enum State { Inactive, Pending, Ready };
  State state(MPI_Request handle, MPI_Status *status = MPI_STATUS_IGNORE);
  void wait(MPI_Request *handle, MPI_Status *status);
  /// Completes an operation and keeps its handle, since the program may now use its buffers.
  void settle(MPI_Request handle);
  void cancel(MPI_Request *handle);
  /// Returns false if this request started no such operation.
  bool abandon(MPI_Request handle);

  void beginStep(CarriedReceives &carried, uint64_t step, bool firstRun);
  void endStep(bool firstRun);
  bool empty();
  void checkOnlySendsArePending();
  /// Ends a run of the function.
  void endRun();

  /// The status of the receives that a replay cannot simply repeat, by their number.
  struct Outcome {
    MPI_Status status;
    bool carried;
  };
  std::unordered_map<uint64_t, Outcome> outcomes;
  uint64_t lastReceive = 0;
  /// The sends that have outlasted their step, by communicator, rank, tag and place.
  std::set<std::tuple<Shadow *, int, int, uint64_t>> leavers;

private:
  struct Entry {
    std::unique_ptr<Operation> operation;
    uint64_t order = 0;
    bool isProxy = false;
  };
  struct Step {
    CarriedReceives *carried;
    uint64_t number, firstOrder;
  };

  /// The entry of a pending operation, or null.
  Entry *find(MPI_Request handle);
  void recycle(MPI_Request proxy);
  void complete(const Entry &entry, MPI_Request handle);
  void finishSends(uint64_t firstOrder);
  void wakeProxies();

  /// Handles come back, so an entry stays when its operation has gone.
  Table<Entry, MPI_Request> entries;
  std::deque<std::unique_ptr<Operation>> abandoned;
  /// Proxies that threads gave back in this step or run. A replay may order the threads
  /// differently.
  std::vector<MPI_Request> resting;
  std::vector<Step> steps;
  uint64_t lastOrder = 0;
};

/// A persistent request. A replay that makes it again may have its buffer elsewhere on the stack.
struct Persistent {
  void *buffer;
  std::function<std::unique_ptr<Operation>(void *buffer)> start;
  /// The program may free the communicator and go on starting the request.
  Holds holds;
};

/// Those of the whole process.
inline auto &persistentRequests() { return lasting<std::unordered_map<MPI_Request, Persistent>>(); }

} // namespace ebb::runtime::mpi

#endif
