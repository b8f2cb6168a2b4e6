//===- Proof.cpp - Whether two ways give the same values ------------------===//

#include "core/shortcuts/Proof.h"

#include "core/normalize/Comparisons.h"
#include "core/program/Calls.h"
#include "core/rules/Math.h"
#include "core/support/Optimizer.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb {
namespace {

/// An address, and what it holds.
using Content = std::pair<Value *, Value *>;

constexpr StringLiteral WatchName = "ebb.watch";

/// A number that is zero where the instruction is not smooth. Null if it is smooth everywhere.
Value *emitDistanceToSingularity(IRBuilderBase &B, Instruction &I) {
  if (auto *Test = dyn_cast<FCmpInst>(&I); Test && Test->isRelational())
    return B.CreateFSub(I.getOperand(0), I.getOperand(1));
  if (I.getOpcode() == Instruction::FDiv)
    return I.getOperand(1);
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !isMathCall(*Call))
    return nullptr;
  StringRef Name = mathName(*Call);
  Value *X = Call->getArgOperand(0);
  if (is_contained({"sqrt", "cbrt", "pow", "fabs", "copysign", "log", "log2", "log10"}, Name))
    return X;
  if (is_contained({"asin", "acos", "acosh", "atanh"}, Name))
    return B.CreateFSub(B.CreateFMul(X, X), ConstantFP::get(X->getType(), 1));
  return nullptr;
}

/// Hands each such number to a call that the optimiser must keep.
void watchSingularities(Function &F) {
  FunctionCallee Watch = F.getParent()->getOrInsertFunction(
      WatchName, FunctionType::get(Type::getVoidTy(F.getContext()), /*isVarArg=*/true));
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    IRBuilder<> B(I);
    if (Value *Distance = emitDistanceToSingularity(B, *I)) {
      CallInst *Call = B.CreateCall(Watch, Distance);
      Call->setOnlyAccessesInaccessibleMemory();
      Call->setDoesNotThrow();
      Call->addFnAttr(Attribute::WillReturn);
      Call->addFnAttr(Attribute::NoMerge);
    }
  }
}

/// Removes those calls, and returns whether none of their numbers has become zero.
bool endWatch(Function &F) {
  bool Smooth = true;
  for (CallBase *Call : callsIn(F))
    if (Call->getCalledOperand()->getName() == WatchName) {
      Smooth &= !match(Call->getArgOperand(0), m_AnyZeroFP());
      Call->eraseFromParent();
    }
  return Smooth;
}

/// A check that fails on the long way makes it give up, so the proof may take it to succeed.
void assumeChecksPass(Function &F) {
  for (BasicBlock &Block : F) {
    Instruction *End = Block.getTerminator();
    if (Value *Condition = conditionOf(*End))
      for (bool Truth : {true, false})
        if (isa<UnreachableInst>(End->getSuccessor(Truth)->getFirstNonPHIOrDbg()))
          cast<BranchInst>(End)->setCondition(ConstantInt::getBool(Condition->getType(), Truth));
  }
}

Value *maybeFold(Instruction &I, ArrayRef<Content> Contents) {
  Value *X;
  if (match(&I, m_c_FMul(m_AnyZeroFP(), m_Value())) ||
      match(&I, m_FDiv(m_AnyZeroFP(), m_Value())) || match(&I, m_FSub(m_Value(X), m_Deferred(X))))
    return Constant::getNullValue(I.getType());
  if (isMultiplyAdd(I) &&
      (match(I.getOperand(0), m_AnyZeroFP()) || match(I.getOperand(1), m_AnyZeroFP())))
    return I.getOperand(2);
  if (isa<LoadInst>(I))
    for (auto [Address, Held] : Contents)
      if (I.getOperand(0) == Address && I.getType() == Held->getType())
        return Held;
  return nullptr;
}

