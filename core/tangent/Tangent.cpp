//===- Tangent.cpp - Tangents, as part of a clone -------------------------===//

#include "core/tangent/Tangent.h"

#include "core/normalize/ControlFlow.h"
#include "core/normalize/Stack.h"
#include "core/program/Program.h"
#include "core/reports/Finiteness.h"
#include "core/rules/Linearization.h"
#include "core/rules/Math.h"
#include "core/shadow/AliasScopes.h"
#include "core/shadow/Mirror.h"
#include "core/versioning/LoopVersioning.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstVisitor.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr uint64_t AreaAlignment = 8;

uint64_t roomFor(Type *T, Plane In, const DataLayout &DL) {
  return alignTo(DL.getTypeAllocSize(derivativeType(T, In)).getFixedValue(), AreaAlignment);
}

/// Whether the tangents of earlier instructions must not be put off beyond this one.
bool endsStretch(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return !isMathCall(*Call) && !(isa<IntrinsicInst>(Call) && Call->doesNotAccessMemory());
  return I.isTerminator() || I.isAtomic() || I.isVolatile() || isa<PHINode>(I);
}

/// A clone as it was before it got any tangents.
struct Original {
  Original(Function &F, const Program &P, const Linearization &Terms)
      : F(F), Locals(F, P), Mirrored(findMirroredObjects(F, P)) {
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for (Instruction &I : *Block) {
        Positions[&I] = Order.size();
        Order.push_back(&I);
        if (any_of(Terms.termsOf(I), [&](const Term &T) {
              return T.What == Term::Plain &&
                     (isa<PHINode>(T.Source) || RunningSums.contains(T.Source));
            }))
          RunningSums.insert(&I);
      }
  }

  Function &F;
  LocalObjects Locals;
  SmallVector<AllocaInst *> Mirrored;
  std::vector<Instruction *> Order;
  DenseMap<const Value *, size_t> Positions;
  /// What only adds to a phi.
  DenseSet<const Value *> RunningSums;
};

class LaneInserter : public InstVisitor<LaneInserter> {
public:
  LaneInserter(const TangentPass &Pass, const Original &Code, VersionedLoops &Versions, Lane Of)
      : Pass(Pass), P(Pass.P), Active(Pass.Active), Code(Code), Versions(Versions), Of(Of),
        TheMirror(Code.F, Of), B(Code.F.getContext()) {
    allowReassociation(B);
  }

  void run() {
    moveBefore(0);
    uint64_t Used = 0;
    for (auto [Parameter, In] : activeParameters(Code.F, Active))
      receive(Parameter, In, Used);
    for (auto [Position, I] : enumerate(Code.Order)) {
      moveBefore(Position);
      visit(*I);
    }
    for (auto [Old, New, In] : Phis)
      for (auto [Incoming, From] : zip(Old->incoming_values(), Old->blocks()))
        New->addIncoming(tangentOf(Incoming, In), From);
  }

  void collectFactors(FactorTangents &Curvature) {
    for (Instruction *I : Code.Order)
      for (const Term &T : Pass.Terms.termsOf(*I))
        if (Pass.FirstOrder.through(T, *I))
          for (Value *Factor : T.factors())
            if (Value *Tangent = Tangents[*planeOf(Factor->getType())].lookup(Factor))
              Curvature[Factor] = Tangent;
  }

  void visitInstruction(Instruction &I) {
    if (!Active.of(&I))
      return;
    // The partial derivatives of an instruction follow it.
    moveBefore(Code.Positions.at(&I) + 1);
    for (const Term &T : Pass.Terms.termsOf(I))
      for (Value *Operand : {T.Operand, T.Inner})
        if (isa_and_nonnull<Instruction>(Operand))
          moveBefore(Code.Positions.at(Operand) + 1);
    for (Plane In : Active.of(&I).list()) {
      SmallVector<std::pair<const Term *, Value *>> Sources;
      for (const Term &T : Pass.Terms.termsOf(I))
        if (Value *Source = Tangents[T.isArithmetic() ? T.From : In].lookup(T.Source))
          if (Active.through(T, I).contains(In))
            Sources.push_back({&T, Source});
      // A guard on a running sum would keep it from being reordered, and its loop from vectors.
      StrongZeros How =
          Code.RunningSums.contains(&I) ? StrongZeros::ByClamps : StrongZeros::ByGuards;
      Value *Sum = Tangents[In][&I] = applyTerms(B, I, Sources, In, How);
      if (Sum && P.options().FindNaN)
        emitFinitenessCheck(B, I, to_vector(make_second_range(Sources)), Sum);
    }
  }

