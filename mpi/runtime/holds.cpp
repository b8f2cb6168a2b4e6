#include "mpi/runtime/holds.h"

#include "runtime/support/error.h"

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

std::shared_ptr<const std::atomic<bool>> watchForEnd(MPI_Datatype type) {
  using Flag = std::shared_ptr<std::atomic<bool>>;
  static const int key = [] {
    auto raise = [](MPI_Datatype, int, void *flag, void *) -> int {
      **std::unique_ptr<Flag>(static_cast<Flag *>(flag)) = true;
      return MPI_SUCCESS;
    };
    int made;
    check(MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, raise, &made, nullptr));
    return made;
  }();
  Flag *flag;
  if (!ask<int>(MPI_Type_get_attr, type, key, &flag))
    check(MPI_Type_set_attr(type, key, flag = new Flag(std::make_shared<std::atomic<bool>>())));
  return *flag;
}

void failAsFreed(const char *object) {
  fail("a recording replays a call with %s that was freed where ebb could not see it. Keep that "
       "until the recording has been used for the last time, or compile the file that frees it "
       "with ebb.",
       object);
}

} // namespace ebb::runtime::mpi
