#include "mpi/runtime/shadow.h"

#include "mpi/runtime/job.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <bit>
#include <numbers>

namespace ebb::runtime::mpi {
namespace {

using Shared = std::shared_ptr<Shadow>;
static_assert(sizeof(Notice) == Notice::Words * sizeof(uint64_t));

/// Whether the twin of MPI_COMM_WORLD was made in MPI_Init, so that all ranks will meet at exit.
constinit bool adoptedWorld = false;

/// Twins that no request has asked for take at most an eighth of the library's communicators.
#ifdef MPICH
constexpr int MostTwinsAhead = 256;
#else
constexpr int MostTwinsAhead = 8192;
#endif
constinit std::atomic<int> liveTwins = 0;

/// The twins of a copy, from when they are started until its first use.
struct Offspring {
  Offspring() = default;
  Offspring(const Offspring &) = delete;
  ~Offspring() { twins.free(); }
  bool isMade() { return test(requests[0]) && test(requests[1]); }

  Twins twins;
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
};

/// What a communicator's attribute holds: one of the two.
struct Slot {
  Shared shadow;
  std::shared_ptr<Offspring> offspring;
};

/// The copies that are under way, with their parents. Forgets those that have been made.
auto &pendingCopies() {
  static auto *copies = new std::vector<std::pair<Shared, std::shared_ptr<Offspring>>>;
  std::erase_if(*copies, [](const auto &copy) { return copy.second->isMade(); });
  return *copies;
}

/// A copy takes no attribute while it is under way, but for those that it inherits. This is for the
/// one that this thread is starting.
struct Inheritance {
  MPI_Comm parent;
  std::shared_ptr<Offspring> offspring;
};
constinit thread_local const Inheritance *inheritance = nullptr;

int attributeKey() {
  auto inherit = [](MPI_Comm comm, int, void *, void *, void *slot, int *keep) -> int {
    *keep = inheritance && inheritance->parent == comm;
    if (*keep)
      *static_cast<Slot **>(slot) = new Slot{nullptr, inheritance->offspring};
    return MPI_SUCCESS;
  };
  auto release = [](MPI_Comm, int, void *value, void *) -> int {
    if (std::unique_ptr<Slot> slot(static_cast<Slot *>(value)); slot->shadow)
      slot->shadow->orphaned = true;
    return MPI_SUCCESS;
  };
  static const int key = [&] {
    int made;
    check(MPI_Comm_create_keyval(inherit, release, &made, nullptr));
    return made;
  }();
  return key;
}

template <class T> T *attribute(MPI_Comm comm, int key) {
  T *value;
  return ask<int>(MPI_Comm_get_attr, comm, key, &value) ? value : nullptr;
}

/// Collective.
bool anyRankIsCrowded(MPI_Comm comm) {
  int crowded = sweep() == Sweep::None && liveTwins >= MostTwinsAhead;
  // Each group of an inter-communicator hears of itself only from the other.
  for (int rounds = 1 + ask<int>(MPI_Comm_test_inter, comm); rounds > 0; --rounds) {
    int others;
    check(MPI_Allreduce(&crowded, &others, 1, MPI_INT, MPI_MAX, comm));
    crowded |= others;
  }
  return crowded;
}

/// A barrier that says what it waits for, if that takes long.
void awaitAllRanks(MPI_Comm comm, const char *what) {
  auto barrier = ask<MPI_Request>(MPI_Ibarrier, comm);
  for (Pause pause; !test(barrier);)
    if (pause() && pause.becameSuspect())
      inform("waiting for %s", what);
}

} // namespace

void Notice::takeMaxima(const Notice &other) {
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = std::max(numbers[i], other.numbers[i]);
}

Shared Shadow::of(MPI_Comm comm) {
  // A pause lets other threads in, and they must not make a second twin.
  static constinit std::vector<MPI_Comm> underWay;
  for (Pause pause; std::ranges::count(underWay, comm); pause()) {
  }
  if (Slot *slot = attribute<Slot>(comm, attributeKey())) {
    for (Pause pause; !slot->shadow && !slot->offspring->isMade(); pause()) {
    }
    if (!slot->shadow)
      slot->shadow = std::make_shared<Shadow>(comm, std::exchange(slot->offspring->twins, {}));
    return slot->shadow;
  }
  underWay.push_back(comm);
  awaitAllRanks(comm,
                "all ranks of a communicator to use it in a derivative. If only some do, give "
                "those a communicator of their own, or compile the file that makes this one "
                "(MPI_Init, for MPI_COMM_WORLD) with ebb.");
  Twins twins;
  {
    Unguard unguard;
    twins = Twins::of(comm);
  }
  std::erase(underWay, comm);
  return attach(comm, twins);
}

void Shadow::adopt(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL || !allExpectRequests(comm))
    return;
  if (comm == MPI_COMM_WORLD) {
    awaitAllRanks(comm, "other ranks in MPI_Init. If they run another program, set "
                        "EBB_MPI_COUPLED=1.");
    adoptedWorld = true;
  } else if (anyRankIsCrowded(comm)) {
    return;
  }
  attach(comm, Twins::of(comm));
}

