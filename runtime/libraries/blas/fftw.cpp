#include "runtime/libraries/blas/fftw.h"

#include "runtime/checkpoint/state.h"
#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/journal.h"
#include "runtime/rounding.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

namespace ebb::runtime::fftw {
namespace {

/// FFTW's numbers for the kinds of real-to-real transforms.
enum Kind {
  R2hc,
  Hc2r,
  Dht,
  Redft00,
  Redft01,
  Redft10,
  Redft11,
  Rodft00,
  Rodft01,
  Rodft10,
  Rodft11
};

constexpr Kind Inverse[] = {Hc2r,    R2hc,    Dht,     Redft00, Redft10, Redft01,
                            Redft11, Rodft00, Rodft10, Rodft01, Rodft11};

/// A transform of this kind is a kernel times these weights. Its inverse has the transposed kernel.
double weightOf(int kind, int i, int n) {
  bool single = kind == R2hc || kind == Dht || (kind == Hc2r && (i == 0 || 2 * i == n)) ||
                ((kind == Redft00 || kind == Redft01) && i == 0) ||
                ((kind == Redft00 || kind == Rodft01) && i == n - 1);
  return single ? 1 : 2;
}

/// How the input or the output lies in memory. Steps are in its own elements.
struct Side {
  void *data;
  bool complex;
  /// Holds only the first half of the last axis.
  bool halved;
  std::vector<int> embedding;
  ptrdiff_t stride = 1, distance = 0;
};

struct Geometry {
  Planner::Family family;
  std::vector<int> sizes, kinds;
  int count = 1, sign = 0;
  Side in, out;

  size_t points() const {
    return std::reduce(sizes.begin(), sizes.end(), size_t(1), std::multiplies());
  }

  /// Calls `visit(index, point, offset)` for each element of one transform. The point counts the
  /// elements of a packed array of the full size, and the offset the reals from the side's start.
  template <class Visit> void forEach(const Side &side, int transform, Visit visit) const {
    std::vector<int> index(sizes.size());
    for (size_t point = 0, end = points(); point < end; ++point) {
      ptrdiff_t offset = 0;
      for (size_t axis = 0; axis < sizes.size(); ++axis)
        offset = offset * side.embedding[axis] + index[axis];
      if (!side.halved || 2 * index.back() <= sizes.back())
        visit(index, point,
              (offset * side.stride + transform * side.distance) * (1 + side.complex));
      for (size_t axis = sizes.size(); axis-- && ++index[axis] == sizes[axis];)
        index[axis] = 0;
    }
  }

  /// The weight of an input, or with `inverse` that of an input of the inverse kind.
  double weight(const std::vector<int> &index, bool inverse) const {
    if (family == Planner::ComplexToReal && !inverse)
      return weightOf(Hc2r, index.back(), sizes.back());
    double product = 1;
    for (size_t axis = 0; axis < kinds.size(); ++axis)
      product *= weightOf(inverse ? Inverse[kinds[axis]] : kinds[axis], index[axis], sizes[axis]);
    return product;
  }
};

class PlannerArguments {
public:
  PlannerArguments(const Planner &planner, void **words) : planner(planner), words(words) {}

  Geometry read() {
    Geometry g{};
    g.family = planner.family;
    int rank = hasRankInName() ? planner.form : integer();
    g.sizes = list(rank);
    if (planner.form == Planner::Many)
      g.count = integer();
    g.in = side(g, Planner::ComplexToReal, rank);
    g.out = side(g, Planner::RealToComplex, rank);
    for (Side *each : {&g.in, &g.out})
      embedByDefault(g, *each);
    if (g.family == Planner::RealToReal)
      g.kinds = list(rank);
    else
      g.sign = g.family == Planner::Complex ? integer() : g.out.halved ? -1 : 1;
    return g;
  }

private:
  bool hasRankInName() const {
    return planner.form != Planner::AnyRank && planner.form != Planner::Many;
  }
  int integer() { return *static_cast<int *>(*words++); }

