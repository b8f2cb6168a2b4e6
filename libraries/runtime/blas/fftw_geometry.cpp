#include "libraries/runtime/blas/fftw_geometry.h"

#include <algorithm>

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

/// A real array that shares its memory with a complex one is padded.
void embedByDefault(const Geometry &g, Side &s) {
  if (!s.embedding.empty())
    return;
  s.embedding = g.sizes;
  if (s.halved || ((g.in.halved || g.out.halved) && g.in.data == g.out.data))
    s.embedding.back() = (g.sizes.back() / 2 + 1) * (s.halved ? 1 : 2);
}

} // namespace

double Geometry::weight(const std::vector<int> &index, bool inverse) const {
  if (family == Planner::ComplexToReal && !inverse && !sizes.empty())
    return weightOf(Hc2r, index.back(), sizes.back());
  double product = 1;
  for (size_t axis = 0; axis < kinds.size(); ++axis)
    product *= weightOf(inverse ? Inverse[kinds[axis]] : kinds[axis], index[axis], sizes[axis]);
  return product;
}

std::vector<int> Geometry::inverseKinds() const {
  std::vector<int> inverse = kinds;
  for (int &kind : inverse)
    kind = Inverse[kind];
  return inverse;
}

bool Geometry::destroysInput() const { return in.halved || std::ranges::count(kinds, Hc2r); }

Geometry readGeometry(const Planner &planner, void **words) {
  const bool many = planner.form == Planner::Many;
  const bool hasRankInName = !many && planner.form != Planner::AnyRank;
  auto integer = [&] { return *static_cast<int *>(*words++); };
  const int rank = hasRankInName ? planner.form : integer();
  auto list = [&] {
    const auto *array = hasRankInName ? nullptr : static_cast<const int *>(*words++);
    std::vector<int> given(hasRankInName || array ? rank : 0);
    for (int &each : given)
      each = array ? *array++ : integer();
    return given;
  };
  auto side = [&](Planner::Family halvedIn) {
    bool halved = planner.family == halvedIn;
    Side s{*words++, halved || planner.family == Planner::Complex, halved && rank, {}};
    if (many) {
      s.embedding = list();
      s.stride = integer();
      s.distance = integer();
    }
    return s;
  };

  Geometry g{};
  g.family = planner.family;
  g.realSize = planner.realSize;
  g.sizes = list();
  if (many)
    g.count = integer();
  g.in = side(Planner::ComplexToReal);
  g.out = side(Planner::RealToComplex);
  for (Side *each : {&g.in, &g.out})
    embedByDefault(g, *each);
  if (g.family == Planner::RealToReal)
    g.kinds = list();
  else
    g.sign = g.family == Planner::Complex ? integer() : g.out.halved ? -1 : 1;
  return g;
}

} // namespace ebb::runtime::fftw
