//===- Touches.cpp - Announcing accesses to the mirror --------------------===//

#include "core/tuning/Touches.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/LLVMVersions.h"
#include "core/support/LoopAnalyses.h"
#include "core/support/Optimizer.h"
#include "core/support/Runtime.h"
#include "core/tuning/Tuning.h"

#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr unsigned MostTouchesInFunction = 512, LongestCopiedLoop = 600;
/// A versioned loop counts three times, and each run of it makes several announcements.
constexpr size_t MostLoopsInSmallRequest = 600;
constexpr StringLiteral LargeAttribute = "ebb-large-requests";

/// Accesses of one block to `Bytes` bytes at `Base + Offset`.
struct Touch {
  Instruction *First;
  /// Null if the place is not known.
  Value *Base;
  int64_t Offset;
  Value *Bytes;

  /// Takes in a later access at a short and constant distance.
  bool maybeJoin(const Touch &Later) {
    constexpr int64_t Near = 1024;
    auto *Own = dyn_cast<ConstantInt>(Bytes), *Other = dyn_cast<ConstantInt>(Later.Bytes);
    if (Base != Later.Base || !Own || !Other || std::abs(Offset - Later.Offset) > Near)
      return false;
    int64_t End = std::max(Offset + Own->getSExtValue(), Later.Offset + Other->getSExtValue());
    Offset = std::min(Offset, Later.Offset);
    Bytes = ConstantInt::get(Type::getInt64Ty(Own->getContext()), End - Offset);
    return true;
  }
};
using Touches = SmallVector<Touch>;
using Accesses = SmallPtrSet<const Instruction *, 8>;

void addTouch(Touches &Found, Instruction &Access, const MemoryLocation &Where) {
  auto *Pointer = const_cast<Value *>(Where.Ptr);
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  if (all_of(Objects, IsaPred<AllocaInst, GlobalValue>))
    return;
  Touch New = {&Access, nullptr, 0, nullptr};
  auto *Bulk = dyn_cast<MemIntrinsic>(&Access);
  New.Bytes = Bulk ? Bulk->getLength()
                   : ConstantInt::get(Type::getInt64Ty(Access.getContext()),
                                      Where.Size.hasValue() ? uint64_t{Where.Size.getValue()} : 0);
  if (Pointer->getType()->isPointerTy() && (Bulk || Where.Size.hasValue()))
    New.Base = GetPointerBaseWithConstantOffset(Pointer, New.Offset, Access.getDataLayout());
  for (Touch &Earlier : Found)
    if (Earlier.maybeJoin(New))
      return;
  Found.push_back(New);
}

/// Calls of functions other than helpers are left out, since those announce their own accesses.
Touches findTouches(BasicBlock &Block) {
  Touches Found;
  for (Instruction &I : Block) {
    if (!I.mayReadOrWriteMemory() || isApartFromMirror(I))
      continue;
    if (std::optional<MemoryLocation> Where = MemoryLocation::getOrNone(&I))
      addTouch(Found, I, *Where);
    if (isa<CallInst>(I) && callsHelper(cast<CallInst>(I)))
      Found.push_back({&I, nullptr, 0, ConstantInt::get(Type::getInt64Ty(I.getContext()), 0)});
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || Call->isAssumeLikeIntrinsic() ||
        is_contained({Intrinsic::prefetch, Intrinsic::stackrestore}, Call->getIntrinsicID()))
      continue;
    for (Use &Argument : Call->args())
      if (Argument->getType()->isPtrOrPtrVectorTy())
        addTouch(Found, I, MemoryLocation::getForArgument(Call, Argument.getOperandNo(), nullptr));
  }
  return Found;
}

/// Announces a touch whose base takes values between these two.
void emitAnnouncement(IRBuilderBase &B, const Touch &T, Value *One, Value *Other) {
  if (!T.Base) {
    emitRuntimeCall(B, RuntimeFunction::close_touch_log_, {});
    return;
  }
  auto Start = [&](Value *Base) { return B.CreatePtrAdd(Base, B.getInt64(T.Offset)); };
  emitRuntimeCall(B, RuntimeFunction::will_touch_,
                  {Start(One), Start(Other), B.CreateZExt(T.Bytes, B.getInt64Ty())});
}

class Announcer {
public:
  Announcer(Function &F, FunctionAnalysisManager &Analyses)
      : F(F), Tree(Analyses.getResult<DominatorTreeAnalysis>(F)),
        Loops(Analyses.getResult<LoopAnalysis>(F)),
        Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(F)),
        Expander(makeExpander(Evolution, "touch", /*PreserveLCSSA=*/false)), B(F.getContext()) {}

  void run() {
    simplifyLoops(Loops, Tree, Evolution);
    SmallVector<Touches> OutsideLoops;
    MapVector<Loop *, Touches> InLoops;
    size_t Count = 0;
    for (BasicBlock &Block : F) {
      Touches Found = findTouches(Block);
      if (Found.empty() || !Tree.isReachableFromEntry(&Block))
        continue;
      Count += Found.size();
      Loop *L = Loops.getLoopFor(&Block);
      bool Innermost = L && L->isInnermost() && L->isLoopSimplifyForm();
      append_range(Innermost ? InLoops[L] : OutsideLoops.emplace_back(), Found);
    }
    if (Count == 0)
      return;
    Instruction &Start = startFunction();
    if (Count > MostTouchesInFunction || F.hasFnAttribute(LargeAttribute))
      return closeLogBefore(Start);

    MapVector<Loop *, Accesses> Uneven;
    for (auto &[L, Found] : InLoops)
      if (Accesses Left = announceRanges(*L, Found); !Left.empty())
        Uneven[L] = std::move(Left);
    for (const Touches &Found : OutsideLoops)
      announceInBlock(Found);
    // Copying leaves the analyses out of date.
    for (Loop *L : make_first_range(Uneven))
      formLCSSA(*L, Tree, &Loops, nullptr);
    for (auto &[L, Left] : Uneven)
      addAnnouncingCopy(*L, Left);
  }

