//===- HostVariables.cpp - The variables that a host lends are apart ------===//
//
// An internal procedure reaches its host's variables through a *tuple* of their addresses, and
// flang tells LLVM nothing about those. Each store might then change a loop counter of the host's,
// so no loop has an index that can be followed. An objective is often such a procedure.
//
// This gives each variable an alias scope, in a module as flang emits it. It trusts no rule of the
// language. Two stack objects of the host are apart from each other, from globals and from the
// procedure's own. One whose address goes nowhere but into the tuple is apart from all else too.
//
//===----------------------------------------------------------------------===//

#include "fortran/pass/FortranHandler.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/Addresses.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace ebb::fortran {
namespace {

/// The parameter that an argument is for, if that is the tuple of an internal procedure.
Argument *tupleParameterFor(const Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  if (!Call || !Call->isArgOperand(&U))
    return nullptr;
  bool MakesTrampoline = Call->getIntrinsicID() == Intrinsic::init_trampoline;
  auto *Procedure =
      dyn_cast<Function>(MakesTrampoline ? Call->getArgOperand(1) : Call->getCalledOperand());
  if (!Procedure || !Procedure->hasLocalLinkage() || Procedure->arg_empty() ||
      U.getOperandNo() + 1 != Call->arg_size())
    return nullptr;
  Argument *Last = std::prev(Procedure->arg_end());
  return Last->hasNestAttr() ? Last : nullptr;
}

/// A host and its internal procedures.
class Family {
public:
  /// Returns false unless the object is a tuple, and the only one that its procedures get.
  bool gather(AllocaInst &Tuple) {
    Holders.insert(&Tuple);
    for (size_t Next = 0; Next != Holders.size(); ++Next)
      for (Use &U : Holders[Next]->uses())
        if (Argument *Parameter = tupleParameterFor(U))
          Holders.insert(Parameter);
        else if (!addField(*U.getUser(), Tuple))
          return false;
    auto GetsThisTuple = [&](User *U) {
      auto *Call = dyn_cast<CallBase>(U);
      return Call && !Call->arg_empty() && Holders.contains(Call->args().end()[-1]) &&
             tupleParameterFor(Call->args().end()[-1]);
    };
    return all_of(drop_begin(Holders), [&](Value *Parameter) {
      return all_of(cast<Argument>(Parameter)->getParent()->users(), GetsThisTuple);
    });
  }

  void addScopes() {
    LLVMContext &Context = Holders.front()->getContext();
    MDBuilder Builder(Context);
    MDNode *Domain = Builder.createAnonymousAliasScopeDomain("ebb.host");
    MapVector<const Value *, Metadata *> Scopes;
    DenseMap<const Value *, Metadata *> ScopeOfAddress;
    SmallVector<Metadata *> Confined;
    for (const Field &Each : make_second_range(Fields)) {
      if (Each.Stores.size() != 1 || !isa<AllocaInst>(Each.Stores.front()->getValueOperand()))
        continue;
      const Value &Variable = *Each.Stores.front()->getValueOperand();
      Metadata *&Scope = Scopes[&Variable];
      Scope = Scope ? Scope : Builder.createAnonymousAliasScope(Domain);
      for (const LoadInst *Address : Each.Loads)
        ScopeOfAddress[Address] = Scope;
      if (allEndUses(
              Variable,
              [&](const Use &U) { return isAccess(U) || U.getUser() == Each.Stores.front(); }) &&
          all_of(Each.Loads,
                 [](const LoadInst *Address) { return allEndUses(*Address, isAccess); }))
        Confined.push_back(Scope);
    }

    auto All = to_vector(make_second_range(Scopes));
    for (Value *Parameter : drop_begin(Holders))
      for (Instruction &I : instructions(cast<Argument>(Parameter)->getParent())) {
        if (!isa<LoadInst, StoreInst>(I))
          continue;
        const Value *Object = getUnderlyingObject(getLoadStorePointerOperand(&I), /*MaxLookup=*/0);
        Metadata *Own = ScopeOfAddress.lookup(Object);
        SmallVector<Metadata *> Apart(
            Own || isa<GlobalVariable, AllocaInst>(Object) ? ArrayRef(All) : ArrayRef(Confined));
        erase(Apart, Own);
        ebb::addScopes(I, Own ? MDNode::get(Context, Own) : nullptr, MDNode::get(Context, Apart));
      }
  }

private:
  struct Field {
    SmallVector<const StoreInst *, 1> Stores;
    SmallVector<const LoadInst *> Loads;
  };

  bool addField(User &Address, const AllocaInst &Tuple) {
    auto *Element = dyn_cast<GetElementPtrInst>(&Address);
    if (!Element || Element->getSourceElementType() != Tuple.getAllocatedType() ||
        !Tuple.getAllocatedType()->isStructTy() || Element->getNumIndices() != 2)
      return false;
    Field &Found = Fields[Element->getOperand(2)];
    for (User *U : Element->users())
      if (auto *Load = dyn_cast<LoadInst>(U))
        Found.Loads.push_back(Load);
      else if (auto *Store = dyn_cast<StoreInst>(U); Store && Store->getValueOperand() != Element)
        Found.Stores.push_back(Store);
      else
        return false;
    return true;
  }

  /// The tuple, and then the parameters that get it.
  SmallSetVector<Value *, 4> Holders;
  /// By their index.
  MapVector<const Value *, Field> Fields;
};

} // namespace

bool separateHostVariables(Module &M) {
  bool Changed = false;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (Family Found; isa<AllocaInst>(I) && any_of(I.uses(), tupleParameterFor) &&
                        Found.gather(cast<AllocaInst>(I))) {
        Found.addScopes();
        Changed = true;
      }
  return Changed;
}

} // namespace ebb::fortran
