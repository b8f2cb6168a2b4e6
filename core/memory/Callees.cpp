//===- Callees.cpp - What calls do with addresses -------------------------===//

#include "core/memory/PointsTo.h"

#include "core/support/Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

using enum PointerEffect::Kind;

static constexpr int64_t Word = 8;

PointsTo::Instance &PointsTo::addInstance(Instance New) {
  Instance &Added = Instances.emplace_back(std::move(New));
  return *ByFunction[Added.F].emplace_back(&Added);
}

PointsTo::Instance &PointsTo::instanceOf(const Function &F, bool InRequest) {
  Instance *&Known = Shared[{&F, InRequest}];
  return *(Known ? Known : Known = &addInstance({&F, InRequest}));
}

/// Whether a small function allocates, or is told the length of a message, as far as its calls
/// tell.
bool PointsTo::isWrapper(const Function &F) {
  constexpr unsigned Largest = 500;
  if (auto [Known, IsNew] = Wrappers.try_emplace(&F, false); !IsNew)
    return Known->second;
  auto DependsOnCaller = [](const PointerEffect &Each) {
    return Each.What == Allocates || (Each.Bytes && isa_and_present<Argument>(Each.Count));
  };
  bool Found = F.getInstructionCount() <= Largest && any_of(instructions(F), [&](const auto &I) {
                 const auto *Call = dyn_cast<CallBase>(&I);
                 const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
                 if (!Callee || !Callee->isDeclaration())
                   return Callee && isWrapper(*Callee);
                 return any_of(summaryOf(*Callee, *Call).value_or(Summary()), DependsOnCaller);
               });
  return Wrappers[&F] = Found;
}

/// A recursion goes on in the function's shared instance, unless it only tries the same again.
PointsTo::Instance &PointsTo::instanceFor(const Site &At, const Function &F) {
  constexpr unsigned Deepest = 5;
  constexpr size_t MostDuplicated = 200'000;
  if (At.Caller.F == &F && equal(At.Call.args(), make_pointer_range(F.args())))
    return At.Caller;
  unsigned Depth = 0;
  bool Recurs = false;
  for (Instance *Above = &At.Caller; Above; Above = Above->Parent, ++Depth)
    Recurs |= Above->F == &F;
  if (Recurs || Depth > Deepest || Duplicated > MostDuplicated || !isWrapper(F))
    return instanceOf(F, At.Caller.InRequest);
  Duplicated += F.getInstructionCount();
  return addInstance({&F, At.Caller.InRequest, &At.Caller, &At.Call});
}

/// Zero if that is not known.
int64_t PointsTo::bytesOfMessage(const Instance &In, const PointerEffect &Effect) {
  const Value *Count = Effect.Count;
  for (const Instance *At = &In; isa_and_present<Argument>(Count) && At->Call; At = At->Parent) {
    if (At->Call->getFunctionType() != At->F->getFunctionType())
      return 0;
    Count = At->Call->getArgOperand(cast<Argument>(Count)->getArgNo());
  }
  const auto *Known = dyn_cast_if_present<ConstantInt>(Count);
  return Known && !Known->isNegative() ? Known->getSExtValue() * Effect.Bytes : 0;
}

std::optional<Summary> PointsTo::summaryOf(const Function &Callee, const CallBase &Call) const {
  // An indirect call may seem to reach a function that it does not fit.
  if (Call.arg_size() < Callee.arg_size())
    return std::nullopt;
  if (std::optional<RuntimeFunction> Own = runtimeCallee(Call))
    return Own == RuntimeFunction::call_ ? Summary{{CallsPacked, 0, 1}} : Summary();
  for (const auto &Handler : P.handlers())
    if (std::optional<Summary> Found = Handler->summary(Callee, Call))
      return Found;
  return std::nullopt;
}

void PointsTo::callFromOutside(Instance &Callee) {
  if (Callee.F->isDeclaration())
    return;
  for (const Argument &Parameter : Callee.F->args())
    Graph.connect(Anything, nodeOf(Callee, &Parameter), cargoIn(Callee));
  escape(nodeOf(Callee, &Callee.F->getEntryBlock()));
}

/// Visits null for a function that is unknown.
void PointsTo::forEachTarget(Node Pointer, std::function<void(const Function *)> Visit) {
  Graph.watch(Pointer, [this, Visit = std::move(Visit),
                        Seen = SmallPtrSet<const Function *, 2>()](Place Target) mutable {
    const auto *F = dyn_cast_if_present<Function>(GlobalOf.lookup(Target.Object));
    // Data that has escaped may be a trampoline.
    if ((F || Graph.isUnknown(Target.Object)) && Seen.insert(F).second)
      Visit(F);
  });
}

