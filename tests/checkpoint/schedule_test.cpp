// Runs the planner on a machine that only checks and counts.
#include "checkpoint/runtime/planner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <stdexcept>

namespace ebb::runtime {
namespace {

constexpr Step MostSteps = 300;
constexpr int64_t MostSlots = 20;

class Simulator final : public Machine {
public:
  explicit Simulator(Schedule schedule) : schedule(schedule) { planner.revise(schedule); }

  /// Makes the first run go on until it has taken so many steps.
  void runTo(Step steps) {
    for (; length < steps; ++length)
      run(length == 0 || planner.beforeStep(length));
  }

  void reverse() {
    unreversed = length;
    planner.reverse(length);
    require(unreversed == 0, "steps were not reversed");
    require(snapshots == std::set<Step>{0} && tapes == 0, "memory is still held");
  }

  void store(Step step) override {
    require(step == position && snapshots.insert(step).second, "stored at the wrong step");
    require(tapes == 0 && std::ssize(snapshots) <= schedule.slots, "too many snapshots");
  }
  void discard(Step step) override {
    require(step > 0 && snapshots.erase(step), "discarded what is not there");
  }
  void restore(Step step) override {
    require(snapshots.contains(step), "restored what is not there");
    position = step;
  }
  void advance(Step from, Step to) override { runAll(from, to, false); }
  bool tape(Step from, Step to) override {
    runAll(from, to, true);
    return true;
  }
  void reverseTapes() override {
    require(tapes > 0 && tapedFrom + tapes == unreversed, "reversed out of order");
    unreversed = tapedFrom;
  }
  void dropTapes() override { tapes = 0; }

  Planner planner{*this};
  Step runs = 0;

private:
  static void require(bool condition, const char *otherwise) {
    if (!condition)
      throw std::logic_error(otherwise);
  }

  void runAll(Step from, Step to, bool taped) {
    require(from == position && from < to && to <= unreversed, "ran from the wrong state");
    while (position < to)
      run(taped);
  }

  void run(bool taped) {
    if (taped && tapes++ == 0)
      tapedFrom = position;
    int64_t taken = tapedFrom == 0 ? 0 : std::ssize(snapshots);
    require(tapes <= schedule.capacity(schedule.slots - taken), "too many tapes");
    require(taped ? tapedFrom + tapes == position + 1 : tapes == 0, "the tapes have a gap");
    ++position, ++runs;
  }

  Schedule schedule;
  std::set<Step> snapshots = {0};
  Step length = 0, position = 0, tapedFrom = 0, tapes = 0, unreversed = 0;
};

Step simulate(Schedule schedule, Step steps, std::optional<Step> expected) {
  Simulator simulator(schedule);
  simulator.planner.expect(expected);
  simulator.runTo(steps);
  simulator.reverse();
  return simulator.runs;
}

/// The least runs by slots and steps, over all splits. A mixed schedule may also keep the first
/// step's tape in a slot.
std::vector<std::vector<Step>> findOptima(bool mixed) {
  std::vector optima(MostSlots + 1, std::vector<Step>(MostSteps + 1, Schedule::Unlimited));
  for (int64_t slots = 0; slots <= MostSlots; ++slots)
    for (Step steps = 1; steps <= MostSteps; ++steps) {
      Step &best = optima[slots][steps];
      if (steps <= 1 + (mixed ? slots : 0))
        best = steps;
      if (slots > 0 && mixed)
        best = std::min(best, 1 + optima[slots - 1][steps - 1]);
      for (Step split = 1; slots > 0 && split < steps; ++split)
        best = std::min(best, split + optima[slots][split] + optima[slots - 1][steps - split]);
    }
  return optima;
}

TEST(Schedule, BinomialIsOptimal) {
  auto optima = findOptima(false);
  for (int64_t slots = 1; slots <= MostSlots; ++slots)
    for (Step steps = 1; steps <= MostSteps; ++steps) {
      Schedule schedule = Schedule::binomial(slots);
      ASSERT_EQ(simulate(schedule, steps, steps), optima[slots][steps]) << steps << ' ' << slots;
      ASSERT_EQ(schedule.runs(steps, slots), optima[slots][steps]) << steps << ' ' << slots;
    }
}

TEST(Schedule, MixedIsOptimal) {
  auto optima = findOptima(true);
  for (int64_t slots = 1; slots <= MostSlots; ++slots)
    for (Step steps = 1; steps <= MostSteps; ++steps)
      ASSERT_EQ(simulate(Schedule::mixed(slots), steps, steps), optima[slots][steps])
          << steps << ' ' << slots;
}

TEST(Schedule, PeriodicRunsNoStepMoreThanTwice) {
  for (Step period : {1, 2, 7, 50})
    for (Step steps = 1; steps <= 120; ++steps) {
      Schedule schedule = Schedule::periodic(period);
      EXPECT_EQ(simulate(schedule, steps, steps), std::max(steps, 2 * steps - period));
      EXPECT_EQ(simulate(schedule, steps, {}), steps <= period ? steps : 2 * steps - (steps == 2));
    }
}

TEST(Schedule, OnlineIsCloseToBinomialAtEveryLength) {
  for (int64_t slots : {20, 21, 33, 100, 500}) {
    Schedule schedule = Schedule::binomial(slots);
    Simulator simulator(schedule);
    for (Step steps = 1; steps <= 100'000; steps += 1 + steps * slots / 20'000) {
      simulator.runTo(steps);
      double best = schedule.runs(steps, slots), online = steps + simulator.planner.runsLeft(steps);
      ASSERT_LE(online, 1.25 * best) << steps << ' ' << slots;
    }
    simulator.runTo(100'000);
    double predicted = 100'000 + simulator.planner.runsLeft(100'000);
    simulator.reverse();
    EXPECT_EQ(simulator.runs, predicted);
  }
}

TEST(Schedule, OnlineIsCloseToMixed) {
  for (Schedule schedule : {Schedule::mixed(20), Schedule{40, 1, 0.3}, Schedule{12, 3, 5.5}})
    for (Step steps : {10, 100, 1000, 20'000})
      EXPECT_LE(simulate(schedule, steps, {}), 1.6 * simulate(schedule, steps, steps));
}

TEST(Schedule, SurvivesWrongExpectationsAndRepeatedReversals) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 3000; ++trial) {
    Schedule schedule = {Step(1 + random() % 9), Step(1 + random() % 4), random() % 8 / 3.0};
    Simulator simulator(schedule);
    simulator.planner.expect(random() % 90);
    simulator.runTo(1 + random() % 90);
    if (trial % 5 == 0)
      simulator.planner.dropAll();
    ASSERT_NO_THROW(simulator.reverse()) << trial;
    ASSERT_NO_THROW(simulator.reverse()) << trial;
  }
}

} // namespace
} // namespace ebb::runtime
