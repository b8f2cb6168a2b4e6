#include "omp/runtime/relay.h"

#include "runtime/shared_updates.h"

namespace ebb::runtime::omp {

constinit thread_local Seat *Seat::own;

void Seat::sit(Seat *seat) {
  own = seat;
  beforeSharedUpdate = seat ? +[] { Seat::own->awaitBaton(); } : nullptr;
}

void Seat::passBaton() {
  *holder = next;
  wakeOthers();
}

Relay::Relay(size_t size) : seats(reproducible() ? size : 0) {
  if (seats.empty())
    return;
  Seat *last = outer ? outer : &seats[0];
  if (!outer) {
    last->holder = &holder;
    holder = last;
  }
  last->awaitBaton();
  for (size_t number = 1; number < size; ++number) {
    Seat *seat = &seats[number];
    seat->holder = last->holder;
    seat->previous = last;
    seat->next = last->next;
    seat->previous->next = seat->next->previous = seat;
    last = seat;
  }
}

void Relay::join(size_t number) {
  if (!seats.empty())
    Seat::sit(number == 0 && outer ? outer : &seats[number]);
}

void Relay::leave(size_t number) {
  Seat *seat = Seat::own;
  if (!seat)
    return;
  if (number == 0) {
    seat->waitPolitely([this] { return left == seats.size() - 1; });
    return Seat::sit(outer);
  }
  seat->awaitBaton();
  seat->previous->next = seat->next;
  seat->next->previous = seat->previous;
  ++left;
  seat->passBaton();
  Seat::sit(nullptr);
}

} // namespace ebb::runtime::omp
