//===- MinCut.cpp - The cheapest set of nodes that separates two others ---===//
//
// Dinic's algorithm for the maximum flow. Distances are measured from the sink, so that the last
// search also finds the cut that lies nearest to it.
//
//===----------------------------------------------------------------------===//

#include "core/plan/MinCut.h"

#include <algorithm>
#include <utility>

namespace ebb {

unsigned NodeCut::addNode(double Cost) {
  unsigned Node = Leaving.size() / 2 - 1;
  Leaving.resize(Leaving.size() + 2, NoArc);
  connect(into(Node), outOf(Node), Cost);
  return Node;
}

void NodeCut::connect(unsigned From, unsigned To, double Capacity) {
  Arcs.push_back({To, std::exchange(Leaving[From], Arcs.size()), Capacity});
  Arcs.push_back({From, std::exchange(Leaving[To], Arcs.size()), 0});
}

void NodeCut::measureDistancesToSink() {
  Distance.assign(Leaving.size(), -1);
  Distance[Sink] = 0;
  std::vector<unsigned> Queue = {Sink};
  for (size_t Next = 0; Next != Queue.size(); ++Next)
    for (unsigned Back = Leaving[Queue[Next]]; Back != NoArc; Back = Arcs[Back].Next)
      if (unsigned From = Arcs[Back].To; Arcs[Back ^ 1].Capacity > 0 && Distance[From] < 0) {
        Distance[From] = Distance[Queue[Next]] + 1;
        Queue.push_back(From);
      }
}

double NodeCut::push(unsigned Vertex, double Most) {
  if (Vertex == Sink)
    return Most;
  for (unsigned &Index = Untried[Vertex]; Index != NoArc; Index = Arcs[Index].Next) {
    Arc &Along = Arcs[Index];
    if (Along.Capacity <= 0 || Distance[Along.To] != Distance[Vertex] - 1)
      continue;
    if (double Pushed = push(Along.To, std::min(Most, Along.Capacity)); Pushed > 0) {
      Along.Capacity -= Pushed;
      Arcs[Index ^ 1].Capacity += Pushed;
      return Pushed;
    }
  }
  return 0;
}

std::vector<unsigned> NodeCut::solve() {
  for (measureDistancesToSink(); Distance[Source] >= 0; measureDistancesToSink()) {
    Untried = Leaving;
    while (push(Source, Unlimited) > 0)
      ;
  }
  std::vector<unsigned> Cut;
  for (unsigned Node = 0; outOf(Node) < Leaving.size(); ++Node)
    if (Distance[into(Node)] < 0 && Distance[outOf(Node)] >= 0)
      Cut.push_back(Node);
  return Cut;
}

} // namespace ebb
