//===- Nests.cpp - Fast versions of loop nests ----------------------------===//

#include "core/normalize/Nests.h"

#include "core/AliasScopes.h"
#include "core/Optimizer.h"
#include "core/Program.h"
#include "core/Runtime.h"
#include "core/normalize/Inspector.h"
#include "core/normalize/Memo.h"
#include "core/normalize/RootLoads.h"
#include "core/normalize/Stack.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral DomainName = "ebb.nest";

/// A nest of fewer iterations does not repay its test.
bool isShort(const Loop &L, ScalarEvolution &SE) {
  constexpr unsigned FewIterations = 32;
  unsigned Trips = SE.getSmallConstantMaxTripCount(&L);
  return Trips != 0 && Trips <= FewIterations &&
         all_of(L, [&](const Loop *Inner) { return isShort(*Inner, SE); });
}

bool readsReals(const Footprint &Shape) {
  return any_of(Shape.Groups, [](const Footprint::Group &Group) {
    return any_of(Group.Accesses,
                  [](const Instruction *I) { return planeOf(I->getType()).has_value(); });
  });
}

/// Whether each innermost loop carries a real from one iteration to the next, in a fixed order.
bool isSequential(const Loop &L) {
  if (!L.isInnermost())
    return all_of(L, [](const Loop *Inner) { return isSequential(*Inner); });
  return any_of(L.getHeader()->phis(), [&](const PHINode &Phi) {
    const auto *Next = dyn_cast<FPMathOperator>(Phi.getIncomingValueForBlock(L.getLoopLatch()));
    return Next && !Next->hasAllowReassoc();
  });
}

/// Clones a nest behind a new preheader, which nothing leads to yet.
BasicBlock *cloneNest(Loop &Nest, ValueToValueMapTy &Clones, StringRef Suffix) {
  Function *F = Nest.getHeader()->getParent();
  BasicBlock *Preheader = BasicBlock::Create(F->getContext(), Suffix.drop_front(), F);
  Clones[Nest.getLoopPreheader()] = Preheader;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *Block : Nest.blocks())
    Clones[Block] = Blocks.emplace_back(CloneBasicBlock(Block, Clones, Suffix, F));
  remapInstructionsInBlocks(Blocks, Clones);
  BranchInst::Create(Blocks.front(), Preheader);
  SmallVector<Loop::Edge> Exits;
  Nest.getExitEdges(Exits);
  for (auto [From, To] : Exits)
    for (PHINode &Phi : To->phis()) {
      Value *Incoming = Phi.getIncomingValueForBlock(From);
      Value *Cloned = Clones.lookup(Incoming);
      Phi.addIncoming(Cloned ? Cloned : Incoming, cast<BasicBlock>(Clones[From]));
    }
  return Preheader;
}

Value *emitDisjointness(IRBuilderBase &B, ArrayRef<AccessGroup *> Groups) {
  size_t Written = count_if(Groups, [](const AccessGroup *Group) { return Group->Written; });
  constexpr size_t MostPairsInline = 8;
  if (Written * (Groups.size() - 1) <= MostPairsInline) {
    Value *All = B.getTrue();
    for (size_t I = 0; I != Written; ++I)
      for (const AccessGroup *Other : Groups.drop_front(I + 1)) {
        Value *Before = B.CreateICmpSLE(Groups[I]->End, Other->Begin);
        All = B.CreateAnd(B.CreateOr(Before, B.CreateICmpSLE(Other->End, Groups[I]->Begin)), All);
      }
    return All;
  }
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Hulls =
      IRBuilder<>(&Entry.front()).CreateAlloca(ArrayType::get(B.getInt64Ty(), 2 * Groups.size()));
  for (auto [Index, Group] : enumerate(Groups))
    for (auto [Field, Bound] : enumerate(std::array{Group->Begin, Group->End}))
      markTapeAccess(
          *B.CreateStore(Bound, B.CreateConstGEP1_64(B.getInt64Ty(), Hulls, 2 * Index + Field)));
  return B.CreateIsNotNull(emitRuntimeCall(
      B, RuntimeFunction::disjoint_, {Hulls, B.getInt64(Written), B.getInt64(Groups.size())}));
}

