//===- Speculation.cpp - Loading all that an index may choose -------------===//

#include "core/versioning/Speculation.h"

#include "core/analysis/WideIndices.h"
#include "core/memory/Facts.h"
#include "core/normalize/Stack.h"
#include "core/rules/Math.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Strides.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

#include <map>

using namespace llvm;

namespace ebb {
namespace {

/// Puts one expression in the place of another.
class Substitution : public SCEVRewriteVisitor<Substitution> {
public:
  Substitution(ScalarEvolution &SE, const SCEV *Old, const SCEV *New)
      : SCEVRewriteVisitor(SE), Old(Old), New(New) {}

  const SCEV *visit(const SCEV *S) { return S == Old ? New : SCEVRewriteVisitor::visit(S); }

private:
  const SCEV *Old, *New;
};

/// The addresses that a load may have, as a tree of choices.
struct Alternatives {
  const SCEV *Address;
  /// Null in a leaf. Otherwise a phi, a select or a condition, or else a minimum or a maximum.
  const SCEV *Choice = nullptr;
  std::vector<Alternatives> Arms = {};
};

Instruction *instructionOf(const SCEV *S) {
  const auto *Leaf = dyn_cast_or_null<SCEVUnknown>(S);
  return Leaf ? dyn_cast<Instruction>(Leaf->getValue()) : nullptr;
}

/// A condition that is the same in all iterations may stand for an array that is not there.
bool comparesReals(const Value *Condition, const Loop &L) {
  if (L.isLoopInvariant(Condition))
    return false;
  auto IsPart = [&](const Value *Part) { return isa<Constant>(Part) || comparesReals(Part, L); };
  return isa<FCmpInst>(Condition) ||
         (isa<BinaryOperator, SelectInst>(Condition) && Condition->getType()->isIntegerTy(1) &&
          all_of(cast<User>(Condition)->operand_values(), IsPart));
}

class Speculator {
public:
  Speculator(Loop &Nest, Loop &L, const FootprintContext &C, Assumptions &Assumed)
      : Nest(Nest), L(L), C(C), SE(C.Evolution), Assumed(Assumed),
        Expander(makeExpander(SE, "choice")) {}

  void run() {
    constexpr size_t MostBlocks = 32;
    if (L.getNumBlocks() > MostBlocks)
      return;
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (!examine(I))
          return;
    if (!RealsChoose)
      return;
    Top = L.getHeader()->getFirstNonPHI();
    for (auto &[Load, Tree] : Planned) {
      Value *Chosen = emit(*Load, Tree);
      SE.forgetValue(Load);
      for (Use &U : make_early_inc_range(Load->uses()))
        Assumed.replace(U, Chosen);
      Assumed.Superseded.push_back(Load);
    }
  }

private:
  /// Plans a load if it needs that. Returns whether the loop can still run in vectors.
  bool examine(Instruction &I) {
    if (Assumed.Unreached.contains(I.getParent()) || (isa<LoadInst>(I) && I.use_empty()))
      return true;
    if (!isa<LoadInst, StoreInst>(I) || !getLoadStoreType(&I)->isFloatingPointTy())
      return !isCostlyCall(I);
    auto *Load = dyn_cast<LoadInst>(&I);
    bool RunsAlways = C.Dominators.dominates(I.getParent(), L.getLoopLatch());
    if (isRegular(addressOf(&I, SE), I)) {
      if (Load && !RunsAlways && plan(*Load))
        RealsChoose = true;
      return true;
    }
    return Load && plan(*Load);
  }

  /// Other conditions are often there to keep a load within its array.
  bool dependsOnlyOnReals(BasicBlock *Block) const {
    BasicBlock *Always = C.Dominators.findNearestCommonDominator(Block, L.getLoopLatch());
    return Block == Always || all_of(predecessors(Block), [&](BasicBlock *From) {
             auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
             return Branch &&
                    (Branch->isUnconditional() || comparesReals(Branch->getCondition(), L)) &&
                    dependsOnlyOnReals(From);
           });
  }

