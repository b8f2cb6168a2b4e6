//===- OrderedReductions.cpp - Vectorising around the primal's sums -------===//
//
// For the length of the vectoriser's run, a reduction lives in a stack slot, and its update is a
// call of a function that is declared to have vector forms. LLVM's own ordered reductions would not
// do: they take a multiply-add apart, which then rounds twice.
//
//===----------------------------------------------------------------------===//

#include "core/tuning/OrderedReductions.h"

#include "core/rules/Math.h"
#include "core/support/Optimizer.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/IVDescriptors.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/VFABIDemangler.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <list>

using namespace llvm;

namespace ebb {
namespace {

struct OrderedReduction {
  PHINode *Phi;
  Instruction *Next;
  /// The instructions that lead from the one to the other, and the other values that they use.
  SmallSetVector<Instruction *, 4> Steps;
  SmallSetVector<Value *, 4> Inputs;
};

std::optional<OrderedReduction> findReduction(PHINode &Phi, const Loop &L) {
  OrderedReduction T = {
      &Phi, dyn_cast<Instruction>(Phi.getIncomingValueForBlock(L.getLoopLatch())), {}, {}};
  T.Steps.insert(&Phi);
  for (size_t Done = 0; Done != T.Steps.size(); ++Done)
    for (User *U : T.Steps[Done]->users()) {
      auto *By = cast<Instruction>(U);
      if (T.Steps[Done] == T.Next && (By == &Phi || !L.contains(By)))
        continue;
      if (isa<PHINode>(By) || !isSafeToSpeculativelyExecute(By) || By->mayReadOrWriteMemory())
        return std::nullopt;
      T.Steps.insert(By);
    }
  if (T.Next == &Phi || !T.Steps.contains(T.Next))
    return std::nullopt;
  for (Instruction *Step : drop_begin(T.Steps))
    for (Value *Operand : Step->operands())
      if (!isa<Constant>(Operand) && !T.Steps.contains(dyn_cast<Instruction>(Operand)))
        T.Inputs.insert(Operand);
  bool FitsLanes = !T.Inputs.empty() && all_of(T.Inputs, [](Value *V) {
    return VectorType::isValidElementType(V->getType());
  });
  return FitsLanes ? std::optional(T) : std::nullopt;
}

/// The vectoriser takes an update to cost the same in any width, so it cannot judge this.
bool repaysUnpacking(const Loop &L, ArrayRef<OrderedReduction> Reductions) {
  constexpr int PerInput = 3, PerDivision = 6;
  int Gain = 0;
  for (const OrderedReduction &T : Reductions)
    Gain -= T.Steps.size() + PerInput * T.Inputs.size();
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && isMathCall(*Call) && !isCheapMathCall(*Call))
        return false;
      if (isa<FPMathOperator>(I) && !isa<PHINode>(I))
        Gain += isDivisionOrRoot(I) ? PerDivision : 1;
    }
  return Gain > 0;
}

/// Empty if something else keeps the loop from being vectorised, or if that would not pay.
SmallVector<OrderedReduction> findReductions(Loop &L) {
  if (!L.isInnermost() || !L.isLoopSimplifyForm() || !L.getExitBlock() ||
      L.getExitingBlock() != L.getLoopLatch())
    return {};
  SmallVector<OrderedReduction> Reductions;
  for (PHINode &Phi : L.getHeader()->phis()) {
    RecurrenceDescriptor Sum;
    if (!Phi.getType()->isFloatingPointTy() ||
        (RecurrenceDescriptor::isReductionPHI(&Phi, &L, Sum) && !Sum.hasExactFPMath()))
      continue;
    std::optional<OrderedReduction> Found = findReduction(Phi, L);
    if (!Found)
      return {};
    Reductions.push_back(*Found);
  }
  return repaysUnpacking(L, Reductions) ? Reductions : SmallVector<OrderedReduction>();
}

