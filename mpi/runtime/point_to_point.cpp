// The entry points for sends, receives, probes, waits and tests. Whatever depends on timing is
// logged, and a replay then waits for what the first run found. A call that blocks is its polling
// form with a null flag.
#include "mpi/runtime/interface.h"
#include "mpi/runtime/job.h"
#include "mpi/runtime/messages.h"
#include "mpi/runtime/session.h"
#include "runtime/support/error.h"

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

Transfer outgoing(const void *buffer, int count, MPI_Datatype type, int to, int tag,
                  MPI_Comm comm) {
  return {const_cast<void *>(buffer), count, type, to, tag, comm};
}

MPI_Status *statusAt(MPI_Status *statuses, size_t i) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + i;
}

/// Completes one request of several. The standard leaves the error field alone here too, but the
/// libraries fill it in, and programs read it: Open MPI always, and MPICH in MPI_Waitall.
void completeOneOfMany(MPI_Request *request, MPI_Status *status, [[maybe_unused]] bool inWaitall) {
#ifdef MPICH
  bool fillsError = inWaitall && consult(request) != MPI_REQUEST_NULL;
#else
  bool fillsError = true;
#endif
  session().requests.wait(request, status);
  if (fillsError && status != MPI_STATUS_IGNORE)
    status->MPI_ERROR = MPI_SUCCESS;
}

int completeAll(int count, MPI_Request *requests, MPI_Status *statuses, bool inWaitall) {
  Guard guard;
  for (int i = 0; i < count; ++i)
    completeOneOfMany(requests + i, statusAt(statuses, i), inWaitall);
  return MPI_SUCCESS;
}

bool testAll(int count, const MPI_Request *requests, int *flag) {
  Guard guard;
  auto pending = [](MPI_Request one) { return session().requests.state(one) == Requests::Pending; };
  bool done = decideWhether(/*block=*/false,
                            [&] { return std::none_of(requests, requests + count, pending); });
  deliver<int>(flag, done);
  return done;
}

int send(const Transfer &transfer, Send::Mode mode, MPI_Request *request) {
  Guard guard;
  if (request)
    session().requests.hand(std::make_unique<Send>(transfer, mode), request);
  else
    Send(transfer, mode).wait();
  return MPI_SUCCESS;
}

int exchange(const Transfer &out, Send::Mode mode, const Transfer &in, MPI_Status *status) {
  Guard guard;
  Send sending(out, mode);
  std::unique_ptr<Operation> receiving = Receive::repeatable(in);
  receiving->wait();
  sending.wait();
  deliverStatus(status, receiving->status);
  return MPI_SUCCESS;
}

/// Makes a persistent request, which may happen outside any derivative.
template <class Create, class Start>
int persist(Create create, Transfer transfer, MPI_Request *request, Start start) {
  Guard guard;
  MPI_Request handle = MPI_REQUEST_NULL;
  if (!replaying()) {
    auto &[buffer, count, type, peer, tag, comm, ofWindow] = transfer;
    if (int code = create(buffer, count, type, peer, tag, comm, &handle))
      return code;
    if (allExpectRequests(MPI_COMM_SELF))
      persistentRequests()[handle].holds.add(comm);
    // The program may free its type too. MPI_Type_dup would run the callbacks of attributes.
    std::shared_ptr<MPI_Datatype> copy(
        new MPI_Datatype(ask<MPI_Datatype>(MPI_Type_contiguous, 1, type)), [](MPI_Datatype *owned) {
          MPI_Type_free(owned);
          delete owned;
        });
    check(MPI_Type_commit(copy.get()));
    type = *copy;
    persistentRequests()[handle].start = [=, keep = copy](void *place) {
      Transfer placed = transfer;
      placed.buffer = place;
      return start(placed);
    };
  }
  logOrReplay(&handle, sizeof handle);
  hold(handle);
  persistentRequests()[handle].buffer = transfer.buffer;
  deliver(request, handle);
  return MPI_SUCCESS;
}

template <class Create>
int persistSend(Create create, const Transfer &transfer, Send::Mode mode, MPI_Request *request) {
  return persist(create, transfer, request,
                 [mode](const Transfer &out) { return std::make_unique<Send>(out, mode); });
}

/// The first request from an index on that is ready, or NothingYet, or MPI_UNDEFINED if none is
/// active.
int findReady(int count, const MPI_Request *requests, int from, bool block) {
  return decide(block, [&] {
    int answer = MPI_UNDEFINED;
    for (int i = from; i < count; ++i) {
      Requests::State state = session().requests.state(requests[i]);
      if (state == Requests::Ready)
        return i;
      if (state == Requests::Pending)
        answer = NothingYet;
    }
    return answer;
  });
}

