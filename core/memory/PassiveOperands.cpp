//===- PassiveOperands.cpp - A kernel's clones for passive operands -------===//

#include "core/memory/PassiveOperands.h"

#include "core/memory/Facts.h"
#include "core/memory/PointsTo.h"
#include "core/program/Calls.h"
#include "core/support/Addresses.h"
#include "core/support/Debugging.h"
#include "core/support/Optimizer.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

#define DEBUG_TYPE "memory"

STATISTIC(NumCopied, "Clones for passive operands");

namespace ebb {
namespace {

/// What so many loads lead to from a parameter: a real itself, its array, or that of its
/// descriptor.
struct Operand {
  unsigned Parameter, Loads;

  auto operator<=>(const Operand &) const = default;
};
/// The operands that are passive, and whether each is constant too.
using PassiveSet = std::map<Operand, bool>;

/// The operand that a value is, or is an address in, after so many further loads.
std::optional<Operand> operandBehind(const Value *V, unsigned Loads = 0) {
  constexpr unsigned MostLoads = 4;
  SmallVector<const Value *, 2> Objects;
  getUnderlyingObjects(V, Objects, /*LI=*/nullptr, /*MaxLookup=*/0);
  if (Objects.size() != 1 || Loads > MostLoads)
    return std::nullopt;
  if (const auto *Parameter = dyn_cast<Argument>(Objects.front()))
    return Operand{Parameter->getArgNo(), Loads};
  const auto *Load = dyn_cast<LoadInst>(Objects.front());
  return Load ? operandBehind(Load->getPointerOperand(), Loads + 1) : std::nullopt;
}

bool multipliesVariables(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return (Call ? is_contained({Intrinsic::fmuladd, Intrinsic::fma}, Call->getIntrinsicID())
               : is_contained({Instruction::FMul, Instruction::FDiv}, I.getOpcode())) &&
         !isa<Constant>(I.getOperand(0)) && !isa<Constant>(I.getOperand(1));
}

/// The operands that a function's loops take a factor from, and that are active in some call.
std::set<Operand> findOwnFactors(Function &F, PointsTo &Solved) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  SmallSetVector<const Use *, 32> Factors;
  for (const Loop *L : Loops)
    for (const BasicBlock *Block : L->blocks())
      for (const Instruction &Product : make_filter_range(*Block, multipliesVariables))
        for (unsigned Side : {0, 1})
          Factors.insert(&Product.getOperandUse(Side));
  std::set<Operand> Found;
  for (size_t Next = 0; Next != Factors.size(); ++Next) {
    const Use &Factor = *Factors[Next];
    const auto *I = dyn_cast<Instruction>(Factor);
    if (isa_and_present<BinaryOperator, UnaryOperator, FPExtInst, FPTruncInst>(I)) {
      for (const Use &Part : I->operands())
        Factors.insert(&Part);
    } else if (std::optional<Operand> From = operandBehind(Factor);
               From && (I ? !readsPassiveMemory(*I) : Solved.mayHaveDerivative(Factor))) {
      Found.insert(*From);
    }
  }
  return Found;
}

bool canBeCopied(const Clone &C) { return !C.EntryOf && !C.Objective && isOnlyCalled(*C.Body); }

class KernelCloner {
public:
  KernelCloner(Program &P, PointsTo &Solved) : P(P), Solved(Solved) {
    for (Clone &C : make_filter_range(P.clones(), canBeCopied))
      for (Operand Factor : findOwnFactors(*C.Body, Solved))
        addFactor(C, Factor);
  }

