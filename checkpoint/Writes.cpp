//===- Writes.cpp - Announcing writes to the runtime ----------------------===//
//
// The runtime must hear of each byte before its first write (runtime/checkpoint/state.h). It may
// hear early, and often, but not of bytes beyond the object that is written.
//
//  - A store that steps through memory in each iteration of a counted loop is announced once,
//  before
//    the loop, or before the nest if the rows join up. Such loops vectorise as before.
//  - Any other store tests the runtime's bitmap inline, and calls it only for new bytes. Neighbours
//    in a block share one test. In a replay there is no bitmap.
//
// No announcement moves across a call that could start a marked loop, since the runtime only
// listens from then on.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/Rewrites.h"
#include "core/CallHandler.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

/// Bytes that are written whenever the program gets to an instruction.
struct Write {
  Instruction *At;
  Value *Base;
  int64_t Offset;
  Value *Bytes;
};

/// The same for a loop's worth of writes: Count pieces, a Stride apart.
struct Pieces {
  Instruction *At;
  const SCEV *Lowest, *Width, *Stride, *Count;
};

/// The widest write that one 64-bit word of the bitmap covers, wherever it starts.
constexpr uint64_t WidestInline = 56;

std::optional<Write> writeOf(Instruction &I) {
  Value *Address = nullptr, *Bytes = nullptr;
  auto SizeOf = [&](Value *Written) {
    return ConstantInt::get(Type::getInt64Ty(I.getContext()),
                            I.getDataLayout().getTypeStoreSize(Written->getType()));
  };
  if (auto *Store = dyn_cast<StoreInst>(&I))
    Address = Store->getPointerOperand(), Bytes = SizeOf(Store->getValueOperand());
  else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    Address = I.getOperand(0), Bytes = SizeOf(I.getOperand(1));
  else if (auto *Block = dyn_cast<MemIntrinsic>(&I))
    Address = Block->getRawDest(), Bytes = Block->getLength();
  if (!Address || !isProgramAccess(I) || isa<AllocaInst>(getUnderlyingObject(Address, 0)))
    return std::nullopt;
  int64_t Offset = 0;
  Value *Base = GetPointerBaseWithConstantOffset(Address, Offset, I.getDataLayout());
  return Write{&I, Base, Offset, Bytes};
}

/// Sorts writes from one base, and joins those that touch. All move to the first of them.
void appendJoined(SmallVectorImpl<Write> &Joined, MutableArrayRef<Write> Neighbours) {
  auto EndOf = [](const Write &W) { return W.Offset + cast<ConstantInt>(W.Bytes)->getSExtValue(); };
  Instruction *First = Neighbours.front().At;
  sort(Neighbours, [](const Write &A, const Write &B) { return A.Offset < B.Offset; });
  size_t Before = Joined.size();
  for (const Write &W : Neighbours) {
    if (Joined.size() == Before || W.Offset > EndOf(Joined.back())) {
      Joined.push_back({First, W.Base, W.Offset, W.Bytes});
      continue;
    }
    Write &Last = Joined.back();
    Last.Bytes =
        ConstantInt::get(Last.Bytes->getType(), std::max(EndOf(Last), EndOf(W)) - Last.Offset);
  }
}

class WriteTracker {
public:
  explicit WriteTracker(Function &F) : F(F), Analyses(F), SE(Analyses.Evolution) {}

  void run() {
    SmallVector<CallBase *> Barriers;
    for (Instruction &I : instructions(F))
      if (isBarrier(I)) {
        Barriers.push_back(cast<CallBase>(&I));
        for (Loop *L = Analyses.Loops.getLoopFor(I.getParent()); L; L = L->getParentLoop())
          WithBarrier.insert(L);
      }
    SmallVector<Write> Single;
    SmallVector<Pieces> Hoisted;
    for (BasicBlock &Block : F)
      for (const Write &W : writesIn(Block))
        if (std::optional<Pieces> All = hoist(W))
          Hoisted.push_back(*All);
        else
          Single.push_back(W);

    for (const Pieces &All : Hoisted)
      announce(All);
    Expander.clear();
    if (Single.empty())
      return;
    AllocaInst *Table = keepTable(Barriers);
    for (const Write &W : Single)
      announce(W, *Table);
    DominatorTree Dominators(F);
    PromoteMemToReg({Table}, Dominators);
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
           !is_contained({"__ebb_grow_tape", "__ebb_keep"}, Callee->getName());
  }

