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

bool PointsTo::mayHaveDerivative(const Use &Operand) {
  auto All = instancesAround(*Operand.getUser());
  return All.empty() || any_of(All, [&](Instance *Each) {
           return Graph.marksOf(nodeOf(*Each, Operand)) & Varied;
         });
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

PointsTo::Extents PointsTo::writesOf(const CallBase &Call) const {
  if (CallingBack.contains(&Call) || instancesAround(Call).empty())
    return std::nullopt;
  SmallVector<Write> Own;
  for (const Instance *Each : instancesAround(Call))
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