void PointsTo::visitCall(const Site &At) {
  const Value *Callee = At.Call.getCalledOperand();
  if (isa<IntrinsicInst>(At.Call) && visitIntrinsic(At))
    return;
  if (isa<Function, InlineAsm>(Callee))
    return call(At, dyn_cast<Function>(Callee));
  forEachTarget(nodeOf(At.Caller, Callee), [this, At](const Function *F) { call(At, F); });
}

int64_t PointsTo::lengthOf(const MemIntrinsic &Bulk) {
  const auto *Length = dyn_cast<ConstantInt>(Bulk.getLength());
  return static_cast<int64_t>(Length ? Length->getLimitedValue(PointerGraph::Unbounded)
                                     : PointerGraph::Unbounded);
}

bool PointsTo::visitIntrinsic(const Site &At) {
  auto &[In, Call] = At;
  auto Argument = [&](unsigned Index) { return nodeOf(At.Caller, At.Call.getArgOperand(Index)); };
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(&Call)) {
    int64_t Size = lengthOf(*Bulk);
    auto Address = [&](unsigned Index) {
      return addressOf(At.Caller, Bulk->getArgOperandUse(Index));
    };
    isa<MemSetInst>(Bulk) ? store(In, Address(0), Size, Argument(1))
                          : copy(In, Address(1), Address(0), Size);
    return true;
  }
  switch (Call.getIntrinsicID()) {
  case Intrinsic::threadlocal_address:
  case Intrinsic::ptr_annotation:
  case Intrinsic::launder_invariant_group:
    Graph.connect(Argument(0), nodeOf(In, &Call), Addresses);
    return true;
  case Intrinsic::type_checked_load: {
    Node Slot = Graph.addNode();
    Graph.connect(Argument(0), Slot, Addresses, 0, Word);
    load(In, Slot, Word, nodeOf(In, &Call));
    return true;
  }
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
  case Intrinsic::prefetch:
    return true;
  default:
    return cast<IntrinsicInst>(Call).isAssumeLikeIntrinsic();
  }
}

void PointsTo::passOver(const Function &StandIn) {
  if (!StandIn.hasFnAttribute(StandInAttribute) || !PassedOver.insert(&StandIn).second)
    return;
  for (const Instruction &I : instructions(StandIn))
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
      passOver(*Call->getCalledFunction());
}

void PointsTo::call(const Site &At, const Function *Callee) {
  auto &[In, Call] = At;
  Node Result = nodeOf(In, &Call);
  if (Callee && Callee->hasFnAttribute(SummaryAttribute)) {
    passOver(*Callee);
  } else if (Callee && !Callee->isDeclaration()) {
    Instance &Target = instanceFor(At, *Callee);
    In.Callees.insert(&Target);
    for (auto [Index, Argument] : enumerate(Call.args()))
      if (Index < Callee->arg_size())
        Graph.connect(nodeOf(In, Argument), nodeOf(Target, Callee->getArg(Index)), cargoIn(In));
      else
        letOut(nodeOf(In, Argument), Call);
    return Graph.connect(nodeOf(Target, &Callee->getEntryBlock()), Result, cargoIn(In));
  }
  auto MayBeAddress = [](const Value *V) {
    Type *T = V->getType();
    return !T->isFPOrFPVectorTy() && !(T->isIntegerTy() && T->getIntegerBitWidth() < 8 * Word);
  };
  bool Pure = Call.doesNotAccessMemory() && Callee && Callee->isIntrinsic();
  std::optional<Summary> Known = Callee && !Pure ? summaryOf(*Callee, Call) : std::nullopt;
  for (const Value *Argument : Call.args()) {
    if (isa<ConstantData, MetadataAsValue>(Argument))
      continue;
    Cargo Carried = Pure && MayBeAddress(&Call) ? PointerGraph::Everything : Varied;
    Graph.connect(nodeOf(In, Argument), Result, Carried & cargoIn(In), 0, 1);
    if (!Pure && !Known && MayBeAddress(Argument))
      letOut(nodeOf(In, Argument), Call);
  }
  // Such as a masked load.
  if (!Pure && isa<IntrinsicInst>(Call))
    Graph.connect(AnyNumber, Result, cargoIn(In));
  // Old Fortran declares malloc to return an integer.
  if (!Pure && Call.getType()->isIntegerTy(8 * Word) && Known &&
      any_of(*Known, [](const PointerEffect &Each) { return Each.What == Allocates; }))
    Graph.mark(Result, Exposed);
  auto SetsResult = [](const PointerEffect &Each) { return Each.Of.First == Pointers::Result; };
  if (Known ? Call.getType()->isPointerTy() && none_of(*Known, SetsResult)
            : !Pure && MayBeAddress(&Call))
    Graph.add(Result, {PointerGraph::Unknown});
  const size_t EarlierWrites = In.Writes.size();
  for (const PointerEffect &Effect : Known.value_or(Summary()))
    for (Node Pointer : select(At, Effect.Of))
      apply(At, Effect, Pointer);
  if (In.Writes.size() != EarlierWrites)
    append_range(In.WritesOfCalls[&Call], drop_begin(In.Writes, EarlierWrites));
}

