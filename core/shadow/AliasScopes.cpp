//===- AliasScopes.cpp - The program's memory, the tape and the mirror ----===//

#include "core/shadow/AliasScopes.h"

#include "core/CallHandler.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace ebb {

/// The planes come first, by their index. The program's memory is whatever is in none of these.
static constexpr StringLiteral SpaceNames[] = {"ebb.doubles", "ebb.floats", "ebb.tape",
                                               "ebb.stages"};
static constexpr unsigned TapeSpace = abi::PlaneCount, StageSpace = TapeSpace + 1,
                          ProgramSpace = StageSpace + 1;

static MDNode *scopeOf(unsigned Space, LLVMContext &Context) {
  MDBuilder Builder(Context);
  return Builder.createAliasScope(SpaceNames[Space], Builder.createAliasScopeDomain("ebb"));
}

static void mark(Instruction &Access, unsigned Space) {
  LLVMContext &Context = Access.getContext();
  SmallVector<Metadata *> Own, Others;
  for (unsigned Each = 0; Each != ProgramSpace; ++Each)
    (Each == Space ? Own : Others).push_back(scopeOf(Each, Context));
  addScopes(Access, Own.empty() ? nullptr : MDNode::get(Context, Own),
            MDNode::get(Context, Others));
}

void addScopes(Instruction &Access, MDNode *Within, MDNode *ApartFrom) {
  for (auto [Kind, Added] : {std::pair(LLVMContext::MD_alias_scope, Within),
                             std::pair(LLVMContext::MD_noalias, ApartFrom)})
    Access.setMetadata(Kind, MDNode::concatenate(Access.getMetadata(Kind), Added));
}

void markProgramAccesses(Function &F) {
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst, AtomicRMWInst, MemIntrinsic>(I) && isProgramAccess(I))
      markProgramAccess(I);
}

void markProgramAccess(Instruction &Access) { mark(Access, ProgramSpace); }
void markTapeAccess(Instruction &Access) { mark(Access, TapeSpace); }
void markStageAccess(Instruction &Access) { mark(Access, StageSpace); }

/// Keeps an access to one of several things of a kind apart from those to the others.
static void markOneOf(Instruction &Access, StringRef Kind, unsigned Index, unsigned Count) {
  if (Count == 1)
    return;
  LLVMContext &Context = Access.getContext();
  MDBuilder Builder(Context);
  MDNode *Domain = Builder.createAliasScopeDomain(Kind);
  SmallVector<Metadata *> Own, Others;
  for (unsigned Each = 0; Each != Count; ++Each)
    (Each == Index ? Own : Others)
        .push_back(Builder.createAliasScope((Kind + Twine(Each)).str(), Domain));
  addScopes(Access, MDNode::get(Context, Own), MDNode::get(Context, Others));
}

void markColumnStore(Instruction &Store, unsigned Column, unsigned Count) {
  markOneOf(Store, "ebb.column", Column, Count);
}

void markMirrorAccess(Instruction &Access, Plane P, Lane Of) {
  mark(Access, P);
  markOneOf(Access, "ebb.lane", Of.Index, Of.Count);
}

bool isApartFromMirror(const Instruction &Access) {
  const MDNode *Apart = Access.getMetadata(LLVMContext::MD_noalias);
  return Apart && all_of(PlaneSet::all().list(), [&](Plane P) {
           return is_contained(Apart->operands(), scopeOf(P, Access.getContext()));
         });
}

static bool isInOneOf(const Instruction &Access, ArrayRef<StringLiteral> Spaces) {
  const MDNode *Within = Access.getMetadata(LLVMContext::MD_alias_scope);
  return Within && any_of(Within->operands(), [&](const MDOperand &Scope) {
           const auto *Name = dyn_cast<MDString>(cast<MDNode>(Scope)->getOperand(0));
           return Name && is_contained(Spaces, Name->getString());
         });
}

bool isProgramAccess(const Instruction &Access) { return !isInOneOf(Access, SpaceNames); }
bool isTapeAccess(const Instruction &Access) { return isInOneOf(Access, SpaceNames[TapeSpace]); }

} // namespace ebb
