// The parts of the runtime that hold what a replay needs.
#include "checkpoint/runtime/budget.h"
#include "checkpoint/runtime/loop.h"
#include "runtime/replay/heap.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/replay_log.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <numeric>
#include <random>
#include <thread>
#include <unistd.h>

namespace ebb::runtime {
namespace {

using testing::ExitedWithCode;

TEST(ByteSet, AgreesWithAnArrayAcrossTwoLeaves) {
  constexpr intptr_t Size = 600, Base = (intptr_t{5} << abi::LeafBits) - Size / 2;
  ByteSet set;
  std::vector<bool> model(Size);
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    intptr_t begin = random() % Size, end = std::min<intptr_t>(Size, begin + 1 + random() % 150);
    auto gap = std::find(model.begin() + begin, model.begin() + end, false);
    auto gapEnd = std::find(gap, model.begin() + end, true);
    Range range = Range{begin, end}.shifted(Base);
    ASSERT_EQ(set.firstGap(range),
              (Range{gap - model.begin(), gapEnd - model.begin()}.shifted(Base)));
    ASSERT_EQ(set.contains(range), gap == gapEnd);
    trial % 2 ? set.insert(range) : set.erase(range);
    std::fill(model.begin() + begin, model.begin() + end, trial % 2);
  }
}

/// A request that has reached a marked loop. Its own members are on the heap.
class InLoop : public testing::Test {
protected:
  void write(size_t at, std::string_view text) {
    willWrite(&memory[at], text.size());
    text.copy(&memory[at], text.size());
  }

  /// The frames below the scope are the request's.
  template <class Function> void untaped(Function function) {
    ContextScope scope({.request = &request, .sweep = Sweep::Untaped});
    function(State::begin());
  }

