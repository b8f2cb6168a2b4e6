#include "omp/runtime/token_ring.h"

#include "runtime/threads/adjoint_lock.h"

namespace ebb::runtime::omp {

constinit thread_local Seat *Seat::own;

void Seat::sit(Seat *seat) {
  own = seat;
  beforeSharedUpdate = seat ? +[] { Seat::own->awaitToken(); } : nullptr;
}

void Seat::passToken() {
  *holder = next;
  wakeOthers();
}

TokenRing::TokenRing(size_t size) : seats(reproducible() ? size : 0) {
  if (seats.empty())
    return;
  Seat *last = outer ? outer : &seats[0];
  if (!outer) {
    last->holder = &holder;
    holder = last;
  }
  last->awaitToken();
  for (size_t number = 1; number < size; ++number) {
    Seat *seat = &seats[number];
    seat->holder = last->holder;
    seat->previous = last;
    seat->next = last->next;
    seat->previous->next = seat->next->previous = seat;
    last = seat;
  }
}

void TokenRing::join(size_t number) {
  if (!seats.empty())
    Seat::sit(number == 0 && outer ? outer : &seats[number]);
}

void TokenRing::leave(size_t number) {
  Seat *seat = Seat::own;
  if (!seat)
    return;
  if (number == 0) {
    seat->waitPolitely([this] { return left == seats.size() - 1; });
    return Seat::sit(outer);
  }
  seat->awaitToken();
  seat->previous->next = seat->next;
  seat->next->previous = seat->previous;
  ++left;
  seat->passToken();
  Seat::sit(nullptr);
}

} // namespace ebb::runtime::omp
