#include "runtime/mpi/holds.h"

#include "runtime/error.h"
#include "runtime/mpi/library.h"

namespace ebb::runtime::mpi {

struct Holds::Hold {
  explicit Hold(intptr_t key) : key(key) {}
  Hold(const Hold &) = delete;
  ~Hold() {
    if (!gone)
      all().erase(key);
    if (free && !ask<int>(MPI_Finalized))
      check(free());
  }

  intptr_t key;
  std::function<int()> free;
  bool gone = false;
};

std::unordered_map<intptr_t, std::weak_ptr<Holds::Hold>> &Holds::all() {
  static auto *table = new std::unordered_map<intptr_t, std::weak_ptr<Hold>>;
  return *table;
}

void Holds::add(Handle object) {
  std::shared_ptr<Hold> &mine = held[object.bits];
  if (!mine && !(mine = all()[object.bits].lock()))
    all()[object.bits] = mine = std::make_shared<Hold>(object.bits);
  if (mine->gone)
    fail("a recording replays accesses to a window that has been freed. Keep the window until the "
         "recording has been used for the last time.");
}

int Holds::freeWhenIdle(Handle object, std::function<int()> free) {
  if (auto found = all().find(object.bits); found != all().end()) {
    found->second.lock()->free = std::move(free);
    return MPI_SUCCESS;
  }
  Unguard unguard;
  return free();
}

void Holds::noteGone(Handle object) {
  if (auto node = all().extract(object.bits))
    node.mapped().lock()->gone = true;
}

} // namespace ebb::runtime::mpi
