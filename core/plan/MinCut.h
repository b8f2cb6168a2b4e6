//===- MinCut.h - The cheapest set of nodes that separates two others -----===//
//
// The planner tapes the cheapest set of values from which all that the reverse sweep reads can be
// recomputed. That is a minimum cut of nodes, which this finds. It knows nothing of LLVM. Costs
// must not be negative.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PLAN_MINCUT_H
#define EBB_CORE_PLAN_MINCUT_H

#include <vector>

namespace ebb {

class NodeCut {
public:
  unsigned addNode(double Cost);
  void addEdge(unsigned From, unsigned To) { connect(outOf(From), into(To), Unlimited); }
  /// Adds to the cost of each cut that leaves a node on the side of the sinks.
  void chargeBeyondCut(unsigned Node, double Cost) { connect(Source, into(Node), Cost); }
  void markSource(unsigned Node) { chargeBeyondCut(Node, Unlimited); }
  void markSink(unsigned Node) { connect(outOf(Node), Sink, Unlimited); }

  /// The nodes of least total cost that meet every path from a source to a sink, ends included.
  /// Among equals, those nearest to the sinks.
  std::vector<unsigned> solve();

private:
  /// Each node is an arc between two vertices, whose capacity is its cost. Arcs come in pairs.
  struct Arc {
    unsigned To;
    /// The next arc that leaves the same vertex.
    unsigned Next;
    double Capacity;
  };
  static constexpr unsigned Source = 0, Sink = 1, NoArc = ~0U;
  static constexpr double Unlimited = 1e300;
  static unsigned into(unsigned Node) { return 2 + 2 * Node; }
  static unsigned outOf(unsigned Node) { return 3 + 2 * Node; }

  void connect(unsigned From, unsigned To, double Capacity);
  void measureDistancesToSink();
  double push(unsigned Vertex, double Most);

  std::vector<Arc> Arcs;
  /// The first arc that leaves each vertex.
  std::vector<unsigned> Leaving = {NoArc, NoArc};
  std::vector<int> Distance;
  std::vector<unsigned> Untried;
};

} // namespace ebb

#endif
