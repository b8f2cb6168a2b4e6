// What marked loops and files need from the other ranks. This file knows no MPI: the library that
// does the talking installs a Network, and without one each process is alone.
//
// A loop's *first run* goes through its steps once, in order. Some of them are taped, but their
// tapes may be dropped unread, and until the first run ends ranks need not tape the same steps.
// In the reverse sweep all ranks that agree (see LoopPeers::takeMaxima) replay, tape and reverse
// the same steps in the same order. A loop in a step of another has a new first run, with peers of
// its own, each time that step runs; `replaying()` then tells that it has run before.
#ifndef EBB_RUNTIME_REPLAY_PEERS_H
#define EBB_RUNTIME_REPLAY_PEERS_H

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace ebb::runtime {

/// Follows one execution of a marked loop. All calls come from the thread that runs the loop.
class LoopPeers {
public:
  virtual ~LoopPeers() = default;

  /// Bracket each run of a step, in the step's own context: sweep() and the replay log are the
  /// step's.
  virtual void stepBegins(uint64_t /*step*/, bool /*firstRun*/) {}
  virtual void stepEnds(uint64_t /*step*/, bool /*firstRun*/) {}

  /// The first run has ended. Ranks that talk in the loop and took different numbers of steps must
  /// be stopped here or earlier, with a message.
  virtual void firstRunEnded(uint64_t /*steps*/) {}

  /// Replaces each number by its maximum over the ranks that the loop talks to, directly or not.
  /// These all make the same calls between the same steps, with at most 8 numbers: a few times in
  /// the first run, right after firstRunEnded, and in the reverse sweep.
  virtual void takeMaxima(std::span<uint64_t> /*numbers*/) {}
};

/// As it stands, that of a process without MPI.
class Network {
public:
  /// Called as a marked loop begins, in the context around it. The result lives at most as long as
  /// the request.
  virtual std::unique_ptr<LoopPeers> watchLoop() { return std::make_unique<LoopPeers>(); }
  /// This process's rank among all, or 0. Only rank 0 shows progress.
  virtual int rank() { return 0; }
  /// Whether this process is known to be the only one.
  virtual bool isAlone();
  /// The numbers of all ranks, in their order. All of them make the call.
  virtual std::vector<uint64_t> gather(std::span<const uint64_t> own);

  /// This rank's request has failed before it communicated. Returns whether no other will wait for
  /// it, since they have failed too or no request communicates.
  virtual bool agreeToFail() { return true; }

  /// Whether other ranks may read what this one writes. If so, an Extension that is made after this
  /// call has its forwardDone called once the ranks that the request talked to have returned too.
  virtual bool joinForFiles() { return false; }
  /// Polls until `done`, and keeps this rank's messages moving meanwhile.
  virtual void await(const std::function<bool()> & /*done*/) {}
};

/// Installs the process's network, which must never be destroyed. Call it from a constructor.
void setNetwork(Network &network);
Network &network();

} // namespace ebb::runtime

#endif