  Request request;
  std::string memory = std::string(20, '.');
};

TEST_F(InLoop, SnapshotsRestoreExactlyTheBytesThatWereWritten) {
  untaped([&](State &state) {
    Snapshots snapshots(state);
    snapshots.store(0);
    write(5, "abc");
    write(3, "xyz");
    snapshots.store(1);
    write(7, "late");
    char local[8];
    willWrite(local, sizeof local);
    state.forwardDone();
    EXPECT_EQ(state.size(), 8);

    memory[2] = memory[11] = '#';
    snapshots.restore(1);
    EXPECT_EQ(memory, "..#xyzbc...#........");
    snapshots.restore(0);
    EXPECT_EQ(memory, "..#........#........");
    state.putBack();
    EXPECT_EQ(memory, "..#xyzblate#........");
  });
}

TEST_F(InLoop, OnlyBlocksThatOutliveAStepAreState) {
  untaped([&](State &state) {
    void *brief = allocateZeroed(5000);
    deallocate(brief);
    adoptLiveBlocks();
    EXPECT_EQ(state.size(), 0);
    void *lasting = allocate(4900);
    EXPECT_EQ(lasting, brief);
    adoptLiveBlocks();
    EXPECT_GE(state.size(), 4900);
    deallocate(lasting);
  });
}

TEST_F(InLoop, AFreedBlockGoesToNoOtherThreadUntilTheRegionEnds) {
  untaped([&](State &) {
    Context team = context();
    team.concurrent = true;
    void *freed, *other;
    {
      ContextScope scope(team);
      deallocate(freed = allocate(100));
      std::jthread([&] {
        ContextScope scope(team);
        other = allocate(100);
      }).join();
      EXPECT_NE(other, freed);
      EXPECT_EQ(allocate(100), freed);
      deallocate(freed);
    }
    releaseDeferredFrees();
    EXPECT_EQ(allocate(100), freed);
    deallocate(freed);
    deallocate(other);
  });
}

TEST_F(InLoop, SnapshotsComeBackFromAFileThatHasNoName) {
  std::string directory = "storage-XXXXXX";
  ScratchFile file(mkdtemp(directory.data()));
  EXPECT_TRUE(std::filesystem::remove(directory));
  untaped([&](State &state) {
    Snapshots snapshots(state);
    snapshots.spillTo(file, 2);
    for (Step step = 0; step < 9; ++step) {
      snapshots.store(step);
      write(0, std::to_string(step + 1));
    }
    state.forwardDone();
    EXPECT_LE(snapshots.bytesInMemory(), 3 * Buffer::footprint(1));
    for (Step step = 8; step > 0; --step) {
      snapshots.restore(step);
      EXPECT_EQ(memory[0], '0' + step);
      snapshots.discard(step);
    }
  });
}

TEST(ScratchFile, NoticesDamage) {
  ScratchFile file(".");
  std::string text = "a snapshot";
  ScratchFile::Extent extent = file.reserve(text.size());
  file.write(extent, text);
  ASSERT_EQ(pwrite(file.descriptor(), "S", 1, 2), 1);
  EXPECT_EXIT(file.read(extent, text), ExitedWithCode(1), "ebb:.* is damaged .its checksum");
  ASSERT_EQ(ftruncate(file.descriptor(), 4), 0);
  EXPECT_EXIT(file.read(extent, text), ExitedWithCode(1), "ebb:.* is damaged .the file is too");
}

TEST(ReplayLog, ReplaysNestedEntriesAndNoticesOtherCalls) {
  std::vector<int> many(100), got(100);
  std::iota(many.begin(), many.end(), 0);
  ReplayLog first;
  ReplayLog &thread = first.fork();
  first.exchange(&many[7], sizeof(int));
  thread.exchange(many.data(), sizeof(int) * many.size());
  std::string record = first.flatten();

  ReplayLog again(record);
  EXPECT_EXIT(again.exchange(got.data(), 4), ExitedWithCode(1), "ebb:.*makes other calls");
  again.fork().exchange(got.data(), sizeof(int) * got.size());
  EXPECT_EQ(got, many);
  EXPECT_EXIT(again.checkFinished(), ExitedWithCode(1), "ebb:.*makes fewer calls");
  EXPECT_EXIT(again.exchange(got.data(), 8), ExitedWithCode(1), "ebb:.*makes other calls");
  again.exchange(got.data(), sizeof(int));
  EXPECT_EQ(got[0], 7);
  again.checkFinished();
  EXPECT_EXIT(again.fork(), ExitedWithCode(1), "ebb:.*makes more calls");
}

TEST(Records, StepsThatRepeatTakeNoMemory) {
  Records records;
  for (Step step = 0; step < 1000; ++step)
    records.add(step, step == 500 ? "odd one" : "the usual");
  EXPECT_LT(records.bytes(), 100);
  records.forgetBefore(499);
  EXPECT_EQ(records.at(499), "the usual");
  EXPECT_EQ(records.at(500), "odd one");
  EXPECT_EQ(records.at(999), "the usual");
}

TEST(Budget, HoldsWhateverTheScheduleDoes) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    Needs needs = {1 + random() % 5000, 1 + random() % 5000, random() % 100, random() % 1000};
    size_t budget = needs.least() + random() % (size_t{1} << trial % 20);
    auto [schedule, room, buffers] = allot(budget, trial % 2 ? 1 << 30 : 0, needs, 100'000);
    ASSERT_LE(room, budget - needs.least() + needs.stepTape);
    for (int64_t held : {int64_t{0}, int64_t{1}, schedule.slots / 2, schedule.slots}) {
      size_t inMemory = buffers ? buffers : std::max<int64_t>(held - 1, 0);
      ASSERT_LE(inMemory * needs.snapshot +
                    schedule.capacity(schedule.slots - held) * needs.stepTape,
                room);
    }
  }
}

TEST(Budget, KeepsTapesShortWhereStepsRunTwiceAnyway) {
  constexpr size_t Budget = 256 << 20, Bytes = 32 << 10;
  Schedule longRun = allot(Budget, 0, {Bytes, Bytes}, 100'000).schedule;
  EXPECT_LE(longRun.capacity(longRun.slots) * Bytes, 8 << 20);
  EXPECT_LE(longRun.runs(100'000, longRun.slots), 200'000);
  Schedule shortRun = allot(Budget, 0, {Bytes, Bytes}, 7000).schedule;
  EXPECT_GE(shortRun.capacity(shortRun.slots), 7000);
}

TEST(Progress, TellsTheShareAndTheTimeLeft) {
  EXPECT_EQ(Progress::describe("reverse sweep", 100, 300, 30),
            "reverse sweep: 25% done, 1:30 left");
  EXPECT_EQ(Progress::describe("forward sweep", 100, {}, 30), "forward sweep: 100 steps done");
}

} // namespace
} // namespace ebb::runtime
