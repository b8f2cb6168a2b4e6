//===- InnerArrays.cpp - Arrays within the containers of libstdc++ --------===//

#include "core/memory/InnerArrays.h"

#include "core/support/Addresses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace ebb {
namespace {

/// The first field of each points to its array.
struct Container {
  StringLiteral Type;
  int64_t Offset, Bytes;
};
constexpr Container Containers[] = {{"_ZTSNSt7__cxx1112basic_stringIc", 16, 16},
                                    {"_ZTSSt10_Hashtable", 48, 8}};

/// The container whose first field an access is of, as its type-based alias tag tells.
const Container *containerOf(const Instruction &Access) {
  const MDNode *Tag = Access.getMetadata(LLVMContext::MD_tbaa);
  if (!Tag || !isa<LoadInst, StoreInst>(Access) ||
      !mdconst::extract<ConstantInt>(Tag->getOperand(2))->isZero())
    return nullptr;
  const auto *Name = dyn_cast<MDString>(cast<MDNode>(Tag->getOperand(0))->getOperand(0));
  const auto *Found = find_if(Containers, [&](const Container &Each) {
    return Name && Name->getString().starts_with(Each.Type);
  });
  return Found != std::end(Containers) ? Found : nullptr;
}

std::pair<const Value *, int64_t> locate(const Value *Pointer, const DataLayout &DL,
                                         int64_t By = 0) {
  APInt Offset(64, 0);
  const Value *Base =
      Pointer->stripAndAccumulateConstantOffsets(DL, Offset, /*AllowNonInbounds=*/true);
  return {Base, Offset.getSExtValue() + By};
}

/// Whether an address serves its container alone. Within a union it may also be that of numbers.
bool isUsedAsInnerArray(const Instruction &Address) {
  constexpr unsigned LeastBitsOfArraysOfReals = 2;
  static const Regex InStandardLibrary("^_ZN?K?St");
  SmallSetVector<const Value *, 8> Derived;
  Derived.insert(&Address);
  for (size_t Next = 0; Next != Derived.size(); ++Next)
    for (const Use &U : Derived[Next]->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      if (Next == 0 && hasFixedReach(U))
        continue;
      if (isa<PHINode, SelectInst, GetElementPtrInst>(I)) {
        Derived.insert(I);
      } else if (const auto *Bulk = dyn_cast<MemIntrinsic>(I)) {
        KnownBits Length = computeKnownBits(Bulk->getLength(), I->getDataLayout());
        if (!Length.isConstant() && Length.countMinTrailingZeros() >= LeastBitsOfArraysOfReals)
          return false;
      } else if (const auto *Call = dyn_cast<CallBase>(I)) {
        const Function *Callee = Call->getCalledFunction();
        if (!Callee || !InStandardLibrary.match(Callee->getName()) || !Callee->isDeclaration())
          return false;
      } else if (isa<StoreInst>(I) && U.getOperandNo() == 0) {
        if (!containerOf(*I))
          return false;
      } else if (isa<LoadInst, StoreInst>(I) ? getLoadStoreType(I)->isFPOrFPVectorTy()
                                             : !isa<CmpInst>(I)) {
        return false;
      }
    }
  return true;
}

} // namespace

bool hasFixedReach(const Use &Pointer) {
  const User *By = Pointer.getUser();
  if (const auto *Element = dyn_cast<GetElementPtrInst>(By))
    return Element->hasAllConstantIndices();
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(By))
    return isa<ConstantInt>(Bulk->getLength());
  return isAccess(Pointer);
}

DenseMap<const Value *, int64_t> findInnerArrays(const Function &F) {
  const DataLayout &DL = F.getDataLayout();
  DenseMap<std::pair<const Value *, int64_t>, int64_t> Places;
  for (const Instruction &I : instructions(F))
    if (const Container *Kind = containerOf(I))
      Places[locate(getLoadStorePointerOperand(&I), DL, Kind->Offset)] = Kind->Bytes;
  DenseMap<const Value *, int64_t> Found;
  if (Places.empty())
    return Found;
  for (const Instruction &I : instructions(F))
    if (isa<GetElementPtrInst>(I) && I.getType()->isPointerTy())
      if (int64_t Bytes = Places.lookup(locate(&I, DL)); Bytes && isUsedAsInnerArray(I))
        Found[&I] = Bytes;
  return Found;
}

} // namespace ebb
