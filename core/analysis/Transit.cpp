//===- Transit.cpp - Which stores may move a real in disguise -------------===//

#include "core/analysis/Transit.h"

#include "core/rules/Math.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace ebb {

static StringRef declaredType(const StoreInst &Store) {
  const MDNode *Tag = Store.getMetadata(LLVMContext::MD_tbaa);
  const auto *Type = Tag ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
  const auto *Name = Type ? dyn_cast<MDString>(Type->getOperand(0)) : nullptr;
  return Name ? Name->getString() : "";
}

static bool isArithmeticOnReals(const Value *V) {
  return planeOf(V->getType()) && (isa<BinaryOperator, UnaryOperator, FPExtInst, FPTruncInst>(V) ||
                                   (isa<CallBase>(V) && isMathCall(*cast<CallBase>(V))));
}

/// A count, an address or a real. Shifts, masks and sums that may wrap also work on a real's bits.
static bool isComputed(const Value *V) {
  if (const auto *Count = dyn_cast<OverflowingBinaryOperator>(V))
    return Count->hasNoSignedWrap() && Count->getOpcode() != Instruction::Shl;
  if (const auto *Call = dyn_cast<CallBase>(V); Call && Call->returnDoesNotAlias())
    return true;
  return isArithmeticOnReals(V) || isa<GEPOperator, AllocaInst, GlobalValue, CmpInst, FPToSIInst,
                                       FPToUIInst, SIToFPInst, UIToFPInst>(V);
}

/// Whether a block computes with a real, or finds an address from an integer or a pointer.
static bool isPutToUse(const Value *V, const BasicBlock *Block, unsigned Depth = 3) {
  return any_of(V->users(), [&](const User *U) {
    const auto *By = cast<Instruction>(U);
    if (By->getParent() != Block)
      return false;
    if (planeOf(V->getType()))
      return isArithmeticOnReals(By) || (isa<FCmpInst>(By) && !cast<FCmpInst>(By)->isEquality());
    return getLoadStorePointerOperand(By) == V ||
           (Depth && (isa<SExtInst, ZExtInst>(By) || isComputed(By)) && !isa<CmpInst>(By) &&
            !planeOf(By->getType()) && isPutToUse(By, Block, Depth - 1));
  });
}

/// Whether all that a store may write is what its type says, or a constant beside such values.
static bool isGenuine(const StoreInst &Store) {
  // Zeros of any type blank a buffer, and integers may spell any real.
  if (const auto *Literal = dyn_cast<ConstantData>(Store.getValueOperand()))
    return planeOf(Literal->getType()) && !Literal->isNullValue();
  SmallSetVector<const Value *, 8> Origins;
  Origins.insert(Store.getValueOperand());
  for (size_t Next = 0; Next != Origins.size(); ++Next) {
    const Value *V = Origins[Next];
    const auto *I = dyn_cast<Instruction>(V);
    if (isa<Constant>(V) || isComputed(V) || isPutToUse(V, Store.getParent()) ||
        (I && isPutToUse(V, I->getParent())))
      continue;
    if (!isa<PHINode, SelectInst, FreezeInst, TruncInst, ZExtInst, SExtInst>(V))
      return false;
    Origins.insert(I->op_begin() + isa<SelectInst>(I), I->op_end());
  }
  return true;
}

PlaneSet planesInTransit(const StoreInst &Store) {
  // Nothing reads a computed double as floats, so their plane may keep what it has.
  const Value *Stored = Store.getValueOperand();
  std::optional<Plane> Own = planeOf(Stored->getType());
  if (isArithmeticOnReals(Stored))
    return *Own;
  // These types have no room for other bits, or belong to the compiler.
  StringRef Declared = declaredType(Store);
  if (!Own && is_contained({"bool", "_Bool", "vtable pointer", "descriptor member"}, Declared))
    return {};
  // Programs compute on the bits of floats in an int, and on those of doubles in wider integers.
  PlaneSet Planes = StringSwitch<PlaneSet>(Declared)
                        .Case("double", abi::DoublePlane)
                        .Cases("float", "int", abi::FloatPlane)
                        .Cases("any pointer", "short", {})
                        .Default(PlaneSet::all());
  if (Planes == PlaneSet::all() || !isGenuine(Store))
    return PlaneSet::all();
  return Own ? Planes | *Own : Planes;
}

} // namespace ebb
