//===- Accesses.cpp - Announcing reads and writes to the runtime ----------===//
//
// The runtime must hear of each byte before its first write (runtime/replay/state.h), and for
// a recording before its first read. It may hear early, and often, but not of bytes beyond the
// object.
//
//  - An access that steps through memory in each iteration of a counted loop is announced once,
//    before the loop, or before the loop nest if the rows join up. Such loops vectorise as before.
//  - Any other access tests the runtime's bitmap inline, and calls it only for new bytes.
//    Neighbours in a block share one test. In a replay there is no bitmap.
//
// No announcement moves across a call that could start a marked loop, since the runtime only
// listens from then on.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"
#include "core/CallHandler.h"
#include "core/support/LLVMVersions.h"
#include "runtime/replay/replay.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

enum Kind { Writes, Reads };

/// Bytes that are accessed whenever the program gets to an instruction.
struct Access {
  Instruction *At;
  Value *Base;
  int64_t Offset;
  Value *Bytes;
};

/// The same for a loop's worth of accesses: Count pieces, a Stride apart.
struct Pieces {
  Instruction *At;
  const SCEV *Lowest, *Width, *Stride, *Count;
};

/// All announcements of one kind in a function.
struct Announcements {
  Kind Of;
  SmallVector<Access> Single = {};
  SmallVector<Pieces> Hoisted = {};
};

/// The widest access that one 64-bit word of the bitmap covers, wherever it starts.
constexpr uint64_t WidestInline = 56;

Value *sizeOf(const Instruction &I, const Value *Accessed) {
  return ConstantInt::get(Type::getInt64Ty(I.getContext()),
                          I.getDataLayout().getTypeStoreSize(Accessed->getType()));
}

/// The address and the number of bytes, or nulls. An atomic update counts as a write alone.
std::pair<Value *, Value *> extentOf(Instruction &I, Kind Wanted) {
  if (Wanted == Reads) {
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return {Load->getPointerOperand(), sizeOf(I, Load)};
    if (auto *Copy = dyn_cast<MemTransferInst>(&I))
      return {Copy->getRawSource(), Copy->getLength()};
    return {};
  }
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return {Store->getPointerOperand(), sizeOf(I, Store->getValueOperand())};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {I.getOperand(0), sizeOf(I, I.getOperand(1))};
  if (auto *Block = dyn_cast<MemIntrinsic>(&I))
    return {Block->getRawDest(), Block->getLength()};
  return {};
}

/// Whether a replay could find an object changed.
bool mayChange(const Value *Object) {
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  return !isa<AllocaInst>(Object) && !(Global && Global->isConstant());
}

/// The runtime keeps the tangents' first values too, which are written just ahead of the primal.
Instruction *aheadOfTangents(Instruction &I, const Value *Base, const Value *Bytes) {
  Instruction *First = &I;
  for (Instruction *Earlier = I.getPrevNode(); Earlier && Earlier != Base && Earlier != Bytes;
       Earlier = Earlier->getPrevNode()) {
    if (!Earlier->mayHaveSideEffects())
      continue;
    if (isProgramAccess(*Earlier))
      break;
    First = Earlier;
  }
  return First;
}

std::optional<Access> accessOf(Instruction &I, Kind Wanted) {
  auto [Address, Bytes] = extentOf(I, Wanted);
  if (!Address || !isProgramAccess(I) || !mayChange(getUnderlyingObject(Address, 0)))
    return std::nullopt;
  int64_t Offset = 0;
  Value *Base = GetPointerBaseWithConstantOffset(Address, Offset, I.getDataLayout());
  return Access{Wanted == Writes ? aheadOfTangents(I, Base, Bytes) : &I, Base, Offset, Bytes};
}