Instruction *emitDensity(IRBuilderBase &B, const Extent &Reached, bool Exact) {
  constexpr uint64_t Sparsest = 4, Slack = 4096, LargestEstimate = 256 << 20;
  Value *Allowed =
      B.CreateAdd(B.CreateMul(Reached.Traffic, B.getInt64(Sparsest)), B.getInt64(Slack));
  // An estimate may count a loop that does not run, whose trip count then wraps.
  if (!Exact)
    Allowed = B.CreateBinaryIntrinsic(Intrinsic::umin, Allowed, B.getInt64(LargestEstimate));
  return cast<Instruction>(B.CreateICmpSLE(Reached.End, B.CreateAdd(Reached.Begin, Allowed)));
}

CallInst *emitCopy(IRBuilderBase &B, Value *Begin, Value *End) {
  return emitRuntimeCall(B, RuntimeFunction::keep_, {Begin, End, B.getInt64(0)});
}

void addAliasScopes(IRBuilderBase &B, ArrayRef<AccessGroup *> Groups) {
  LLVMContext &Context = B.getContext();
  MDBuilder Builder(Context);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain(DomainName);
  for (AccessGroup *Group : Groups)
    if (Group->Written) {
      Group->Scope = MDNode::get(Context, Builder.createAnonymousAliasScope(Domain));
      B.CreateNoAliasScopeDeclaration(Group->Scope);
    }
  for (AccessGroup *Group : Groups) {
    for (const AccessGroup *Other : Groups)
      if (Other != Group)
        Group->ApartFrom = MDNode::concatenate(Group->ApartFrom, Other->Scope);
    for (Instruction *Access : Group->Accesses)
      addScopes(*Access, Group->Scope, Group->ApartFrom);
  }
}

void version(Loop &Nest, const Footprint &Shape, const FootprintContext &Context, bool Reverses,
             std::deque<AccessGroup> &All) {
  Function &F = *Nest.getHeader()->getParent();
  ValueToValueMapTy FastClones, SlowClones;
  BasicBlock *Fast = cloneNest(Nest, FastClones, ".fast"),
             *Slow = cloneNest(Nest, SlowClones, ".slow");
  SmallVector<AccessGroup *> Groups;
  for (const Footprint::Group &Found : Shape.Groups) {
    AccessGroup &Group = All.emplace_back();
    Group.Nest = Fast->getSingleSuccessor();
    Group.Written = Found.Written;
    for (Instruction *Access : Found.Accesses)
      Group.Accesses.push_back(cast<Instruction>(FastClones[Access]));
    Groups.push_back(&Group);
  }

  IRBuilder<> Test(BasicBlock::Create(F.getContext(), "test", &F)), Before(Fast->getTerminator());
  SmallVector<AllocaInst *> Variables;
  SmallVector<Extent> Extents =
      turnIntoInspector(Nest, Shape, Context, *Test.GetInsertBlock(), *Slow, Variables);
  Value *Passes = Test.getTrue(), *RowsAreApart = Test.getTrue();
  for (auto [Group, Found, Reached] : zip(Groups, Shape.Groups, Extents)) {
    Group->Begin = Reached.Begin;
    Group->End = Reached.End;
    if (!Reverses)
      continue;
    if (Found.Exact)
      Group->Copy = emitCopy(Before, Reached.Begin, Reached.End);
    if (Group->Written)
      RowsAreApart = Test.CreateAnd(Reached.RowsAscend, RowsAreApart);
    else
      Passes = Test.CreateAnd(Group->IsDense = emitDensity(Test, Reached, Found.Exact), Passes);
  }
  if (Reverses)
    if (auto Memo = InspectorMemo::bypass(Nest, Shape, Variables, *Test.GetInsertBlock()))
      Memo->remember(Before, Groups);
  for (AccessGroup *Group : Groups)
    Group->RowsAreApart = RowsAreApart;
  Test.CreateCondBr(Test.CreateAnd(emitDisjointness(Test, Groups), Passes), Fast, Slow,
                    MDBuilder(F.getContext()).createLikelyBranchWeights());
  addAliasScopes(Before, Groups);

  EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables, Dominators);
}

