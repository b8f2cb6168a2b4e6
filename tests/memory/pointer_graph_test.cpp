#include "core/memory/PointerGraph.h"

#include <gmock/gmock.h>

namespace ebb {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class PointerGraphTest : public testing::Test {
protected:
  using Node = PointerGraph::Node;
  static constexpr PointerGraph::Cargo Mark = PointerGraph::FirstMark;
  static constexpr PointerGraph::Cargo All = PointerGraph::Everything;

  void solve() { ASSERT_TRUE(graph.solve(1'000'000)); }

  /// Whether a mark that is written to some bytes can be read from others.
  bool reads(Place at, int64_t size = 8) {
    Node reader = graph.readerOf(at, size);
    solve();
    return graph.marksOf(reader) & Mark;
  }
  void write(Place at, int64_t size = 8) { graph.mark(graph.writerOf(at, size), Mark); }

  PointerGraph graph;
  const unsigned a = graph.addObject(), b = graph.addObject();
  const Node p = graph.addNode(), q = graph.addNode();
};

TEST_F(PointerGraphTest, AnEdgeCarriesOnlyItsCargo) {
  Node r = graph.addNode();
  graph.connect(p, q, PointerGraph::Addresses, 16);
  graph.connect(p, r, Mark);
  graph.add(p, {a, 8});
  graph.mark(p, Mark);
  solve();
  EXPECT_THAT(graph.placesOf(q), ElementsAre(Place{a, 24}));
  EXPECT_EQ(graph.marksOf(q), 0U);
  EXPECT_THAT(graph.placesOf(r), IsEmpty());
  EXPECT_EQ(graph.marksOf(r), Mark);
}

TEST_F(PointerGraphTest, APointerThatStepsGetsAStride) {
  graph.add(p, {a, 56});
  graph.connect(p, p, All, -24);
  solve();
  EXPECT_THAT(graph.placesOf(p), ElementsAre(Place{a, 8, 24}));
}

TEST_F(PointerGraphTest, AHugeOffsetMayLeadAnywhere) {
  EXPECT_EQ(Place{a}.moved(INT64_MIN, 0), Place{a}.anywhere());
  EXPECT_EQ(Place{a}.moved(0, INT64_MAX), Place{a}.anywhere());
}

TEST_F(PointerGraphTest, FieldsOfAnArrayOfStructsAreApart) {
  write({a, 8, 24});
  EXPECT_TRUE(reads({a, 32}));
  EXPECT_TRUE(reads({a, 39}, 1));
  EXPECT_TRUE(reads({a, 0, 24}, 9));
  EXPECT_TRUE(reads({a, 0, 16}));
  EXPECT_FALSE(reads({a, 16, 24}, 16));
  EXPECT_FALSE(reads({b, 8, 24}));
}

TEST_F(PointerGraphTest, AnUnboundedWriteSparesWhatLiesBefore) {
  write({a, 16}, PointerGraph::Unbounded);
  EXPECT_TRUE(reads({a, 1 << 30}));
  EXPECT_FALSE(reads({a, 8}));
}

TEST_F(PointerGraphTest, AnObjectWithTooManyCellsLosesNothing) {
  for (int64_t field = 0; field < 2000; ++field)
    graph.readerOf({a, 8 * field}, 8);
  write({a, 8 * 1999});
  EXPECT_TRUE(reads({a, 8 * 1999}));
}

TEST_F(PointerGraphTest, RepeatedMovesWithinAnObjectEnd) {
  write({a, 8});
  graph.copy({a}, {a, 24}, PointerGraph::Unbounded, All);
  EXPECT_TRUE(reads({a, 8 + 24 * 5000}));
  EXPECT_FALSE(reads({a, 24}));
}

/// Each byte that some choice of the three addresses would copy must arrive.
TEST_F(PointerGraphTest, CopiesAgreeWithBytes) {
  for (int64_t writeStride : {0, 12, 16})
    for (int64_t copyStride : {0, 8, 24})
      for (int64_t size : {int64_t{3}, int64_t{20}, int64_t{400}, PointerGraph::Unbounded})
        for (int64_t from : {0, 5, 7}) {
          unsigned source = graph.addObject(), target = graph.addObject();
          graph.copy({source, from, copyStride}, {target, 2}, size, All);
          write({source, 4, writeStride}, 4);
          for (int64_t choice = 0; choice < 64; ++choice) {
            int64_t byte = 4 + choice % 4 + choice / 4 % 4 * writeStride;
            int64_t distance = byte - from - choice / 16 * copyStride;
            if (distance >= 0 && distance < size)
              EXPECT_TRUE(reads({target, 2 + distance}, 1));
          }
        }
}

TEST_F(PointerGraphTest, ACopyKeepsFieldsApart) {
  write({a, 8});
  write({a, 32});
  graph.copy({a}, {b, 64}, 24, All);
  EXPECT_TRUE(reads({b, 72}));
  EXPECT_FALSE(reads({b, 64}));
  EXPECT_FALSE(reads({b, 96}));
}

TEST_F(PointerGraphTest, AWatcherSeesPlacesFromBeforeAndAfter) {
  std::set<Place> seen;
  graph.add(p, {a});
  graph.watch(p, [&](Place place) { seen.insert(place); });
  graph.add(q, {b, 8});
  graph.connect(q, p, All);
  solve();
  EXPECT_THAT(seen, ElementsAre(Place{a}, Place{b, 8}));
}

TEST_F(PointerGraphTest, AMergedObjectBecomesTheUnknownOne) {
  graph.mergeIntoUnknown(a);
  graph.add(p, {a, 8});
  EXPECT_THAT(graph.placesOf(p), ElementsAre(Place{PointerGraph::Unknown}.anywhere()));
}

TEST_F(PointerGraphTest, AnObjectThatIsMergedLateGoesNoFurther) {
  graph.connect(p, q, All);
  graph.add(p, {a});
  graph.add(p, {b});
  EXPECT_THAT(graph.objectsInSetsOf(2), ElementsAre(a, b));
  EXPECT_THAT(graph.objectsInSetsOf(3), IsEmpty());
  graph.mergeIntoUnknown(a);
  solve();
  EXPECT_THAT(graph.placesOf(q), ElementsAre(Place{PointerGraph::Unknown}.anywhere(), Place{b}));
}

TEST_F(PointerGraphTest, SaysIfItHasNotFinished) {
  graph.connect(p, q, All);
  graph.add(p, {a});
  EXPECT_FALSE(graph.solve(1));
  solve();
  EXPECT_THAT(graph.placesOf(q), ElementsAre(Place{a}));
}

} // namespace
} // namespace ebb
