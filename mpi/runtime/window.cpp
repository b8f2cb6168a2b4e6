#include "mpi/runtime/window.h"

#include "mpi/runtime/image.h"
#include "mpi/runtime/numbers.h"
#include "mpi/runtime/session.h"
#include "runtime/support/error.h"

#include <cstring>

namespace ebb::runtime::mpi {
namespace {

template <class T> void put(std::vector<int64_t> &words, const T &value) {
  words.resize(words.size() + sizeof value / sizeof(int64_t));
  std::memcpy(words.data() + words.size() - sizeof value / sizeof(int64_t), &value, sizeof value);
}

template <class T> T get(const int64_t *&words) {
  T value;
  std::memcpy(&value, words, sizeof value);
  words += sizeof value / sizeof(int64_t);
  return value;
}

/// Copies a region and its derivatives to another of the same length.
void copyAll(const Region &to, const Region &from) {
  from.willRead();
  to.willWrite();
  Buffer packed = Buffer::take(from.bytes);
  from.pack(packed.data);
  to.unpack(packed.data);
  packed.release();
  noteMoved(to, from);
}

/// The first run of a whole function may never be followed by a replay, so it goes ahead.
void refuseIfReplayed(const char *what) {
  if (session().scope->outer)
    fail("%s in a marked loop, where a replay could not repeat the order of accesses. Use "
         "MPI_Win_fence or MPI_Win_post there, or remove the marker.",
         what);
  if (replaying())
    fail("%s in a function that is replayed for further tangents, and a replay could not repeat "
         "the order of accesses. Use MPI_Win_fence or MPI_Win_post, or ask for no more tangents "
         "than one run of the function carries.",
         what);
}

void checkSameStep(uint64_t run) {
  if (run != session().scope->moment.run)
    fail("a one-sided access or its epoch crosses the boundary of a step of a marked loop. Begin "
         "and complete it in the same step, or remove the marker.");
}

} // namespace

/// Predefined operators and types have the same Fortran handle on all ranks.
struct Window::Description {
  int64_t displacement, bytes, extent, runs, expected;
  MPI_Fint op, element;
  bool gives, fetches, compares;
};

Window::Window(MPI_Comm parent, void *base, size_t bytes, int unit)
    : comm(copyRanks(parent)), base(static_cast<char *>(base)), bytes(bytes), unit(unit),
      rank(ask<int>(MPI_Comm_rank, comm)) {
  Shadow::attach(comm, Twins::of(comm));
}

Window::~Window() { MPI_Comm_free(&comm); }

void Window::access(const Access &access) {
  Region memory = session().region(nullptr, access.count, access.type);
  if (access.target == MPI_PROC_NULL || !memory.bytes)
    return;
  bool computes = access.op != MPI_REPLACE && access.op != MPI_NO_OP;
  if (access.expected || (access.given && access.fetched))
    refuseIfReplayed("an atomic access to a window fetches a value");
  Description description = {.displacement = access.displacement,
                             .bytes = static_cast<int64_t>(memory.bytes),
                             .extent = memory.layout->extent,
                             .runs = std::ssize(memory.layout->runs),
                             .expected = 0,
                             .op = MPI_Op_c2f(access.op),
                             .element =
                                 MPI_Type_c2f(computes ? elementOf(access.type) : MPI_PACKED),
                             .gives = access.given.has_value(),
                             .fetches = access.fetched.has_value(),
                             .compares = access.expected != nullptr};
  if (access.expected)
    std::memcpy(&description.expected, access.expected, std::min(memory.bytes, sizeof(int64_t)));
  Target &target = targets[access.target];
  put(target.visit, description);
  for (Run run : memory.layout->runs)
    put(target.visit, run);
  auto addressed = [&](Transfer data, Tag tag) {
    return Transfer{data.buffer, data.count, data.type,        access.target,
                    tag,         comm,       /*ofWindow=*/true};
  };
  if (access.given)
    target.transfers.push_back(
        std::make_unique<Send>(addressed(*access.given, Given), Send::Standard));
  if (access.fetched)
    target.transfers.push_back(std::make_unique<Receive>(addressed(*access.fetched, Fetched)));
}

void Window::send(int to, Target &target, Tag tag) {
  size_t size = target.visit.size() * sizeof(int64_t);
  Buffer copy = Buffer::take(size);
  std::memcpy(copy.data, target.visit.data(), size);
  session().outbox.send(copy, target.visit.size(), MPI_INT64_T, to, tag, comm);
  target.visit = Target().visit;
}

void Window::finishTransfers(Target &target) {
  for (const auto &transfer : std::exchange(target.transfers, {})) {
    checkSameStep(transfer->started.run);
    transfer->wait();
  }
}

std::optional<Window::Visit> Window::receive(int origin, Tag tag) const {
  std::optional<MPI_Status> status = findMessage(origin, tag, comm);
  if (!status)
    return std::nullopt;
  Visit visit = {status->MPI_SOURCE, Words(ask<int>(MPI_Get_count, &*status, MPI_INT64_T))};
  check(MPI_Recv(visit.words.data(), narrow(visit.words.size()), MPI_INT64_T, visit.origin, tag,
                 comm, MPI_STATUS_IGNORE));
  return visit;
}

void Window::carryOut(const Visit &visit) const {
  const int64_t *next = visit.words.data(), *end = next + visit.words.size();
  for (get<Header>(next); next != end;) {
    auto access = get<Description>(next);
    Layout layout = {.runs = {}, .extent = access.extent};
    while (std::ssize(layout.runs) < access.runs)
      layout.size += layout.runs.emplace_back(get<Run>(next)).bytes;
    Region memory = {reinterpret_cast<intptr_t>(base) + access.displacement * unit,
                     &session().keep(std::move(layout)), static_cast<size_t>(access.bytes)};
    memory.forEachRun([&](char *run, size_t, size_t length) {
      if (run < base || static_cast<size_t>(run - base) + length > bytes)
        fail("a one-sided access reaches beyond the %zu bytes of its window. Check its "
             "displacement.",
             bytes);
    });
    carryOut(visit.origin, access, memory);
  }
}

void Window::carryOut(int origin, const Description &access, const Region &memory) const {
  MPI_Datatype element = MPI_Type_f2c(access.element);
  MPI_Op op = MPI_Op_f2c(access.op);
  const Layout &layout = session().layout(element);
  int count = narrow(memory.bytes / layout.size);
  Scratch given = Scratch::take(count * layout.extent), old = Scratch::take(count * layout.extent);
  auto regionOf = [&](Scratch scratch) { return session().region(scratch.data, count, element); };
  bool computes = op != MPI_REPLACE && op != MPI_NO_OP;

  if (access.gives)
    Receive({given.data, count, element, origin, Given, comm, /*ofWindow=*/true}).wait();
  if (access.fetches || computes)
    copyAll(regionOf(old), memory);
  if (access.fetches)
    Send({old.data, count, element, origin, Fetched, comm, /*ofWindow=*/true}, Send::Buffered)
        .wait();
  if (computes) {
    combine(given.data, old.data, count, element, op);
    copyAll(memory, regionOf(old));
  } else if (op == MPI_REPLACE &&
             (!access.compares || std::memcmp(old.data, &access.expected, memory.bytes) == 0)) {
    copyAll(memory, regionOf(given));
  }
  given.release();
  old.release();
}

/// Nobody knows who will visit it. A rank enters a barrier once its own visits have been received,
/// so when the barrier ends, all have. They are carried out in the order of the ranks, as in any
/// replay.
void Window::fence() {
  Session &state = session();
  Channel &channel = state.channel(comm);
  state.scope->count(channel);
  channel.awaitGreeting(/*allHaveCalled=*/false);
  Tag tag = (oddFence = !oddFence) ? OddFence : EvenFence;
  Outbox sent;
  for (auto &[to, target] : targets)
    sent.add(ask<MPI_Request>(MPI_Issend, target.visit.data(), narrow(target.visit.size()),
                              MPI_INT64_T, to, tag, comm));
  std::vector<Visit> visits;
  auto listenUntil = [&](auto done) {
    state.await([&] {
      while (std::optional<Visit> visit = receive(MPI_ANY_SOURCE, tag))
        visits.push_back(std::move(*visit));
      return done();
    });
  };
  listenUntil([&] { return sent.collect(); });
  auto barrier = ask<MPI_Request>(MPI_Ibarrier, comm);
  listenUntil([&] { return test(barrier); });

  NotServing notServing;
  std::ranges::sort(visits, {}, &Visit::origin);
  for (const Visit &visit : visits)
    carryOut(visit);
  for (auto &[to, target] : std::exchange(targets, {}))
    finishTransfers(target);
}

void Window::post(MPI_Group group) {
  hold(group);
  exposedTo = ranksIn(comm, group);
  exposedIn = session().scope->moment.run;
}

bool Window::isExposed() const {
  if (!exposedTo.empty() && exposedIn != session().scope->moment.run)
    fail("a window stays exposed across the boundary of a step of a marked loop. Call MPI_Win_post "
         "and MPI_Win_wait in the same step.");
  return !exposedTo.empty();
}

void Window::start(MPI_Group group) {
  hold(group);
  accessed = ranksIn(comm, group);
  accessedIn = session().scope->moment.run;
}

void Window::complete() {
  if (!accessed.empty())
    checkSameStep(accessedIn);
  for (int to : std::exchange(accessed, {}))
    send(to, targets[to], Completed);
  for (auto &[to, target] : std::exchange(targets, {}))
    finishTransfers(target);
}

void Window::lock(int target, Lock kind) {
  refuseIfReplayed("a window is locked");
  if (target == MPI_PROC_NULL)
    return;
  targets[target].wanted = kind;
  if (target == rank)
    flush(rank, /*unlock=*/false);
}

void Window::lockAll() {
  lock(rank, Shared);
  lockedAll = true;
}

bool Window::flush(int which, bool unlock) {
  refuseIfReplayed("a window is accessed under a lock");
  bool ours = lockedAll || which == MPI_PROC_NULL;
  std::vector<int> visited;
  for (auto &[to, target] : targets) {
    if (which != AllRanks && to != which)
      continue;
    Lock wanted = lockedAll ? Shared : target.wanted;
    ours |= wanted != Unlocked;
    Header header = {target.held == Unlocked ? wanted : Unlocked, unlock ? wanted : Unlocked};
    if (target.transfers.empty() && !header.take && !header.release)
      continue;
    std::memcpy(target.visit.data(), &header, sizeof header);
    target.held = wanted;
    send(to, target, Locked);
    visited.push_back(to);
  }
  for (int to : visited) {
    auto done = ask<MPI_Request>(MPI_Irecv, nullptr, 0, MPI_BYTE, to, Done, comm);
    session().await(
        [&] { return test(done); },
        [&] {
          inform("waiting for %s to answer an access to its window. It only does so from an MPI "
                 "call within the derivative, such as a barrier on the window's communicator.",
                 session().channel(comm).shadow->describe(to).c_str());
        });
    finishTransfers(targets[to]);
    if (unlock || targets[to].held == Unlocked)
      targets.erase(to);
  }
  lockedAll &= !unlock;
  return ours;
}

/// Carries out a visit under a lock, unless the lock is taken.
bool Window::admit(const Visit &visit) {
  const int64_t *words = visit.words.data();
  auto [take, release] = get<Header>(words);
  if (take != Unlocked && (writer || (take == Exclusive && readers)))
    return false;
  carryOut(visit);
  readers += (take == Shared) - (release == Shared);
  writer = (writer || take == Exclusive) && release != Exclusive;
  session().outbox.send({}, 0, MPI_BYTE, visit.origin, Done, comm);
  return true;
}

void Window::serve() {
  if (exposedIn == session().scope->moment.run)
    std::erase_if(exposedTo, [&](int origin) {
      std::optional<Visit> visit = receive(origin, Completed);
      if (visit)
        carryOut(*visit);
      return visit.has_value();
    });
  if (session().scope->outer || replaying())
    return;
  if (std::optional<Visit> visit = receive(MPI_ANY_SOURCE, Locked))
    waiting.push_back(std::move(*visit));
  // Admitting one visit may release the lock that an earlier one waits for.
  while (std::erase_if(waiting, [&](const Visit &visit) { return admit(visit); })) {
  }
}

bool Window::isQuiet() const {
  return targets.empty() && !lockedAll && accessed.empty() && exposedTo.empty();
}

} // namespace ebb::runtime::mpi
