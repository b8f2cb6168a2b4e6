//===- Activity.cpp - Which values have derivatives -----------------------===//

#include "core/analysis/Activity.h"

#include "core/analysis/Transit.h"
#include "core/memory/Facts.h"
#include "core/program/Program.h"
#include "core/rules/Linearization.h"
#include "core/support/Debugging.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ModuleSlotTracker.h"

using namespace llvm;

namespace ebb {

void forEachHandover(const Instruction &I, const Program &P,
                     function_ref<void(const Value *, const Value *)> Visit) {
  auto HandOn = [&](const Value *From, const Value *To) {
    if (!isa<Constant>(From))
      Visit(From, To);
  };
  if (isa<PHINode>(I))
    for (const Value *Incoming : I.operands())
      HandOn(Incoming, &I);
  if (isa<ReturnInst>(I) && I.getNumOperands())
    HandOn(I.getOperand(0), I.getFunction());
  if (const auto *Call = dyn_cast<CallBase>(&I))
    if (const Clone *Callee = P.cloneCalledBy(*Call)) {
      for (auto [Argument, Parameter] : zip(Call->args(), Callee->Body->args()))
        HandOn(Argument, &Parameter);
      Visit(Callee->Body, Call);
    }
}

static PlaneSet planesOfNode(const Value *V) {
  const auto *F = dyn_cast<Function>(V);
  return planesCarriedBy(F ? F->getReturnType() : V->getType());
}

const Value *storedValue(const Instruction &Store) {
  return Store.getOperand(isa<StoreInst>(Store) ? 0 : 1);
}

PlaneSet Activity::planesInMemory(const Instruction &Access) const {
  Type *T = isa<StoreInst>(Access) ? storedValue(Access)->getType() : Access.getType();
  PlaneSet Planes = P.planes() & planesCarriedBy(T);
  if (isa<AtomicRMWInst>(Access))
    return planeOf(T) ? *planeOf(T) : PlaneSet();
  if (!isProgramAccess(Access))
    return {};
  return readsPassiveMemory(Access) ? PlaneSet() : Planes;
}

PlaneSet Activity::planesStoredBy(const Instruction &Store) const {
  PlaneSet Planes = planesInMemory(Store);
  return AllReals || !isa<StoreInst>(Store) ? Planes
                                            : Planes & planesInTransit(cast<StoreInst>(Store));
}

void Activity::addEdge(Node From, Node To, const Term *Map) {
  Users[From].push_back({To, Map});
  Sources[To].push_back({From, Map});
}

void Activity::connect(const Instruction &I, const Linearization &Terms) {
  for (const Term &T : Terms.termsOf(I))
    addEdge(T.Source, &I, &T);
  if (isa<LoadInst, AtomicRMWInst>(I))
    Varied[&I] |= planesInMemory(I);
  if (isa<StoreInst, AtomicRMWInst>(I)) {
    Overwritten[&I] = planesStoredBy(I);
    if (!isa<Constant>(storedValue(I)))
      Useful[storedValue(I)] |= overwrittenBy(I);
  }
  forEachHandover(I, P, [&](Node From, Node To) { addEdge(From, To); });
}

void Activity::propagate(Facts &Known, const Graph &Edges, bool Backwards) const {
  SmallVector<Node> Pending(make_first_range(Known));
  while (!Pending.empty()) {
    Node From = Pending.pop_back_val();
    auto Found = Edges.find(From);
    if (Found == Edges.end())
      continue;
    for (auto [To, Map] : Found->second) {
      PlaneSet Planes = Known.lookup(From);
      if (Map)
        Planes = Backwards ? Map->preimage(Planes) : Map->image(Planes);
      Planes = (Planes & planesOfNode(To)) | Known.lookup(To);
      if (Planes != Known.lookup(To)) {
        Known[To] = Planes;
        Pending.push_back(To);
      }
    }
  }
}

Activity::Activity(const Program &P, const Linearization &Terms, bool AllReals)
    : P(P), AllReals(AllReals) {
  for (const Clone &C : P.clones())
    for (const Instruction &I : instructions(*C.Body)) {
      connect(I, Terms);
      // Constants are rounded too.
      if (Terms.roundingOf(I))
        Varied[&I] |= *planeOf(I.getType());
      if (AllReals && planeOf(I.getType()) && !Terms.termsOf(I).empty() && !Terms.isPartial(I)) {
        Varied[&I] |= *planeOf(I.getType());
        Useful[&I] |= *planeOf(I.getType());
      }
    }
  propagate(Varied, Users, /*Backwards=*/false);
  propagate(Useful, Sources, /*Backwards=*/true);
}

Activity Activity::withFactors(const Linearization &Terms) const {
  Activity Wider = *this;
  for (const Clone &C : P.clones())
    for (const Instruction &I : instructions(*C.Body))
      for (const Term &T : Terms.termsOf(I))
        if (through(T, I))
          for (Value *Factor : T.factors())
            Wider.Useful[Factor] |= *planeOf(Factor->getType());
  propagate(Wider.Useful, Sources, /*Backwards=*/true);
  return Wider;
}

PlaneSet Activity::of(const Value *V) const {
  return isa<Constant>(V) ? PlaneSet() : Varied.lookup(V) & Useful.lookup(V);
}

PlaneSet Activity::ofResult(const Function &F) const {
  return Varied.lookup(&F) & Useful.lookup(&F);
}

PlaneSet Activity::through(const Term &T, const Instruction &I) const {
  return T.image(of(T.Source)) & of(&I);
}

bool Activity::wouldBeActive(const Instruction &Opaque) const {
  // Arithmetic in a precision with no plane breaks the chain, so only its way in can be seen.
  bool NoPlane = Opaque.getType()->isFPOrFPVectorTy() && !planeOf(Opaque.getType());
  return (NoPlane || Useful.lookup(&Opaque)) &&
         any_of(Opaque.operands(), [&](const Value *Operand) {
           bool Unreal = NoPlane && !planeOf(Operand->getType());
           return !isa<Constant>(Operand) && !Unreal && Varied.lookup(Operand);
         });
}

void Activity::print(raw_ostream &Out) const {
  ModuleSlotTracker Names(&P.module());
  auto PrintLine = [&](const Value &V, PlaneSet Planes) {
    for (Plane In : Planes.list())
      Out << (In == abi::FloatPlane ? "  float: " : "  double: ") << describeValue(V, Names)
          << '\n';
  };
  for (const Clone &C : P.clones()) {
    Out << "active in " << C.Body->getName() << '\n';
    for (const Argument &Parameter : C.Body->args())
      PrintLine(Parameter, of(&Parameter));
    for (const Instruction &I : instructions(*C.Body))
      PrintLine(I, of(&I) | overwrittenBy(I));
  }
}

SmallVector<ActiveParameter> activeParameters(Function &F, const Activity &Active) {
  SmallVector<ActiveParameter> Found;
  for (Argument &Parameter : F.args())
    for (Plane P : Active.of(&Parameter).list())
      Found.push_back({&Parameter, P});
  return Found;
}

} // namespace ebb
