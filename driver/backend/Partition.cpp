//===- Partition.cpp - Which functions are compiled together --------------===//

#include "driver/backend/Partition.h"

#include "core/support/Addresses.h"
#include "driver/backend/Names.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace ebb {
namespace {

/// Sizes in instructions. LLVM inlines up to about 50 of them anywhere, and 3,000 into an only
/// caller. All that one caller takes in is compiled again after an edit to any of it.
constexpr uint64_t SmallCallee = 200, OnceCalledCallee = 3000, LargestCaller = 4000;
constexpr uint64_t UsualPartition = 3000;

/// All that partitioning needs of a function's body, which is slow to walk.
struct Outline {
  Function *Of = nullptr;
  uint64_t Size = 0;
  /// One for each call.
  SmallVector<Outline *, 0> Callees;
  /// Assembly may name any symbol or macro of the module.
  bool HasAssembly = false;
};

} // namespace
} // namespace ebb

template <> struct llvm::GraphTraits<ebb::Outline *> {
  using NodeRef = ebb::Outline *;
  using ChildIteratorType = NodeRef *;
  static NodeRef getEntryNode(NodeRef Node) { return Node; }
  static ChildIteratorType child_begin(NodeRef Node) { return Node->Callees.begin(); }
  static ChildIteratorType child_end(NodeRef Node) { return Node->Callees.end(); }
};

namespace ebb {
namespace {

class Partitioner {
public:
  explicit Partitioner(Module &M) : M(M) {
    for (Function &F : M)
      Outlines[&F].Of = &F;
    for (Function &F : M)
      Everything.Callees.push_back(&outline(F));
  }

  Partitioning run() {
    findTied();
    for (auto Component = scc_begin(&Everything); !Component.isAtEnd(); ++Component)
      for (Outline *Node : *Component)
        if (Node->Of && isMovable(*Node->Of))
          measure(*Node->Of, Component.hasCycle());
    packRoots();
    for (Partition &Each : Result.Partitions)
      findCopies(Each);
    return std::move(Result);
  }

private:
  Outline &outline(Function &F) {
    Outline &Own = Outlines[&F];
    for (Instruction &I : instructions(F)) {
      Own.Size += !I.isDebugOrPseudoInst();
      auto *Call = dyn_cast<CallBase>(&I);
      if (Call && Call->getCalledFunction())
        Own.Callees.push_back(&Outlines[Call->getCalledFunction()]);
      else if (Call && Call->isInlineAsm())
        Own.HasAssembly |= !cast<InlineAsm>(Call->getCalledOperand())->getAsmString().empty();
    }
    return Own;
  }

  auto calleesOf(const Function &F) const {
    return map_range(Outlines.at(&F).Callees, std::mem_fn(&Outline::Of));
  }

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

  void allowCopies(Function &F) {
    Result.Copied.insert(&F);
    if (isOnlyCalled(F))
      Result.Private.insert(&F);
  }

  /// Its callees have been measured, but for those of its own cycle.
  void measure(Function &F, bool InCycle) {
    uint64_t Size = Outlines.at(&F).Size;
    for (Function *Callee : calleesOf(F)) {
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

  /// Whether a function has one place, which is in a partition.
  bool isNeededOnce(const Function &F) const {
    if (!Result.Private.contains(&F))
      return isMovable(F) && !Result.Copied.contains(&F);
    return F.hasOneUse() && isNeededOnce(*cast<Instruction>(F.user_back())->getFunction());
  }

  void findCopies(Partition &Of) const {
    SmallSetVector<Function *, 16> All(Of.Roots.begin(), Of.Roots.end());
    for (size_t Next = 0; Next != All.size(); ++Next)
      for (Function *Callee : calleesOf(*All[Next]))
        if (Result.Copied.contains(Callee) && All.insert(Callee))
          (isNeededOnce(*Callee) ? Of.Helpers : Of.Copies).push_back(Callee);
  }

  Module &M;
  Partitioning Result;
  DenseMap<const Function *, Outline> Outlines;
  /// The root of the call graph.
  Outline Everything;
  DenseMap<const Function *, uint64_t> Sizes;
  DenseSet<const Function *> Inlinable;
};

} // namespace

Partitioning planPartitions(Module &M) { return Partitioner(M).run(); }

} // namespace ebb
