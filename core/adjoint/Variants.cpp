//===- Variants.cpp - The functions that are generated from a clone -------===//

#include "core/adjoint/Variants.h"

#include "core/analysis/Activity.h"
#include "core/program/Calls.h"
#include "core/shadow/AliasScopes.h"
#include "core/support/Diagnostics.h"
#include "core/support/Runtime.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {
namespace {

using Types = SmallVector<Type *>;

Types parametersOf(const Clone &C) { return Types(C.Body->getFunctionType()->params()); }

Function *declare(const Clone &C, StringRef Kind, Type *Result, const Types &Parameters) {
  Function &F = *C.Body;
  StringRef Name = F.getName();
  Name = Name.rsplit(".clone").first;
  Function *Variant = Function::Create(FunctionType::get(Result, Parameters, /*isVarArg=*/false),
                                       GlobalValue::InternalLinkage, Name + Kind, F.getParent());
  Variant->addFnAttrs(AttrBuilder(F.getContext(), F.getAttributes().getFnAttrs()));
  dropEffectAttributes(*Variant);
  return Variant;
}

} // namespace

Function *declareUntaped(const Clone &C) {
  return declare(C, ".untaped", C.Body->getReturnType(), parametersOf(C));
}

void declareSweeps(const Clone &C, const Activity &Active, unsigned Lanes, Variants &Declared) {
  LLVMContext &Context = C.Body->getContext();
  Type *Pointer = PointerType::getUnqual(Context);
  Types Parameters = parametersOf(C), Given = {Pointer}, Adjoints;
  for (unsigned Each = 0; Each != Lanes; ++Each) {
    for (auto [Parameter, In] : activeParameters(*C.Body, Active))
      Adjoints.push_back(derivativeType(Parameter->getType(), In));
    for (Plane In : Active.ofResult(*C.Body).list())
      Given.push_back(derivativeType(C.Body->getReturnType(), In));
  }
  Parameters.push_back(Pointer);
  Declared.Forward = declare(C, ".forward", C.Body->getReturnType(), Parameters);
  Type *Result = Adjoints.empty() ? Type::getVoidTy(Context) : StructType::get(Context, Adjoints);
  Declared.Reverse = declare(C, ".reverse", Result, Given);
  Declared.Reverse->removeFnAttr(Attribute::NoReturn);
  Declared.Reverse->setDoesNotThrow();
}

/// Drops what a clone's attributes say that need not hold of its variant.
static void relaxAttributes(Function &Variant) {
  Variant.setAttributes(Variant.getAttributes().removeAttributesAtIndex(
      Variant.getContext(), AttributeList::ReturnIndex));
  for (Argument &Parameter : Variant.args())
    for (Attribute::AttrKind Extension : {Attribute::ZExt, Attribute::SExt, Attribute::Nest})
      Parameter.removeAttr(Extension);
  dropEffectAttributes(Variant);
}

void copyBody(const Clone &C, Function &Variant) {
  ValueToValueMapTy VMap;
  for (auto [Old, New] : zip(C.Body->args(), Variant.args()))
    VMap[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(&Variant, C.Body, VMap, CloneFunctionChangeType::LocalChangesOnly, Returns);
  relaxAttributes(Variant);
  markProgramAccesses(Variant);
}

void moveBody(const Clone &C, Function &Variant) {
  for (auto [Old, New] : zip(C.Body->args(), Variant.args()))
    Old.replaceAllUsesWith(&New);
  Variant.copyAttributesFrom(C.Body);
  Variant.copyMetadata(C.Body, /*Offset=*/0);
  Variant.splice(Variant.end(), C.Body);
  relaxAttributes(Variant);
}

CallBase &callVariant(CallBase &Copy, Function &Variant, ArrayRef<Value *> MoreArguments) {
  SmallVector<Value *> Arguments(Copy.args());
  append_range(Arguments, MoreArguments);
  return createCallLike(Copy, &Variant, Arguments);
}

/// Lets an error within a call of the runtime name its place.
static void notePlaceAround(CallBase &Call) {
  IRBuilder<> B(&Call);
  auto Note = [&](Value *Text) {
    markProgramAccess(*B.CreateStore(Text, emitThreadField(B, offsetof(abi::ThreadState, place))));
  };
  Note(B.CreateGlobalString(describePlace(Call)));
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    B.SetInsertPoint(Invoke->getNormalDest()->getFirstInsertionPt());
  else
    B.SetInsertPoint(Call.getNextNode());
  Note(ConstantPointerNull::get(B.getPtrTy()));
}

void applyRule(CallBase &Copy, const CallRule &Rule) {
  if (Rule.Replacement.empty())
    return;
  notePlaceAround(Copy);
  LLVMContext &Context = Copy.getContext();
  Function &Foreign = *Copy.getCalledFunction();
  bool Throws = !Copy.doesNotThrow();
  AttributeList Kept = Copy.getAttributes().removeFnAttributes(Context).addRetAttributes(
      Context, AttrBuilder(Context, Foreign.getAttributes().getRetAttrs()));
  Copy.setAttributes(Throws ? Kept : Kept.addFnAttribute(Context, Attribute::NoUnwind));
  Copy.setCallingConv(CallingConv::C);
  Copy.setCalledFunction(
      Copy.getModule()->getOrInsertFunction(Rule.Replacement, Copy.getFunctionType()));
}

} // namespace ebb