/// Sorts accesses from one base, and joins those that touch. All move to the first of them.
void appendJoined(SmallVectorImpl<Access> &Joined, MutableArrayRef<Access> Neighbours) {
  auto EndOf = [](const Access &A) {
    return A.Offset + cast<ConstantInt>(A.Bytes)->getSExtValue();
  };
  Instruction *First = Neighbours.front().At;
  sort(Neighbours, [](const Access &X, const Access &Y) { return X.Offset < Y.Offset; });
  size_t Before = Joined.size();
  for (const Access &A : Neighbours) {
    if (Joined.size() == Before || A.Offset > EndOf(Joined.back())) {
      Joined.push_back({First, A.Base, A.Offset, A.Bytes});
      continue;
    }
    Access &Last = Joined.back();
    Last.Bytes =
        ConstantInt::get(Last.Bytes->getType(), std::max(EndOf(Last), EndOf(A)) - Last.Offset);
  }
}

class Announcer {
public:
  explicit Announcer(Function &F) : F(F), Analyses(F), SE(Analyses.Evolution) {
    for (Instruction &I : instructions(F))
      if (isBarrier(I)) {
        Barriers.push_back(cast<CallBase>(&I));
        for (Loop *L = Analyses.Loops.getLoopFor(I.getParent()); L; L = L->getParentLoop())
          WithBarrier.insert(L);
      }
  }

  Announcements plan(Kind Wanted) {
    Announcements Found = {Wanted};
    for (BasicBlock &Block : F)
      for (const Access &A : accessesIn(Block, Wanted))
        if (std::optional<Pieces> All = hoist(A))
          Found.Hoisted.push_back(*All);
        else
          Found.Single.push_back(A);
    return Found;
  }

