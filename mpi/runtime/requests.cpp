#include "mpi/runtime/requests.h"

#include "mpi/runtime/session.h"
#include "runtime/support/error.h"

namespace ebb::runtime::mpi {
namespace {

MPI_Status emptyStatus() {
  static const MPI_Status empty = [] {
    MPI_Request null = MPI_REQUEST_NULL;
    return ask<MPI_Status>(MPI_Wait, &null);
  }();
  return empty;
}

auto &idleProxies() { return lasting<std::vector<MPI_Request>>(); }

/// MPI only sees a proxy that the program waits for after the derivative, and then frees it.
MPI_Request takeProxy() {
  if (!idleProxies().empty()) [[likely]] {
    MPI_Request proxy = idleProxies().back();
    idleProxies().pop_back();
    return proxy;
  }
  auto query = [](void *, MPI_Status *status) -> int {
    *status = emptyStatus();
    return MPI_SUCCESS;
  };
  auto free = [](void *) -> int { return MPI_SUCCESS; };
  auto cancel = [](void *, int) -> int { return MPI_SUCCESS; };
  auto proxy = ask<MPI_Request>(MPI_Grequest_start, query, free, cancel, nullptr);
  check(MPI_Grequest_complete(proxy));
  return proxy;
}

} // namespace

Operation::Operation() : status(emptyStatus()), started(session().scope->moment) {}

bool Operation::test() {
  if (real != MPI_REQUEST_NULL && !mpi::test(real, &status))
    return false;
  if (shownTag)
    status.MPI_TAG = *shownTag;
  return true;
}

void Operation::wait() {
  if (!Operation::test())
    session().await([&] { return Operation::test(); }, [] {}, [&] { checkCanComplete(); });
  finish();
}

void Operation::cancel() {
  fail("MPI_Cancel was called on a request that is no receive. In a derivative, let sends "
       "complete.");
}

Requests::Entry *Requests::find(MPI_Request handle) {
  Entry &entry = entries(handle);
  return entry.operation ? &entry : nullptr;
}

void Requests::insert(std::unique_ptr<Operation> operation, MPI_Request handle, bool isProxy) {
  Entry &entry = entries(handle);
  if (entry.operation)
    fail("a persistent request was started while it was still active. Wait for it first.");
  entry = {std::move(operation), ++lastOrder, isProxy};
}

void Requests::hand(std::unique_ptr<Operation> operation, MPI_Request *proxy) {
  MPI_Request handle = logged(takeProxy);
  insert(std::move(operation), handle, /*isProxy=*/true);
  deliver(proxy, handle);
}

void Requests::recycle(MPI_Request proxy) {
  if (!replaying())
    (context().concurrent && context().replayLog ? resting : idleProxies()).push_back(proxy);
}

Requests::State Requests::state(MPI_Request handle, MPI_Status *status) {
  Entry *entry = find(handle);
  MPI_Status seen;
  if (entry) {
    if (!entry->operation->test())
      return Pending;
    seen = entry->operation->status;
  } else {
    // It was started before the derivative, if at all.
    int done;
    seen = ask<MPI_Status>(MPI_Request_get_status, handle, &done);
    if (!done)
      return Pending;
  }
  if (status != MPI_STATUS_IGNORE)
    *status = seen;
  bool idle = !entry && persistentRequests().contains(handle) &&
              seen.MPI_SOURCE == MPI_ANY_SOURCE && seen.MPI_TAG == MPI_ANY_TAG;
  return idle || handle == MPI_REQUEST_NULL ? Inactive : Ready;
}

void Requests::complete(const Entry &entry, MPI_Request handle) {
  entry.operation->wait();
  uint64_t run = entry.operation->started.run;
  if (!run || run == session().scope->moment.run) [[likely]]
    return;
  auto start = entry.operation->carry();
  if (start && !steps.empty())
    (*steps.back().carried)[steps.back().number].push_back({entry.order, handle, std::move(start)});
}

void Requests::wait(MPI_Request *handle, MPI_Status *status) {
  struct {
    MPI_Request handle;
    MPI_Status status;
  } after = {*handle, emptyStatus()};
  bool carried = *handle != MPI_REQUEST_NULL;
  if (Entry *found = find(*handle)) {
    Entry entry = std::move(*found);
    complete(entry, *handle);
    after.status = entry.operation->status;
    carried = entry.operation->started.run != session().scope->moment.run;
    if (entry.isProxy)
      recycle(std::exchange(after.handle, MPI_REQUEST_NULL));
  } else if (carried && !replaying()) {
    session().wait(after.handle, &after.status);
  }
  if (carried)
    logOrReplay(&after, sizeof after);
  deliver(handle, after.handle);
  deliverStatus(status, after.status);
}

void Requests::settle(MPI_Request handle) {
  Entry *entry = find(handle);
  if (!entry)
    return;
  complete(*entry, handle);
  auto finished = std::make_unique<Finished>(entry->operation->status);
  finished->started = entry->operation->started;
  entry->operation = std::move(finished);
}

void Requests::cancel(MPI_Request *handle) {
  if (Entry *entry = find(consult(handle)))
    entry->operation->cancel();
  else if (!replaying())
    check(MPI_Cancel(handle));
}

bool Requests::abandon(MPI_Request handle) {
  Entry *entry = find(handle);
  if (!entry)
    return false;
  if (!entry->operation->mayBeAbandoned())
    fail("MPI_Request_free was called on a pending receive. In a derivative, wait for it.");
  if (entry->isProxy)
    recycle(handle);
  abandoned.push_back(std::move(entry->operation));
  while (!abandoned.empty() && abandoned.front()->test())
    abandoned.pop_front();
  return true;
}

void Requests::beginStep(CarriedReceives &carried, uint64_t step, bool firstRun) {
  steps.push_back({&carried, step, lastOrder + 1});
  auto found = carried.find(step);
  if (firstRun || found == carried.end())
    return;
  std::ranges::sort(found->second, {}, &Restart::order);
  for (const Restart &restart : found->second) {
    std::unique_ptr<Operation> operation = restart.start();
    operation->started = {};
    insert(std::move(operation), restart.handle, /*isProxy=*/false);
  }
}

void Requests::endStep(bool firstRun) {
  if (!firstRun)
    finishSends(steps.back().firstOrder);
  steps.pop_back();
  wakeProxies();
}

void Requests::endRun() {
  finishSends(0);
  wakeProxies();
}

void Requests::wakeProxies() {
  for (MPI_Request proxy : std::exchange(resting, {}))
    idleProxies().push_back(proxy);
}

bool Requests::empty() {
  for (const auto &[handle, entry] : entries)
    if (entry.operation)
      return false;
  return abandoned.empty();
}

void Requests::checkOnlySendsArePending() {
  for (const auto &[handle, entry] : entries)
    if (entry.operation && !entry.operation->mayBeAbandoned())
      fail("a receive or a collective is still pending as the differentiated function returns. "
           "Wait for it or cancel it within the function, or post it outside.");
}

/// Their messages have been received, as the books of the scope have shown.
void Requests::finishSends(uint64_t firstOrder) {
  auto finish = [](Operation &send) { session().await([&] { return send.test(); }); };
  for (; !abandoned.empty(); abandoned.pop_front())
    finish(*abandoned.front());
  for (auto &[handle, entry] : entries)
    if (entry.operation && entry.order >= firstOrder)
      finish(*std::exchange(entry.operation, nullptr));
}

} // namespace ebb::runtime::mpi