Shared Shadow::attach(MPI_Comm comm, Twins twins) {
  auto *slot = new Slot{std::make_shared<Shadow>(comm, twins), nullptr};
  check(MPI_Comm_set_attr(comm, attributeKey(), slot));
  return slot->shadow;
}

int Shadow::startCopy(MPI_Comm comm, MPI_Comm *copy, MPI_Request *request) {
  Inheritance given = {MPI_COMM_NULL, nullptr};
  if (comm != MPI_COMM_NULL && attribute<Slot>(comm, attributeKey())) {
    Shared parent = of(comm);
    auto offspring = std::make_shared<Offspring>();
    check(MPI_Comm_idup(parent->comm, &offspring->twins.comm, &offspring->requests[0]));
    if (parent->turned != MPI_COMM_NULL)
      check(MPI_Comm_idup(parent->turned, &offspring->twins.turned, &offspring->requests[1]));
    pendingCopies().emplace_back(parent, offspring);
    given = {comm, offspring};
  }
  // The callback of another attribute may call MPI.
  Unguard unguard;
  const Inheritance *outer = std::exchange(inheritance, &given);
  int code = MPI_Comm_idup(comm, copy, request);
  inheritance = outer;
  return code;
}

bool Shadow::isBeingCopied() const {
  return std::ranges::any_of(pendingCopies(),
                             [&](const auto &copy) { return copy.first.get() == this; });
}

void Shadow::checkAtExit() {
  for (Pause pause; !pendingCopies().empty(); pause()) {
  }
  if (!adoptedWorld)
    return;
  Shared world = of(MPI_COMM_WORLD);
  Notice mine, all;
  MPI_Request pooling = world->startPooling(mine, all);
  bool stray = false;
  for (Pause pause; !stray && !test(pooling); pause())
    stray = world->hasUnreadNotices();
  if (stray || all.token != mine.token)
    fail("rank %d has reached MPI_Finalize, while others wait for it in a derivative. All ranks "
         "that the function talks to must ask for the derivative.",
         world->rank);
}

/// These are the steps that a request would begin with, so a rank that goes on is found out.
bool Shadow::allRanksFail() {
  if (!attribute<Slot>(MPI_COMM_WORLD, attributeKey())) {
    auto barrier = ask<MPI_Request>(MPI_Ibarrier, MPI_COMM_WORLD);
    if (!comesSoon([&] { return test(barrier); }))
      return false;
    attach(MPI_COMM_WORLD, Twins::of(MPI_COMM_WORLD));
  }
  Shared world = of(MPI_COMM_WORLD);
  // Static, since the pooling may never complete.
  static Notice mine = {.token = 1}, all;
  MPI_Request pooling = world->startPooling(mine, all);
  return comesSoon([&] { return test(pooling); }) && all.token == mine.token &&
         all.complement == mine.complement;
}