/// A reduction's update as a function of its slot and its inputs, until this is destroyed. The
/// slot's address is passed as an integer, since LLVM 22 vectorises no such call that takes a
/// pointer.
class OutlinedUpdate {
public:
  OutlinedUpdate(const OrderedReduction &T, const Loop &L) {
    Function &F = *T.Phi->getFunction();
    IRBuilder<> B(&F.getEntryBlock().front());
    Value *Slot = B.CreateAlloca(T.Phi->getType());
    SmallVector<Value *> Arguments = {B.CreatePtrToInt(Slot, B.getInt64Ty())};
    append_range(Arguments, T.Inputs);
    Single = declare(F, Arguments, 1);
    define(T);

    B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
    B.CreateStore(T.Phi->getIncomingValueForBlock(L.getLoopPreheader()), Slot);
    B.SetInsertPoint(L.getLoopLatch()->getTerminator());
    B.SetCurrentDebugLocation(T.Next->getDebugLoc());
    CallInst *Update = B.CreateCall(Single, Arguments);
    SmallVector<std::string> Forms;
    for (unsigned Width : {2, 4, 8, 16}) {
      Wide.push_back(declare(F, Arguments, Width));
      Forms.push_back(("_ZGV_LLVM_N" + Twine(Width) + "u" + std::string(T.Inputs.size(), 'v') +
                       "_" + Single->getName() + "(" + Wide.back()->getName() + ")")
                          .str());
    }
    VFABI::setVectorVariantNames(Update, Forms);

    B.SetInsertPoint(L.getExitBlock()->getFirstInsertionPt());
    for (PHINode &Exit : make_early_inc_range(L.getExitBlock()->phis()))
      if (Exit.getIncomingValue(0) == T.Next) {
        Exit.replaceAllUsesWith(B.CreateLoad(Exit.getType(), Slot));
        Exit.eraseFromParent();
      }
    for (Instruction *Step : T.Steps)
      Step->replaceAllUsesWith(PoisonValue::get(Step->getType()));
    for (Instruction *Step : T.Steps)
      Step->eraseFromParent();
  }

  OutlinedUpdate(const OutlinedUpdate &) = delete;

  ~OutlinedUpdate() {
    for (Function *Form : Wide) {
      while (!Form->use_empty())
        callLaneByLane(*cast<CallInst>(Form->user_back()));
      Form->eraseFromParent();
    }
    for (User *Call : make_early_inc_range(Single->users())) {
      InlineFunctionInfo Unused;
      InlineFunction(*cast<CallInst>(Call), Unused);
    }
    Single->eraseFromParent();
  }

private:
  static Function *declare(Function &Beside, ArrayRef<Value *> Arguments, unsigned Width) {
    SmallVector<Type *> Types = {Arguments[0]->getType()};
    for (Value *Input : Arguments.drop_front())
      Types.push_back(Width == 1 ? Input->getType()
                                 : FixedVectorType::get(Input->getType(), Width));
    Function *Update = Function::Create(
        FunctionType::get(Type::getVoidTy(Beside.getContext()), Types, /*isVarArg=*/false),
        GlobalValue::ExternalLinkage, "ebb.reduction", Beside.getParent());
    Update->setDoesNotThrow();
    Update->setWillReturn();
    return Update;
  }

  void define(const OrderedReduction &T) {
    IRBuilder<> B(BasicBlock::Create(Single->getContext(), "", Single));
    Value *Slot = B.CreateIntToPtr(Single->getArg(0), B.getPtrTy());
    DenseMap<Value *, Value *> Copies = {{T.Phi, B.CreateLoad(T.Phi->getType(), Slot)}};
    for (auto [Input, Parameter] : zip(T.Inputs, drop_begin(Single->args())))
      Copies[Input] = &Parameter;
    B.CreateStore(copy(B, T.Next, Copies), Slot);
    B.CreateRetVoid();
  }

  static Value *copy(IRBuilderBase &B, Value *V, DenseMap<Value *, Value *> &Copies) {
    if (Value *Known = isa<Constant>(V) ? V : Copies.lookup(V))
      return Known;
    Instruction *Step = cast<Instruction>(V)->clone();
    Step->setDebugLoc({});
    for (Use &Operand : Step->operands())
      Operand = copy(B, Operand, Copies);
    return Copies[V] = B.Insert(Step);
  }

  void callLaneByLane(CallInst &Call) const {
    IRBuilder<> B(&Call);
    unsigned Width = cast<FixedVectorType>(Call.getArgOperand(1)->getType())->getNumElements();
    for (unsigned Lane = 0; Lane != Width; ++Lane) {
      SmallVector<Value *> Arguments = {Call.getArgOperand(0)};
      for (Value *Vector : drop_begin(Call.args()))
        Arguments.push_back(B.CreateExtractElement(Vector, Lane));
      B.CreateCall(Single, Arguments);
    }
    Call.eraseFromParent();
  }

  Function *Single;
  SmallVector<Function *> Wide;
};

} // namespace

void vectorizeAroundReductions(Function &F, Optimizer &Opt) {
  Opt.canonicalizeLoops(F);
  std::list<OutlinedUpdate> Updates;
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder())
    for (const OrderedReduction &T : findReductions(*L))
      Updates.emplace_back(T, *L);
  if (Updates.empty())
    return;
  Opt.vectorize(F);
  Opt.combine(F);
  Updates.clear();
  Opt.removeDeadCode(F);
  Opt.promote(F);
}

} // namespace ebb
