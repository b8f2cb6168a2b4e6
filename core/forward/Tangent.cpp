//===- Tangent.cpp - Forward mode -----------------------------------------===//
//
// The tangent variant is a clone of the model in which each active instruction is followed by its
// tangent. The mirror holds the tangents of memory, so every write to memory is one to the mirror.
//
//===----------------------------------------------------------------------===//

#include "core/forward/Tangent.h"

#include "core/AliasScopes.h"
#include "core/Mirror.h"
#include "core/analysis/Activity.h"
#include "core/normalize/Stack.h"
#include "core/rules/Linearization.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstVisitor.h"

using namespace llvm;

namespace ebb {
namespace {

class TangentEmitter : public InstVisitor<TangentEmitter> {
public:
  TangentEmitter(const Model &M, const Program &P, const Linearization &Terms,
                 const Activity &Active, const VariantTable &Table)
      : M(M), P(P), Terms(Terms), Active(Active), Table(Table), F(*Table.at(&M).Tangent),
        Locals(*M.Body, P), TheMirror(F), B(F.getContext()) {
    allowReassociation(B);
  }

  void emit() {
    cloneBody(M, F, Clones);
    for (auto [Index, Each] : enumerate(activeParameters(*M.Body, Active)))
      Tangents[Each.In][Each.Parameter] = {F.getArg(M.Body->arg_size() + Index)};
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(M.Body))
      for (Instruction &I : *Block) {
        // Before the clone, except where the terms need what follows it.
        B.SetInsertPoint(cloneOf(I));
        visit(I);
      }
    for (auto [Old, New, In] : Phis)
      for (auto [Incoming, From] : zip(Old->incoming_values(), Old->blocks())) {
        B.SetInsertPoint(cloneOf(*From)->getTerminator());
        // A predecessor that is listed twice must bring the same value both times.
        int Earlier = New->getBasicBlockIndex(cloneOf(*From));
        New->addIncoming(Earlier < 0 ? tangentOf(Incoming, In) : New->getIncomingValue(Earlier),
                         cloneOf(*From));
      }
  }

  void visitInstruction(Instruction &I) {
    if (!Active.of(&I))
      return;
    moveAfterOperandsOfTerms(I);
    for (Plane In : Active.of(&I).list()) {
      Guarded Sum;
      for (const Term &T : Terms.termsOf(I)) {
        Guarded Source = Tangents[T.isArithmetic() ? T.From : In].lookup(T.Source);
        if (Source.Sum && Active.through(T, I).contains(In))
          Sum = Guarded::add(B, Sum, applyTerm(B, T, I, Source, primal(T.Operand), In), In);
      }
      Tangents[In][&I] = Sum;
    }
  }

  void visitPHINode(PHINode &I) {
    for (Plane In : Active.of(&I).list()) {
      PHINode *Phi = B.CreatePHI(derivativeType(I.getType(), In), I.getNumIncomingValues());
      Phis.push_back({&I, Phi, In});
      Tangents[In][&I] = {Phi};
    }
  }

  void visitLoadInst(LoadInst &I) {
    for (Plane In : Active.of(&I).list())
      Tangents[In][&I] = {placeOf(I.getPointerOperand(), I.getAlign(), In).load(B, I.getType())};
  }

  void visitStoreInst(StoreInst &I) {
    Value *Stored = I.getValueOperand();
    for (Plane In : Active.overwrittenBy(I).list())
      placeOf(I.getPointerOperand(), I.getAlign(), In)
          .store(B, Stored->getType(), tangentOf(Stored, In));
  }

  /// Only additions and subtractions of reals get here.
  void visitAtomicRMWInst(AtomicRMWInst &I) {
    for (Plane In : Active.overwrittenBy(I).list())
      Tangents[In][&I] = {B.CreateAtomicRMW(
          I.getOperation(), placeOf(I.getPointerOperand(), I.getAlign(), In).Address,
          tangentOf(I.getValOperand(), In), I.getAlign(), AtomicOrdering::Monotonic)};
  }

  void visitMemSetInst(MemSetInst &I) { clear(I.getRawDest(), I.getLength()); }

  void visitMemTransferInst(MemTransferInst &I) {
    for (Plane In : P.planes().list()) {
      Value *To = addressOf(I.getRawDest(), In), *From = addressOf(I.getRawSource(), In);
      markMirrorAccess(*B.CreateMemMove(To, Align(1), From, Align(1), primal(I.getLength())), In);
    }
  }

  void visitCallBase(CallBase &I) {
    if (const Model *Callee = P.modelCalledBy(I))
      return emitModelCall(I, *Callee);
    if (isStackClear(I)) {
      clear(I.getArgOperand(0), I.getArgOperand(1));
      cloneOf(I)->eraseFromParent();
    } else if (std::optional<CallRule> Rule = P.ruleFor(I)) {
      applyRule(*cloneOf(I), *Rule);
    } else {
      visitInstruction(I);
    }
  }

