// The runtime without the plugin. The bodies here stand in for generated code: where they would
// touch shared data they write to a log, in the forward sweep and again in the reverse sweep.
#include "omp/runtime/dependences.h"
#include "omp/runtime/libomp.h"
#include "omp/runtime/task.h"
#include "runtime/requests/callback.h"
#include "runtime/shadow/shared_updates.h"
#include "runtime/threads/adjoint_lock.h"

#include <algorithm>
#include <functional>
#include <gmock/gmock.h>
#include <latch>
#include <thread>

using namespace ebb::runtime;
using namespace ebb::runtime::omp;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

extern "C" {
void __ebb_kmpc_barrier(Location *, int32_t);
void __ebb_kmpc_critical(Location *, int32_t, void *);
void __ebb_kmpc_end_critical(Location *, int32_t, void *);
Descriptor *__ebb_kmpc_omp_task_alloc(Location *, int32_t, int32_t, size_t, size_t,
                                      Descriptor::Routine *);
int32_t __ebb_kmpc_omp_task_with_deps(Location *, int32_t, Descriptor *, int32_t,
                                      const Dependence *, int32_t, const Dependence *);
int32_t __ebb_kmpc_omp_taskwait(Location *, int32_t);
void __kmpc_set_thread_limit(Location *, int32_t, int32_t);
}

namespace {

Location here = {0, 2, 0, 22, ";unknown;unknown;0;0;;"};
using Work = std::function<void()>;

int32_t thread() { return __kmpc_global_thread_num(&here); }

/// The addresses by which the runtime knows the callbacks. Only their variants are called.
void regionBody(int32_t *, int32_t *, void *) { ADD_FAILURE() << "the primal region ran"; }
void taskRoutine(int32_t, Descriptor *) { ADD_FAILURE() << "the primal task ran"; }
void combiner(void *, void *) { ADD_FAILURE() << "the primal combiner ran"; }

void tapeCombiner(void *pack, void **) {
  auto **strings = static_cast<std::string **>(pack);
  *strings[0] = "(" + *strings[0] + *strings[1] + ")";
}

void tapeRegion(void *pack, void **frame) {
  Recording::SlotScope scope(frame);
  (*static_cast<Work **>(pack)[2])();
}

void tapeTask(void *pack, void **frame) {
  Recording::SlotScope scope(frame);
  std::unique_ptr<Work> work(*static_cast<Work **>(static_cast<Descriptor **>(pack)[1]->shareds));
  (*work)();
}

void parallel(int size, Work work) {
  __kmpc_push_num_threads(&here, thread(), size);
  __ebb_omp_fork(&here, regionBody, &work, true, true);
}

void task(std::vector<Dependence> items, Work work) {
  Descriptor *made =
      __ebb_kmpc_omp_task_alloc(&here, 0, 1, sizeof(Descriptor), sizeof(Work *), taskRoutine);
  *static_cast<Work **>(made->shareds) = new Work(std::move(work));
  __ebb_kmpc_omp_task_with_deps(&here, 0, made, items.size(), items.data(), 0, nullptr);
}

class Mirrored : public testing::TestWithParam<int> {
protected:
  static void SetUpTestSuite() {
    static const ebb::abi::Entry entries[] = {
        {reinterpret_cast<void *>(regionBody), tapeRegion, __ebb_reverse_actions, nullptr},
        {reinterpret_cast<void *>(taskRoutine), tapeTask, __ebb_reverse_actions, nullptr},
        {reinterpret_cast<void *>(combiner), tapeCombiner, __ebb_reverse_actions, nullptr}};
    static const ebb::abi::Program program = {
        entries, std::size(entries), 0, {ebb::abi::Purpose::Gradient, 0, 1}};
    __ebb_register(&program);
  }

  /// An access that the program has ordered against all others. The logs have no lock, so that
  /// ThreadSanitizer can judge that order too.
  void access(int value) {
    forward.push_back(value);
    onReverse([this, value] { backward.push_back(value); });
  }

  /// Tapes the work, and expects two reverse sweeps to make its accesses in the opposite order.
  void expectMirrored(size_t accesses, const Work &work) {
    Tape tape;
    Request request;
    request.code =
        Catalogue::holding(reinterpret_cast<void *>(regionBody), ebb::abi::Purpose::Gradient);
    Recording recording;
    {
      ContextScope scope({.request = &request, .sweep = Sweep::Taping, .tape = &tape});
      recording.capture(work);
    }
    ASSERT_EQ(forward.size(), accesses);
    ContextScope scope({.request = &request, .sweep = Sweep::Reverse, .tape = &tape});
    for (int sweep = 0; sweep < 2; ++sweep) {
      backward.clear();
      recording.reverse();
      EXPECT_EQ(backward, std::vector(forward.rbegin(), forward.rend()));
    }
  }