int completeSome(int count, MPI_Request *requests, int *completed, int *indices,
                 MPI_Status *statuses, bool block) {
  Guard guard;
  int ready = findReady(count, requests, 0, block), found = ready == MPI_UNDEFINED ? ready : 0;
  for (; ready != NothingYet && ready != MPI_UNDEFINED; ++found) {
    completeOneOfMany(requests + ready, statusAt(statuses, found), /*inWaitall=*/false);
    deliver(indices + found, ready);
    ready = findReady(count, requests, ready + 1, /*block=*/false);
  }
  deliver(completed, found);
  return MPI_SUCCESS;
}

/// Returns whether `poll` finds something, and the status that it fills in. Both reach the program.
template <class Poll> bool probe(int *flag, MPI_Status *place, MPI_Status &status, Poll poll) {
  bool found = decideWhether(/*block=*/!flag, poll);
  if (found) {
    logOrReplay(&status, sizeof status);
    deliverStatus(place, status);
  }
  report(flag, found);
  return found;
}

/// The messages that matching probes have taken.
struct Matches : Extension {
  std::unordered_map<MPI_Message, Match> byHandle;
};

std::unique_ptr<Operation> receiveTaken(void *buffer, int count, MPI_Datatype type,
                                        MPI_Message *handle) {
  MPI_Message message = *handle;
  auto node = request().extension<Matches>().byHandle.extract(message);
  if (!node && message != MPI_MESSAGE_NO_PROC)
    fail("a matched receive was given a message that was probed outside the derivative. Probe for "
         "it within the function.");
  deliver<MPI_Message>(handle, MPI_MESSAGE_NULL);
  return std::make_unique<Receive>(buffer, count, type, message, node ? node.mapped() : Match{});
}

} // namespace

#define EBB_SENDS(Immediate, Persistent, mode)                                                     \
  int __ebb_MPI_##Immediate(const void *buffer, int count, MPI_Datatype type, int to, int tag,     \
                            MPI_Comm comm, MPI_Request *request) {                                 \
    return send(outgoing(buffer, count, type, to, tag, comm), mode, request);                      \
  }                                                                                                \
  int __ebb_MPI_##Persistent(const void *buffer, int count, MPI_Datatype type, int to, int tag,    \
                             MPI_Comm comm, MPI_Request *request) {                                \
    return persistSend(MPI_##Persistent, outgoing(buffer, count, type, to, tag, comm), mode,       \
                       request);                                                                   \
  }
EBB_SENDS(Isend, Send_init, Send::Standard)
EBB_SENDS(Irsend, Rsend_init, Send::Standard)
EBB_SENDS(Issend, Ssend_init, Send::Synchronous)
EBB_SENDS(Ibsend, Bsend_init, Send::Buffered)

int __ebb_MPI_Recv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                   MPI_Status *status) {
  return exchange({nullptr, 0, type, MPI_PROC_NULL, 0, comm}, Send::Standard,
                  {buffer, count, type, from, tag, comm}, status);
}

int __ebb_MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                    MPI_Request *request) {
  Guard guard;
  session().requests.hand(Receive::repeatable({buffer, count, type, from, tag, comm}), request);
  return MPI_SUCCESS;
}

int __ebb_MPI_Recv_init(void *buffer, int count, MPI_Datatype type, int from, int tag,
                        MPI_Comm comm, MPI_Request *request) {
  return persist(MPI_Recv_init, {buffer, count, type, from, tag, comm}, request,
                 Receive::repeatable);
}

int __ebb_MPI_Sendrecv(const void *out, int outCount, MPI_Datatype outType, int to, int outTag,
                       void *in, int inCount, MPI_Datatype inType, int from, int inTag,
                       MPI_Comm comm, MPI_Status *status) {
  return exchange(outgoing(out, outCount, outType, to, outTag, comm), Send::Standard,
                  {in, inCount, inType, from, inTag, comm}, status);
}

int __ebb_MPI_Sendrecv_replace(void *buffer, int count, MPI_Datatype type, int to, int outTag,
                               int from, int inTag, MPI_Comm comm, MPI_Status *status) {
  return exchange({buffer, count, type, to, outTag, comm}, Send::Buffered,
                  {buffer, count, type, from, inTag, comm}, status);
}

int __ebb_MPI_Start(MPI_Request *request) { return __ebb_MPI_Startall(1, request); }

int __ebb_MPI_Startall(int count, MPI_Request *requests) {
  Guard guard;
  for (MPI_Request handle : consult(requests, count)) {
    hold(handle);
    auto found = persistentRequests().find(handle);
    if (found == persistentRequests().end())
      fail("MPI_Start was given a request that ebb did not see being made. Compile the file that "
           "calls MPI_Send_init or MPI_Recv_init with ebb.");
    session().requests.insert(found->second.start(found->second.buffer), handle, /*isProxy=*/false);
  }
  return MPI_SUCCESS;
}

