// Who talks to whom, and the checks that they all do the same thing.
//
// A *scope* is a whole request, or one execution of a marked loop. It numbers the messages within
// it, so that both ends give a message's derivative the same envelope. Ranks greet each other when
// they first talk in a request, and compare their books as each scope ends. So a reverse sweep only
// begins once every adjoint that it will wait for is sure to be sent. A later sweep of a
// recording begins with the check that all of those ranks have taken up the same recording.
//
// A message must be received in the step that sends it, or else all of a loop's messages to one
// rank in the steps that *complete* their sends. That is a halo which each step sends ahead for the
// next. The books are kept in both ways, and the one that balances says when a replay sends.
#ifndef EBB_MPI_RUNTIME_SCOPE_H
#define EBB_MPI_RUNTIME_SCOPE_H

#include "mpi/runtime/shadow.h"
#include "mpi/runtime/table.h"

#include <map>
#include <set>
#include <span>

namespace ebb::runtime::mpi {

class Collective;
class Receive;

/// A communicator, as one request uses it.
class Channel {
public:
  explicit Channel(std::shared_ptr<Shadow> shadow) : shadow(std::move(shadow)) {}

  /// Starts to check that all ranks have the same token, and to pool the numbers.
  void propose(const Notice &notice);
  /// Whether all proposals have been answered. Stops the job at one that was contradicted.
  bool agreed();
  bool isGreeted() { return agreed() || greeted; }
  /// Waits for the answer to the first collective's greeting. If all ranks are known to have made
  /// that call, silence is an error.
  void awaitGreeting(bool allHaveCalled);
  /// Must precede a collective on the shadow that all ranks wait for. Open MPI copies a
  /// communicator by collectives that it starts late, and others could overtake those.
  void awaitDuplications();

  const std::shared_ptr<Shadow> shadow;
  /// The request's name among the ranks, once it has made a collective call.
  uint64_t name = 0;
  /// How many collectives the request has called, replays included.
  uint64_t collectiveCalls = 0;
  /// The maxima of the last proposal that was answered.
  Notice pooled;
  /// The receives that have no envelope yet, in the order of their posting.
  std::deque<Receive *> receives;
  /// The non-blocking collectives whose adjoints have no place in the reverse sweep yet, in order.
  std::deque<Collective *> collectives;
  /// What sharesWindow found, and for which generation of windows.
  std::pair<uint64_t, bool> inWindow;

private:
  struct Proposal {
    Notice mine, all;
    MPI_Request request;
  };
  std::deque<Proposal> proposals;
  bool greeted = false;
};

/// Where the derivative of a message goes, and how it is recognised.
struct Envelope {
  Shadow *shadow = nullptr;
  int peer = MPI_PROC_NULL, tag = 0;
  uint32_t label = 0;
  /// How many messages with its tag have gone the same way before. A replay must be told.
  uint64_t place = 0;
  /// What it adds to the books, and where it does so again if it completes in the same step.
  uint64_t digest = 0, *completed = nullptr;

  /// Makes the tag and the label the same in whichever step an end of the message stands.
  void nameByPlace(int tagOfMessage, bool sent);
};

/// Tells the runs of steps apart, replays included. Zero is no run at all.
struct Moment {
  uint64_t run = 0, outerRun = 0;
};

class Scope {
public:
  enum Direction { Sent, Received };
  /// Numbers of messages, by direction.
  using Totals = std::array<uint64_t, 2>;

  /// Counts a message. The two ends must count those of one tag in the same order.
  Envelope count(Channel &channel, int peer, int tag, Direction direction);
  /// Counts the completion of a send that began in another run.
  void countLateCompletion(const Envelope &envelope, int tag);
  /// Whether this is a replay in which each message to a rank goes in the step that completes it.
  bool replaysAtCompletion(const Envelope &to) const {
    return !firstRun && byCompletion.contains({to.shadow, to.peer});
  }
  /// Counts a collective.
  void count(Channel &channel);
  /// Makes a partner of a rank whose messages are not counted. That rank must do the same.
  void acquaint(Channel &channel, int peer) { partner({channel.shadow.get(), peer}); }

  /// A barrier in which this rank serves its windows. Returns whether any rank said yes.
  bool meet(Channel &channel, bool yes = false);

  void beginStep(Scope &around, uint64_t step, bool first, uint64_t run);
  void endStep();
  /// Ends the request, or the first run of a loop.
  void settle(bool ofLoop);
  /// Ends a request that has failed between two MPI calls. Returns whether all ranks that this one
  /// has talked to fail too within a while, and leave no message and no collective under way.
  bool settleFailure();
  /// Takes up a recording again.
  void resume();
  /// See LoopPeers::takeMaxima.
  void takeMaxima(std::span<uint64_t> numbers);
  /// Stops the job if a rank waits for this one at a point of the loop that it has passed.
  void checkNobodyIsLeftBehind();
  /// The same if each rank that could send a message waits at the end of this step, and all that it
  /// has sent has been received.
  void checkMessageCanCome(Channel &channel, int source);
  /// Whether a rank waits for this one at the end of the step or the function that this one is in.
  bool isAwaitedBy(Shadow *shadow, int peer);

  /// The scope around a loop, while one of its steps runs.
  Scope *outer = nullptr;
  Moment moment{.run = 1};
  bool firstRun = true, isOfFixedPoint = false;

private:
  struct Partner {
    /// By direction: a sum over the messages that depends on their steps, their tags, and their
    /// places among all with those tags. So it shows a message that stands in for another.
    uint64_t digests[2] = {};
    /// The same for the sends that have completed in their own step.
    uint64_t completed = 0;
    /// The request's name between the two ranks.
    uint64_t name = 0;
    bool heard = false;
  };
  struct Counter {
    Partner *partner = nullptr;
    Totals *totals = nullptr;
    uint64_t run = 0, messages[2] = {};
  };
  using Address = std::pair<Shadow *, int>;

  Partner &partner(Address address);
  void join(Channel &channel);
  static void hearGreeting(Address address, bool mustHaveCome);
  static Notice hear(Address address, uint64_t token);
  static void pool(Notice &notice, std::span<Channel *const> groups);
  void poolOneRound(Notice &notice);
  bool balances(Address address, const Notice &theirs, bool ofLoop);
  void checkNothingIsLeftOver();

  std::map<Address, Partner> partners;
  std::map<Address, uint64_t> completedLate;
  std::set<Address> byCompletion;
  /// By communicator, rank and tag.
  Table<Counter, Shadow *, int, int> counters;
  std::vector<Channel *> groups;
  /// The same on all ranks, unlike the moment. Zero outside loops.
  uint64_t stepName = 0, outerName = 0;
  uint64_t stepsDone = 0;
};

} // namespace ebb::runtime::mpi

#endif
