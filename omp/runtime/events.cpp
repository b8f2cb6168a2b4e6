#include "omp/runtime/events.h"

#include "omp/runtime/token_ring.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime::omp {

class Event final : public Action {
public:
  bool isOfThisThread() const { return thread == &currentContext; }

  void addFollower() {
    followers.fetch_add(1, std::memory_order_relaxed);
    onReverse([this] { signalInReverse(this, [this] { return ++returned == followers; }); });
  }

  void reverse() override {
    if (followers == 0)
      return;
    waitInReverse(this, [this] { return returned == followers; });
    returned = 0;
  }

private:
  /// Any thread-local address tells threads apart.
  const void *thread = &currentContext;
  std::atomic<unsigned> followers = 0, returned = 0;
};

Event *mark() {
  return sweep() == Sweep::Taping && context().concurrent ? &record<Event>() : nullptr;
}

void follow(Event *event) {
  if (event && !event->isOfThisThread())
    event->addFollower();
}

void followAcrossShares(Event *event) {
  if (event)
    event->addFollower();
}

struct Latch::Link {
  Event *event;
  Link *next;
};

bool Latch::finish(Event *end) {
  if (end) {
    auto *link = new (allocateOnTape(sizeof(Link))) Link{end, ended};
    while (!ended.compare_exchange_weak(link->next, link)) {
    }
  }
  return --pending == 0;
}

void Latch::followAll() {
  for (Link *link = ended.exchange(nullptr); link; link = link->next)
    follow(link->event);
}

void ReverseBarrier::record() {
  onReverse([this] { pass(); });
}

void ReverseBarrier::pass() {
  unsigned entered = generation;
  signalInReverse(this, [this] {
    if (++arrived < size)
      return false;
    arrived = 0;
    ++generation;
    return true;
  });
  waitInReverse(this, [&] { return generation != entered; });
}

} // namespace ebb::runtime::omp
