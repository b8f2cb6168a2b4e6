#include "libraries/runtime/blas/fftw.h"

#include "libraries/runtime/blas/fftw_geometry.h"
#include "libraries/runtime/effects.h"
#include "runtime/api/rounding.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/state.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"
#include "runtime/support/lasting.h"

#include <cmath>
#include <cstring>
#include <map>
#include <optional>
#include <set>

namespace ebb::runtime::fftw {
namespace {

/// Guards the registry and FFTW's planner.
std::mutex planning;

/// One of the program's calls of the planner. Another thread may be planning for a derivative.
struct PendingPlan {
  Planner planner;
  void **result;
  std::lock_guard<std::mutex> lock{planning};
};

struct Arrays {
  void *in, *out;
};

/// One of the program's plans. A replay may need it after the program has destroyed it.
struct Plan {
  Plan(void *handle, Geometry geometry)
      : handle(handle), geometry(std::make_shared<Geometry>(std::move(geometry))) {}
  Plan(const Plan &) = delete;
  ~Plan() {
    if (destroy)
      destroy(handle);
  }

  void *handle;
  std::shared_ptr<const Geometry> geometry;
  /// Set once the program is done with the plan.
  void (*destroy)(void *) = nullptr;
};

using PlansByHandle = std::map<void *, std::shared_ptr<Plan>>;

auto &registry() { return lasting<PlansByHandle>(); }

class RequestPlans : public Extension {
public:
  static inline std::atomic<size_t> alive;

  RequestPlans() { ++alive; }
  ~RequestPlans() override {
    destroyPacked();
    std::lock_guard lock(planning);
    replayed.clear();
    --alive;
  }

  /// A library that ebb has not compiled may go on to clean FFTW up.
  void reverseDone() override { destroyPacked(); }

  /// The geometry of one of the program's plans, which lasts as long as the request.
  const Geometry &geometryOf(void *handle) {
    bool mayReplay = State::find();
    std::lock_guard lock(planning);
    if (auto held = replayed.find(handle); held != replayed.end())
      return *held->second->geometry;
    auto found = registry().find(handle);
    if (found == registry().end())
      fail("ebb does not know what this FFTW plan does. Make it in a file that is compiled with "
           "ebb, with the basic or the advanced interface.");
    if (mayReplay)
      replayed.insert(*found);
    return **used.insert(found->second->geometry).first;
  }

  /// The arrays that a plan was made for.
  Arrays arraysOf(void *handle) {
    const Geometry &g = geometryOf(handle);
    std::lock_guard lock(planning);
    auto found = moved.find(handle);
    return found != moved.end() ? found->second : Arrays{g.in.data, g.out.data};
  }

  /// A replay gets the plan of the first run, but has arrays on the stack at other addresses. The
  /// caller holds `planning`.
  void move(void *handle, Arrays arrays) {
    if (replayed.contains(handle))
      moved[handle] = arrays;
  }

  /// Transforms a packed array in place.
  void transform(const Library &library, const Geometry &g, bool inverse, void *data) {
    std::vector<int> kinds = inverse ? g.inverseKinds() : g.kinds;
    int sign = inverse ? -g.sign : g.sign, rank = g.sizes.size();
    std::unique_lock lock(planning);
    void *&plan = packed[{&library, g.sizes, kinds, sign}];
    constexpr unsigned UnalignedEstimate = 1 << 1 | 1 << 6;
    if (!plan)
      plan = sign ? library.planComplex(rank, g.sizes.data(), data, data, sign, UnalignedEstimate)
                  : library.planReal(rank, g.sizes.data(), data, data, kinds.data(),
                                     UnalignedEstimate);
    lock.unlock();
    library.execute[sign ? Planner::Complex : Planner::RealToReal](plan, data, data);
  }

private:
  void destroyPacked() {
    std::lock_guard lock(planning);
    for (const auto &[key, plan] : packed)
      std::get<const Library *>(key)->destroy(plan);
    packed.clear();
  }

  std::set<std::shared_ptr<const Geometry>> used;
  PlansByHandle replayed;
  std::map<void *, Arrays> moved;
  std::map<std::tuple<const Library *, std::vector<int>, std::vector<int>, int>, void *> packed;
};

RequestPlans &plans() { return request().extension<RequestPlans>(); }

using Access = void(const void *, size_t);

/// Visits the contiguous parts of a plan's input or output.
void forEachRun(const Geometry &g, const Side &side, void *data, Access *access) {
  size_t bytes = (1 + side.complex) * g.realSize;
  char *begin = nullptr, *end = nullptr;
  for (int k = 0; k < g.count; ++k)
    g.forEach(side, k, [&](const std::vector<int> &, size_t, ptrdiff_t offset) {
      char *element = static_cast<char *>(data) + offset * g.realSize;
      if (element != end)
        access(begin, end - begin), begin = element;
      end = element + bytes;
    });
  access(begin, end - begin);
}

/// One execution of a plan.
struct Transform {
  const Library *library;
  const Geometry *geometry;
  void *in, *out;