  bool plan(LoadInst &Load) {
    constexpr unsigned MostLoads = 6;
    unsigned Allowed = MostLoads;
    Alternatives Tree = {addressOf(&Load, SE)};
    if (!Load.isSimple() ||
        Load.getAlign() < Load.getDataLayout().getABITypeAlign(Load.getType()) ||
        !all_of(Load.users(), [&](User *U) { return L.contains(cast<Instruction>(U)); }) ||
        !dependsOnlyOnReals(Load.getParent()) || !split(Tree, Load, Allowed))
      return false;
    Planned.emplace_back(&Load, std::move(Tree));
    return true;
  }

  /// Whether an address will be in a group that the test finds apart from all stores.
  bool isOnlyRead(const SCEV *Address) const {
    const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Address));
    auto WritesThere = [&](Instruction &I) {
      return isa<StoreInst>(I) && SE.getPointerBase(addressOf(&I, SE)) == Base;
    };
    return Base && SE.isLoopInvariant(Base, &Nest) && !C.Locals.objectOf(Base->getValue()) &&
           none_of(Nest.blocks(), [&](BasicBlock *Block) { return any_of(*Block, WritesThere); });
  }

  /// Whether an address stays, or moves on by one element in each iteration.
  bool isRegular(const SCEV *Address, Instruction &Access) const {
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(withWideIndices(Address, SE));
    const auto *Step = Steps && Steps->getLoop() == &L
                           ? dyn_cast<SCEVConstant>(Steps->getStepRecurrence(SE))
                           : nullptr;
    return SE.isLoopInvariant(Address, &L) ||
           (Step && Step->getAPInt().abs() ==
                        Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access)));
  }

  /// In the order in which a select or a phi has them. Empty if it is no choice.
  SmallVector<const SCEV *> armsOf(const SCEV *S) const {
    if (SE.isLoopInvariant(S, &L))
      return {};
    if (isa<SCEVMinMaxExpr>(S) && S->operands().size() == 2)
      return SmallVector<const SCEV *>(S->operands());
    Instruction *I = instructionOf(S);
    if (!I || (isa<PHINode>(I) && I->getParent() == L.getHeader()))
      return {};
    if (I->getType()->isIntegerTy(1))
      return {SE.getOne(I->getType()), SE.getZero(I->getType())};
    if (!isa<SelectInst, PHINode>(I))
      return {};
    return map_to_vector(drop_begin(I->operand_values(), isa<SelectInst>(I)),
                         [&](Value *Arm) { return SE.getSCEV(Arm); });
  }

  Value *conditionOf(Instruction &Choice) const {
    if (Choice.getType()->isIntegerTy(1))
      return &Choice;
    BasicBlock *Fork = C.Dominators.getNode(Choice.getParent())->getIDom()->getBlock();
    return (isa<PHINode>(Choice) ? Fork->getTerminator() : &Choice)->getOperand(0);
  }

  /// The choice that the iteration makes last. Its arms may then depend on the others. A minimum or
  /// a maximum is taken at the top of the loop, and so counts as the first.
  const SCEV *findLastChoice(const SCEV *Address) const {
    const SCEV *Last = nullptr;
    SCEVExprContains(Address, [&](const SCEV *Part) {
      Instruction *Before = instructionOf(Last), *Now = instructionOf(Part);
      if (!armsOf(Part).empty() && (Now ? !Before || C.Dominators.dominates(Before, Now) : !Last))
        Last = Part;
      return false;
    });
    return Last;
  }

  /// The address with one arm chosen. Phis of one block take their arms together.
  const SCEV *choose(const SCEV *Address, const SCEV *Choice, size_t Arm) const {
    auto *Phi = dyn_cast_or_null<PHINode>(instructionOf(Choice));
    if (!Phi || Phi->getType()->isIntegerTy(1))
      return Substitution(SE, Choice, armsOf(Choice)[Arm]).visit(Address);
    ValueToSCEVMapTy Chosen;
    for (PHINode &Each : Phi->getParent()->phis())
      if (SE.isSCEVable(Each.getType()))
        Chosen[&Each] = SE.getSCEV(Each.getIncomingValueForBlock(Phi->getIncomingBlock(Arm)));
    return SCEVParameterRewriter::rewrite(Address, SE, Chosen);
  }

  bool split(Alternatives &Tree, LoadInst &Load, unsigned &Allowed) {
    auto IsKnownAtTop = [&](const SCEV *S) {
      return Expander.isSafeToExpand(S) && SE.dominates(S, L.getHeader()) &&
             !SCEVExprContains(S, [&](const SCEV *Part) {
               return instructionOf(Part) && L.contains(instructionOf(Part));
             });
    };
    if (isRegular(Tree.Address, Load))
      return Allowed-- > 0 && IsKnownAtTop(Tree.Address) && isOnlyRead(Tree.Address);
    Tree.Choice = findLastChoice(Tree.Address);
    Instruction *Choice = instructionOf(Tree.Choice);
    if (!Tree.Choice || (!Choice && !IsKnownAtTop(Tree.Choice)))
      return false;
    RealsChoose |= Choice && comparesReals(conditionOf(*Choice), L);
    for (size_t Arm : seq(armsOf(Tree.Choice).size()))
      if (!split(Tree.Arms.emplace_back(choose(Tree.Address, Tree.Choice, Arm)), Load, Allowed))
        return false;
    return true;
  }

  Value *expand(const SCEV *S) { return Expander.expandCodeFor(S, S->getType(), Top); }

  Instruction *add(Instruction *New, Instruction *Before) {
    New->insertBefore(Before);
    Assumed.Speculated.insert(New);
    return New;
  }

  Instruction *emitLoad(LoadInst &Load, const SCEV *Address) {
    Instruction *&Early =
        Loaded[{Address, Load.getType(), readsConstantMemory(Load), readsPassiveMemory(Load)}];
    if (!Early) {
      Early = add(new LoadInst(Load.getType(), expand(Address), "", false, Load.getAlign()), Top);
      Early->setDebugLoc(Load.getDebugLoc());
      Early->copyMetadata(Load, LLVMContext::MD_tbaa);
      copyMemoryFacts(Load, *Early);
    }
    return Early;
  }

  Value *emit(LoadInst &Load, const Alternatives &Tree) {
    if (!Tree.Choice)
      return emitLoad(Load, Tree.Address);
    auto Arms = map_to_vector(Tree.Arms, [&](const Alternatives &Arm) { return emit(Load, Arm); });
    Instruction *Choice = instructionOf(Tree.Choice);
    if (!Choice) {
      Value *IsFirst = IRBuilder<>(Top).CreateICmpEQ(expand(Tree.Choice),
                                                     expand(Tree.Choice->operands().front()));
      return add(SelectInst::Create(IsFirst, Arms[0], Arms[1]), Top);
    }
    if (!isa<PHINode>(Choice) || Choice->getType()->isIntegerTy(1))
      return add(SelectInst::Create(conditionOf(*Choice), Arms[0], Arms[1]),
                 &**Choice->getInsertionPointAfterDef());
    PHINode *Join = PHINode::Create(Load.getType(), Arms.size());
    for (auto [Arm, From] : zip(Arms, cast<PHINode>(Choice)->blocks()))
      Join->addIncoming(Arm, From);
    return add(Join, Choice);
  }

  Loop &Nest, &L;
  const FootprintContext &C;
  ScalarEvolution &SE;
  Assumptions &Assumed;
  SCEVExpander Expander;
  SmallVector<std::pair<LoadInst *, Alternatives>, 0> Planned;
  bool RealsChoose = false;
  /// The loads go before this instruction, which begins each iteration.
  Instruction *Top = nullptr;
  std::map<std::tuple<const SCEV *, Type *, bool, bool>, Instruction *> Loaded;
};

} // namespace

void assumeChoicesReadable(Loop &TheLoop, const FootprintContext &Context, Assumptions &Assumed) {
  for (Loop *L : TheLoop.getLoopsInPreorder())
    if (L->isInnermost())
      Speculator(TheLoop, *L, Context, Assumed).run();
}

} // namespace ebb
