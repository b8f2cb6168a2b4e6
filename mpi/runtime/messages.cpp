#include "mpi/runtime/messages.h"

#include "mpi/runtime/agreement.h"
#include "mpi/runtime/image.h"
#include "mpi/runtime/session.h"
#include "runtime/support/error.h"

#include <climits>

namespace ebb::runtime::mpi {
namespace {

void sendImage(const Envelope &to, const Region &region) {
  Buffer buffer = Buffer::take(Image::capacity(region.bytes) * sizeof(Image::Word));
  Image image(buffer.data);
  image.fill(region);
  image.label() = to.label;
  session().outbox.send(buffer, image.words(), Image::wordType(), to.peer, to.tag, to.shadow->comm);
}

[[noreturn, gnu::cold]] void failToPair(const Envelope &from) {
  if (session().sawLoop && carriesTangents())
    failToCrossStep(from.shadow->describe(from.peer));
  fail("a message between this rank and %s has no derivative to go with it. %s",
       from.shadow->describe(from.peer).c_str(), AllMustAsk);
}

[[noreturn]] void failToCarry() {
  fail("a receive stays pending across the steps of a marked loop in a way that cannot be "
       "replayed. Post it and wait for it in the same step.");
}

} // namespace

/// An image on its way here, and so the reverse of a send. It can be received any number of times.
class Arrival final : public Action {
public:
  Arrival(const Envelope &from, const Region &region) : from(from), region(region) {}

  void expect() {
    if (buffer.data)
      return;
    size_t words = Image::capacity(region.bytes);
    buffer = Buffer::take(words * sizeof(Image::Word));
    request = ask<MPI_Request>(MPI_Irecv, buffer.data, narrow(words), Image::wordType(), from.peer,
                               from.tag, from.shadow->comm);
  }

  void apply() {
    expect();
    session().wait(request);
    Image image(buffer.data);
    if (image.label() != from.label || image.bytes() != region.bytes)
      failToPair(from);
    image.apply(region);
    buffer.release();
  }