  /// The inline tests come last, since they split blocks and so spoil the analyses.
  void emit(ArrayRef<Announcements> Plans) {
    for (const Announcements &Plan : Plans)
      for (const Pieces &All : Plan.Hoisted)
        announce(All, Plan.Of);
    Expander.clear();
    SmallVector<AllocaInst *, 2> Tables;
    for (const Announcements &Plan : Plans)
      Tables.push_back(keepTable(Plan.Of));
    for (auto [Plan, Table] : zip(Plans, Tables))
      for (const Access &A : Plan.Single)
        announce(A, Plan.Of, *Table);
    DominatorTree Dominators(F);
    PromoteMemToReg(Tables, Dominators);
  }

private:
  /// A call that may start a marked loop, or not return.
  bool isBarrier(const Instruction &I) const {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || isa<IntrinsicInst>(Call) || Call->isInlineAsm())
      return false;
    const Function *Callee = Call->getCalledFunction();
    if (!Callee || !Callee->isDeclaration() || Call->mayThrow() || isa<InvokeInst>(Call))
      return true;
    return !Call->onlyWritesMemory() && !Call->onlyReadsMemory() &&
           !is_contained({"__ebb_grow_tape", "__ebb_begin_period", "__ebb_keep",
                          "__ebb_keep_indices", "__ebb_keep_scratch", "__ebb_recall",
                          "__ebb_remember"},
                         Callee->getName());
  }

  SmallVector<Access> accessesIn(BasicBlock &Block, Kind Wanted) const {
    SmallVector<Access> Found;
    MapVector<Value *, SmallVector<Access, 4>> ByBase;
    for (Instruction &I : Block) {
      if (std::optional<Access> A = accessOf(I, Wanted))
        isa<ConstantInt>(A->Bytes) ? ByBase[A->Base].push_back(*A) : Found.push_back(*A);
      if (!I.isTerminator() && !isBarrier(I))
        continue;
      for (auto &[Base, Neighbours] : ByBase)
        appendJoined(Found, Neighbours);
      ByBase.clear();
    }
    return Found;
  }

  /// How often a block runs for each entry to its loop, if that is known beforehand.
  const SCEV *timesRun(BasicBlock &Block, Loop &L) {
    BasicBlock *Exiting = L.getExitingBlock();
    if (WithBarrier.contains(&L) || !L.isLoopSimplifyForm() || !Exiting ||
        !Analyses.Dominators.dominates(&Block, L.getLoopLatch()))
      return nullptr;
    const SCEV *Backedges = SE.getBackedgeTakenCount(&L);
    if (isa<SCEVCouldNotCompute>(Backedges))
      return nullptr;
    Backedges = SE.getTruncateOrZeroExtend(Backedges, Int64);
    bool BeforeTest = Analyses.Dominators.dominates(&Block, Exiting);
    return BeforeTest ? SE.getAddExpr(Backedges, SE.getOne(Int64)) : Backedges;
  }

  /// What the whole of the surrounding loop accesses, if each iteration accesses these bytes.
  std::optional<Pieces> acrossLoop(Instruction &At, const SCEV *Address, const SCEV *Width) {
    Loop *L = Analyses.Loops.getLoopFor(At.getParent());
    const SCEV *Count = L ? timesRun(*At.getParent(), *L) : nullptr;
    if (!Count)
      return std::nullopt;
    Pieces All = {L->getLoopPreheader()->getTerminator(), Address, Width, SE.getZero(Int64), Count};
    if (const auto *Steps = dyn_cast<SCEVAddRecExpr>(Address); Steps && Steps->getLoop() == L) {
      const SCEV *Step = Steps->getStepRecurrence(SE), *Zero = SE.getZero(Int64);
      const SCEV *Travel =
          SE.getMulExpr(SE.getMinusSCEV(Count, SE.getOne(Int64)), SE.getSMinExpr(Step, Zero));
      All.Lowest = SE.getAddExpr(Steps->getStart(), Travel);
      All.Stride = SE.getAbsExpr(Step, /*IsNSW=*/true);
    }
    for (const SCEV *Part : {All.Lowest, All.Width, All.Stride, All.Count})
      if (!SE.isLoopInvariant(Part, L) || !Expander.isSafeToExpandAt(Part, All.At))
        return std::nullopt;
    return All;
  }

  std::optional<Pieces> hoist(const Access &A) {
    const SCEV *Address = SE.getAddExpr(SE.getSCEV(A.Base), SE.getConstant(Int64, A.Offset, true));
    std::optional<Pieces> All =
        acrossLoop(*A.At, Address, SE.getNoopOrZeroExtend(SE.getSCEV(A.Bytes), Int64));
    while (All && All->Stride == All->Width) {
      auto Outer = acrossLoop(*All->At, All->Lowest, SE.getMulExpr(All->Width, All->Count));
      if (!Outer)
        break;
      All = Outer;
    }
    return All;
  }

  /// An announcement reads the bytes, and changes nothing that the program sees.
  static void markAsAnnouncement(CallInst *Call) {
    Call->setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref) |
                           MemoryEffects::inaccessibleMemOnly());
    Call->addFnAttr(Attribute::WillReturn);
  }

  void announce(const Pieces &All, Kind Of) {
    SmallVector<Value *, 4> Arguments;
    for (const SCEV *Part : {All.Lowest, All.Width, All.Stride, All.Count})
      Arguments.push_back(Expander.expandCodeFor(Part, Part->getType(), All.At));
    IRBuilder<> B(All.At);
    markAsAnnouncement(emitEffect(B,
                                  Of == Writes ? EBB_DECLARE(M, __ebb_will_write_pieces)
                                               : EBB_DECLARE(M, __ebb_will_read_pieces),
                                  Arguments));
  }

  /// A variable that always holds the runtime's current bitmap. Unused fetches are optimised away.
  AllocaInst *keepTable(Kind Of) {
    IRBuilder<> B(&F.front().front());
    AllocaInst *Table = B.CreateAlloca(B.getPtrTy());
    SetVector<Instruction *> Places;
    Places.insert(&*F.front().getFirstNonPHIOrDbgOrAlloca());
    for (CallBase *Call : Barriers)
      if (!Call->isTerminator())
        Places.insert(Call->getNextNode());
      else
        for (BasicBlock *Next : successors(Call))
          Places.insert(&*Next->getFirstInsertionPt());
    for (Instruction *Place : Places) {
      B.SetInsertPoint(Place);
      CallInst *Fetch =
          Of == Writes ? EBB_EMIT(B, __ebb_announced_writes) : EBB_EMIT(B, __ebb_announced_reads);
      Fetch->setMemoryEffects(MemoryEffects::inaccessibleMemOnly(ModRefInfo::Ref));
      Fetch->addFnAttr(Attribute::WillReturn);
      B.CreateStore(Fetch, Table);
    }
    return Table;
  }

  /// Emits the branch, and goes on within it.
  static void enterIf(IRBuilderBase &B, Value *Condition, MDNode *Weights = nullptr) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, B.GetInsertPoint(), false, Weights));
  }

  /// A leaf that is missing reads as zeros.
  Value *emitIsNew(IRBuilderBase &B, Value *Table, Value *Pointer, uint64_t Bytes) {
    Constant *Zeros = M.getOrInsertGlobal("ebb.no_leaf", Int64, [&] {
      return new GlobalVariable(M, Int64, true, GlobalValue::PrivateLinkage, B.getInt64(0),
                                "ebb.no_leaf");
    });
    Value *Address = B.CreatePtrToInt(Pointer, Int64);
    Value *Leaf = B.CreateLoad(
        B.getPtrTy(), B.CreateGEP(B.getPtrTy(), Table, B.CreateLShr(Address, abi::LeafBits)));
    Value *Byte = B.CreateLShr(B.CreateAnd(Address, maskTrailingOnes<uint64_t>(abi::LeafBits)), 3);
    Value *Word = B.CreateSelect(B.CreateIsNull(Leaf), Zeros, B.CreatePtrAdd(Leaf, Byte));
    Value *Bits = B.CreateLShr(B.CreateAlignedLoad(Int64, Word, Align(1)), B.CreateAnd(Address, 7));
    return B.CreateIsNotNull(B.CreateAnd(B.CreateNot(Bits), maskTrailingOnes<uint64_t>(Bytes)));
  }

  void announce(const Access &A, Kind Of, AllocaInst &Variable) {
    IRBuilder<> B(A.At);
    Value *Table = B.CreateLoad(B.getPtrTy(), &Variable);
    enterIf(B, B.CreateIsNotNull(Table));
    Value *Pointer = B.CreatePtrAdd(A.Base, B.getInt64(A.Offset));
    auto *Bytes = dyn_cast<ConstantInt>(A.Bytes);
    if (Bytes && !Bytes->isZero() && Bytes->getZExtValue() <= WidestInline)
      enterIf(B, emitIsNew(B, Table, Pointer, Bytes->getZExtValue()),
              MDBuilder(F.getContext()).createUnlikelyBranchWeights());
    Value *Length = B.CreateZExt(A.Bytes, Int64);
    markAsAnnouncement(Of == Writes ? EBB_EMIT(B, __ebb_will_write, Pointer, Length)
                                    : EBB_EMIT(B, __ebb_will_read, Pointer, Length));
  }

  Function &F;
  Module &M = *F.getParent();
  LoopAnalyses Analyses;
  ScalarEvolution &SE;
  SCEVExpander Expander = makeExpander(SE, "accessed", /*PreserveLCSSA=*/false);
  Type *Int64 = Type::getInt64Ty(F.getContext());
  SmallVector<CallBase *> Barriers;
  SmallPtrSet<const Loop *, 8> WithBarrier;
};

} // namespace

void announceAccesses(Function &F, bool ReadsToo) {
  Announcer All(F);
  SmallVector<Announcements, 2> Plans = {All.plan(Writes)};
  if (ReadsToo)
    Plans.push_back(All.plan(Reads));
  All.emit(Plans);
}

} // namespace ebb::checkpoint