private:
  /// Returns the first place where the entry block may be split. Stack objects must stay before it.
  Instruction &startFunction() {
    BasicBlock &Entry = F.getEntryBlock();
    Instruction &Start = *Entry.getFirstNonPHIOrDbgOrAlloca();
    for (Instruction &I : make_early_inc_range(make_range(Start.getIterator(), Entry.end())))
      if (isa<AllocaInst>(I) && cast<AllocaInst>(I).isStaticAlloca())
        I.moveBefore(Entry, Entry.begin());
    B.SetInsertPoint(&Start);
    TouchesLeft = emitThreadField(B, offsetof(abi::ThreadState, touchesLeft));
    return Start;
  }

  static Instruction &entranceOf(const Loop &L) { return *L.getLoopPreheader()->getTerminator(); }

  Value *emitIsOpen() { return B.CreateIsNotNull(B.CreateLoad(B.getInt64Ty(), TouchesLeft)); }
  MDNode *seldom() { return MDBuilder(F.getContext()).createUnlikelyBranchWeights(); }

  /// Moves to a new block, which runs before an instruction if the log is open.
  void enterGuard(Instruction &Before) {
    DomTreeUpdater Updater(Tree, DomTreeUpdater::UpdateStrategy::Eager);
    B.SetInsertPoint(&Before);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(emitIsOpen(), Before.getIterator(),
                                               /*Unreachable=*/false, seldom(), &Updater, &Loops));
  }

  void closeLogBefore(Instruction &Before) {
    enterGuard(Before);
    emitRuntimeCall(B, RuntimeFunction::close_touch_log_, {});
  }

  /// The values of a touch's base in a loop's first iteration and in its last.
  std::optional<std::array<const SCEV *, 2>> endsOf(const Touch &T, const Loop &L) {
    // Over so many iterations any range outgrows the log, and none wraps around.
    constexpr uint64_t MostTurns = 1 << 20;
    if (!T.Base || !L.isLoopInvariant(T.Bytes))
      return std::nullopt;
    const SCEV *First = Evolution.getSCEV(T.Base), *Last = First;
    if (!Evolution.isLoopInvariant(First, &L)) {
      const auto *Walk = dyn_cast<SCEVAddRecExpr>(First);
      const SCEV *Turns = Evolution.getBackedgeTakenCount(&L);
      if (!Walk || Walk->getLoop() != &L || !Walk->isAffine() || isa<SCEVCouldNotCompute>(Turns))
        return std::nullopt;
      Turns = Evolution.getUMinFromMismatchedTypes(
          Turns, Evolution.getConstant(B.getInt64Ty(), MostTurns));
      First = Walk->getStart();
      Last = Walk->evaluateAtIteration(Turns, Evolution);
    }
    if (!Expander.isSafeToExpandAt(First, &entranceOf(L)) ||
        !Expander.isSafeToExpandAt(Last, &entranceOf(L)))
      return std::nullopt;
    return std::array{First, Last};
  }

  /// Returns the accesses that are left for a copy of the loop to announce.
  Accesses announceRanges(const Loop &L, ArrayRef<Touch> Found) {
    SmallVector<std::pair<Touch, std::array<const SCEV *, 2>>> Ranges;
    Accesses Left;
    for (const Touch &T : Found)
      if (auto Ends = endsOf(T, L))
        Ranges.push_back({T, *Ends});
      else
        Left.insert(T.First);
    if (!Left.empty() && !isWorthCopying(L)) {
      closeLogBefore(entranceOf(L));
      return {};
    }
    if (!Ranges.empty())
      enterGuard(entranceOf(L));
    for (auto [T, Ends] : Ranges) {
      Value *First = Expander.expandCodeFor(Ends[0], B.getPtrTy(), B.GetInsertPoint());
      Value *Last = Expander.expandCodeFor(Ends[1], B.getPtrTy(), B.GetInsertPoint());
      emitAnnouncement(B, T, First, Last);
    }
    return Left;
  }

  /// Whether a value is known at a place, or takes only a little arithmetic on what is.
  bool canCompute(const Value *V, const Instruction &At, unsigned Depth = 6) const {
    const auto *I = dyn_cast_or_null<Instruction>(V);
    if (!I || Tree.dominates(I, &At))
      return true;
    return Depth && !I->mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(I) &&
           all_of(I->operands(),
                  [&](const Value *Used) { return canCompute(Used, At, Depth - 1); });
  }

  Value *compute(Value *V) {
    auto *I = dyn_cast_or_null<Instruction>(V);
    if (!I || Tree.dominates(I, &*B.GetInsertPoint()))
      return V;
    Instruction *Copy = I->clone();
    Copy->dropPoisonGeneratingFlags();
    for (Use &Operand : Copy->operands())
      Operand = compute(Operand);
    return B.Insert(Copy);
  }

  void announceInBlock(Touches Left) {
    while (!Left.empty()) {
      Instruction &At = *Left.front().First;
      enterGuard(At);
      Touches Later;
      for (Touch T : Left) {
        if (!canCompute(T.Base, At) || !canCompute(T.Bytes, At)) {
          Later.push_back(T);
          continue;
        }
        T.Base = compute(T.Base);
        T.Bytes = compute(T.Bytes);
        emitAnnouncement(B, T, T.Base, T.Base);
      }
      Left = std::move(Later);
    }
  }

  static bool isWorthCopying(const Loop &L) {
    size_t Length = 0;
    for (const BasicBlock *Block : L.blocks())
      Length += Block->sizeWithoutDebug();
    return Length <= LongestCopiedLoop && L.isSafeToClone();
  }

  /// The copy comes first. Each of its iterations begins by going over to the loop itself, if the
  /// log has been closed.
  void addAnnouncingCopy(Loop &L, const Accesses &Left) {
    BasicBlock *Preheader = L.getLoopPreheader(), *Header = L.getHeader();
    ValueToValueMapTy VMap;
    SmallVector<BasicBlock *> Copies;
    for (BasicBlock *Block : L.blocks())
      VMap[Block] = Copies.emplace_back(CloneBasicBlock(Block, VMap, ".announcing", &F));
    remapInstructionsInBlocks(Copies, VMap);
    auto CopyOf = [&](Value *V) { return VMap.count(V) ? &*VMap[V] : V; };

    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      for (PHINode &Phi : Exit->phis())
        for (unsigned I = 0, E = Phi.getNumIncomingValues(); I != E; ++I)
          Phi.addIncoming(CopyOf(Phi.getIncomingValue(I)),
                          cast<BasicBlock>(CopyOf(Phi.getIncomingBlock(I))));
    for (BasicBlock *Block : L.blocks())
      for (Touch T : findTouches(*Block)) {
        if (!Left.contains(T.First))
          continue;
        B.SetInsertPoint(cast<Instruction>(CopyOf(T.First)));
        T.Bytes = CopyOf(T.Bytes);
        emitAnnouncement(B, T, CopyOf(T.Base), CopyOf(T.Base));
      }

    auto *Test = cast<BasicBlock>(VMap[Header]);
    BasicBlock *Body = Test->splitBasicBlock(Test->getFirstNonPHIIt());
    Test->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Test);
    B.CreateCondBr(emitIsOpen(), Body, Header, seldom());
    Preheader->getTerminator()->replaceSuccessorWith(Header, Test);
    for (PHINode &Phi : Header->phis()) {
      Phi.setIncomingValueForBlock(Preheader, VMap[&Phi]);
      Phi.replaceIncomingBlockWith(Preheader, Test);
    }
  }

  Function &F;
  DominatorTree &Tree;
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
  SCEVExpander Expander;
  IRBuilder<> B;
  /// The address of abi::ThreadState::touchesLeft.
  Value *TouchesLeft = nullptr;
};

} // namespace