int __ebb_MPI_Request_free(MPI_Request *request) {
  Guard guard;
  if (sweep() != Sweep::None && session().requests.abandon(*request) &&
      !persistentRequests().contains(*request)) {
    deliver<MPI_Request>(request, MPI_REQUEST_NULL);
    return MPI_SUCCESS;
  }
  return retire(request, MPI_REQUEST_NULL, [](MPI_Request handle) {
    Guard guard;
    persistentRequests().erase(handle);
    return MPI_Request_free(&handle);
  });
}

int __ebb_MPI_Cancel(MPI_Request *request) {
  Guard guard;
  session().requests.cancel(request);
  return MPI_SUCCESS;
}

int __ebb_MPI_Wait(MPI_Request *request, MPI_Status *status) {
  Guard guard;
  session().requests.wait(request, status);
  return MPI_SUCCESS;
}

int __ebb_MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) {
  return completeAll(count, requests, statuses, /*inWaitall=*/true);
}

int __ebb_MPI_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status) {
  return __ebb_MPI_Testany(count, requests, index, nullptr, status);
}

int __ebb_MPI_Waitsome(int count, MPI_Request *requests, int *completed, int *indices,
                       MPI_Status *statuses) {
  return completeSome(count, requests, completed, indices, statuses, /*block=*/true);
}

int __ebb_MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  return testAll(1, request, flag) ? __ebb_MPI_Wait(request, status) : MPI_SUCCESS;
}

int __ebb_MPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses) {
  return testAll(count, requests, flag)
             ? completeAll(count, requests, statuses, /*inWaitall=*/false)
             : MPI_SUCCESS;
}

int __ebb_MPI_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status) {
  Guard guard;
  int ready = findReady(count, requests, 0, /*block=*/!flag);
  MPI_Request none = MPI_REQUEST_NULL;
  if (ready != NothingYet)
    session().requests.wait(ready == MPI_UNDEFINED ? &none : requests + ready, status);
  deliver(index, ready == NothingYet ? MPI_UNDEFINED : ready);
  report(flag, ready != NothingYet);
  return MPI_SUCCESS;
}

int __ebb_MPI_Testsome(int count, MPI_Request *requests, int *completed, int *indices,
                       MPI_Status *statuses) {
  return completeSome(count, requests, completed, indices, statuses, /*block=*/false);
}

int __ebb_MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *place) {
  Guard guard;
  MPI_Status status;
  auto poll = [&] { return session().requests.state(request, &status) != Requests::Pending; };
  if (probe(flag, place, status, poll))
    session().requests.settle(request);
  return MPI_SUCCESS;
}

int __ebb_MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *place) {
  return __ebb_MPI_Iprobe(source, tag, comm, nullptr, place);
}

int __ebb_MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *place) {
  Guard guard;
  session().channel(comm);
  MPI_Status status;
  probe(flag, place, status, [&] {
    int found;
    check(MPI_Iprobe(source, tag, comm, &found, &status));
    return found;
  });
  return MPI_SUCCESS;
}

int __ebb_MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *handle, MPI_Status *place) {
  return __ebb_MPI_Improbe(source, tag, comm, nullptr, handle, place);
}

int __ebb_MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *handle,
                      MPI_Status *place) {
  Guard guard;
  Channel &channel = session().channel(comm);
  MPI_Status status;
  MPI_Message message;
  auto take = [&](const Transfer &way, MPI_Status *seen) {
    int found;
    check(MPI_Improbe(way.peer, way.tag, way.comm, &found, &message, seen));
    return found;
  };
  Transfer wanted = {nullptr, 0, MPI_BYTE, source, tag, comm};
  if (!probe(flag, place, status, [&] { return take(wanted, &status); }))
    return MPI_SUCCESS;
  if (replaying()) {
    wanted.peer = status.MPI_SOURCE;
    wanted.tag = status.MPI_TAG;
    session().await(
        [&, way = wanted.routed(*channel.shadow)] { return take(way, MPI_STATUS_IGNORE); });
  }
  if (message != MPI_MESSAGE_NO_PROC) {
    Match match = countMatch(channel, status);
    request().extension<Matches>().byHandle[message] = match;
  }
  deliver(handle, message);
  return MPI_SUCCESS;
}

int __ebb_MPI_Mrecv(void *buffer, int count, MPI_Datatype type, MPI_Message *message,
                    MPI_Status *status) {
  Guard guard;
  std::unique_ptr<Operation> receiving = receiveTaken(buffer, count, type, message);
  receiving->wait();
  deliverStatus(status, receiving->status);
  return MPI_SUCCESS;
}

int __ebb_MPI_Imrecv(void *buffer, int count, MPI_Datatype type, MPI_Message *message,
                     MPI_Request *request) {
  Guard guard;
  session().requests.hand(receiveTaken(buffer, count, type, message), request);
  return MPI_SUCCESS;
}
