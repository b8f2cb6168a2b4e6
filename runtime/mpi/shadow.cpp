#include "runtime/mpi/shadow.h"

#include "runtime/error.h"

#include <algorithm>
#include <bit>
#include <numbers>

namespace ebb::runtime::mpi {
namespace {

using Owner = std::shared_ptr<Shadow>;
static_assert(sizeof(Notice) == Notice::Words * sizeof(uint64_t));

/// Whether the twin of MPI_COMM_WORLD was made in MPI_Init, so that all ranks will meet at exit.
constinit bool adoptedWorld = false;

int attributeKey() {
  auto release = [](MPI_Comm, int, void *owner, void *) -> int {
    delete static_cast<Owner *>(owner);
    return MPI_SUCCESS;
  };
  static const int key = [&] {
    int made;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &made, nullptr));
    return made;
  }();
  return key;
}

template <class T> T *attribute(MPI_Comm comm, int key) {
  T *value;
  return ask<int>(MPI_Comm_get_attr, comm, key, &value) ? value : nullptr;
}

Owner attach(MPI_Comm comm, MPI_Comm twin) {
  auto *owner = new Owner(std::make_shared<Shadow>(twin));
  check(MPI_Comm_set_attr(comm, attributeKey(), owner));
  return *owner;
}

} // namespace

void Notice::takeMaxima(const Notice &other) {
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = std::max(numbers[i], other.numbers[i]);
}

Owner Shadow::of(MPI_Comm comm) {
  // A pause lets other threads in, and they must not make a second twin.
  static constinit std::vector<MPI_Comm> underWay;
  for (Pause pause; std::ranges::count(underWay, comm); pause()) {
  }
  if (const Owner *owner = attribute<Owner>(comm, attributeKey()))
    return *owner;
  underWay.push_back(comm);
  MPI_Comm twin;
  auto copying = ask<MPI_Request>(MPI_Comm_idup, comm, &twin);
  for (Pause pause; !test(copying);)
    if (pause() && pause.becameSuspect())
      inform("waiting for all ranks of a communicator to use it in a derivative. If only some do, "
             "compile the file that makes it (MPI_Init, for MPI_COMM_WORLD) with ebb.");
  std::erase(underWay, comm);
  return attach(comm, twin);
}

void Shadow::adopt(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL)
    return;
  attach(comm, ask<MPI_Comm>(MPI_Comm_dup, comm));
  if (comm == MPI_COMM_WORLD)
    adoptedWorld = true;
}

void Shadow::checkAtExit() {
  if (!adoptedWorld)
    return;
  Owner world = of(MPI_COMM_WORLD);
  Notice mine, all;
  MPI_Request pooling = world->startPooling(mine, all);
  bool stray = false;
  for (Pause pause; !stray && !test(pooling); pause())
    stray = world->hasUnreadNotices();
  if (stray || all.claim != mine.claim)
    fail("rank %d has reached MPI_Finalize, while others wait for it in a derivative. All ranks "
         "that the function talks to must ask for the derivative.",
         world->rank);
}

Shadow::Shadow(MPI_Comm twin)
    : comm(twin), inter(ask<int>(MPI_Comm_test_inter, twin)), rank(ask<int>(MPI_Comm_rank, twin)),
      size(ask<int>(MPI_Comm_size, twin)),
      peers(inter ? ask<int>(MPI_Comm_remote_size, twin) : size),
      noticeTag(*attribute<int>(MPI_COMM_WORLD, MPI_TAG_UB)),
      derivativeTags(static_cast<int>(std::bit_floor(noticeTag / 2U + 1))),
      tagStride(static_cast<uint64_t>(derivativeTags / std::numbers::phi) | 1) {
  noteThreadLevel();
  check(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
  findNeighbours();
}

Shadow::~Shadow() {
  for (MPI_Comm owned : {comm, backwards, turned})
    if (owned != MPI_COMM_NULL && !ask<int>(MPI_Finalized))
      MPI_Comm_free(&owned);
}

void Shadow::findNeighbours() {
  int topology = ask<int>(MPI_Topo_test, comm);
  if (topology == MPI_CART) {
    sources.resize(size_t{2} * ask<int>(MPI_Cartdim_get, comm));
    for (size_t i = 0; i < sources.size(); i += 2)
      check(MPI_Cart_shift(comm, narrow(i / 2), 1, &sources[i], &sources[i + 1]));
    destinations = sources;
  } else if (topology == MPI_GRAPH) {
    int degree = ask<int>(MPI_Graph_neighbors_count, comm, rank);
    sources.resize(degree);
    if (degree)
      check(MPI_Graph_neighbors(comm, rank, degree, sources.data()));
    destinations = sources;
  } else if (topology == MPI_DIST_GRAPH) {
    int in, out, weighted;
    check(MPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted));
    // MPI refuses null arrays, even empty ones.
    std::vector<int> from(in + 1), to(out + 1), weights(in + out + 1);
    check(MPI_Dist_graph_neighbors(comm, in, from.data(), weights.data(), out, to.data(),
                                   weights.data() + in));
    turned = ask<MPI_Comm>(MPI_Dist_graph_create_adjacent, comm, out, to.data(), MPI_UNWEIGHTED, in,
                           from.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, /*reorder*/ 0);
    sources.assign(from.begin(), from.end() - 1);
    destinations.assign(to.begin(), to.end() - 1);
  }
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
  outbox.add(
      ask<MPI_Request>(MPI_Isend, buffer.data, Notice::Words, MPI_UINT64_T, peer, noticeTag, comm),
      buffer);
}

void Shadow::fetchNotices() {
  for (;;) {
    int found;
    auto status = ask<MPI_Status>(MPI_Iprobe, MPI_ANY_SOURCE, noticeTag, comm, &found);
    if (!found)
      return;
    check(MPI_Recv(&inbox[status.MPI_SOURCE].emplace_back(), Notice::Words, MPI_UINT64_T,
                   status.MPI_SOURCE, noticeTag, comm, MPI_STATUS_IGNORE));
  }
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
  auto group = ask<MPI_Group>(inter ? MPI_Comm_remote_group : MPI_Comm_group, comm);
  auto world = ask<MPI_Group>(MPI_Comm_group, MPI_COMM_WORLD);
  int number = ask<int>(MPI_Group_translate_ranks, group, 1, &peer, world);
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  return number == MPI_UNDEFINED ? "a rank of another job" : "rank " + std::to_string(number);
}

} // namespace ebb::runtime::mpi