  void visitPHINode(PHINode &I) {
    for (Plane In : Active.of(&I).list()) {
      PHINode *Phi = B.CreatePHI(derivativeType(I.getType(), In), I.getNumIncomingValues());
      Phis.push_back({&I, Phi, In});
      Tangents[In][&I] = Phi;
    }
  }

  void visitAllocaInst(AllocaInst &I) {
    if (!is_contained(Code.Mirrored, &I))
      return;
    moveBefore(Code.Positions.at(&I) + 1);
    clear(&I, emitSizeOf(B, I));
  }

  void visitLoadInst(LoadInst &I) {
    for (Plane In : Active.of(&I).list()) {
      Value *Tangent = placeOf(I, In).load(B, I.getType());
      Tangents[In][&I] = Tangent;
      if (isa<LoadInst>(Tangent) && Versions.groupOf(&I))
        Versions.addTangentLoad(*cast<LoadInst>(Tangent), I, TheMirror.offset(In));
    }
  }

  void visitStoreInst(StoreInst &I) {
    Value *Stored = I.getValueOperand();
    if (isProgramAccess(I))
      for (Plane In : Active.overwrittenBy(I).list())
        placeOf(I, In).store(B, Stored->getType(), tangentOf(Stored, In));
  }

  /// Only additions and subtractions of reals get here.
  void visitAtomicRMWInst(AtomicRMWInst &I) {
    for (Plane In : Active.overwrittenBy(I).list()) {
      Instruction *Update = B.CreateAtomicRMW(
          I.getOperation(), addressOf(I.getPointerOperand(), In), tangentOf(I.getValOperand(), In),
          I.getAlign(), AtomicOrdering::Monotonic);
      markMirrorAccess(*Update, In, Of);
      Tangents[In][&I] = Update;
    }
  }

  void visitMemSetInst(MemSetInst &I) { clear(I.getRawDest(), I.getLength()); }

  void visitMemTransferInst(MemTransferInst &I) {
    for (Plane In : P.planes().list()) {
      Value *To = addressOf(I.getRawDest(), In), *From = addressOf(I.getRawSource(), In);
      markMirrorAccess(*B.CreateMemMove(To, Align(1), From, Align(1), I.getLength()), In, Of);
    }
  }

  void visitCallBase(CallBase &I) {
    const Clone *Callee = P.cloneCalledBy(I);
    if (!Callee)
      return visitInstruction(I);
    uint64_t Used = 0;
    for (auto [Parameter, In] : activeParameters(*Callee->Body, Active))
      send(I.getArgOperand(Parameter->getArgNo()), In, Used);
    Used = 0;
    for (Plane In : Active.ofResult(*Callee->Body).list()) {
      B.SetInsertPoint(placeAfter(I));
      receive(&I, In, Used);
    }
  }

  void visitReturnInst(ReturnInst &I) {
    uint64_t Used = 0;
    for (Plane In : Active.ofResult(Code.F).list())
      send(I.getReturnValue(), In, Used);
  }

private:
  /// The place never goes back, since the tangent of a partial may need that of its instruction.
  /// Several lanes take turns at the end of a stretch, since in step they would need many
  /// registers.
  void moveBefore(size_t Position) {
    Place = std::max(Place, Position);
    while (Of.Count > 1 && !endsStretch(*Code.Order[Place]))
      ++Place;
    B.SetInsertPoint(Code.Order[Place]);
  }

  Value *tangentOf(Value *V, Plane In) {
    Value *Tangent = Tangents[In].lookup(V);
    return Tangent ? Tangent : Constant::getNullValue(derivativeType(V->getType(), In));
  }