  void run(Optimizer &Opt) {
    auto Originals = to_vector(make_pointer_range(P.clones()));
    for (Clone *C : Originals)
      if (!Factors.contains(C))
        cloneFor(*C, {});
    // A kernel that has lost its last call stays, so it must not call one that is replaced.
    for (Clone *C : Originals)
      if (!Clones.contains(C))
        cloneFor(*C, {});
    auto IsReplaced = [&](const Clone &C) {
      auto Made = Clones.find(&C);
      return Made != Clones.end() && !Made->second.contains({});
    };
    for (Clone &C : P.clones()) {
      Opt.forget(*C.Body);
      C.Callees.remove_if([&](const Clone *Callee) { return IsReplaced(*Callee); });
      if (C.ReachedFrom && IsReplaced(*C.ReachedFrom))
        C.ReachedFrom = Clones[C.ReachedFrom].begin()->second;
    }
    P.eraseIf(IsReplaced);
  }

private:
  /// A call of a kernel.
  struct Site {
    Clone *Kernel = nullptr;
    PassiveSet Given;
    /// The kernel's other factors that come from operands of the caller.
    std::map<Operand, Operand> HandedOn;
  };

  void addFactor(Clone &Kernel, Operand Factor) {
    if (!Factors[&Kernel].insert(Factor).second)
      return;
    for (const User *U : Kernel.Body->users()) {
      const auto &Call = *cast<CallBase>(U);
      Clone &Caller = *P.cloneWithBody(Call.getFunction());
      const Use &Actual = Call.getArgOperandUse(Factor.Parameter);
      Site &At = Sites[&Call];
      At.Kernel = &Kernel;
      if (auto [HasDerivative, Changes] = Solved.contentsBehind(Actual, Factor.Loads);
          !HasDerivative) {
        At.Given[Factor] = !Changes && !P.mode().KeepsReads;
      } else if (auto Source = operandBehind(Actual, Factor.Loads); Source && canBeCopied(Caller)) {
        At.HandedOn[Factor] = *Source;
        addFactor(Caller, *Source);
      }
    }
  }

  /// The clone for no passive operands is the function itself.
  Clone &cloneFor(Clone &General, PassiveSet Known) {
    constexpr size_t MostClones = 4;
    std::map<PassiveSet, Clone *> &Made = Clones[&General];
    if (Made.size() >= MostClones && !Made.contains(Known))
      Known.clear();
    Clone *&Result = Made[Known];
    if (Result)
      return *Result;
    Result = Known.empty() ? &General : &copy(General, Known);
    for (auto [Call, Own] : zip_equal(callsIn(*General.Body), callsIn(*Result->Body))) {
      if (!Sites.contains(Call))
        continue;
      auto [Kernel, Given, HandedOn] = Sites.at(Call);
      for (auto [Factor, Source] : HandedOn)
        if (Known.contains(Source))
          Given[Factor] = Known.at(Source);
      Clone &Callee = cloneFor(*Kernel, Given);
      Own->setCalledFunction(Callee.Body);
      Result->Callees.insert(&Callee);
    }
    return *Result;
  }

  Clone &copy(const Clone &General, const PassiveSet &Known) {
    ValueToValueMapTy VMap;
    Function *Body = CloneFunction(General.Body, VMap);
    for (Instruction &Load : make_filter_range(instructions(*Body), IsaPred<LoadInst>))
      if (std::optional<Operand> From = operandBehind(&Load); From && Known.contains(*From)) {
        markPassive(Load);
        if (Known.at(*From) && cast<LoadInst>(Load).isSimple())
          markConstant(Load);
      }
    ++NumCopied;
    LLVM_DEBUG(dbgs() << "memory: " << General.Body->getName() << " is copied for " << Known.size()
                      << " passive operands\n");
    Clone &Copy = P.add(*Body) = General;
    Copy.Body = Body;
    return Copy;
  }

  Program &P;
  PointsTo &Solved;
  /// Of the kernels, and of the functions that hand them their own operands.
  std::map<const Clone *, std::set<Operand>> Factors;
  std::map<const CallBase *, Site> Sites;
  std::map<const Clone *, std::map<PassiveSet, Clone *>> Clones;
};

} // namespace

void cloneForPassiveOperands(Program &P, PointsTo &Solved, Optimizer &Opt) {
  KernelCloner(P, Solved).run(Opt);
}

} // namespace ebb
