//===- Variants.cpp - The functions that are generated from a model -------===//

#include "core/Variants.h"

#include "core/AliasScopes.h"
#include "core/analysis/Activity.h"
#include "core/normalize/Calls.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {

SmallVector<ActiveParameter> activeParameters(Function &F, const Activity &Active) {
  SmallVector<ActiveParameter> Found;
  for (Argument &Parameter : F.args())
    for (Plane P : Active.of(&Parameter).list())
      Found.push_back({&Parameter, P});
  return Found;
}

namespace {

using Types = SmallVector<Type *>;

Types parametersOf(const Model &M) { return Types(M.Body->getFunctionType()->params()); }

Function *declare(const Model &M, StringRef Kind, Type *Result, const Types &Parameters) {
  Function &F = *M.Body;
  StringRef Name = F.getName();
  Name.consume_back(".model");
  Function *Variant = Function::Create(FunctionType::get(Result, Parameters, /*isVarArg=*/false),
                                       GlobalValue::InternalLinkage, Name + Kind, F.getParent());
  Variant->addFnAttrs(AttrBuilder(F.getContext(), F.getAttributes().getFnAttrs()));
  dropEffectAttributes(*Variant);
  return Variant;
}

} // namespace

Function *declareUntaped(const Model &M) {
  return declare(M, ".untaped", M.Body->getReturnType(), parametersOf(M));
}

Function *declareListing(const Model &M) {
  Type *Pointer = PointerType::getUnqual(M.Body->getContext());
  Function *Listing = declare(M, ".listing", Type::getVoidTy(M.Body->getContext()),
                              {Pointer, M.Body->getReturnType(), Pointer});
  Listing->addParamAttr(2, Attribute::NoAlias);
  return Listing;
}

void declareSweeps(const Model &M, const Activity &Active, unsigned Lanes, Variants &Declared) {
  LLVMContext &Context = M.Body->getContext();
  Type *Pointer = PointerType::getUnqual(Context);
  Types Parameters = parametersOf(M), Given = {Pointer}, Adjoints;
  for (unsigned Each = 0; Each != Lanes; ++Each) {
    for (auto [Parameter, In] : activeParameters(*M.Body, Active))
      Adjoints.push_back(derivativeType(Parameter->getType(), In));
    for (Plane In : Active.ofResult(*M.Body).list())
      Given.push_back(derivativeType(M.Body->getReturnType(), In));
  }
  Parameters.push_back(Pointer);
  Declared.Forward = declare(M, ".forward", M.Body->getReturnType(), Parameters);
  Type *Result = Adjoints.empty() ? Type::getVoidTy(Context) : StructType::get(Context, Adjoints);
  Declared.Reverse = declare(M, ".reverse", Result, Given);
  Declared.Reverse->removeFnAttr(Attribute::NoReturn);
  Declared.Reverse->setDoesNotThrow();
}

void cloneBody(const Model &M, Function &Variant, ValueToValueMapTy &Clones) {
  for (auto [Old, New] : zip(M.Body->args(), Variant.args()))
    Clones[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(&Variant, M.Body, Clones, CloneFunctionChangeType::LocalChangesOnly, Returns);
  Variant.setAttributes(Variant.getAttributes().removeAttributesAtIndex(
      Variant.getContext(), AttributeList::ReturnIndex));
  for (Argument &Parameter : Variant.args())
    for (Attribute::AttrKind Extension : {Attribute::ZExt, Attribute::SExt, Attribute::Nest})
      Parameter.removeAttr(Extension);
  dropEffectAttributes(Variant);
  markProgramAccesses(Variant);
}

CallBase &callVariant(CallBase &Clone, Function &Variant, ArrayRef<Value *> MoreArguments) {
  SmallVector<Value *> Arguments(Clone.args());
  append_range(Arguments, MoreArguments);
  return createCallLike(Clone, &Variant, Arguments);
}

void applyRule(CallBase &Clone, const CallRule &Rule) {
  if (Rule.Replacement.empty())
    return;
  LLVMContext &Context = Clone.getContext();
  Function &Foreign = *Clone.getCalledFunction();
  bool Throws = !Clone.doesNotThrow();
  AttributeList Kept = Clone.getAttributes().removeFnAttributes(Context).addRetAttributes(
      Context, AttrBuilder(Context, Foreign.getAttributes().getRetAttrs()));
  Clone.setAttributes(Throws ? Kept : Kept.addFnAttribute(Context, Attribute::NoUnwind));
  Clone.setCallingConv(CallingConv::C);
  Clone.setCalledFunction(
      Clone.getModule()->getOrInsertFunction(Rule.Replacement, Clone.getFunctionType()));
}

Instruction *placeAfter(Instruction &I) { return &**I.getInsertionPointAfterDef(); }

} // namespace ebb
