#include "runtime/requests/callback.h"

#include "runtime/shadow/stack_segments.h"
#include "runtime/support/error.h"
#include "runtime/support/settings.h"

#include <algorithm>
#include <deque>
#include <dlfcn.h>

namespace ebb::runtime {
namespace {

std::deque<Catalogue> &catalogues() {
  static auto *instance = new std::deque<Catalogue>;
  return *instance;
}

/// The thread's last look-up, which an indirect call in a loop would repeat.
constinit thread_local struct {
  const Catalogue *catalogue;
  const abi::Entry *entry;
} latest = {};

} // namespace

const Catalogue *Catalogue::holding(const void *function, abi::Purpose purpose) {
  for (const Catalogue &each : catalogues())
    if (each.shape.purpose == purpose && each.find(function))
      return &each;
  return nullptr;
}

void Catalogue::add(const abi::Program &program) {
  auto found = std::ranges::find(catalogues(), program.shape, &Catalogue::shape);
  Catalogue &into = found == catalogues().end() ? catalogues().emplace_back(program.shape) : *found;
  into.planes |= program.planes;
  for (const abi::Entry &entry : std::span(program.entries, program.count))
    into.entries[entry.primal] = &entry;
}

const abi::Entry *Catalogue::find(const void *function) const {
  if (latest.catalogue != this || !latest.entry || latest.entry->primal != function) {
    auto found = entries.find(function);
    latest = {this, found == entries.end() ? nullptr : found->second};
  }
  return latest.entry;
}

void callPacked(const abi::Entry &entry, void *pack) {
  struct Call final : Action {
    explicit Call(const abi::Entry &entry) : entry(entry) {}
    void reverse() override { callWithRoom(entry.reverse, frame); }
    const abi::Entry &entry;
    void *frame = nullptr;
  };
  Recording::SlotScope keepSlot(__ebb_thread.slot);
  if (sweep() == Sweep::Taping)
    callWithRoom(entry.forward, pack, &record<Call>(entry).frame);
  else
    callWithRoom(entry.untaped, pack);
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_register(const ebb::abi::Program *program) {
  if (catalogues().empty())
    checkSettings();
  Catalogue::add(*program);
}

void __ebb_call(const void *function, void *pack, const char *where) {
  if (const ebb::abi::Entry *entry = findEntry(function))
    return callPacked(*entry, pack);
  Dl_info info{};
  dladdr(function, &info);
  fail("%s reaches %s%s%s, which has no derivative. Compile that function with ebb and link it "
       "into this program, and call it through a pointer of its own type.",
       where, info.dli_sname ? info.dli_sname : "a function", info.dli_fname ? " in " : "",
       info.dli_fname ? info.dli_fname : "");
}