  Value *nextInArea(Value *V, Plane In, uint64_t &Used) {
    uint64_t At = std::exchange(Used, Used + roomFor(V->getType(), In, Code.F.getDataLayout()));
    return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), B.CreateThreadLocalAddress(Pass.Area),
                                        Of.Index * Pass.BytesPerLane + At);
  }

  void send(Value *V, Plane In, uint64_t &Used) {
    Value *Tangent = tangentOf(V, In);
    markTapeAccess(*B.CreateAlignedStore(Tangent, nextInArea(V, In, Used), Align(AreaAlignment)));
  }

  void receive(Value *V, Plane In, uint64_t &Used) {
    LoadInst *Tangent = B.CreateAlignedLoad(derivativeType(V->getType(), In),
                                            nextInArea(V, In, Used), Align(AreaAlignment));
    markTapeAccess(*Tangent);
    Tangents[In][V] = Tangent;
  }

  /// Repeats the primal's address arithmetic on the mirror of its root, where the primal does it.
  Value *addressOf(Value *Pointer, Plane In) {
    if (Value *Known = Addresses[In].lookup(Pointer))
      return Known;
    if (isa<AllocaInst>(Pointer) && Code.Locals.objectOf(Pointer))
      return TheMirror.localSlot(*cast<AllocaInst>(Pointer), In);
    auto *Offset = cast<Instruction>(TheMirror.offset(In));
    auto *Defined = dyn_cast<Instruction>(Pointer);
    IRBuilder<> At(Defined ? placeAfter(*Defined) : Offset->getNextNode());
    if (auto *Element = dyn_cast<GetElementPtrInst>(Pointer)) {
      Instruction *Copy = Addresses[In][Pointer] = At.Insert(Defined->clone());
      Copy->setOperand(0, addressOf(Element->getPointerOperand(), In));
      return Copy;
    }
    if (auto *Phi = dyn_cast<PHINode>(Pointer); Phi && isAdvancing(*Phi)) {
      auto *Copy = cast<PHINode>(Addresses[In][Pointer] = Defined->clone());
      Copy->insertBefore(Defined);
      for (Use &Incoming : Phi->incoming_values())
        Copy->setOperand(Incoming.getOperandNo(), addressOf(Incoming, In));
      return Copy;
    }
    return Addresses[In][Pointer] = cast<Instruction>(Mirror::shift(At, Pointer, Offset));
  }

  /// A pointer that a loop steps through an array is no root: its mirror steps along with it.
  static bool isAdvancing(const PHINode &Phi) {
    return any_of(Phi.incoming_values(), [&](const Value *Incoming) {
      const auto *Next = dyn_cast<GetElementPtrInst>(Incoming);
      return Next && Next->getPointerOperand() == &Phi;
    });
  }

  MirrorPlace placeOf(Instruction &Access, Plane In) {
    const AccessGroup *Group = Versions.groupOf(&Access);
    return {addressOf(getLoadStorePointerOperand(&Access), In),
            getLoadStoreAlignment(&Access),
            In,
            Of,
            Group ? Group->Scope : nullptr,
            Group ? Group->ApartFrom : nullptr};
  }

  void clear(Value *Pointer, Value *Bytes) {
    for (Plane In : P.planes().list())
      MirrorPlace{addressOf(Pointer, In), Align(1), In, Of}.clear(B, Bytes);
  }

  const TangentPass &Pass;
  const Program &P;
  const Activity &Active;
  const Original &Code;
  VersionedLoops &Versions;
  Lane Of;
  Mirror TheMirror;
  IRBuilder<> B;
  size_t Place = 0;
  DenseMap<const Value *, Value *> Tangents[abi::PlaneCount];
  DenseMap<const Value *, Instruction *> Addresses[abi::PlaneCount];
  SmallVector<std::tuple<PHINode *, PHINode *, Plane>> Phis;
};

} // namespace

TangentPass::TangentPass(const Program &P, const Linearization &Terms, const Activity &FirstOrder)
    : P(P), Terms(Terms), FirstOrder(FirstOrder),
      Active(P.mode().reverses() ? FirstOrder.withFactors(Terms) : FirstOrder) {
  Module &M = P.module();
  for (const Clone &Each : P.clones()) {
    uint64_t Arguments = 0, Result = 0;
    for (auto [Parameter, In] : activeParameters(*Each.Body, Active))
      Arguments += roomFor(Parameter->getType(), In, M.getDataLayout());
    for (Plane In : Active.ofResult(*Each.Body).list())
      Result += roomFor(Each.Body->getReturnType(), In, M.getDataLayout());
    BytesPerLane = std::max({BytesPerLane, Arguments, Result});
  }
  Type *Bytes =
      ArrayType::get(Type::getInt8Ty(M.getContext()), BytesPerLane * P.mode().Shape.tangents);
  Area = new GlobalVariable(M, Bytes, /*isConstant=*/false, GlobalValue::InternalLinkage,
                            Constant::getNullValue(Bytes), "ebb.tangents");
  Area->setThreadLocal(true);
  Area->setAlignment(Align(AreaAlignment));
}

void TangentPass::insertInto(const Clone &C, VersionedLoops &Versions,
                             FactorTangents &Curvature) const {
  Original Code(*C.Body, P, Terms);
  for (unsigned Index = 0, Count = P.mode().Shape.tangents; Index != Count; ++Index) {
    LaneInserter Inserter(*this, Code, Versions, {Index, Count});
    Inserter.run();
    if (P.mode().reverses())
      Inserter.collectFactors(Curvature);
  }
}

} // namespace ebb
