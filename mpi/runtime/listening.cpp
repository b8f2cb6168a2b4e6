// Hears the calls of MPI that code without derivatives makes. The plugin gives the program its own
// definition of each function in talking.def (libraries/pass/Listening.cpp), which comes before the
// library's for all callers, and leads here. From here the call goes on to the next definition.
//
// Ranks are noted by their numbers in MPI_COMM_WORLD, since a communicator may end within the call.
#include "libraries/runtime/listener.h"
#include "mpi/runtime/job.h"
#include "mpi/runtime/session.h"
#include "runtime/support/error.h"

#include <dlfcn.h>

namespace ebb::runtime::mpi {
namespace {

/// Each argument of an MPI function takes one register or one word of the stack. A callee ignores
/// those that are left over.
using Word = intptr_t;
using Arguments = std::array<Word, 12>;

class Traffic final : public Listener {
public:
  static inline constinit thread_local Traffic *current = nullptr;
  /// Counts the calls of threads that are in no request. A black box may have started them.
  static inline constinit std::atomic<uint64_t> strayCalls = 0;

  Traffic() { current = this; }
  ~Traffic() override { current = nullptr; }

  void collective(MPI_Comm comm) {
    if (!std::ranges::count(collectives, comm) && ranksOf(comm) != std::vector{self})
      collectives.push_back(comm);
  }

  void message(MPI_Comm comm, int peer) {
    const std::vector<int> &all = ranksOf(comm);
    if (peer == MPI_ANY_SOURCE)
      possible.insert(all.begin(), all.end());
    else if (peer >= 0 && peer < std::ssize(all))
      named.insert(all[peer]);
  }

  void anonymous() { mayBeAnyRank = true; }

  void ending(MPI_Comm comm) {
    if (std::erase(collectives, comm))
      message(comm, MPI_ANY_SOURCE);
    ranks.erase(comm);
  }

  void stop() override {
    current = nullptr;
    if (mayBeAnyRank || strayCalls != strayCallsBefore)
      message(MPI_COMM_WORLD, MPI_ANY_SOURCE);
    for (std::set<int> *outsiders : {&named, &possible}) {
      outsiders->erase(self);
      for (MPI_Comm comm : collectives)
        for (int rank : ranksOf(comm))
          outsiders->erase(rank);
    }
  }

  bool heardCollectives() const override { return !collectives.empty(); }
  bool heardOutsiders() const override { return !named.empty() || !possible.empty(); }

  void joinCollectives() override {
    Guard guard;
    if (session().scope->outer)
      for (MPI_Comm comm : collectives)
        session().scope->count(session().channel(comm));
  }

  void joinOutsiders(const char *function) override {
    Guard guard;
    if (!session().scope->outer)
      return;
    if (!possible.empty() || named.contains(MPI_UNDEFINED))
      fail("'%s' talks to other ranks in a marked loop, and ebb cannot tell which of them must "
           "replay the same steps. Add an MPI_Barrier for those ranks to that function or solver.",
           function);
    for (int rank : named)
      session().scope->acquaint(session().channel(MPI_COMM_WORLD), rank);
  }

private:
  /// The ranks that a communicator's messages can name.
  const std::vector<int> &ranksOf(MPI_Comm comm) {
    auto [known, isNew] = ranks.try_emplace(comm);
    return isNew ? known->second = mpi::ranksOf(comm, ask<int>(MPI_Comm_test_inter, comm))
                 : known->second;
  }

  const int self = ask<int>(MPI_Comm_rank, MPI_COMM_WORLD);
  const uint64_t strayCallsBefore = strayCalls;
  std::map<MPI_Comm, std::vector<int>> ranks;
  /// In the order of their first use, which is the same on all of their ranks.
  std::vector<MPI_Comm> collectives;
  /// The ranks that it has talked to, and those that it may have.
  std::set<int> named, possible;
  bool mayBeAnyRank = false;
};

using Hear = void(Traffic &, const Arguments &);

template <int Comm> void hearCollective(Traffic &traffic, const Arguments &all) {
  traffic.collective(as<MPI_Comm>(all[Comm]));
}

template <int Comm, int... Peers> void hearMessages(Traffic &traffic, const Arguments &all) {
  (traffic.message(as<MPI_Comm>(all[Comm]), as<int>(all[Peers])), ...);
}

void hearAnonymous(Traffic &traffic, const Arguments &) { traffic.anonymous(); }

void hearEnding(Traffic &traffic, const Arguments &all) { traffic.ending(*as<MPI_Comm *>(all[0])); }

struct Relay {
  const char *name;
  Hear *hear;
  std::atomic<void *> next = nullptr;

  [[gnu::noinline]] int operator()(const Arguments &arguments) {
    if (!next && !(next = dlsym(RTLD_NEXT, name)))
      fail("the MPI library has no function %s.", name);
    if (Traffic::current)
      hear(*Traffic::current, arguments);
    else if (!context().request)
      ++Traffic::strayCalls;
    auto call = [&](auto... all) {
      return reinterpret_cast<int (*)(decltype(all)...)>(next.load())(all...);
    };
    return std::apply(call, arguments);
  }
};

/// The definitions do not come first in a library that is loaded late, or beside a static MPI.
[[gnu::constructor]] void offerToListen() {
  Dl_info own{}, first{};
  dladdr(reinterpret_cast<void *>(offerToListen), &own);
  dladdr(dlsym(dlopen(nullptr, RTLD_LAZY), "PMPI_Barrier"), &first);
  if (first.dli_fbase != own.dli_fbase || !dlsym(RTLD_NEXT, "PMPI_Barrier"))
    return;
  Listener::start = []() -> std::unique_ptr<Listener> { return std::make_unique<Traffic>(); };
  __ebb_mpi_expect_requests();
}

} // namespace
} // namespace ebb::runtime::mpi

using namespace ebb::runtime::mpi;

#define EBB_RELAY(symbol, ...)                                                                     \
  extern "C" int __ebb_relay_##symbol(Word a, Word b, Word c, Word d, Word e, Word f, Word g,      \
                                      Word h, Word i, Word j, Word k, Word l) {                    \
    static constinit Relay relay{#symbol, __VA_ARGS__};                                            \
    return relay({a, b, c, d, e, f, g, h, i, j, k, l});                                            \
  }
#define EBB_RELAYS(Name, ...)                                                                      \
  EBB_RELAY(MPI_##Name, __VA_ARGS__)                                                               \
  EBB_RELAY(PMPI_##Name, __VA_ARGS__)                                                              \
  EBB_RELAY(MPI_##Name##_c, __VA_ARGS__)                                                           \
  EBB_RELAY(PMPI_##Name##_c, __VA_ARGS__)

#define EBB_COLLECTIVE(Name, comm) EBB_RELAYS(Name, hearCollective<comm>)
#define EBB_MESSAGES(Name, ...) EBB_RELAYS(Name, hearMessages<__VA_ARGS__>)
#define EBB_ANONYMOUS(Name) EBB_RELAYS(Name, hearAnonymous)
#define EBB_ENDING(Name) EBB_RELAYS(Name, hearEnding)
#include "libraries/runtime/talking.def"