  void visitReturnInst(ReturnInst &I) {
    if (!Active.ofResult(*M.Body))
      return;
    Value *All =
        B.CreateInsertValue(PoisonValue::get(F.getReturnType()), primal(I.getReturnValue()), 0);
    for (auto [Index, In] : enumerate(Active.ofResult(*M.Body).list()))
      All = B.CreateInsertValue(All, tangentOf(I.getReturnValue(), In), Index + 1);
    cloneOf(I)->setOperand(0, All);
  }

private:
  template <class T> T *cloneOf(T &Old) { return cast<T>(Clones[&Old]); }
  Value *primal(Value *V) { return !V || isa<Constant>(V) ? V : static_cast<Value *>(Clones[V]); }

  Value *tangentOf(Value *V, Plane In) {
    Guarded Tangent = Tangents[In].lookup(V);
    return Tangent.Sum ? Tangent.resolve(B)
                       : Constant::getNullValue(derivativeType(V->getType(), In));
  }

  /// The partial derivatives of an instruction follow it.
  void moveAfterOperandsOfTerms(Instruction &I) {
    Instruction *Last = &I;
    for (const Term &T : Terms.termsOf(I))
      if (auto *Operand = dyn_cast_or_null<Instruction>(T.Operand))
        if (Operand->getParent() == I.getParent() && Last->comesBefore(Operand))
          Last = Operand;
    B.SetInsertPoint(cloneOf(*Last)->getNextNode());
  }

  /// Repeats the primal's address arithmetic on the mirror of its root, where the primal does it.
  Value *addressOf(Value *Pointer, Plane In) {
    if (Value *Known = Addresses[In].lookup(Pointer))
      return Known;
    if (isa<AllocaInst>(Pointer) && Locals.objectOf(Pointer))
      return TheMirror.localSlot(*cast<AllocaInst>(Pointer), In);
    auto *Offset = cast<Instruction>(TheMirror.offset(In));
    auto *Defined = dyn_cast<Instruction>(primal(Pointer));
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
    return Addresses[In][Pointer] = cast<Instruction>(Mirror::shift(At, primal(Pointer), Offset));
  }

  /// A pointer that a loop steps through an array is no root: its mirror steps along with it.
  static bool isAdvancing(const PHINode &Phi) {
    return any_of(Phi.incoming_values(), [&](const Value *Incoming) {
      const auto *Next = dyn_cast<GetElementPtrInst>(Incoming);
      return Next && Next->getPointerOperand() == &Phi;
    });
  }

  MirrorPlace placeOf(Value *Pointer, Align Alignment, Plane In) {
    return {addressOf(Pointer, In), Alignment, In};
  }

  void clear(Value *Pointer, Value *Bytes) {
    for (Plane In : P.planes().list())
      placeOf(Pointer, Align(1), In).clear(B, primal(Bytes));
  }

  void emitModelCall(CallBase &I, const Model &Callee) {
    SmallVector<Value *> Arguments;
    for (auto [Parameter, In] : activeParameters(*Callee.Body, Active))
      Arguments.push_back(tangentOf(I.getArgOperand(Parameter->getArgNo()), In));
    CallBase *Old = cloneOf(I);
    CallBase &New = callVariant(*Old, *Table.at(&Callee).Tangent, Arguments);
    Value *Result = &New;
    if (PlaneSet Planes = Active.ofResult(*Callee.Body)) {
      B.SetInsertPoint(placeAfter(New));
      Result = B.CreateExtractValue(&New, 0);
      for (auto [Index, In] : enumerate(Planes.list()))
        Tangents[In][&I] = {B.CreateExtractValue(&New, Index + 1)};
    }
    Old->replaceAllUsesWith(Result);
    Old->eraseFromParent();
  }

  const Model &M;
  const Program &P;
  const Linearization &Terms;
  const Activity &Active;
  const VariantTable &Table;
  Function &F;
  LocalObjects Locals;
  Mirror TheMirror;
  IRBuilder<> B;
  ValueToValueMapTy Clones;
  DenseMap<const Value *, Guarded> Tangents[abi::PlaneCount];
  DenseMap<const Value *, Instruction *> Addresses[abi::PlaneCount];
  SmallVector<std::tuple<PHINode *, PHINode *, Plane>> Phis;
};

} // namespace

void emitTangent(const Model &M, const Program &P, const Linearization &Terms,
                 const Activity &Active, const VariantTable &Table) {
  TangentEmitter(M, P, Terms, Active, Table).emit();
}

} // namespace ebb
