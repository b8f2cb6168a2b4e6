#include "runtime/mpi/scope.h"

#include "runtime/error.h"
#include "runtime/mpi/session.h"

#include <cinttypes>

namespace ebb::runtime::mpi {
namespace {

/// A claim is a point that the ranks pass together, and a detail. MPI_Finalize claims zero.
enum class Point : uint64_t { Exit, Greeting, Step, Pooling, LoopEnd, Return };
constexpr int DetailBits = 56;
/// The numbers of a notice that follow the eight of takeMaxima.
enum { Leader = 8, Farthest, LastRound, LoopName };

uint64_t detailOf(uint64_t claim) { return claim & ((uint64_t{1} << DetailBits) - 1); }
Point pointOf(uint64_t claim) { return static_cast<Point>(claim >> DetailBits); }
uint64_t claim(Point point, uint64_t detail = 0) {
  return static_cast<uint64_t>(point) << DetailBits | detailOf(detail);
}

uint64_t greeting() {
  return claim(Point::Greeting, mirror().planes.size() << 1 | (sweep() == Sweep::Tangent));
}

constexpr const char *AllMustAsk = "All ranks that the function talks to must ask for the "
                                   "derivative, and a message must be sent and received within it.";

[[noreturn]] void failToAgree(uint64_t mine, uint64_t theirs, const std::string &other) {
  Point here = pointOf(mine), there = pointOf(theirs);
  if (here == Point::Greeting && there == Point::Greeting && (mine ^ theirs) & 1)
    fail("this rank and %s ask for different modes of derivative. Call ebb_gradient on all ranks "
         "that talk to each other, or ebb_directional on all.",
         other.c_str());
  if (here == Point::Greeting && there == Point::Greeting)
    fail("only one of this rank and %s has derivatives in single precision. Run the same program, "
         "with variables of the same types, on all ranks that talk to each other.",
         other.c_str());
  if (here == Point::Greeting || there == Point::Greeting || there == Point::Exit)
    fail("%s is not in the same derivative as this rank. %s", other.c_str(), AllMustAsk);
  if (here == Point::LoopEnd && there == Point::LoopEnd)
    fail("this rank took %" PRIu64 " steps of a marked loop, and %s took %" PRIu64
         ". Ranks that talk in a marked loop must take the same number of steps.",
         detailOf(mine), other.c_str(), detailOf(theirs));
  fail("this rank and %s talk to each other, but are not in the same step of a marked loop. All of "
       "them must mark the loop, take the same number of steps, and receive each message in the "
       "step that sends it.",
       other.c_str());
}

} // namespace

void Channel::propose(const Notice &notice) {
  Proposal &proposal = proposals.emplace_back(Proposal{notice, {}, MPI_REQUEST_NULL});
  proposal.request = shadow->startPooling(proposal.mine, proposal.all);
}

bool Channel::agreed() {
  for (; !proposals.empty() && test(proposals.front().request); proposals.pop_front()) {
    uint64_t mine = proposals.front().mine.claim;
    pooled = proposals.front().all;
    for (uint64_t theirs : {pooled.claim, ~pooled.denial})
      if (theirs != mine)
        failToAgree(mine, theirs, "another rank of a collective");
    greeted = true;
  }
  return proposals.empty();
}

void Channel::awaitGreeting(bool allHaveCalled) {
  session().await(
      [&] { return isGreeted(); },
      [&] {
        if (allHaveCalled)
          fail("some ranks made a collective call outside the derivative. %s", AllMustAsk);
        inform("waiting for all ranks of a collective to enter the derivative. %s", AllMustAsk);
      });
}

Scope::Partner &Scope::partner(Address address) {
  auto [found, isNew] = partners.try_emplace(address);
  if (isNew && outer)
    outer->partner(address);
  else if (isNew)
    address.first->send(address.second, {greeting()}, session().outbox);
  return found->second;
}

Envelope Scope::count(Channel &channel, int peer, int tag, Direction direction) {
  Address address = {channel.shadow.get(), peer};
  Partner &other = partner(address);
  other.digests[direction] += mix(stepName, tag);
  Counter &counter = other.byTag[tag];
  if (counter.run != moment.run)
    counter = {.run = moment.run};
  uint64_t number = stepName + counter.messages[direction]++;
  if (direction == Received && !std::exchange(other.heard, true))
    hearGreeting(address, /*mustHaveCome=*/true);
  return {address.first, peer, address.first->tagFor(tag, number), mix(number, tag)};
}

void Scope::join(Channel &channel) {
  if (std::ranges::find(groups, &channel) != groups.end())
    return;
  groups.push_back(&channel);
  if (outer)
    outer->join(channel);
  else
    channel.propose({greeting()});
}

/// In a loop's first run each collective is accompanied by a claim that nobody waits for. A rank
/// that has left the loop meets it, while the others are blocked in the collective.
void Scope::count(Channel &channel) {
  join(channel);
  if (outer && firstRun)
    channel.propose({claim(Point::Step, stepName)});
}

bool Scope::meet(Channel &channel, bool yes) {
  join(channel);
  channel.awaitGreeting(/*allHaveCalled=*/false);
  channel.propose({.claim = claim(Point::Step, stepName), .numbers = {yes}});
  session().await([&] { return channel.agreed(); });
  return channel.pooled.numbers[0];
}

/// A rank greets before it sends, so once its message is here, the greeting must be too.
void Scope::hearGreeting(Address address, bool mustHaveCome) {
  auto [shadow, peer] = address;
  if (!session().greetedBy.insert(address).second)
    return;
  session().await([&] { return shadow->peek(peer); },
                  [&] {
                    if (mustHaveCome)
                      fail("a message from %s was sent outside the derivative. %s",
                           shadow->describe(peer).c_str(), AllMustAsk);
                    inform("waiting for %s to receive a message within the derivative. %s",
                           shadow->describe(peer).c_str(), AllMustAsk);
                  });
  hear(address, greeting());
}

Notice Scope::hear(Address address, uint64_t claim) {
  auto [shadow, peer] = address;
  session().await([&] { return shadow->peek(peer); },
                  [&] {
                    if (pointOf(claim) != Point::Return)
                      inform("waiting for %s to reach the same step of a marked loop. Ranks that "
                             "talk in such a loop must all mark it.",
                             shadow->describe(peer).c_str());
                  });
  Notice notice = *shadow->peek(peer);
  shadow->pop(peer);
  if (notice.claim != claim)
    failToAgree(claim, notice.claim, shadow->describe(peer));
  return notice;
}

void Scope::beginStep(Scope &around, uint64_t step, bool first, uint64_t run) {
  outer = &around;
  firstRun = first;
  moment = {run, around.moment.run};
  if (first)
    outerName = around.stepName;
  stepName = mix(outerName, step) >> 2;
}

void Scope::endStep() {
  stepsDone += firstRun;
  outer = nullptr;
}

void Scope::poolInGroups(Notice &notice) {
  for (Channel *group : groups)
    group->propose(notice);
  for (Channel *group : groups) {
    session().await([&] { return group->agreed(); },
                    [&] {
                      if (pointOf(notice.claim) != Point::Return)
                        inform("waiting for all ranks of a collective to reach the same step of a "
                               "marked loop. They must all mark it.");
                    });
    notice.takeMaxima(group->pooled);
  }
}

void Scope::settle(bool ofLoop) {
  Notice notice{ofLoop ? claim(Point::LoopEnd, stepsDone) : claim(Point::Return)};
  notice.numbers[LoopName] = outerName;
  if (!ofLoop) {
    // Until here other ranks may reach into this one's windows. The second round keeps the next
    // request's accesses from arriving while this rank still serves.
    poolInGroups(notice);
    session().serving = false;
    std::erase_if(groups, [](Channel *group) { return !sharesWindow(*group); });
  }
  for (auto &[address, partner] : partners) {
    std::ranges::copy(partner.digests, notice.numbers.begin());
    address.first->send(address.second, notice, session().outbox);
  }
  poolInGroups(notice);
  for (auto &[address, partner] : partners) {
    hearGreeting(address, /*mustHaveCome=*/false);
    Notice theirs = hear(address, notice.claim);
    if (theirs.numbers[Sent] == partner.digests[Received] &&
        theirs.numbers[Received] == partner.digests[Sent])
      continue;
    std::string other = address.first->describe(address.second);
    if (ofLoop)
      fail("a message between this rank and %s crosses the boundary of a step of a marked loop. "
           "Complete each receive in the step that sends its message, or remove the marker.",
           other.c_str());
    fail("a message between this rank and %s was sent or received outside the derivative. %s",
         other.c_str(), AllMustAsk);
  }
}

void Scope::poolOneRound(Notice &notice) {
  for (auto &[address, partner] : partners)
    address.first->send(address.second, notice, session().outbox);
  poolInGroups(notice);
  for (auto &[address, partner] : partners) {
    hearGreeting(address, /*mustHaveCome=*/false);
    notice.takeMaxima(hear(address, notice.claim));
  }
  session().outbox.tidy();
}

/// The ranks form a graph whose diameter nobody knows, so they flood it in rounds. The highest rank
/// learns how far away the farthest one is, by the echoes of its own number, and names the last
/// round.
void Scope::takeMaxima(std::span<uint64_t> numbers) {
  Notice notice{claim(Point::Pooling, stepsDone)};
  std::ranges::copy(numbers, notice.numbers.begin());
  notice.numbers[LoopName] = outerName;
  auto spansWorld = [](Channel *group) {
    return !group->shadow->inter && group->shadow->size == ask<int>(MPI_Comm_size, MPI_COMM_WORLD);
  };
  if (std::ranges::any_of(groups, spansWorld)) {
    poolInGroups(notice);
  } else if (!groups.empty() || !partners.empty()) {
    uint64_t me = ask<int>(MPI_Comm_rank, MPI_COMM_WORLD);
    uint64_t &leader = notice.numbers[Leader] = me, &farthest = notice.numbers[Farthest] = me << 32,
             &lastRound = notice.numbers[LastRound];
    for (uint64_t round = 1; !lastRound || round <= lastRound; ++round) {
      uint64_t before = leader;
      poolOneRound(notice);
      if (leader != before)
        farthest = std::max(farthest, leader << 32 | round);
      uint64_t distance = farthest & UINT32_MAX;
      if (leader == me && !lastRound && round >= 2 * (distance + 1))
        lastRound = round + distance;
    }
  }
  std::copy_n(notice.numbers.begin(), numbers.size(), numbers.begin());
}

void Scope::checkNobodyIsLeftBehind() {
  if (!outer)
    return;
  if (firstRun)
    for (auto &[address, partner] : partners) {
      const Notice *next = address.first->peek(address.second);
      if (next && pointOf(next->claim) == Point::Greeting) {
        hearGreeting(address, /*mustHaveCome=*/true);
      } else if (next && pointOf(next->claim) != Point::Return &&
                 next->numbers[LoopName] == outerName && detailOf(next->claim) <= stepsDone) {
        failToAgree(claim(Point::Step), next->claim, address.first->describe(address.second));
      }
    }
  outer->checkNobodyIsLeftBehind();
}

} // namespace ebb::runtime::mpi
