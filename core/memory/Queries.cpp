//===- Queries.cpp - What the solved analysis says of the clones ----------===//

#include "core/memory/PointsTo.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ebb {

SmallVector<PointsTo::Instance *, 1> PointsTo::instancesAround(const User &I) const {
  const Function *F = cast<Instruction>(I).getFunction();
  return ByFunction.lookup(PassedOver.contains(F) ? nullptr : F);
}

PointsTo::Contents PointsTo::contentsOf(const LoadInst &Load) {
  Cargo Marks = AllChanges ? Changed : 0;
  bool Reached = false;
  for (Instance *Each : instancesAround(Load))
    for (Place At : Graph.placesOf(nodeOf(*Each, Load.getPointerOperand()))) {
      Marks |= Graph.marksOf(Graph.readerOf(At, DL.getTypeStoreSize(Load.getType())));
      Reached = true;
    }
  return {!Reached || (Marks & Varied) != 0, !Reached || (Marks & Changed) != 0};
}

PointsTo::Contents PointsTo::contentsBehind(const Use &Operand, unsigned Loads) {
  std::vector<Node> Values;
  for (Instance *Each : instancesAround(*Operand.getUser()))
    Values.push_back(nodeOf(*Each, Operand));
  for (unsigned Load = 0; Load != Loads; ++Load)
    Values = Graph.readersBehind(Values);
  Cargo Marks = Values.empty() ? Varied | Changed : AllChanges ? Changed : 0;
  for (Node Each : Values)
    Marks |= Graph.marksOf(Each);
  return {(Marks & Varied) != 0, (Marks & Changed) != 0};
}

std::optional<SmallVector<Place>> PointsTo::targetsOf(Node Pointer) const {
  SmallVector<Place> Targets;
  for (Place At : Graph.placesOf(Pointer)) {
    if (Separated.contains(At.Object))
      return std::nullopt;
    Targets.push_back(Graph.isUnknown(At.Object) ? Place{PointerGraph::Unknown}.anywhere() : At);
  }
  return Targets;
}

std::optional<SmallVector<Place>> PointsTo::targetsOf(const Use &Pointer) {
  SmallVector<Place> Targets;
  for (Instance *Each : instancesAround(*Pointer.getUser())) {
    auto More = targetsOf(nodeOf(*Each, Pointer));
    if (!More)
      return std::nullopt;
    append_range(Targets, *More);
  }
  return Targets.empty() ? std::nullopt : std::optional(Targets);
}

PointsTo::Extents PointsTo::extentsOf(ArrayRef<Write> Writes) const {
  Extents Found(std::in_place);
  for (const Write &Each : Writes) {
    auto Targets = targetsOf(Each.Pointer);
    if (!Targets)
      return std::nullopt;
    for (Place At : *Targets)
      Found->emplace_back(At, Each.Size);
  }
  return Found;
}

PointsTo::Extents PointsTo::extentsOf(const Use &Pointer, int64_t Size) {
  SmallVector<Write> Own;
  for (Instance *Each : instancesAround(*Pointer.getUser()))
    Own.push_back({nodeOf(*Each, Pointer), Size});
  Extents Found = extentsOf(Own);
  return Found && !Found->empty() ? Found : std::nullopt;
}

PointsTo::Extents PointsTo::writesOf(const CallBase &Call) const {
  auto All = instancesAround(Call);
  if (CallingBack.contains(&Call) || All.empty())
    return std::nullopt;
  SmallVector<Write> Own;
  for (const Instance *Each : All)
    append_range(Own, Each->WritesOfCalls.lookup(&Call));
  return extentsOf(Own);
}

PointsTo::Extents PointsTo::writesMeanwhile() const {
  return AllChanges ? std::nullopt : extentsOf(Meanwhile);
}

std::set<unsigned> PointsTo::findSharedObjects() const {
  std::vector<unsigned> Roots = {PointerGraph::Unknown};
  append_range(Roots, make_first_range(GlobalOf));
  for (Node Argument : RegionArguments)
    append_range(Roots, map_range(Graph.placesOf(Argument), std::mem_fn(&Place::Object)));
  return Graph.objectsReachedFrom(std::move(Roots));
}

} // namespace ebb