  std::vector<int> array(int rank) {
    auto *given = static_cast<const int *>(*words++);
    return {given, given ? given + rank : given};
  }

  std::vector<int> list(int rank) {
    if (!hasRankInName())
      return array(rank);
    std::vector<int> given(rank);
    for (int &each : given)
      each = integer();
    return given;
  }

  Side side(const Geometry &g, Planner::Family halvedIn, int rank) {
    bool halved = g.family == halvedIn;
    Side s{*words++, halved || g.family == Planner::Complex, halved && rank, {}};
    if (planner.form == Planner::Many) {
      s.embedding = array(rank);
      s.stride = integer();
      s.distance = integer();
    }
    return s;
  }

  /// A real array that shares its memory with a complex one is padded.
  static void embedByDefault(const Geometry &g, Side &s) {
    if (!s.embedding.empty())
      return;
    s.embedding = g.sizes;
    if (s.halved || ((g.in.halved || g.out.halved) && g.in.data == g.out.data))
      s.embedding.back() = (g.sizes.back() / 2 + 1) * (s.halved ? 1 : 2);
  }

  const Planner &planner;
  void **words;
};

struct PendingPlan {
  Planner planner;
  void **result;
};

/// Guards the registry and FFTW's planner.
std::mutex planning;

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

PlansByHandle &registry() {
  static auto *instance = new PlansByHandle;
  return *instance;
}

class RequestPlans : public Extension {
public:
  ~RequestPlans() override {
    destroyPacked();
    std::lock_guard lock(planning);
    replayed.clear();
  }

  /// The caller of a recording may go on to clean FFTW up.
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

  /// Transforms a packed array in place.
  void transform(const Library &library, const Geometry &g, bool inverse, void *data) {
    std::vector<int> kinds = g.kinds;
    for (int &kind : kinds)
      kind = inverse ? Inverse[kind] : kind;
    int sign = inverse ? -g.sign : g.sign, rank = g.sizes.size();
    std::unique_lock lock(planning);
    void *&plan = packed[{&library, g.sizes, kinds, sign}];
    constexpr unsigned UnalignedEstimate = 1 << 1 | 1 << 6;
    if (!plan)
      plan = sign ? library.planComplex(rank, g.sizes.data(), data, data, sign, UnalignedEstimate)
                  : library.planReal(rank, g.sizes.data(), data, data, kinds.data(),
                                     UnalignedEstimate);
    lock.unlock();
    (sign ? library.executeComplex : library.executeReal)(plan, data, data);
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
  std::map<std::tuple<const Library *, std::vector<int>, std::vector<int>, int>, void *> packed;
};

RequestPlans &plans() { return request().extension<RequestPlans>(); }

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

  void announceWrites(const Side &side, void *data) const {
    size_t size = library->realSize, bytes = (1 + side.complex) * size;
    char *begin = nullptr, *end = nullptr;
    for (int k = 0; k < geometry->count; ++k)
      geometry->forEach(side, k, [&](const std::vector<int> &, size_t, ptrdiff_t offset) {
        char *element = static_cast<char *>(data) + offset * size;
        if (element != end)
          willWrite(begin, end - begin), begin = element;
        end = element + bytes;
      });
    willWrite(begin, end - begin);
  }
};

} // namespace

void *beginTransform(const Library &library, const char *kinds, void **words) {
  const Geometry &g = plans().geometryOf(words[0]);
  bool onNewArrays = std::strlen(kinds) > 2;
  auto *transform = new Transform{&library, &g, onNewArrays ? words[1] : g.in.data,
                                  onNewArrays ? words[2] : g.out.data};
  if (State::find()) {
    transform->announceWrites(g.out, transform->out);
    // These may use their input as scratch.
    if (g.in.halved || std::ranges::count(g.kinds, Hc2r))
      transform->announceWrites(g.in, transform->in);
  }
  return transform;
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
  std::lock_guard lock(planning);
  if (plan && pending->planner.family != Planner::Unknown)
    registry()[plan] =
        std::make_shared<Plan>(plan, PlannerArguments(pending->planner, words).read());
  else
    registry().erase(plan);
}
