#include "mpi/runtime/shared_memory.h"

#include "mpi/runtime/session.h"
#include "runtime/requests/variables.h"
#include "runtime/support/error.h"

#include <cstring>
#include <numeric>

namespace ebb::runtime::mpi {
namespace {

[[noreturn]] void failToReplayShared() {
  fail("the function uses a window from MPI_Win_allocate_shared, which ranks cannot restore for a "
       "replay. Use MPI_Win_allocate, or do without marked loops, push-forwards and more than 8 "
       "forward lanes.");
}

/// What a request knows of each window. It keeps those that the program frees.
class SharedWindows : public Extension {
public:
  struct Known {
    std::map<Shadow *, std::vector<int>> members;
    /// For each plane, the derivatives that the last meeting of this sweep agreed on.
    std::vector<std::vector<char>> agreed;
  };

  void forwardDone() override {
    if (met && session().sawLoop)
      failToReplayShared();
  }
  void replayBegins() override {
    if (met)
      failToReplayShared();
  }
  void reverseBegins() override {
    for (auto &[memory, known] : windows)
      known.agreed.clear();
  }

  std::map<std::shared_ptr<SharedMemory>, Known> windows;
  bool met = false;
};

SharedWindows::Known &knownOf(SharedMemory &memory) {
  return request().extension<SharedWindows>().windows[memory.shared_from_this()];
}

/// The words of all ranks, in their order.
std::vector<uint64_t> gatherFromAll(const std::vector<uint64_t> &mine, const Shadow &shadow) {
  const int count = narrow(mine.size());
  std::vector<int> counts(shadow.size), starts(shadow.size);
  auto request =
      ask<MPI_Request>(MPI_Iallgather, &count, 1, MPI_INT, counts.data(), 1, MPI_INT, shadow.comm);
  session().wait(request);
  std::vector<uint64_t> all(narrow(std::reduce(counts.begin(), counts.end(), size_t{})));
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  if (all.empty())
    return all;
  request = ask<MPI_Request>(MPI_Iallgatherv, mine.data(), count, MPI_UINT64_T, all.data(),
                             counts.data(), starts.data(), MPI_UINT64_T, shadow.comm);
  session().wait(request);
  return all;
}

/// A change travels as two words: the number of a real, and its bits.
template <class Real>
void mergePlane(Plane plane, std::span<const Range> segments, std::vector<char> &agreed,
                const Shadow &shadow) {
  constexpr intptr_t Size = sizeof(Real);
  std::vector<std::span<Real>> parts;
  std::vector<size_t> firsts = {0};
  for (Range segment : segments) {
    const intptr_t begin = segment.begin & -Size, end = (segment.end + Size - 1) & -Size;
    parts.emplace_back(plane.of(reinterpret_cast<const Real *>(begin)), (end - begin) / Size);
    firsts.push_back(firsts.back() + parts.back().size());
  }
  agreed.resize(firsts.back() * Size);
  auto *common = reinterpret_cast<Real *>(agreed.data());
  std::vector<uint64_t> changes;
  for (size_t number = 0; std::span<Real> part : parts)
    for (const Real &own : part)
      if (std::memcmp(&own, &common[number++], Size) != 0) {
        changes.push_back(number - 1);
        std::memcpy(&changes.emplace_back(), &own, Size);
      }
  changes = gatherFromAll(changes, shadow);

  auto forEachChange = [&](auto visit) {
    for (size_t i = 0; i < changes.size(); i += 2) {
      const size_t number = changes[i];
      const size_t part = std::ranges::upper_bound(firsts, number) - firsts.begin() - 1;
      Real theirs;
      std::memcpy(&theirs, &changes[i + 1], Size);
      visit(parts[part][number - firsts[part]], common[number], theirs);
    }
  };
  // The first change of a real is taken as it is, so that a lone one is exact.
  forEachChange([](Real &own, Real &before, Real) { own = before; });
  forEachChange([](Real &own, Real &before, Real theirs) {
    own = std::memcmp(&own, &before, Size) == 0 ? theirs : own + (theirs - before);
  });
  forEachChange([](Real &own, Real &before, Real) { before = own; });
}

void merge(SharedMemory &memory, const Shadow &shadow) {
  NotServing notServing;
  std::vector<std::vector<char>> &agreed = knownOf(memory).agreed;
  agreed.resize(mirror().planes.size());
  for (size_t i = 0; Plane plane : mirror().planes)
    (plane.realSize == sizeof(float) ? mergePlane<float> : mergePlane<double>)(plane,
                                                                               memory.segments,
                                                                               agreed[i++], shadow);
}

} // namespace

SharedMemory::SharedMemory(MPI_Win handle, int ranks, MPI_Comm comm)
    : handle(handle), comm(comm), ranks(ranks) {
  for (int rank = 0; rank < ranks; ++rank) {
    MPI_Aint bytes;
    int unit;
    void *base;
    check(MPI_Win_shared_query(handle, rank, &bytes, &unit, &base));
    const Range segment = rangeOf(base, bytes);
    if (bytes && !segments.empty() && segments.back().end == segment.begin)
      segments.back().end = segment.end;
    else if (bytes)
      segments.push_back(segment);
  }
}

void SharedMemory::failToOrder(const char *means) {
  fail("ranks that share a window from MPI_Win_allocate_shared meet in %s, where ebb cannot bring "
       "their derivatives of that memory together. Let them meet only in MPI_Win_fence and in "
       "blocking collectives that include them all, or use MPI_Win_allocate.",
       means);
}

void SharedMemory::checkVariables() const {
  if (comm == MPI_COMM_NULL)
    fail(
        "a window from MPI_Win_allocate_shared exists that ebb did not see all ranks make. Make it "
        "within the function, or free it before.");
  for (const ebb_var &var : variablesInUse)
    for (Range segment : segments)
      if (var.role != EBB_CONSTANT && segment.overlaps(valuesOf(var)))
        fail("an input or an output lies in a window from MPI_Win_allocate_shared. Keep it in "
             "private memory, and copy it within the function.");
}

const std::vector<int> &SharedMemory::membersIn(Channel &channel) {
  auto [found, isNew] = knownOf(*this).members.try_emplace(channel.shadow.get());
  if (isNew && channel.shadow->inter)
    failToOrder("a call on an inter-communicator");
  if (isNew) {
    found->second = ranksOf(comm, /*remote=*/false, channel.shadow->comm);
    std::erase(found->second, MPI_UNDEFINED);
  }
  return found->second;
}

void SharedMemory::checkMessage(Channel &channel, int peer) {
  if (peer != channel.shadow->rank && std::ranges::count(membersIn(channel), peer))
    failToOrder("a message or a one-sided access");
}

void SharedMemory::afterCollective(Channel &channel, bool blocking) {
  const auto members = std::ssize(membersIn(channel));
  if (members > 1 && (members < ranks || !blocking))
    failToOrder(blocking ? "a collective of only some of them" : "a non-blocking collective");
  if (members > 1)
    meet();
}

void SharedMemory::meet() {
  request().extension<SharedWindows>().met = true;
  if (session().sawLoop)
    failToReplayShared();
  Channel &channel = session().channel(comm);
  session().scope->count(channel);
  channel.awaitGreeting(/*allHaveCalled=*/false);
  knownOf(*this);
  if (carriesTangents())
    merge(*this, *channel.shadow);
  if (sweep() == Sweep::Taping)
    onReverse([this, shadow = channel.shadow.get()] {
      Guard guard;
      merge(*this, *shadow);
    });
}

} // namespace ebb::runtime::mpi