bool storesWhatIsThere(Instruction &I, ArrayRef<Content> Contents) {
  return isa<StoreInst>(I) && any_of(Contents, [&](const Content &Each) {
           Value *Stored = I.getOperand(0), *Held = Each.second;
           return I.getOperand(1) == Each.first && Stored->getType() == Held->getType() &&
                  (Stored == Held || (match(Stored, m_AnyZeroFP()) && match(Held, m_AnyZeroFP())));
         });
}

bool foldZeros(Function &F, ArrayRef<Content> Contents) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (isa<FPMathOperator>(I))
      I.setHasNoSignedZeros(true);
    Value *Folded = maybeFold(I, Contents);
    if (Folded)
      I.replaceAllUsesWith(Folded);
    if (Folded || storesWhatIsThere(I, Contents)) {
      I.eraseFromParent();
      Changed = true;
    }
  }
  return Changed;
}

/// Each round of LLVM's passes may bring new zeros to light.
void reduce(Function &F, ArrayRef<Content> Contents, Optimizer &Opt) {
  constexpr unsigned MostRounds = 6;
  foldZeros(F, Contents);
  unsigned Round = 0;
  do
    Opt.simplify(F);
  while (++Round != MostRounds && foldZeros(F, Contents));
}

void specialize(Function &F, const WayCopier &Copier, ArrayRef<Equality> Equalities,
                MutableArrayRef<Content> Contents) {
  F.setMustProgress();
  assumeChecksPass(F);
  for (const Equality &Each : Equalities) {
    Value *Variable = Copier.counterpart(Each.Variable, F);
    Value *Special = Copier.counterpart(Each.Special, F);
    if (!Variable || !Special)
      continue;
    Variable->replaceAllUsesWith(Special);
    for (Content &Known : Contents)
      if (Known.second == Variable)
        Known.second = Special;
  }
}

bool areSame(Function &First, Function &Second) {
  for (Function *F : {&First, &Second}) {
    F->setAttributes({});
    for (Instruction &I : instructions(*F)) {
      I.dropUnknownNonDebugMetadata();
      I.dropPoisonGeneratingFlags();
      if (isa<FPMathOperator>(I))
        I.copyFastMathFlags(FastMathFlags());
    }
  }
  GlobalNumberState Numbers;
  return FunctionComparator(&First, &Second, &Numbers).compare() == 0;
}

} // namespace

bool isMultiplyAdd(const Instruction &I) {
  return match(&I, m_Intrinsic<Intrinsic::fmuladd>()) || match(&I, m_Intrinsic<Intrinsic::fma>());
}

bool writesOutside(const Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()));
  const auto *Fill = dyn_cast<MemIntrinsic>(&I);
  return Fill && !isa<AllocaInst>(getUnderlyingObject(Fill->getRawDest()));
}

bool provesLongWay(const Region &R, bool ShortWhen, ArrayRef<Equality> Equalities, const Program &P,
                   Optimizer &Opt) {
  WayCopier Copier(R, Equalities, P, Opt);
  if (none_of(Equalities, [&](const Equality &Each) {
        return is_contained(Copier.arguments(), Each.Variable);
      }))
    return false;
  ScratchFunction Short = Copier.copy(ShortWhen), Long = Short ? Copier.copy(!ShortWhen) : nullptr;
  if (!Long)
    return false;
  // If the long way is to change nothing, then memory keeps its contents all along it.
  SmallVector<Content> Contents;
  if (none_of(instructions(*Short), writesOutside))
    for (auto [Address, Held] : R.Contents)
      if (Content Known = {Copier.counterpart(Address, *Long), Copier.counterpart(Held, *Long)};
          Known.first && Known.second)
        Contents.push_back(Known);
  revealComparisons(*Short);
  revealComparisons(*Long);
  watchSingularities(*Long);
  specialize(*Short, Copier, Equalities, {});
  specialize(*Long, Copier, Equalities, Contents);
  reduce(*Long, Contents, Opt);
  if (!endWatch(*Long))
    return false;
  reduce(*Long, Contents, Opt);
  reduce(*Short, {}, Opt);
  return areSame(*Long, *Short);
}

} // namespace ebb