  /// Moves tangents from the input to the output, or adjoints the other way.
  template <class T> void propagate(const Lane &lane, bool reverse) const {
    const Geometry &g = *geometry;
    const Side &from = reverse ? g.out : g.in, &to = reverse ? g.in : g.out;
    T *source = lane.of(static_cast<T *>(reverse ? out : in));
    T *target = static_cast<T *>(reverse ? in : out);
    size_t width = g.sign ? 2 : 1, length = width * g.points();
    std::vector<T> all(length * g.count);
    for (int k = 0; k < g.count; ++k) {
      g.forEach(from, k, [&](const std::vector<int> &index, size_t point, ptrdiff_t offset) {
        // FFTW weights the inputs of a real-to-real transform itself.
        T weight = reverse ? 1 / g.weight(index, true) : g.sign ? g.weight(index, false) : 1;
        for (int part = 0; part <= from.complex; ++part) {
          T &derivative = source[offset + part];
          all[k * length + width * point + part] =
              weight * (reverse ? std::exchange(derivative, 0) : derivative);
        }
      });
      plans().transform(*library, g, reverse, &all[k * length]);
    }
    for (int k = 0; k < g.count; ++k)
      g.forEach(to, k, [&](const std::vector<int> &index, size_t point, ptrdiff_t offset) {
        T weight = reverse ? g.weight(index, false) : 1, *found = &all[k * length + width * point];
        T parts[] = {weight * found[0], weight * found[to.complex]};
        size_t bytes = (1 + to.complex) * sizeof(T);
        if (reverse)
          addAdjoints(lane.plane(sizeof(T)), target + offset, parts, bytes);
        else
          std::memcpy(lane.of(target + offset), parts, bytes);
      });
  }

  void propagate(bool reverse) const {
    for (const Lane &lane : mirror().lanes)
      single() ? propagate<float>(lane, reverse) : propagate<double>(lane, reverse);
  }

  bool single() const { return library->realSize == sizeof(float); }

  /// The 2-norm of the output, or of what a plane holds in its place.
  double normOfOutput(const void *data) const {
    double squares = 0;
    for (int k = 0; k < geometry->count; ++k)
      geometry->forEach(geometry->out, k, [&](const std::vector<int> &, size_t, ptrdiff_t offset) {
        for (ptrdiff_t at = offset; at <= offset + geometry->out.complex; ++at)
          squares += std::pow(single() ? static_cast<const float *>(data)[at]
                                       : static_cast<const double *>(data)[at],
                              2);
      });
    return std::sqrt(squares);
  }

  /// Each of the log n stages of a transform is off by a few roundings, relative to its norm.
  void recordRounding() const {
    double error = (1 + std::log2(geometry->points())) * normOfOutput(out) *
                   (single() ? UnitRoundoff<float> : UnitRoundoff<double>);
    onReverse([*this, error] {
      const void *adjoints = mirror().lanes.front().plane(library->realSize).of(out);
      addRounding(error * normOfOutput(adjoints));
    });
  }
};

/// A planner that may time transforms, and so overwrite its arrays. With wisdom it does not. A mark
/// in each array tells which it was, even if they held the zeros that it writes.
class Measurement {
public:
  explicit Measurement(Geometry geometry) : g(std::move(geometry)) {
    forBothArrays(willWrite);
    if (replaying())
      return;
    std::memcpy(&firstIn, g.in.data, sizeof Mark);
    std::memcpy(&firstOut, g.out.data, sizeof Mark);
    std::memcpy(g.in.data, &Mark, sizeof Mark);
    std::memcpy(g.out.data, &Mark, sizeof Mark);
  }

  void end() const {
    bool overwritten = false;
    if (!replaying()) {
      overwritten = !isMarked(g.in) || !isMarked(g.out);
      if (isMarked(g.in))
        std::memcpy(g.in.data, &firstIn, sizeof Mark);
      if (isMarked(g.out))
        std::memcpy(g.out.data, &firstOut, sizeof Mark);
    }
    if (loggedValue(overwritten))
      forBothArrays(
          [](const void *run, size_t bytes) { __ebb_after_input(const_cast<void *>(run), bytes); });
  }

private:
  static constexpr float Mark = 0.7853;
  static bool isMarked(const Side &side) { return std::memcmp(side.data, &Mark, sizeof Mark) == 0; }

