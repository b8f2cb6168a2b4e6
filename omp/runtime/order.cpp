#include "omp/runtime/order.h"

#include "omp/runtime/events.h"
#include "omp/runtime/wait.h"
#include "runtime/support/hash.h"

#include <mutex>

namespace ebb::runtime::omp {

class alignas(64) Gate {
public:
  /// Returns this passage's ticket. The mutex is unfair, which keeps the turns long when threads
  /// outnumber cores, and so the edges few.
  uint64_t enter() {
    mutex.lock();
    follow(last);
    return served;
  }

  void enterWith(uint64_t ticket) {
    waitUntil(this, [&] { return served == ticket; });
    enter();
  }

  /// What this thread has done so far comes before all later passages.
  void publish() { last = mark(); }

  void leave() {
    ++served;
    mutex.unlock();
    wake(this);
  }

private:
  std::mutex mutex;
  std::atomic<uint64_t> served = 0;
  Event *last = nullptr;
};

namespace {

constexpr unsigned GateBits = 10;

/// The gate of the section that this thread is in.
constinit thread_local Gate *section;

/// Accesses of different widths to one atomic object share a gate.
uint64_t gateOf(const void *address) {
  return stir(0, reinterpret_cast<uintptr_t>(address) / 16) >> (64 - GateBits);
}

std::atomic<uint64_t> ordersMade;

} // namespace

constinit thread_local Order *Order::current;

Order::Order() : serial(++ordersMade) {}

Order::~Order() { delete[] gates.load(); }

Gate *Order::getOrCreateGates() {
  Gate *found = gates;
  if (found)
    return found;
  auto *made = new Gate[1 << GateBits];
  if (gates.compare_exchange_strong(found, made))
    return made;
  delete[] made;
  return found;
}

Gate &Order::enter(const void *address) {
  // The gate is remembered too, since a lock on the stack may move between runs.
  struct {
    uint64_t gate : GateBits, ticket : 64 - GateBits;
  } passage = {gateOf(address), 0};
  Gate *all = getOrCreateGates();
  if (!replaying())
    passage.ticket = all[passage.gate].enter();
  logOrReplay(&passage, sizeof passage);
  if (replaying())
    all[passage.gate].enterWith(passage.ticket);
  return all[passage.gate];
}

void enterSection(const void *address) {
  if (!Order::current)
    return;
  Attempt::followFailure(); // This thread may be polling for one that has failed.
  Attempt::commit();
  section = &Order::current->enter(address);
}

void leaveSection() {
  if (!Order::current)
    return;
  section->publish();
  section->leave();
  Attempt::fulfil();
}

void noteAcquired(const void *lock) {
  if (Commitment inGate; Order::current)
    Order::current->enter(lock).leave();
}

void noteReleased(const void *lock) {
  if (Commitment inGate; Order::current) {
    Gate &gate = Order::current->enter(lock);
    gate.publish();
    gate.leave();
  }
}

} // namespace ebb::runtime::omp
