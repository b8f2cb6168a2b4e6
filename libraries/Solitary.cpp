//===- Solitary.cpp - Functions that talk to no other process -------------===//
//
// All that such a function reaches has source, or belongs to a library that is known to work within
// one process. An indirect call may go anywhere.
//
//===----------------------------------------------------------------------===//

#include "libraries/Solitary.h"

#include "libraries/Effects.h"
#include "libraries/NameTable.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {

const NameTable<bool>::Row LocalLibraries[] = {
    {true,
     "_Z{,N,NK}St* __cxa_* __gxx_* __assert_fail __kmpc_* omp_* _FortranA* fftw{,f}_execute*"},
    {true, "cblas_* LAPACKE_* [sd]{ge,gb,gt,po,pb,pp,pt,sy,sp,sb,tr,tb,tp}*_ "
           "[sd]{axpy,copy,dot,nrm2,scal,swap}_"}};

bool isSolitary(const Value &Pointer) {
  const auto *Root = dyn_cast<Function>(&Pointer);
  if (!Root)
    return isa<ConstantPointerNull>(Pointer);
  static const NameTable<bool> Local{LocalLibraries};
  TargetLibraryInfoImpl Standard{Triple(Root->getParent()->getTargetTriple())};
  SetVector<const Function *> Reached;
  Reached.insert(Root);
  for (size_t Next = 0; Next != Reached.size(); ++Next) {
    const Function &F = *Reached[Next];
    LibFunc Which;
    if (F.isDeclaration() && !F.isIntrinsic() && !Local.find(F.getName()) &&
        !TargetLibraryInfo(Standard).getLibFunc(F, Which))
      return false;
    for (const Instruction &I : instructions(F)) {
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && !Call->isInlineAsm() && !calleeOf(*Call))
        return false;
      for (const Value *Operand : I.operands())
        if (const auto *Named = dyn_cast<Function>(Operand->stripPointerCastsAndAliases()))
          Reached.insert(Named);
    }
  }
  return true;
}

} // namespace ebb
