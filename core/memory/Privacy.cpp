//===- Privacy.cpp - Memory that only one thread can reach ----------------===//

#include "core/memory/Privacy.h"

#include "core/memory/PointsTo.h"
#include "core/support/Debugging.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

#define DEBUG_TYPE "memory"

STATISTIC(NumPrivate, "Loads of memory that no other thread can reach");

namespace ebb {

static constexpr StringLiteral Private = "ebb.private";

void notePrivateLoads(const Program &P, PointsTo &Solved) {
  if (none_of(P.clones(), std::mem_fn(&Clone::Concurrent)))
    return;
  const std::set<unsigned> Shared = Solved.findSharedObjects();
  for (const Clone &C : make_filter_range(P.clones(), std::mem_fn(&Clone::Concurrent)))
    for (Instruction &I : make_filter_range(instructions(*C.Body), IsaPred<LoadInst>))
      if (auto Targets = Solved.targetsOf(I.getOperandUse(0));
          Targets && none_of(*Targets, [&](Place At) { return Shared.contains(At.Object); })) {
        I.setMetadata(Private, MDNode::get(I.getContext(), {}));
        ++NumPrivate;
        LLVM_DEBUG(dbgs() << "memory: private:" << I << '\n');
      }
}

bool readsPrivateMemory(const Instruction &Load) { return Load.hasMetadata(Private); }

} // namespace ebb
