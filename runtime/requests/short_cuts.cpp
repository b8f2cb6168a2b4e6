#include "runtime/requests/short_cuts.h"

#include "runtime/tape/sweep.h"

#include <set>

namespace ebb::runtime {
namespace {

/// Where this thread's requests leave their places, if anywhere.
constinit thread_local std::vector<std::string> *listener;

/// Any thread of a request adds to these, and the one that made it hands them on.
struct TakenShortCuts : Extension {
  void forwardDone() override {
    if (listener)
      listener->assign(places.begin(), places.end());
  }

  std::mutex mutex;
  std::set<std::string_view> places;
};

} // namespace

std::vector<std::string> shortCutsTakenBy(const std::function<void()> &directional) {
  struct Listening {
    Listening() { listener = &places; }
    ~Listening() { listener = nullptr; }
    std::vector<std::string> places;
  } listening;
  directional();
  return listening.places;
}

} // namespace ebb::runtime

void __ebb_note_short_cut(const char *place, const double *gap) {
  using namespace ebb::runtime;
  if (*mirror().lanes[0].plane(sizeof *gap).of(gap, sizeof *gap) == 0)
    return;
  auto &taken = request().extension<TakenShortCuts>();
  std::lock_guard lock(taken.mutex);
  taken.places.insert(place);
}
