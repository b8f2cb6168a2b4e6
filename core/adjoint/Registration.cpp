//===- Registration.cpp - Telling the runtime of the variants -------------===//

#include "core/adjoint/Registration.h"

#include "core/support/Runtime.h"
#include "runtime/support/wrapping.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ebb {

void registerEntries(const Program &P, const VariantTable &Table) {
  Module &M = P.module();
  IRBuilder<> B(M.getContext());
  SmallVector<Constant *> Fields;
  for (const Clone &Each : P.clones()) {
    if (!Each.EntryOf)
      continue;
    const Variants &V = Table.at(&Each);
    for (Constant *F : {Each.EntryOf, V.Forward, V.Reverse, V.Untaped})
      Fields.push_back(F ? F : Constant::getNullValue(B.getPtrTy()));
  }
  auto Define = [&](Constant *Contents, StringRef Name) {
    return new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, Contents, Name);
  };
  Constant *Entries = ConstantArray::get(ArrayType::get(B.getPtrTy(), Fields.size()), Fields);
  const abi::Shape &Shape = P.mode().Shape;
  Constant *Description = ConstantStruct::getAnon(
      {Define(Entries, "ebb.entries"),
       B.getInt64(Fields.size() * sizeof(void *) / sizeof(abi::Entry)),
       B.getInt32(P.planes().bits()), B.getInt32(to_underlying(Shape.purpose)),
       B.getInt32(Shape.tangents), B.getInt32(Shape.adjoints), B.getInt32(P.mode().KeepsReads),
       B.getInt32(P.mode().Repeats)});
  Function *Constructor = Function::Create(FunctionType::get(B.getVoidTy(), /*isVarArg=*/false),
                                           GlobalValue::InternalLinkage, "ebb.register", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  emitRuntimeCall(B, RuntimeFunction::register_, {Define(Description, "ebb.program")});
  if (M.getPIELevel() != PIELevel::Default)
    B.CreateCall(EBB_DECLARE(M, __ebb_forbid_wrapping));
  B.CreateRetVoid();
  // Before any constructor of the user's, which may ask for a derivative.
  appendToGlobalCtors(M, Constructor, /*Priority=*/100);
}

} // namespace ebb
