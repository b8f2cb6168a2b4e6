// Kokkos on the host, with views from before the request and from within its steps.
#include "objectives.h"

#include <Kokkos_Core.hpp>
#include <cmath>

namespace {

using Vector = Kokkos::View<double *>;
using Team = Kokkos::TeamPolicy<>::member_type;
using Scratch = Kokkos::View<double *, Kokkos::DefaultExecutionSpace::scratch_memory_space,
                             Kokkos::MemoryUnmanaged>;

Vector *older;

void prepare() {
  if (!Kokkos::is_initialized())
    Kokkos::initialize();
  delete older;
  older = new Vector("older", INPUTS);
  Kokkos::deep_copy(*older, 0.5);
}

double squares(const Vector &u) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "squares", u.extent(0), [=](int i, double &part) { part += (1 + i) * u(i) * u(i); }, sum);
  return sum;
}

} // namespace

OBJECTIVE(views_in_steps, .setup = prepare) {
  Vector u(x, INPUTS);
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    Kokkos::Profiling::pushRegion("step");
    Vector old = *older, next(Kokkos::ViewAllocateWithoutInitializing("next"), INPUTS);
    Kokkos::parallel_for("advance", INPUTS,
                         [=](int i) { next(i) = std::sin(old(i) + u(i) * old((i + 1) % INPUTS)); });
    Kokkos::fence();
    *older = next;
    Kokkos::deep_copy(old, next);
    Kokkos::resize(old, 2 * INPUTS);
    u(step) += 1e-3 * squares(old) * old.label().size();
    Kokkos::Profiling::popRegion();
  }
  return squares(*older);
}

OBJECTIVE(policies, .setup = prepare) {
  Kokkos::View<double **> grid("grid", 4, 8);
  Vector sums("sums", 4);
  Kokkos::parallel_for(Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {4, 8}),
                       [=](int i, int j) { grid(i, j) = x[8 * i + j] * x[j]; });
  auto teams = Kokkos::TeamPolicy<>(4, Kokkos::AUTO).set_scratch_size(0, Kokkos::PerTeam(4096));
  Kokkos::parallel_for(teams, [=](const Team &team) {
    const int i = team.league_rank();
    Scratch row(team.team_scratch(0), 8);
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 8), [&](int j) { row(j) = grid(i, j); });
    team.team_barrier();
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, 8), [&](int j, double &part) { part += row(j) * row(7 - j); },
        sums(i));
    Kokkos::atomic_add(&sums(0), row(1));
  });
  Kokkos::parallel_scan(4, [=](int i, double &running, bool final) {
    running += sums(i);
    sums(i) = final ? running : sums(i);
  });
  double largest = 0;
  Kokkos::parallel_reduce(
      4, [=](int i, double &most) { most = std::fmax(most, sums(i)); },
      Kokkos::Max<double>(largest));
  auto *raw = static_cast<double *>(Kokkos::kokkos_malloc("raw", sizeof(double)));
  *raw = largest * squares(sums);
  const double result = *raw;
  Kokkos::kokkos_free(raw);
  return result;
}
