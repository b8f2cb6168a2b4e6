// The parts of the runtime that every request uses: the mirror, the tape and untyped adjoints.
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/tape/fresh_pages.h"
#include "runtime/tape/sweep.h"
#include "runtime/threads/adjoint_lock.h"

#include <gtest/gtest.h>
#include <random>
#include <set>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <optional>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <thread>

namespace ebb::runtime {
namespace {

using Ranges = std::vector<Range>;

intptr_t addressOf(const void *memory) { return reinterpret_cast<intptr_t>(memory); }

TEST(Mappings, CoalesceJoinsAcrossSmallGaps) {
  Ranges ranges = {{0, 10}, {2, 5}, {12, 20}, {23, 30}};
  EXPECT_EQ(coalesce(ranges, 0), (Ranges{{0, 10}, {12, 20}, {23, 30}}));
  EXPECT_EQ(coalesce(ranges, 2), (Ranges{{0, 20}, {23, 30}}));
}

TEST(Mappings, SubtractLeavesWhatNoHoleCovers) {
  EXPECT_EQ(subtract({10, 50}, {{0, 15}, {20, 30}, {60, 70}}), (Ranges{{15, 20}, {30, 50}}));
  EXPECT_EQ(subtract({10, 50}, {{0, 10}, {50, 60}}), (Ranges{{10, 50}}));
  EXPECT_EQ(subtract({10, 50}, {{10, 50}}), Ranges{});
}

double global;

TEST(Mappings, AreSortedAndHoldEachKindOfMemory) {
  double local = 0;
  std::vector<double> heap(1);
  Ranges mappings = readMappings();
  EXPECT_TRUE(std::ranges::is_sorted(mappings, {}, &Range::begin));
  for (const double *real : {&global, &local, heap.data()})
    EXPECT_TRUE(std::ranges::any_of(mappings, [&](Range mapping) {
      return mapping.contains({addressOf(real), addressOf(real + 1)});
    }));
}

TEST(Mirror, IsZeroBetweenLeases) {
  double local = 0;
  std::vector<double> small(1), large(1 << 20);
  for (int round = 0; round < 3; ++round) {
    PlaneLease lease;
    for (const double *real : {&global, &local, small.data(), large.data(), &large.back()})
      EXPECT_EQ(std::exchange(*Plane{lease.offset(), sizeof(double)}.of(real), 1), 0);
  }
  EXPECT_EQ(global, 0);
}

TEST(Mirror, LeasesAtTheSameTimeAreApart) {
  PlaneLease first, second;
  *Plane{first.offset(), sizeof(double)}.of(&global) = 1;
  EXPECT_EQ((*Plane{second.offset(), sizeof(double)}.of(&global)), 0);
}

// AddressSanitizer cannot run under a limit on the address space.
#if !__has_feature(address_sanitizer)
/// A limit makes the margins narrow, so that the middle of a gap between mappings has no mirror.
/// Maps a page where that would be. Returns what is left in it after the lease.
char markBesidePlane() {
  constexpr intptr_t Limit = intptr_t{2} << 30, Gap = 56 << 20;
  const rlimit limit = {Limit, Limit};
  setrlimit(RLIMIT_AS, &limit);
  auto map = [](char *at, size_t bytes, int flags) {
    flags |= MAP_PRIVATE | MAP_ANONYMOUS;
    return static_cast<char *>(mmap(at, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
  };
  char *gap = map(nullptr, Gap + 2 * Page, 0) + Page, *mark;
  munmap(gap, Gap);
  {
    PlaneLease lease;
    mark = map(gap + Gap / 2 + (lease.offset() & -Page), Page, MAP_FIXED_NOREPLACE);
    *mark = 7;
  }
  return *mark;
}

TEST(Mirror, CleansNothingButItself) {
  GTEST_FLAG_SET(death_test_style, "threadsafe"); // A new process, which has no mirror yet.
  EXPECT_EXIT(std::exit(markBesidePlane()), testing::ExitedWithCode(7), "");
}
#endif

TEST(Tape, KeepsWhatWasWrittenAcrossChunks) {
  Tape tape;
  {
    ContextScope scope({.tape = &tape});
    std::vector<std::span<char>> slabs;
    for (size_t bytes : {size_t{3}, size_t{40} << 20, size_t{16}, size_t{31} << 20, size_t{8}}) {
      std::span<char> slab = slabs.emplace_back(allocateArrayOnTape<char>(bytes));
      EXPECT_EQ(addressOf(slab.data()) % abi::TapeAlignment, 0);
      slab.front() = slab.back() = static_cast<char>(slabs.size());
    }
    for (size_t i = 0; i < slabs.size(); ++i)
      EXPECT_EQ(slabs[i].front() + slabs[i].back(), 2 * (i + 1));
  }
  EXPECT_GE(tape.size(), size_t{71} << 20);
}

TEST(Tape, ReusesItsMemoryUnderANewIdentity) {
  Tape tape;
  auto tapeOneSlab = [&] {
    ContextScope scope({.tape = &tape});
    return allocateOnTape(100);
  };
  void *first = tapeOneSlab();
  uint64_t identity = tape.identity();
  EXPECT_EQ(tape.size(), 104);
  tape.reset();
  EXPECT_EQ(tape.size(), 0);
  EXPECT_NE(tape.identity(), identity);
  EXPECT_EQ(tapeOneSlab(), first);
}

TEST(FreshPages, AreFetchedOnASecondCoreAndKeepTheirBytes) {
  constexpr size_t Pages = 8;
  auto awaitFetching = [] {
    while (isFetchingPages())
      std::this_thread::yield();
  };
  void *memory =
      mmap(nullptr, Pages * HugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::span mapping(static_cast<char *>(memory), Pages * HugePage);
  mapping[2 * HugePage] = 7;
  awaitFetching();
  fetchPagesAhead(mapping);
  mapping[3 * HugePage] = 8;
  awaitFetching();

  cpu_set_t cores;
  ASSERT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  unsigned char resident = 0;
  ASSERT_EQ(mincore(&mapping[(Pages - 1) * HugePage], 1, &resident), 0);
  EXPECT_EQ(resident & 1, CPU_COUNT(&cores) > 1);
  EXPECT_EQ(std::accumulate(mapping.begin(), mapping.end(), 0), 7 + 8);
  munmap(memory, mapping.size());
}

/// Runs each test inside a request with both planes.
class InRequest : public testing::Test {
protected:
  InRequest() {
    current.adjoints = {{{{doubles.offset(), floats.offset()}}}, /*withFloats=*/true};
    scope.emplace(Context{.request = &current, .sweep = Sweep::Reverse, .tape = &tape});
  }

  /// Calls work(0) to work(count - 1), each in a thread of its own.
  template <class Work> void inThreads(int count, Work work) {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < count; ++thread)
      threads.emplace_back([&, thread] {
        ContextScope worker({.request = &current, .sweep = Sweep::Reverse, .concurrent = true});
        work(thread);
      });
  }

  PlaneLease doubles, floats;
  Tape tape;
  Request current;
  std::optional<ContextScope> scope;
};

TEST_F(InRequest, ActionsRunLastFirstAndAsOftenAsAsked) {
  std::vector<int> order;
  Recording recording;
  recording.capture([&] {
    for (int i = 1; i <= 3; ++i)
      onReverse([&order, i] { order.push_back(i); });
  });
  recording.reverse();
  recording.reverse();
  EXPECT_EQ(order, (std::vector{3, 2, 1, 3, 2, 1}));
}

TEST_F(InRequest, RanksThatMeetOftenTouchTheirPagesAhead) {
  auto isResident = [](char *address) {
    unsigned char resident = 0;
    mincore(address - addressOf(address) % Page, 1, &resident);
    return resident & 1;
  };
  constexpr size_t Bytes = 64 * HugePage;
  auto *block = static_cast<char *>(
      mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  __ebb_thread.tapeTop = block;
  __ebb_thread.tapeEnd = block + Bytes;
  bool wasAhead = false;
  for (int meeting = 0; meeting < 40; ++meeting) {
    allocateOnTape(HugePage / 2);
    fetchPagesInStep();
    char *next = __ebb_thread.tapeTop + (-addressOf(__ebb_thread.tapeTop) & (HugePage - 1));
    wasAhead |= isResident(next + HugePage);
    EXPECT_FALSE(isResident(next + 9 * HugePage));
  }
  EXPECT_TRUE(wasAhead);
  __ebb_thread.tapeTop = __ebb_thread.tapeEnd = nullptr;
  munmap(block, Bytes);
}

TEST_F(InRequest, KeepCopiesARangeOnlyWhenItHasChanged) {
  std::vector<double> field(100, 1);
  auto keep = [&] {
    intptr_t begin = addressOf(field.data());
    return Plane{__ebb_keep(begin, begin + 800, 0), sizeof(double)}.of(field.data());
  };
  const double *first = keep();
  EXPECT_EQ((addressOf(first) - addressOf(field.data())) % 64, 0);
  EXPECT_EQ(keep(), first);
  field[99] = 2;
  EXPECT_EQ(keep()[99], 2);
  EXPECT_EQ(first[99], 1);
}

TEST_F(InRequest, ACopyGrowsByAHalo) {
  static double field[1000];
  std::ranges::fill(field, 1);
  auto keep = [&](int halo) {
    intptr_t distance = __ebb_keep(addressOf(field + 4 - halo), addressOf(field + 996 + halo), 0);
    return Plane{distance, sizeof(double)}.of(field);
  };
  const double *inner = keep(0);
  field[0] = field[999] = 2;
  EXPECT_EQ(keep(4), inner);
  EXPECT_EQ(std::vector(inner, inner + 1000), std::vector(field, field + 1000));
  field[999] = 3;
  EXPECT_EQ(keep(0), inner);
  void *before = __ebb_revision();
  EXPECT_EQ(keep(4)[999], 3);
  __ebb_restore_revision(before);
  EXPECT_EQ(inner[999], 2);
}

TEST_F(InRequest, NothingIsComparedTwiceInOnePeriod) {
  static double field[100];
  auto keep = [&](int begin, int end, uint64_t period) {
    intptr_t distance = __ebb_keep(addressOf(field + begin), addressOf(field + end), period);
    return Plane{distance, sizeof(double)}.of(field);
  };
  const double *first = keep(0, 100, 0);
  uint64_t period = __ebb_begin_period();
  EXPECT_EQ(keep(30, 60, period), first);
  field[40] = 1;
  EXPECT_EQ(keep(20, 70, period), first);
  field[75] = 1;
  EXPECT_EQ(keep(50, 80, period)[75], 1);
  field[55] = 1;
  EXPECT_EQ(keep(50, 80, __ebb_begin_period())[55], 1);
}

TEST_F(InRequest, AFewChangesTakeLittleRoomUnlessTheRequestIsRecorded) {
  std::vector<double> field(4000, 1);
  auto roomFor = [&](size_t changed) {
    std::ranges::for_each_n(field.begin(), changed, [](double &cell) { ++cell; });
    __ebb_keep(addressOf(field.data()), addressOf(field.data() + field.size()), 0);
    return __ebb_bytes_just_kept();
  };
  EXPECT_GE(roomFor(0), 32000);
  EXPECT_LT(roomFor(100), 1200);
  EXPECT_GE(roomFor(3900), 32000);
  current.recorded = true;
  roomFor(0);
  EXPECT_GE(roomFor(100), 32000);
}

TEST_F(InRequest, EveryCopyKeepsWhatItsRangeHeld) {
  struct Kept {
    const unsigned char *copy;
    std::vector<unsigned char> bytes;
    void *revision;
  };
  std::vector<unsigned char> memory(20000);
  std::vector<Kept> all;
  std::mt19937 random(1);
  for (size_t turn = 0, begin = 0; turn < 5000; ++turn) {
    if (random() % 4 == 0)
      ++memory[random() % memory.size()];
    size_t size = 1 + random() % (random() % 8 ? 400 : 5000);
    begin = (random() % 8 ? begin + random() % 500 : random()) % (memory.size() - size);
    const unsigned char *first = &memory[begin];
    intptr_t distance = __ebb_keep(addressOf(first), addressOf(first + size), 0);
    all.push_back({first + distance, {first, first + size}, __ebb_revision()});
  }
  std::ranges::shuffle(all, random);
  for (const auto &[copy, bytes, revision] : all) {
    __ebb_restore_revision(revision);
    ASSERT_TRUE(std::equal(bytes.begin(), bytes.end(), copy));
  }
}

[[gnu::noinline, clang::disable_tail_calls]] intptr_t keepAtOnePlace(intptr_t begin, intptr_t end) {
  return __ebb_keep(begin, end, 0);
}

TEST_F(InRequest, RowsAndTheirArrayShareOneCopyOnceItsReachIsKnown) {
  static double field[50][40];
  std::set<intptr_t> distances;
  for (double step : {1, 2, 3}) {
    std::fill_n(&field[0][0], 50 * 40, step);
    distances.clear();
    for (double(&row)[40] : field)
      distances.insert(keepAtOnePlace(addressOf(row + 2), addressOf(row + 38)));
    distances.insert(__ebb_keep(addressOf(field[0] + 2), addressOf(field[49] + 38), 0));
  }
  EXPECT_EQ(distances.size(), 1);
}

TEST_F(InRequest, RoomThatStaysEmptyIsNotGivenAgain) {
  constexpr int Order = 300;
  static double matrix[Order][Order];
  size_t asked = 0, taken = 0;
  for (int k = 0; k < Order / 2; ++k)
    for (int i = k + 1; i < Order; ++i)
      for (double *row : {matrix[k], matrix[i]}) {
        keepAtOnePlace(addressOf(row + k), addressOf(row + Order));
        asked += (Order - k) * sizeof(double);
        taken += __ebb_bytes_just_kept();
        std::fill(row + k, row + Order, k * Order + i);
      }
  EXPECT_LT(taken, 2 * asked + sizeof matrix);
}

TEST_F(InRequest, ARowThatHasStoppedChangingIsSharedAgain) {
  static double row[50];
  auto keep = [] {
    return Plane{keepAtOnePlace(addressOf(row), addressOf(row + 50)), sizeof(double)}.of(row);
  };
  for (int turn = 1; turn <= 20000; ++turn) {
    row[49] = turn;
    ASSERT_EQ(keep()[49], turn);
  }
  std::set<const double *> copies;
  for (int turn = 0; turn < 20000; ++turn)
    copies.insert(keep());
  EXPECT_LT(copies.size(), 5000);
}

TEST_F(InRequest, ACacheEntryHoldsWhileItsInputsAndIndicesDo) {
  static const abi::InspectorCacheLayout Loop = {1, 1, 1}, Other = Loop;
  std::vector<int> indices(100, 1);
  intptr_t begin = addressOf(indices.data()), end = begin + 400;
  const std::vector<intptr_t> found = {7, 42, begin, end, __ebb_keep_indices(begin, end, 0)};
  auto recall = [&](const abi::InspectorCacheLayout &loop, intptr_t input) {
    std::vector<intptr_t> words = {input, -1, -1, -1, -1};
    bool known = __ebb_recall(&loop, words.data());
    EXPECT_EQ(words, known ? found : (std::vector<intptr_t>{input, 0, 0, 0, 0}));
    return known;
  };
  EXPECT_FALSE(recall(Loop, 7));
  __ebb_remember(&Loop, found.data());
  EXPECT_TRUE(recall(Loop, 7));
  EXPECT_FALSE(recall(Loop, 8));
  EXPECT_FALSE(recall(Other, 7));
  indices[99] = 2;
  EXPECT_FALSE(recall(Loop, 7));
}

TEST(AccessRanges, OnlyWrittenOnesMustBeApart) {
  auto disjoint = [](std::vector<abi::AccessRange> ranges) {
    return __ebb_disjoint(ranges.data(), 1, ranges.size());
  };
  EXPECT_TRUE(disjoint({{0, 8}, {8, 24}, {16, 32}}));
  EXPECT_FALSE(disjoint({{0, 9}, {16, 32}, {8, 24}}));
}

template <class Real> Real *derivativeOf(const Real *primal) {
  return mirror().lanes.front().of(primal);
}

template <class Real> void expectMovesTransposed() {
  constexpr int Size = 12, From = 4;
  for (int to = 0; to + 4 <= Size; ++to) {
    Real memory[Size], *adjoints = derivativeOf(memory), wanted[Size];
    std::iota(adjoints, adjoints + Size, 1);
    std::iota(wanted, wanted + Size, 1);
    std::fill_n(wanted + to, 4, 0);
    for (int i = 0; i < 4; ++i)
      wanted[From + i] += adjoints[to + i];
    __ebb_reverse_move(memory + to, memory + From, 4 * sizeof(Real));
    EXPECT_TRUE(std::equal(wanted, wanted + Size, adjoints)) << "to " << to;
    clearDerivatives(memory, sizeof memory);
  }
}

TEST_F(InRequest, ReverseMoveAllowsEveryOverlap) {
  expectMovesTransposed<double>();
  expectMovesTransposed<float>();
}

TEST_F(InRequest, ReverseMoveAddsRealsThatPassThroughAPackedBuffer) {
  static double source = 0, target = 0;
  alignas(8) static char buffer[24];
  *derivativeOf(&source) = 0.1;
  for (int use = 0; use < 2; ++use) {
    *derivativeOf(&target) = 0.3;
    __ebb_reverse_move(&target, buffer + 3, sizeof target);
  }
  __ebb_reverse_move(buffer + 3, &source, sizeof source);
  EXPECT_EQ(*derivativeOf(&source), 0.1 + (0.3 + 0.3));
  Plane plane = mirror().lanes.front().plane(sizeof(double));
  EXPECT_EQ(std::count(plane.of(buffer), plane.of(buffer + 24), 0), 24);
}

TEST_F(InRequest, PiecesOfRealsAreMovedButNeverAdded) {
  static double source = 0, target = 0;
  auto moveInHalves = [] {
    *derivativeOf(&target) = 0.1;
    for (int at : {0, 4})
      __ebb_reverse_move(reinterpret_cast<char *>(&target) + at,
                         reinterpret_cast<char *>(&source) + at, 4);
  };
  moveInHalves();
  EXPECT_EQ(*derivativeOf(&source), 0.1);
  EXPECT_EXIT(moveInHalves(), testing::ExitedWithCode(1), "ebb: .* copied in pieces");
}

void addThroughBuffer(std::span<const double> reals, size_t stride) {
  intptr_t begin = addressOf(reals.data()), end = addressOf(reals.data() + reals.size());
  Plane buffer = {__ebb_open_updates(begin, end, abi::DoublePlane), sizeof(double)};
  for (size_t i = 0; i < reals.size(); i += stride)
    *buffer.of(&reals[i]) += 1;
  __ebb_close_updates(begin, end, abi::DoublePlane, buffer.offset);
}

TEST_F(InRequest, BufferedAndLockedUpdatesAllArrive) {
  constexpr int Threads = 4, Rounds = 100;
  std::vector<double> shared(3000);
  inThreads(Threads, [&](int thread) {
    for (int round = 0; round < Rounds; ++round) {
      if (thread % 2) {
        addThroughBuffer(shared, 1);
        continue;
      }
      for (const double &real : shared) {
        AdjointLock lock(&real);
        *derivativeOf(&real) += 1;
      }
    }
  });
  const double *adjoints = derivativeOf(shared.data());
  EXPECT_EQ(std::count(adjoints, adjoints + shared.size(), Threads * Rounds), shared.size());
}

/// A real between two that are read may be another thread's own, which it updates without a lock.
/// Adding zero to it would be a race, and shows here by turning -0 into +0.
TEST_F(InRequest, ABufferLeavesTheGapsInItsRangeAlone) {
  std::vector<double> records(99);
  double *adjoints = derivativeOf(records.data());
  std::fill_n(adjoints, records.size(), -0.0);
  inThreads(1, [&](int) { addThroughBuffer(records, 2); });
  for (size_t i = 0; i < records.size(); ++i)
    ASSERT_TRUE(i % 2 ? std::signbit(adjoints[i]) : adjoints[i] == 1) << "at " << i;
}

TEST(Digamma, HasTheKnownValues) {
  using std::numbers::egamma, std::numbers::ln2, std::numbers::pi;
  EXPECT_DOUBLE_EQ(__ebb_digamma(1), -egamma);
  EXPECT_DOUBLE_EQ(__ebb_digamma(0.5), -egamma - 2 * ln2);
  EXPECT_DOUBLE_EQ(__ebb_digamma(0.25), -egamma - pi / 2 - 3 * ln2);
  EXPECT_DOUBLE_EQ(__ebb_digamma(1e-300), -1e300);
  EXPECT_DOUBLE_EQ(__ebb_digamma(1e300), std::log(1e300));
  EXPECT_TRUE(std::isinf(__ebb_digamma(-2)));
}

TEST(Digamma, ObeysItsRecurrence) {
  for (double x = -20.375; x < 40; x += 0.5)
    EXPECT_NEAR(__ebb_digamma(x + 1) - __ebb_digamma(x), 1 / x, 1e-14) << "at " << x;
}

} // namespace
} // namespace ebb::runtime
