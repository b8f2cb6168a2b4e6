#include "mpi/runtime/scope.h"

#include "mpi/runtime/agreement.h"
#include "mpi/runtime/session.h"
#include "runtime/support/error.h"

namespace ebb::runtime::mpi {
namespace {

/// The numbers of a notice that follow the eight of takeMaxima.
enum { Leader = 8, Farthest, LastRound, LoopName, SentDigest };

/// The number that follows the two digests of a scope's books.
constexpr int Completed = 2;

} // namespace

void Channel::propose(const Notice &notice) {
  Proposal &proposal = proposals.emplace_back(Proposal{notice, {}, MPI_REQUEST_NULL});
  proposal.request = shadow->startPooling(proposal.mine, proposal.all);
}

bool Channel::agreed() {
  for (; !proposals.empty() && test(proposals.front().request); proposals.pop_front()) {
    uint64_t mine = proposals.front().mine.token;
    pooled = proposals.front().all;
    for (uint64_t theirs : {pooled.token, ~pooled.complement})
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

void Channel::awaitDuplications() {
  session().await([&] { return !shadow->isBeingCopied(); },
                  [] {
                    inform(
                        "waiting for all ranks to call MPI_Comm_idup. In a marked loop they must "
                        "do so in the same step.");
                  });
}

Scope::Partner &Scope::partner(Address address) {
  auto [found, isNew] = partners.try_emplace(address);
  if (auto [shadow, peer] = address; isNew && outer) {
    outer->partner(address);
  } else if (isNew) {
    found->second.name = ++shadow->greetingsOfPeer[peer];
    shadow->send(peer, {greeting()}, session().outbox);
  }
  return found->second;
}

Envelope Scope::count(Channel &channel, int peer, int tag, Direction direction) {
  for (const auto &memory : sharedMemories())
    memory->checkMessage(channel, peer);
  Address address = {channel.shadow.get(), peer};
  Counter &counter = counters(address.first, peer, tag);
  if (!counter.partner)
    counter = {&partner(address), &session().totals(address.first, peer, tag)};
  if (counter.run != moment.run)
    counter = {counter.partner, counter.totals, moment.run};
  Partner &other = *counter.partner;
  uint64_t place = replaying() ? 0 : (*counter.totals)[direction]++;
  const uint64_t digest = mix(stepName + place, tag);
  other.digests[direction] += digest;
  uint64_t number = stepName + counter.messages[direction]++;
  if (direction == Received && !std::exchange(other.heard, true))
    hearGreeting(address, /*mustHaveCome=*/true);
  return {address.first,
          peer,
          address.first->tagFor(tag, number),
          static_cast<uint32_t>(mix(number, tag)),
          place,
          digest,
          &other.completed};
}

/// An adjoint may wait while a replay sends tangents the same way, so the two ways share no number.
void Envelope::nameByPlace(int tagOfMessage, bool sent) {
  place = loggedValue(place);
  const uint64_t number = 2 * place + (sent ? shadow->rank < peer : peer < shadow->rank);
  tag = shadow->tagFor(tagOfMessage, number);
  label = static_cast<uint32_t>(mix(number, tagOfMessage));
}

void Scope::countLateCompletion(const Envelope &envelope, int tag) {
  completedLate[{envelope.shadow, envelope.peer}] +=
      mix(stepName + (replaying() ? 0 : envelope.place), tag);
}

void Scope::join(Channel &channel) {
  if (std::ranges::find(groups, &channel) != groups.end())
    return;
  groups.push_back(&channel);
  if (outer)
    return outer->join(channel);
  channel.name = ++channel.shadow->greetingsOfAll;
  channel.propose({greeting()});
}

/// In a loop's first run each collective is accompanied by a token that nobody waits for. A rank
/// that has left the loop meets it, while the others are blocked in the collective.
void Scope::count(Channel &channel) {
  join(channel);
  ++channel.collectiveCalls;
  if (outer && firstRun)
    channel.propose({makeToken(Point::Step, stepName)});
}

bool Scope::meet(Channel &channel, bool yes) {
  channel.awaitDuplications();
  join(channel);
  channel.awaitGreeting(/*allHaveCalled=*/false);
  channel.propose({.token = makeToken(Point::Step, stepName), .numbers = {yes}});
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

Notice Scope::hear(Address address, uint64_t token) {
  auto [shadow, peer] = address;
  session().await([&] { return shadow->peek(peer); },
                  [&] {
                    if (pointOf(token) != Point::Return)
                      inform("waiting for %s to reach the same step of a marked loop. Ranks that "
                             "talk in such a loop must all mark it.",
                             shadow->describe(peer).c_str());
                  });
  Notice notice = *shadow->peek(peer);
  shadow->pop(peer);
  if (notice.token != token)
    failToAgree(token, notice.token, shadow->describe(peer));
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

void Scope::pool(Notice &notice, std::span<Channel *const> groups) {
  for (Channel *group : groups) {
    group->awaitDuplications();
    group->propose(notice);
  }
  for (Channel *group : groups) {
    session().await([&] { return group->agreed(); },
                    [&] {
                      if (pointOf(notice.token) != Point::Return)
                        inform("waiting for all ranks of a collective to reach the same step of a "
                               "marked loop. They must all mark it.");
                    });
    notice.takeMaxima(group->pooled);
  }
}

void Scope::settle(bool ofLoop) {
  Notice notice{ofLoop ? makeToken(Point::LoopEnd, stepsDone) : makeToken(Point::Return)};
  notice.numbers[LoopName] = outerName;
  std::vector<Channel *> unsettled = groups;
  if (!ofLoop) {
    // Until here other ranks may reach into this one's windows. The second round keeps the next
    // request's accesses from arriving while this rank still serves.
    pool(notice, groups);
    session().serving = false;
    std::erase_if(unsettled, [](Channel *group) { return !sharesWindow(*group); });
  }
  for (auto &[address, partner] : partners) {
    std::ranges::copy(partner.digests, notice.numbers.begin());
    notice.numbers[Completed] = partner.completed + completedLate[address];
    address.first->send(address.second, notice, session().outbox);
  }
  pool(notice, unsettled);
  for (auto &[address, partner] : partners) {
    hearGreeting(address, /*mustHaveCome=*/false);
    if (balances(address, hear(address, notice.token), ofLoop))
      continue;
    std::string other = address.first->describe(address.second);
    ofLoop ? failToCrossStep(other) : failToCrossRequest(other);
  }
  if (!ofLoop)
    checkNothingIsLeftOver();
}

/// A loop's books have gone with its scope, so the ranks compare their totals.
bool Scope::settleFailure() {
  std::map<Address, Totals> messages;
  for (const auto &[key, totals] : session().totals)
    for (Direction direction : {Sent, Received})
      messages[{std::get<0>(key), std::get<1>(key)}][direction] += totals[direction];
  const uint64_t failure = makeToken(Point::Failure);
  for (auto &[address, partner] : partners)
    address.first->send(
        address.second,
        {.token = failure, .numbers = {messages[address][Sent], messages[address][Received]}},
        session().outbox);
  for (Channel *group : groups)
    group->propose({makeToken(Point::Failure, group->collectiveCalls)});

  for (auto &[address, partner] : partners) {
    auto hears = [&](uint64_t token, Totals due) {
      if (!comesSoon([&] { return address.first->peek(address.second); }))
        return false;
      const Notice notice = *address.first->peek(address.second);
      address.first->pop(address.second);
      return notice.token == token && notice.numbers[Received] == due[Sent] &&
             notice.numbers[Sent] == due[Received];
    };
    if ((!session().greetedBy.contains(address) && !hears(greeting(), {})) ||
        !hears(failure, messages[address]))
      return false;
  }
  return comesSoon(
      [&] { return std::ranges::all_of(groups, &Channel::agreed) && session().outbox.collect(); });
}

bool Scope::balances(Address address, const Notice &theirs, bool ofLoop) {
  const Partner &own = partners.at(address);
  const bool mayCross = !isOfFixedPoint && !address.first->inter;
  const uint64_t arrived = theirs.numbers[Received], received = own.digests[Received];
  // The books of a replay lack the places, and so may balance both ways.
  if (ofLoop && loggedValue(arrived != own.digests[Sent]))
    byCompletion.insert(address);
  return (arrived == own.digests[Sent] ||
          (mayCross && arrived == own.completed + completedLate[address])) &&
         (received == theirs.numbers[Sent] || (mayCross && received == theirs.numbers[Completed]));
}

/// The books also balance if a receive has taken a message from before the request, and one from
/// within is left for a receive after it. So a sender stays until its receiver has looked.
void Scope::checkNothingIsLeftOver() {
  std::set<Address> talkers[2];
  for (const auto &[key, totals] : session().totals) {
    auto [shadow, peer, tag] = key;
    for (Direction direction : {Sent, Received})
      if (totals[direction])
        talkers[direction].emplace(shadow, peer);
    if (totals[Received] && !shadow->orphaned && findMessage(peer, tag, shadow->original))
      failToCrossRequest(shadow->describe(peer));
  }
  uint64_t leave = makeToken(Point::Return, 1);
  for (auto [shadow, peer] : talkers[Received])
    shadow->send(peer, {leave}, session().outbox);
  for (Address address : talkers[Sent])
    hear(address, leave);
}

/// All answers are awaited at once, since any of them may be the one that shows a mistake.
void Scope::resume() {
  auto tokenFor = [](uint64_t name) {
    return makeToken(Point::Resumption, name << 1 | carriesTangents());
  };
  std::vector<std::pair<Address, uint64_t>> unheard;
  for (auto &[address, partner] : partners) {
    unheard.emplace_back(address, tokenFor(partner.name));
    address.first->send(address.second, {unheard.back().second}, session().outbox);
  }
  for (Channel *group : groups)
    group->propose({tokenFor(group->name)});
  enum { Waiting, Overtaken, Agreed } state = Waiting;
  auto poll = [&] {
    std::erase_if(unheard, [](const auto &awaited) {
      auto [address, due] = awaited;
      return address.first->peek(address.second) && hear(address, due).token;
    });
    state = unheard.empty() ? Agreed : Waiting;
    for (Channel *group : groups)
      if (state != Overtaken && !group->agreed())
        state = group->shadow->hasUnreadNotices() ? Overtaken : Waiting;
    return state;
  };
  // A rank that has gone on to something else has either had the answer, which is then on its way
  // here too, or will never give its part.
  while (state != Agreed) {
    session().await(
        [&] { return poll() != Waiting; },
        [] { inform("waiting for other ranks to use a recording. %s", AllMustResume); });
    session().await([&] { return poll() != Overtaken; },
                    [] { failToResume("another rank of a collective"); });
  }
}

void Scope::poolOneRound(Notice &notice) {
  for (auto &[address, partner] : partners) {
    notice.numbers[SentDigest] = partner.digests[Sent];
    address.first->send(address.second, notice, session().outbox);
  }
  pool(notice, groups);
  for (auto &[address, partner] : partners) {
    hearGreeting(address, /*mustHaveCome=*/false);
    notice.takeMaxima(hear(address, notice.token));
  }
}

/// The ranks form a graph whose diameter nobody knows, so they flood it in rounds. The highest rank
/// learns how far away the farthest one is, by the echoes of its own number, and names the last
/// round.
void Scope::takeMaxima(std::span<uint64_t> numbers) {
  Notice notice{makeToken(Point::Pooling, stepsDone)};
  std::ranges::copy(numbers, notice.numbers.begin());
  notice.numbers[LoopName] = outerName;
  auto spansWorld = [](Channel *group) {
    return !group->shadow->inter && group->shadow->size == ask<int>(MPI_Comm_size, MPI_COMM_WORLD);
  };
  if (std::ranges::any_of(groups, spansWorld)) {
    // In the first run a partner may still be waiting for a message: see checkMessageCanCome.
    firstRun ? poolOneRound(notice) : pool(notice, groups);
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

void Scope::checkMessageCanCome(Channel &channel, int source) {
  if (!outer)
    return;
  Shadow *shadow = channel.shadow.get();
  auto isSpent = [&](int peer) {
    auto found = partners.find({shadow, peer});
    const Notice *next = found != partners.end() ? shadow->peek(peer) : nullptr;
    return next && pointOf(next->token) == Point::Pooling && next->numbers[LoopName] == outerName &&
           next->numbers[SentDigest] == found->second.digests[Received];
  };
  // Each rank is asked just once, since its notice may arrive at any moment.
  int sender = source;
  bool noneCanSend = source != MPI_ANY_SOURCE && isSpent(source);
  for (int peer = 0; source == MPI_ANY_SOURCE && peer < shadow->peers; ++peer)
    if ((shadow->inter || peer != shadow->rank) && !(noneCanSend = isSpent(sender = peer)))
      break;
  if (firstRun && noneCanSend)
    failToAgree(makeToken(Point::Step), makeToken(Point::Pooling), shadow->describe(sender));
  outer->checkMessageCanCome(channel, source);
}

bool Scope::isAwaitedBy(Shadow *shadow, int peer) {
  const Notice *next = shadow->peek(peer);
  if (next && pointOf(next->token) == Point::Greeting && partners.contains({shadow, peer})) {
    hearGreeting({shadow, peer}, /*mustHaveCome=*/true);
    next = shadow->peek(peer);
  }
  if (!next || !session().greetedBy.contains({shadow, peer}))
    return false;
  Point point = pointOf(next->token);
  if (!outer)
    return point == Point::Return && !replaying();
  return (firstRun && (point == Point::Pooling || point == Point::LoopEnd) &&
          next->numbers[LoopName] == outerName) ||
         outer->isAwaitedBy(shadow, peer);
}

void Scope::checkNobodyIsLeftBehind() {
  if (!outer)
    return;
  if (firstRun)
    for (auto &[address, partner] : partners) {
      const Notice *next = address.first->peek(address.second);
      if (next && pointOf(next->token) == Point::Greeting) {
        hearGreeting(address, /*mustHaveCome=*/true);
      } else if (next && pointOf(next->token) != Point::Return &&
                 pointOf(next->token) != Point::Failure && next->numbers[LoopName] == outerName &&
                 detailOf(next->token) <= stepsDone) {
        failToAgree(makeToken(Point::Step), next->token, address.first->describe(address.second));
      }
    }
  outer->checkNobodyIsLeftBehind();
}

} // namespace ebb::runtime::mpi
