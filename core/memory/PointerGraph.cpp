//===- PointerGraph.cpp - Sets of addresses, and how they flow ------------===//

#include "core/memory/PointerGraph.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ebb {

/// The least number that is not negative and a multiple of `Modulus` from `X`.
static int64_t residue(int64_t X, int64_t Modulus) { return (X % Modulus + Modulus) % Modulus; }

Place Place::moved(int64_t By, int64_t Steps) const {
  constexpr int64_t Far = int64_t{1} << 46;
  if (By <= -Far || By >= Far || Steps <= -Far || Steps >= Far || std::abs(Offset + By) >= Far)
    return anywhere();
  int64_t Common = std::gcd(Stride, Steps);
  return {Object, Common ? residue(Offset + By, Common) : Offset + By, Common};
}

bool overlap(Place X, int64_t SizeOfX, Place Y, int64_t SizeOfY) {
  int64_t Common = std::gcd(X.Stride, Y.Stride), Distance = Y.Offset - X.Offset;
  if (!Common)
    return Distance < SizeOfX && -Distance < SizeOfY;
  Distance = residue(Distance, Common);
  return Distance < SizeOfX || Common - Distance < SizeOfY;
}

PointerGraph::Node PointerGraph::addNode() {
  Nodes.emplace_back();
  return Nodes.size() - 1;
}

unsigned PointerGraph::addObject() {
  Objects.emplace_back();
  return Objects.size() - 1;
}

/// Two places in one object are joined into one with a stride. A stride can only shrink to a
/// divisor, so a pointer that steps through an array soon stops changing.
void PointerGraph::add(Node To, Place P) {
  ++Steps;
  if (isUnknown(P.Object))
    P = Place{Unknown}.anywhere();
  std::vector<Place> &Places = Nodes[To].Places;
  auto Known = std::ranges::lower_bound(Places, P.Object, {}, &Place::Object);
  if (Known == Places.end() || Known->Object != P.Object) {
    Places.insert(Known, P);
  } else {
    P = P.moved(0, Known->Stride).moved(0, Known->Offset - P.Offset);
    if (P == std::exchange(*Known, P))
      return;
  }
  Grown.emplace_back(To, P);
}

void PointerGraph::mark(Node To, Cargo Marks) {
  if (Cargo New = Marks & ~Addresses & ~Nodes[To].Marks) {
    Nodes[To].Marks |= New;
    Marked.push_back(To);
  }
}

void PointerGraph::connect(Node From, Node To, Cargo Carried, int64_t Offset, int64_t Stride) {
  ++Steps;
  Nodes[From].Edges.push_back({To, Carried, Offset, Stride});
  mark(To, Nodes[From].Marks & Carried);
  if (Carried & Addresses)
    for (Place P : std::vector(Nodes[From].Places))
      add(To, P.moved(Offset, Stride));
}

void PointerGraph::watch(Node Pointer, std::function<void(Place)> Watcher) {
  Nodes[Pointer].Watchers.push_back(Watchers.size());
  for (Place P : Nodes[Pointer].Places)
    Untold.emplace_back(Watchers.size(), P);
  Watchers.push_back(std::move(Watcher));
}

PointerGraph::Cell PointerGraph::cellAt(Place P, int64_t Size) {
  constexpr size_t MostCells = 1024;
  ObjectData &Object = Objects[P.Object];
  bool Whole = P.Object == Unknown || (P.Stride && Size >= P.Stride);
  if (Whole || (Object.Cells.size() >= MostCells && !Object.Cells.contains({P, Size}))) {
    P = P.anywhere();
    Size = 1;
  }
  if (auto Known = Object.Cells.find({P, Size}); Known != Object.Cells.end())
    return Known->second;
  Cell New = {P, Size, addNode(), addNode()};
  for (const auto &[Key, Other] : Object.Cells)
    if (overlap(P, Size, Other.At, Other.Size)) {
      connect(New.Writer, Other.Reader, Everything);
      connect(Other.Writer, New.Reader, Everything);
    }
  // The unknown object would otherwise hand each reader all that has ever been written to it.
  if (P.Object != Unknown)
    connect(New.Writer, New.Reader, Everything);
  for (const Copy &Each : Object.CopiesOut)
    Uncopied.emplace_back(New, Each);
  return Object.Cells[{P, Size}] = New;
}