  void reverse() override {
    Guard guard;
    apply();
  }

private:
  Envelope from;
  Region region;
  Buffer buffer;
  MPI_Request request = MPI_REQUEST_NULL;
};

/// Tangents are sent before their message, so they must have arrived by now.
static void receiveTangents(const Envelope &from, const Region &region) {
  session().await([&] { return findMessage(from.peer, from.tag, from.shadow->comm); },
                  [&] { failToPair(from); });
  Arrival(from, region).apply();
}

Transfer Transfer::routed(Shadow &on) const {
  if (!replaying() || peer == MPI_PROC_NULL)
    return *this;
  Shadow *shadow = &on;
  for (int rival : shadow->rivalsOf(tag))
    if (session().totals(shadow, peer, rival) != Scope::Totals())
      fail("a replay cannot tell the tags %d and %d apart, since it has only half of MPI's tags. "
           "Change one of them.",
           rival, tag);
  return {buffer, count, type, peer, shadow->replayTag(tag), shadow->comm};
}

void PointToPoint::checkPeerIsNotWaiting(Shadow *shadow, int peer) {
  Scope &scope = *session().scope;
  if (!shadow || peer == MPI_ANY_SOURCE || !scope.isAwaitedBy(shadow, peer))
    return;
  auto now = std::chrono::steady_clock::now();
  awaitedSince = awaitedSince.value_or(now);
  if (now - *awaitedSince > Pause::Patience)
    (scope.outer ? failToCrossStep : failToCrossRequest)(shadow->describe(peer));
}

Send::Send(const Transfer &transfer, Mode mode) : transfer(transfer), mode(mode) {
  Session &state = session();
  Channel &channel = state.channel(transfer.comm);
  if (transfer.peer == MPI_PROC_NULL)
    return;
  region = state.region(transfer.buffer, transfer.count, transfer.type);
  region.willRead();
  envelope = state.scope->count(channel, transfer.peer, transfer.tag, Scope::Sent);
  if (!transfer.ofWindow)
    envelope.nameByPlace(transfer.tag, /*sent=*/true);
  if (sweep() == Sweep::Taping)
    adjoint = &record<Arrival>(envelope, region);
  if (!state.scope->replaysAtCompletion(envelope) ||
      !state.requests.leavers.contains(
          {envelope.shadow, envelope.peer, transfer.tag, envelope.place}))
    launch();
}

Send::Send(const Transfer &transfer, Mode mode, const Envelope &envelope, const Region &region)
    : transfer(transfer), mode(mode), envelope(envelope), region(region) {
  launch();
}

void Send::launch() {
  Session &state = session();
  auto [buffer, count, type, peer, tag, comm, ofWindow] = transfer.routed(*envelope.shadow);
  if (carriesTangents())
    sendImage(envelope, region);
  if (mode != Buffered) {
    check((mode == Synchronous ? MPI_Issend : MPI_Isend)(buffer, count, type, peer, tag, comm,
                                                         &real));
    return;
  }
  // The program's own buffer for this may be detached by the time of a replay.
  // MPICH's MPI_Pack does not take MPI_BOTTOM.
  Buffer copy = Buffer::take(region.bytes);
  region.pack(copy.data);
  state.outbox.send(copy, region.bytes, MPI_PACKED, peer, tag, comm);
}

bool Send::beganNearby() const {
  const Moment now = session().scope->moment;
  return started.outerRun == now.outerRun || started.outerRun == now.run ||
         started.run == now.outerRun;
}

void Send::finish() {
  Scope &scope = *session().scope;
  if (!envelope.shadow || !started.run)
    return;
  if (started.run == scope.moment.run) {
    *envelope.completed += envelope.digest;
    if (adjoint)
      onReverse([arrival = adjoint] {
        Guard guard;
        arrival->expect();
      });
    return;
  }
  // The tape of an earlier step may be gone, and so may the scope of its loop.
  if (!beganNearby())
    return;
  scope.countLateCompletion(envelope, transfer.tag);
  if (started.run != scope.moment.outerRun)
    session().requests.leavers.insert(
        {envelope.shadow, envelope.peer, transfer.tag, envelope.place});
}

/// The program has left the buffer alone since the send began, so this step's snapshot has it.
std::function<std::unique_ptr<Operation>()> Send::carry() {
  if (!envelope.shadow || !beganNearby() || started.outerRun == session().scope->moment.run)
    return nullptr;
  for (Handle object : {Handle(transfer.comm), Handle(transfer.type)})
    hold(object);
  region.willRead();
  return [transfer = transfer, region = region, mode = mode,
          envelope = envelope]() -> std::unique_ptr<Operation> {
    if (!session().scope->replaysAtCompletion(envelope))
      return std::make_unique<Finished>();
    return std::unique_ptr<Operation>(new Send(transfer, mode, envelope, region));
  };
}

/// Messages of one source and tag match receives in the order of their posting. So each earlier
/// receive that would accept this message has one of its own already, and is counted first.
Match countMatch(Channel &channel, const MPI_Status &status, const Receive *matchedBy) {
  Session &state = session();
  std::deque<Receive *> &posted = channel.receives;
  auto earlier = [&]() -> Receive * {
    for (Receive *receive : posted)
      if (receive == matchedBy || receive->accepts(status))
        return receive == matchedBy ? nullptr : receive;
    return nullptr;
  };
  auto countEarlier = [&] {
    Receive *receive;
    while ((receive = earlier()) && receive->test())
      receive->identify();
    return !receive;
  };
  if (!posted.empty() && posted.front() == matchedBy) {
    posted.pop_front();
  } else {
    state.await(countEarlier);
    std::erase(posted, matchedBy);
  }
  return {state.scope->count(channel, status.MPI_SOURCE, status.MPI_TAG, Scope::Received),
          state.scope->moment.run, status.MPI_TAG};
}

Receive::Receive(const Transfer &transfer)
    : transfer(transfer), channel(&session().channel(transfer.comm)) {
  auto [buffer, count, type, peer, tag, comm, ofWindow] = transfer.routed(*channel->shadow);
  region = session().region(buffer, count, type);
  if (tag != transfer.tag)
    shownTag = transfer.tag;
  if (peer == MPI_PROC_NULL) {
    match.emplace();
  } else {
    region.willWrite();
    channel->receives.push_back(this);
  }
  check(MPI_Irecv(buffer, count, type, peer, tag, comm, &real));
}

Receive::Receive(void *buffer, int count, MPI_Datatype type, MPI_Message message,
                 const Match &match)
    : transfer{buffer, count, type, match.envelope.peer, 0, MPI_COMM_NULL},
      region(session().region(buffer, count, type)), match(match) {
  if (match.envelope.shadow)
    shownTag = match.tag;
  region.willWrite();
  check(MPI_Imrecv(buffer, count, type, &message, &real));
}

std::unique_ptr<Operation> Receive::repeatable(Transfer transfer) {
  if (!context().replayLog)
    return std::make_unique<Receive>(transfer);
  Requests &requests = session().requests;
  uint64_t number = loggedValue(++requests.lastReceive);
  if (auto found = requests.outcomes.find(number); found != requests.outcomes.end()) {
    auto &[status, carried] = found->second;
    if (ask<int>(MPI_Test_cancelled, &status) || (carried && !session().scope->firstRun))
      return std::make_unique<Finished>(status);
    transfer.peer = status.MPI_SOURCE;
    transfer.tag = status.MPI_TAG;
  }
  auto receive = std::make_unique<Receive>(transfer);
  receive->number = number;
  return receive;
}

bool Receive::accepts(const MPI_Status &message) const {
  return (transfer.peer == MPI_ANY_SOURCE || transfer.peer == message.MPI_SOURCE) &&
         (transfer.tag == MPI_ANY_TAG || transfer.tag == message.MPI_TAG);
}

/// A replay does not post a receive whose cancellation succeeded.
void Receive::cancel() {
  cancelling = true;
  if (real != MPI_REQUEST_NULL && !replaying())
    check(MPI_Cancel(&real));
}

bool Receive::cancelled() const { return cancelling && ask<int>(MPI_Test_cancelled, &status); }

void Receive::identify() {
  // Another thread may be at it, while it waits.
  if (std::exchange(identifying, true))
    return session().await([&] { return match.has_value(); });
  if (!cancelled()) {
    match = countMatch(*channel, status, this);
    return;
  }
  std::erase(channel->receives, this);
  match.emplace();
}

void Receive::checkCanComplete() {
  // Another thread may yet send the message, or complete the step.
  if (match || cancelling || context().concurrent)
    return;
  session().scope->checkMessageCanCome(*channel, transfer.peer);
  checkPeerIsNotWaiting(channel->shadow.get(), transfer.peer);
}

void Receive::finish() {
  if (!match)
    identify();
  Envelope envelope = match->envelope;
  bool wildcard = transfer.peer == MPI_ANY_SOURCE || transfer.tag == MPI_ANY_TAG;
  if (number && (cancelled() || (wildcard && envelope.shadow)))
    session().requests.outcomes.try_emplace(number, Requests::Outcome{status, false});
  if (!envelope.shadow)
    return;
  if (match->run != session().scope->moment.run)
    failToCarry();
  if (!transfer.ofWindow)
    envelope.nameByPlace(match->tag, /*sent=*/false);
  region.bytes = region.bytes <= INT_MAX ? ask<int>(MPI_Get_count, &status, MPI_BYTE)
                                         : ask<MPI_Count>(MPI_Get_elements_x, &status, MPI_BYTE);
  if (carriesTangents())
    receiveTangents(envelope, region);
  if (sweep() == Sweep::Taping)
    onReverse([envelope, region = region] {
      Guard guard;
      sendImage(envelope, region);
    });
}

std::function<std::unique_ptr<Operation>()> Receive::carry() {
  if (!match->envelope.shadow)
    return nullptr;
  Moment now = session().scope->moment;
  bool fromOutside = started.run == now.outerRun;
  if (!fromOutside && started.outerRun != now.outerRun && started.outerRun != now.run)
    failToCarry();
  if (number && !fromOutside)
    session().requests.outcomes[number] = {status, true};
  // A replay of this step runs all of an inner loop that has posted it.
  if (started.outerRun == now.run)
    return nullptr;
  // It may have been posted before anybody noted what is written.
  region.willWrite();
  hold(transfer.comm);
  hold(transfer.type);
  Transfer exact = transfer;
  exact.peer = status.MPI_SOURCE;
  exact.tag = status.MPI_TAG;
  return [exact] { return std::make_unique<Receive>(exact); };
}

} // namespace ebb::runtime::mpi
