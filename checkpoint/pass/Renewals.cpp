//===- Renewals.cpp - Variables that an iteration may leave alone ---------===//
//
// A fixed point may renew a coefficient only every so often. The runtime finds that period in what
// the iterations write (checkpoint/runtime/cycle.h). So a variable that lives in a register must
// not be stored again by the iterations that only pass it on.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace ebb::checkpoint {

/// The phis and selects through which the old value may pass within one iteration.
static SetVector<Value *> findPassers(PHINode &Carried) {
  SetVector<Value *> Passers;
  Passers.insert(&Carried);
  for (size_t Next = 0; Next != Passers.size(); ++Next)
    for (Use &U : Passers[Next]->uses()) {
      auto *Choice = cast<Instruction>(U.getUser());
      if (isa<PHINode>(Choice) ? Choice->getParent() != Carried.getParent()
                               : isa<SelectInst>(Choice) && U.getOperandNo() != 0 &&
                                     Choice->getOperand(0)->getType()->isIntegerTy())
        Passers.insert(Choice);
    }
  return Passers;
}

/// Each passer gets a twin that chooses among flags.
Value *maybeEmitIsRenewed(PHINode &Carried, Value *Next) {
  SetVector<Value *> Passers = findPassers(Carried);
  if (!Passers.contains(Next))
    return nullptr;
  LLVMContext &Context = Carried.getContext();
  DenseMap<Value *, Value *> Flags = {{&Carried, ConstantInt::getFalse(Context)}};
  for (Value *Passer : drop_begin(Passers)) {
    Instruction *Twin = cast<Instruction>(Passer)->clone();
    Twin->dropUnknownNonDebugMetadata();
    Twin->clearSubclassOptionalData();
    Twin->mutateType(Type::getInt1Ty(Context));
    Twin->insertBefore(cast<Instruction>(Passer));
    Flags[Passer] = Twin;
  }
  for (Value *Passer : drop_begin(Passers))
    for (Use &Choice : drop_begin(cast<User>(Flags[Passer])->operands(), isa<SelectInst>(Passer))) {
      Value *Flag = Flags.lookup(Choice);
      Choice = Flag ? Flag : ConstantInt::getTrue(Context);
    }
  return Flags[Next];
}

} // namespace ebb::checkpoint
