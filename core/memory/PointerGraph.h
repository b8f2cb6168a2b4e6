//===- PointerGraph.h - Sets of addresses, and how they flow --------------===//
//
// The solver of an inclusion-based points-to analysis (Andersen's) that tells fields apart. It
// knows nothing of LLVM.
//
// A node holds a set of places, and some marks. Both flow along edges until nothing grows. Memory
// is made of *cells*, one for each pattern of bytes that is accessed in an object. What is written
// to a cell can be read from all that overlap it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_MEMORY_POINTERGRAPH_H
#define EBB_CORE_MEMORY_POINTERGRAPH_H

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <vector>

namespace ebb {

/// The addresses Offset + k * Stride in an object, for all integers k. A field of a struct has no
/// stride, and a field in an array of structs has the struct's size.
struct Place {
  unsigned Object;
  int64_t Offset = 0, Stride = 0;

  Place moved(int64_t By, int64_t Steps) const;
  Place anywhere() const { return {Object, 0, 1}; }
  auto operator<=>(const Place &) const = default;
};

/// Whether so many bytes at one place may be among those at another place of the same object.
bool overlap(Place X, int64_t SizeOfX, Place Y, int64_t SizeOfY);

class PointerGraph {
public:
  using Node = unsigned;
  /// What flows along an edge. The client gives meaning to the marks.
  using Cargo = unsigned;
  static constexpr Cargo Addresses = 1, FirstMark = 2, Everything = ~0U;
  /// The size of an access that may reach to the end of its object.
  static constexpr int64_t Unbounded = int64_t{1} << 50;
  /// Stands for all objects that have been merged into it.
  static constexpr unsigned Unknown = 0;

  PointerGraph() { addObject(); }

  Node addNode();
  unsigned addObject();
  /// From now on, new sets get the unknown object in place of this one. That keeps them small.
  void mergeIntoUnknown(unsigned Object) { Objects[Object].Merged = true; }
  bool isUnknown(unsigned Object) const { return Object == Unknown || Objects[Object].Merged; }

  void add(Node To, Place P);
  void mark(Node To, Cargo Marks);
  /// Addresses move by an offset, and by any multiple of a stride, on the way.
  void connect(Node From, Node To, Cargo Carried, int64_t Offset = 0, int64_t Stride = 0);
  /// Has `solve` call a function for each place of a node, now or later. It may be called again.
  void watch(Node Pointer, std::function<void(Place)> Watcher);

  /// The nodes through which a cell is written and read.
  Node writerOf(Place P, int64_t Size) { return cellAt(P, Size).Writer; }
  Node readerOf(Place P, int64_t Size) { return cellAt(P, Size).Reader; }
  /// Copies bytes field by field.
  void copy(Place From, Place To, int64_t Size, Cargo Carried);

  /// Returns false if it has not finished after so many steps in all.
  bool solve(uint64_t MostSteps);

  /// One place for each object, in the order of the objects.
  const std::vector<Place> &placesOf(Node N) const { return Nodes[N].Places; }
  Cargo marksOf(Node N) const { return Nodes[N].Marks; }
  /// Those of all cells in the objects that some nodes point into.
  std::vector<Node> readersBehind(const std::vector<Node> &Pointers) const;
  std::set<unsigned> objectsInSetsOf(size_t LeastSize) const;
  /// These objects, and all that their contents lead to.
  std::set<unsigned> objectsReachedFrom(std::vector<unsigned> Roots) const;

private:
  struct Edge {
    Node To;
    Cargo Carried;
    int64_t Offset, Stride;
  };
  struct NodeData {
    std::vector<Place> Places;
    std::vector<Edge> Edges;
    std::vector<unsigned> Watchers;
    Cargo Marks = 0;
  };
  struct Cell {
    Place At;
    int64_t Size;
    Node Writer, Reader;
  };
  struct Copy {
    Place From, To;
    int64_t Size;
    Cargo Carried;

    auto operator<=>(const Copy &) const = default;
  };
  struct ObjectData {
    std::map<std::pair<Place, int64_t>, Cell> Cells;
    std::set<Copy> CopiesOut;
    bool Merged = false;
  };

  Cell cellAt(Place P, int64_t Size);
  void copyCell(const Cell &Source, const Copy &How);
  void handOn(Node From, Place P);

  std::deque<NodeData> Nodes;
  std::deque<ObjectData> Objects;
  std::deque<std::function<void(Place)>> Watchers;
  /// What is yet to be handed on, told or copied.
  std::deque<std::pair<Node, Place>> Grown;
  std::deque<Node> Marked;
  std::deque<std::pair<unsigned, Place>> Untold;
  std::deque<std::pair<Cell, Copy>> Uncopied;
  uint64_t Steps = 0;
};

} // namespace ebb

#endif
