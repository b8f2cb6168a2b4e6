#include "runtime/callback.h"

#include "runtime/error.h"

#include <dlfcn.h>
#include <unordered_map>

namespace ebb::runtime {
namespace {

/// Written by constructors only, so requests read it without a lock.
struct Registry {
  std::unordered_map<const void *, const abi::Entry *> tangents, adjoints;
  uint64_t planes = 0;
};

Registry &registry() {
  static auto *instance = new Registry;
  return *instance;
}

} // namespace

const abi::Entry *findEntry(const void *function, Sweep wanted) {
  static constinit thread_local const abi::Entry *latest;
  bool tangent = wanted == Sweep::Tangent;
  if (latest && latest->primal == function && (latest->tangent != nullptr) == tangent)
    return latest;
  auto &entries = tangent ? registry().tangents : registry().adjoints;
  auto found = entries.find(function);
  return latest = found == entries.end() ? nullptr : found->second;
}

uint64_t planesInUse() { return registry().planes; }

void callPacked(const abi::Entry &entry, void *pack) {
  struct Call final : Action {
    explicit Call(const abi::Entry &entry) : entry(entry) {}
    void reverse() override { entry.reverse(frame); }
    const abi::Entry &entry;
    void *frame = nullptr;
  };
  Recording::SlotScope keepSlot(__ebb_thread.slot);
  if (sweep() == Sweep::Taping)
    entry.forward(pack, &record<Call>(entry).frame);
  else if (sweep() == Sweep::Tangent)
    entry.tangent(pack);
  else
    entry.untaped(pack);
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_register(const ebb::abi::Program *program) {
  registry().planes |= program->planes;
  for (const ebb::abi::Entry &entry : std::span(program->entries, program->count))
    (entry.tangent ? registry().tangents : registry().adjoints)[entry.primal] = &entry;
}

void __ebb_call(const void *function, void *pack, const char *where) {
  if (const ebb::abi::Entry *entry = findEntry(function))
    return callPacked(*entry, pack);
  Dl_info info{};
  dladdr(function, &info);
  fail(
      "%s reaches %s%s%s, which has no derivative. Compile that function with ebb and link it into "
      "this program, and call it through a pointer of its own type.",
      where, info.dli_sname ? info.dli_sname : "a function", info.dli_fname ? " in " : "",
      info.dli_fname ? info.dli_fname : "");
}