  SmallVector<Write> writesIn(BasicBlock &Block) const {
    SmallVector<Write> Writes;
    MapVector<Value *, SmallVector<Write, 4>> ByBase;
    for (Instruction &I : Block) {
      if (std::optional<Write> W = writeOf(I))
        isa<ConstantInt>(W->Bytes) ? ByBase[W->Base].push_back(*W) : Writes.push_back(*W);
      if (!I.isTerminator() && !isBarrier(I))
        continue;
      for (auto &[Base, Neighbours] : ByBase)
        appendJoined(Writes, Neighbours);
      ByBase.clear();
    }
    return Writes;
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

  /// What the whole of the surrounding loop writes, if each iteration writes these bytes.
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

  std::optional<Pieces> hoist(const Write &W) {
    const SCEV *Address = SE.getAddExpr(SE.getSCEV(W.Base), SE.getConstant(Int64, W.Offset, true));
    std::optional<Pieces> All =
        acrossLoop(*W.At, Address, SE.getNoopOrZeroExtend(SE.getSCEV(W.Bytes), Int64));
    while (All && All->Stride == All->Width) {
      auto Outer = acrossLoop(*All->At, All->Lowest, SE.getMulExpr(All->Width, All->Count));
      if (!Outer)
        break;
      All = Outer;
    }
    return All;
  }

  /// An announcement reads the bytes, and changes nothing that the program sees.
  static void emitAnnouncement(IRBuilderBase &B, Routine Which, ArrayRef<Value *> Arguments) {
    CallInst *Call = emitCall(B, Which, Arguments);
    Call->setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref) |
                           MemoryEffects::inaccessibleMemOnly());
    Call->addFnAttr(Attribute::WillReturn);
  }

  void announce(const Pieces &All) {
    SmallVector<Value *, 4> Arguments;
    for (const SCEV *Part : {All.Lowest, All.Width, All.Stride, All.Count})
      Arguments.push_back(Expander.expandCodeFor(Part, Part->getType(), All.At));
    IRBuilder<> B(All.At);
    emitAnnouncement(B, Routine::will_write_pieces_, Arguments);
  }

  /// A variable that always holds the runtime's current bitmap. Unused fetches are optimised away.
  AllocaInst *keepTable(ArrayRef<CallBase *> Barriers) {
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
      CallInst *Fetch = emitCall(B, Routine::announced_bytes_);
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
    Module &M = *F.getParent();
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

  void announce(const Write &W, AllocaInst &Variable) {
    IRBuilder<> B(W.At);
    Value *Table = B.CreateLoad(B.getPtrTy(), &Variable);
    enterIf(B, B.CreateIsNotNull(Table));
    Value *Pointer = B.CreatePtrAdd(W.Base, B.getInt64(W.Offset));
    auto *Bytes = dyn_cast<ConstantInt>(W.Bytes);
    if (Bytes && !Bytes->isZero() && Bytes->getZExtValue() <= WidestInline)
      enterIf(B, emitIsNew(B, Table, Pointer, Bytes->getZExtValue()),
              MDBuilder(F.getContext()).createUnlikelyBranchWeights());
    emitAnnouncement(B, Routine::will_write_, {Pointer, B.CreateZExt(W.Bytes, Int64)});
  }

  Function &F;
  LoopAnalyses Analyses;
  ScalarEvolution &SE;
  SCEVExpander Expander{SE, F.getDataLayout(), "written", /*PreserveLCSSA=*/false};
  Type *Int64 = Type::getInt64Ty(F.getContext());
  SmallPtrSet<const Loop *, 8> WithBarrier;
};

} // namespace

void trackWrites(Function &F) { WriteTracker(F).run(); }

} // namespace ebb::checkpoint
