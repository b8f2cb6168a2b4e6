#include "core/plan/MinCut.h"

#include <gtest/gtest.h>

#include <random>

namespace {

constexpr unsigned Nodes = 9;

/// Sets of nodes are bit masks.
struct Graph {
  unsigned Sources, Sinks, Successors[Nodes], Costs[Nodes];

  bool isSeparatedBy(unsigned Cut) const {
    unsigned Reached = Sources & ~Cut;
    for (unsigned Round = 0; Round != Nodes; ++Round)
      for (unsigned Node = 0; Node != Nodes; ++Node)
        if (Reached >> Node & 1)
          Reached |= Successors[Node] & ~Cut;
    return (Reached & Sinks) == 0;
  }

  unsigned costOf(unsigned Cut) const {
    unsigned Sum = 0;
    for (unsigned Node = 0; Node != Nodes; ++Node)
      Sum += (Cut >> Node & 1) * Costs[Node];
    return Sum;
  }

  unsigned solve() const {
    ebb::NodeCut Solver;
    for (unsigned Cost : Costs)
      Solver.addNode(Cost);
    for (unsigned Node = 0; Node != Nodes; ++Node) {
      if (Sources >> Node & 1)
        Solver.markSource(Node);
      if (Sinks >> Node & 1)
        Solver.markSink(Node);
      for (unsigned Next = 0; Next != Nodes; ++Next)
        if (Successors[Node] >> Next & 1)
          Solver.addEdge(Node, Next);
    }
    unsigned Cut = 0;
    for (unsigned Node : Solver.solve())
      Cut |= 1U << Node;
    return Cut;
  }
};

TEST(MinCut, IsAsCheapAsAnyCut) {
  std::mt19937 Random(1);
  auto FewNodes = [&] {
    unsigned Half = Random();
    return static_cast<unsigned>(Half & Random()) % (1U << Nodes);
  };
  for (int Trial = 0; Trial != 300; ++Trial) {
    Graph G = {FewNodes(), FewNodes(), {}, {}};
    for (unsigned Node = 0; Node != Nodes; ++Node) {
      G.Successors[Node] = FewNodes();
      G.Costs[Node] = 1 + Random() % 9;
    }
    unsigned Found = G.solve();
    ASSERT_TRUE(G.isSeparatedBy(Found)) << "trial " << Trial;
    for (unsigned Other = 0; Other != 1U << Nodes; ++Other)
      ASSERT_FALSE(G.costOf(Other) < G.costOf(Found) && G.isSeparatedBy(Other))
          << "trial " << Trial;
  }
}

TEST(MinCut, BreaksTiesTowardsTheSinks) {
  Graph Path = {0b0001, 0b1000, {0b0010, 0b0100, 0b1000}, {1, 1, 1, 2, 1, 1, 1, 1, 1}};
  EXPECT_EQ(Path.solve(), 0b0100U);
}

} // namespace