bool Shadow::holdsMessages() const {
  return findMessage(MPI_ANY_SOURCE, MPI_ANY_TAG, comm) ||
         (!orphaned && findMessage(MPI_ANY_SOURCE, MPI_ANY_TAG, original));
}

Shadow::Shadow(MPI_Comm original, Twins twins)
    : Neighbours(twins.comm), original(original), comm(twins.comm),
      inter(ask<int>(MPI_Comm_test_inter, comm)), rank(ask<int>(MPI_Comm_rank, comm)),
      size(ask<int>(MPI_Comm_size, comm)),
      peers(inter ? ask<int>(MPI_Comm_remote_size, comm) : size), turned(twins.turned),
      noticeTag(*attribute<int>(MPI_COMM_WORLD, MPI_TAG_UB)),
      derivativeTags(static_cast<int>(std::bit_floor(noticeTag / 2U + 1))),
      tagStride(static_cast<uint64_t>(derivativeTags / std::numbers::phi) | 1) {
  noteThreadLevel();
  check(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
  ++liveTwins;
}

Shadow::~Shadow() {
  --liveTwins;
  Twins{comm, turned}.free();
  Twins{backwards}.free();
}

/// Each further lap of the tags begins far from the others, where programs have no reason to be.
int Shadow::foldHighTag(int tag) const {
  uint64_t lap = tag / replayTags();
  return derivativeTags + static_cast<int>((tag + lap * tagStride) % replayTags());
}

std::vector<int> Shadow::rivalsOf(int tag) const {
  std::vector<int> rivals;
  uint64_t span = replayTags(), place = replayTag(tag) - derivativeTags;
  for (uint64_t lap = 0; std::cmp_less(lap, tag / replayTags()); ++lap)
    rivals.push_back(static_cast<int>(lap * span + (place + span - lap * tagStride % span) % span));
  return rivals;
}

MPI_Comm Shadow::reversed() {
  if (backwards == MPI_COMM_NULL) {
    Unguard unguard;
    backwards = ask<MPI_Comm>(MPI_Comm_split, comm, 0, size - rank);
  }
  return backwards;
}

void Shadow::send(int peer, const Notice &notice, Outbox &outbox) const {
  Buffer buffer = Buffer::take(sizeof notice);
  *buffer.as<Notice>() = notice;
  outbox.send(buffer, Notice::Words, MPI_UINT64_T, peer, noticeTag, comm);
}

void Shadow::fetchNotices() {
  while (std::optional<MPI_Status> status = findMessage(MPI_ANY_SOURCE, noticeTag, comm))
    check(MPI_Recv(&inbox[status->MPI_SOURCE].emplace_back(), Notice::Words, MPI_UINT64_T,
                   status->MPI_SOURCE, noticeTag, comm, MPI_STATUS_IGNORE));
}

const Notice *Shadow::peek(int peer) {
  std::deque<Notice> &unread = inbox[peer];
  if (unread.empty())
    fetchNotices();
  return unread.empty() ? nullptr : &unread.front();
}

bool Shadow::hasUnreadNotices() {
  fetchNotices();
  return std::ranges::any_of(inbox, [](const auto &entry) { return !entry.second.empty(); });
}

/// Some libraries compare unsigned numbers as signed ones, so the operator is our own.
MPI_Request Shadow::startPooling(const Notice &mine, Notice &all) const {
  auto takeMaxima = [](void *in, void *inOut, int *count, MPI_Datatype *) {
    auto *to = static_cast<uint64_t *>(inOut);
    for (int i = 0; i < *count; ++i)
      to[i] = std::max(to[i], static_cast<uint64_t *>(in)[i]);
  };
  static const auto maximum = ask<MPI_Op>(MPI_Op_create, takeMaxima, /*commutes*/ 1);
  return ask<MPI_Request>(MPI_Iallreduce, &mine, &all, Notice::Words, MPI_UINT64_T, maximum, comm);
}

std::string Shadow::describe(int peer) const {
  int number = ranksOf(comm, inter).at(peer);
  return number == MPI_UNDEFINED ? "a rank of another job" : "rank " + std::to_string(number);
}

} // namespace ebb::runtime::mpi
