// What an inactive function writes: the arrays that the user has announced, and those of the
// caller's local variables that turn out to have changed.
#include "runtime/derivatives.h"
#include "runtime/libraries/descriptor.h"
#include "runtime/libraries/effects.h"
#include "runtime/libraries/user_rules.h"
#include "runtime/sweep.h"

#include <cstring>

namespace ebb::runtime {
namespace {

struct Watched {
  char *object;
  std::vector<char> before;
};

thread_local std::vector<std::span<char>> announced;
thread_local std::vector<Watched> watched;

void clearReal(const char *real, size_t size) {
  for (Plane plane : mirror().planes)
    if (plane.realSize == size)
      std::memset(plane.of(real), 0, size);
}

/// Each plane has its own idea of which reals the changed bytes belong to.
void forgetChanged(const Watched &each) {
  for (size_t size : {sizeof(double), sizeof(float)})
    for (size_t at = 0; at + size <= each.before.size(); at += size) {
      const char *real = each.object + at;
      if (std::memcmp(real, &each.before[at], size) == 0)
        continue;
      if (carriesTangents())
        clearReal(real, size);
      if (sweep() == Sweep::Taping)
        onReverse([=] { clearReal(real, size); });
    }
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

double ebb_detach(double value) { return value; }

// Outside differentiated code, an announcement means nothing.
void ebb_will_overwrite(void *, size_t) {}
extern "C" void __ebb_will_overwrite_described(const DescribedVariable *) {}

extern "C" void __ebb_announce(void *memory, size_t bytes) {
  willWrite(memory, bytes);
  announced.emplace_back(static_cast<char *>(memory), bytes);
}

extern "C" void __ebb_announce_described(const DescribedVariable *variable) {
  __ebb_announce(variable->data, variable->count() * variable->elementSize);
}

void __ebb_watch(void *object, size_t bytes) {
  willWrite(object, bytes);
  char *begin = static_cast<char *>(object);
  watched.push_back({begin, {begin, begin + bytes}});
}

void __ebb_require_announced(const char *reader) {
  if (announced.empty())
    fail("ebb cannot tell which memory '%s' reads into. Say so just before the call, with "
         "ebb_will_overwrite from <ebb/rules.h>.",
         reader);
}

void __ebb_end_inactive_call() {
  for (std::span<char> range : announced)
    __ebb_after_input(range.data(), range.size());
  for (const Watched &each : watched) {
    journal(each.object, each.before.size());
    forgetChanged(each);
  }
  announced.clear();
  watched.clear();
}
