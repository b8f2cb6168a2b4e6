//===- Assembly.cpp - Inline assembly that only steers the compiler -------===//
//
// Libraries such as Eigen use assembly for two things that need no reading of machine code: an
// empty statement that hides a value from the optimiser, and a single packed instruction that pins
// the order of its operands. All other assembly is left for the engine to refuse.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace ebb {
namespace {

struct Operand {
  /// What it holds before the statement, if it is read and is not an address.
  Value *Before = nullptr;
  bool IsOutput = false;
  /// Where an output goes, unless it is a part of the call's result.
  Value *Address = nullptr;
};

/// The operands, by the numbers that the text uses.
SmallVector<Operand> operandsOf(CallBase &Call, const InlineAsm &Assembly) {
  SmallVector<Operand> Operands;
  unsigned NextArgument = 0;
  for (const InlineAsm::ConstraintInfo &Each : Assembly.ParseConstraints()) {
    Value *Argument = Each.hasArg() ? Call.getArgOperand(NextArgument++) : nullptr;
    if (Each.Type == InlineAsm::isOutput) {
      Operands.push_back({nullptr, true, Argument});
    } else if (Each.Type == InlineAsm::isInput) {
      Operands.push_back({Each.isIndirect ? nullptr : Argument});
      const auto &Codes =
          Each.isMultipleAlternative ? Each.multipleAlternatives[0].Codes : Each.Codes;
      if (unsigned Tied; !Codes.empty() && to_integer(Codes[0], Tied))
        Operands[Tied].Before = Operands.back().Before;
    }
  }
  return Operands;
}

/// Each output of an empty statement is its tied input.
bool rewriteBarrier(IRBuilderBase &B, CallBase &Call, ArrayRef<Operand> Operands) {
  auto Outputs =
      to_vector(make_filter_range(Operands, [](const Operand &O) { return O.IsOutput; }));
  auto *Results = dyn_cast<StructType>(Call.getType());
  unsigned Direct = 0;
  for (const Operand &O : Outputs)
    if (!O.Before ||
        (!O.Address &&
         O.Before->getType() != (Results ? Results->getElementType(Direct++) : Call.getType())))
      return false;
  Value *Result = Results ? PoisonValue::get(Results) : nullptr;
  Direct = 0;
  for (const Operand &O : Outputs) {
    Value *Same = O.Before;
    if (Same->getType()->isFPOrFPVectorTy())
      Same = B.CreateArithmeticFence(Same, Same->getType());
    if (O.Address)
      B.CreateAlignedStore(Same, O.Address, Align(1));
    else
      Result = Results ? B.CreateInsertValue(Result, Same, Direct++) : Same;
  }
  if (Result)
    Call.replaceAllUsesWith(Result);
  return !Outputs.empty();
}

bool rewriteInstruction(IRBuilderBase &B, CallBase &Call, StringRef Text,
                        ArrayRef<Operand> Operands) {
  auto [Mnemonic, List] = Text.split(' ');
  Type *T = Call.getType();
  Mnemonic.consume_front("v");
  if (!T->isVectorTy() || !T->isFPOrFPVectorTy() ||
      !Mnemonic.consume_back(T->getScalarType()->isDoubleTy() ? "pd" : "ps"))
    return false;
  // The destination comes last, and the source that a failed comparison gives comes first.
  SmallVector<Value *> Sources;
  unsigned Number = 0;
  for (StringRef Name : split(List, ',')) {
    Name = Name.trim();
    if (!Name.consume_front("$") || !to_integer(Name, Number) || Number >= Operands.size())
      return false;
    if (Value *Before = Operands[Number].Before)
      Sources.push_back(Before);
  }
  if (Number != 0 || any_of(Sources, [&](Value *V) { return V->getType() != T; }))
    return false;
  if (Mnemonic == "fmadd231" && Sources.size() == 3) {
    Call.replaceAllUsesWith(B.CreateIntrinsic(Intrinsic::fma, T, Sources));
    return true;
  }
  if ((Mnemonic != "min" && Mnemonic != "max") || Sources.size() < 2)
    return false;
  auto Beats = Mnemonic == "min" ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT;
  Call.replaceAllUsesWith(
      B.CreateSelect(B.CreateFCmp(Beats, Sources[1], Sources[0]), Sources[1], Sources[0]));
  return true;
}

} // namespace

bool maybeRewriteAssembly(CallBase &Call) {
  auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (!Assembly || !isa<CallInst>(Call) || Assembly->getDialect() != InlineAsm::AD_ATT)
    return false;
  IRBuilder<> B(&Call);
  StringRef Text = StringRef(Assembly->getAsmString()).trim();
  SmallVector<Operand> Operands = operandsOf(Call, *Assembly);
  if (!(Text.empty() ? rewriteBarrier(B, Call, Operands)
                     : rewriteInstruction(B, Call, Text, Operands)))
    return false;
  if (StringRef(Assembly->getConstraintString()).contains("~{memory}"))
    B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), /*isVarArg=*/false), "",
                                "~{memory}", /*hasSideEffects=*/true));
  Call.eraseFromParent();
  return true;
}

} // namespace ebb