/// A load that each iteration repeats moves before the loop. Its adjoint is then summed in a
/// register.
void hoistInvariantLoads(AccessGroup &Group, const LoopInfo &Loops,
                         const DominatorTree &Dominators) {
  for (Instruction *Load : Group.Accesses)
    for (Loop *L = Loops.getLoopFor(Load->getParent());
         L && Loops.getLoopFor(Group.Nest)->contains(L); L = L->getParentLoop()) {
      SmallVector<BasicBlock *> Exiting;
      L->getExitingBlocks(Exiting);
      bool Changed;
      if (!all_of(
              Exiting,
              [&](BasicBlock *Block) { return Dominators.dominates(Load->getParent(), Block); }) ||
          !L->makeLoopInvariant(getLoadStorePointerOperand(Load), Changed))
        break;
      Load->moveBefore(L->getLoopPreheader()->getTerminator());
    }
  erase_if(Group.Accesses,
           [&](Instruction *Load) { return !Loops.getLoopFor(Group.Nest)->contains(Load); });
}

} // namespace

void withdrawCopy(Instruction &Copy) {
  Copy.replaceAllUsesWith(Constant::getNullValue(Copy.getType()));
  Copy.eraseFromParent();
}

bool isOfWrittenGroup(const Instruction &Access) {
  const MDNode *Within = Access.getMetadata(LLVMContext::MD_alias_scope);
  return Within && any_of(Within->operands(), [](const MDOperand &Scope) {
           const MDNode *Domain = AliasScopeNode(cast<MDNode>(Scope)).getDomain();
           const auto *Name = dyn_cast<MDString>(Domain->operands().back());
           return Name && Name->getString() == DomainName;
         });
}

void Nests::addTangentLoad(Instruction &Tangent, const Instruction &Primal, Value *Offset) {
  const AccessGroup *Group = groupOf(&Primal);
  if (!Group || !Group->Copy)
    return;
  AccessGroup *&Twin = Twins[{Group, Offset}];
  if (!Twin) {
    IRBuilder<> B(Group->Copy);
    Value *Begin = B.CreateAdd(Group->Begin, Offset), *End = B.CreateAdd(Group->End, Offset);
    Twin = &Groups.emplace_back(AccessGroup{
        Group->Nest, Group->Written, {}, Begin, End, emitCopy(B, Begin, End), Group->IsDense});
  }
  Twin->Accesses.push_back(&Tangent);
  ByAccess[&Tangent] = Twin;
}

Nests::Nests(Function &F, const Program &P, Optimizer &Opt) {
  if (!P.options().Analyses)
    return;
  LocalObjects Locals(F, P);
  hoistRootLoads(F, Opt);
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : Opt.get<LoopAnalysis>(F))
    Headers.push_back(L->getHeader());
  while (!Headers.empty()) {
    BlockSet Live = findLiveBlocks(F);
    FootprintContext Context = {Opt.get<LoopAnalysis>(F),
                                Opt.get<DominatorTreeAnalysis>(F),
                                Opt.get<ScalarEvolutionAnalysis>(F),
                                Opt.get<AAManager>(F),
                                Locals,
                                Live};
    Loop &L = *Context.Loops.getLoopFor(Headers.pop_back_val());
    auto IsShort = [&](const Loop *Any) { return isShort(*Any, Context.Evolution); };
    // Tangents gain nothing from the test but vectors, and tallies get theirs without it.
    if (!Live.contains(L.getHeader()) || IsShort(&L) || (!P.mode().reverses() && isSequential(L)))
      continue;
    std::optional<Footprint> Shape = analyzeFootprint(L, Context);
    if (!Shape || (Shape->Blurred && !all_of(L, IsShort))) {
      for (Loop *Inner : L)
        Headers.push_back(Inner->getHeader());
    } else if (readsReals(*Shape)) {
      version(L, *Shape, Context, P.mode().reverses(), Groups);
      Opt.canonicalizeLoops(F);
    }
  }
  for (AccessGroup &Group : Groups) {
    if (!Group.Written)
      hoistInvariantLoads(Group, Opt.get<LoopAnalysis>(F), Opt.get<DominatorTreeAnalysis>(F));
    for (Instruction *Access : Group.Accesses)
      ByAccess[Access] = &Group;
  }
  Opt.forget(F);
}

} // namespace ebb