  void forBothArrays(Access *access) const {
    for (const Side *side : {&g.in, &g.out})
      forEachRun(g, *side, side->data, access);
  }

  Geometry g;
  float firstIn = 0, firstOut = 0;
};

struct ActivePlanning {
  void *pending;
  std::optional<Measurement> measurement;
};

} // namespace

void *beginTransform(const Library &library, const char *kinds, void **words) {
  const Geometry &g = plans().geometryOf(words[0]);
  bool onNewArrays = std::strlen(kinds) > 2;
  auto [in, out] = onNewArrays ? Arrays{words[1], words[2]} : plans().arraysOf(words[0]);
  if (State::find()) {
    forEachRun(g, g.out, out, willWrite);
    if (g.destroysInput() || request().recorded)
      forEachRun(g, g.in, in, g.destroysInput() ? willWrite : willRead);
  }
  return new Transform{&library, &g, in, out};
}

void execute(const Library &library, void *plan) {
  const Geometry &g = plans().geometryOf(plan);
  auto [in, out] = plans().arraysOf(plan);
  if (library.alignmentOf(in) != library.alignmentOf(g.in.data) ||
      library.alignmentOf(out) != library.alignmentOf(g.out.data))
    fail("a replay has the local arrays of an FFTW plan at another alignment than the first run. "
         "Allocate them with fftw_malloc.");
  library.execute[g.family](plan, in, out);
}

void endTransform(void *state) {
  std::unique_ptr<Transform> transform(static_cast<Transform *>(state));
  if (carriesTangents())
    transform->propagate(/*reverse=*/false);
  if (sweep() != Sweep::Taping)
    return;
  onReverse([kept = *transform] { kept.propagate(/*reverse=*/true); });
  if (boundsRounding())
    transform->recordRounding();
}

void destroyPlan(const Library &library, void *plan) {
  if (replaying())
    return;
  std::lock_guard lock(planning);
  if (auto known = registry().extract(plan))
    known.mapped()->destroy = library.destroy;
  else
    library.destroy(plan);
}

void freeArray(void (*free)(void *), void *array) {
  if (!array || !hasUsableSizes({}) || !PinnedMemory::deferFree(array, {}))
    free(array);
}

void cleanUp(void (*clean)()) {
  if (clean && sweep() == Sweep::None && !RequestPlans::alive)
    clean();
}

} // namespace ebb::runtime::fftw

using namespace ebb::runtime;
using namespace ebb::runtime::fftw;

extern "C" BeforeCall __ebb_planner_before;
extern "C" AfterCall __ebb_planner_after;

void *__ebb_planner_before(const void *planner, const char *kinds, void **words) {
  return new PendingPlan{*static_cast<const Planner *>(planner),
                         static_cast<void **>(words[std::strlen(kinds) - 1])};
}

void __ebb_planner_after(void *state, void **words) {
  std::unique_ptr<PendingPlan> pending(static_cast<PendingPlan *>(state));
  void *plan = *pending->result;
  if (!plan || pending->planner.family == Planner::Unknown) {
    if (!replaying())
      registry().erase(plan);
    return;
  }
  Geometry g = readGeometry(pending->planner, words);
  if (replaying())
    plans().move(plan, {g.in.data, g.out.data});
  else
    registry()[plan] = std::make_shared<Plan>(plan, std::move(g));
}

// Differentiated code calls these two instead.
extern "C" BeforeCall __ebb_active_planner_before;
extern "C" AfterCall __ebb_active_planner_after;

void *__ebb_active_planner_before(const void *which, const char *kinds, void **words) {
  constexpr unsigned Estimate = 1 << 6, WisdomOnly = 1 << 21;
  const auto &planner = *static_cast<const Planner *>(which);
  auto *call = new ActivePlanning{__ebb_planner_before(which, kinds, words), {}};
  unsigned flags = *static_cast<unsigned *>(words[std::strlen(kinds) - 2]);
  if (planner.family != Planner::Unknown && !(flags & (Estimate | WisdomOnly)))
    if (Geometry g = readGeometry(planner, words);
        g.count > 0 && g.points() && g.in.data && g.out.data)
      call->measurement.emplace(std::move(g));
  return call;
}

void __ebb_active_planner_after(void *state, void **words) {
  std::unique_ptr<ActivePlanning> call(static_cast<ActivePlanning *>(state));
  __ebb_planner_after(call->pending, words);
  if (call->measurement)
    call->measurement->end();
}
