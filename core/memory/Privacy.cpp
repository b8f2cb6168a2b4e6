//===- Privacy.cpp - Memory that only one thread can reach ----------------===//

#include "core/memory/Privacy.h"

#include "core/memory/Facts.h"
#include "core/memory/PointsTo.h"
#include "core/support/Debugging.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

#define DEBUG_TYPE "memory"

STATISTIC(NumPrivate, "Accesses to memory that no other thread can reach");

namespace ebb {

static constexpr StringLiteral Private = "ebb.private";

static void notePrivate(Instruction &Access) {
  Access.setMetadata(Private, MDNode::get(Access.getContext(), {}));
  ++NumPrivate;
  LLVM_DEBUG(dbgs() << "memory: private:" << Access << '\n');
}

void notePrivateAccesses(const Program &P, PointsTo &Solved) {
  SmallVector<Instruction *> Loads, Stores;
  for (const Clone &C : make_filter_range(P.clones(), std::mem_fn(&Clone::Concurrent)))
    for (Instruction &I : instructions(*C.Body))
      if (isa<LoadInst>(I))
        Loads.push_back(&I);
      else if (isa<StoreInst, MemTransferInst>(I))
        Stores.push_back(&I);
  if (Loads.empty())
    return;
  const std::set<unsigned> Shared = Solved.findSharedObjects();
  auto Avoids = [](ArrayRef<Place> Targets, const std::set<unsigned> &Objects) {
    return none_of(Targets, [&](Place At) { return Objects.contains(At.Object); });
  };
  std::set<unsigned> Cached = Shared;
  for (Instruction *Load : Loads) {
    auto Targets = Solved.targetsOf(Load->getOperandUse(0));
    if (Targets && Avoids(*Targets, Shared))
      notePrivate(*Load);
    else if (!Targets && !readsPassiveMemory(*Load))
      Stores.clear();
    else if (!readsPassiveMemory(*Load))
      for (Place At : *Targets)
        Cached.insert(At.Object);
  }
  for (Instruction *Store : Stores)
    if (auto Targets = Solved.targetsOf(Store->getOperandUse(isa<StoreInst>(Store)));
        Targets && Avoids(*Targets, Cached))
      notePrivate(*Store);
}

bool isPrivate(const Instruction &Access) { return Access.hasMetadata(Private); }

void copyPrivacy(const Instruction &From, Instruction &To) {
  To.setMetadata(Private, From.getMetadata(Private));
}

} // namespace ebb