void markCodeOfLargeRequests(const Program &P, const VariantTable &Table, Optimizer &Opt) {
  DenseSet<const Clone *> MayBeSmall;
  for (const Clone &Root : P.clones()) {
    if (Root.ReachedFrom)
      continue;
    SetVector<const Clone *> Reached;
    Reached.insert(&Root);
    size_t Loops = 0;
    for (size_t Next = 0; Next != Reached.size() && Loops <= MostLoopsInSmallRequest; ++Next) {
      const Variants &Own = Table.at(Reached[Next]);
      Function &Primal = Own.Forward ? *Own.Forward : *Own.Untaped;
      Loops += Opt.get<LoopAnalysis>(Primal).getLoopsInPreorder().size();
      for (const Clone *Callee : Reached[Next]->Callees)
        if (!Callee->EntryOf || !Callee->Concurrent)
          Reached.insert(Callee);
    }
    if (Loops <= MostLoopsInSmallRequest)
      MayBeSmall.insert(Reached.begin(), Reached.end());
  }
  for (const auto &[C, Generated] : Table)
    for (Function *F : {Generated.Forward, Generated.Reverse, Generated.Untaped})
      if (F && !MayBeSmall.contains(C))
        F->addFnAttr(LargeAttribute);
}

PreservedAnalyses AnnounceTouchesPass::run(Function &F, FunctionAnalysisManager &Analyses) {
  if (lanesOf(F) == 0)
    return PreservedAnalyses::all();
  Announcer(F, Analyses).run();
  return PreservedAnalyses::none();
}

} // namespace ebb