  std::vector<int> forward, backward;
};

TEST_P(Mirrored, Barriers) {
  expectMirrored(20, [&] {
    parallel(GetParam(), [&] {
      for (int phase = 0; phase < 20; ++phase) {
        if (omp_get_thread_num() == phase * 5 % GetParam())
          access(phase);
        __ebb_kmpc_barrier(&here, thread());
      }
    });
  });
}

TEST_P(Mirrored, ReductionsCombineInATree) {
  std::vector<std::string> results;
  expectMirrored(3, [&] {
    parallel(GetParam(), [&] {
      for (int round = 0; round < 3; ++round) {
        std::string own = std::to_string(omp_get_thread_num());
        if (!__ebb_omp_reduce(&own, combiner, round == 1))
          continue;
        results.push_back(own);
        access(round);
        if (round == 1)
          __ebb_kmpc_barrier(&here, thread());
      }
    });
  });
  std::map<int, std::string> trees = {
      {1, "0"}, {2, "(01)"}, {3, "((01)2)"}, {8, "(((01)(23))((45)(67)))"}};
  EXPECT_EQ(results, std::vector(3, trees[GetParam()]));
}

TEST_P(Mirrored, CriticalSectionsAcrossNestedTeams) {
  alignas(8) static int32_t name[8];
  omp_set_max_active_levels(2);
  expectMirrored(GetParam() * 2 * 10, [&] {
    parallel(GetParam(), [&] {
      int outer = omp_get_thread_num();
      parallel(2, [&] {
        for (int i = 0; i < 10; ++i) {
          __ebb_kmpc_critical(&here, thread(), name);
          access(100 * outer + 10 * omp_get_thread_num() + i);
          __ebb_kmpc_end_critical(&here, thread(), name);
        }
      });
    });
    // The reverse sweep must get its nested teams all the same.
    omp_set_max_active_levels(1);
  });
}

TEST_P(Mirrored, FewerThreadsInReverse) {
  int granted = 0;
  expectMirrored(GetParam(), [&] {
    parallel(GetParam(), [&] {
      for (int number = 0; number < GetParam(); ++number) {
        if (number == omp_get_thread_num())
          access(number);
        __ebb_kmpc_barrier(&here, thread());
      }
      if (omp_get_thread_num() == 0)
        onReverse([&granted] { granted = omp_get_num_threads(); });
    });
    __kmpc_set_thread_limit(&here, thread(), 2);
  });
  __kmpc_set_thread_limit(&here, thread(), 1000);
  EXPECT_EQ(granted, std::min(GetParam(), 2));
}

TEST_P(Mirrored, ChainOfTasks) {
  expectMirrored(42, [&] {
    parallel(GetParam(), [&] {
      if (omp_get_thread_num() != GetParam() - 1)
        return;
      access(-1);
      for (int i = 0; i < 40; ++i)
        task({{8, 8, Dependence::InOut}}, [this, i] {
          task({}, [this, i] { access(i); });
          std::this_thread::yield();
          __ebb_kmpc_omp_taskwait(&here, 0);
        });
      __ebb_kmpc_omp_taskwait(&here, 0);
      access(40);
    });
  });
  EXPECT_TRUE(std::ranges::is_sorted(forward));
}

INSTANTIATE_TEST_SUITE_P(Threads, Mirrored, testing::Values(1, 2, 3, 8));

/// Adds 1 to each of some reals, as the reverse of a loop does. In this mirror a real is its
/// own adjoint. Returns whether that was done in place.
bool addAsNest(std::span<double> reals, const Work &meanwhile = [] {}) {
  auto begin = reinterpret_cast<intptr_t>(reals.data());
  intptr_t end = begin + reals.size_bytes();
  Plane target = {__ebb_open_updates(begin, end, 0), sizeof(double)};
  meanwhile();
  for (double &real : reals)
    *target.of(&real) += 1;
  __ebb_close_updates(begin, end, 0, target.offset);
  return target.offset == 0;
}

class SharedUpdates : public testing::Test {
protected:
  SharedUpdates() { request.adjoints = Mirror({Lane{}}, /*withFloats=*/false); }

  std::jthread start(Work work) {
    return std::jthread([this, work = std::move(work)] {
      ContextScope scope({.request = &request, .sweep = Sweep::Reverse, .concurrent = true});
      work();
    });
  }

