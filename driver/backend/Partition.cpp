//===- Partition.cpp - Which functions are compiled together --------------===//

#include "driver/backend/Partition.h"

#include "driver/backend/Names.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace ebb {
namespace {

/// Sizes in instructions. LLVM inlines up to about 50 of them anywhere, and 3,000 into an only
/// caller.
constexpr uint64_t SmallCallee = 200, OnceCalledCallee = 3000, LargestCaller = 8000;
constexpr uint64_t UsualPartition = 3000;

/// All that partitioning needs of a function's body, which is slow to walk.
struct Outline {
  explicit Outline(Function &F) {
    for (Instruction &I : instructions(F)) {
      Size += !I.isDebugOrPseudoInst();
      auto *Call = dyn_cast<CallBase>(&I);
      if (Call && Call->getCalledFunction())
        Callees.push_back(Call->getCalledFunction());
      else if (Call && Call->isInlineAsm())
        HasAssembly |= !cast<InlineAsm>(Call->getCalledOperand())->getAsmString().empty();
    }
  }

  uint64_t Size = 0;
  SmallVector<Function *, 0> Callees;
  /// Assembly may name any symbol or macro of the module.
  bool HasAssembly = false;
};

class Partitioner {
public:
  explicit Partitioner(Module &M) : M(M) {
    for (Function &F : M)
      Outlines.try_emplace(&F, F);
  }

  Partitioning run() {
    findTied();
    CallGraph Calls(M);
    for (auto Component = scc_begin(&Calls); !Component.isAtEnd(); ++Component)
      for (CallGraphNode *Node : *Component)
        if (Function *F = Node->getFunction(); F && isMovable(*F))
          measure(*F, Component.hasCycle());
    packRoots();
    for (Partition &Each : Result.Partitions)
      findCopies(Each);
    return std::move(Result);
  }

private:
  void tieUsers(Constant &C) {
    for (User *U : C.users())
      if (auto *I = dyn_cast<Instruction>(U))
        Result.Tied.insert(I->getFunction());
      else if (auto *Global = dyn_cast<GlobalValue>(U))
        Result.Tied.insert(Global);
      else
        tieUsers(*cast<Constant>(U));
  }

  void findTied() {
    for (GlobalValue *Used : findUsedSymbols(M))
      Result.Tied.insert(Used);
    for (GlobalAlias &Alias : M.aliases())
      Result.Tied.insert(Alias.getAliaseeObject());
    for (GlobalIFunc &Versions : M.ifuncs())
      Result.Tied.insert(Versions.getResolverFunction());
    for (Function &F : M) {
      // Code that is built to be debugged compiles quickly, and stays with its static variables.
      if (F.isInterposable() || F.hasOptNone() || Outlines.at(&F).HasAssembly)
        Result.Tied.insert(&F);
      for (BasicBlock &Block : F)
        if (BlockAddress *Label = BlockAddress::lookup(&Block)) {
          Result.Tied.insert(&F);
          tieUsers(*Label);
        }
    }
  }

  bool isMovable(const Function &F) const {
    return !F.isDeclaration() && !Result.Tied.contains(&F);
  }

  static bool isOnlyCalled(const Function &F) {
    return F.hasLocalLinkage() && !F.hasAddressTaken();
  }

  void allowCopies(Function &F) {
    Result.Copied.insert(&F);
    if (isOnlyCalled(F))
      Result.Private.insert(&F);
  }

  /// Its callees have been measured, but for those of its own cycle.
  void measure(Function &F, bool InCycle) {
    uint64_t Size = Outlines.at(&F).Size;
    for (Function *Callee : Outlines.at(&F).Callees) {
      uint64_t More = Sizes.lookup(Callee);
      if (Inlinable.contains(Callee) && Callee->hasOneUse() && isOnlyCalled(*Callee) &&
          More <= OnceCalledCallee && Size + More <= LargestCaller)
        allowCopies(*Callee);
      if (Result.Copied.contains(Callee))
        Size += More;
    }
    Sizes[&F] = Size;
    if (InCycle || F.hasFnAttribute(Attribute::NoInline))
      return;
    Inlinable.insert(&F);
    if (Size <= SmallCallee)
      allowCopies(F);
  }

  void packRoots() {
    SmallVector<Function *> Roots;
    for (Function &F : M)
      if (isMovable(F) && !F.hasAvailableExternallyLinkage() && !Result.Private.contains(&F))
        Roots.push_back(&F);
    sort(Roots, [](Function *A, Function *B) { return A->getName() < B->getName(); });
    bool Ended = true;
    for (Function *Root : Roots) {
      Partition &Last = Ended ? Result.Partitions.emplace_back() : Result.Partitions.back();
      Last.Roots.push_back(Root);
      Last.Size += Sizes.lookup(Root);
      Ended = xxh3_64bits(Root->getName()) % UsualPartition < Sizes.lookup(Root);
    }
  }

  void findCopies(Partition &Of) const {
    SmallSetVector<Function *, 16> All(Of.Roots.begin(), Of.Roots.end());
    for (size_t Next = 0; Next != All.size(); ++Next)
      for (Function *Callee : Outlines.at(All[Next]).Callees)
        if (Result.Copied.contains(Callee) && All.insert(Callee))
          Of.Copies.push_back(Callee);
  }

  Module &M;
  Partitioning Result;
  DenseMap<const Function *, Outline> Outlines;
  DenseMap<const Function *, uint64_t> Sizes;
  DenseSet<const Function *> Inlinable;
};

} // namespace

Partitioning planPartitions(Module &M) { return Partitioner(M).run(); }

} // namespace ebb
