#include "runtime/requests/callback.h"

#include "runtime/requests/loader.h"
#include "runtime/shadow/stack_segments.h"
#include "runtime/support/error.h"
#include "runtime/support/settings.h"

#include <dlfcn.h>

namespace ebb::runtime {
namespace {

constinit std::atomic<const Catalogue *> newest;

/// The thread's last look-up, which an indirect call in a loop would repeat.
constinit thread_local struct {
  const Catalogue *catalogue;
  const abi::Entry *entry;
} latest = {};

} // namespace

constinit std::atomic<Loader *> loader;

const Catalogue *Catalogue::holding(const void *function, abi::Purpose purpose) {
  // A push-forward follows the recording that has just been looked up.
  if (loader && purpose != abi::Purpose::PushForward)
    loader.load()->prepareFor(function, purpose);
  for (const Catalogue *each = newest; each; each = each->older)
    if (each->shape.purpose == purpose && each->find(function))
      return each;
  return nullptr;
}

void Catalogue::add(const abi::Program &program) {
  Catalogue &into = *new Catalogue(program.shape);
  into.planes = program.planes;
  into.keepsReads = program.keepsReads;
  into.repeats = program.repeats;
  for (const abi::Entry &entry : std::span(program.entries, program.count))
    into.entries[entry.primal] = &entry;
  for (into.older = newest; !newest.compare_exchange_weak(into.older, &into);)
    ;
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
  if (!newest)
    checkSettings();
  Catalogue::add(*program);
}

void __ebb_call(const void *function, void *pack, const char *where) {
  if (const ebb::abi::Entry *entry = findEntry(function))
    return callPacked(*entry, pack);
  Dl_info info{};
  dladdr(function, &info);
  fail("%s reaches %s%s%s, which has no derivative. Compile that function with ebb and link it "
       "into this program, and call it through a pointer of its own type.%s",
       where, info.dli_sname ? info.dli_sname : "a function", info.dli_fname ? " in " : "",
       info.dli_fname ? info.dli_fname : "", obstacleInLibraries().c_str());
}