  Request request;
  std::vector<double> reals = std::vector<double>(10'001);
};

TEST_F(SharedUpdates, RangesThatOnlyTouchAreBothUpdatedInPlace) {
  std::span all = reals;
  start([&] {
    auto neighbour = [&] { EXPECT_TRUE(addAsNest(all.subspan(5001))); };
    EXPECT_TRUE(addAsNest(all.first(5001), [&] { start(neighbour); }));
  });
  EXPECT_THAT(reals, Each(1));
}

TEST_F(SharedUpdates, AnOverlapGoesToABuffer) {
  std::latch opened(1);
  std::jthread rival;
  start([&] {
    EXPECT_TRUE(addAsNest(reals, [&] {
      rival = start([&] { EXPECT_FALSE(addAsNest(reals, [&] { opened.count_down(); })); });
      opened.wait();
    }));
  });
  rival.join();
  EXPECT_THAT(reals, Each(2));
}

TEST_F(SharedUpdates, BeyondTheBudgetAThreadWaitsForTheRange) {
  // Only the first reals of this range exist, as may be so of an access range.
  auto begin = reinterpret_cast<intptr_t>(reals.data());
  auto update = [&] {
    for (int round = 0; round < 200; ++round) {
      ASSERT_EQ(__ebb_open_updates(begin, begin + BufferBudget + 8, 0), 0);
      for (double &real : reals)
        real += 1;
      __ebb_close_updates(begin, begin + BufferBudget + 8, 0, 0);
    }
  };
  (void)std::array{start(update), start(update), start(update)};
  EXPECT_THAT(reals, Each(600));
}

TEST_F(SharedUpdates, ALoopThatAddsZerosGetsABufferOfAnySize) {
  auto begin = reinterpret_cast<intptr_t>(reals.data());
  for (intptr_t end : {begin + BufferBudget, begin + BufferBudget + 8})
    start([&] {
      Plane buffer = {__ebb_buffer_updates(begin, end, 0), sizeof(double)};
      ASSERT_NE(buffer.offset, 0);
      for (double &real : reals)
        *buffer.of(&real) += 1;
      __ebb_close_updates(begin, end, 0, buffer.offset);
    });
  EXPECT_THAT(reals, Each(2));
}

TEST_F(SharedUpdates, NestsThatLockEachOthersRangesDoNotDeadlock) {
  std::span<double> halves[] = {std::span(reals).first(5000), std::span(reals).subspan(5000)};
  std::latch opened(2);
  auto update = [&](int own) {
    return start([&, own] {
      EXPECT_TRUE(addAsNest(halves[own], [&] {
        opened.arrive_and_wait();
        for (double &real : halves[1 - own]) {
          AdjointLock lock(&real);
          real += 1;
        }
      }));
    });
  };
  (void)std::array{update(0), update(1)};
  EXPECT_THAT(reals, Each(2));
}

TEST(Backoff, PausesForLongerEachTimeAndRecovers) {
  Backoff backoff;
  auto refusals = [&](bool wasInTheWay) {
    backoff.learn(wasInTheWay);
    int count = 0;
    while (!backoff.allows())
      ++count;
    return count;
  };
  EXPECT_THAT((std::array{refusals(true), refusals(true), refusals(true), refusals(false)}),
              ElementsAre(0, 4, 20, 0));
}

class DependencesTest : public testing::Test {
protected:
  /// Adds a task, and returns the numbers of those that it waits for.
  std::vector<uint64_t> add(std::vector<Dependence> items) {
    std::vector<uint64_t> numbers;
    for (const TaskPointer &predecessor : dependences.predecessors(items))
      numbers.push_back(predecessor->id);
    auto task = std::make_shared<Task>();
    task->id = made++;
    dependences.add(task, items);
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
    return numbers;
  }

  static Dependence on(intptr_t address, Dependence::Kind kind) { return {address, 8, kind}; }

  Dependences dependences;
  uint64_t made = 0;
};

TEST_F(DependencesTest, ReadersShareALayer) {
  EXPECT_THAT(add({on(8, Dependence::InOut)}), IsEmpty());
  EXPECT_THAT(add({on(8, Dependence::In)}), ElementsAre(0));
  EXPECT_THAT(add({on(8, Dependence::In), on(16, Dependence::InOut)}), ElementsAre(0));
  EXPECT_THAT(add({on(8, Dependence::InOutSet)}), UnorderedElementsAre(1, 2));
  EXPECT_THAT(add({on(8, Dependence::InOutSet)}), UnorderedElementsAre(1, 2));
  EXPECT_THAT(add({on(8, Dependence::MutexInOutSet)}), UnorderedElementsAre(3, 4));
  EXPECT_THAT(add({on(8, Dependence::MutexInOutSet)}), ElementsAre(5));
}

TEST_F(DependencesTest, ReadingAndWritingCountsAsWriting) {
  add({on(8, Dependence::InOut), on(8, Dependence::In)});
  EXPECT_THAT(add({on(8, Dependence::In)}), ElementsAre(0));
}

TEST_F(DependencesTest, AllMemoryCoversUnnamedAddresses) {
  add({on(8, Dependence::In)});
  add({on(16, Dependence::InOut)});
  EXPECT_THAT(add({on(0, Dependence::AllMemory)}), UnorderedElementsAre(0, 1));
  EXPECT_THAT(add({on(24, Dependence::In)}), ElementsAre(2));
  EXPECT_THAT(add({on(24, Dependence::In)}), ElementsAre(2));
}

} // namespace