SmallVector<PointsTo::Node> PointsTo::select(const Site &At, Pointers Which) {
  if (Which.First == Pointers::Result)
    return {nodeOf(At.Caller, &At.Call)};
  SmallVector<Node> Found;
  for (int I = Which.First; I <= Which.Last && std::cmp_less(I, At.Call.arg_size()); ++I) {
    Found.push_back(nodeOf(At.Caller, At.Call.getArgOperand(I)));
    if (Which.Indirect) {
      Node Holder = Graph.addNode(), Held = Graph.addNode();
      Graph.connect(std::exchange(Found.back(), Held), Holder, Addresses, 0,
                    Which.InArray ? Word : 0);
      load(At.Caller, Holder, Word, Held);
    }
    if (Which.Deep)
      Found.back() = reachableFrom(At, Found.back());
  }
  return Found;
}

PointsTo::Node PointsTo::reachableFrom(const Site &At, Node Pointer) {
  Node All = Graph.addNode();
  Graph.connect(Pointer, All, Addresses, 0, 1);
  Graph.watch(All, [=, this](Place Reached) {
    if (isa_and_present<Function>(GlobalOf.lookup(Reached.Object)))
      letOut(Pointer, At.Call);
    Graph.connect(Graph.readerOf(Reached, 1), All, Addresses, 0, 1);
  });
  return All;
}

void PointsTo::assign(const Site &At, Pointers Which, Node Value) {
  if (!Which.Indirect)
    return Graph.connect(Value, nodeOf(At.Caller, &At.Call), Addresses);
  store(At.Caller, select(At, Which.First).front(), Word, Value);
}

void PointsTo::apply(const Site &At, const PointerEffect &Effect, Node Pointer) {
  Instance &In = At.Caller;
  auto Derived = [&](Node From, int64_t Stride) {
    Node To = Graph.addNode();
    Graph.connect(From, To, Addresses, 0, Stride);
    return To;
  };
  int64_t Message = bytesOfMessage(In, Effect);
  switch (Effect.What) {
  case Changes:
    return In.Writes.push_back({Derived(Pointer, 1), 1});
  case Writes:
    return store(In, Derived(Pointer, 1), 1, AnyNumber);
  case Reads: {
    Node Numbers = Graph.addNode();
    load(In, Derived(Pointer, 1), 1, Numbers);
    return Graph.connect(Numbers, nodeOf(In, &At.Call), Varied);
  }
  case Sends: {
    Node Sent = Graph.addNode();
    load(In, Derived(Pointer, !Message), std::max<int64_t>(Message, 1), Sent);
    return letOut(Sent, At.Call);
  }
  case Receives:
    return store(In, Derived(Pointer, !Message), std::max<int64_t>(Message, 1), Anything);
  case Keeps:
    return letOut(Pointer, At.Call);
  case Owns:
    Meanwhile.push_back({Pointer, Effect.Bytes});
    return Graph.watch(Pointer,
                       [this, Bytes = Effect.Bytes](Place Target) { forfeit(Target, Bytes); });
  case Links: {
    // The call has no result, so its node is free to stand for them all.
    Node All = nodeOf(In, &At.Call);
    Graph.connect(Pointer, All, Addresses);
    load(In, All, Effect.Bytes, All);
    return store(In, All, Effect.Bytes, All);
  }
  case IsInput:
    return markInputs(Pointer);
  case IsResult:
    return Results.push_back({Pointer, PointerGraph::Unbounded});
  case Allocates:
    return assign(At, Effect.Of, allocate(In));
  case Aliases:
  case Advances:
    for (Node Other : select(At, Effect.Other))
      assign(At, Effect.Of, Derived(Other, Effect.What == Advances));
    return;
  case Copies:
    for (Node Other : select(At, Effect.Other))
      copy(In, Derived(Other, 1), Derived(Pointer, 1), PointerGraph::Unbounded);
    return;
  case Calls:
  case CallsOnThreads:
  case CallsAtExit:
  case CallsPacked:
    return callBack(At, Pointer, select(At, Effect.Other), Effect.What);
  case Differentiates:
  case DifferentiatesAll:
    In.MakesRequest = true;
    callBack(At, Pointer, select(At, Effect.Of.First + 1), Differentiates);
    return readVariables(At, Effect.Of.First + 2, Effect.What == DifferentiatesAll);
  }
}

