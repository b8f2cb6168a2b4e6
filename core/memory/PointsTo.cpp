//===- PointsTo.cpp - What objects and instructions do with addresses -----===//

#include "core/memory/PointsTo.h"

#include "core/memory/InnerArrays.h"
#include "core/support/Debugging.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace llvm;

#define DEBUG_TYPE "memory"

namespace ebb {

PointsTo::PointsTo(const Program &P)
    : P(P), DL(P.module().getDataLayout()), Sink(Graph.writerOf({PointerGraph::Unknown}, 1)),
      Anything(Graph.readerOf({PointerGraph::Unknown}, 1)), AnyNumber(Graph.addNode()) {
  Graph.add(Anything, {PointerGraph::Unknown});
  Graph.mark(Anything, Varied | Changed);
  Graph.mark(AnyNumber, Varied);
  Graph.watch(Sink, [this](Place Target) { onEscape(Target.Object); });
  for (const Clone &C : P.clones())
    if (C.EntryOf)
      Entries[C.EntryOf] = C.Body;
  for (const GlobalValue &Global : P.module().global_values()) {
    StringRef Name = Global.getName();
    if (Name == "main" && isa<Function>(Global)) {
      callFromOutside(instanceOf(cast<Function>(Global), /*InRequest=*/false));
    } else if (Name == "llvm.global_ctors" || Name == "llvm.global_dtors") {
      for (const Value *Row : cast<GlobalVariable>(Global).getInitializer()->operands())
        if (const auto *F = dyn_cast<Function>(cast<User>(Row)->getOperand(1)))
          callFromOutside(instanceOf(*F, /*InRequest=*/false));
    } else if (!Global.isDeclarationForLinker() &&
               (!Global.hasLocalLinkage() || (Global.hasSection() && !isa<Function>(Global)))) {
      escape(nodeOf(Constants, &Global));
    }
  }
}

PointsTo::Node PointsTo::pointerTo(Place Target) {
  Node Pointer = Graph.addNode();
  Graph.add(Pointer, Target);
  return Pointer;
}

PointsTo::Node PointsTo::nodeOf(Instance &In, const Value *V) {
  // Numbers hold nothing, so they share a node.
  const Value *Key = isa<ConstantData>(V) ? nullptr : V;
  auto [Known, IsNew] = (isa<Constant>(V) ? Constants : In).Nodes.try_emplace(Key);
  if (!IsNew)
    return Known->second;
  Node New = Known->second = Graph.addNode();
  if (const auto *Global = dyn_cast<GlobalObject>(V))
    Graph.add(New, {objectOf(*Global)});
  else if (const auto *Expression = dyn_cast<ConstantExpr>(V))
    compute(Constants, *cast<Operator>(Expression), New);
  else if (isa<Constant>(V) && !isa<BlockAddress>(V))
    for (const Value *Part : cast<User>(V)->operands())
      Graph.connect(nodeOf(Constants, Part), New, cargoIn(Constants));
  return New;
}

PointsTo::Node PointsTo::addressOf(Instance &In, const Use &Pointer) {
  if (!InnerArrays.contains(Pointer) || !hasFixedReach(Pointer))
    return nodeOf(In, Pointer);
  return placeInContainer(In, *cast<Instruction>(Pointer));
}

PointsTo::Node PointsTo::placeInContainer(Instance &In, const Instruction &Array) {
  Node Address = Graph.addNode();
  compute(In, cast<Operator>(Array), Address);
  return Address;
}

void PointsTo::separate(Instance &In, const Instruction &Array, int64_t Size) {
  Place Own = Place{Graph.addObject()}.anywhere();
  Origins[Own.Object] = In.F;
  Separated.insert(Own.Object);
  Graph.add(nodeOf(In, &Array), Own);
  Graph.watch(placeInContainer(In, Array), [=, this](Place At) {
    Graph.connect(Graph.readerOf(At, Size), Graph.writerOf(Own, 1), PointerGraph::Everything);
    Graph.connect(Graph.readerOf(Own, 1), Graph.writerOf(At, Size), PointerGraph::Everything);
  });
}

unsigned PointsTo::objectOf(const GlobalObject &Global) {
  const auto *Variable = dyn_cast<GlobalVariable>(&Global);
  if (const auto *Versions = dyn_cast<GlobalIFunc>(&Global))
    escape(nodeOf(Constants, Versions->getResolver()));
  if (Variable ? !Variable->hasInitializer() : !isa<Function>(Global))
    return PointerGraph::Unknown;
  unsigned Object = Graph.addObject();
  GlobalOf[Object] = &Global;
  if (Variable)
    Uninitialized.push_back({{Object}, Variable->getInitializer()});
  if (Variable && (!Variable->hasLocalLinkage() || Variable->isExternallyInitialized()))
    onEscape(Object);
  return Object;
}

void PointsTo::initialize(Place At, const Constant &Value) {
  if (isa<ConstantData>(Value))
    return;
  if (!isa<ConstantStruct, ConstantArray>(Value))
    return Graph.connect(nodeOf(Constants, &Value),
                         Graph.writerOf(At, DL.getTypeStoreSize(Value.getType())),
                         cargoIn(Constants));
  auto *Struct = dyn_cast<StructType>(Value.getType());
  for (const Use &Part : Value.operands()) {
    unsigned Index = Part.getOperandNo();
    uint64_t Offset = Struct ? DL.getStructLayout(Struct)->getElementOffset(Index)
                             : Index * DL.getTypeAllocSize(Part->getType());
    initialize(At.moved(static_cast<int64_t>(Offset), 0), *cast<Constant>(Part));
  }
}

/// What a request allocates may be gone by the time of its reverse sweep.
PointsTo::Node PointsTo::allocate(const Instance &In) {
  Place New = {Graph.addObject()};
  Origins[New.Object] = In.F;
  if (In.InRequest)
    Graph.mark(Graph.writerOf(New.anywhere(), 1), Changed);
  return pointerTo(New);
}

/// Leaves some bytes to code without source.
void PointsTo::forfeit(Place At, int64_t Size) {
  Graph.connect(Anything, Graph.writerOf(At, Size), PointerGraph::Everything);
  LLVM_DEBUG(Graph.watch(Graph.readerOf(At, Size), [=, this](Place Held) {
    if (Held.Object != PointerGraph::Unknown && At.Object != PointerGraph::Unknown)
      dbgs() << "memory: " << describe(Held.Object) << " is let out by " << describe(At.Object)
             << '\n';
  }));
  escape(Graph.readerOf(At, Size));
}

std::string PointsTo::describe(unsigned Object) const {
  const GlobalObject *Global = GlobalOf.lookup(Object);
  return Global ? Global->getName().str()
                : formatv("object {0} of {1}", Object, Origins.lookup(Object)->getName()).str();
}

void PointsTo::blame(Node Pointer, const User &Cause) {
  LLVM_DEBUG(Graph.watch(Pointer, [&, this](Place Target) {
    const auto *I = dyn_cast<Instruction>(&Cause);
    if (Target.Object != PointerGraph::Unknown)
      dbgs() << "memory: " << describe(Target.Object) << " is let out in "
             << (I ? I->getFunction()->getName() : "a constant") << " by" << Cause << '\n';
  }));
}

void PointsTo::letOut(Node Pointer, const User &Cause) {
  blame(Pointer, Cause);
  escape(Pointer);
}

void PointsTo::onEscape(unsigned Object) {
  if (Object == PointerGraph::Unknown || !Escaped.insert(Object).second)
    return;
  const GlobalObject *Global = GlobalOf.lookup(Object);
  const auto *Variable = dyn_cast_if_present<GlobalVariable>(Global);
  if (Variable && Variable->isConstant())
    return escape(Graph.readerOf(Place{Object}.anywhere(), 1));
  LLVM_DEBUG(dbgs() << "memory: " << describe(Object) << " escapes\n");
  if (const auto *F = dyn_cast_if_present<Function>(Global)) {
    callFromOutside(*Unscheduled.emplace_back(&instanceOf(*F, /*InRequest=*/false)));
    if (const Function *Entry = Entries.lookup(F))
      callFromOutside(instanceOf(*Entry, /*InRequest=*/true));
    return;
  }
  forfeit(Place{Object}.anywhere(), 1);
  Graph.mergeIntoUnknown(Object);
}

/// Outside a request, a copy of an input is just a number.
PointsTo::Cargo PointsTo::cargoIn(const Instance &In) const {
  return Addresses | Exposed | (In.InRequest ? Varied : 0);
}

void PointsTo::load(const Instance &In, Node Pointer, int64_t Size, Node Into) {
  Graph.watch(Pointer, [=, this, Carried = cargoIn(In)](Place At) {
    Graph.connect(Graph.readerOf(At, Size), Into, Carried);
  });
}

void PointsTo::store(Instance &In, Node Pointer, int64_t Size, Node Value) {
  In.Writes.push_back({Pointer, Size});
  Graph.watch(Pointer, [=, this, Carried = cargoIn(In)](Place At) {
    Graph.connect(Value, Graph.writerOf(At, Size), Carried);
  });
}

void PointsTo::copy(Instance &In, Node From, Node To, int64_t Size) {
  In.Writes.push_back({To, Size});
  Graph.watch(From, [=, this, Carried = cargoIn(In)](Place Source) {
    Graph.watch(To, [=, this](Place Target) { Graph.copy(Source, Target, Size, Carried); });
  });
}

/// The constant part of an element's offset, and what all the other parts are multiples of.
static std::pair<int64_t, int64_t> offsetOf(const GEPOperator &Element, const DataLayout &DL) {
  APInt Offset(64, 0);
  int64_t Stride = 0;
  for (auto Step = gep_type_begin(Element); Step != gep_type_end(Element); ++Step) {
    const auto *Index = dyn_cast<ConstantInt>(Step.getOperand());
    if (Step.isStruct() && !Index)
      return {0, 1};
    if (StructType *Struct = Step.getStructTypeOrNull())
      Offset += DL.getStructLayout(Struct)->getElementOffset(Index->getZExtValue());
    else if (Index)
      Offset += Index->getValue().sextOrTrunc(64) * Step.getSequentialElementStride(DL);
    else
      Stride = std::gcd<int64_t, int64_t>(Stride, Step.getSequentialElementStride(DL));
  }
  return {Offset.getSExtValue(), Stride};
}

void PointsTo::compute(Instance &In, const Operator &Op, Node Result) {
  auto Flow = [&](Cargo Carried, int64_t Stride) {
    for (const Value *Operand : Op.operands())
      if (!isa<ConstantData>(Operand))
        Graph.connect(nodeOf(In, Operand), Result, Carried & cargoIn(In), 0, Stride);
  };
  if (const auto *Element = dyn_cast<GEPOperator>(&Op)) {
    if (isa<ConstantData>(Element->getPointerOperand()))
      return Graph.add(Result, {PointerGraph::Unknown}), Flow(Addresses, 1);
    auto [Offset, Stride] = offsetOf(*Element, DL);
    return Graph.connect(addressOf(In, Op.getOperandUse(0)), Result, Addresses, Offset, Stride);
  }
  if (isa<CmpInst>(Op))
    return;
  // A double has room for an address, and serves as a handle where nothing else can be passed.
  if (isa<FPToSIInst, FPToUIInst>(Op))
    return Flow(Op.getType()->getScalarSizeInBits() < 64 ? 0 : Addresses | Exposed, 0);
  if (isa<FPExtInst, FPTruncInst, UnaryOperator>(Op) ||
      (isa<SIToFPInst, UIToFPInst>(Op) && Op.getOperand(0)->getType()->getScalarSizeInBits() < 64))
    return Flow(Varied, 0);
  if (Op.getOpcode() == Instruction::PtrToInt)
    Graph.mark(Result, Exposed);
  if (Op.getOpcode() == Instruction::IntToPtr)
    Graph.add(Result, {PointerGraph::Unknown});
  if (!Instruction::isBinaryOp(Op.getOpcode()))
    return Flow(PointerGraph::Everything, 0);
  if (Op.getType()->isFPOrFPVectorTy())
    return Flow(Varied, 0);
  if (none_of(Op.operands(), IsaPred<ConstantData>))
    Combined.push_back({&Op, nodeOf(In, Op.getOperand(0)), nodeOf(In, Op.getOperand(1))});
  bool IsLength =
      Op.getOpcode() == Instruction::Sub && all_of(Op.operands(), IsaPred<PtrToIntOperator>);
  Flow(IsLength ? Varied : PointerGraph::Everything, 1);
}

void PointsTo::visit(Instance &In, const Instruction &I) {
  auto Operand = [&](unsigned Index) { return nodeOf(In, I.getOperand(Index)); };
  auto Address = [&](unsigned Index) { return addressOf(In, I.getOperandUse(Index)); };
  auto SizeOf = [&](const Value *V) -> int64_t { return DL.getTypeStoreSize(V->getType()); };
  if (isa<LoadInst>(I)) {
    load(In, Address(0), SizeOf(&I), nodeOf(In, &I));
  } else if (isa<StoreInst>(I)) {
    LLVM_DEBUG(Graph.watch(Operand(1), [&I, this, Stored = Operand(0)](Place At) {
      if (At.Object == PointerGraph::Unknown)
        blame(Stored, I);
    }));
    store(In, Address(1), SizeOf(I.getOperand(0)), Operand(0));
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    const Value *Given = I.getOperand(I.getNumOperands() - 1);
    Node New = Graph.addNode();
    load(In, Operand(0), SizeOf(Given), nodeOf(In, &I));
    for (Node Source : {nodeOf(In, &I), nodeOf(In, Given)})
      Graph.connect(Source, New, cargoIn(In), 0, 1);
    store(In, Operand(0), SizeOf(Given), New);
  } else if (int64_t Size = InnerArrays.lookup(&I)) {
    separate(In, I, Size);
  } else if (isa<AllocaInst>(I)) {
    Graph.connect(allocate(In), nodeOf(In, &I), Addresses);
  } else if (const auto *Call = dyn_cast<CallBase>(&I)) {
    visitCall({In, *Call});
  } else if (isa<LandingPadInst, VAArgInst>(I)) {
    Graph.connect(Anything, nodeOf(In, &I), cargoIn(In));
  } else if (isa<ReturnInst>(I) && I.getNumOperands()) {
    // The key of the result, since the function's own address is a constant.
    Graph.connect(Operand(0), nodeOf(In, &In.F->getEntryBlock()), cargoIn(In));
  } else if (!I.getType()->isVoidTy()) {
    compute(In, cast<Operator>(I), nodeOf(In, &I));
  }
}

/// Old Fortran reaches an array from C by an index into another, made from their two addresses.
bool PointsTo::escapeDifferences() {
  auto ObjectsOf = [&](Node N) {
    std::set<unsigned> Objects;
    for (Place Each : Graph.placesOf(N))
      Objects.insert(Graph.isUnknown(Each.Object) ? PointerGraph::Unknown : Each.Object);
    return Objects;
  };
  size_t Before = Combined.size();
  erase_if(Combined, [&](const Combination &Each) {
    if (!(Graph.marksOf(Each.First) & Graph.marksOf(Each.Second) & Exposed) ||
        ObjectsOf(Each.First) == ObjectsOf(Each.Second))
      return false;
    letOut(Each.First, *Each.By);
    letOut(Each.Second, *Each.By);
    return true;
  });
  return Combined.size() != Before;
}

/// Marks what may be written while a request runs: by the request, by a function that has escaped,
/// or by the other threads of a region that makes requests. Returns false if that is everything.
bool PointsTo::markChanges() {
  auto Reach = [](ArrayRef<Instance *> Roots) {
    SetVector<Instance *> Reached(Roots.begin(), Roots.end());
    for (size_t Next = 0; Next != Reached.size(); ++Next)
      for (Instance *Callee : Reached[Next]->Callees)
        Reached.insert(Callee);
    return Reached;
  };
  auto MakesRequest = [&](ArrayRef<Instance *> Roots) {
    return any_of(Reach(Roots), [](const Instance *Each) { return Each->MakesRequest; });
  };
  // That may be a thread of its own, beside which all of `main` runs.
  if (MakesRequest(Unscheduled))
    return false;
  SmallVector<Instance *> Writers = Unscheduled;
  copy_if(Regions, std::back_inserter(Writers), MakesRequest);
  // The buffer of a message that is under way has escaped, like all else that is unknown.
  Meanwhile.push_back({Anything, 1});
  append_range(Meanwhile, Results);
  for (const Instance *Each : Reach(Writers))
    append_range(Meanwhile, Each->Writes);
  for (Instance &Each : Instances)
    if (Each.InRequest)
      Writers.push_back(&Each);
  SmallVector<Write> Writes = Results;
  for (const Instance *Each : Reach(Writers))
    append_range(Writes, Each->Writes);
  for (auto [Pointer, Size] : Writes)
    for (Place At : std::vector(Graph.placesOf(Pointer)))
      Graph.mark(Graph.writerOf(At, Size), Changed);
  return true;
}

/// The time goes with the square of the sets' sizes. Large ones mostly hold the nodes of a list or
/// a map, such as a report's entries, so their objects are given up to save the rest.
bool PointsTo::propagate() {
  constexpr uint64_t StepsForEachInstruction = 200, LeastSteps = 1 << 22;
  constexpr size_t Crowd = 64;
  uint64_t Steps = LeastSteps + StepsForEachInstruction * Instructions;
  if (!GaveUpCrowds && Graph.solve(Steps))
    return true;
  if (!std::exchange(GaveUpCrowds, true)) {
    LLVM_DEBUG(dbgs() << "memory: the objects in the largest sets are given up\n");
    for (unsigned Object : Graph.objectsInSetsOf(Crowd))
      onEscape(Object);
  }
  return Graph.solve(2 * Steps);
}

bool PointsTo::solve() {
  do {
    while (Visited != Instances.size() || !Uninitialized.empty())
      if (!Uninitialized.empty()) {
        auto [At, Value] = Uninitialized.pop_back_val();
        initialize(At, *Value);
      } else {
        Instance &Next = Instances[Visited++];
        if (&Next == ByFunction[Next.F].front())
          for (auto Array : findInnerArrays(*Next.F))
            InnerArrays.insert(Array);
        for (const Instruction &I : instructions(*Next.F)) {
          ++Instructions;
          visit(Next, I);
        }
      }
    if (!propagate())
      return false;
  } while (Visited != Instances.size() || !Uninitialized.empty() || escapeDifferences());
  AllChanges = !markChanges();
  return propagate();
}

} // namespace ebb
