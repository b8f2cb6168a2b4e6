// The derivatives of messages between two ranks.
//
// Every message has a derivative message, an image, which may be empty. It travels on the shadow,
// is sent from a copy so that the sender never blocks, and is matched by its number.
//
//            with tangents            reverse sweep
//   Isend    sends the tangents       waits for the adjoints, and adds them
//   its Wait                          posts the receive for them
//   Irecv
//   its Wait receives the tangents    sends the adjoints, and clears them
#ifndef EBB_MPI_RUNTIME_MESSAGES_H
#define EBB_MPI_RUNTIME_MESSAGES_H

#include "mpi/runtime/layout.h"
#include "mpi/runtime/requests.h"

#include <optional>

namespace ebb::runtime::mpi {

/// The arguments of a send or a receive.
struct Transfer {
  void *buffer;
  int count;
  MPI_Datatype type;
  int peer, tag;
  MPI_Comm comm;
  /// A target may serve its window at other points in a replay, so such a message logs nothing.
  bool ofWindow = false;

  /// The way that the message really takes, which is the shadow's in a replay.
  Transfer routed(Shadow &on) const;
};

class Arrival;

/// A send or a receive.
class PointToPoint : public Operation {
protected:
  /// Stops the job if the other rank has long been waiting for this one at the end of a step or of
  /// the function. All that the message could then still need is the time to travel.
  void checkPeerIsNotWaiting(Shadow *shadow, int peer);

private:
  std::optional<std::chrono::steady_clock::time_point> awaitedSince;
};

class Send final : public PointToPoint {
public:
  /// A ready send is a standard one, since a replay cannot promise that the receive is posted.
  enum Mode { Standard, Synchronous, Buffered };
  Send(const Transfer &transfer, Mode mode);

  std::function<std::unique_ptr<Operation>()> carry() override;

private:
  void checkCanComplete() override { checkPeerIsNotWaiting(envelope.shadow, envelope.peer); }
  void finish() override;

  /// Sends a message again whose derivative belongs to an earlier step.
  Send(const Transfer &transfer, Mode mode, const Envelope &envelope, const Region &region);
  void launch();
  /// Whether this step or its loop is next to the one that the send began in.
  bool beganNearby() const;

  Transfer transfer;
  Mode mode;
  Envelope envelope;
  Region region;
  Arrival *adjoint = nullptr;
};

/// A message that a probe has taken out of the queue.
struct Match {
  Envelope envelope;
  uint64_t run;
  int tag;
};

/// Counts a message that was matched after these receives were posted.
Match countMatch(Channel &channel, const MPI_Status &status, const Receive *matchedBy = nullptr);

class Receive final : public PointToPoint {
public:
  explicit Receive(const Transfer &transfer);
  Receive(void *buffer, int count, MPI_Datatype type, MPI_Message message, const Match &match);

  /// A receive of the program's, which a replay must repeat as it turned out.
  static std::unique_ptr<Operation> repeatable(Transfer transfer);

  void cancel() override;
  bool mayBeAbandoned() const override { return transfer.peer == MPI_PROC_NULL; }
  std::function<std::unique_ptr<Operation>()> carry() override;

private:
  friend Match countMatch(Channel &, const MPI_Status &, const Receive *);
  void checkCanComplete() override;
  void finish() override;
  bool accepts(const MPI_Status &message) const;
  bool cancelled() const;
  void identify();

  Transfer transfer;
  Region region;
  Channel *channel = nullptr;
  /// Empty until the receive is known to be complete. Its envelope is null if no message came.
  std::optional<Match> match;
  uint64_t number = 0;
  bool cancelling = false, identifying = false;
};

} // namespace ebb::runtime::mpi

#endif