/// Within a request the runtime calls a function's entry, and elsewhere the function. An objective
/// runs as both, since the other modes' requests leave behind what it does.
void PointsTo::callBack(const Site &At, Node Function, ArrayRef<Node> Arguments,
                        PointerEffect::Kind How) {
  CallingBack.insert(&At.Call);
  if (How == CallsOnThreads)
    append_range(RegionArguments, Arguments);
  forEachTarget(Function, [=, this, Given = to_vector(Arguments)](const llvm::Function *F) {
    Instance &In = At.Caller;
    const llvm::Function *Entry = Entries.lookup(F);
    if (How == CallsPacked && Entry) {
      Instance &Callee = instanceOf(*Entry, /*InRequest=*/true);
      return Graph.connect(Given.front(), nodeOf(Callee, Entry->getArg(0)), Addresses);
    }
    // The program stops at a target that has no entry.
    if (How == CallsPacked && F && !F->isDeclaration())
      return;
    if (!F || F->isDeclaration() || F->arg_size() < Given.size()) {
      escape(Function);
      return (void)for_each(Given, [&](Node Each) { escape(Each); });
    }
    if (Entry && (In.InRequest || How == Differentiates))
      callEntry(In, *Entry, *F, Given);
    if (Entry && In.InRequest)
      return;
    Instance &Callee = instanceOf(*F, In.InRequest && How != CallsAtExit);
    size_t Own = F->arg_size() - Given.size();
    for (const Argument &Parameter : F->args())
      Graph.connect(Parameter.getArgNo() < Own ? Anything : Given[Parameter.getArgNo() - Own],
                    nodeOf(Callee, &Parameter), cargoIn(Callee));
    if (How != CallsAtExit)
      In.Callees.insert(&Callee);
    if (How == CallsOnThreads)
      Regions.push_back(&Callee);
  });
}

void PointsTo::callEntry(Instance &Caller, const Function &Entry, const Function &Target,
                         ArrayRef<Node> Arguments) {
  Instance &Callee = instanceOf(Entry, /*InRequest=*/true);
  Caller.Callees.insert(&Callee);
  Node Pack = allocate(Callee);
  Graph.connect(Pack, nodeOf(Callee, Entry.getArg(0)), Addresses);
  auto *Fields = StructType::get(Entry.getContext(), Target.getFunctionType()->params());
  size_t Own = Target.arg_size() - Arguments.size();
  for (auto [Index, Type] : enumerate(Fields->elements())) {
    Node Field = Graph.addNode();
    Graph.connect(Pack, Field, Addresses, DL.getStructLayout(Fields)->getElementOffset(Index));
    store(Callee, Field, DL.getTypeStoreSize(Type),
          Index < Own ? Anything : Arguments[Index - Own]);
  }
}

void PointsTo::markInputs(Node Pointer) {
  Graph.watch(Pointer, [this](Place Input) {
    Graph.mark(Graph.writerOf(Input, PointerGraph::Unbounded), Varied);
  });
}

/// An ebb_var is four words, and starts with the addresses of its values and its derivatives. One
/// that has no derivatives is from ebb_const.
void PointsTo::readVariables(const Site &At, unsigned Argument, bool All) {
  constexpr int64_t Size = 4 * Word, MostToldApart = 64;
  const auto *Count = dyn_cast<ConstantInt>(At.Call.getArgOperand(Argument + 1));
  bool Listed = Count && Count->getZExtValue() <= MostToldApart;
  for (int64_t Index = 0; Index != (Listed ? Count->getSExtValue() : 1); ++Index) {
    auto Field = [&](int64_t Offset) {
      Node Address = Graph.addNode(), Value = Graph.addNode();
      Graph.connect(nodeOf(At.Caller, At.Call.getArgOperand(Argument)), Address, Addresses,
                    Index * Size + Offset, Listed ? 0 : Size);
      load(At.Caller, Address, Word, Value);
      return Value;
    };
    Node Values = Field(0), Derivatives = Field(Word);
    Results.push_back({Derivatives, PointerGraph::Unbounded});
    if (All)
      markInputs(Values);
    else
      Graph.watch(Derivatives, [=, this](Place) { markInputs(Values); });
  }
}

} // namespace ebb
