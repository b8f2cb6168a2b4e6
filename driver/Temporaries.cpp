//===- Temporaries.cpp - Fortran expressions as variables of a request ----===//

#include "driver/Temporaries.h"

#include "core/support/Diagnostics.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ebb {

/// The address in a descriptor that is written once, perhaps from another such descriptor.
static Value *addressIn(Value *Descriptor) {
  SmallVector<User *> Stores;
  copy_if(Descriptor->users(), std::back_inserter(Stores), IsaPred<StoreInst>);
  if (!isa<AllocaInst>(Descriptor) || Stores.size() != 1 ||
      !Stores[0]->getOperand(0)->getType()->isStructTy())
    return nullptr;
  Value *Address = FindInsertedValue(Stores[0]->getOperand(0), {0});
  auto *Load = dyn_cast_or_null<LoadInst>(Address);
  return Load ? addressIn(getUnderlyingObject(Load->getPointerOperand())) : Address;
}

/// Whether a descriptor is copied to more than descriptors on the stack, as to the tuple through
/// which an internal procedure reaches its host's variables.
static bool isHandedOn(Value &Descriptor) {
  SmallSetVector<Value *, 8> Copies;
  Copies.insert(&Descriptor);
  for (size_t Next = 0; Next != Copies.size(); ++Next)
    for (User *U : Copies[Next]->users())
      if (auto *Store = dyn_cast<StoreInst>(U)) {
        if (!isa<AllocaInst>(Store->getPointerOperand()))
          return true;
        Copies.insert(Store->getPointerOperand());
      } else if (isa<InsertValueInst, LoadInst>(U)) {
        Copies.insert(U);
      }
  return false;
}

/// A small temporary is on the stack, where it is only filled and then put in one descriptor.
static bool isOnlyFilledAndDescribed(Value *Object) {
  unsigned Descriptors = 0, Fills = 0;
  SmallVector<Value *> Addresses = {Object};
  while (!Addresses.empty())
    for (Use &U : Addresses.pop_back_val()->uses())
      if (isa<GetElementPtrInst>(U.getUser()))
        Addresses.push_back(U.getUser());
      else if (isa<InsertValueInst>(U.getUser()) && !isHandedOn(*U.getUser()))
        ++Descriptors;
      else if (isa<StoreInst>(U.getUser()) && U.getOperandNo() == 1)
        ++Fills;
      else
        return false;
  return Descriptors == 1 && Fills != 0;
}

static bool passesTemporary(CallInst &Call) {
  // A large one is on the heap, until just after the call.
  if (auto *Next = dyn_cast<CallInst>(Call.getNextNode()))
    if (Next->getCalledOperand()->getName() == "free")
      return true;
  Value *Values = addressIn(Call.getArgOperand(1));
  return Values && isa<AllocaInst>(Values) && isOnlyFilledAndDescribed(Values);
}

void refuseTemporaryVariables(Module &M) {
  for (StringRef Name : {"ebb_wrt", "ebb_output"})
    if (Function *Describe = M.getFunction(("_QMebbP" + Name).str()))
      for (User *U : Describe->users())
        if (auto *Call = dyn_cast<CallInst>(U); Call && passesTemporary(*Call))
          reportError(*Call, Name + " is given an expression, a named constant, or a variable that "
                                    "the objective cannot reach. Give it the variable that the "
                                    "objective itself uses.");
}

} // namespace ebb