void PointerGraph::copy(Place From, Place To, int64_t Size, Cargo Carried) {
  if (isUnknown(From.Object) || isUnknown(To.Object))
    return connect(readerOf(From, Size), writerOf(To, Size), Carried);
  Copy How = {From, To, Size, Carried};
  if (Objects[From.Object].CopiesOut.insert(How).second)
    for (const auto &[Key, Source] : Objects[From.Object].Cells)
      Uncopied.emplace_back(Source, How);
}

void PointerGraph::copyCell(const Cell &Source, const Copy &How) {
  constexpr int64_t MostRepeats = 16;
  if (!overlap(How.From, How.Size, Source.At, Source.Size))
    return;
  auto CopyTo = [&](Place To, int64_t Size) {
    connect(Source.Writer, writerOf(To, Size), How.Carried);
  };
  int64_t Common = std::gcd(How.From.Stride, Source.At.Stride);
  int64_t Start = Source.At.Offset - How.From.Offset;
  if (How.Size == Unbounded) {
    // A move within an object may be repeated, as it is by insertions into a vector.
    int64_t Shift = How.From.Object == How.To.Object ? How.To.Offset - How.From.Offset : 0;
    return CopyTo(How.To.moved(Start, Common).moved(0, Shift), Source.Size);
  }
  if (Common && (How.Size + Source.Size) / Common > MostRepeats)
    return CopyTo(How.To, How.Size);
  if (Common)
    Start = residue(Start + Source.Size - 1, Common) - (Source.Size - 1);
  do {
    int64_t Begin = std::max<int64_t>(Start, 0), End = std::min(Start + Source.Size, How.Size);
    CopyTo(How.To.moved(Begin, 0), End - Begin);
    Start += Common;
  } while (Common && Start < How.Size);
}

void PointerGraph::handOn(Node From, Place P) {
  const NodeData &Source = Nodes[From];
  // It has grown again since, and will come up once more.
  if (*std::ranges::lower_bound(Source.Places, P.Object, {}, &Place::Object) != P)
    return;
  if (Objects[P.Object].Merged)
    return add(From, P);
  for (const Edge &Each : Source.Edges)
    if (Each.Carried & Addresses)
      add(Each.To, P.moved(Each.Offset, Each.Stride));
  for (unsigned Watcher : Source.Watchers)
    Untold.emplace_back(Watcher, P);
}

std::set<unsigned> PointerGraph::objectsInSetsOf(size_t LeastSize) const {
  std::set<unsigned> Found;
  for (const NodeData &Each : Nodes)
    if (Each.Places.size() >= LeastSize)
      for (Place P : Each.Places)
        Found.insert(P.Object);
  return Found;
}

std::vector<PointerGraph::Node>
PointerGraph::readersBehind(const std::vector<Node> &Pointers) const {
  std::set<unsigned> Seen;
  std::vector<Node> Readers;
  for (Node Pointer : Pointers)
    for (Place At : placesOf(Pointer))
      if (Seen.insert(At.Object).second)
        for (const auto &[Key, Each] : Objects[At.Object].Cells)
          Readers.push_back(Each.Reader);
  return Readers;
}

std::set<unsigned> PointerGraph::objectsReachedFrom(std::vector<unsigned> Roots) const {
  std::set<unsigned> Found;
  while (!Roots.empty()) {
    unsigned Next = Roots.back();
    Roots.pop_back();
    if (Found.insert(Next).second)
      for (const auto &[Key, Each] : Objects[Next].Cells)
        for (Place Held : placesOf(Each.Writer))
          Roots.push_back(Held.Object);
  }
  return Found;
}

template <class T> static T takeFirst(std::deque<T> &Queue) {
  T First = Queue.front();
  Queue.pop_front();
  return First;
}

bool PointerGraph::solve(uint64_t MostSteps) {
  for (; Steps < MostSteps; ++Steps)
    if (!Grown.empty()) {
      auto [From, P] = takeFirst(Grown);
      handOn(From, P);
    } else if (!Untold.empty()) {
      auto [Watcher, P] = takeFirst(Untold);
      Watchers[Watcher](P);
    } else if (!Uncopied.empty()) {
      auto [Source, How] = takeFirst(Uncopied);
      copyCell(Source, How);
    } else if (!Marked.empty()) {
      const NodeData &From = Nodes[takeFirst(Marked)];
      for (const Edge &Each : From.Edges)
        mark(Each.To, From.Marks & Each.Carried);
    } else {
      return true;
    }
  return false;
}

} // namespace ebb
